"""The markers in ChatGPT's answers, which its app draws as names, links, citations and widgets.

One is U+E200, a kind, arguments that each follow U+E202, and U+E201.
"""

import re

from transfer.importer.readers import values

_MARKER = re.compile(
    # An answer that was stopped may end inside a marker.
    r"(?P<space> ?)(?:\ue200(?P<inside>[^\ue200\ue201]*+(?=\ue201)|[^\ue200\ue201\n]*+)\ue201?"
    # Citations of earlier years.
    r"|【[\w:]{1,40}†[^【】\n]{0,300}】|:contentReference\[oaicite:\d+\]\{index=\d+\})"
)
# U+E203 and U+E204 enclose the words that a citation supports. Other private characters may be somebody's icons.
_STRAY = re.compile(r"[\ue200-\ue206]")


def without_markers(text: str) -> str:
    """Those that stand for words of the sentence leave the words."""
    return _STRAY.sub("", _MARKER.sub(_replacement, text)).strip()


def _replacement(marker: re.Match[str]) -> str:
    kind, *arguments = (marker["inside"] or "").split("\ue202")
    words = _words(kind, *arguments[:2])
    is_before_word = marker.string[marker.end() : marker.end() + 1].isalnum()
    return marker["space"] + words if words or is_before_word else ""


def _words(kind: str, first: str = "", second: str = "") -> str:
    if kind in ("entity", "product_entity", "product"):
        return _name(values.listed(first))
    if kind == "products":
        selections = values.listed(values.mapping(first).get("selections"))
        return ", ".join(filter(None, (_name(values.listed(each)) for each in selections)))
    if kind in ("url", "link_title", "video"):
        return f"{first} ({second})" if second.startswith(("http://", "https://")) else first
    if kind == "genui":
        # Such as a formula.
        return " ".join(
            filter(None, (values.text(values.mapping(each).get("content")) for each in values.mapping(first).values()))
        )
    return ""


def _name(entity: list[object]) -> str:
    """It follows the entity's kind or id."""
    return values.text(entity[1]) if len(entity) > 1 else ""
