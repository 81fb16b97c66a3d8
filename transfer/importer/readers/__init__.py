"""The formats that can be imported. docs/import-export.md says what each becomes."""

from collections.abc import Iterator

from transfer.importer.readers import (
    chatgpt,
    claude,
    claude_code,
    cognitive_brain,
    csv_table,
    decoding,
    json_lines,
    markdown,
    mcp_memory,
    mem0,
    muninn,
    runbook,
)
from transfer.importer.records import Reader, Record, Source

# In the order of detection: the more particular a format's marks, the earlier it is asked.
READERS: tuple[Reader, ...] = (
    cognitive_brain,
    chatgpt,
    claude,
    claude_code,
    muninn,
    mcp_memory,
    mem0,
    json_lines,
    csv_table,
    runbook,
    markdown,
)


def read(reader: Reader, source: Source) -> Iterator[Record]:
    """What the reader finds, after the damage to a text file's bytes."""
    if reader is not cognitive_brain:
        yield from decoding.damage(source)
    yield from reader.read(source)
