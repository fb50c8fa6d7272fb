from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from lensview import LensviewError
from lensview.model.labels.consensus import verdicts_of
from lensview.model.labels.grades import Label
from lensview.model.labels.regrading import effects_of_change
from lensview.model.labels.scheme import Grade, Scheme


def edited(scheme=Scheme(), used="ABCXI", **changes):  # noqa: B008
    """Each change is a grade's new fields, or None to remove it."""
    grades = {
        row: replace(grade, **changes.get(grade.name, {}))
        for row, grade in enumerate(scheme.grades)
        if changes.get(grade.name, {}) is not None
    }
    return scheme.edited(
        grades, dict(enumerate(zip(scheme.tags, scheme.tag_keys, strict=True))), used
    )


def team(*grades):
    return {str(n): {"grades": {"x": Label("x", grade=grade)}} for n, grade in enumerate(grades)}


def test_names_can_shift_and_swap_and_change_again():
    shifted = edited(A={"name": "S"}, B={"name": "A"})
    assert shifted.grades_renamed_since(Scheme()) == {"A": "S", "B": "A"}
    swapped = edited(shifted, S={"name": "A"}, A={"name": "S"})
    assert {"S": "A", "A": "S"}.items() <= swapped.grades_renamed_since(shifted).items()
    assert swapped.grades_renamed_since(Scheme()) == {"B": "S"}
    assert Scheme().grades_renamed_since(swapped) == {"S": "B"}


def test_a_new_grade_does_not_inherit_a_renamed_ones_labels():
    renamed = edited(A={"name": "S"})
    grown = renamed.edited(
        dict(enumerate([*renamed.grades, Grade("A", "asteroid", "6", None)])), {}, ""
    )
    assert grown.grades_renamed_since(Scheme()) == {"A": "S"}
    assert grown.grades_renamed_since(renamed) == {}


def test_rows_typed_in_another_order_rename_nothing():
    reordered = Scheme().edited(dict(enumerate(reversed(Scheme().grades))), {}, "ABCXI")
    assert reordered.grades_renamed_since(Scheme()) == {}


def test_an_unused_grade_typed_over_in_everything_is_a_new_one():
    changes = {"A": None, "B": {"name": "no", "meaning": "none", "vote": 0}, "X": None}
    assert "B" not in edited(used="", **changes).grades_renamed_since(Scheme())
    assert edited(used="B", **changes).grades_renamed_since(Scheme())["B"] == "no"


def test_a_renamed_tag():
    renamed = Scheme().edited(
        dict(enumerate(Scheme().grades)), {0: ("Pair", ""), 2: ("Ring", "")}, ""
    )
    assert renamed.tags_renamed_since(Scheme()) == {"Merger": "Pair"}


@given(
    st.lists(st.integers(-2, 5), min_size=4, max_size=4), st.sampled_from("ABCX"), st.integers(1, 3)
)
def test_what_everyone_gave_is_the_consensus_whatever_the_votes(votes, grade, graders):
    try:
        scheme = edited(**{name: {"vote": vote} for name, vote in zip("ABCX", votes, strict=True)})
    except LensviewError:
        assume(False)
    assert verdicts_of(team(*grade * graders), scheme)["x"].grade == grade


def test_a_cut_that_cannot_work_is_refused_when_typed():
    with pytest.raises(LensviewError, match="cut of A"):
        edited(A={"above": 3.5})


def test_what_a_change_does_to_old_work():
    assert effects_of_change(team("A", "C"), Scheme(), edited(A={"name": "sure"})) == []
    assert effects_of_change(team("A", "X"), Scheme(), edited(A={"name": "S", "vote": 5})) == [
        "1 label(s) A will be S and vote 5.",
        "The consensus on 1 object(s) will go from C to S.",
    ]
    assert effects_of_change(team("C"), Scheme(), edited(C=None)) == [
        "1 label(s) C will cast no vote."
    ]
