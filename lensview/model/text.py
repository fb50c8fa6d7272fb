"""Text that every file format can hold."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from lensview.model.arrays import Ints

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_ESCAPED_BYTES = range(0xDC80, 0xDD00)  # how Python holds the bytes of a name that is not UTF-8


def storable(text: str) -> str:
    """The text, with each byte that is not UTF-8 spelt out, as in the file name ``caf%E9``."""

    def spelt(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"%{code & 0xFF:02X}" if code in _ESCAPED_BYTES else "\ufffd"

    return text if text.isprintable() else _UNSTORABLE.sub(spelt, text)


def grader_key(name: str) -> str:
    """The one spelling of a grader's name, whatever its letter case, spacing or Unicode form."""
    return unicodedata.normalize("NFC", " ".join(storable(name).lower().split()))


def decoded(values: np.ndarray) -> np.ndarray:
    """Bytes or strings as text. They are decoded in one piece, which is several times faster."""
    if values.dtype.kind == "S" and values.size and values.view(np.uint8).max() < 128:
        return values.astype(np.dtypes.StringDType()).astype(object)
    raw = values.tolist()
    if values.dtype.kind != "S":
        raw = [each if isinstance(each, bytes) else str(each).encode() for each in raw]
    return np.array(b"\0".join(raw).decode(errors="replace").split("\0")[: len(raw)], object)


def text_order(texts: Sequence[str]) -> Ints:
    """The order that sorts distinct texts. On a million ids it is five times as quick as `sorted`.

    As many bytes as fit are packed into one number, behind the rank that the earlier bytes gave.
    """
    try:
        packed = np.array(texts, "S")
    except UnicodeEncodeError:
        packed = np.array([text.encode() for text in texts], "S")
    columns = packed.view(np.uint8).reshape(len(texts), -1).T
    ranks = np.zeros(len(texts), np.uint64)
    room = 64
    for column in columns:
        column = np.ascontiguousarray(column)
        lowest = column.min()
        bits = int(column.max() - lowest).bit_length()
        if bits > room:
            ranks = np.unique(ranks, return_inverse=True)[1].astype(np.uint64)
            room = 64 - len(texts).bit_length()
        if bits:
            ranks <<= np.uint64(bits)
            ranks |= column - lowest
            room -= bits
    return np.argsort(ranks)


def is_ragged(texts: Sequence[str]) -> bool:
    """Whether padding every text to the length of the longest would waste much memory."""
    lengths = list(map(len, texts))
    return max(lengths, default=0) * len(lengths) > max(4 * sum(lengths), 10**7)
