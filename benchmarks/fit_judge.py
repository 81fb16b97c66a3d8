"""Fits the judge's adapter by LoRA, writes it into the product, and scores it on what was held out.

python -m benchmarks.fit_judge

It takes about twenty minutes on two cores that have bfloat16 instructions.
"""

import argparse
import os
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import django
import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch.nn import functional

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
django.setup()

from django.conf import settings  # noqa: E402

from benchmarks import labelled  # noqa: E402
from benchmarks.labelled import Life, Remark  # noqa: E402
from facts.extraction.claims import as_claim  # noqa: E402
from inference import embedding, judge  # noqa: E402
from inference.embedding import adapter, cache, download  # noqa: E402
from language.clauses import own_clauses  # noqa: E402

RANK = 12
# The layers below this are left as they are, which saves a sixth of the time.
FIRST_LAYER = 2
RATE = 1.2e-3
WARM_UP = 0.06
BATCH = 24
CLAIM_ROUNDS, REHEARSED = 3, 0.12
# Of the examples, so many are typed carelessly.
CARELESS = 0.2
# Each remark is paired with some of so many earlier ones that are closest to it.
CLOSEST = 4


@dataclass(frozen=True)
class Example:
    # "changes", "supports" or "profile".
    task: str
    first: str
    second: str
    label: int
    # What it is reported under.
    sort: str


class Lora(torch.nn.Module):
    def __init__(self, base: torch.nn.Linear) -> None:
        super().__init__()
        self.base = base
        self.down = torch.nn.Parameter(torch.randn(RANK, base.in_features) / base.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(base.out_features, RANK))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return self.base(states) + states @ self.down.T.to(states.dtype) @ self.up.T.to(states.dtype)


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the judge's adapter.")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--errors", action="store_true", help="print the held-out mistakes")
    options = parser.parse_args()
    torch.manual_seed(0)
    chance, folder = random.Random(0), download.fetch(settings.JUDGE_MODEL, print)
    lives = _lives()
    texts = sorted({remark.text for life in lives for remark in life.remarks})
    vectors = dict(zip(texts, embedding.load(embedding.DEFAULT_MODEL).embed_queries(texts), strict=True))

    def examples(*, is_test: bool) -> list[Example]:
        own = [life for life in lives if life.is_test == is_test]
        changes = [each for life in own for each in _changes(life, vectors, chance)]
        changes += [*_groups(is_test), *_chatter(own, vectors, chance)]
        return [*changes, *_profile(own, is_test, chance), *_claims(is_test, chance)]

    model, tokenizer = _open(folder)
    epochs = [_batches([_typed(each, chance) for each in examples(is_test=False)]) for _ in range(options.epochs)]
    _train(model, tokenizer, [batch for each in epochs for batch in chance.sample(each, len(each))], RATE)
    halfway = {each: each.detach().clone() for each in model.parameters() if each.requires_grad}
    _train(model, tokenizer, _mostly_claims(lambda: examples(is_test=False), chance), RATE / 2)
    # Those rounds cost the other tasks a little, which the mean of both states wins back.
    for weight, before in halfway.items():
        weight.data.lerp_(before, 0.5)
    _save(model, folder)
    _report(model, tokenizer, examples(is_test=True), errors=options.errors)


def _mostly_claims(examples: Callable[[], list[Example]], chance: random.Random) -> list[list[Example]]:
    """Claims are few among the rest, and need rounds of their own. A sample of the rest keeps that from fading."""
    batches = []
    for _ in range(CLAIM_ROUNDS):
        own = _batches([_typed(e, chance) for e in examples() if e.task == "supports" or chance.random() < REHEARSED])
        batches += chance.sample(own, len(own))
    return batches


def _lives() -> list[Life]:
    talk = [Life([Remark(text, "", "-", "") for text in thread], False) for thread in labelled.read_threads()]
    return labelled.read_lives() + talk


