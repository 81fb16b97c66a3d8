import re
from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import Scope
from tests.dashboard.browser import signed_in


@pytest.fixture
def save(ana, bud):
    for scope in ("agent:bud", "./a", "./b"):
        for days in (5, 50, 500):
            at = timezone.now() - timedelta(days=days)
            bud.remember(f"Crate {days} arrived", scope=scope, occurred_at=at.isoformat())
    admin = signed_in(ana.principal.user)
    return lambda name, **form: admin.post(f"/admin/accounts/scope/{Scope.objects.get(name=name).pk}/change/", form)


def counts(page):
    return re.findall(r"<strong>(\d+) memor\w+</strong> in <code>(.*?)<", page.text)


def answer(page):
    return re.search(r'name="erase_due" value="(.*?)"', page.text)[1]


def periods():
    return Scope.objects.values_list("retention_days", "sub_scope_retention_days").get(name="agent:bud")


def test_shorter_periods_are_counted_and_saved_only_once_confirmed(save):
    form = {"retention_days": 100, "sub_scope_retention_days": 10}
    question = save("agent:bud", **form)
    assert counts(question) == [("1", "agent:bud"), ("4", "agent:bud/*")]

    assert counts(save("agent:bud", retention_days=1, erase_due=answer(question))) == [("3", "agent:bud")]
    assert periods() == (None, None)

    save("agent:bud", **form, erase_due=answer(question))
    assert periods() == (100, 10)


def test_emptying_a_period_asks_if_the_inherited_one_is_shorter(save):
    Scope.objects.filter(name="agent:bud").update(sub_scope_retention_days=10)
    assert save("agent:bud/a", retention_days=1000).status_code == 302

    assert counts(save("agent:bud/a")) == [("2", "agent:bud/a")]


def test_change_that_erases_nothing_more_asks_nothing(save):
    assert save("agent:bud", retention_days=1000).status_code == 302
    Scope.objects.filter(name="agent:bud").update(retention_days=10)
    for days in (10, 20, ""):
        assert save("agent:bud", retention_days=days, description="Changed").status_code == 302
    assert "greater than or equal to 1" in save("agent:bud", retention_days=0).text
