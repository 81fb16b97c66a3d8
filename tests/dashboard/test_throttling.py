from collections import Counter
from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from accounts.models import PasswordTries
from accounts.signin import issue_link
from accounts.tasks import drop_expired
from core import limits
from tests.callers import at_once
from tests.dashboard.browser import signed_in

PASSWORD = "a long walk by the river"
NEW = {"new_password1": "quite another phrase", "new_password2": "quite another phrase"}
ALLOWED = limits.PASSWORD_TRIES_PER_NAME_AND_ADDRESS
WINDOW = timedelta(minutes=limits.PASSWORD_TRIES_MINUTES)


@pytest.fixture
def user(ana):
    user = ana.principal.user
    user.set_password(PASSWORD)
    user.save()
    return user


def sign_in(username="ana", password="wrong", address="192.0.2.1", path="/sign-in"):
    return Client(REMOTE_ADDR=address).post(path, {"username": username, "password": password})


def use_up(username="ana", count=ALLOWED):
    assert {sign_in(username).status_code for _ in range(count)} == {200}


def test_name_is_shut_until_the_time_that_the_page_gives(user):
    with time_machine.travel(timezone.now(), tick=False) as clock:
        use_up()
        use_up("nobody")
        clock.shift(WINDOW - timedelta(seconds=90))
        refused, unknown = sign_in(password=PASSWORD), sign_in("nobody")
        assert (refused.status_code, refused["Retry-After"]) == (429, "90")
        assert "Try again in 2 minutes" in refused.text
        assert (unknown.status_code, unknown["Retry-After"], unknown.text) == (429, "90", refused.text)
        clock.shift(90)
        assert sign_in(password=PASSWORD).status_code == 302


def guess_from_everywhere():
    return Counter(sign_in(address=f"2001:db8:{n}::1").status_code for n in range(limits.PASSWORD_TRIES_PER_NAME + 5))


def test_guesses_from_one_address_do_not_shut_out_another(user):
    assert Counter(sign_in().status_code for _ in range(200)) == {200: ALLOWED, 429: 200 - ALLOWED}
    assert sign_in(password=PASSWORD, address="198.51.100.7").status_code == 302


def test_guesses_from_many_addresses_are_bounded_and_spare_the_owners_address(user):
    sign_in(password=PASSWORD)

    assert guess_from_everywhere() == {200: limits.PASSWORD_TRIES_PER_NAME, 429: 5}
    assert sign_in(password=PASSWORD).status_code == 302
    assert sign_in(password=PASSWORD, address="198.51.100.7").status_code == 429


def test_owners_browser_gets_in_even_from_the_guessers_address_and_has_a_limit_too(user, monkeypatch):
    monkeypatch.setattr(limits, "PASSWORD_TRIES_PER_ADDRESS", ALLOWED)
    browser = sign_in(password=PASSWORD, address="198.51.100.7").client
    use_up()
    guess_from_everywhere()

    def attempt(password, username="ana"):
        browser.post("/sign-out")
        return browser.post(
            "/sign-in", {"username": username, "password": password}, REMOTE_ADDR="192.0.2.1"
        ).status_code

    assert attempt("wrong", "eli") == 429
    assert attempt(PASSWORD) == 302
    assert Counter(attempt("wrong") for _ in range(ALLOWED + 1)) == {200: ALLOWED, 429: 1}


def test_new_password_makes_known_browsers_and_addresses_strangers(user):
    browser = sign_in(password=PASSWORD).client
    user.set_password("quite another phrase")
    user.save()
    guess_from_everywhere()

    assert browser.post("/sign-in", {"username": "ana", "password": "wrong"}).status_code == 429


def test_only_the_right_password_clears_the_count(user):
    use_up(count=ALLOWED - 1)
    assert sign_in(password=PASSWORD).status_code == 302
    use_up()
    assert sign_in(password="").status_code == 200
    for spelling in ("ana", " ana ", "\N{FULLWIDTH LATIN SMALL LETTER A}na"):
        assert sign_in(spelling, PASSWORD).status_code == 429


@pytest.mark.parametrize("same", [("192.0.2.1", "::ffff:192.0.2.1"), ("2001:db8::1", "2001:db8::2")])
def test_address_is_shut_across_names_and_then_counts_against_none(user, monkeypatch, same):
    monkeypatch.setattr(limits, "PASSWORD_TRIES_PER_ADDRESS", 3)
    for name in ("a", "b", "c"):
        assert sign_in(password=PASSWORD, address=same[0]).status_code == 302
        assert sign_in(name, address=same[0]).status_code == 200
    assert {sign_in(address=same[1]).status_code for _ in range(ALLOWED + 1)} == {429}
    assert sign_in(password=PASSWORD, address="2001:db8:1::1").status_code == 302


@pytest.mark.django_db(transaction=True)
def test_parallel_guesses_get_no_more_tries(user, monkeypatch):
    monkeypatch.setattr(limits, "PASSWORD_TRIES_PER_NAME", ALLOWED)
    statuses = at_once(ALLOWED + 6, lambda n: sign_in(address=f"192.0.2.{n}").status_code)
    assert Counter(statuses) == {200: ALLOWED, 429: 6}


def test_admin_login_checks_no_password_of_its_own(user):
    response = sign_in(password=PASSWORD, path="/admin/login/")
    assert response["Location"].startswith("/sign-in")
    assert "_auth_user_id" not in response.client.session


def test_old_password_cannot_be_guessed_from_a_session(user):
    browser = signed_in(user)
    for _ in range(ALLOWED):
        assert browser.post("/password", {"old_password": "wrong", **NEW}).status_code == 200
    assert browser.post("/password", {"old_password": PASSWORD, **NEW}).status_code == 429
    with time_machine.travel(timezone.now() + WINDOW):
        assert browser.post("/password", {"old_password": PASSWORD, **NEW}).status_code == 302


def test_link_lets_the_owner_in_to_set_a_password_that_works_at_once(user):
    use_up()
    browser = Client()
    browser.post(issue_link(user))
    assert browser.post("/password", NEW).status_code == 302
    assert sign_in(password=NEW["new_password1"]).status_code == 302


def test_only_digests_are_kept_and_not_for_long(db):
    sign_in("typed-in-the-wrong-box")
    drop_expired()
    rows = list(PasswordTries.objects.values_list())
    assert len(rows) == 3
    assert "typed" not in str(rows)
    assert "192.0" not in str(rows)
    with time_machine.travel(timezone.now() + WINDOW * 2):
        drop_expired()
    assert not PasswordTries.objects.exists()
