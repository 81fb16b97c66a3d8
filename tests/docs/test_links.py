import re
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, README, ROOT, anchors, code, links


def local_links(page):
    for link in map(urlsplit, links(page)):
        if not link.scheme:
            yield (page.parent / unquote(link.path)).resolve() if link.path else page, unquote(link.fragment)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    dead = [
        f"{target}#{anchor}"
        for target, anchor in local_links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]

    assert dead == []


def test_every_page_is_in_the_readme():
    listed = {target for target, _ in local_links(README)}

    assert set(PAGES) - listed == {README}


def test_every_source_file_that_the_manual_names_is_there():
    packages = "|".join(init.parent.name for init in ROOT.glob("*/__init__.py"))
    spans = {span for page in PAGES for span in code(page)}
    named = {span for span in spans if re.fullmatch(rf"({packages})/([\w/]+(/|\.py))?", span)}

    assert "core/limits.py" in named
    assert {path for path in named if not (ROOT / path).exists()} == set()
