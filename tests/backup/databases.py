"""Empty databases on the tests' Postgres, as a host hands them out: with pgvector, and an owner who is no superuser."""

import secrets
from contextlib import contextmanager
from urllib.parse import quote

import psycopg
from django.conf import settings

PASSWORD = "p@ss 'word"


def _url(user, password, name):
    database = settings.DATABASES["default"]
    return f"postgres://{user}:{quote(password, safe='')}@{database['HOST']}:{database['PORT']}/{name}"


@contextmanager
def hosted_database(pgvector_schema="public"):
    """Its URL. The test needs the `django_db_setup` fixture."""
    admin, name = settings.DATABASES["default"], f"hosted_{secrets.token_hex(4)}"
    with psycopg.connect(_url(admin["USER"], admin["PASSWORD"], admin["NAME"]), autocommit=True) as server:
        server.execute(f"CREATE ROLE {name} LOGIN PASSWORD $${PASSWORD}$$")
        server.execute(f"ALTER ROLE {name} SET search_path = public, {pgvector_schema}")
        server.execute(f"CREATE DATABASE {name} OWNER {name}")
        try:
            with psycopg.connect(_url(admin["USER"], admin["PASSWORD"], name)) as inside:
                inside.execute(f"CREATE SCHEMA IF NOT EXISTS {pgvector_schema}")
                inside.execute(f"GRANT USAGE ON SCHEMA {pgvector_schema} TO {name}")
                inside.execute(f"CREATE EXTENSION vector SCHEMA {pgvector_schema}")
            yield _url(name, PASSWORD, name)
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")
            server.execute(f"DROP ROLE {name}")


def query(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None
