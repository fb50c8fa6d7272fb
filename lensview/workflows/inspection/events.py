"""What an inspection announces. Each is emitted on the thread of its event loop."""

from psygnal import Signal


class Events:
    moved = Signal()  # another object is the current one
    view_changed = Signal()  # more is ready of the current object, or it has been fitted anew
    searched = Signal(object)  # a finished `View`, of a component count that the slider has left
    model_changed = Signal()  # the lens model is ready or gone, or has been turned on or off
    marks_changed = Signal()  # the ruler, the circle, the marked images or the measured pixels
    catalogue_changed = Signal()  # it has been matched to the objects
    drawn = Signal()  # an object, or a page of the mosaic, is on the screen
    prepared = Signal()  # the next few objects have been analysed
    seen = Signal()  # an object, or a page of the mosaic, has been on the screen for long enough
    choices_changed = Signal()  # of the display, or of the tool
    count_changed = Signal()  # the wanted component count, or whether it is for every stamp
    labels_changed = Signal(object)  # at this position in the list, or anywhere if it is None
    save_tried = Signal()  # a change to the labels has been written, or could not be
    list_changed = Signal(object)  # the entries, in their new order
    basis_changed = Signal(object)  # None, then the built-in one, and then the survey's own
    scoring_changed = Signal()  # its progress, results or thresholds
    page_changed = Signal()
    mosaic_changed = Signal()
    colleagues_changed = Signal()
    said = Signal(str, bool)  # a message for the user, and whether it is urgent
    closed = Signal()  # all its background work has ended
    reopening = Signal()  # something has changed that the inspection was built around

    def say(self, text: str, *, is_urgent: bool = False) -> None:
        self.said.emit(text, is_urgent)
