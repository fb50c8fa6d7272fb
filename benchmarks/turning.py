"""Measure how far the score of a real object moves when its stamp is turned, mirrored or cropped.

    python benchmarks/turning.py FOLDER

FOLDER holds real-sky/, kids-field-galaxies/ and kids-lenses/. Only exact symmetries of the pixel grid
are tried: any other angle would blur the noise.
"""

import sys
from pathlib import Path

import numpy as np
from common import report
from scipy.stats import spearmanr

import lensview
from lensview.io.images.stamps import read_stamp
from lensview.workflows.parallel.workers import Workers

_TURNS = {"turned by 90°": np.rot90, "mirrored": np.fliplr}
_CROPS = {
    "less 3 px at each edge": lambda image: image[3:-3, 3:-3],
    "the middle 101 px": lambda image: image[25:-25, 25:-25],
}
_FORMS = dict.fromkeys(("real-sky/space", "real-sky/ground", "kids-field-galaxies"), _TURNS)
_FORMS["kids-lenses"] = _CROPS


def scores_of(location, basis, name) -> list[float]:
    image = read_stamp(location, "").image
    forms = image, *(change(image) for change in _FORMS[name].values())
    return [lensview.analyse(form.copy(), basis).score for form in forms]


def main(data: Path) -> None:
    for name, forms in _FORMS.items():
        survey = lensview.open_survey(data / name / "stamps", beside=False)
        locations = [survey.objects[row] for row in range(len(survey))]
        with Workers() as workers:
            basis = lensview.learn_basis(survey, workers)
            plain, *others = np.array(workers.each("Scoring", scores_of, locations, basis, name)).T
        figures = {}
        for form, scores in zip(forms, others, strict=True):
            changes = abs(scores - plain)
            figures[f"{form}: median change"] = np.median(changes)
            figures[f"{form}: share moved by over 0.5"] = np.mean(changes > 0.5)
            figures[f"{form}: rank correlation"] = spearmanr(plain, scores)[0]
        report(name, figures)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
