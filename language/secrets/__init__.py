"""Secret detection and masking: keys, tokens, passwords, card numbers and recovery codes in text. Pure."""

from language.secrets.recogniser import (
    VERSION,
    cut,
    find_in_value,
    find_secrets,
    mask,
    mask_json,
    mask_value,
    replace_in_json,
)
from language.secrets.secret import Secret

__all__ = [
    "VERSION",
    "Secret",
    "cut",
    "find_in_value",
    "find_secrets",
    "mask",
    "mask_json",
    "mask_value",
    "replace_in_json",
]
