"""Negation words, in lower case."""

import re

_AUXILIARIES = "do does did is are was were has have had ca wo could should would"
# These deny the word that follows. So does every "n't", which chat also spells with no apostrophe.
DENIALS = frozenset(["not", "no", "never", "cannot", *(f"{verb}nt" for verb in _AUXILIARIES.split())])
NEGATIONS = DENIALS | {"none", "nobody", "nothing", "neither", "nor", "without", "zero"}
# Kept apart, as some are English words too.
FOREIGN_NEGATIONS = "nicht kein keine keinen nie ohne pas non jamais sans nunca sin nao niet geen nem inte ikke не нет"


def pattern(words: frozenset[str] = NEGATIONS) -> str:
    """A regular expression for any of the words, or the ending "n't"."""
    return rf"(?:\b(?:{'|'.join(sorted(words))})|n['’]t)\b"


_NEGATION = re.compile(pattern(), re.I)


def has_negation(text: str) -> bool:
    return bool(_NEGATION.search(text))
