import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lensview import LensviewError
from lensview.model.labels.consensus import performances, verdicts_of
from lensview.model.labels.grades import Label
from lensview.model.labels.roster import Roster
from lensview.model.labels.scheme import Grade, Scheme


def ledgers(**kinds):
    named = {
        name.replace("_", " "): {i: Label(i, grade=g) for i, g in grades.items()}
        for name, grades in kinds.items()
    }
    return {"grades": {}} | named


@pytest.mark.parametrize(
    ("given", "expected", "votes"),
    [
        ("A", "A", 1),
        ("B", "B", 1),
        ("C", "C", 1),
        ("AB", "A", 2),
        ("AC", "B", 2),
        ("BC", "C", 2),
        ("CXX", "X", 3),
        ("AII", "A", 1),
        ("I", "I", 0),
        ("Z", "Z", 0),
    ],
)
def test_consensus(given, expected, votes):
    verdict = verdicts_of(
        {str(n): ledgers(grades={"x": g}) for n, g in enumerate(given)}, Scheme()
    )["x"]
    assert (verdict.grade, len(verdict.votes)) == (expected, votes)


def test_cuts_can_change():
    assert Scheme().with_cuts({"A": "2.6"}).grade_for(2.5) == "B"
    assert Scheme((Grade("yes", "", "Y", 1), Grade("no", "", "N", 0))).grade_for(0.6) == "yes"
    with pytest.raises(LensviewError, match="listed twice"):
        Scheme((Grade("yes", "", "Y", 1), Grade("no", "", "y", 0)))


def test_the_mosaic_rejects_only_what_nobody_marked_or_graded():
    team = {
        "ana": ledgers(
            pass_1=dict(a="rejected", b="rejected", c="rejected", d="lens"),
            pass_2=dict(d="rejected"),
        ),
        "ben": ledgers(
            grades=dict(b="A"), pass_1=dict(c="lens"), painted=dict(e="A"), repeats=dict(b="X")
        ),
    }
    assert {name: v.grade for name, v in verdicts_of(team, Scheme()).items()} == dict(
        a="X", b="A", c="", d="X"
    )


def test_hidden_tests_measure_a_grader():
    ana = ledgers(
        grades=dict(a="A", b="X"),
        repeats=dict(a="A", b="C"),
        painted=dict(a="C", b="X", c="A", d="B"),
    )
    found = performances({"ana": ana, "ben": ledgers(grades=dict(a="A", b="I"))}, Scheme())["ana"]
    assert (found.consistency, found.completeness, found.agreement) == (0.5, 0.75, 1)


@given(st.integers(1, 200), st.integers(0, 2**31))
def test_a_shuffle_is_whole_stable_and_repeats_come_later(count, seed):
    ids = [f"g{number}" for number in range(count)]
    roster = Roster(ids, 0.3, 0.2)
    order = roster.shuffled(seed).tolist()
    assert sorted(order) == list(range(len(roster)))
    for entry in range(count, len(roster)):
        assert roster.entry(roster.row(entry), roster.key(entry)[1]) == entry
        assert roster.key(entry)[1] == "painted" or order.index(entry) > order.index(
            roster.row(entry)
        )
    with_one_more = Roster([*ids, "new"]).shuffled(seed)
    np.testing.assert_array_equal(with_one_more[with_one_more < count], Roster(ids).shuffled(seed))
