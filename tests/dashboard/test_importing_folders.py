from zipfile import ZipFile

from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from accounts.models import Job
from brain_client.cli.transfer import as_one_file
from erase import scope, subject
from tests.callers import run_worker
from tests.dashboard.browser import Reader, faults


def journal(folder):
    notes = {"2026/03/15.md": "Planted tomatoes.", "2026/04/02.md": "Mended the fence.", ".env": "Hidden words."}
    for name, text in notes.items():
        (file := folder / "journal" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return folder / "journal"


def test_folders_and_several_files_are_imported_and_a_mistyped_export_is_explained(browse, eli, tmp_path):
    folder, page = journal(tmp_path), browse(eli, "/data")
    page.locator("#folder").set_input_files(folder)
    expect(page.locator("#file-name")).to_have_text("journal")
    page.locator("[name=file]").set_input_files(sorted(folder.rglob("*.md")))
    expect(page.locator("#file-name")).to_have_text("2 files")
    browser = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
        browser.send("Input.dispatchDragEvent", {"type": step, "x": 500, "y": 300, "data": data})
    expect(page.locator("#file-name")).to_have_text("journal")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#imports")).to_contain_text("Waiting for the worker")
    run_worker()
    expect(page.locator("#imports")).to_contain_text("journal/2026/03/15.md, journal/2026/04/02.md")
    assert sorted(eli.listed()) == ["Mended the fence.", "Planted tomatoes."]
    assert Job.objects.get(kind="import").result["files_passed_over"] == 0

    page.get_by_role("link", name="Export", exact=True).click()
    page.locator("[value=csv]").check()
    page.locator(".exporting [name=scope]").fill("sharde")
    page.get_by_role("button", name="Download").click()
    expect(page.locator(".refusal")).to_contain_text("no scope 'sharde'")
    expect(page.locator(".exporting [name=scope]")).to_have_value("sharde")
    expect(page.locator("[value=csv]")).to_be_checked()
    assert faults(page) == []


def test_the_command_keeps_the_folders_that_give_a_date(tmp_path):
    def packed(*paths):
        with as_one_file(*paths) as file, ZipFile(file) as archive:
            return file.name, archive.namelist()

    folder = journal(tmp_path)
    notes = sorted(folder.rglob("*.md"))
    assert packed(folder) == ("journal", ["journal/2026/03/15.md", "journal/2026/04/02.md"])
    assert packed(*notes, notes[0]) == ("2 files", ["2026/03/15.md", "2026/04/02.md"])
    assert packed(notes[0]) == ("15.md", ["2026/03/15.md"])


def test_file_names_follow_erasure(ana):
    reader = Reader(ana)
    for name, into in (("notes_marta_zorblatt_2026.md", "."), ("divorce.md", "./case-1"), ("garden.md", ".")):
        reader.do("/data/import", file=SimpleUploadedFile(name, b"The pier closes at six."), scope=into)
    run_worker()
    assert all(name in reader.see("/data") for name in ("zorblatt", "divorce.md", "garden.md"))
    subject.start(ana.actor, subject.SubjectRequest("Marta Zorblatt"))
    scope.start(ana.actor, "./case-1")
    run_worker()
    kept = str(list(Job.objects.values()))
    assert "garden.md" in kept and "zorblatt" not in kept.lower() and "divorce" not in kept
