"""Reading a LoCoMo file into memories and questions, as it is or reshaped like other kinds of input, and XQuAD."""

import gzip
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
# In the shape `chat`: of the messages, of the longer words, and of the names in questions.
CARELESS_SHARE, TYPO_SHARE, NICKNAME_SHARE = 0.6, 0.08, 0.3


@dataclass(frozen=True)
class Question:
    text: str
    answer: str
    category: str
    # The external ids of the memories that answer it.
    evidence: frozenset[str]
    # Those of the memories that held an earlier value.
    outdated: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Conversation:
    name: str
    memories: list[dict[str, Any]]
    questions: list[Question]
    now: str


def read(path: Path) -> list[Conversation]:
    conversations = []
    for sample in json.loads(path.read_text(encoding="utf-8")):
        memories = list(_turns(sample["conversation"]))
        ids = {memory["external_id"] for memory in memories}
        questions = [
            Question(each["question"], str(each.get("answer", "")), CATEGORIES[each["category"]], evidence)
            for each in sample["qa"]
            if each["category"] in CATEGORIES and (evidence := _evidence(each["evidence"]) & ids)
        ]
        now = datetime.fromisoformat(max(memory["occurred_at"] for memory in memories)) + timedelta(days=1)
        conversations.append(Conversation(str(sample["sample_id"]), memories, questions, now.isoformat()))
    return conversations


def read_documents(path: Path) -> Conversation:
    """XQuAD's English articles, a sentence a memory."""
    [english] = [each for each in json.loads(gzip.decompress(path.read_bytes())) if each["language"] == "en"]
    memories = [{"type": "world", **memory} for memory in english["memories"]]
    questions = [Question(each["question"], "", "", frozenset(each["evidence"])) for each in english["questions"]]
    return Conversation("xquad-en", memories, questions, max(memory["occurred_at"] for memory in memories))


def as_bursts(conversation: Conversation) -> Conversation:
    """Each sentence a message of its own, as people chat. The evidence is the one most like question and answer."""
    messages = {
        turn["external_id"]: [
            {**turn, "content": sentence, "external_id": f"{turn['external_id']}.{number}"}
            for number, sentence in enumerate(re.split(r"(?<=[.!?])\s+(?=\S)", turn["content"].strip()))
        ]
        for turn in conversation.memories
    }

    def best(question: Question, turn: str) -> str:
        def overlap(message: dict[str, Any]) -> tuple[int, int]:
            stems = _stems(message["content"])
            return 2 * len(stems & _stems(question.answer)) + len(stems & _stems(question.text)), len(stems)

        return max(messages[turn], key=overlap)["external_id"]

    return replace(
        conversation,
        name=f"{conversation.name}-bursts",
        memories=[message for burst in messages.values() for message in burst],
        questions=[
            replace(question, evidence=frozenset(best(question, turn) for turn in question.evidence))
            for question in conversation.questions
        ],
    )


def as_chat(conversation: Conversation) -> Conversation:
    """Bursts as thumbs type them: mostly no capitals or full stops, with slips. Questions have slips and nicknames."""
    bursts, chance = as_bursts(conversation), random.Random(conversation.name)
    names = {memory["speaker"] for memory in bursts.memories}

    def slipped(text: str) -> str:
        return re.sub(r"\b[a-z]{5,}\b", lambda word: _slip(word[0], chance), text)

    def typed(text: str) -> str:
        return slipped(text.lower().rstrip(".!?") or text if chance.random() < CARELESS_SHARE else text)

    def asked(text: str) -> str:
        for name in sorted(names):
            text = text.replace(name, name[:4]) if chance.random() < NICKNAME_SHARE else text
        return slipped(text)

    return replace(
        bursts,
        name=f"{conversation.name}-chat",
        memories=[{**memory, "content": typed(memory["content"])} for memory in bursts.memories],
        questions=[replace(question, text=asked(question.text)) for question in bursts.questions],
    )


def _slip(word: str, chance: random.Random) -> str:
    if chance.random() >= TYPO_SHARE:
        return word
    place = chance.randrange(1, len(word) - 1)
    head, letter, following, tail = word[:place], word[place], word[place + 1], word[place + 2 :]
    middles = [following, letter * 2 + following, following + letter, chance.choice("aeiourstn") + following]
    return head + chance.choice(middles) + tail


def as_notes(conversation: Conversation) -> Conversation:
    """Plain texts, with no speaker and no session to go by."""
    notes = [
        {name: turn[name] for name in ("type", "occurred_at", "external_id")}
        | {"content": f"{turn['speaker']}: {turn['content']}"}
        for turn in conversation.memories
    ]
    return replace(conversation, name=f"{conversation.name}-notes", memories=notes)


SHAPES = {"turns": lambda conversation: conversation, "bursts": as_bursts, "chat": as_chat, "notes": as_notes}


def _turns(conversation: dict[str, Any]) -> Iterator[dict[str, Any]]:
    sessions = [name for name in conversation if re.fullmatch(r"session_\d+", name)]
    for session in sorted(sessions, key=lambda name: int(name.removeprefix("session_"))):
        began = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for number, turn in enumerate(conversation[session]):
            photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            yield {
                "content": turn["text"] + photo,
                "type": "interaction",
                "speaker": turn["speaker"],
                "session": session,
                "occurred_at": (began + timedelta(seconds=number)).isoformat(),
                "external_id": turn["dia_id"],
            }


def _evidence(ids: list[str]) -> frozenset[str]:
    return frozenset(f"D{int(session)}:{int(turn)}" for session, turn in re.findall(r"D(\d+):(\d+)", " ".join(ids)))


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{4,}", text.lower())}
