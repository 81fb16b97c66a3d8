"""Invented data, with a row in every table of ours. A new table needs one here before the next release."""

from datetime import UTC, datetime
from unittest import mock

from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.models import OrmQ

from accounts import invitations, llm_config, signin, storage
from accounts.models import LlmUsage, PasswordTries, Team
from accounts.teams import add_member, ensure_agent, ensure_team
from core import encryption
from facts.models import UnreadByLlm
from facts.tasks import index_facts
from health import snapshots
from inference.embedding import ModelUnavailable
from memories import archive
from memories.models import Memory, SourceWeight
from memories.upkeep import duplicates
from sso import identities
from sso.models import JoinRule, Provider, Requirement
from tests.callers import Caller, ok, run_worker
from tests.oauth.assistant import Assistant
from tests.sso.codes import enrol
from tests.transfer import exported
from tests.transfer.uploads import upload
from transfer.models import Sighting

FAR_FUTURE = datetime(2200, 1, 1, tzinfo=UTC)
# The first shares no word with what it finds, so only the vectors can.
RECALLS = {"kitten": "Ana's cat is called Miso.", "Porto": "I live in Porto."}
AWKWARD = "Tabs\tand \\N, a lone\n\\.\nline, public.names, 東京 and 🎉 must all survive."
IMPORTED = ["The greenhouse is watered at dawn.", "The north gate sticks in winter."]
LLM_KEY = "sk-invented-llm-key-0123456789"
# What is asked, what was said, and the secret in it.
SECRETS = [
    ("Which card do I pay with?", "My card is 4111 1111 1111 1111 exp 09/28 cvv 123", "4111"),
    ("What is in the env file?", "The env file has OPENAI_API_KEY=sk-proj-" + "Fk7" * 16, "Fk7Fk7"),
    (
        "What is the billing database's URL?",
        "The billing database's URL is postgres://app:Fake9Pass@db.example.test/billing",
        "Fake9Pass",
    ),
]


def fill():
    """Returns the agent's export, and the release's notes."""
    team = ensure_team("acme")
    bud = Caller(ensure_agent(team, "bud"))
    ana = Caller(add_member(team, User.objects.create_superuser("ana", password=None), "admin"))
    for _, said, _ in SECRETS:
        bud.remember(said, speaker="Mae", role="user", session="s3")
    exported.fill(bud)
    _add_memory(bud)
    _add_accounts(ana, bud)
    _add_sign_on()
    _add_connections(ana)
    _cap_storage(team)
    run_worker()
    index_facts()
    snapshots.take(Memory.objects.earliest("pk").scope, timezone.now())
    export = exported.export(bud)
    job = _leave_work_undone(bud)
    return export, {"key": bud.key, "session": _sign_in(ana), "job": job, "imported": IMPORTED, "recalls": RECALLS}


def _add_memory(bud):
    bud.remember(AWKWARD)
    for _ in range(3):
        bud.post("/ingest", content="heartbeat ok", source="heartbeat")
    SourceWeight.objects.create(team=bud.principal.team, name="mqtt", weight=0.2)
    bud.remember("Where did we leave off?", session="s2", role="user")
    bud.post("/working-memory/clear", session="s2")
    copy = bud.remember("The spare key is under the pot.")
    duplicates.keep(bud.actor, Memory.objects.get(uid=copy["id"]))
    archive.follow_settings()


def _add_accounts(ana, bud):
    team = ana.principal.team
    Caller(ensure_agent(team, "mae")).grant("agent:bud")
    invitations.invite(ana.actor, "viewer", 7)
    # A backup holds only the invitations that were used.
    invitations.accept(invitations.invite(ana.actor, "editor", 7), User(username="eli", password="!"))
    signin.issue_link(User.objects.get(username="ana"))
    ok(bud.send("POST", "/memories", {"content": "Stored once.", "type": "world"}, {"Idempotency-Key": "once"}))
    # With no tokens to spend, so that a server on this data calls nobody.
    llm_config.change({"daily_tokens": 0, "url": "https://llm.example.test/v1", "model": "m", "key": LLM_KEY}, by="ana")
    LlmUsage.objects.create(team=team, day=timezone.now().date(), tokens=120, requests=1)
    PasswordTries.objects.create(digest="0" * 64, count=1, expires_at=timezone.now())


def _add_sign_on():
    """In a team of its own, whose requirements leave Ana's session alone."""
    team = ensure_team("corp")
    provider = Provider.objects.create(
        name="Corp",
        slug="corp",
        issuer="https://login.example.test",
        client_id="brainkeep",
        encrypted_secret=encryption.encrypt("invented"),
    )
    JoinRule.objects.create(team=team, provider=provider, value="example.test")
    Requirement.objects.create(team=team, provider=provider, second_factor=True)
    claims = identities.Claims(label="Kim", subject="k1", email="kim@example.test", groups=[], username="kim")
    enrol(identities.arrive(provider, claims, None).identity.user)


def _add_connections(ana):
    Team.objects.filter(pk=ana.principal.team_id).update(allows_oauth=True)
    Assistant(None).connect(ana)
    made = ok(ana.post("/webhooks", owner="agent:bud", url="https://hooks.example.test/", events=["job.finished"]))
    ok(ana.post(f"/webhooks/{made['id']}/test"))
    # Which also ends its delivery, so that a server on this data calls nobody.
    ok(ana.patch(f"/webhooks/{made['id']}", active=False))


def _cap_storage(team):
    team.storage_cap_mb = 50
    team.save(update_fields=["storage_cap_mb"])
    storage.recount(team)


def _leave_work_undone(bud):
    """An import that is half done, a memory that waits for its vector, and one that waits for the LLM."""
    unread = Memory.objects.get(content=AWKWARD)
    UnreadByLlm.objects.create(memory=unread, team=unread.team, scope=unread.scope, retry_at=FAR_FUTURE)
    job = ok(upload(bud, "notes.md", "".join(f"- {line}\n" for line in IMPORTED)))["job"]
    with mock.patch("accounts.jobs.SLICE_SECONDS", -1):
        while not Sighting.objects.exists():
            queued = OrmQ.objects.earliest("pk")
            queued.delete()
            import_string(queued.task["func"])(*queued.task["args"])
    with mock.patch("memories.vectors.backlog.current_encoder", side_effect=ModelUnavailable):
        bud.remember("Written while the model was away.")
    return job["id"]


def _sign_in(member):
    browser = Client()
    browser.force_login(User.objects.get(username=member.principal.name))
    Session.objects.update(expire_date=FAR_FUTURE)
    return browser.session.session_key
