import csv
import io

import pytest
from django.apps import apps
from django.db import connection
from markdown_it import MarkdownIt

from accounts.models import AuditEvent
from memories.serializers import MemorySerializer
from tests.callers import at_once, ok, refusal
from tests.erase.residue import states
from tests.transfer.exported import export, records
from transfer.exporter.format import KINDS

# Made again from what is exported.
DERIVED = {
    "memories.change",
    *("memories.posting", "memories.chunk", "memories.pendingvector", "memories.lexiconprogress", "memories.lead"),
    *("memories.reflectionprogress", "memories.reflectionsource", "facts.searchentry", "procedures.entry"),
    "procedures.knownfailure",
    "memories.stageprogress",
    "facts.unreadbyllm",
}
# The server's own settings, logs and passing state.
SERVERS_OWN = {
    *("accounts.team", "accounts.key", "accounts.job"),
    *("accounts.signinlink", "accounts.auditevent", "accounts.receipt", "accounts.llmconfig", "accounts.llmusage"),
    *("accounts.passwordtries", "accounts.invitation", "accounts.requestcount", "accounts.storageentry"),
    *("memories.embeddingmodel", "memories.fadingrule", "memories.habit"),
    *("memories.discard", "memories.upkeeprun", "sleep.sleeprun", "health.snapshot"),
    *("webhooks.webhook", "webhooks.delivery"),
    "facts.reviewdecision",
}
SERVERS_APPS = {
    *("admin", "auth", "contenttypes", "sessions", "django_q", "transfer"),
    *("sso", "mfa", "account", "socialaccount", "oauth", "oauth2_provider"),
}
# For each exported table, the columns that are no field of a line: they go out within another field, or are made again.
OTHER_COLUMNS = {
    "memories.memory": "fingerprint terms length is_question mentions_time is_specific about_from about_until "
    "index_version secret_kinds secrets_version",
    "memories.usage": "memory count recent recall_count last_recalled_at check_at",
    "memories.unconsolidated": "memory importance since attempts",
    "memories.summary": "member_ids revisions run",
    "memories.association": "pair_key",
    "memories.associationsource": "association memory revision",
    "memories.clearedturns": "session up_to",
    # Members' accounts and roles are the server's own.
    "accounts.principal": "kind name user role linked_by_team_admin created_at",
    "accounts.scope": "kind owner parent retention_days sub_scope_retention_days last_write_at created_at",
    "accounts.grant": "level created_at",
    "memories.reflection": "owner text gist usefulness day state expires_at slot fact_uid conflict_uid",
    "context.profileentry": "speaker person revision start end",
    "facts.name": "entity text digest",
    "facts.slot": "entity key key_digest object",
    "facts.assertion": "value_digest contested",
    "facts.fact": "value_digest value_name assertion_ids",
    "procedures.procedure": "version answered_up_to carried_up_to check_at",
    "procedures.version": "steps_digest",
    "procedures.proposal": "runs_up_to",
}


def test_every_table_is_exported_or_derived_or_the_servers_own():
    models = [each for each in apps.get_models() if not each._meta.proxy and each._meta.app_label not in SERVERS_APPS]
    exported = {kind.model._meta.label_lower for kind in KINDS} | OTHER_COLUMNS.keys()
    assert {model._meta.label_lower for model in models} == exported | DERIVED | SERVERS_OWN


def test_every_column_of_an_exported_table_is_named():
    named = {label: set(columns.split()) for label, columns in OTHER_COLUMNS.items()}
    for kind in KINDS:
        paths = {(column.path or name).partition("__")[0] for name, column in kind.columns.items()}
        named.setdefault(kind.model._meta.label_lower, set()).update(paths)
    for label, columns in named.items():
        assert {field.name for field in apps.get_model(label)._meta.concrete_fields} <= {
            "id",
            "team",
            "scope",
            *columns,
        }


def test_it_holds_no_word_and_no_id_of_what_the_caller_may_not_see(bud, mae, ana, outsider):
    outsider.remember("secret of another team")
    secret = mae.remember("secret plan")
    mae.remember("Open news", scope="shared", refs=[secret["id"]])
    moved = mae.remember("secret since moved", scope="shared")
    states(moved, "Mae", "plan", "secret")
    ok(mae.post(f"/memories/{moved['id']}/move", scope="agent:mae"))
    ok(mae.post("/working-memory", kind="note", content="secret thought", scope="shared"))
    for name in ("jsonl", "markdown", "csv"):
        text = export(bud, format=name).decode()
        assert "Open news" in text
        assert not [word for word in ("secret", secret["id"], moved["id"]) if word in text]
    assert [len(records(export(each), "slot")) for each in (mae, ana)] == [1, 1]
    assert len(records(export(ana), "link")) == 1
    assert [each["content"] for each in records(export(mae, scope="shared"), "memory")] == ["Open news"]
    refusal(bud.get("/export", scope="agent:mae"), 404)
    assert "format" in refusal(bud.get("/export", format="xml"))["fields"]
    assert AuditEvent.objects.filter(action="export", who="agent:bud").count() == 3


@pytest.mark.django_db(transaction=True)
def test_it_is_one_snapshot_which_ends_when_the_client_goes_away(bud, monkeypatch):
    monkeypatch.setattr("transfer.exporter.download.PIECE_CHARS", 1)
    bud.remember("before")
    pieces = iter(bud.get("/export").streaming_content)
    header = next(pieces)
    at_once(1, lambda _: bud.remember("meanwhile"))
    assert [each["content"] for each in records(header + b"".join(pieces), "memory")] == ["before"]

    response = bud.get("/export")
    pieces = iter(response.streaming_content)
    assert next(pieces) and next(pieces) and connection.in_atomic_block
    response.close()
    assert not connection.in_atomic_block
    assert connection.connection is None


def test_a_spreadsheet_finds_no_formula(bud):
    contents = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "'=1", 'plain, "é"\nline']
    bud.remember_all(contents, priority=-1, valence=-0.5, speaker="=cmd")
    text = export(bud, format="csv").decode()
    rows = list(csv.DictReader(io.StringIO(text[1:], newline="")))
    assert text[0] == "\ufeff"
    assert [row["content"] for row in rows] == [*(f"'{each}" for each in contents[:-1]), contents[-1]]
    assert [rows[0][name] for name in ("priority", "valence", "speaker")] == ["-1", "-0.5", "'=cmd"]
    assert rows[0].keys() <= MemorySerializer._declared_fields.keys()


def test_stored_text_cannot_forge_markdown(bud):
    forged = "# Head\n\n<script>x</script> ![a](b) **b** _i_\r```\n- item\n1. one\n===\n    code\u2028## Two"
    bud.remember(forged, title=forged, tags=[forged])
    ok(bud.post("/facts", entity="Mae", key="motto", value=forged))
    ok(bud.post("/procedures", slug="p", title=forged, description=forged, steps=[forged]))
    page = MarkdownIt().render(export(bud, format="markdown").decode())
    tags = ("<h1", "<h2", "<h3", "<h4", "<li", "<strong", "<script", "<img", "<pre", "<em")
    assert [page.count(tag) for tag in tags] == [1, 1, 3, 2, 2, 1, 0, 0, 0, 0]
    assert "&lt;script&gt;x&lt;/script&gt; ![a](b) **b** _i_" in page
