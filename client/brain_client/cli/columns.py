"""Table columns for each kind of record."""

from brain_client.cli.output import Columns, Json, day, minute

# The API takes any unique prefix of a memory's id, from six characters up.
SHORT_ID_CHARACTERS = 8
# A few lines of a terminal. --json has the whole text.
SHOWN_CHARACTERS = 400


def short_id(memory: Json) -> str:
    return str(memory["id"][:SHORT_ID_CHARACTERS])


def clipped(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "..."


def memory_text(memory: Json) -> str:
    return clipped(": ".join(filter(None, [memory["title"], memory["speaker"], memory["content"]])))


def memory_note(memory: Json) -> str:
    later = memory.get("updated_by")
    notes = [later and f"changed by {later[:SHORT_ID_CHARACTERS]}", memory.get("rejected") and "rejected"]
    return ", ".join(filter(None, notes))


def fact_note(fact: Json) -> str | None:
    later = fact.get("questioned_by")
    return f"questioned by {later[:SHORT_ID_CHARACTERS]}" if later else None


def relation_text(relation: Json) -> str:
    return f"{relation['subject']} {relation['predicate']} {relation['object']}"


MEMORIES: Columns = {
    "ID": short_id,
    "Time (UTC)": minute("occurred_at"),
    "Imp.": "importance",
    "Emotion": "emotion",
    "State": lambda memory: None if memory["state"] == "active" else memory["state"],
    "Note": memory_note,
    "Memory": memory_text,
}
_SPAN: Columns = {"From": day("valid_from"), "Until": day("valid_to")}
FACTS: Columns = {
    "Entity": "entity",
    "Key": "key",
    "Value": lambda fact: clipped(fact["value"]),
    "Note": fact_note,
    "Category": "category",
    **_SPAN,
    "Permanent": lambda fact: fact["permanent"] or None,
    "Scope": "scope",
}
RELATIONS: Columns = {"Subject": "subject", "Predicate": "predicate", "Object": "object", "Note": fact_note, **_SPAN}
PROCEDURES: Columns = {
    "Slug": "slug",
    "Version": "version",
    "Successes": "successes",
    "Failures": "failures",
    "Scope": "scope",
    "Title": "title",
    "Note": lambda found: "retired" if found["retired_at"] else "should evolve" if found["should_evolve"] else None,
}
