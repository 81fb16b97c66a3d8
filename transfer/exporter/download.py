"""An export as a streamed file."""

from collections.abc import Callable, Iterator

from django.db import connection, transaction
from django.http import StreamingHttpResponse
from django.utils import timezone

from accounts import audit
from accounts.access import Actor
from accounts.scope_names import EVERYTHING
from core.database import execute
from transfer.exporter import jsonl, markdown, spreadsheet
from transfer.exporter.selection import Selection

Writer = Callable[[Selection], Iterator[str]]

PIECE_CHARS = 64 * 1024
FORMATS: dict[str, tuple[Writer, str, str]] = {
    "jsonl": (jsonl.write, "application/x-ndjson", "jsonl"),
    "markdown": (markdown.write, "text/markdown", "md"),
    "csv": (spreadsheet.write, "text/csv", "csv"),
}


def download(actor: Actor, scopes: list[str] | None, name: str) -> StreamingHttpResponse:
    write, media_type, ending = FORMATS[name]
    scope_ids = actor.scopes_to_read(scopes or [EVERYTHING], field="scope")
    audit.record(actor, "export", format=name, scopes=len(scope_ids))
    headers = {
        "Content-Disposition": f'attachment; filename="brainkeep-{timezone.now():%Y-%m-%d}.{ending}"',
        "Cache-Control": "no-store",
    }
    pieces = _from_one_snapshot(write, Selection(actor, scope_ids))
    return StreamingHttpResponse(pieces, content_type=f"{media_type}; charset=utf-8", headers=headers)


def _from_one_snapshot(write: Writer, selection: Selection) -> Iterator[bytes]:
    """Closing the response closes this generator, which ends the transaction."""
    is_outermost = not connection.in_atomic_block
    with transaction.atomic():
        if is_outermost:
            execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            # A client that stops reading must not hold back the vacuum for ever.
            execute("SET LOCAL idle_in_transaction_session_timeout = '10min'")
        waiting, size = [], 0
        for text in write(selection):
            waiting.append(text)
            size += len(text)
            if size >= PIECE_CHARS:
                yield "".join(waiting).encode()
                waiting, size = [], 0
    yield "".join(waiting).encode()
