"""Losing the embedding model, and changing it for one whose vectors have the same size."""

from copy import copy
from dataclasses import replace
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from core.database import fetch
from inference import embedding
from inference.embedding.cache import weights_digest
from memories.models import Chunk, EmbeddingModel, PendingVector
from memories.tasks import embed_pending
from memories.vectors import adopt_configured_model, backlog, current_encoder
from memories.vectors.reembed import reembed
from tests.callers import ok, run_worker

pytestmark = pytest.mark.django_db(transaction=True)

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
BOILER = "The boiler was serviced in March"
NOTES = [BOILER, "Lunch moved to noon", "The gate is teal", "Invoices go out on Fridays"]


@pytest.fixture(autouse=True)
def models_stay_loaded(monkeypatch, db):
    embedding.load(MINILM, wait_seconds=900)
    monkeypatch.setattr(embedding, "unload", lambda name: None)


def restart_with(settings, name):
    settings.EMBEDDING_MODEL = name
    adopt_configured_model()


def vectors():
    return dict(
        fetch("SELECT name, count(*) FROM memories_chunk JOIN memories_embeddingmodel m ON m.id = model_id GROUP BY 1")
    )


def by_meaning(caller):
    answer = ok(caller.post("/recall", query="heating maintenance", mode="vectors"))
    return [result["content"] for result in answer["results"][:1]], bool(answer["degraded"])


def test_without_a_model_writes_succeed_and_are_embedded_later(bud, settings, tmp_path):
    restart_with(settings, str(tmp_path))
    bud.remember(BOILER)
    job = ok(bud.post("/memories/batch", memories=[{"content": NOTES[1], "type": "world"}], background=True))["job"]
    run_worker()
    answer = ok(bud.post("/recall", query="When did we last get the boiler serviced?"))
    assert (answer["results"][0]["content"], bool(answer["degraded"])) == (BOILER, True)
    job = ok(bud.get(f"/jobs/{job['id']}"))
    assert (job["state"], job["result"]["degraded"]) == ("done", ["vectors"])

    restart_with(settings, "")
    run_worker()
    assert by_meaning(bud) == ([BOILER], False)
    assert vectors() == {embedding.DEFAULT_MODEL: 2}


def test_model_that_comes_back_catches_up_without_a_restart(bud, monkeypatch):
    def away(name, **options):
        raise embedding.ModelUnavailable("It is away.")

    with monkeypatch.context() as outage:
        outage.setattr(embedding, "load", away)
        bud.remember_all(NOTES)
        run_worker()
    embed_pending()
    assert by_meaning(bud) == ([BOILER], False)
    assert fetch("SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()") == []


def test_misspelt_model_costs_no_vectors(bud, settings, tmp_path):
    bud.remember_all(NOTES)
    restart_with(settings, str(tmp_path))
    run_worker()
    restart_with(settings, "")
    assert by_meaning(bud) == ([BOILER], False)


def test_restart_with_another_model_loses_nothing_and_mixes_nothing(bud, settings):
    bud.remember_all(NOTES)
    restart_with(settings, MINILM)
    assert by_meaning(bud) == ([], True)
    assert bud.recalled("boiler")[0] == BOILER
    run_worker()
    assert by_meaning(bud) == ([BOILER], False)
    assert vectors() == {MINILM: len(NOTES)}


def test_new_weights_under_an_old_name_are_another_model(bud, settings, monkeypatch, tmp_path):
    folder, weights = tmp_path / "model", tmp_path / "model" / "model.safetensors"
    folder.mkdir()
    (folder / "config.json").write_text("{}")
    embedders = {b"old": embedding.load(embedding.DEFAULT_MODEL), b"new": embedding.load(MINILM)}

    def load(name, **options):
        # Preparing a folder takes half a minute, so two prepared models play its contents.
        embedder = copy(embedders[weights.read_bytes()])
        embedder.profile = replace(embedder.profile, weights=weights_digest(folder))
        return embedder

    monkeypatch.setattr(embedding, "load", load)
    weights.write_bytes(b"old")
    restart_with(settings, str(folder))
    bud.remember_all(NOTES[1:])
    old_model = Chunk.objects.first().model_id

    weights.write_bytes(b"new")
    bud.remember(BOILER)
    assert Chunk.objects.count() == 3
    assert ok(bud.post("/recall", query="boiler"))["degraded"] == ["vectors"]

    restart_with(settings, str(folder))
    run_worker()
    assert by_meaning(bud) == ([BOILER], False)
    assert (Chunk.objects.count(), Chunk.objects.filter(model=old_model).count()) == (4, 0)


def test_interrupted_reembed_leaves_the_old_model_serving_and_resumes(bud, monkeypatch):
    monkeypatch.setattr(backlog, "BATCH_MEMORIES", 2)
    _, lunch, *_ = bud.remember_all(NOTES)

    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        reembed(MINILM, interrupt)
    embed_pending()
    assert vectors() == {embedding.DEFAULT_MODEL: 4, MINILM: 2}
    assert by_meaning(bud) == ([BOILER], False)
    ok(bud.patch(f"/memories/{lunch['id']}", content="Our dog is a spaniel"))
    bud.remember("Written meanwhile")

    output = StringIO()
    call_command("reembed", model=MINILM, stdout=output)
    assert "Embedded 1 of 5" in output.getvalue()
    assert "Embedded 5 of 5" in output.getvalue()
    assert vectors() == {MINILM: 5}
    assert bud.recall("pet breed", mode="vectors")[0]["id"] == lunch["id"]
    assert adopt_configured_model() == MINILM


def test_writes_during_a_reembed_end_up_in_the_new_model(bud):
    first, *_ = bud.remember_all(NOTES[1:])

    def write_behind(done, total):
        if done:
            ok(bud.patch(f"/memories/{first['id']}", content=BOILER))

    reembed(MINILM, write_behind)
    assert by_meaning(bud) == ([BOILER], False)
    assert vectors() == {MINILM: 3}


def test_batch_of_a_model_replaced_meanwhile_is_dropped(bud):
    bud.remember(BOILER)
    former, batch = current_encoder(), [Chunk.objects.get().memory]
    reembed(MINILM, lambda done, total: None)
    backlog.embed_batch(former, batch)
    assert Chunk.objects.count() == 1
    assert not PendingVector.objects.exists()


def test_reembed_to_a_model_that_cannot_load_changes_nothing(bud, tmp_path, monkeypatch):
    bud.remember(BOILER)
    (tmp_path / "model").mkdir()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CommandError, match=f"{tmp_path}/model.*Nothing was lost"):
        call_command("reembed", model="./model", stdout=StringIO())
    assert EmbeddingModel.objects.get().name == embedding.DEFAULT_MODEL
