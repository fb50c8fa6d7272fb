"""The locators of many objects. Those of a stack are spelt out only when they are asked for."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any


class Locators(Sequence[str]):
    def __init__(self) -> None:
        self._starts: list[int] = []
        self._runs: list[tuple[str, int | None]] = []  # a locator, and its count if it is a stack's
        self._length = 0

    def append(self, locator: str, count: int | None = None) -> None:
        """With a `count`, it adds this locator followed by each index."""
        self._starts.append(self._length)
        self._runs.append((locator, count))
        self._length += 1 if count is None else count

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, row: Any) -> Any:
        row = range(self._length)[row]
        run = bisect_right(self._starts, row) - 1
        locator, count = self._runs[run]
        return locator if count is None else f"{locator}{row - self._starts[run]}"

    def __iter__(self) -> Iterator[str]:
        for locator, count in self._runs:
            yield from [locator] if count is None else (f"{locator}{n}" for n in range(count))
