"""Choose the module of `containers` that reads a file."""

import re
from contextlib import AbstractContextManager
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from lensview.io.images import containers
from lensview.io.images.arrays import Container

_MODULES = [
    import_module(f"{containers.__name__}.{m.name}") for m in iter_modules(containers.__path__)
]
_MODULE_OF = {suffix: module for module in _MODULES for suffix in module.SUFFIXES}
_SUFFIX = re.compile(f"({'|'.join(map(re.escape, _MODULE_OF))})$", re.IGNORECASE)


def stem(name: str) -> str | None:
    """The name less its image and compression suffixes; None if it has none."""
    match = _SUFFIX.search(name)
    return name[: match.start()] if match else None


def rank(name: str) -> int | None:
    """The `RANK` of a file's kind; None if it is no kind of stamp file."""
    match = _SUFFIX.search(name)
    return _MODULE_OF[match[0].lower()].RANK if match else None


def open_container(path: Path) -> AbstractContextManager[Container]:
    """A file with an unknown suffix is tried as FITS."""
    match = _SUFFIX.search(path.name)
    return _MODULE_OF[match[0].lower() if match else ".fits"].open_file(path)  # type: ignore[no-any-return]
