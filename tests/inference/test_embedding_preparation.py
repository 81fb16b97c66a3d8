"""Preparing and loading a model, and what happens when that goes wrong."""

import multiprocessing
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from inference import embedding
from inference.embedding import cache, registry
from inference.embedding.download import fetch
from inference.embedding.preparation import prepared

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture
def unreachable_hub(monkeypatch):
    # Bound but not listening, so connections are refused.
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{port.getsockname()[1]}")
        yield


@pytest.fixture
def own_cache(settings, tmp_path):
    settings.CACHE_FOLDER = tmp_path / "cache"
    settings.EMBEDDING_RUNTIME = "onnx"


@pytest.fixture
def unexportable(tmp_path):
    """One layer of MiniLM, whose pooling leaves out the prompt: an export knows nothing of prompts."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(fetch(MINILM, print)), config_kwargs={"num_hidden_layers": 1})
    model.prompts = {"query": "Find the note that answers this: ", "document": "This is a note to be found later: "}
    model.set_pooling_include_prompt(False)
    model.save(str(tmp_path / "model"), create_model_card=False)
    yield str(tmp_path / "model"), model
    embedding.unload(str(tmp_path / "model"))


def test_model_whose_export_differs_is_prepared_once_and_runs_on_the_original(unexportable, own_cache, unreachable_hub):
    name, model = unexportable
    lines = []
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: embedding.prepare(name, lines.append), range(2)))
    assert sum(line.startswith("Preparing") for line in lines) == 1
    embedder = embedding.load(name)
    assert embedder.runtime == "torch"
    assert embedder.profile.weights == embedding.weights_of(name) != ""
    assert "cosine to the original" in embedder.profile.fallback_reason
    assert np.allclose(embedder.embed_queries(["Where is it?"]), model.encode_query(["Where is it?"]), atol=1e-4)


def test_damaged_entry_is_rebuilt_without_a_network(settings, tmp_path, request):
    settings.EMBEDDING_RUNTIME = "torch"
    shared, _ = prepared(MINILM)
    request.getfixturevalue("unreachable_hub")
    settings.CACHE_FOLDER = tmp_path
    entry = shutil.copytree(shared, cache.entry_for(tmp_path, MINILM, "torch"), copy_function=shutil.copy)
    lines = []
    embedding.prepare(MINILM, lines.append)
    assert lines == []

    tokenizer = entry / cache.TOKENIZER
    intact = tokenizer.read_bytes()
    tokenizer.write_bytes(bytes(len(intact)))
    embedding.prepare(MINILM, lines.append)
    assert "is ready" in lines[-1]
    assert tokenizer.read_bytes() == intact


def test_changed_folder_or_other_cpu_is_checked_anew(tmp_path, monkeypatch):
    def entry():
        return cache.entry_for(tmp_path / "cache", tmp_path, "onnx")

    (tmp_path / "config.json").write_text("{}")
    first = entry()
    assert entry() == first
    (tmp_path / "config.json").write_text('{"changed": true}')
    second = entry()
    monkeypatch.setattr(cache, "_cpu", lambda: "another")
    assert len({first, second, entry()}) == 3


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("", "neither"),
        ("a\x00b", "neither"),
        ("not a name!", "neither"),
        ("./no/such/model", "no such folder"),
        (str(Path(__file__).parent), "holds no model"),
        ("nobody/never-downloaded", "hub cannot be reached"),
    ],
    ids=["empty", "control", "malformed", "missing", "other-folder", "offline"],
)
def test_unusable_name_is_explained_in_one_line(own_cache, unreachable_hub, name, cause):
    with pytest.raises(embedding.ModelUnavailable, match=cause) as raised:
        embedding.prepare(name)
    assert "\n" not in str(raised.value)


def test_model_is_loaded_once_until_it_is_unloaded():
    name = embedding.DEFAULT_MODEL
    embedding.unload(name)
    assert not embedding.is_loaded(name)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(embedding.load, [name] * 4))) == 1
    assert embedding.is_loaded(name)


def test_nobody_waits_for_a_retry(monkeypatch, tmp_path):
    name, repaired = str(tmp_path / "absent"), threading.Event()
    working = embedding.load(embedding.DEFAULT_MODEL)
    with pytest.raises(embedding.ModelUnavailable):
        embedding.load(name)
    failed = registry._attempts["embedder", name]
    with pytest.raises(embedding.ModelUnavailable):
        embedding.load(name)
    assert registry._attempts["embedder", name] is failed

    monkeypatch.setattr(registry, "RETRY_SECONDS", 0)
    monkeypatch.setattr(registry, "_open", lambda *_: repaired.wait(30) and working)
    with pytest.raises(embedding.ModelUnavailable, match="no such folder"):
        embedding.load(name)
    repaired.set()
    registry._attempts["embedder", name].ended.wait(30)
    assert embedding.load(name) is working


def test_caller_can_leave_a_slow_first_load_behind(monkeypatch, tmp_path):
    name, ready = str(tmp_path), threading.Event()
    working = embedding.load(embedding.DEFAULT_MODEL)
    monkeypatch.setattr(registry, "_open", lambda *_: ready.wait(30) and working)
    with pytest.raises(embedding.ModelUnavailable, match="still loading"):
        embedding.load(name, wait_seconds=0)
    ready.set()
    assert embedding.load(name) is working


def embed_in_child():
    assert not embedding.is_loaded(embedding.DEFAULT_MODEL)
    embedding.load(embedding.DEFAULT_MODEL).embed_passages(["one", "two"])


def test_forked_worker_loads_a_model_of_its_own():
    embedding.load(embedding.DEFAULT_MODEL).embed_passages(["one", "two"])
    child = multiprocessing.get_context("fork").Process(target=embed_in_child, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_reranker_runs_on_the_original_too(settings):
    from inference.embedding import samples, torch_runtime

    exported = embedding.load_reranker(settings.RERANK_MODEL, wait_seconds=900)
    original = torch_runtime.TorchRuntime(torch_runtime.open_model(fetch(settings.RERANK_MODEL, print), "reranker"))
    pairs = [*samples.ANSWERED[:2], *samples.UNRELATED[:2]]
    assert exported.runtime == "onnx-int8"
    assert np.allclose(exported.score(pairs), original.score(pairs), atol=0.05 * exported.score_range)


def test_embedding_model_is_refused_as_a_reranker():
    from inference.embedding import torch_runtime

    with pytest.raises(embedding.ModelUnavailable, match="no cross-encoder"):
        torch_runtime.open_model(fetch(MINILM, print), "reranker")