def _changes(life: Life, vectors: dict[str, np.ndarray], chance: random.Random) -> Iterator[Example]:
    """An attribute's own pairs, and a sample of the close pairs that sleep would ask about."""
    remarks = life.remarks
    for later, new in enumerate(remarks):
        known = [at for at in range(later) if life.changes(at, later) is not None]
        own = [at for at in known if new.attribute and remarks[at].attribute == new.attribute]
        own = [at for at in own if remarks[at].part != "~"]
        others = [at for at in known if at not in own]
        closest = sorted(others, key=lambda at: -vectors[remarks[at].text] @ vectors[new.text])[:CLOSEST]
        states = [at for at in others if remarks[at].part in "=>"]
        chosen = {*own[-2 if new.part == ">" else -1 :], *chance.sample(closest, min(len(closest), 1))}
        if states and (new.part == ">" or (new.part == "=" and chance.random() < 0.4)):
            chosen.add(chance.choice(states))
        for at in sorted(chosen):
            sort = "change" if life.changes(at, later) else "look-alike" if at in own else "other"
            if sort != "other" or new.part == ">" or chance.random() < 0.5:
                yield Example("changes", remarks[at].text, new.text, sort == "change", sort)


def _groups(is_test: bool) -> Iterator[Example]:
    for group in (each for each in labelled.read_groups()[0] if each.is_test == is_test):
        yield from (Example("changes", group.earlier, text, 1, "grouped change") for text in group.changes)
        yield from (Example("changes", group.earlier, text, 0, "grouped look-alike") for text in group.look_alikes)


