"""Give each object of a training set its side of the split, and keep it there in every later export."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np

from lensview.io.atomic import write_bytes
from lensview.model.arrays import Ints
from lensview.model.errors import LensviewError
from lensview.model.sky import unit_vectors
from lensview.science.evaluation.splitting import (
    NO_SIDE,
    SPLITS,
    assign_splits,
    equal_pairs,
    touching_pairs,
)
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.survey.survey import Survey

_LARGEST_PIXEL_ARCSEC = 0.4  # of any survey; it stands in where only the position is known


class Member(NamedTuple):
    """An object's key, the circle round its stamp, and its side."""

    id: str
    fingerprint: str
    ra: float = math.nan
    dec: float = math.nan
    pixel_arcsec: float = math.nan
    reach_px: float = math.nan
    tile: str = ""
    x: float = math.nan
    y: float = math.nan
    side: int = NO_SIDE


class Sides:
    """Everything that has ever been exported with one seed and one set of shares."""

    def __init__(self, survey: Survey, shares: Sequence[float], seed: int, output: Path) -> None:
        assert survey.workspace
        self._registry = survey.registry
        self._shares = np.divide(shares, sum(shares)).round(6).tolist()
        self._seed = seed
        name = "-".join(f"{number:g}" for number in self._shares)
        self._path = survey.workspace.splits / f"{seed}-{name}.json"
        self._members = self._stored() if self._path.exists() else self._in_training_set(output)

    def _stored(self) -> list[Member]:
        try:
            return [Member(*each) for each in json.loads(self._path.read_bytes())["members"]]
        except (ValueError, KeyError, TypeError) as error:
            raise LensviewError(
                f"{self._path} is damaged; restore it, or delete it to split the objects anew"
            ) from error

    def _in_training_set(self, path: Path) -> list[Member]:
        """An earlier release or a read-only workspace left no record but the file being replaced."""
        with (
            suppress(OSError, KeyError, ValueError),
            path.open("rb") as raw,
            h5py.File(raw) as file,
        ):
            made = json.loads(file.attrs["settings"])
            shares = np.divide(made["split_shares"], sum(made["split_shares"]))
            if made["seed"] == self._seed and np.allclose(shares, self._shares):
                texts = (file[name].asstr()[:] for name in ("id", "catalogue/fingerprint", "split"))
                return [
                    Member(name, fingerprint, side=SPLITS.index(side))
                    for name, fingerprint, side in zip(*texts, strict=True)
                ]
        return []

    def assign(self, present: Sequence[Member], grades: Sequence[str], workers: Workers) -> Ints:
        """The side of each of the `present` objects, or `NO_SIDE` if it overlaps two."""
        moved = self._registry.place({m.id: m.fingerprint for m in self._members}, workers)
        members = [m._replace(id=moved.get(m.id, m.id)) for m in self._members]
        places = {member.id: at for at, member in enumerate(members)}
        for member in present:
            at = places.setdefault(member.id, len(members))
            if at == len(members):
                members.append(member)
            elif math.isfinite(member.ra) or math.isnan(members[at].ra):
                members[at] = member._replace(side=members[at].side)
        rows = [places[member.id] for member in present]
        classes = np.full(len(members), "", object)
        classes[rows] = grades
        earlier = np.array([member.side for member in members])
        sides = assign_splits(classes.tolist(), _tied(members), self._shares, self._seed, earlier)
        kept = zip(members, np.maximum(sides, earlier).tolist(), strict=True)
        self._members = [member._replace(side=side) for member, side in kept if side != NO_SIDE]
        return sides[rows]

    def save(self) -> None:
        stored = {"format_version": 1, "fields": Member._fields, "members": self._members}
        write_bytes(self._path, json.dumps(stored).encode())


def _tied(members: Sequence[Member]) -> Ints:
    """Pairs of objects that have the same pixels, or that may overlap on the sky or on their tile."""
    _, fingerprints, ra, dec, arcsec, reach_px, tiles, x, y, _ = map(
        np.array, zip(*members, strict=True)
    )
    reach = np.radians(reach_px * np.nan_to_num(arcsec, nan=_LARGEST_PIXEL_ARCSEC) / 3600)
    on_tile = np.column_stack([x, y, np.unique(tiles, return_inverse=True)[1] * 1e6])
    pairs = equal_pairs(fingerprints.tolist()), touching_pairs(unit_vectors(ra, dec), reach)
    return np.concatenate([*pairs, touching_pairs(on_tile, reach_px)])
