"""Texts with secrets, and storing them as a version did that knew of none."""

from contextlib import contextmanager
from unittest.mock import patch

from facts.models import SearchEntry
from memories.models import Memory
from procedures.models import Entry

CARD = "4111 1111 1111 1111"
KEY = "sk-proj-Zq7Lm2Xv9Rt4Wb8Nc3Hd6Kf1Pj5Sg0Ya"
PASSWORD = "Fake9Pass"
PAYMENT = f"My card is {CARD} for the renewal."
SETTING = f"For the renewal job set OPENAI_API_KEY={KEY} please."
DATABASE = f"The billing database's URL is postgres://app:{PASSWORD}@db.example.test/billing"
MASKED_URL = "postgres://app:[secret: password]@db.example.test/billing"


def leaks(shown):
    """Any part of a secret counts, since an excerpt can cut one in half."""
    text = str(getattr(shown, "text", shown)).lower()
    return [part for part in ("4111 11", "zq7l", "pj5sg", "fake9") if part in text]


@contextmanager
def before_masking():
    with (
        patch("language.secrets.recogniser._DETECTORS", ()),
        patch("language.secrets.recogniser._fits", return_value=False),
    ):
        yield
    Memory.objects.update(secrets_version=0)
    SearchEntry.objects.update(secrets_version=0)
    Entry.objects.update(secrets_version=0)
