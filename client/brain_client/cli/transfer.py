"""`brain import` and `brain export`."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import click

from brain_client.cli.invocation import Invocation
from brain_client.cli.options import command, dry_run_option
from brain_client.cli.output import Json, counted, note, print_fields, print_records, say
from brain_client.errors import InvalidRequestError, JobFailedError

# The folders above a note may be all that gives its day, as in 2026/03/15.md.
_PART_OF_A_DATE = re.compile(r"\d{1,2}|\d{4}([-_.]?\d\d){0,2}")
_NOTES = (".md", ".markdown", ".txt")
_FORMATS = {"jsonl": "JSON Lines", "markdown": "Markdown", "csv": "CSV"}
_ENDINGS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".md": "markdown", ".markdown": "markdown", ".csv": "csv"}
# Endings that promise what no export is.
_MISLEADING = {
    *(".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".tsv", ".parquet", ".db", ".sqlite", ".sqlite3", ".sql"),
    *(".pdf", ".doc", ".docx", ".odt", ".rtf", ".html", ".htm", ".xml", ".yaml", ".yml", ".json"),
    *(".zip", ".gz", ".tgz", ".tar", ".bz2", ".xz", ".zst", ".7z"),
}


@command("import")
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True, allow_dash=True, path_type=Path)
)
@click.option("--format", help="The format, where it is not detected.")
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read a date such as 03/04/2026.")
@click.option("--pool", is_flag=True, help="Put the records of all owners into the one scope.")
@click.option("--move", is_flag=True, help="Move an export's records to their destinations from wherever they lie.")
@click.option("--grants", is_flag=True, help="Restore an export's grants even where they widen rights.")
@click.option("--retention", is_flag=True, help="Restore an export's retention periods even where they erase.")
@click.option("--yes", "-y", is_flag=True, help="Restore an export without showing its destinations first.")
@dry_run_option
def import_files(run: Invocation, paths: Sequence[Path], yes: bool, **options: Any) -> None:
    """Import files, folders or a ZIP. Run again, it adds nothing.

    An export goes back to its original scopes, unless you give --scope. With - as PATH, read standard input.
    """
    # BRAIN_SCOPE and the saved scope are for everyday writes, and must not misplace a restore.
    options["original_scopes"] = not run.scope
    with as_one_file(*paths) as file:
        if not (yes or options["dry_run"] or run.as_json) and sys.stdin.isatty() and _holds_an_export(file):
            _import(run, file, options | {"dry_run": True})
            click.confirm("Restore it so?", abort=True, err=True)
        _import(run, file, options)


def _import(run: Invocation, file: Path, options: dict[str, Any]) -> None:
    job = run.brain.import_file(file, **{name: value for name, value in options.items() if value})
    try:
        report = run.finish(job, "Importing")
    except JobFailedError as error:
        # Where nothing could be read, the report says why.
        if not _is_unread(report := error.details.get("result") or {}):
            raise
    run.show(report, lambda report: _print_report(report, options["dry_run"]))
    if _is_unread(report):
        raise InvalidRequestError("Nothing in it could be imported.")


def _holds_an_export(file: Path) -> bool:
    # Imported late, as it is slow to load.
    from zipfile import BadZipFile, ZipFile

    with suppress(BadZipFile, OSError, RuntimeError), ZipFile(file) as archive:
        return any(_is_export(archive.open(name)) for name in archive.namelist())
    return file.is_file() and _is_export(file.open("rb"))


def _is_export(stream: IO[bytes]) -> bool:
    with stream:
        return b'"format": "brainkeep"' in stream.read(128).replace(b"\0", b"")


def _is_unread(report: Json) -> bool:
    return bool(report.get("problems")) and not report["imported"] and not report["skipped"]


@contextmanager
def as_one_file(*paths: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="brain-import-") as folder:
        try:
            file = _packed(paths, Path(folder))
        except OSError as error:
            raise InvalidRequestError(f"Cannot read {error.filename or paths[0]}: {error.strerror}.") from error
        yield file


def _packed(given: Sequence[Path], scratch: Path) -> Path:
    if Path("-") in given:
        if len(given) > 1:
            raise InvalidRequestError("Standard input cannot be imported together with files.")
        with (scratch / "stdin").open("wb") as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
        return scratch / "stdin"
    # Not resolved, so that a link keeps its own name.
    paths = list(dict.fromkeys(Path(os.path.normpath(path.absolute())) for path in given))
    files = list(dict.fromkeys(file for path in paths for file in _files_of(path)))
    if not files:
        raise InvalidRequestError(f"There are no files in {', '.join(map(str, given))}.")
    root = Path(os.path.commonpath([path.parent for path in paths]))
    while _PART_OF_A_DATE.fullmatch(root.name):
        root = root.parent
    first = paths[0]
    if files == [first] and (first.parent == root or first.suffix.lower() not in _NOTES):
        return given[0]
    # Imported late, as it is slow to load.
    from zipfile import ZIP_DEFLATED, ZipFile

    # Its name stands in the list of imports.
    packed = scratch / (first.name if len(paths) == 1 and first.name else f"{len(files)} files")
    with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for file in files:
            archive.write(file, str(file.relative_to(root)).encode(errors="replace").decode())
    return packed


def _files_of(path: Path) -> list[Path]:
    if path.is_dir():
        return list(_files_below(path))
    # The latest writes to an SQLite database may be in its log alone.
    log = path.with_name(f"{path.name}-wal")
    return [path, log] if log.is_file() else [path]


def _files_below(folder: Path) -> Iterator[Path]:
    """Hidden files stay behind, such as .git and .env, and so do links, which may lead out of the folder."""
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith("."):
            continue
        if entry.is_symlink():
            note(f"Left out {entry}, which is a link.")
        elif entry.is_dir():
            yield from _files_below(entry)
        elif entry.is_file():
            yield entry


def _print_report(report: Json, dry_run: bool) -> None:
    if dry_run:
        say("Dry run: nothing was stored.")
    destinations = report.get("destinations", [])
    shown = ("imported", "skipped", "already_there", "kinds", "formats", "moved" if destinations else "scopes")
    print_fields({name: report[name] for name in shown})
    print_records(destinations, {"From": "from", "To": "to", "New": "imported", "Moved": "moved"}, title="Destinations")
    columns = {"Setting": "kind", "Of": "of", "What": "what", "Restored": "restored", "Why not": "why"}
    print_records(report.get("settings", []), columns, title="Settings")
    for remark in report["notes"]:
        say(remark)
    count, problems = report["problem_count"], report["problems"]
    title = counted(count, "problem") + (f", of which the first {len(problems)}" if count > len(problems) else "")
    print_records(problems, {"Place": "place", "Why": "why"}, title=title)


@command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True), required=False)
@click.option("--format", type=click.Choice(list(_FORMATS)), help="By default as FILE ends, else jsonl.")
def export(run: Invocation, file: str | None, format: str | None) -> None:
    """Export all that you may see, to FILE or a pipe.

    Only jsonl can be imported again without loss.
    """
    if file and file != "-":
        format = format or _format_of(file)
        size = run.brain.export(file, format=format)
        done = f"Exported {counted(size, 'byte')} of {_FORMATS[format]} to {file}"
        run.show({"file": file, "bytes": size, "format": format}, done)
    elif sys.stdout.isatty():
        # An export is exact, so its text could steer a terminal.
        raise click.UsageError("Name a FILE, or send the output to a pipe.")
    else:
        run.brain.export(sys.stdout.buffer, format=format)


def _format_of(file: str) -> str:
    if (ending := Path(file).suffix.lower()) in _MISLEADING:
        raise InvalidRequestError(
            f"Cannot export as {ending}. The formats are JSON Lines (.jsonl), Markdown (.md) and, for a spreadsheet, "
            "CSV (.csv). Change the ending, or choose one with --format."
        )
    return _ENDINGS.get(ending, "jsonl")
