"""Prompt prefixes: the words that a model was trained to see in front of queries and passages."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

_SEARCH = "Represent this sentence for searching relevant passages: "
_INSTRUCT = "Instruct: Given a question, retrieve passages that answer the question\nQuery: "

# Families whose model cards ask for prompts that their settings do not declare. The first match wins.
FAMILIES = [
    (r"\be5\b.*\binstruct\b", _INSTRUCT, ""),
    (r"\be5\b", "query: ", "passage: "),
    (r"\bbge-(small|base|large)-zh\b", "为这个句子生成表示以用于检索相关文章：", ""),
    (r"\bbge-(small|base|large)-en\b|\bmxbai-embed-large\b|\barctic-embed-(xs|s|m|l)\b(?!-v2)", _SEARCH, ""),
    (r"\bnomic-embed-text\b|\bmodernbert-embed\b", "search_query: ", "search_document: "),
]


def prompts_for(source: str, declared: Mapping[str, str | None], default_name: str | None = None) -> tuple[str, str]:
    """The query prompt and the passage prompt for a hub name or an absolute folder."""
    default = declared.get(default_name or "") or ""
    query = declared.get("query") or default
    passage = declared.get("document") or declared.get("passage") or declared.get("corpus") or default
    if query or passage:
        return query, passage
    for name in _names(source):
        for pattern, query, passage in FAMILIES:
            if re.search(pattern, name.lower().replace("_", "-")):
                return query, passage
    return "", ""


def _names(source: str) -> list[str]:
    """What the model is called. A folder may have any name, so its files are asked too."""
    folder = Path(source)
    if not folder.is_absolute():
        return [folder.name]
    names = [folder.name, *(part for part in folder.parts if part.startswith("models--"))]
    if (config := folder / "config.json").is_file():
        names.append(Path(json.loads(config.read_bytes()).get("_name_or_path") or "").name)
    if (card := folder / "README.md").is_file():
        # The card's title, and the name in its front matter. Its prose may mention any other model.
        text = card.read_text(encoding="utf-8", errors="replace")
        for pattern in (r"^# (.+)", r"^model-index:\s+- name: (.+)"):
            names += re.findall(pattern, text, re.MULTILINE)[:1]
    return names