def _chatter(lives: Sequence[Life], vectors: dict[str, np.ndarray], chance: random.Random) -> Iterator[Example]:
    """Most close pairs in a real chat are two passing remarks in like words, or a statement and a part of it."""
    remarks = [each for life in lives for each in life.remarks]
    texts = [each.text for each in remarks if each.part == "-" and each.profile_label in ("", "none")]
    table = np.array([vectors[text] for text in texts])
    for later in chance.sample(range(len(texts)), len(texts) // 3):
        earlier = chance.choice(np.argsort(-table @ table[later])[1 : CLOSEST + 1].tolist())
        yield Example("changes", _a_clause(texts[earlier], chance), texts[later], 0, "chatter")
    for remark in chance.sample(remarks, len(remarks) // 40):
        yield Example("changes", _a_clause(remark.text, chance), remark.text, 0, "repeat")


def _a_clause(text: str, chance: random.Random) -> str:
    return chance.choice([clause.text for clause in own_clauses(text)] or [text])


def _profile(lives: Sequence[Life], is_test: bool, chance: random.Random) -> Iterator[Example]:
    cases = [each for each in labelled.read_profile_cases() if labelled.is_held_out(each.text) == is_test]
    said = [(each.text[each.start : each.end], each.label) for each in cases]
    said += [(each.text, each.profile_label) for life in lives for each in life.remarks if each.profile_label]
    for text, label in said:
        if label != "none":
            yield Example("profile", text, "", judge.PROFILE_LABELS.index(label), label)
        elif chance.random() < 0.55:
            yield Example("profile", _a_clause(text, chance), "", 0, label)


def _claims(is_test: bool, chance: random.Random) -> Iterator[Example]:
    """With some right ones spoiled, as an LLM might: by another's key, or by turning them round."""
    claims = [each for each in labelled.read_claims() if labelled.is_held_out(each.text) == is_test]
    talk = labelled.read_talk()
    for claim in claims:
        said, other = claim.statement, chance.choice(talk)
        text = chance.choice([*[claim.text] * 6, f"{other} {claim.text}", f"{claim.text} {other}"])
        yield Example("supports", text, as_claim(said, "I"), claim.is_right, f"claim {claim.is_right}")
        if claim.is_right and chance.random() < 0.25:
            spoilings: list[dict[str, Any]] = [{"key": chance.choice(claims).statement.key}, {"ends": not said.ends}]
            spoiled = replace(said, **chance.choice([*spoilings, {"entity": said.value, "value": said.entity}]))
            if spoiled != said:
                yield Example("supports", claim.text, as_claim(spoiled, "I"), 0, "spoiled claim")


def _typed(example: Example, chance: random.Random) -> Example:
    if chance.random() > CARELESS:
        return example
    first, second = (text.lower().rstrip(".!") for text in (example.first, example.second))
    return replace(example, first=first, second=example.second if example.task == "supports" else second)


def _batches(examples: list[Example]) -> list[list[Example]]:
    """Of like length, so that little goes into padding."""
    examples = sorted(examples, key=lambda each: (len(each.first + each.second) // 12, _place(each)))
    return [examples[start : start + BATCH] for start in range(0, len(examples), BATCH)]


def _place(example: Example) -> float:
    return random.Random(example.first + example.second).random()


def _open(folder: Path) -> tuple[Any, Any]:
    model, tokenizer = adapter.open_base(folder, judge.PROFILE.stop)
    original = load_file(folder / "model.safetensors")
    distances = original["deberta.encoder.rel_embeddings.weight"]
    middle, reach = len(distances) // 2, adapter.FURTHEST_TOKENS
    contradiction, entailment, neutral = original["classifier.weight"]
    model.requires_grad_(False)
    model.deberta.encoder.rel_embeddings.weight.copy_(distances[middle - reach : middle + reach])
    model.classifier.weight[judge.CHANGES] = (contradiction - neutral) / 4
    model.classifier.weight[judge.SUPPORTS] = (entailment - neutral) / 4
    model.deberta.to(torch.bfloat16)
    for layer in model.deberta.encoder.layer[FIRST_LAYER:]:
        for name, module in list(layer.named_modules()):
            if isinstance(module, torch.nn.Linear):
                layer.set_submodule(name, Lora(module))
    model.pooler.dense = Lora(model.pooler.dense)
    model.classifier.requires_grad_(True)
    return model, tokenizer


def _logits(model: Any, tokenizer: Any, batch: Sequence[Example]) -> torch.Tensor:
    pairs = [(each.first, each.second) for each in batch]
    states = model.deberta(**tokenizer(pairs, padding=True, truncation=True, return_tensors="pt")).last_hidden_state
    return model.classifier(model.pooler(states.float()))


def _loss(logits: torch.Tensor, example: Example) -> torch.Tensor:
    if example.task == "profile":
        return functional.cross_entropy(logits[judge.PROFILE], torch.tensor(example.label), label_smoothing=0.02)
    logit = logits[judge.CHANGES if example.task == "changes" else judge.SUPPORTS]
    return functional.binary_cross_entropy_with_logits(logit, torch.tensor(float(example.label)))


def _train(model: Any, tokenizer: Any, batches: Sequence[Sequence[Example]], rate: float) -> None:
    weights = [each for each in model.parameters() if each.requires_grad]
    optimiser = torch.optim.AdamW(weights, rate, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / len(batches) / WARM_UP, 1 - step / len(batches))
    )
    losses = []
    for step, batch in enumerate(batches, 1):
        loss = torch.stack(list(map(_loss, _logits(model, tokenizer, batch), batch))).mean()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 100 == 0:
            print(f"Step {step} of {len(batches)}: loss {np.mean(losses[-100:]):.3f}", flush=True)


def _save(model: Any, folder: Path) -> None:
    tensors = {
        name.replace(".up", ".weight.up").replace(".down", ".weight.down"): weight.detach().half()
        for name, weight in model.named_parameters()
        if weight.requires_grad or "rel_embeddings" in name
    }
    save_file(tensors, cache.ADAPTER, {"base": cache.weights_digest(folder)})
    cache.ADAPTER.chmod(0o644)


@torch.no_grad()
def _report(model: Any, tokenizer: Any, examples: list[Example], *, errors: bool) -> None:
    chances: dict[str, list[float]] = {}
    for batch in _batches(examples):
        for each, logits in zip(batch, _logits(model, tokenizer, batch), strict=True):
            column = judge.CHANGES if each.task == "changes" else judge.SUPPORTS
            yes = 1 - logits[judge.PROFILE].softmax(0)[0] if each.task == "profile" else logits[column].sigmoid()
            chances.setdefault(f"{each.task}: {each.sort}", []).append(float(yes))
            if errors and (yes >= 0.5) != bool(each.label):
                print(f"  {each.sort} {yes:.2f}: {each.first} | {each.second}")
    for name, values in sorted(chances.items()):
        shares = ", ".join(f"{np.mean(np.array(values) >= least):.1%} from {least}" for least in (0.3, 0.5, 0.7, 0.9))
        print(f"{name:<30}{len(values):5}: {shares}")


if __name__ == "__main__":
    main()
