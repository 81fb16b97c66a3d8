"""The throwaway process that fills a cache entry: `python -m inference.embedding.builder KIND SOURCE RUNTIME FOLDER`.

Each line on its standard output is progress for the user.
"""

import os
import sys
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from inference.embedding import cache, samples
from inference.embedding.download import fetch
from inference.embedding.errors import ModelUnavailable, describe
from inference.embedding.model import KINDS, Calibration, Embedder, Reranker
from inference.embedding.preparation import FAILURE


def build(kind: cache.Kind, source: str, runtime: str, entry: Path, report: Callable[[str], None]) -> None:
    folder = Path(source) if Path(source).is_absolute() else fetch(source, report)
    report(f"Preparing {source} for this machine (once)")
    # Imported after the download: torch takes seconds, and a wrong name should fail at once.
    from inference.embedding import adapter, export, torch_runtime

    if kind == "judge":
        folder = adapter.merge(folder, entry.with_name("adapted"))
    model = torch_runtime.open_model(folder, kind)
    profile = replace(torch_runtime.profile_of(model, source), weights=cache.weights_digest(folder))
    original = torch_runtime.TorchRuntime(model)
    original.tokenizer.save(str(entry / cache.TOKENIZER))
    loaded: Any = KINDS[kind](source, profile, original)

    if runtime == "onnx" or (runtime == "auto" and model.device.type != "cuda"):
        try:
            loaded = export.checked_export(model, loaded, entry, report)
            profile = loaded.profile
        except Exception as error:  # Whatever stops an export, the original still works.
            profile = replace(profile, fallback_reason=describe(error))
            report(f"Using plain sentence-transformers, as the ONNX export failed ({profile.fallback_reason})")
    if profile.runtime == "torch":
        # A copy of its own, so that emptying the hub's cache cannot break a start without a network.
        model.save(str(entry / cache.TORCH_MODEL), create_model_card=False)

    if isinstance(loaded, Embedder):
        cache.write(entry, _with_noise(profile, loaded))
        report(f"{source} is ready: {profile.dimensions} dimensions, {profile.runtime}")
    else:
        cache.write(entry, _with_score_range(profile, loaded) if isinstance(loaded, Reranker) else profile)
        report(f"{source} is ready: {profile.runtime}")


def _with_score_range(profile: cache.Profile, reranker: Reranker) -> cache.Profile:
    score_range = float(reranker.score(samples.ANSWERED).mean() - reranker.score(samples.UNRELATED).mean())
    if score_range <= 0:
        raise ModelUnavailable("it scores answers no higher than unrelated texts")
    return replace(profile, score_range=score_range)


def _with_noise(profile: cache.Profile, embedder: Embedder) -> cache.Profile:
    queries = embedder.embed_queries([*samples.QUESTIONS, *samples.KEYWORDS])
    passages = embedder.embed_passages(samples.STATEMENTS)
    noise = queries[: len(samples.QUESTIONS)] @ passages.T
    profile = replace(profile, noise_mean=float(noise.mean()), noise_spread=float(noise.std()))
    return replace(profile, calibration=asdict(Calibration.measure(queries, passages)))


def main(kind: Any, source: str, runtime: str, entry: str) -> int:
    # Libraries print too, some from C. Their output joins standard error, and the pipe carries only progress.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8") as progress:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        try:
            build(kind, source, runtime, Path(entry), lambda line: print(line, file=progress, flush=True))
        except Exception as error:
            print(FAILURE + describe(error), file=progress)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
