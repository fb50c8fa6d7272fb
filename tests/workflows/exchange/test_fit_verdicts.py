import numpy as np
from skies import CENTRE, galaxy, noisy, read_csv, write_fits

from lensview import Corrections, open_survey
from lensview.cli.main import main
from lensview.model.settings import Adjustment
from lensview.workflows.team.grader import Grader


def verdicts(*words):
    assert main(list(map(str, words))) == 0
    return {row["id"]: row["fit_verdict"] for row in read_csv(words[3])}


def test_tables_and_filters_have_the_verdict_and_a_catalogue_that_of_the_corrected_fit(tmp_path):
    folder, table = tmp_path / "s", tmp_path / "t.csv"
    for seed, (name, light) in enumerate({"a": galaxy(), "b": galaxy(), "c": 0 * galaxy()}.items()):
        write_fits(folder / f"{name}.fits", noisy(light, seed))
    (tmp_path / "g.csv").write_text("id,grade\na,A\nb,A\nc,X\n")
    assert main(["import", str(folder), str(tmp_path / "g.csv")]) == 0
    survey = open_survey(folder, for_grading=True)
    grader = Grader(survey, "ana")
    discs = tuple((CENTRE[0] + 7 * np.cos(a), CENTRE[1] + 7 * np.sin(a), 6) for a in range(6))
    grader.adjust(
        ("b", "grades"), Adjustment(corrections=Corrections(ignored=discs)), None, None, survey["b"]
    )
    grader.close()

    plain = {"a": "good", "b": "good", "c": "no galaxy"}
    assert verdicts("find", folder, "-o", table) == plain
    assert verdicts("export", folder, "-o", table) == plain | {"b": "mostly masked"}
    assert verdicts("export", folder, "-o", table, "--where", "fit_verdict=no_galaxy") == {
        "c": "no galaxy"
    }
    masked = verdicts("export", folder, "-o", table, "--where", "fit_verdict=mostly masked")
    assert masked == {"b": "mostly masked"}
    chosen = verdicts(
        "export", folder, "-o", table, "--where=fit_verdict=good", "--where=in_basis=1"
    )
    assert chosen == {"a": "good"}
