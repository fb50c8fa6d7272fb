"""What the user is doing: the current object, the list, the labels, and the choices of fit and display."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from lensview.model.arrays import Ints
from lensview.model.errors import LensviewError
from lensview.model.handwork import handwork_of
from lensview.model.labels.consensus import Team, latest_settlements
from lensview.model.labels.grades import GRADES, REJECTED, SETTLED, Label, pass_number
from lensview.model.labels.history import Change, FitChange, ImportChange, MarkChange
from lensview.workflows.inspection.catalogues import Catalogues
from lensview.workflows.inspection.colleagues import Colleagues
from lensview.workflows.inspection.events import Events
from lensview.workflows.inspection.fitting import Fitting
from lensview.workflows.inspection.jobs import EventLoop
from lensview.workflows.inspection.labelling import Labelling
from lensview.workflows.inspection.measuring import Measuring
from lensview.workflows.inspection.modelling import Modelling
from lensview.workflows.inspection.mosaic import Mosaic
from lensview.workflows.inspection.order import FILE_ORDER, SHUFFLED, Order
from lensview.workflows.inspection.scoring import BackgroundScoring
from lensview.workflows.inspection.viewer import Viewer
from lensview.workflows.inspection.views import COLOUR, View
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.computed import Computed
from lensview.workflows.pipeline.lens_models import LensModels
from lensview.workflows.survey.survey import Survey
from lensview.workflows.team.columns import ObjectColumns, has_models
from lensview.workflows.team.grader import Grader
from lensview.workflows.team.reading import read_handwork, read_team

_PREFETCHED = (1, 2, 3, -1, 4, 5, 6)  # steps from here; enough to outlast the start of the workers
# A first click sorts these upwards, and any other column downwards.
_RISING = (FILE_ORDER, "id", "grade", "consensus", "cluster", "mag", "agreement")
_SAVE_CHOICES_S = 1
_THREADS = 6  # for the viewer's three lanes, the lens model's, and two that the others share


class Overlay(Enum):
    """What the first panel shows in place of the original."""

    RESIDUAL = auto()
    MODEL = auto()


class Inspection:
    """Holds the state of one grader's work. Every change to it is announced through `events`.

    The methods are the user's verbs. Those that concern only the current object are in `labelling`,
    `fitting`, `measuring` and `modelling`.
    """

    def __init__(self, grader: Grader, loop: EventLoop) -> None:
        self.grader = grader
        self.loop = loop
        self.preferences = grader.preferences
        self.events = events = Events()
        self.pool = ThreadPoolExecutor(_THREADS, "viewer")
        self.viewer = Viewer(grader, events, loop, self.pool)
        self.order = Order(grader, events)
        self.scoring = BackgroundScoring(grader, events, loop, self.pool)
        self.mosaic = Mosaic(grader, events, loop, self.pool, self.order.entries)
        self.colleagues = Colleagues(grader, events, loop, self.pool)
        self.labelling = Labelling(grader, events, self.viewer, self.order)
        self.fitting = Fitting(grader, events, self.viewer, self.labelling.save)
        self.measuring = Measuring(events, self.viewer, self.fitting)
        self.catalogues = Catalogues(grader, events, loop)
        self.modelling = Modelling(grader, events, loop, self.pool, self.viewer, self.fitting)
        self.overlay: Overlay | None = None
        self.shows_components = False
        self.own_columns: dict[str, np.ndarray] = {}  # made in this window: learned, cluster
        events.prepared.connect(self.scoring.start_if_due)
        events.seen.connect(lambda: self.scoring.start_if_due() if self.mosaic.is_seen else None)
        self._keep_saving_choices()

    def resume(self) -> None:
        if not self._go_to_key(self.preferences.current_id, self.preferences.current_ledger):
            self.go_to_position(0)

    def close(self) -> None:
        """Save, and stop all background work. The loop must already have stopped making calls."""
        self.labelling.leave_object()
        self.grader.close()
        self.scoring.stop()
        self.catalogues.close()
        for lane in (
            *self.viewer.lanes,
            self.scoring.lane,
            self.modelling.lane,
            self.mosaic.lane,
            self.colleagues.lane,
        ):
            lane.interrupt()
        self.modelling.close()
        self.pool.shutdown()
        self.events.closed.emit()

    def _keep_saving_choices(self) -> None:
        self.grader.save_preferences()
        self.loop.later(_SAVE_CHOICES_S, self._keep_saving_choices)

    @property
    def survey(self) -> Survey:
        return self.grader.survey

    @property
    def view(self) -> View:
        return self.viewer.view

    @property
    def position(self) -> int:
        return self.order.position_of(self.viewer.entry)

    @property
    def title(self) -> str:
        return (
            f"Object {self.position + 1:,}"
            if self.preferences.is_blind
            else self.view.request.key[0]
        )

    @property
    def label(self) -> Label:
        return self.labelling.label

    @property
    def flags(self) -> tuple[str, ...]:
        """What is wrong with the current object, as far as that is known yet."""
        view = self.view
        if view.stamp is None:
            return ()
        own = view.analysis.flags if view.analysis and view.residual else ()
        return (
            own + self.survey.description.band_flags(view.stamp.band, len(view.stamp.bands)).words
        )

    @property
    def is_out_of_score_order(self) -> bool:
        """Whether the scores are final, and sorting by them would move anything."""
        if self.preferences.is_blind or not self.scoring.has_scores:
            return False
        return bool((np.diff(self.scoring.results.values["score"][self.order.entries]) > 0).any())

    @property
    def showing(self) -> Mosaic | Viewer:
        return self.mosaic if self.mosaic.is_open else self.viewer

    # Moving

    def go_to_entry(self, entry: int) -> None:
        self.labelling.leave_object()
        near = (self.order.position_of(entry) + step for step in _PREFETCHED)
        self.preferences.current_id, self.preferences.current_ledger = self.grader.roster.key(entry)
        self.viewer.show(
            entry, [int(self.order.entries[at]) for at in near if 0 <= at < len(self.order)]
        )

    def go_to_position(self, position: int) -> None:
        if 0 <= position < len(self.order):
            self.go_to_entry(int(self.order.entries[position]))

    def step(self, by: int) -> bool:
        if self.position < 0:
            self.events.say("This object is not in the filtered list; Home returns to it.")
        elif not 0 <= self.position + by < len(self.order):
            self.events.say(f"That is the {'end' if by > 0 else 'start'} of the list.")
        else:
            self.go_to_position(self.position + by)
            return True
        return False

    def go_to_id(self, text: str) -> None:
        """Go to this id, or else to the first id that contains the text."""
        alike = (name for name in self.survey.ids if text.casefold() in name.casefold())
        if not (self._go_to_key(text, GRADES) or self._go_to_key(next(alike, ""), GRADES)):
            self.events.say(f"No id contains “{text}”.")

    def next_ungraded(self, start: int | None = None) -> None:
        start = self.position + 1 if start is None else start
        for position in chain(range(start, len(self.order)), range(start - 1)):
            entry = int(self.order.entries[position])
            if not self.grader.label_at(entry).grade and entry not in self.scoring.results.problems:
                self.go_to_entry(entry)
                return
        self.events.say("Every other object in the list has a grade.")

    def _go_to_key(self, name: str, ledger: str) -> bool:
        row = self.survey.objects.find(name)
        if row is not None:
            self.go_to_entry(self.grader.roster.entry(row, ledger))
        return row is not None

    # The list

    def columns(self) -> ObjectColumns:
        """Every column that the list can be sorted or filtered by, with its present values."""
        survey = self.survey
        tables = self.catalogues.tables()
        ledgers = self.grader.book.ledgers
        works = handwork_of(self.colleagues.others | {self.grader.name: ledgers})
        run = partial(self.loop.wait, "Bringing the list up to date…")
        models = self._models if has_models(survey, works) else None
        columns = ObjectColumns(
            survey, self.scoring.results, ledgers, self.team, tables, run, models
        )
        columns.add_built_in(
            "in_basis", lambda: np.isin(np.arange(len(survey)), self.basis_rows()) * 1.0
        )
        for name, values in self.own_columns.items():
            columns.add(name, values.view)
        return columns

    def basis_rows(self) -> Ints:
        """The objects that the basis was learnt from."""
        survey, keys = self.survey, self.scoring.learnt_basis.members
        find = partial(survey.registry.rows_in, survey.objects, keys)
        return self.loop.wait("Finding the basis's galaxies…", find)

    def _models(self, rows: Ints) -> LensModels:
        survey = self.survey

        def work(workers: Workers) -> LensModels:
            computed = Computed(survey, self.grader.workspace.cache, workers, self.scoring.results)
            return computed.models(rows, read_handwork(survey, read_team(survey)))

        return self.loop.wait("Bringing the lens models up to date…", work)

    def team(self) -> Team:
        return self.loop.wait("Reading everyone's labels…", partial(read_team, self.survey))

    def sort(
        self, column: str, *, descending: bool, text: str | None = None, to_top: bool = False
    ) -> None:
        """Sort the list by a column. If `text` is given, it replaces the filter."""
        self.order.sort(
            self.columns(), column, descending, self.preferences.filter if text is None else text
        )
        self.go_to_position(0 if to_top else max(self.position, 0))

    def toggle_sort(self, column: str) -> None:
        if not self.preferences.is_blind:
            is_again = column == self.preferences.sort_by
            self.sort(
                column,
                descending=not self.preferences.descending if is_again else column not in _RISING,
            )

    def shuffle(self, seed: int) -> None:
        self.preferences.shuffle_seed = seed
        self.sort(SHUFFLED, descending=False)

    def filter(self, text: str) -> bool:
        """List the objects that meet the filter now. Grading one later does not remove it."""
        column = self.preferences.sort_by
        descending = self.preferences.descending
        if column not in (FILE_ORDER, SHUFFLED, *self.columns().names):
            column = FILE_ORDER
            descending = False
        try:
            self.sort(column, descending=descending, text=text)
        except LensviewError as error:
            self.events.say(f"The list is unchanged: {error}", is_urgent=True)
            return False
        return True

    # Labels

    def grade(self, name: str) -> None:
        if self.labelling.change(grade=name):
            message = f"{self.title}: {name}"
            if self.preferences.auto_advance and not self.step(1) and self.position >= 0:
                message += ". That was the end of the list."
            self.events.say(message)

    def settle(self, grade: str) -> None:
        """Record the team's agreed grade, apart from the votes. An empty grade leaves it to the votes."""
        if seen := self.labelling.label_as_seen():
            _, latest = latest_settlements(self.colleagues.team_on(seen.id)).get(
                seen.id, ("", None)
            )
            if self.change_labels(lambda: self.grader.settle(seen, grade, latest)):
                self.step(1)
                self.events.say(f"{seen.id}: {grade or 'left to the votes'}")

    def confirm_page(self) -> None:
        mosaic = self.mosaic
        if mosaic.group:
            return
        if not mosaic.is_seen:
            self.events.say(
                "Not confirmed: the page had not been drawn yet. Press Enter again.", is_urgent=True
            )
            return
        labels = mosaic.page_labels()
        if not labels or self.labelling.save(lambda: self.grader.label(labels, mosaic.ledger)):
            for label in labels:
                self.grader.set_pending_mark(label.id, mosaic.ledger, None)
            if not mosaic.turn(1):
                mosaic.refresh()
                self.events.say(
                    "That was the last page. The Mosaic menu goes on to the marked ones."
                )

    def change_labels(self, make_change: Callable[[], Change | None]) -> Change | None:
        """Save a change that may concern any object, and have everything drawn again."""
        done = self.labelling.save(make_change)
        self.events.labels_changed.emit(None)
        return done

    def undo(self) -> None:
        self._travel(self.grader.undo, "undo")

    def redo(self) -> None:
        self._travel(self.grader.redo, "redo")

    def _travel(self, move: Callable[[], Change | None], verb: str) -> None:
        self.labelling.keep_comment()
        if self.labelling.draft is not None:  # it could not be saved, and moving would lose it
            return
        if change := self.change_labels(move):
            self.events.say(f"{verb.capitalize()}: {self._revisit(change)}")
        elif not self.labelling.save_problem:
            self.events.say(f"Nothing to {verb}.")

    def _revisit(self, change: Change) -> str:
        """Show the object or page that a change concerns, and return a phrase that describes it."""
        match change:
            case ImportChange():
                rest = "; what else it brought stays" if change.has_more else ""
                count = sum(len(part.after) for part in change.own)
                return f"{count:,} of your labels, from the import{rest}"
            case MarkChange():
                self.mosaic.show_object(change.id, change.ledger)
                return "a mark in the mosaic"
            case FitChange():
                self.mosaic.set_open(False)
                self._go_to_key(change.id, change.ledger)
                self.events.count_changed.emit()
                return f"the fit or the marks of {self.title}"
        if pass_number(change.ledger):  # a page comes back with its marks, ready to be corrected
            for each in change.after:
                if each.grade != REJECTED:
                    self.grader.set_pending_mark(each.id, change.ledger, each.grade)
            self.mosaic.show_object(change.after[0].id, change.ledger)
        elif len(change.after) == 1 and self._go_to_key(change.after[0].id, change.ledger):
            self.mosaic.set_open(False)
            if change.ledger == SETTLED:
                return f"your settlement of {self.title}"
            return f"{self.title} now has {self.label.grade or 'no grade'}"
        return f"{len(change.after):,} objects"

    # The analysis

    def change_settings(self, **changes: Any) -> None:
        """Change settings of the analysis for everyone, and compute the basis and the scores again."""
        self.grader.change_settings(**changes)
        self.scoring.restart()

    def learn_basis_anew(self) -> None:
        self.grader.change_settings(basis_from=())
        self.scoring.restart(new_basis=True)

    def analyse_band(self, band: str) -> None:
        self.grader.use_band(band)
        self.scoring.restart()
        self.events.say(f"Analysing {band}.")

    # The display

    def choose(self, **choices: Any) -> None:
        """Set fields of `Preferences`."""
        vars(self.preferences).update(choices)
        self.events.choices_changed.emit()

    def zoom_to(self, field_arcsec: float) -> None:
        self.preferences.field_arcsec = field_arcsec
        self.mosaic.refresh()

    def toggle_overlay(self, overlay: Overlay) -> None:
        self.overlay = None if self.overlay == overlay else overlay
        self.events.choices_changed.emit()

    def toggle_components(self) -> None:
        self.shows_components = self.modelling.is_on or not self.shows_components
        if self.modelling.is_on:  # they take the same place
            self.modelling.toggle()
        self.events.choices_changed.emit()

    def show_also(self, also: str) -> None:
        """Show another band by name, `COLOUR` or `ALL_BANDS`; or with "", the analysed band alone."""
        self.viewer.show_also(also)
        self.choose(in_colour=also == COLOUR)
