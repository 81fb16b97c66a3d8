"""A statement as the sentence that the judge compares with its source."""

from facts.statements import Statement


def as_claim(statement: Statement, speaker: str) -> str:
    entity = statement.entity.replace(f"{speaker}'s ", "my ", 1) if statement.entity != speaker else "I"
    value = "me" if statement.value == speaker else statement.value
    return f"{entity}, {'no longer ' * statement.ends}{statement.key.replace('_', ' ')}: {value}."
