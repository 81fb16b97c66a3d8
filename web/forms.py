"""Reading a large form. Python's own way holds some 250 bytes for each %XX of a value, all at once."""

from urllib.parse import unquote_to_bytes

from django.core.exceptions import TooManyFieldsSent
from django.http import HttpRequest, QueryDict
from django.utils.datastructures import MultiValueDict

from core import limits

PIECE_BYTES = 2**15


def read_in_pieces(request: HttpRequest) -> None:
    """Fill `request.POST` as Django would."""
    if request.content_type != "application/x-www-form-urlencoded":
        return
    if request.body.count(b"&") >= limits.FORM_FIELDS:
        raise TooManyFieldsSent(f"A form may have at most {limits.FORM_FIELDS} fields.")
    form = QueryDict(mutable=True)
    for pair in filter(None, request.body.split(b"&")):
        name, _, value = pair.partition(b"=")
        form.appendlist(_unquoted(name), _unquoted(value))
    request.POST = form  # type: ignore[assignment]
    # Or asking for the files would read the form again.
    request._files = MultiValueDict()  # type: ignore[attr-defined]


def _unquoted(quoted: bytes) -> str:
    plain, start = bytearray(), 0
    while start < len(quoted):
        end = start + PIECE_BYTES
        if (escape := quoted.rfind(b"%", end - 2, end)) >= 0:
            end = escape
        plain += unquote_to_bytes(quoted[start:end].replace(b"+", b" "))
        start = end
    return plain.decode(errors="replace")
