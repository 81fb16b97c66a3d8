"""What mem0's `get_all` returns."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from core.text import counted, fold
from facts.statements import Statement
from language.terms import count_terms
from transfer.importer.readers import dates, json_stream, values
from transfer.importer.records import FactRecord, Fault, Former, MemoryRecord, Record, Source

NAME = "mem0"

_DEFAULT_PAGE = 20
_MARKS = {"user_id", "agent_id", "run_id", "hash"}
_TAKEN = {"id", "memory", "hash", "metadata", "created_at", "categories", "run_id"}
_PLAIN = {"id", "memory", "metadata", "created_at", "updated_at", "categories"}
# With its subject left out, such a statement reads as a question, and no profile would take it.
_LIKE_A_QUESTION = re.compile(r"(is|does) ([^?]*)", re.IGNORECASE | re.ASCII)
# Sleep knows that this is the speaker, while "User" would be an entity of its own.
_FIRST_PERSON = {"is": "I am", "does": "I do"}

# For each user and term, the times of their memories that hold it, by the memory's place in the file.
_Mentions = dict[tuple[str, str], dict[int, datetime]]


def recognises(source: Source) -> bool:
    if json_stream.outline(source) >= {"results", "relations[].relationship"}:
        return True
    names = {re.sub(r"^(results|memories)(\[\]\.?|$)", "", name) for name in json_stream.outline(source)}
    names = {name for name in names if name and "." not in name} - {"relations", "count", "next", "previous"}
    # Somebody's own rows may have a `memory` too, beside columns that only the general reader keeps.
    return "memory" in names and (bool(names & _MARKS) or ("id" in names and names <= _PLAIN))


def read(source: Source) -> Iterator[Record]:
    keys, count, relations = values.Keys(NAME), 0, []
    users: dict[str, str] = {}
    latest: dict[str, datetime] = {}
    page: dict[str, Any] = {"count": None, "next": None}
    for item in json_stream.objects(source, "results", "memories", "relations", beside=page):
        if isinstance(item, Fault):
            yield item
        elif "memory" not in item.data and {"source", "relationship"} & item.data.keys():
            relations.append(item)
            continue
        else:
            user = values.text(item.data.get("user_id"))
            users[user] = _name(user)
            for record in _records(item, source, keys):
                if isinstance(record, MemoryRecord) and (at := record.fields.get("occurred_at")):
                    latest[user] = max(latest.get(user, at), at)
                yield record
        count += 1
    if relations:
        yield from _relations(relations, users, _mentions(source, relations), latest)
    if missing := _missing(count, values.whole(page["count"]), has_next=bool(page["next"])):
        yield Fault(place="the whole file", why=missing)


def _missing(count: int, total: int | None, *, has_next: bool) -> str:
    if total is not None and total > count:
        return f"It has {count:,} of {total:,} memories. Export the other pages, and import them too."
    if total is None and has_next:
        return "It is one page of several. Export the other pages, and import them too."
    if total is None and count == _DEFAULT_PAGE:
        return (
            f"It has exactly {_DEFAULT_PAGE} memories, which is all that mem0's get_all returns unless told "
            "otherwise. If there are more, export with a higher limit and import again."
        )
    return ""


def _mentions(source: Source, relations: list[json_stream.Item]) -> _Mentions:
    """Of the relations' terms only, so it takes a second reading of the file."""
    wanted = {term for item in relations for part in item.data.values() for term in count_terms(_name(part))}
    found: _Mentions = defaultdict(dict)
    for place, item in enumerate(json_stream.objects(source, "results", "memories")):
        for record in () if isinstance(item, Fault) else _records(item, source, values.Keys(NAME)):
            if isinstance(record, MemoryRecord) and (at := record.fields.get("occurred_at")):
                for term in wanted.intersection(count_terms(record.fields["content"])):
                    found[record.owner, term][place] = at
    return found


