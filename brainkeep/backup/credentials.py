"""Credential scrubbing for backups. pg_dump skips the rows of these tables, and what may stay is written here."""

from dataclasses import dataclass

import psycopg
from django.conf import settings
from django.core.signing import Signer
from psycopg import sql

# A restore would bring these back to life after they had been used or ended.
NO_ROWS: tuple[str, ...] = ("django_session", "accounts_signinlink", "accounts_passwordtries")
NO_ROWS += ("oauth2_provider_grant", "oauth2_provider_accesstoken", "oauth2_provider_refreshtoken")
INVITATIONS, LLM_CONFIG, TASKS = "accounts_invitation", "accounts_llmconfig", "django_q_ormq"
TABLES = (*NO_ROWS, INVITATIONS, LLM_CONFIG, TASKS)
# What takes a key's place, by column. The restored server cannot decrypt the mark, and so asks for the key.
# A database that has not been migrated yet has it in plain text, under `key`.
LLM_KEY_MARKS = {"encrypted_key": "left out of the backup", "key": ""}
NULL = "\\N"


@dataclass
class Table:
    """Rows in the text format of COPY."""

    columns: list[str]
    rows: list[dict[str, str]]


@dataclass(frozen=True)
class Cleaned:
    tables: dict[str, Table]
    had_llm_key: bool

    def as_sql(self, schema: str) -> bytes:
        lines = []
        for name, table in self.tables.items():
            lines.append(f"COPY {schema}.{name} ({', '.join(table.columns)}) FROM stdin;")
            lines += ["\t".join(row.values()) for row in table.rows]
            lines.append("\\.\n")
        return "\n".join(lines).encode()


def cleaned(connection: psycopg.Connection, present: list[str], secret_key: str) -> Cleaned:
    """Call it within the backup's snapshot. Queued tasks are signed with `secret_key`, in place of the server's."""
    tables = {name: _read(connection, name) for name in TABLES if name in present}
    signer = Signer(key=secret_key, salt=str(settings.Q_CLUSTER["name"]), fallback_keys=[])
    had_llm_key = False
    for name, table in tables.items():
        if name == INVITATIONS:
            table.rows = [row for row in table.rows if row["member_id"] != NULL]
        for row in table.rows:
            if name == TASKS:
                row["payload"] = signer.sign(row["payload"].rpartition(signer.sep)[0])
            elif name == LLM_CONFIG:
                marks = {column: mark for column, mark in LLM_KEY_MARKS.items() if row.get(column)}
                row.update(marks)
                had_llm_key = bool(marks)
    return Cleaned(tables, had_llm_key)


def _read(connection: psycopg.Connection, name: str) -> Table:
    query = sql.SQL("COPY (SELECT * FROM {} WHERE {}) TO STDOUT (HEADER)")
    with connection.cursor().copy(query.format(sql.Identifier(name), name not in NO_ROWS)) as copy:
        columns, *rows = (line.split("\t") for line in b"".join(copy).decode().split("\n")[:-1])
    return Table(columns, [dict(zip(columns, row, strict=True)) for row in rows])
