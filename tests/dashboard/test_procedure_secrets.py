import re

from tests.callers import ok, run_worker
from tests.dashboard.browser import Reader
from tests.dashboard.test_procedures import API, TABS, create, fail


def test_pages_mask_secrets_until_revealed_and_an_edit_keeps_them(ana):
    step = "Migrate postgres://app:Zebra99x@db/shop"
    path, reader = create(ana, title="Deploy with password Zebra11x", steps=["Build the image", step]), Reader(ana)
    fail(ana, 3, error="401 for Bearer Zebra55xsecret", fix="set PGPASSWORD=Zebra33x")
    run_worker()
    pages = [reader.see(path, tab=tab) for tab in TABS]
    pages += [reader.see(f"{path}/edit"), reader.see("/procedures"), reader.see("/inbox", tab="proposals")]
    assert ["Zebra" in shown for shown in pages] == [False] * len(pages)
    assert len(set(re.findall(r"Zebra\d\d", reader.see(f"{path}/secrets")))) == 4
    masked = step.replace("Zebra99x", "[secret: password]")
    reader.do(f"{path}/save", version=1, title="Deploy", steps=[masked + " first"], step_id=[""])
    assert ok(ana.get(API))["steps"] == [step + " first"]
