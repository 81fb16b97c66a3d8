"""Vectors and chunks, from the real models in the shared cache."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from django.conf import settings
from django.test import override_settings
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from inference import embedding
from inference.embedding import cache, concurrency, registry
from inference.embedding.preparation import prepared
from inference.embedding.prompts import prompts_for
from inference.embedding.samples import STATEMENTS

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
AWKWARD = ["", " \n", "<|endoftext|>", "[SEP]", "x" * 100_000, "記憶" * 2000, "🎉" * 900, "a\x00b", "\ud83d", "cat.png"]


def load_on(runtime, name):
    # Other tests share this process, and must not inherit the runtime.
    embedding.unload(name)
    with override_settings(EMBEDDING_RUNTIME=runtime):
        embedder = embedding.load(name)
    embedding.unload(name)
    return embedder


@pytest.fixture(scope="module")
def default():
    return embedding.load(embedding.DEFAULT_MODEL)


@pytest.fixture(scope="module")
def exported():
    return load_on("onnx", MINILM)


@pytest.fixture(scope="module")
def original():
    return load_on("torch", MINILM)


@pytest.fixture(params=["default", "exported", "original"])
def embedder(request):
    return request.getfixturevalue(request.param)


def test_paraphrase_stands_out_from_the_noise(embedder):
    [query] = embedder.embed_queries(["What kind of dog does she have?"])
    related, unrelated = embedder.embed_passages(["Her puppy is a beagle.", "The cache expires hourly."]) @ query
    assert related > embedder.noise_mean + 3 * embedder.noise_spread > unrelated


def test_any_string_gets_a_unit_vector(embedder):
    for vectors in embedder.embed_passages(AWKWARD), embedder.embed_queries(AWKWARD):
        assert (vectors.shape, vectors.dtype) == ((len(AWKWARD), 384), np.float32)
        assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert embedder.embed_passages([]).shape == (0, 384)


def test_batch_keeps_the_order_and_barely_changes_a_vector(embedder):
    alone = np.concatenate([embedder.embed_passages([text]) for text in STATEMENTS])
    assert (embedder.embed_passages(STATEMENTS) * alone).sum(axis=1).min() > 0.98


def test_export_agrees_with_the_original(exported, original):
    texts = ["The spare tyre is under the boot floor.", "SELECT 1", "Ich habe den Zug verpasst, schon wieder."]
    assert (exported.runtime, original.runtime) == ("onnx-int8", "torch")
    assert (exported.embed_passages(texts) * original.embed_passages(texts)).sum(axis=1).min() > 0.97


def test_threads_can_share_an_embedder(embedder):
    texts = STATEMENTS[:12]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda text: embedder.embed_queries([text]), texts))
    alone = np.concatenate([embedder.embed_queries([text]) for text in texts])
    assert (np.concatenate(together) * alone).sum(axis=1).min() > 0.98


def test_query_is_answered_in_the_middle_of_a_bulk_call(default, monkeypatch):
    encode, started, answered = default._encode, threading.Event(), threading.Event()

    def stall_passages(texts, prompt, *, query):
        if not query:
            started.set()
            assert answered.wait(30)
        return encode(texts, prompt, query=query)

    monkeypatch.setattr(default, "_encode", stall_passages)
    with ThreadPoolExecutor(1) as pool:
        bulk = pool.submit(default.embed_passages, STATEMENTS)
        started.wait(30)
        default.embed_queries(["Anyone there?"])
        answered.set()
        assert len(bulk.result()) == len(STATEMENTS)


@pytest.mark.parametrize(
    ("name", "operator"), [("intfloat/e5-small-v2", b"QAttention"), (embedding.DEFAULT_MODEL, b"MultiHeadAttention")]
)
def test_attention_is_fused_in_the_export(name, operator):
    entry, _ = prepared(name)
    assert operator in (entry / cache.ONNX_MODEL).read_bytes()


def test_vocabulary_is_mapped_from_a_file_that_whoever_reads_the_model_can_read(default):
    entry, _ = prepared(default.name)
    vocabulary, model = entry / cache.ONNX_VOCABULARY, entry / cache.ONNX_MODEL
    assert vocabulary.stat().st_size > model.stat().st_size
    assert vocabulary.stat().st_mode == model.stat().st_mode


@pytest.mark.parametrize("fails", [False, True])
def test_texts_that_find_every_core_busy_run_as_one_batch(fails):
    batches, entered, go_on = [], threading.Semaphore(0), threading.Event()

    def model(texts):
        batches.append(texts)
        entered.release()
        assert go_on.wait(30)
        if fails and len(texts) > 1:
            raise MemoryError
        return np.array([[int(text)] for text in texts])

    batcher = concurrency.MicroBatcher(model)
    with ThreadPoolExecutor(concurrency.LANES + 3) as pool:
        for _ in range(concurrency.LANES):
            pool.submit(batcher, "0")
            assert entered.acquire(timeout=30)
        late = [pool.submit(batcher, text) for text in "123"]
        while len(batcher._waiting.texts) < 3:
            go_on.wait(0.001)
        go_on.set()
    assert [sorted(batch) for batch in batches[concurrency.LANES :]] == [["1", "2", "3"]]
    if fails:
        assert all(isinstance(each.exception(), MemoryError) for each in late)
    else:
        assert [each.result().item() for each in late] == [1, 2, 3]
    assert batcher("7").item() == 7


def test_failed_inference_names_its_cause(default, monkeypatch):
    def run_out_of_memory(*args, **kwargs):
        raise MemoryError("cannot allocate\n2 GB")

    monkeypatch.setattr(default, "_encode", run_out_of_memory)
    with pytest.raises(embedding.ModelUnavailable, match="cannot allocate 2 GB"):
        default.embed_queries(["hello"])


def test_serving_an_export_never_imports_torch(exported):
    script = f"""
