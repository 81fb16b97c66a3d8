import re

from django.contrib.staticfiles import finders
from django.core.management import call_command

from tests.callers import ok


def test_schema_is_valid_without_warnings(tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=str(tmp_path / "schema.yml"))
    assert "/api/v1/memories/batch" in (tmp_path / "schema.yml").read_text()


def test_schema_needs_no_key_and_describes_what_is_answered(client, bud):
    schema = ok(client.get("/api/schema"))
    assert schema["components"]["schemas"]["StoredMemory"]["properties"].keys() == bud.remember("x").keys()
    assert schema["components"]["schemas"]["NewMemory"]["required"] == ["content", "type"]


def test_docs_page_loads_nothing_from_outside(client):
    page = client.get("/api/docs").content.decode()
    addresses = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert addresses
    for address in addresses:
        if address.startswith("/static/"):
            assert finders.find(address.removeprefix("/static/"))
        else:
            script = client.get(address).content.decode()
            assert '"validatorUrl": null' in script
            page += script
    assert not re.search(r"""https?://|["'(]//""", page)
