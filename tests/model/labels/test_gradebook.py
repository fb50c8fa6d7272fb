import pytest
from hypothesis import given
from hypothesis import strategies as st

from lensview.model.labels.gradebook import GradeBook
from lensview.model.labels.grades import Label
from lensview.model.labels.history import History

moves = st.sampled_from(["undo", "redo"]) | st.tuples(
    st.sampled_from("abc"), st.sampled_from(["A", "X", ""])
)


def grades(book):
    return {name: label.grade for name, label in book.labels.items()}


@given(st.lists(moves, max_size=40))
def test_the_book_and_its_replay_follow_a_plain_undo_stack(script):
    events = []
    book, history, states, at = GradeBook([], events.extend), History(), [{}], 0
    for move in script:
        if move == "undo":
            history.undo(book.undo)
            at = max(at - 1, 0)
        elif move == "redo":
            history.redo(book.redo)
            at = min(at + 1, len(states) - 1)
        else:
            history.add(book.set([Label(move[0], grade=move[1])]))
            state = {name: grade for name, grade in (states[at] | dict([move])).items() if grade}
            states, at = [*states[: at + 1], state], at + 1
        assert grades(book) == states[at] == grades(GradeBook(events, print))
        assert len(book.graded) == len(states[at])


def test_a_change_that_cannot_be_saved_does_not_happen():
    def refuse(events):
        raise OSError

    book = GradeBook([], refuse)
    with pytest.raises(OSError):
        book.set([Label("a", grade="A")])
    assert not book.labels
