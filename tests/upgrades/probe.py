"""Run by `brainkeep shell` on a restored database: uses it as its old owners would, and prints what they see."""

import json
from datetime import datetime, timedelta

import time_machine
from django.conf import settings
from django.test import Client

from accounts import llm_config
from accounts.models import LlmConfig, SignInLink
from core.text import digest
from erase.tasks import rescan
from inference import embedding
from memories import keyword_index
from memories.models import Memory
from memories.vectors import adopt_configured_model, current_model
from tests.callers import ok, run_worker


def probe(notes, taken_at):
    embedding.load(adopt_configured_model(), wait_seconds=900)
    # As of the day after, or what is found would depend on how far it has faded since.
    with time_machine.travel(datetime.fromisoformat(taken_at) + timedelta(days=1)):
        print(json.dumps(_use(notes)))


def _use(notes):
    agent, browser = Client(headers={"Authorization": f"Bearer {notes['key']}"}), Client()
    browser.cookies[settings.SESSION_COOKIE_NAME] = notes["session"]

    def post(path, **body):
        return ok(agent.post(f"/api/v1{path}", body, "application/json"))

    seen = {"recalls": {query: post("/recall", query=query)["results"][0]["content"] for query in notes["recalls"]}}
    _tag_as_released(next(iter(seen["recalls"].values())), "собаку")
    seen["inflected"] = [len(post("/recall", query="собака", mode="keywords")["results"])]
    rescan()
    seen["inflected"].append(len(post("/recall", query="собака", mode="keywords")["results"]))
    seen["not_reindexed"] = Memory.objects.filter(index_version=0).count()
    run_worker()
    post("/memories", content="Written after the upgrade.", type="world")
    seen["job"] = ok(agent.get(f"/api/v1/jobs/{notes['job']}"))["state"]
    listed = ok(agent.get("/api/v1/memories", {"limit": 100}))["results"]
    seen["memories"] = [memory["content"] for memory in listed]
    seen["signed_in"] = browser.get("/").status_code == 200
    endpoint = llm_config.current().endpoint
    seen["llm_key"], seen["llm_row"] = endpoint and endpoint.key, str(LlmConfig.objects.values().get())
    seen["links_fit"] = [link.password_digest == digest(link.user.password) for link in SignInLink.objects.all()]
    seen["model"] = current_model().name
    return seen


def _tag_as_released(content, word):
    """The recording holds no inflected language, so one of its memories gets a word, as the release indexed it."""
    memory = Memory.objects.live().filter(content=content)[0]
    Memory.objects.filter(pk=memory.pk).update(tags=[*memory.tags, word], terms=memory.terms | {word: 1})
    keyword_index.add_postings([memory.pk])
