"""Importing through the API."""

import io
import zipfile

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from tests.callers import ok, run_worker


def upload(caller, name, data, headers=None, **fields):
    file = SimpleUploadedFile(name, data.encode() if isinstance(data, str) else data)
    headers = {"Authorization": f"Bearer {caller.key}", **(headers or {})}
    return Client().post("/api/v1/imports", {"file": file, **fields}, headers=headers)


def finished(caller, response):
    job = ok(response)["job"]
    run_worker()
    return ok(caller.get(f"/jobs/{job['id']}"))


def imported(caller, name, data, **fields):
    """The result of an import that has run to its end."""
    job = finished(caller, upload(caller, name, data, **fields))
    result = job["result"]
    is_unread = result["problems"] and not result["imported"] and not result["skipped"]
    assert job["state"] == ("failed" if is_unread else "done"), job
    assert not is_unread or job["error"].startswith("Nothing could be imported."), job
    return result


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()
