from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from accounts.models import Grant, Level
from accounts.teams import add_member, ensure_agent
from tests.callers import Caller, ok, run_worker
from tests.dashboard.browser import Reader, faults
from tests.transfer.exported import export
from tests.transfer.uploads import zipped
from transfer.models import Upload


def test_an_export_is_previewed_then_restored_to_its_original_scopes(browse, ana, bud, mae, other_team):
    bud.remember("Ana's cat is called Miso.")
    bud.remember("Old news", scope="./c42", occurred_at="2020-01-01")
    for number in range(11):
        bud.remember("A note", scope=f"./d{number}")
    mae.grant("ops", Level.WRITE)
    ok(ana.post("/scopes/retention", scope="agent:bud/*", days=30))
    admin = Caller(add_member(other_team, User.objects.create_user("zed"), "admin"))
    ensure_agent(other_team, "mae")
    page = browse(admin, "/data")
    page.set_input_files("[name=file]", {"name": "all.jsonl", "mimeType": "text/plain", "buffer": export(ana)})
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#imports")).to_contain_text("Waiting for the worker")
    run_worker()
    expect(page.get_by_role("row", name="agent:bud/c42 agent:bud/c42 1 0")).to_be_visible()
    expect(page.locator("#imports")).to_contain_text("It would erase restored memories.")
    assert admin.listed(scope="*") == [] and faults(page) == []
    assert page.locator(".restored").evaluate_all("all => all.every(box => box.scrollHeight <= box.clientHeight)")
    expect(page.locator("#import .readers")).to_be_hidden()
    expect(page.get_by_text("This export goes to the scopes under Destinations")).to_be_visible()

    page.get_by_label("Also restore the grants").check()
    page.get_by_role("button", name="Restore", exact=True).click()
    expect(page.locator("#file-name")).to_have_text("Drop files or a folder here")
    expect(page.get_by_label("Into the scope")).to_be_visible()
    run_worker()
    expect(page.locator("#imports")).to_contain_text("Imported 13 records")
    assert Caller(ensure_agent(other_team, "bud")).recalled("kitten") == ["Ana's cat is called Miso."]
    assert Grant.objects.filter(scope__team=other_team).count() == 1


def test_a_preview_stands_only_for_its_own_file(ana, bud):
    bud.remember("One")
    file = SimpleUploadedFile("all.zip", zipped({"all.jsonl": export(bud)}))
    Reader(ana).client.post("/data/import", {"file": file, "previewed": "0" * 32})
    assert Upload.objects.get().options["dry_run"]
