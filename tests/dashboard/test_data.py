import httpx
import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from accounts.models import Level
from core import limits
from tests.callers import ok, run_worker
from tests.dashboard.browser import MARKUP, Reader, faults, signed_in
from transfer.models import Upload

NOTES = "content,occurred_at\nThe pier closes at six,2026-03-01\nThe ferry is late,not a date\n"
DROP = """text => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], "notes.csv"));
  document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def notes(name="notes.csv", text=NOTES):
    return SimpleUploadedFile(name, text.encode())


def test_dropped_file_is_tried_then_imported_and_reported_live(browse, eli):
    page = browse(eli, "/data")
    page.evaluate(DROP, NOTES)
    expect(page.locator("#file-name")).to_have_text("notes.csv")
    # This line and the font both arrive late, and would move the box between the press and the release.
    expect(page.locator("#import .readers")).not_to_be_empty()
    page.evaluate("document.fonts.ready")
    page.get_by_label("Dry run").check()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#imports")).to_contain_text("Waiting for the worker")
    run_worker()
    expect(page.locator("#imports")).to_contain_text("Would import 1 record")
    expect(page.locator(".problems")).to_be_visible()
    assert eli.listed() == [] and faults(page) == []
    page.get_by_label("Dry run").uncheck()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#file-name")).to_have_text("Drop files or a folder here")
    run_worker()
    expect(page.locator("#imports")).to_contain_text("Imported 1 record")
    assert eli.listed() == ["The pier closes at six"]


def test_large_upload_needs_a_writers_session_and_the_csrf_token(transactional_db, address, eli, vic, other_team):
    large = b"x" * (limits.BODY_BYTES + 1)

    def upload(caller, team=eli.principal.team, token="a" * 32, data=b"x"):
        cookies = {settings.CSRF_COOKIE_NAME: "a" * 32}
        if caller:
            name = settings.SESSION_COOKIE_NAME
            cookies[name] = signed_in(caller.principal.user).cookies[name].value
        headers = {"X-CSRFToken": token, "HX-Request": "true"}
        with httpx.Client(cookies=cookies, headers=headers, timeout=60, trust_env=False) as client:
            return client.post(f"{address}/data/import?team={team.pk}", files={"file": ("a.md", data)})

    for refused in (upload(None), upload(vic), upload(eli, team=other_team)):
        assert refused.json()["error"]["code"] == "forbidden"
    assert upload(eli, token="b" * 32).status_code == 403
    assert upload(eli, data=large).status_code == 204
    assert [each.size for each in Upload.objects.all()] == [len(large)]


def test_import_is_shown_to_its_sender_and_admins_only(ana, eli, vic):
    Reader(ana).do("/data/import", file=notes(MARKUP))
    assert "&lt;img" in Reader(ana).see("/data") and MARKUP not in Reader(ana).see("/data")
    assert "No imports yet" in Reader(eli).see("/data")
    assert "Drop files" not in Reader(vic).see("/data")
    assert "Viewers" in Reader(vic).refusal("/data/import", file=notes())
    assert "no scope" in Reader(eli).refusal("/data/import", file=notes(), scope="member:ana")
    assert "empty" in Reader(eli).refusal("/data/import", file=notes(text=""))


@pytest.mark.parametrize("name", ["jsonl", "markdown", "csv"])
def test_export_holds_what_the_member_may_read(bud, vic, name):
    bud.remember("The pier closes at six", scope="shared")
    bud.remember("A private thought")
    response = Reader(vic).client.post("/data/export/download", {"format": name, "scope": ""})
    text = response.getvalue().decode()
    assert "attachment" in response["Content-Disposition"] and "pier closes" in text and "private thought" not in text


def test_retention_asks_before_it_dooms_memories(ana, eli, bud):
    bud.remember("Old news", occurred_at="2020-01-01")
    admin, asked = Reader(ana), {"scope": "agent:bud", "days": 30}

    def days():
        return ok(ana.get("/scopes/retention", scope="agent:bud"))["days"]

    assert "1 memory is older than 30 days" in admin.do("/data/retention/set", **asked).text and days() is None
    assert "no scope" in Reader(eli).refusal("/data/retention/set", **asked, confirmed="true")
    admin.do("/data/retention/set", **asked, confirmed="true")
    assert days() == 30 and 'value="30"' in admin.see("/data/retention", name="agent:bud")
    admin.do("/data/retention/set", scope="agent:bud", days="")
    assert days() is None


def test_erasing_needs_the_manage_right_and_the_typed_name(ana, eli, vic, bud):
    bud.remember("A customer's secret", scope="./c1")
    name, reader = "agent:bud/c1", Reader(eli)
    grant = eli.grant("agent:bud/*", Level.WRITE)
    assert "manage" in reader.refusal("/data/erase/start", scope=name, typed=name)
    assert f"Erase {name}" not in reader.see("/data/scopes") and "/data/erase" not in Reader(vic).see("/data/scopes")
    grant.level = Level.MANAGE
    grant.save()
    assert '<dt>Memories</dt><dd class="figure">1<' in reader.see("/data/erase", name=name)
    assert "Nothing was erased" in reader.refusal("/data/erase/start", scope=name, typed="agent:bud")
    reader.do("/data/erase/start", scope=name, typed=name)
    run_worker()
    assert "Erased a scope with 1 memory" in reader.see("/data/scopes") and ana.listed(scope="*") == []


def test_queries_do_not_grow_with_rows(ana):
    admin, counts = Reader(ana), []
    for numbers in (range(1), range(1, 6)):
        for number in numbers:
            admin.do("/data/import", file=notes(), scope=f"./c{number}")
        counts.append([admin.queries(path) for path in ("/data", "/data/scopes")])
    assert counts[0] == counts[1]
