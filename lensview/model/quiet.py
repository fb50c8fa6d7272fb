"""Silence a library's warnings on one thread.

`warnings.catch_warnings` swaps the filters of the whole process. When two threads overlap in it, one
restores the other's filters, and every warning stays silenced for good.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_quiet = ContextVar("is_quiet", default=False)


class _MatchesWhileQuiet(type):
    def __subclasscheck__(cls, subclass: type) -> bool:
        return _is_quiet.get()


class _Silenced(Warning, metaclass=_MatchesWhileQuiet):
    """As a filter's category, this matches every warning of a quiet thread, and no other."""


@contextmanager
def quietly() -> Iterator[None]:
    if not warnings.filters or warnings.filters[0][2] is not _Silenced:
        warnings.simplefilter("ignore", _Silenced)
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)
