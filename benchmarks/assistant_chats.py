"""Reading BEAM's chats between a user and an assistant, and making questions that only the assistant answers."""

import gzip
import json
import random
import re
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.conversations import Conversation, Question
from language import sentences
from language.terms import count_terms, words

DETAILS_PER_CHAT = 12
DETAIL_WORDS = range(7, 20)
ASKED_WORDS = 4
# In how many turns the rarest of the asked words may occur.
RARE = 4
# By category, how a detail is asked for.
FRAMES = {
    "addressed": ("What did you say about {}?", "What did you suggest on {}?", "Remind me of your advice on {}"),
    "unaddressed": ("{}", "What was that about {}?", "What do I need to know about {}?"),
}


def read(path: Path) -> list[Conversation]:
    chats = []
    for chat in json.loads(gzip.decompress(path.read_bytes())):
        questions = [
            Question(
                each["question"],
                each.get("answer", ""),
                each["kind"],
                frozenset(each["evidence"]),
                frozenset(each.get("outdated", ())),
            )
            for each in chat["questions"]
        ]
        now = datetime.fromisoformat(max(memory["occurred_at"] for memory in chat["memories"])) + timedelta(days=1)
        chats.append(Conversation(chat["name"], chat["memories"], questions, now.isoformat()))
    return chats


def with_detail_questions(chat: Conversation) -> Conversation:
    """BEAM's evidence is nearly all the user's, and a ranking fitted on that alone would bury the assistant.

    Each question here is four words of a sentence of the assistant's, one of which is rare and never the user's.
    """
    chance = random.Random(chat.name)
    turns_with = Counter(term for memory in chat.memories for term in count_terms(memory["content"]))
    users = count_terms(" ".join(memory["content"] for memory in chat.memories if memory["role"] == "user"))
    answers = [memory for memory in chat.memories if memory["role"] == "assistant"]
    questions: list[Question] = []
    for memory in chance.sample(answers, len(answers)):
        prose = re.sub(r"```.*?```", "", memory["content"], flags=re.S)
        told = [[word for word in words(each) if word.typed.isalpha()] for each in sentences.split(prose)]
        details = [
            (said, place)
            for said in told
            for place, word in enumerate(said)
            if len(said) in DETAIL_WORDS and turns_with[word.term] <= RARE and word.term not in users
        ]
        if details:
            said, place = chance.choice(details)
            others = chance.sample([each for each in range(len(said)) if each != place], ASKED_WORDS - 1)
            category = list(FRAMES)[len(questions) % len(FRAMES)]
            text = chance.choice(FRAMES[category]).format(" ".join(said[at].typed for at in sorted([place, *others])))
            questions.append(Question(text, "", category, frozenset([memory["external_id"]])))
        if len(questions) == DETAILS_PER_CHAT:
            break
    return replace(chat, questions=questions)
