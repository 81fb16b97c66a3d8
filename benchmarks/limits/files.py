"""A case for each limit on an import. All are dry runs, which read and check everything."""

import io
import json
import zipfile
from collections.abc import Iterable

from benchmarks.limits.sender import Case, Send, Sender

MEBIBYTE = 2**20


def packed(members: Iterable[tuple[str, bytes]], stated_bytes: int = 0) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members:
            archive.writestr(name, data)
        if stated_bytes:
            archive.infolist()[0].file_size = stated_bytes
    return file.getvalue()


def cases(to: Sender) -> list[Case]:
    def lines(size: int) -> bytes:
        return b"".join(json.dumps(to.note(content=to.text(960))).encode() + b"\n" for _ in range(size // 1_000))

    def upload(size: int) -> Send:
        if size > 1_000 * MEBIBYTE:
            return to.head("POST /api/v1/imports", b"Content-Length: %d" % size)
        return to.upload("notes.jsonl", lines(size))

    def unpacking(size: int) -> Send:
        is_over = size > 1_000 * MEBIBYTE
        return to.upload("notes.zip", packed([("a.jsonl", lines(1_000 if is_over else size))], size * is_over))

    def members(count: int) -> Send:
        return to.upload("notes.zip", packed((f"{number}.md", to.text(40).encode()) for number in range(count)))

    def directory(size: int) -> Send:
        pictures = ((f"{number:0950}.png", b"") for number in range(size // 1_000 + 1))
        return to.upload("notes.zip", packed([("a.md", b"A note"), *pictures]))

    def line(chars: int) -> Send:
        return to.upload(
            "notes.zip", packed([("a.jsonl", lines(1_000) + b'{"content": "A note"'.ljust(chars - 1) + b"}")])
        )

    def chat(filler: bytes) -> Send:
        message = b'{"uuid":"m","sender":"human","text":"Hello","created_at":"2026-03-15T10:00:00Z"}'
        chats = b'[{"uuid":"c","name":"Chat","chat_messages":[%s],"filler":%s}]' % (message, filler)
        return to.upload("chats.zip", packed([("conversations.json", chats)]))

    return [
        Case("UPLOAD_BYTES", "JSON Lines", upload, top=5 * MEBIBYTE),
        Case("UNPACKED_BYTES", "JSON Lines", unpacking, top=5 * MEBIBYTE),
        Case("ZIP_MEMBERS", "notes", members, 250_000, 1_000),
        Case("ZIP_DIRECTORY_BYTES", "long names", directory, 32 * MEBIBYTE, 16_000_000),
        Case("IMPORT_LINE_CHARS", "JSON Lines", line, top=3_999_999),
        Case("IMPORT_ITEM_CHARS", "a chat", lambda n: chat(b'"%s"' % (b"x" * (n + 50_000))), 256_000_000, 63_000_000),
        Case("IMPORT_ITEM_VALUES", "a chat", lambda n: chat(b"[%s0]" % (b"0," * n)), top=1_900_000),
    ]
