"""Text arguments, where `-` stands for standard input in whichever encoding it comes."""

import math
import re
import sys

import click

# More than a stray NUL: binary data, or UTF-16 without its mark.
_BINARY = re.compile("\0.?\0|\0[\x01-\x08]", re.DOTALL)


def text_or_stdin(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    if value != "-" or context.resilient_parsing:
        return value
    return read_stdin()


def words_or_stdin(context: click.Context, parameter: click.Parameter, words: tuple[str, ...]) -> str | None:
    """Several words are one text, so that it needs no quotes."""
    return text_or_stdin(context, parameter, " ".join(words)) if words else None


def read_stdin() -> str:
    text = decode(sys.stdin.buffer.read() if sys.stdin else b"")
    text = re.sub(r"\r\n?", "\n", text).rstrip()
    if not text:
        raise click.BadParameter("Standard input is empty.")
    return text


def decode(data: bytes, what: str = "Standard input") -> str:
    # Imported late, as it is slow to load.
    import charset_normalizer

    # Scoring by language and by "mess" is switched off, as it misreads short texts and those with many symbols.
    best = charset_normalizer.from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        preemptive_behaviour=False,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        language_threshold=math.inf,
    ).best()
    if best is None or _BINARY.search(str(best)):
        raise click.BadParameter(f"{what} is not text in UTF-8, Windows-1252, or UTF-16 with a byte order mark.")
    return str(best)
