"""Measure how far the score of a real object moves when its stamp is turned or mirrored.

    python benchmarks/turning.py FOLDER

FOLDER holds real-sky/ and kids-field-galaxies/. Only exact symmetries of the pixel grid are tried:
any other angle would blur the noise.
"""

import sys
from pathlib import Path

import numpy as np
from common import report
from scipy.stats import spearmanr

import lensview
from lensview.io.images.stamps import read_stamp
from lensview.workflows.parallel.workers import Workers


def scores_of(location, basis) -> list[float]:
    image = read_stamp(location, "").image
    forms = image, np.rot90(image), image[:, ::-1]
    return [lensview.analyse(form.copy(), basis).score for form in forms]


def main(data: Path) -> None:
    for name in ("real-sky/space", "real-sky/ground", "kids-field-galaxies"):
        survey = lensview.open_survey(data / name / "stamps", beside=False)
        locations = [survey.objects[row] for row in range(len(survey))]
        with Workers() as workers:
            basis = lensview.learn_basis(survey, workers)
            plain, *others = np.array(workers.each("Scoring", scores_of, locations, basis)).T
        figures = {}
        for form, scores in zip(("turned by 90°", "mirrored"), others, strict=True):
            for change in (0.05, 0.5):
                figures[f"{form}: share moved by over {change}"] = np.mean(
                    abs(scores - plain) > change
                )
            figures[f"{form}: rank correlation"] = spearmanr(plain, scores)[0]
        report(name, figures)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
