from math import isnan

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lensview.model.labels.agreement import fleiss_kappa


def test_kappa_by_hand():
    # Pairs agree on 1, 1/3, 1 and 1/3 of each object; by chance, on a half.
    assert fleiss_kappa(["AAA", "AAX", "XXX", "AXX"]) == pytest.approx((2 / 3 - 0.5) / 0.5)
    assert fleiss_kappa(["AA", "XXXX"]) == 1
    assert fleiss_kappa(["AX", "XA"]) == -1
    assert isnan(fleiss_kappa(["AA", "AA"])) and isnan(fleiss_kappa([]))


@given(st.lists(st.text("ABX", min_size=2, max_size=5), max_size=8))
def test_kappa_ignores_order_names_and_repetition(ratings):
    other = [own[::-1].translate(str.maketrans("ABX", "XAB")) for own in ratings[::-1]] * 2
    assert fleiss_kappa(other) == pytest.approx(fleiss_kappa(ratings), nan_ok=True)


def test_the_report_has_kappa_matrices_and_passes(stamps, vote, run, capsys):
    vote(
        stamps,
        "ana",
        "pass 1",
        g0="lens",
        g1="lens",
        g2="interesting",
        g3="rejected",
        g4="rejected",
    )
    vote(stamps, "ben", "pass 1", g3="lens", g4="rejected")
    vote(stamps, "ana", "pass 2", g0="lens", g1="lens", g2="lens", g3="rejected")
    vote(stamps, "ana", g0="A", g1="A", g2="X", g5="I")
    vote(stamps, "ben", g0="A", g1="X", g2="X", g5="X")
    run("team", stamps)
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert any(line.startswith("Fleiss' κ: 0.333 on the 3 objects") for line in lines)
    assert {"mosaic pass 1 5 4", "mosaic pass 2 4 3", "graded 4 2"} <= set(lines)
    start = lines.index("ana (rows) against ben (columns), on 4 objects")
    assert lines[start + 1 : start + 7] == [
        "A B C X I",
        "A 1 0 0 1 0",
        "B 0 0 0 0 0",
        "C 0 0 0 0 0",
        "X 0 0 0 1 0",
        "I 0 0 0 1 0",
    ]
