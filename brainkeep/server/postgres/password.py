"""Giving the embedded Postgres a new password, where the file that held the old one is lost."""

import tempfile
from pathlib import Path

from psycopg import sql

from brainkeep.server.console import StartupError, last_line
from brainkeep.server.postgres.account import Account


def reset(account: Account, programs: Path, folder: Path, role: str, password: str) -> None:
    """Postgres must be down. Its single-user mode asks for no password, since it takes access to the files."""
    statement = sql.SQL("ALTER ROLE {} PASSWORD {}\n").format(sql.Identifier(role), sql.Literal(password))
    with tempfile.TemporaryFile("w+") as script, account.reach(folder) as (path, descriptors):
        script.write(statement.as_string())
        script.seek(0)
        options = ["--single", "-D", f"{path}/data", "-c", "exit_on_error=on", "postgres"]
        result = account.run([programs / "postgres", *options], descriptors, stdin=script)
    if result.returncode:
        raise StartupError(f"Could not give the database in {folder} a new password: {last_line(result.stdout)}.")
