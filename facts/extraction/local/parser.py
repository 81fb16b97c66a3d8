"""The sentence parser: a sentence's clauses, tried against the shapes and frames."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from facts.extraction.dates import dated
from facts.extraction.episodes import Episode
from facts.extraction.local import attributes, hedges, kinds, nouns, person_frames, reports, system_frames
from facts.extraction.local import values as v
from facts.extraction.local.clauses import Predicate, clauses, is_bygone, opened, plain, splits
from facts.extraction.local.frames import VERBS, Frame
from facts.extraction.local.phrases import chunk, is_named
from facts.extraction.local.sentences import Tokens, lowered, written
from facts.extraction.local.subjects import Context, Subject, subject
from facts.extraction.local.words import among
from facts.statements import Statement

# "I moved to Graz" may leave out its "I", unless its title names somebody. "Love the hat" is not about the speaker.
_DIARY = re.compile(r"(moved|relocated|started|joined|adopted|grew|graduated|switched|got (a|hired|promoted)) ")


_LASTING = ("location", "work location", "employer", "car", "diet")
_PASSING = re.compile(r"(today|tonight|for (the|a) (day|week|weekend)|in my (head|dreams)) ")
_SIDE_JOB = re.compile(
    r"\b(on the side|side (job|gig|hustle)|second job|(on|at) (the )?weekends?|weekends|(satur|sun)days|evenings"
    r"|(spare|free) time|also works?|(in|during|over) the (summers?|holidays)|once a (week|month)|a few hours) "
)
_SIDE_KEYS = {"employer": "also_works_at", "job title": "also_works_as"}
_NOT_FOR_GOOD = re.compile(
    r"\b(used to|much|enough|often|usually|always|only|just|before|after|at|on|in|when|with|today) "
)


def read(sentence: Tokens, context: Context, episode: Episode) -> Iterator[Statement]:
    # A lesson is kept whole, with its "should" and its commas.
    if (found := reports.finding(opened(sentence), context)) and found[0].key == "lesson":
        yield from found
        return
    if is_bygone(sentence):
        return
    carried: Subject | None = None
    denied = False
    for at, (joined, whole) in enumerate(_with_openings(plain(sentence))):
        if hedges.is_hedged(joined) or hedges.introduces_quote(joined):
            context.last = None
            return
        clause = opened(joined)
        # After a comma, "like" starts examples.
        if not clause or hedges.is_future(joined) or (clause[0] == "like" and joined[0] != "and"):
            continue
        found = reports.finding(clause, context) or reports.release(clause, context)
        found = found or attributes.introduction(clause, context.speaker)
        if not found:
            found, carried = _clause(clause, carried, context, may_be_diary=at == 0 and not episode.names)
            context.last = carried
            # "I used to sail and play the drums" is over on both counts.
            if denied and joined[0] == "and" and joined[1] in VERBS:
                found = [replace(each, ends=True) for each in found]
            else:
                denied = any(predicate.denied for _, predicate in splits(clause))
            reports.note_trouble(clause, context)
        found = [_as_side_job(each, lowered(whole)) for each in found]
        implied = carried.implied if carried else ()
        yield from (each for each in found if each in implied)
        yield from dated([each for each in found if each not in implied], written(whole), episode)


def _with_openings(sentence: Tokens) -> Iterator[tuple[Tokens, Tokens]]:
    """Each clause, and the same with an opening such as "In 2019," that belongs to it."""
    done = 0
    for clause in clauses(sentence):
        end = next(at for at in range(done, len(sentence) + 1) if sentence[at : at + len(clause)] == clause) + len(
            clause
        )
        yield clause, sentence[done:end]
        done = end


def _as_side_job(statement: Statement, clause: str) -> Statement:
    if not (key := _SIDE_KEYS.get(statement.key)):
        return statement
    # In "at Orlo and at the market on weekends" only the second is one.
    before, _, after = clause.partition(statement.value.lower())
    is_on_the_side = _SIDE_JOB.search(before) or _SIDE_JOB.search(after.partition(" and ")[0] + " ")
    return replace(statement, key=key, is_relation=True) if is_on_the_side else statement


def _avoidances(who: Subject | None, predicate: Predicate, clause: Tokens) -> list[Statement]:
    if not who or not who.can_be_person or "did" in clause or _NOT_FOR_GOOD.search(lowered(clause)):
        return []
    # "Not pork or beef" is neither.
    tokens = ["and" if token in ("or", "nor") else token for token in predicate.tokens if token != "any"]
    return apply(person_frames.AVOIDED, who.name, tokens, "personal")


def _clause(
    clause: Tokens, carried: Subject | None, context: Context, may_be_diary: bool
) -> tuple[list[Statement], Subject | None]:
    """What the clause states, and its subject."""
    seen = None
    for phrase, predicate in splits(clause):
        who = subject(phrase, context) if phrase else carried
        if not phrase and may_be_diary and _DIARY.match(lowered(predicate.tokens[:3])):
            who = context.me
        seen = who or seen
        found = _shapes(phrase, who, predicate, context)
        if not found and "and" in phrase[1:-1]:
            at = phrase.index("and")
            both = [subject(phrase[:at], context), subject(phrase[at + 1 :], context)]
            found = [each for one in both if one and all(both) for each in _about(one, predicate.tokens)]
        if predicate.denied:
            found = [replace(each, ends=True) for each in found if not each.ends]
            found += _avoidances(who, predicate, clause)
        if found:
            return [*(who.implied if who else ()), *found], who
    return [], seen


def _shapes(phrase: Tokens, who: Subject | None, predicate: Predicate, context: Context) -> list[Statement]:
    tokens = predicate.tokens
    found = attributes.of_owner(phrase, tokens, context) or attributes.reversed_owner(phrase, tokens, context)
    if not found and (not phrase or (who and who.can_be_person)):
        found = _change(tokens, context, may_be_order=not phrase)
    if not found and not who and lowered(phrase) in ("the bug ", "the issue ", "the problem "):
        return apply(system_frames.TROUBLES, context.trouble or context.title or phrase[1], tokens, "incident")
    return found or (_about(who, tokens) if who else [])


def _about(who: Subject, tokens: Tokens) -> list[Statement]:
    found: list[Statement] = []
    # A bare name may be a person's or a system's, and "moved to eu-west-1" tells which.
    technical = any(v.region([token])[0] or v.address([token])[0] or token == "port" for token in tokens[:6])
    technical = technical or (tokens[:1] in (["belongs"], ["supports"]) and not who.name.istitle())
    if who.can_be_person and not (technical and who.can_be_thing):
        found = attributes.having(who, tokens) or apply(person_frames.FRAMES, who.name, tokens, "personal")
    if found or not who.can_be_thing:
        return found or apply(system_frames.SHARED, who.name, tokens, "work")
    found = apply(system_frames.TROUBLES, who.name, tokens, "incident")
    found = found or apply(system_frames.FRAMES, who.name, tokens, "systems")
    if found:
        return found
    head = who.name.split()[-1].lower()
    if among(head, nouns.PROPERTIES | nouns.SYSTEMS) or nouns.is_role(head):
        found = apply(system_frames.SETTING, who.name, tokens, "systems")
    found = found or apply(system_frames.NAMED, who.name, tokens, "systems")
    return [each for each in found if who.is_named or is_named(each.value.split())]


def _change(tokens: Tokens, context: Context, may_be_order: bool) -> list[Statement]:
    if not tokens or (may_be_order and not tokens[0].endswith(("ed", "wrote"))):
        return []
    text = lowered(tokens[:4])
    for verb, frames in reports.CHANGES:
        if found := verb.match(text):
            after = tokens[found.group().count(" ") :]
            rest = chunk(after)[1] or after[1:]
            what = subject(after[: len(after) - len(rest)], context)
            if what and what.can_be_thing and (stated := apply(frames, what.name, rest, "systems")):
                return stated
    return []


def apply(frames: Sequence[Frame], entity: str, tokens: Tokens, category: str) -> list[Statement]:
    text = lowered(tokens)
    for frame in frames:
        if not (verb := frame.regex.match(text)):
            continue
        items, rest = v.several(frame.reader, tokens[verb.group().count(" ") :])
        if not items or rest[:1] == ["or"] or (frame.before and not re.match(frame.before, lowered(rest))):
            continue
        if frame.key in _LASTING and _PASSING.match(lowered(rest)) and not tokens[0].endswith("ed"):
            return []
        if frame.key == "location" and kinds.is_no_place(items[0]) and not tokens[0].startswith(("live", "reside")):
            continue
        if frame.key in ("location", "address") and v.calendar_date(items[0]) == (items[0], []):
            continue
        if frame.key == "host" and kinds.is_software(items[0]):
            continue
        found = []
        for item in items if frame.many else items[:1]:
            pair = (written(item), entity) if frame.inverse else (entity, written(item))
            found.append(Statement(pair[0], frame.key, pair[1], frame.many, frame.ends, frame.doubtful, category))
        return found + (apply(frame.tails, entity, opened(rest), category) if frame.tails else [])
    return []
