"""List fields: the parts of a form that hold any number of values."""

from collections.abc import Sequence
from itertools import zip_longest

from core.text import clean
from dashboard.page_request import PageRequest


def posted_rows(visit: PageRequest, *names: str) -> list[dict[str, str]]:
    """The rows of a `<row-list>` whose fields have these names, without those that were left empty."""
    columns = [[clean(value).replace("\r\n", "\n") for value in visit.request.POST.getlist(name)] for name in names]
    rows = zip_longest(*columns, fillvalue="")
    return [dict(zip(names, row, strict=True)) for row in rows if any(value.strip() for value in row)]


def posted_list(visit: PageRequest, name: str, before: Sequence[str] = ()) -> list[str]:
    """Values parted by commas. Left as the form showed them, they stay `before`, even where one holds a comma."""
    typed = clean(visit.request.POST.get(name, ", ".join(before)))
    return list(before) if typed == ", ".join(before) else [part.strip() for part in typed.split(",") if part.strip()]
