"""Looking into every table, and giving memories facts whatever the extractor would make of them."""

from django.db import connection, transaction
from django_q.models import OrmQ, Task

from core.database import fetch
from facts.assertions import assert_from
from facts.models import Assertion, Fact
from facts.statements import Statement
from language.terms import count_terms
from memories.models import Memory, Unconsolidated
from tests.callers import ok, run_worker


def residue(word):
    """The columns, of all tables, that hold the word or its stem."""
    patterns = [f"%{each}%" for each in {word, *count_terms(word)} if each == word or word.isalpha()]
    columns = fetch("SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public'")
    quote = connection.ops.quote_name
    found = {
        f"{table}.{column}"
        for table, column in columns
        if fetch(f"SELECT 1 FROM {quote(table)} WHERE {quote(column)}::text ILIKE ANY(%s) LIMIT 1", [patterns])
    }
    # The worker's tables hold pickles. A task's name is made of random words.
    tasks = [
        *(each.task | {"name": ""} for each in OrmQ.objects.all()),
        *Task.objects.values("args", "kwargs", "result"),
    ]
    return found | ({"tasks"} if word.lower() in repr(tasks).lower() else set())


@transaction.atomic
def states(memory, entity, key, value, **more):
    row = Memory.objects.get(uid=memory["id"])
    Unconsolidated.objects.filter(memory=row).delete()
    return assert_from(row.scope, row, [Statement(entity, key, value, **more)], Assertion.Origin.LOCAL)


def current_facts():
    return set(Fact.objects.current().values_list("slot__entity__name", "slot__key", "value"))


def erase(caller, memory):
    response = caller.post(f"/memories/{memory['id']}/erase")
    assert response.status_code == 204, response.content


def erase_scope(caller, scope, **options):
    return _result(caller, caller.post("/scopes/erase", scope=scope, dry_run=False, **options))


def erase_subject(caller, name, **options):
    return _result(caller, caller.post("/subjects/erase", name=name, dry_run=False, **options))


def _result(caller, accepted):
    job = ok(accepted)["job"]
    run_worker()
    job = ok(caller.get(f"/jobs/{job['id']}"))
    assert job["state"] == "done", job
    return job["result"]


def supersede(caller, memory, content, **fields):
    return ok(caller.post(f"/memories/{memory['id']}/supersede", content=content, **fields))


def exists(caller, memory):
    return caller.get(f"/memories/{memory['id']}").status_code == 200
