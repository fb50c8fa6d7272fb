"""Make thumbnails in the background, and keep the recent ones."""

from collections.abc import Iterator, Sequence

from PyQt6.QtCore import QObject, pyqtSignal

from lensview.gui.controllers.viewer import Viewer
from lensview.gui.jobs import Lane
from lensview.workflows.parallel.workers import in_chunks
from lensview.workflows.pipeline.thumbnails import Thumbnail, ThumbnailStyle, make_thumbnails
from lensview.workflows.team.grader import Grader

_MOST_KEPT = 600


class Thumbnails(QObject):
    arrived = pyqtSignal(list)  # of ids

    def __init__(self, parent: QObject, grader: Grader, viewer: Viewer) -> None:
        super().__init__(parent)
        self._grader, self._viewer = grader, viewer
        self._kept: dict[str, Thumbnail] = {}
        self.look = self._wanted_look()
        self.lane = Lane(viewer.pool, self)
        self.lane.ready.connect(self._receive)

    def __getitem__(self, name: str) -> Thumbnail:
        """One with no pixels, if it has not been made."""
        return self._kept.get(name) or Thumbnail(name)

    def missing(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if name not in self._kept]

    def follow_choices(self) -> None:
        """Forget them all if the kind, zoom, band or basis has changed."""
        if (look := self._wanted_look()) != self.look:
            self.look, self._kept = look, {}

    def make(self, names: Sequence[str]) -> None:
        """These, in place of whatever was being made."""
        look, objects = self.look, self._grader.survey.objects
        sources = [objects[objects.row_of[name]] for name in self.missing(names)]
        for name in self._kept.keys() & names:
            self._kept[name] = self._kept.pop(name)  # now the newest

        def job() -> Iterator[tuple[ThumbnailStyle, list[Thumbnail]]]:
            for chunk in in_chunks(sources, 6):
                yield look, make_thumbnails(chunk, look)

        if sources:
            self.lane.interrupt()
            self.lane.submit(job)

    def _wanted_look(self) -> ThumbnailStyle:
        preferences, band = self._grader.preferences, self._grader.survey.settings.band
        basis = None if preferences.mosaic_kind == "original" else self._viewer.basis
        return ThumbnailStyle(
            preferences.mosaic_kind, band, basis, self._viewer.typical, round(preferences.zoom, 2)
        )

    def _receive(self, made: tuple[ThumbnailStyle, list[Thumbnail]]) -> None:
        look, thumbnails = made
        if look == self.look:
            self._kept |= {each.id: each for each in thumbnails}
            for name in list(self._kept)[:-_MOST_KEPT]:
                del self._kept[name]
            self.arrived.emit([each.id for each in thumbnails])
