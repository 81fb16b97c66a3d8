"""Archive handling: an upload is one file, or the members of a ZIP. Members are streamed, never unpacked
to a folder.
"""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import PurePosixPath
from typing import IO

from core import limits
from core.errors import Invalid, TooLarge
from core.text import clean
from transfer.importer import chat_exports
from transfer.importer.readers import wiki_markup
from transfer.importer.records import Source

_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_ENTRY_START = b"PK\x01\x02"
_JUNK_FOLDERS = {"__macosx", ".git", ".obsidian", ".trash"}
# Logseq's copies of earlier and deleted pages.
_JUNK_PATHS = {("logseq", "bak"), ("logseq", "version-files"), ("logseq", ".recycle")}
# What chat exports hold beside the chats. The first two have personal details.
_JUNK_NAMES = {
    *("users.json", "user.json", "user_settings.json", "chat.html", "message_feedback.json", "model_comparisons.json"),
    *("shared_conversations.json", "export_manifest.json", "thumbs.db", "desktop.ini"),
}
_JUNK_ENDINGS = (
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".heic", ".bmp", ".ico", ".tif", ".tiff"),
    *(".wav", ".mp3", ".m4a", ".ogg", ".mp4", ".mov", ".webm"),
    # A database's reader asks for these itself.
    *("-wal", "-shm", "-journal"),
)
_ARCHIVE_ENDINGS = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar")
# What zipfile raises for a wrong offset, name, version or flag.
_DAMAGED_HEADER = (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, OSError)
_TOO_MANY = f"The ZIP holds more than {limits.ZIP_MEMBERS:,} files. Split it."


@dataclass(frozen=True)
class Member:
    source: Source
    # Why it cannot be read.
    refusal: str = ""


@dataclass(frozen=True)
class Contents:
    members: list[Member]
    is_zip: bool = False
    passed_over: int = 0


def contents_of(upload: Source) -> Contents:
    with upload.open() as stream:
        if stream.read(4) not in _ZIP_STARTS:
            return Contents([Member(upload)])
    archive = _open_zip(upload)
    files = [(_name_of(entry), entry) for entry in archive.infolist() if not entry.is_dir()]
    if any(name in ("[Content_Types].xml", "META-INF/manifest.xml") for name, _ in files):
        raise Invalid("This is an office document. Save a spreadsheet as CSV, and import that.")
    unwanted = chat_exports.attachments([name for name, _ in files]) | {name for name, _ in files if _is_junk(name)}
    wanted = sorted((file for file in files if file[0] not in unwanted), key=lambda file: file[0])
    siblings = [file for file in files if file[0].endswith(("-wal", "-journal"))]
    # zipfile gives no byte beyond the size that a member states, so this sum bounds what is really unpacked.
    if sum(entry.file_size for _, entry in (*wanted, *siblings)) > limits.UNPACKED_BYTES:
        raise TooLarge(f"The ZIP unpacks to more than {limits.UNPACKED_BYTES // 2**30} GiB. Split it.")

    def source_of(name: str, entry: zipfile.ZipInfo) -> Source:
        opener: Callable[[], IO[bytes]] = partial(_open_member, archive, entry)
        return replace(upload, name=name, size=entry.file_size, open=opener, sibling=sibling, block=block)

    readable = {name: entry for name, entry in (*wanted, *siblings) if not _refusal(name, entry)}

    block = wiki_markup.block_finder(source_of(*file) for file in readable.items() if file[0].lower().endswith(".md"))

    def sibling(name: str) -> Source | None:
        return source_of(name, readable[name]) if name in readable else None

    members = [Member(source_of(name, entry), _refusal(name, entry)) for name, entry in wanted]
    side_files = chat_exports.side_files([member.source for member in members if not member.refusal])
    members = [member for member in members if member.source.name not in side_files]
    return Contents(members, is_zip=True, passed_over=len(files) - len(members))


class _SmallReads(io.BufferedReader):
    # zipfile reads the directory whole, before its entries can be counted.
    limit: int | None = limits.ZIP_DIRECTORY_BYTES

    def read(self, size: int | None = -1) -> bytes:
        if self.limit and size and size > self.limit:
            raise TooLarge(_TOO_MANY)
        data = super().read(size)
        if self.limit and data.count(_ENTRY_START) > limits.ZIP_MEMBERS:
            raise TooLarge(_TOO_MANY)
        return data


def _open_zip(upload: Source) -> zipfile.ZipFile:
    stream = _SmallReads(upload.open())  # type: ignore[arg-type]
    try:
        archive = zipfile.ZipFile(stream)
    except _DAMAGED_HEADER:
        raise Invalid("The ZIP is damaged or cut short. Download or pack it again.") from None
    stream.limit = None
    if len(archive.infolist()) > limits.ZIP_MEMBERS:
        raise TooLarge(_TOO_MANY)
    return archive


def _open_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(entry)
    except _DAMAGED_HEADER as error:
        raise zipfile.BadZipFile from error


def _name_of(entry: zipfile.ZipInfo) -> str:
    return clean(entry.filename).replace("\\", "/")


def _is_junk(name: str) -> bool:
    path = PurePosixPath(name.lower())
    is_hidden = path.name.startswith(".") or not _JUNK_FOLDERS.isdisjoint(path.parts)
    is_backup = not _JUNK_PATHS.isdisjoint(pairwise(path.parts))
    return is_hidden or is_backup or path.name in _JUNK_NAMES or path.name.endswith(_JUNK_ENDINGS)


def _refusal(name: str, entry: zipfile.ZipInfo) -> str:
    if name.lower().endswith(_ARCHIVE_ENDINGS):
        return "An archive inside a ZIP is not opened. Import it on its own."
    if entry.flag_bits & 1:
        return "It is encrypted. Pack it without a password."
    # zipfile sets no bound on what one read of bzip2 or LZMA unpacks to.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "Its compression is not supported. Pack it as an ordinary ZIP (deflate)."
    return ""
