"""Text arguments, where `-` stands for standard input in whichever encoding it comes."""

import re
import sys

import click

from brain_client.charsets import encoding_of, is_binary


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
    encoding = encoding_of(data)
    text = data.decode(encoding) if encoding else ""
    # A few binary bytes can pass for UTF-16, but for their zeros. In UTF-8, a stray zero is no reason to refuse.
    if not encoding or is_binary(text) or ("\0" in text and encoding != "utf_8"):
        raise click.BadParameter(f"{what} is not text.")
    return text.removeprefix("\ufeff")
