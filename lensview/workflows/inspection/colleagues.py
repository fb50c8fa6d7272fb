"""Everyone else's labels, kept up to date while the window is open."""

import threading
from concurrent.futures import Executor

from lensview.io.workspace.label_folder import LabelFolder, LabelRecord
from lensview.model.handwork import handwork_of
from lensview.model.labels.consensus import NO_VERDICT, Team, Verdict, verdicts_of
from lensview.model.labels.grades import Ledgers
from lensview.model.text import grader_key
from lensview.workflows.inspection.events import Events
from lensview.workflows.inspection.jobs import EventLoop, Lane
from lensview.workflows.team.grader import Grader
from lensview.workflows.team.reading import events_by_grader, team_of

_REFRESH_S = 15


class Colleagues:
    def __init__(self, grader: Grader, events: Events, loop: EventLoop, pool: Executor) -> None:
        self._grader = grader
        self._events = events
        self._loop = loop
        self._own_name = grader_key(grader.name)
        self._folder = LabelFolder(grader.workspace.labels, grader.survey.scheme)
        self._records: list[LabelRecord] = []
        self._reading = threading.Lock()
        self.others: dict[str, Ledgers] = {}
        self.lane = Lane(pool, loop, lambda _: events.colleagues_changed.emit())
        if not grader.preferences.is_blind:
            self._keep_reading()

    def team_on(self, name: str) -> Team:
        """Everyone's labels of one object, the grader's own included."""
        team = self.others | {self._own_name: self._grader.book.ledgers}
        return {
            grader: {
                ledger: {name: labels[name]} if name in labels else {}
                for ledger, labels in ledgers.items()
            }
            for grader, ledgers in team.items()
        }

    def verdict_on(self, name: str) -> Verdict:
        return verdicts_of(self.team_on(name), self._grader.survey.scheme).get(name, NO_VERDICT)

    def handwork_on(self, name: str) -> dict[str, str]:
        """What each grader has set by hand. Exports use everyone's."""
        return {work.grader: work.words for work in handwork_of(self.team_on(name)).get(name, ())}

    def refresh(self) -> None:
        self.lane.submit(lambda: [self.read()])

    def read(self) -> dict[str, Ledgers]:
        """Read the colleagues' files. An unreadable one is skipped, so that this grader can carry on."""
        with self._reading:
            paths = (path for path in self._folder.paths() if path != self._grader.label_file)
            records = [
                each for each in self._folder.records(paths) if each.grader != self._own_name
            ]
            if [id(each.events) for each in records] != [id(each.events) for each in self._records]:
                self._records = records
                self.others = team_of(events_by_grader(records, self._grader.registry, None))
            return self.others

    def _keep_reading(self) -> None:
        self.refresh()
        self._loop.later(_REFRESH_S, self._keep_reading)
