"""Invented files, shaped like those of ChatGPT, Claude, Claude Code and mem0.

chat_samples_first_release.json holds what the first release's readers made of FILES.
"""

import json
from uuid import UUID

NOON = 1767268800
MARKED = 'Ask \ue200entity\ue202["people","Mara Lindqvist",0]\ue201 about it. \ue200cite\ue202turn0search1\ue201'


def chatgpt(text, **fields):
    message = {"author": {"role": "assistant"}, "create_time": NOON, "content": {"parts": [text]}}
    return {"mapping": {"1": {"parent": None, "message": message}}} | fields


def claude(*messages):
    """Each is (uuid, parent, sender, text), a minute after the one before."""
    names = ("uuid", "parent_message_uuid", "sender", "text")
    listed = [
        dict(zip(names, message, strict=True), created_at=f"2026-01-01T12:{minute:02}:00Z")
        for minute, message in enumerate(messages)
    ]
    return [{"uuid": "c", "name": "Pills", "chat_messages": listed}]


def line(number, role, content, parent=None, **fields):
    return {
        "parentUuid": str(UUID(int=parent or number - 1)) if number > 1 else None,
        "isSidechain": False,
        "cwd": "/srv/shop",
        "sessionId": "s1",
        "type": role,
        "message": {"role": role, "content": content},
        "uuid": str(UUID(int=number)),
        "timestamp": f"2026-01-01T12:{number:02}:00.000Z",
    } | fields


START = "00000000-0000-4000-8000-000000000000"
EDITED = claude(
    ("a", START, "human", "I am allergic to penicillin."),
    ("b", "a", "assistant", "Avoid it."),
    ("c", START, "human", "My father is allergic to penicillin."),
    ("d", "c", "assistant", "First try."),
    ("e", "c", "assistant", "Tell his doctor."),
)
TRANSCRIPT = [
    {"type": "summary", "summary": "Port change", "leafUuid": str(UUID(int=14))},
    line(1, "user", "Caveat: local commands follow.", isMeta=True),
    line(2, "user", "<command-name>/model</command-name>\n    <command-args></command-args>"),
    line(3, "user", "<system-reminder>\nBe brief.\n</system-reminder>\nWhich port does the café use?"),
    line(4, "assistant", [{"type": "thinking", "thinking": "Hm"}, {"type": "tool_use", "name": "Read"}]),
    line(5, "user", [{"type": "tool_result", "content": "PORT=7070"}]),
    line(6, "assistant", [{"type": "text", "text": "It uses 7070."}]),
    line(7, "user", "Search the repository.", isSidechain=True),
    line(8, "user", "Make it 80.", parent=6),
    line(9, "assistant", [{"type": "text", "text": "Now it is 80."}]),
    line(10, "user", "Make it 8080.", parent=6),
    line(11, "user", [{"type": "text", "text": "[Request interrupted by user]"}]),
    line(12, "assistant", [{"type": "text", "text": "API Error: 529"}], isApiErrorMessage=True),
    line(13, "user", "This session is being continued.", isCompactSummary=True),
    line(14, "assistant", [{"type": "text", "text": "Now it is 8080."}]),
]
MEM0 = {
    "results": [
        {"id": "1", "memory": "Is allergic to peanuts", "user_id": "alice", "created_at": "2025-01-05T10:00:00Z"},
        {
            "memory": "Prefers aisle seats",
            "user_id": "customer_2",
            "created_at": "2025-01-05T10:00:00Z",
            "updated_at": "2025-09-01T10:00:00Z",
        },
    ],
    "relations": [
        {"source": "alice", "relationship": "lives_in", "target": "new_york"},
        {"source": "user_id:_customer_2", "relationship": "owns", "destination": "rex"},
    ],
}
FILES = {
    "chatgpt.json": json.dumps([chatgpt(MARKED, id="a"), chatgpt(f"No id. {MARKED}")]),
    "claude.json": json.dumps(EDITED),
    "session.jsonl": "\n".join(map(json.dumps, TRANSCRIPT)),
    "mem0.json": json.dumps(MEM0),
}
