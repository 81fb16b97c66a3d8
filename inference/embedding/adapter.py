"""LoRA adapter: the few weights that turn a public NLI model into the judge, merged into it before the export."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from inference.embedding import cache
from inference.embedding.errors import ModelUnavailable

# Two sentences fit.
WINDOW_TOKENS = 96
# DeBERTa scores each token against every distance that it tells apart, which for sentences is most of its work.
FURTHEST_TOKENS = 32


def open_base(folder: Path, outputs: int) -> tuple[Any, Any]:
    """The model in the judge's shape, and its tokenizer. Its head and its table of distances are still random."""
    model = AutoModelForSequenceClassification.from_pretrained(
        folder,
        num_labels=outputs,
        position_buckets=-1,
        max_relative_positions=FURTHEST_TOKENS,
        ignore_mismatched_sizes=True,
        local_files_only=True,
    )
    return model, AutoTokenizer.from_pretrained(folder, model_max_length=WINDOW_TOKENS, local_files_only=True)


def merge(folder: Path, target: Path) -> Path:
    """Save the model in `folder`, with the adapter merged into it, as `target`."""
    with safe_open(cache.ADAPTER, "pt") as file:
        if file.metadata()["base"] != cache.weights_digest(folder):
            raise ModelUnavailable("its weights are not those that Brainkeep's adapter was fitted to")
        adapter = {name: file.get_tensor(name).float() for name in file.keys()}  # noqa: SIM118
    model, tokenizer = open_base(folder, len(adapter["classifier.bias"]))
    model.load_state_dict({name: _adapted(name, weight, adapter) for name, weight in model.state_dict().items()})
    model.save_pretrained(target)
    tokenizer.save_pretrained(target)
    return target


def _adapted(name: str, weight: torch.Tensor, adapter: Mapping[str, torch.Tensor]) -> torch.Tensor:
    if f"{name}.up" in adapter:
        return weight + adapter[f"{name}.up"] @ adapter[f"{name}.down"]
    return adapter.get(name, weight)
