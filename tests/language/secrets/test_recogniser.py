import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from language.secrets import Secret, cut, find_secrets, mask, mask_json, mask_value
from testkit.secrets import CASES, read_cases

FILES = sorted(CASES.glob("*.txt"))
TEXTS = [case.text for path in FILES for case in read_cases(path)]
CARD = "4111 1111 1111 1111"


def spans(text):
    return [(secret.start, secret.end) for secret in find_secrets(text)]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_each_secret_is_found_to_the_character_and_nothing_else(path):
    assert [case.text for case in read_cases(path) if spans(case.text) != case.spans] == []


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_the_text_around_a_case_changes_nothing(path):
    before, after = "İyi günler 🙂, as we agreed.\n\n", "\n\nSee you on Monday."
    moved = {
        before + case.text + after: [(start + len(before), end + len(before)) for start, end in case.spans]
        for case in read_cases(path)
    }
    assert [text for text, wanted in moved.items() if spans(text) != wanted] == []


def test_a_mask_names_the_kind_and_keeps_the_rest():
    assert mask(f"card is {CARD} exp 09/28 cvv 123") == (
        "card is [secret: card number] exp [secret: card expiry] cvv [secret: card security code]"
    )
    url = "postgres://app:Fake9Pass@db/billing"
    assert cut(url, find_secrets(url)) == "postgres://app:[removed: password]@db/billing"
    assert find_secrets("PIN 4821") == [Secret("PIN", 4, 8)]


def test_a_text_without_a_secret_is_returned_itself():
    text = "The password is in the red binder."
    assert mask(text) is text


def test_what_is_masked_or_cut_holds_no_secret():
    assert [text for text in TEXTS if find_secrets(mask(text)) or find_secrets(cut(text, find_secrets(text)))] == []


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(TEXTS) | st.sampled_from(" ".join(TEXTS).split()) | st.text(max_size=4), max_size=6))
def test_any_mixture_gives_ordered_secrets_and_a_mask_that_stays(pieces):
    text = " ".join(pieces)
    found = find_secrets(text)
    assert all(0 <= secret.start < secret.end <= len(text) for secret in found)
    assert all(first.end <= second.start for first, second in pairwise(found))
    assert mask(mask(text)) == mask(text)


def test_a_secret_is_found_at_the_end_of_a_long_text():
    assert mask("a-" * 50_000 + " my password is hunter2x").endswith("my password is [secret: password]")


@pytest.mark.parametrize(
    ("name", "value", "kind"),
    [
        ("wifi_password", "hunter2x", "password"),
        ("wifiPassword", "sunshine", "password"),
        ("password for the router", "correct horse battery staple", "password"),
        ("DB_PASS", "blue_moon", "password"),
        ("Passwort", "Sonnenschein", "password"),
        ("X-Api-Key", "9f8e7d6c5b4a", "API key"),
        ("refresh_token", "a8Kd92mQx7", "token"),
        ("pin", "4821", "PIN"),
        ("door_code", "4711#", "PIN"),
        ("cvv", "123", "card security code"),
        ("card_number", "4111 1111 1111 1112", "card number"),
        ("payment", CARD, "card number"),
        ("backup_codes", "1234 5678, 8765 4321", "recovery code"),
    ],
)
def test_a_name_tells_that_a_bare_value_is_a_secret(name, value, kind):
    masked = mask_value(name, value)
    assert masked == f"[secret: {kind}]"
    assert mask_value(name, masked) == masked


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("password_location", "red binder"),
        ("password_manager", "1Password"),
        ("password", "in the red binder"),
        ("password", "too weak"),
        ("password", "${DB_PASSWORD}"),
        ("password", ""),
        ("max_tokens", "4096"),
        ("token_type", "Bearer"),
        ("key", "favourite_colour"),
        ("favourite_key", "D minor"),
        ("secret", "plays the banjo"),
        ("order_id", "4111111111111111"),
        ("zip_code", "10115"),
        ("pin", "true"),
        ("gate_pass", "visitor"),
    ],
)
def test_a_value_that_is_no_secret_stays(name, value):
    assert mask_value(name, value) == value


def test_json_is_masked_at_any_depth_and_the_original_stays():
    data = {
        "user": {"pin": 4821, "age": 41, "password": True, "notes": [f"card {CARD}", None]},
        "headers": {"Authorization": "Bearer a8Kd92mQx7"},
        "env": [{"name": "DB_PASSWORD", "value": "sunshine"}, {"name": "DB_HOST", "value": "sunshine"}],
        CARD: 1.5,
    }
    assert mask_json(data) == {
        "user": {"pin": "[secret: PIN]", "age": 41, "password": True, "notes": ["card [secret: card number]", None]},
        "headers": {"Authorization": "Bearer [secret: token]"},
        "env": [{"name": "DB_PASSWORD", "value": "[secret: password]"}, {"name": "DB_HOST", "value": "sunshine"}],
        "[secret: card number]": 1.5,
    }
    assert data["user"]["pin"] == 4821


def test_ordinary_text_loads_neither_django_nor_the_library_of_detectors():
    code = "import sys, language.secrets as s; s.mask('Hello'); print({'django', 'detect_secrets'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
