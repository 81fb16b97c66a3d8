"""`brain import` and `brain export`."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import click

from brain_client.cli.invocation import Invocation
from brain_client.cli.options import command, dry_run_option
from brain_client.cli.output import Json, counted, note, print_fields, print_records, say
from brain_client.errors import InvalidRequestError, JobFailedError

_FORMATS = {"jsonl": "JSON Lines", "markdown": "Markdown", "csv": "CSV"}
_ENDINGS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".md": "markdown", ".markdown": "markdown", ".csv": "csv"}
# Endings that promise what no export is.
_MISLEADING = {
    *(".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".tsv", ".parquet", ".db", ".sqlite", ".sqlite3", ".sql"),
    *(".pdf", ".doc", ".docx", ".odt", ".rtf", ".html", ".htm", ".xml", ".yaml", ".yml", ".json"),
    *(".zip", ".gz", ".tgz", ".tar", ".bz2", ".xz", ".zst", ".7z"),
}


@command("import")
@click.argument("path", type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.option("--format", help="The format, where it is not detected.")
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read a date such as 03/04/2026.")
@click.option("--pool", is_flag=True, help="Put the records of all owners into the one scope.")
@click.option("--move", is_flag=True, help="Move an export's records to their destinations from wherever they lie.")
@click.option("--grants", is_flag=True, help="Restore an export's grants even where they widen rights.")
@click.option("--retention", is_flag=True, help="Restore an export's retention periods even where they erase.")
@click.option("--yes", "-y", is_flag=True, help="Restore an export without showing its destinations first.")
@dry_run_option
def import_files(run: Invocation, path: Path, yes: bool, **options: Any) -> None:
    """Import a file, a folder or a ZIP. Run again, it adds nothing.

    An export goes back to its original scopes, unless you give --scope. With - as PATH, read standard input.
    """
    # BRAIN_SCOPE and the saved scope are for everyday writes, and must not misplace a restore.
    options["original_scopes"] = not run.scope
    with as_one_file(path) as file:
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
def as_one_file(path: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="brain-import-") as folder:
        try:
            file = _packed(path, Path(folder))
        except OSError as error:
            raise InvalidRequestError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
        yield file


def _packed(path: Path, scratch: Path) -> Path:
    if str(path) == "-":
        with (scratch / "stdin").open("wb") as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
        return scratch / "stdin"
    if path.is_dir():
        root, files = path, list(_files_below(path))
    elif (log := path.with_name(f"{path.name}-wal")).is_file():
        # The latest writes to an SQLite database may be in its log alone.
        root, files = path.parent, [path, log]
    else:
        return path
    if not files:
        raise InvalidRequestError(f"There are no files in {path}.")
    # Imported late, as it is slow to load.
    from zipfile import ZIP_DEFLATED, ZipFile

    packed = scratch / f"{path.resolve().name}.zip"
    with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for file in files:
            archive.write(file, str(file.relative_to(root)).encode(errors="replace").decode())
    return packed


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