def _stated_at(owner: str, words: str, mentions: _Mentions) -> datetime | None:
    """The time of the owner's latest memory that holds all these words."""
    rarest, *others = sorted((mentions[owner, term] for term in count_terms(words)), key=len) or [{}]
    return max((at for place, at in rarest.items() if all(place in each for each in others)), default=None)


def _relations(
    items: list[json_stream.Item], users: dict[str, str], mentions: _Mentions, latest: dict[str, datetime]
) -> Iterator[Record]:
    """A relation seldom says whose it is. It goes to the file's only user, or to the one at its start or end.

    It has no date, but was drawn from its user's memories: from one that holds its words, or at the `latest`.
    """
    by_name = {fold(name): user for user, name in users.items() if user}
    # "Ann" and "ann" are two users, and one name in the graph.
    sharing = Counter(map(fold, users.values()))
    unplaced = 0
    for item in items:
        data = item.data
        ends = [_name(data.get("source")), _name(data.get("target") or data.get("destination"))]
        if not (predicate := values.text(data.get("relationship"))) or not all(ends):
            yield Fault(place=item.place, why="A relation needs a source, a relationship and a target.")
            continue
        named = [by_name[name] for name in map(fold, ends) if name in by_name and sharing[name] == 1]
        owner = values.text(data.get("user_id")) or next(iter(named if len(users) > 1 else users), "")
        if not owner and len(users) > 1:
            unplaced += 1
            continue
        subject, target = (owner if fold(end) == fold(_name(owner)) else end for end in ends)
        words = " ".join([_name(predicate), *(end for end in (subject, target) if end != owner)])
        at = _stated_at(owner, words, mentions) or latest.get(owner)
        statement = Statement(subject, predicate, target, is_relation=True, valid_from=at)
        yield FactRecord(place=item.place, statement=statement, owner=owner)
    if unplaced:
        yield Fault(
            place="relations",
            why=f"{counted(unplaced, 'relation')} left out, since the file does not say which user's they are. "
            "Export each user to a file of their own.",
        )


def _name(node: Any) -> str:
    """The graph writes `new_york`, and may call a user `user_id:_ann`."""
    return re.sub(r"^user_id:_?|,_(?:agent|run)_id:.*", "", values.text(node)).replace("_", " ").strip()


def _records(item: json_stream.Item, source: Source, keys: values.Keys) -> Iterator[Record]:
    data = {name.lower(): value for name, value in item.data.items()}
    if not (content := values.text(data.get("memory"))):
        yield Fault(place=item.place, why="It has no memory text.")
        return
    created, updated = (dates.read_or_none(data.get(name), source.zone) for name in ("created_at", "updated_at"))
    # An update replaces the text, so what it says now is only known from then on.
    at = updated or created
    if (data.get("created_at") or data.get("updated_at")) and not at:
        yield Fault(place=item.place, why=dates.LEFT_OUT)
    owner, memory_id = values.text(data.get("user_id")), values.text(data.get("id"))
    kept = values.given({name: value for name, value in data.items() if name not in _TAKEN})
    if created and at != created:
        kept["created_at"] = data["created_at"]
    is_assistants = "assistant" in (data.get("role"), data.get("attributed_to"))
    speaker = "" if is_assistants else values.text(data.get("actor_id")) or owner
    bare = _LIKE_A_QUESTION.fullmatch(content) if speaker else None
    fields = {
        "content": f"{_FIRST_PERSON[bare[1].lower()]} {bare[2]}" if bare else content,
        "speaker": speaker,
        "type": "world",
        "tags": values.names(data.get("categories")),
        "session": values.text(data.get("run_id")),
        "occurred_at": at,
        "source": NAME,
        "metadata": kept | values.mapping(data.get("metadata")),
    }
    first = created if data.get("created_at") else updated
    key = values.key(NAME, owner, memory_id) if memory_id else keys.next(owner, content, first)
    yield MemoryRecord(
        place=item.place, key=key, fields=values.given(fields), owner=owner, formerly=[Former(key, content)]
    )
