"""Precision and recall of local extraction on labelled sentences, or what it finds in LoCoMo or BEAM.

python -m benchmarks.extraction [--errors] [FILE.jsonl ...]
python -m benchmarks.extraction --chats FILE
"""

import argparse
import json
import os
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
django.setup()

from benchmarks import assistant_chats, conversations  # noqa: E402
from facts.extraction.claims import checked, checked_of_llm  # noqa: E402
from facts.extraction.episodes import Episode, Extracted  # noqa: E402
from facts.extraction.llm_answers import read_answer  # noqa: E402
from facts.extraction.llm_prompt import SYSTEM, as_data, schema  # noqa: E402
from facts.extraction.local import extract  # noqa: E402
from facts.statements import Statement  # noqa: E402
from inference.llm import client  # noqa: E402
from inference.llm.endpoint import Endpoint  # noqa: E402
from inference.llm.errors import LlmFailure  # noqa: E402

DATA = Path(__file__).parent / "data"
LLM_BATCH, LLM_ANSWER_TOKENS, LLM_SECONDS = 2, 450, 400.0


def stated(text: str, speaker: str | None) -> list[Statement]:
    found = checked(extract(Episode(0, text, speaker or "user", datetime.now(UTC))), speaker or "user")
    return [each for each in found if not each.ends and not each.doubtful]


class Unmetered:
    def reserve(self, prompt_tokens: int, answer_tokens: int) -> int:
        return LLM_ANSWER_TOKENS

    def settle(self, tokens: int) -> None:
        pass


def stated_by_llm(url: str, rows: Sequence[dict[str, Any]]) -> Iterator[list[Statement]]:
    """As sleep would keep them, but with no help from the local rules."""
    client.TRY_SECONDS = LLM_SECONDS
    episodes = [
        Episode(at, row["content"], row.get("speaker") or "user", datetime.now(UTC)) for at, row in enumerate(rows)
    ]
    for batch in (episodes[start : start + LLM_BATCH] for start in range(0, len(episodes), LLM_BATCH)):
        validate, shape = partial(read_answer, episodes=batch), schema(len(batch))
        try:
            found: Extracted = client.ask_json(
                Endpoint(url),
                SYSTEM,
                as_data(batch),
                validate=validate,
                schema=shape,
                meter=Unmetered(),
                seconds=LLM_SECONDS,
            ).value
        except LlmFailure as failure:
            print(failure.message)
            found = Extracted()
        print(f"{sum(map(len, found.statements.values()))} statements were supported, and {found.dropped} were not.")
        for episode in batch:
            kept = checked_of_llm(found.statements.get(episode.id, []), episode)
            yield [each for each in kept if not each.ends and not each.doubtful]


def _pair(entity: str, value: str) -> frozenset[str]:
    """Either way round, since "A owns B" and "B's owner is A" say the same. Otherwise the words must be equal."""
    return frozenset(each.casefold().removeprefix("the ") for each in (entity, value))


def score(path: Path, show_errors: bool, every: int, llm_url: str | None) -> None:
    right = extracted = labelled = 0
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()][::every]
    results = stated_by_llm(llm_url, rows) if llm_url else (stated(row["content"], row.get("speaker")) for row in rows)
    for row, statements in zip(rows, results, strict=True):
        found = {_pair(each.entity, each.value) for each in statements}
        wanted = {_pair(*pair) for pair in row["facts"]}
        right, extracted, labelled = right + len(found & wanted), extracted + len(found), labelled + len(wanted)
        if show_errors and found != wanted:
            print(row["content"], "| extra", [*map(sorted, found - wanted)], "| missed", [*map(sorted, wanted - found)])
    print(
        f"{path.name}: {len(rows)} texts, precision {right / max(extracted, 1):.1%} ({right}/{extracted}), "
        f"recall {right / max(labelled, 1):.1%} ({right}/{labelled})"
    )


def list_statements(path: Path) -> None:
    for conversation in (assistant_chats if path.suffix == ".gz" else conversations).read(path):
        for memory in (each for each in conversation.memories if each.get("role") != "assistant"):
            for each in stated(memory["content"], memory.get("speaker")):
                print(each.entity, each.key, each.value, each.evidence, sep=" | ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(DATA.glob("extraction-*.jsonl")))
    parser.add_argument("--errors", action="store_true", help="print each text that came out wrong")
    parser.add_argument("--chats", type=Path, help="list what is extracted from LoCoMo or BEAM")
    parser.add_argument("--llm", metavar="URL", help="score the LLM at this chat-completions URL instead")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="score every Nth text")
    options = parser.parse_args()
    if options.chats:
        list_statements(options.chats)
    else:
        for path in options.files:
            score(path, options.errors, options.every, options.llm)


if __name__ == "__main__":
    main()
