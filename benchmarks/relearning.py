"""A scripted grader works down a list, with and without re-ranking from the grades.

    python benchmarks/relearning.py WORK [FOLDER]

It knows the truth, and re-ranks after every 50 stamps. accuracy.py leaves the "survey" set in WORK,
where only the lenses with SNR > 15 count. FOLDER holds real-sky/.
"""

import sys
from pathlib import Path

import numpy as np
from common import report
from yardstick.measure import column, read_rows

import lensview
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.find import scored
from lensview.workflows.team.reranking import relearn

_BETWEEN_RANKINGS = 50


def non_lenses_before(
    order: np.ndarray, is_lens: np.ndarray, wanted: np.ndarray, share: float
) -> int:
    last = np.searchsorted(np.cumsum(wanted[order]), np.ceil(share * wanted.sum()))
    return int((~is_lens[order[: last + 1]]).sum())


def main(folder: Path, truth_table: str, work: Path) -> None:
    survey = lensview.open_survey(folder / "stamps", workspace=work / f"{folder.name}.lensview")
    truth = read_rows(folder / truth_table)
    wanted = is_lens = column(truth, survey.ids, "is_lens") == 1
    if "snr" in truth[survey.ids[0]]:
        wanted = column(truth, survey.ids, "snr") > 15
    with Workers() as workers, scored(survey, workers) as scoring:
        fixed = order = scoring.results.best_first()
        for seen in range(_BETWEEN_RANKINGS, len(order), _BETWEEN_RANKINGS):
            done, rest = order[:seen], order[seen:]
            if wanted[done].sum() >= 0.95 * wanted.sum():
                break
            if (~is_lens[done]).sum() >= 3:
                learnt = relearn(scoring, done, is_lens[done], workers)
                order = np.concatenate([done, rest[np.argsort(-learnt[rest], kind="stable")]])
    for share in (0.9, 0.95):
        counts = {
            name: non_lenses_before(each, is_lens, wanted, share)
            for name, each in (("fixed", fixed), ("re-ranked", order))
        }
        report(f"{folder.name}: non-lenses seen before {share:.0%} of the lenses", counts)


if __name__ == "__main__":
    work, *data = map(Path, sys.argv[1:])
    main(work / "survey-3", "truth.csv", work)
    for folder in data:
        main(folder / "real-sky" / "ground", "classes.csv", work)