import sys
from pathlib import Path
from django.conf import settings
settings.configure(EMBEDDING_RUNTIME="onnx", CACHE_FOLDER=Path({str(settings.CACHE_FOLDER)!r}))
from inference import embedding
embedding.load({MINILM!r}).embed_queries(["hello"])
settings.EMBEDDING_RUNTIME = {settings.EMBEDDING_RUNTIME!r}
embedding.load_reranker({settings.RERANK_MODEL!r}).score([("Anyone?", "Hello.")])
print(sorted({{"torch", "transformers", "huggingface_hub"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=settings.BASE_DIR, text=True) == "[]\n"


@pytest.mark.parametrize(
    ("source", "declared", "expected"),
    [
        ("intfloat/multilingual-e5-base", {"query": "", "document": ""}, ("query: ", "passage: ")),
        ("intfloat/e5-small-v2", {"query": "Q ", "document": "", "passage": "P "}, ("Q ", "P ")),
        ("nomic-ai/nomic-embed-text-v1.5", {}, ("search_query: ", "search_document: ")),
        ("/hub/models--intfloat--e5-small-v2/snapshots/ffb93f3b", {}, ("query: ", "passage: ")),
        ("someone/model-3e5f", {}, ("", "")),
        (MINILM, {}, ("", "")),
    ],
)
def test_model_gets_the_prompts_it_was_trained_with(source, declared, expected):
    assert prompts_for(source, declared) == expected


def test_family_is_recognised_in_a_folder_of_any_name(tmp_path):
    (tmp_path / "README.md").write_text("# Ours\nBetter than e5-small-v2.")
    assert prompts_for(str(tmp_path), {}) == ("", "")
    (tmp_path / "README.md").write_text("# E5-small-v2\n")
    assert prompts_for(str(tmp_path), {}) == ("query: ", "passage: ")


def test_ordinary_paragraph_stays_whole(default):
    paragraph = " ".join(STATEMENTS[:12])
    assert default.split(paragraph) == [paragraph]
    assert default.split("") == [""]


def test_long_text_is_cut_between_sentences(default):
    text = " ".join(STATEMENTS)
    chunks = default.split(text)
    assert len(chunks) > 1
    assert "".join(chunks) == text
    assert all(chunk.rstrip().endswith((".", "!", "?")) for chunk in chunks)


def test_cut_inside_a_sentence_overlaps(default):
    first, second, *_ = default.split(" ".join(f"item{number}" for number in range(400)))
    assert second.split()[0] in first.split()


@hypothesis_settings(derandomize=True, deadline=None, max_examples=60)
@given(
    parts=st.lists(
        st.text(max_size=30) | st.sampled_from([". ", "\n\n", " ", "記憶。", "한국어", "qzx" * 30]), max_size=40
    ),
    reserve=st.integers(0, 240),
)
def test_chunks_cover_the_text_and_fit_the_window(exported, parts, reserve):
    # The numbers make every chunk occur in one place only.
    text = "".join(f"{part}{number}" for number, part in enumerate(parts * 5))
    start, covered = -1, 0
    for chunk in exported.split(text, reserve=reserve):
        assert exported.count_tokens(chunk) + reserve + 2 <= 256
        start = text.rindex(chunk, start + 1, covered + len(chunk))
        covered = start + len(chunk)
    assert covered == len(text)


@pytest.mark.parametrize("position", [150, 300])
def test_one_sentence_in_three_thousand_words_is_found(default, position):
    sentences = [f"In week {week} the committee reviewed its usual operating procedures." for week in range(300)]
    sentences.insert(position, "The spare key to the boathouse is under the blue flowerpot.")
    [query] = default.embed_queries(["How can I get into the boat shed if I am locked out?"])
    chunks = default.split(" ".join(sentences))
    cosines = default.embed_passages(chunks) @ query
    assert "boathouse" in chunks[cosines.argmax()]
    assert cosines.max() > (default.embed_passages(STATEMENTS) @ query).max()
    assert cosines.max() > default.noise_mean + 2 * default.noise_spread


def test_unloading_gives_as_much_back_every_time(default):
    script = f"""
import psutil
from pathlib import Path
from django.conf import settings
settings.configure(EMBEDDING_RUNTIME="onnx", CACHE_FOLDER=Path({str(settings.CACHE_FOLDER)!r}))
from inference import embedding
from inference.embedding import registry as idling, samples
idling.watch()
for _ in range(7):
    embedding.load(embedding.DEFAULT_MODEL).embed_passages(samples.STATEMENTS)
    idling.give_back(0)
    memory = psutil.Process().memory_info()
    print((memory.rss - memory.shared) >> 20)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=settings.BASE_DIR, text=True)
    first, *later = map(int, printed.split())
    # Now and then the heap keeps some of a large vocabulary until the next time.
    assert min(later[-4:]) - first < 15  # megabytes


def test_idle_model_is_unloaded_and_comes_back_when_asked_for():
    before = embedding.load(embedding.DEFAULT_MODEL)
    registry.unload_idle(60)
    assert embedding.is_loaded(embedding.DEFAULT_MODEL)
    assert registry.unload_idle(0) and not embedding.is_loaded(embedding.DEFAULT_MODEL)
    after = embedding.load(embedding.DEFAULT_MODEL)
    assert (after.embed_queries(["pump"]) == before.embed_queries(["pump"])).all()
