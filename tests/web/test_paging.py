import pytest
from django.contrib.auth.models import User
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import Invalid
from core.text import clean
from web.pagination import paginate

NAMES = st.sampled_from(["", "a", "A", "é"]) | st.text(max_size=3).map(clean)
ORDERS = st.tuples(*(st.sampled_from([name, f"-{name}"]) for name in ("first_name", "last_name", "id")))


@pytest.mark.django_db
@settings(max_examples=30)
@given(st.lists(st.tuples(NAMES, NAMES), max_size=12), ORDERS, st.integers(1, 5))
def test_pages_give_every_row_once_and_in_order(names, order, limit):
    with transaction.atomic():
        User.objects.bulk_create(
            User(username=str(index), first_name=first, last_name=last) for index, (first, last) in enumerate(names)
        )
        pages = [paginate(User.objects.all(), order, limit)]
        while cursor := pages[-1].next_cursor:
            pages.append(paginate(User.objects.all(), order, limit, cursor))
        assert [row for page in pages for row in page.rows] == list(User.objects.order_by(*order))
        assert pages[-1].rows or not names
        transaction.set_rollback(True)


@given(st.text())
def test_made_up_cursor_is_refused(cursor):
    with pytest.raises(Invalid, match="cursor"):
        paginate(User.objects.all(), ["id"], 5, cursor)
