"""The manual, read as a Markdown renderer reads it."""

import re
from collections import Counter
from functools import cache

from markdown_it import MarkdownIt

from testkit.server import ROOT

README = ROOT / "README.md"
DOCS = ROOT / "docs"
PAGES = [README, *sorted(DOCS.rglob("*.md"))]


@cache
def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text())
    return [token for block in blocks for token in [block, *(block.children or [])]]


def links(page):
    return [
        token.attrGet("href") or token.attrGet("src") for token in tokens(page) if token.type in ("link_open", "image")
    ]


def anchors(page):
    """As GitHub makes them from the headings."""
    found, seen = set(), Counter()
    for opening, heading in zip(tokens(page), tokens(page)[1:], strict=False):
        if opening.type == "heading_open":
            words = "".join(child.content for child in heading.children).lower()
            anchor = re.sub(r"[^\w -]", "", words).replace(" ", "-")
            found.add(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
            seen[anchor] += 1
    return found


def code(page):
    """Every span and block of code."""
    return [token.content for token in tokens(page) if token.type in ("code_inline", "code_block", "fence")]


def examples(page, language):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info == language]
