"""Character encoding detection, for standard input and for the server's importer."""

import codecs
import math
import re

# The encodings that people save in, each with a head start on the library's score for garbled text. Its own `best()`
# reads most French as Windows-1250, "it’s" as Japanese and some UTF-8 as Korean. test_encodings.py has the cases.
_HEAD_STARTS = {"utf_32": 10, "utf_16": 10, "utf_8": 3, "cp1252": 0.06, "cp932": 0.04, "cp874": -0.02}
_HEAD_STARTS |= dict.fromkeys(["gb18030", "cp949", "cp950"], 0.02)
_HEAD_STARTS |= dict.fromkeys(["cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"], 0)
_WITHOUT_MARK = {"utf_16_le": -0.05, "utf_16_be": -0.05}
# A few special characters fit nearly every encoding, so with about this many a text is taken for Western.
_FEW_BYTES = 5
_CONTROL = re.compile("\x00+|[\x01-\x08\x0e-\x19\x1c-\x1f]")


def encoding_of(data: bytes) -> str | None:
    # Imported late, as it is slow to load.
    from charset_normalizer import from_bytes

    starts = dict(_HEAD_STARTS)
    if is_wide(data):
        starts |= _WITHOUT_MARK
    else:
        # Plain lines are the same in every encoding, and would only water down the score.
        data = b"\n".join(line for line in data.splitlines() if not line.isascii())
        starts["cp1252"] += _FEW_BYTES / max(len(data.translate(None, bytes(range(128)))), 4)
    scores = {
        match.encoding: start - match.chaos + match.coherence / 10
        for name, start in starts.items()
        for match in from_bytes(data, cp_isolation=[name], threshold=math.inf, preemptive_behaviour=False)
    }
    return max(scores, key=scores.__getitem__, default=None)


def is_wide(data: bytes) -> bool:
    """Whether it may be UTF-16 or UTF-32, which cannot be cut at just any byte."""
    return b"\0" in data or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def is_binary(text: str) -> bool:
    return len(_CONTROL.findall(text[:4096])) > max(2, len(text[:4096]) // 50)
