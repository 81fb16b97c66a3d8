"""The upload: who may send one, how large, ZIPs, and that it does not stay."""

import asyncio
import struct
import zipfile

import httpx
import pytest

from accounts.jobs import resume_stalled
from accounts.keys import revoke_key
from core import limits
from tests.callers import lose_tasks, ok, refusal, run_worker
from tests.erase.residue import erase_scope
from tests.transfer.uploads import finished, imported, upload, zipped
from transfer.api import admit_upload
from transfer.importer import uploads
from transfer.importer.staging import format_names
from transfer.models import Upload, UploadChunk
from transfer.tasks import drop_abandoned_uploads
from web.bodies import with_whole_body

CSV = "content,date\nThe pump was serviced,2026-03-01\n"
JSONL = '{"content": "The valve leaks"}\n'


def test_only_a_writer_imports_and_only_where_it_may_write(bud, vic, outsider):
    refusal(upload(vic, "a.csv", CSV), 403)
    refusal(upload(bud, "a.csv", CSV, scope="member:vic"), 404)
    response = upload(bud, "a.csv", CSV)
    assert (response.status_code, finished(bud, response)["result"]["imported"]) == (202, 1)
    assert (bud.listed(), outsider.listed()) == (["The pump was serviced"], [])


def test_bad_requests_name_their_field(bud):
    for response, name in (
        (bud.post("/imports", file="a.csv"), "file"),
        (bud.send("POST", "/imports"), "file"),
        (upload(bud, "a.csv", ""), "file"),
        (upload(bud, "a.csv", CSV, format="xls"), "format"),
        (upload(bud, "a.csv", CSV, dryrun=True), "dryrun"),
    ):
        assert list(refusal(response)["fields"]) == [name]


def test_idempotency_key_starts_one_job(bud):
    headers = {"Idempotency-Key": "k"}
    assert len({ok(upload(bud, "a.csv", CSV, headers))["job"]["id"] for _ in range(2)}) == Upload.objects.count() == 1
    refusal(upload(bud, "a.csv", CSV + "More,\n", headers), 409)


def test_each_member_of_a_zip_is_detected_on_its_own(bud, monkeypatch):
    monkeypatch.setattr(uploads, "CHUNK_BYTES", 100)
    junk = dict.fromkeys(["__MACOSX/._a.csv", "users.json", "cat.PNG"], JSONL)
    files = {"../a.csv": CSV, "b.jsonl": JSONL, "c.bin": b"\0\1\2", "d.zip": zipped({"e.csv": CSV}), **junk}
    result = imported(bud, "all.zip", zipped(files))
    assert (result["imported"], len(result["formats"]), result["files_passed_over"]) == (2, 2, 3)
    unknown, nested = result["problems"]
    assert (unknown["place"], nested["place"]) == ("c.bin", "d.zip")
    assert all(name in unknown["why"] for name in format_names())


def test_zip_is_held_to_its_limits(bud, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1_000)
    monkeypatch.setattr(limits, "ZIP_MEMBERS", 2)
    large = zipped({"a.csv": CSV * 100})
    for data, why in ((large, "unpacks"), (zipped(dict.fromkeys("abc", "")), "files"), (large[:-30], "damaged")):
        job = finished(bud, upload(bud, "a.zip", data))
        assert (job["state"], why in job["error"]) == ("failed", True)
    understated = large.replace(struct.pack("<I", len(CSV) * 100), struct.pack("<I", 10))
    for data in (understated, zipped({"a.csv": CSV}, zipfile.ZIP_BZIP2)):
        result = imported(bud, "a.zip", data)
        assert (result["imported"], [problem["place"] for problem in result["problems"]]) == (0, ["a.csv"])
    assert not UploadChunk.objects.exists()


def test_upload_goes_with_a_revoked_key_or_an_erased_scope(bud, ana):
    other = bud.with_key()
    ok(upload(other, "a.csv", CSV))
    drop_abandoned_uploads()
    assert Upload.objects.exists()
    revoke_key(other.actor.key)
    run_worker()
    drop_abandoned_uploads()
    assert not UploadChunk.objects.exists()
    response = upload(bud, "a.csv", CSV, scope="./gone")
    lose_tasks()
    erase_scope(ana, "agent:bud/gone")
    assert not UploadChunk.objects.exists()
    resume_stalled()
    assert "erased" in finished(bud, response)["error"]


@pytest.mark.django_db(transaction=True)
def test_large_body_is_taken_in_only_for_an_import_with_a_good_key(bud, vic, monkeypatch):
    monkeypatch.setattr(limits, "BODY_BYTES", 2**20)
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 3 * 2**20)

    async def count_bytes(scope, receive, send):
        size, more = 0, True
        while more:
            message = await receive()
            size, more = size + len(message["body"]), message["more_body"]
        await send({"type": "http.response.start", "status": 200, "headers": []})
        await send({"type": "http.response.body", "body": b"%d" % size})

    async def post(path, key, mebibytes):
        read = []

        async def pieces():
            for index in range(mebibytes):
                read.append(index)
                yield bytes(2**20)

        transport = httpx.ASGITransport(with_whole_body(count_bytes, {"/imports": admit_upload}))
        async with httpx.AsyncClient(transport=transport, base_url="http://testserver") as client:
            response = await client.post(path, content=pieces(), headers={"Authorization": f"Bearer {key}"})
        return response.json() if response.is_success else response.status_code, len(read)

    assert asyncio.run(post("/imports/", bud.key, 3)) == (3 * 2**20, 3)
    assert asyncio.run(post("/imports", bud.key, 9)) == (413, 4)
    assert asyncio.run(post("/memories", bud.key, 3)) == (413, 2)
    assert asyncio.run(post("/imports", "wrong", 3)) == (401, 0)
    assert asyncio.run(post("/imports", vic.key, 3)) == (403, 0)


def test_own_export_is_restored_from_a_zip(bud, outsider):
    bud.remember("The pump was serviced")
    export = b"".join(bud.get("/export").streaming_content)
    result = imported(outsider, "all.zip", zipped({"export.jsonl": export, "more.jsonl": JSONL}))
    assert (result["formats"], result["kinds"]["memories"]) == ({"brainkeep": 1, "jsonl": 1}, 2)
    assert outsider.recalled("maintenance of the pump")[0] == "The pump was serviced"
