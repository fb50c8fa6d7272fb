"""Find strong gravitational lenses: subtract each galaxy, search what is left, and grade it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lensview.api import *  # noqa: F403

__version__ = "0.2.0.dev0"


# The API loads on first use, so that the window and the workers import only what they need.
def __getattr__(name: str) -> Any:
    if name == "__all__" or (name[0] != "_" and name in _api().__all__):
        return getattr(_api(), name)
    raise AttributeError(f"module 'lensview' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_api().__all__, "__version__"]


def _api() -> Any:
    return import_module("lensview.api")
