"""Invented data, with a row in every table of ours. A new table needs one here before the next release."""

from datetime import UTC, datetime
from unittest import mock

from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.models import OrmQ

from accounts import invitations, llm_config, signin
from accounts.models import LlmUsage, PasswordTries
from accounts.teams import add_member, ensure_agent, ensure_team
from facts.tasks import index_facts
from health import snapshots
from inference.embedding import ModelUnavailable
from memories import archive
from memories.models import Memory, SourceWeight
from memories.upkeep import duplicates
from tests.callers import Caller, ok, run_worker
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
    signin.issue_link(User.objects.get(username="ana"))
    ok(bud.send("POST", "/memories", {"content": "Stored once.", "type": "world"}, {"Idempotency-Key": "once"}))
    # With no tokens to spend, so that a server on this data calls nobody.
    llm_config.change({"daily_tokens": 0, "url": "https://llm.example.test/v1", "model": "m", "key": LLM_KEY}, by="ana")
    LlmUsage.objects.create(team=team, day=timezone.now().date(), tokens=120, requests=1)
    PasswordTries.objects.create(digest="0" * 64, count=1, expires_at=timezone.now())


def _leave_work_undone(bud):
    """An import that is half done, and a memory that waits for its vector."""
    job = ok(upload(bud, "notes.md", "".join(f"- {line}\n" for line in IMPORTED)))["job"]
    with mock.patch("accounts.jobs.SLICE_SECONDS", -1):
        while not Sighting.objects.exists():
            queued = OrmQ.objects.earliest("pk")
            queued.delete()
            import_string(queued.task["func"])(*queued.task["args"])
    with mock.patch("memories.vectors.chunks.current_encoder", side_effect=ModelUnavailable):
        bud.remember("Written while the model was away.")
    return job["id"]


def _sign_in(member):
    browser = Client()
    browser.force_login(User.objects.get(username=member.principal.name))
    Session.objects.update(expire_date=FAR_FUTURE)
    return browser.session.session_key
