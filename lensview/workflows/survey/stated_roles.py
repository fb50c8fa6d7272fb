"""Check that each role which the user states names something in the files."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from lensview.io.images.arrays import explaining_errors
from lensview.io.images.locator import parse_locator
from lensview.io.images.planes import open_planes
from lensview.io.images.readers import open_container
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.reading import Reading
from lensview.workflows.survey.inputs import Contents

_MAX_OPENED = 500  # objects


def check_roles(stated: Iterable[tuple[str, str]], contents: Contents) -> None:
    """Raise `LensviewError` for a name that no file or plane has, as after a slip in typing."""
    unused = {word: Reading(roles=((word, role),)) for word, role in stated}
    for name, number in _names(contents) if unused else ():
        unused = {word: own for word, own in unused.items() if not own.role_of(name, number)}
        if not unused:
            return
    if unused and len(contents.objects):
        raise LensviewError(
            f"--role names “{min(unused)}”, but no file, extension or dataset is called that; "
            "an extension with no name goes by its number, from 0"
        )


def _names(contents: Contents) -> Iterator[tuple[str, str]]:
    """All that a role can be stated for, each with its number if it is an extension."""
    objects = contents.objects
    for _, table in contents.tables:
        yield from ((name, "") for name in table.columns)
    yield from ((entry.partition(": ")[0], "") for entry in contents.set_aside)
    opened: set[str] = set()
    for row in range(0, len(objects), len(objects) // _MAX_OPENED + 1):
        location = objects[row]
        for path in {part.path for part in parse_locator(location.locator)[0]} - opened:
            opened.add(path)
            yield path, ""
            with (
                suppress(BadStamp),
                explaining_errors(),
                open_container(objects.root / path) as file,
            ):
                yield from [(f"{array.name} {array.key}", array.key) for array in file.arrays]
        with suppress(BadStamp), open_planes(location, {}) as planes:
            yield from [(f"plane{plane.number} {plane.band}", "") for plane in planes]
    for files in {locator.rpartition("#")[0] for locator in objects.locators}:
        yield from ((part.path, "") for part in parse_locator(f"{files}#")[0])
