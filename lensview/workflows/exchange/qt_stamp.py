"""Write the file from which Qt-stamp-visualizer resumes.

It resumes only if the rows are the files that it finds in one folder, in its own order, and it
fails on a subclass for which it has no button.
"""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from lensview.io.images.locator import Part, parse_locator
from lensview.io.tables.writing import write_table
from lensview.model.bands import find_band
from lensview.model.errors import LensviewError
from lensview.model.text import grader_key
from lensview.workflows.exchange.catalogue import verdict_columns
from lensview.workflows.exchange.labelled_survey import LabelledSurvey
from lensview.workflows.exchange.reimporting import EXPORTED_GRADE, EXPORTED_GRADER, EXPORTED_NOTES
from lensview.workflows.survey.survey import Survey

_SUBCLASSES = ("Merger", "Spiral", "Ring", "Elliptical", "Disc", "Edge-on")
_LISTED_SUFFIXES = ((".fits",), (".png", ".jpg", ".jpeg"))  # the second only if there is no first
_NOBODY = -1


def qt_stamp_name(grader: str, count: int, seed: int | None) -> str:
    return f"classification_single_{grader}_{count}{'' if seed is None else f'_{seed}'}.csv"


def qt_stamp_files(survey: Survey) -> tuple[Path | None, dict[str, int]]:
    """The folder to give that tool, and its files in order, each with the row of its object.

    If it could not open the stamps as they lie, there is no folder, and each object has a name.
    """
    located = [parse_locator(locator) for locator in survey.objects.locators]
    mains = [Path(_main_part(parts, survey.description.band).path) for parts, _ in located]
    is_file_each = len(set(mains)) == len(mains) and all(index is None for _, index in located)
    if is_file_each and len(folders := {path.parent for path in mains}) == 1:
        folder = folders.pop()
        names = sorted(each.name for each in (survey.objects.root / folder).iterdir())
        owners = {Path(p.path): row for row, (parts, _) in enumerate(located) for p in parts}
        for suffixes in _LISTED_SUFFIXES:
            listed = [name for name in names if name.endswith(suffixes) and name[0] != "."]
            if listed and {path.name for path in mains} <= set(listed):
                return survey.objects.root / folder, {
                    n: owners.get(folder / n, _NOBODY) for n in listed
                }
    counts = Counter(path.name for path in mains)
    files = {
        path.name if counts[path.name] == 1 and index is None else f"{name}.fits": row
        for row, (name, path, (_, index)) in enumerate(zip(survey.ids, mains, located, strict=True))
    }
    return None, dict(sorted(files.items()))


def _main_part(parts: list[Part], band: str) -> Part:
    own = find_band(band, [part.band for part in parts if part.is_image])
    return next((part for part in parts if part.is_image and part.band == own), parts[0])


def export_qt_stamp(
    labelled: LabelledSurvey, path: Path, grader: str | None, seed: int | None
) -> str:
    """Write the file, and say how to resume from it. With no `seed`, the one in its name is used."""
    if path.suffix.lower() != ".csv":
        raise LensviewError("Qt-stamp-visualizer reads only .csv")
    survey = labelled.survey
    folder, owners = qt_stamp_files(survey)
    files = list(owners)
    count = len(files)
    named = re.fullmatch(rf"classification_single_(.*?)_{count}(?:_(\d+))?\.csv", path.name)
    seed = int(named[2]) if seed is None and named and named[2] else seed
    if seed is not None:
        np.random.default_rng(seed).shuffle(files)
    rows = np.array([owners[name] for name in files])
    is_ours = rows != _NOBODY
    ours = verdict_columns(labelled, rows[is_ours])
    ours["seconds"] = np.array([v.pooled.seconds for v in labelled.verdicts(rows[is_ours])])

    def spread(name: str, blank: object) -> np.ndarray:
        values = np.full(count, blank, ours[name].dtype)
        values[is_ours] = ours[name]
        return values

    exported, comments = spread("grade", ""), spread("comment", "")
    grades = np.where(exported == "", "Empty", exported)
    known = ([tag for tag in tags.split(",") if tag in _SUBCLASSES] for tags in spread("tags", ""))
    subclasses = np.array([tags[0] if tags else "" for tags in known], object)
    columns = {
        "": np.arange(count),
        "file_name": np.array(files, object),
        "classification": grades,
        "subclassification": np.where(subclasses == "", grades, subclasses),
        "ra": spread("ra", np.nan),
        "dec": spread("dec", np.nan),
        "comment": np.where(comments == "", grades, comments),
        "image_dim": np.full(count, survey.description.side_px),
        "time": np.nan_to_num(spread("seconds", 0)),
        "pixel_size": np.full(count, survey.description.pixel_arcsec),
        EXPORTED_GRADE: exported,
        EXPORTED_NOTES: np.array([n.rstrip(",") for n in subclasses + "," + comments], object),
        EXPORTED_GRADER: np.full(count, grader_key(grader or ""), object),
    }
    write_table(columns, path)
    wanted = qt_stamp_name(named[1] if named else grader or "NAME", count, seed)
    how = f"; it resumes on {folder} from Classifications/{wanted}"
    return f"Wrote {count} rows to {path}" + (
        how if folder else "; that tool needs them as .fits, .png or .jpg files in one folder"
    )
