"""A sound file of each format. Every text that must arrive holds a mark such as `zq07`, so that a loss shows."""

import json
import re
import sqlite3
from contextlib import closing
from typing import Any

MARK = re.compile(r"zq\d\d")
_AT = "2026-03-15T09:30:00Z"


def _node(parent: str, role: str, text: str) -> dict[str, Any]:
    content = {"content_type": "text", "parts": [text]}
    message = {"author": {"role": role}, "create_time": 1773567000.5, "content": content, "recipient": "all"}
    return {"parent": parent, "message": message | {"metadata": {}}}


_CHATGPT = [
    {
        "id": f"chat-{n}",
        "title": "Garden",
        "create_time": 1773566000,
        "current_node": "b",
        "mapping": {
            "root": {"parent": None, "message": None},
            "a": _node("root", "user", f"When do I sow kale? zq{n}1"),
            "b": _node("a", "assistant", f"In März 🌱 zq{n}2"),
        },
    }
    for n in (1, 2)
]
_CLAUDE = [
    {
        "uuid": f"chat-{n}",
        "name": "Hens",
        "created_at": _AT,
        "chat_messages": [
            {"uuid": "a", "sender": "human", "text": f"Why no eggs? zq{n}1", "created_at": _AT},
            {"uuid": "b", "sender": "assistant", "content": [{"type": "text", "text": f"Short days. zq{n}2"}]},
        ],
    }
    for n in (1, 2)
]
_MEM0 = [
    {"id": f"m{n}", "memory": f"Likes tea zq0{n}", "user_id": f"u{n}", "run_id": "r", "created_at": _AT}
    | {"categories": ["food"], "metadata": {"a": [1]}, "hash": "x"}
    for n in (1, 2, 3)
]
_CHOICE = {"_type": "alternatives", "items": [{"option": "Clay zq03", "rejected": "It cracks"}]}
_MUNINN = [
    {"id": "a", "type": "world", "summary": "The pond leaks zq01", "t": _AT, "tags": ["pond"], "confidence": 0.8},
    {"id": "b", "type": "decision", "summary": "DECISION: Line it zq02\nCONTEXT: A leak\nRATIONALE: Cheap"}
    | {"refs": ["a", _CHOICE], "priority": 1, "access_count": 3, "last_accessed": _AT, "session_id": "s"},
]
_ENTITIES = [
    {"type": "entity", "name": f"Bed {n}", "entityType": "place", "observations": [f"Sunny zq{n}1", f"Dry zq{n}2"]}
    for n in (1, 2)
]
_RELATIONS = [{"type": "relation", "from": "Bed 1", "to": "Shed zq31", "relationType": "lies_by"}]
_ROWS = [
    {"id": n, "content": f"Frost at the café zq0{n}", "date": f"1{n + 2}/03/2026", "time": "9:30 pm", "refs": [1]}
    | {"type": "world", "tags": ["a", "b"], "importance": 5, "valence": -0.5, "metadata": {"k": 1}, "role": "user"}
    | {"speaker": "Mae", "session": "s", "emotion": "joy", "external_id": f"x{n}", "title": "Cold", "recall_count": 2}
    for n in (1, 2, 3)
]
_CSV = """id,date,time,content,tags,importance,refs,metadata
1,15.03.2026,09:30,Frost at the café zq01,"a, b",5,,{}
2,"March 16, 2026",2:15 pm,"Thaw, ""at last""
and rain zq02",c,7,1,"{""k"": 1}"
3,46098,0.5,Sowed kale zq03,,3,"1;2",
"""
_LOG = """---
date: 2026-03-15
tags: [garden, log]
---
# Sunday, 15 March 2026

- 09:30 Frost at the café zq01
- **2:15 pm** Thaw zq02
  and rain zq03

## Sowing (16:00 UTC)
Kale in bed one zq04

```sh
# water zq05
```

Evening
-------
1. Shut the hens in zq06
"""
_RUNBOOK = """# Runbook: Flush the filter

Do it monthly zq01

## Steps
1. Close the valve zq02
2. Rinse zq03
   ```
   pump --back zq04
   ```
3) Open the valve zq05

## After
Wash up zq06
"""
_BRAIN = """
PRAGMA page_size = 512;
CREATE TABLE episodes (id, agent, date, time, title, content, emotion, emotion_intensity, importance, rehearsal_count);
INSERT INTO episodes VALUES (1, 'bud', '2026-01-10', '09:00', 'Cold', 'Frost zq01', 'fear', 'high', 4, 2),
    (2, 'shared', '2026-01-11', NULL, NULL, 'Thaw zq02', NULL, NULL, 5, 0);
CREATE TABLE facts (id, entity, key, value, category, confidence, permanent, source_episode_id, superseded_by, created_at);
INSERT INTO facts VALUES (1, 'bed', 'crop', 'kale zq03', 'garden', 0.9, 0, 1, NULL, '2026-02-01 10:00:00'),
    (2, 'bed', 'crop', 'peas zq04', 'garden', 1, 1, NULL, 1, '2026-01-01T10:00:00');
CREATE TABLE procedures (id, slug, title, description, version, tags, steps, success_count, failure_count, created_at);
INSERT INTO procedures VALUES (1, 'sow', 'Sow', 'In spring', 2, '["a"]', '["Dig zq05", {"text": "Sow zq06"}]', 2, 1, '2026-01-01');
CREATE TABLE procedure_history (procedure_id, version, event_type, failed_step, description, fix_applied, occurred_at);
INSERT INTO procedure_history VALUES (1, 1, 'failure', 1, 'Frozen', 'Wait', '2026-01-02 10:00:00');
CREATE TABLE working_memory (slot_type, content, priority, expires_at);
INSERT INTO working_memory VALUES ('goal', 'Fence the bed zq07', 1, '2999-01-01 00:00:00');
"""  # noqa: E501


def _lines(rows: list[Any]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def _database() -> bytes:
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(_BRAIN)
        return connection.serialize()


_TEXTS = {
    "chatgpt.json": json.dumps(_CHATGPT),
    "claude.json": json.dumps(_CLAUDE, indent=1),
    "mem0.json": json.dumps({"results": _MEM0}),
    "muninn.json": json.dumps({"version": "1.0", "exported_at": _AT, "config": [], "memories": _MUNINN}),
    "graph.jsonl": _lines([*_ENTITIES, *_RELATIONS]),
    "graph.json": json.dumps({"entities": _ENTITIES, "relations": _RELATIONS}),
    "rows.jsonl": _lines(_ROWS),
    "table.csv": _CSV,
    "log.md": _LOG,
    "filter.md": _RUNBOOK,
}
SAMPLES = {name: text.encode() for name, text in _TEXTS.items()} | {"brain.db": _database()}
