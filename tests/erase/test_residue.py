from datetime import timedelta

import pytest
from django.apps import apps
from django.db import connection
from django.db.models import CASCADE
from django.utils import timezone

from accounts.models import Scope
from erase import tables
from facts.models import Fact
from facts.search import search_facts
from memories import reflections
from memories.models import Association, AssociationSource, Memory
from tests.callers import ok
from tests.erase.residue import erase, erase_scope, residue, states, supersede

# Nothing that a memory says may be written to these.
HOLDING_NO_CONTENT = {
    *("accounts.team", "accounts.principal", "accounts.scope", "accounts.key", "accounts.signinlink"),
    *("accounts.passwordtries", "accounts.invitation", "accounts.requestcount", "accounts.storageentry"),
    *("accounts.auditevent", "accounts.job", "accounts.receipt", "accounts.llmconfig", "accounts.llmusage"),
    *("memories.embeddingmodel", "memories.fadingrule", "memories.sourceweight", "memories.change"),
    *("admin.logentry", "auth.group", "auth.permission", "auth.user", "contenttypes.contenttype", "sessions.session"),
    *("webhooks.webhook", "sso.provider", "sso.joinrule", "sso.requirement", "sso.identity", "sso.admission"),
    *("account.emailaddress", "account.emailconfirmation", "mfa.authenticator", "oauth.consent"),
    *("socialaccount." + name for name in ("socialaccount", "socialapp", "socialtoken")),
    *("oauth2_provider." + name for name in ("application", "grant", "accesstoken", "refreshtoken")),
    *("oauth2_provider.idtoken", "oauth2_provider.devicegrant"),
    *("django_q.ormq", "django_q.schedule", "django_q.task"),
}
SUPPLIERS = [
    "Zorvex supplies the gaskets and the seals.",
    "The gaskets for the pump are supplied every month.",
    "Our gasket supplier delivers the seals on Mondays.",
]


def fill(caller, scope):
    """Spreads one word as far as it will go. Returns the version that is live."""
    place = {"scope": scope, "session": "zorvex-call"}
    caller.remember_all(["Ana's cat is called Miso.", "We chose React for the dashboard."], scope=scope)
    old = caller.remember("Zorvex supplies the gaskets", title="Zorvex", tags=["zorvex"], role="user", **place)
    states(old, "Zorvex", "supplies", "gaskets", is_relation=True)
    states(old, "pump", "zorvex contact", "Zorvex sales")
    caller.sleep(scope=scope)
    ok(caller.post("/ingest", content="Zorvex supplies the gaskets", scope=scope))
    new = supersede(caller, old, SUPPLIERS[0], metadata={"vendor": "Zorvex"}, external_id="zorvex-1")
    states(new, "gaskets", "supplier", "Zorvex")
    caller.remember_all(SUPPLIERS[1:], scope=scope)
    ok(caller.post("/working-memory/clear", **place))
    ok(caller.post("/working-memory", kind="note", content=f"Mind this: {SUPPLIERS[0]}", scope=scope))
    ok(caller.post("/lexicon", term="Zorvex", related="gaskets", scope=scope))
    [cluster] = ok(caller.post("/maintenance/merge", scope=scope, dry_run=False))["clusters"]
    assert "Zorvex" in cluster["content"]
    caller.sleep(scope=scope)
    row = Memory.objects.get(uid=new["id"])
    link = Association.objects.get(scope=row.scope, kind="added")
    AssociationSource.objects.create(team=row.team, association=link, memory=row, revision=row.revision)
    reflections.record(row.scope, reflections.ReflectionDraft("quiet_goal", "a", "Heard from Zorvex?", 0.5, [row]))
    assert search_facts(Fact.objects.all(), "Zorvex", 5).facts
    soon = (timezone.now() + timedelta(days=2)).strftime("%B %d")
    caller.remember(f"The audit is due on {soon}.", scope=scope)
    caller.sleep(scope=scope)
    return new


def test_the_erased_word_is_in_no_table(bud):
    memory = fill(bud, "agent:bud")
    assert {column.split(".")[0] for column in residue("Zorvex")} >= {
        *("memories_memory", "memories_posting", "memories_slot", "memories_clearedturns", "memories_discard"),
        *("memories_association", "memories_reflection", "facts_entity", "facts_name", "facts_slot"),
        *("facts_assertion", "facts_fact", "facts_searchentry"),
    }
    erase(bud, memory)
    assert residue("Zorvex") == set()
    bud.sleep()
    assert residue("Zorvex") == set()
    assert set(SUPPLIERS[1:]) < set(bud.listed())
    connection.check_constraints()


@pytest.mark.parametrize("name", ["agent:bud", "shared", "agent:bud/quillon-gmbh"])
def test_an_erased_scope_leaves_no_row_and_no_word(bud, ana, name):
    fill(bud, name)
    ok(bud.post("/procedures", slug="zorvex", title="Order from Zorvex", steps=["Call Zorvex"], scope=name))
    ok(bud.post("/procedures/zorvex/runs", outcome="failure", step=1, error="Zorvex is closed", scope=name))
    scope = Scope.objects.get(name=name)
    erase_scope(ana, name)
    assert residue("Zorvex") == residue("gasket") == residue("quillon") == set()
    with_rows = [model for model in apps.get_models() if tables.has_scope(model) and tables.rows_of(model, scope)]
    assert with_rows == []
    assert Scope.objects.filter(name=name).exists() == ("/" not in name)
    connection.check_constraints()


def test_every_table_is_erased_with_its_scope_or_holds_no_content():
    def goes_with_scope(model, seen=()):
        fields = [field for field in model._meta.concrete_fields if field.is_relation and not field.null]
        above = [field.related_model for field in fields if field.remote_field.on_delete is CASCADE]
        return tables.has_scope(model) or any(goes_with_scope(up, (*seen, up)) for up in above if up not in seen)

    models = [model for model in apps.get_models() if not model._meta.proxy]
    assert {tables.kind_of(model) for model in models if not goes_with_scope(model)} == HOLDING_NO_CONTENT
