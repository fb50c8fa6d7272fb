"""Everything that is known of each object, as columns that are built when they are asked for."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from lensview.io.tables.positions import positions
from lensview.io.tables.reading import read_table
from lensview.io.workspace import score_files
from lensview.io.workspace.model_list import read_modelled
from lensview.model.arrays import Ints, Mask
from lensview.model.catalogue import Catalogue, plain
from lensview.model.column_notes import Note
from lensview.model.errors import LensviewError
from lensview.model.flags import flag_texts
from lensview.model.handwork import Works, handwork_of, pooled
from lensview.model.labels.consensus import Team, Verdict, verdicts_of
from lensview.model.labels.grades import GRADES, Ledgers, last_marks
from lensview.model.lens_table import SHARED
from lensview.model.results import COLUMNS, WORDS, ResultTable, words_in
from lensview.model.selection import Condition, select
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.lens_models import LensModels
from lensview.workflows.survey.inputs import Joined
from lensview.workflows.survey.matching import Matcher, rows_by_id
from lensview.workflows.survey.survey import Survey

TEXT = np.dtypes.StringDType()
# Of a catalogue that is matched by position.
OWN_NAME, SEPARATION = "catalogue_name", "separation"
_MOST_KNOWN = 4000  # each one's stamp is read for its position
_NAMESAKE_ARCSEC = 60  # an entry with an object's id that lies further off is another object
_OF_A_MATCH = {OWN_NAME: "Its name in {}", SEPARATION: "Its separation, from {}"}
_OWN = ("grade", "tags", "comment", "mosaic")
_TEAM = {
    "consensus": "grade",
    "mean_vote": "mean",
    "spread": "spread",
    "disputed": "disputed",
    "agreement": "agreement",
    "settled": "settled",
}


def is_built_in(name: str) -> bool:
    return plain(name) in map(
        plain,
        (
            "id",
            "status",
            "votes",
            "learned",
            "cluster",
            "fingerprint",
            "flags",
            *WORDS,
            "in_basis",
            "band",
            "handwork",
            "by_hand",
            *_OWN,
            *_TEAM,
            *COLUMNS,
        ),
    )


def joined_tables(survey: Survey, workers: Workers | None = None) -> list[Joined]:
    """The tables that came with the stamps, and last the one that the settings name."""
    tables = list(survey.tables)
    if survey.settings.catalogue:
        table = read_table(Path(survey.settings.catalogue))
        matcher = Matcher(survey.objects, workers or Workers(1))
        rows = matcher.rows_of(table, spot_check=True)
        is_by_id = table.id_column and (rows == rows_by_id(survey.objects, table.ids())).all()
        # A table that has only a few of the objects, among others, is a list of known ones.
        is_other_list = (rows < 0).any() and 2 * np.count_nonzero(rows >= 0) < min(
            len(survey), _MOST_KNOWN
        )
        if is_other_list or not is_by_id:
            with suppress(LensviewError):  # it has no positions, or none that can be read
                apart = matcher.separations(rows, *positions(table), spot_check=False)
                rows = np.where(apart > _NAMESAKE_ARCSEC, -1, rows)
                table = _with_separations(table, apart)
        tables.append((rows, table))
    return tables


def _with_separations(table: Catalogue, apart_arcsec: np.ndarray) -> Catalogue:
    named = table.find("name objectname designation") or table.id_column
    own = {OWN_NAME: np.array(table.text(named), TEXT)} if named else {}
    theirs = {f"catalogue_{n}" if n == SEPARATION else n: v for n, v in table.columns.items()}
    columns = own | {SEPARATION: apart_arcsec.round(2)} | theirs
    return replace(table, columns=columns, units=table.units | {SEPARATION: "arcsec"})


def match_report(survey: Survey, tables: Sequence[Joined]) -> str:
    """A phrase on the catalogue among `joined_tables`; empty if there is none."""
    if not survey.settings.catalogue:
        return ""
    rows, table = tables[-1]
    return f"{len(np.unique(rows[rows >= 0]))} of the objects are in {Path(table.origin).name}"


def placed_scores(
    stored: Mapping[str, score_files.Score], survey: Survey, workers: Workers
) -> dict[str, score_files.Score]:
    """Imported scores, under the ids that their pixels have now."""
    ids = survey.registry.place({name: pixels for name, (_, pixels) in stored.items()}, workers)
    staying = {name: score for name, score in stored.items() if name not in ids}
    return staying | {own: stored[name] for name, own in ids.items()}


def has_models(survey: Survey, works: Works) -> bool:
    """Whether any object has been given a lens model, or a hint for one."""
    hints = (work.lens for own in works.values() for work in own)
    return bool(survey.workspace and (read_modelled(survey.workspace) or any(hints)))


class ObjectColumns:
    """Columns by name. "grade" comes from the ledgers `own`; `team` is called only when needed.

    `run` does work that may take a while. `scope` are the rows whose lens models are wanted.
    """

    def __init__(
        self,
        survey: Survey,
        results: ResultTable,
        own: Ledgers,
        team: Callable[[], Team],
        tables: Sequence[Joined],
        run: Callable[[Callable[[Workers], Any]], Any],
        models: Callable[[Ints], LensModels] | None,
    ) -> None:
        self._run = run
        self._models = models
        self._fitted: tuple[Ints, dict[str, np.ndarray]] | None = None
        self.scope: Ints | None = None
        self._survey = survey
        self._own = own
        self._team = team
        self.tables = tables
        self._makers: dict[str, Callable[[], np.ndarray]] = {
            "id": lambda: np.array(survey.ids, TEXT)
        }
        self._makers |= {name: partial(results.values.__getitem__, name) for name in COLUMNS}
        self._makers["flags"] = lambda: flag_texts(results.values["flags"]).astype(TEXT)
        self._makers |= {
            name: lambda name=name: words_in(results.values, name).astype(TEXT)
            for name in WORDS  # type: ignore[misc]
        }
        self._makers["band"] = lambda: results.bands.astype(TEXT)
        self._makers |= {name: partial(self._of_own, name) for name in _OWN}
        self._makers |= {
            name: partial(self._of_team, attribute) for name, attribute in _TEAM.items()
        }
        self._makers["votes"] = lambda: self.spread_out(
            {n: len(v.votes) for n, v in self.verdicts.items()}, 0.0
        )
        self._makers["by_hand"] = lambda: self.spread_out(
            {name: pooled(works).words for name, works in handwork_of(self._team()).items()}, ""
        )
        self.extra_names: list[str] = []
        self.notes: dict[str, Note] = {}  # on the columns that come from outside
        for name, column in SHARED.items() if models else ():
            self.add(name, partial(self._of_models, column))
        for name in score_files.score_names(survey.workspace.scores) if survey.workspace else ():
            self.add(name, partial(self._of_scores, name))
            self.notes[name] = Note("An imported score")
        homes = {
            name: table for _, table in tables for name in table.columns if name != table.id_column
        }
        for name, table in homes.items():
            shown = f"catalogue_{name}" if is_built_in(name) else name
            self.add(shown, partial(self._of_tables, name, tables))
            description = _OF_A_MATCH.get(name, "From {}").format(Path(table.origin).name)
            self.notes[shown] = Note(description, table.units.get(name, ""))

    @property
    def names(self) -> list[str]:
        return list(self._makers)

    def add_built_in(self, name: str, make: Callable[[], np.ndarray]) -> None:
        self._makers[name] = make

    def add(self, name: str, make: Callable[[], np.ndarray]) -> None:
        self._makers[name] = make
        self.extra_names.append(name)

    def resolve(self, name: str) -> str:
        """A column's exact name, given any spelling of it. "tag" also finds "tags"."""
        listing = Catalogue("the list", dict.fromkeys(self._makers, np.zeros(0)), {})
        return listing.require([name, f"{name}s"], name)

    def __getitem__(self, name: str) -> np.ndarray:
        return self._makers[self.resolve(name)]()

    def meeting(self, conditions: Sequence[Condition]) -> Mask:
        kept = np.ones(len(self._survey), bool)
        for condition in conditions:
            name = self.resolve(condition.column)
            table = Catalogue("the list", {name: self[name]}, {})
            is_choice = condition.relation in ("=", "!=") and condition.value
            if name == "tags" and is_choice:
                tagged = [
                    select(table, [Condition(name, "~", tag)])[0]
                    for tag in condition.value.split(",")
                ]
                kept &= np.any(tagged, axis=0) == (condition.relation == "=")
            elif name in ("flags", "fit_verdict") and is_choice:
                wanted = {plain(word) for word in condition.value.split(",")}
                texts, inverse = np.unique(self[name], return_inverse=True)
                has_one = [
                    not wanted.isdisjoint(map(plain, text.split(","))) for text in texts.tolist()
                ]
                kept &= np.array(has_one, bool)[inverse] == (condition.relation == "=")
            else:
                kept &= Condition(name, condition.relation, condition.value).holds(table)
        return kept

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        return verdicts_of(self._team(), self._survey.scheme)

    def spread_out(self, values: Mapping[str, Any], missing: Any) -> np.ndarray:
        """A column from values by id."""
        count = len(self._survey)
        column = np.zeros(count, TEXT) if missing == "" else np.full(count, missing, float)
        rows = self._survey.objects.rows_named(values)
        column[list(rows.values())] = [values[name] for name in rows]
        return column

    def _of_own(self, name: str) -> np.ndarray:
        labels, attribute = (
            (last_marks(self._own), "grade") if name == "mosaic" else (self._own[GRADES], name)
        )
        return self.spread_out(
            {key: getattr(label, attribute) for key, label in labels.items()}, ""
        )

    def _of_team(self, attribute: str) -> np.ndarray:
        values = {name: getattr(verdict, attribute) for name, verdict in self.verdicts.items()}
        return self.spread_out(values, "" if attribute in ("grade", "settled") else np.nan)

    def _of_models(self, name: str) -> np.ndarray:
        assert self._models
        rows = np.arange(len(self._survey)) if self.scope is None else self.scope
        if self._fitted is None or not np.isin(rows, self._fitted[0]).all():
            self._fitted = rows, self._models(rows).columns(rows)
        rows, columns = self._fitted
        is_number = columns[name].dtype.kind == "f"
        column = (
            self.spread_out({}, np.nan).astype(np.float32) if is_number else self.spread_out({}, "")
        )
        column[rows] = columns[name]
        return column

    def _of_scores(self, name: str) -> np.ndarray:
        assert self._survey.workspace
        stored = score_files.read_scores(self._survey.workspace.scores, name)
        scores = self._run(partial(placed_scores, stored, self._survey))
        return self.spread_out({own: value for own, (value, _) in scores.items()}, np.nan)

    def _of_tables(self, name: str, tables: Sequence[Joined]) -> np.ndarray:
        parts = [(rows, table.typed(name)) for rows, table in tables if name in table.columns]
        is_numeric = all(values.dtype.kind == "f" for _, values in parts)
        column = self.spread_out({}, np.nan if is_numeric else "")
        for rows, values in parts:
            column[rows[rows >= 0]] = values[rows >= 0]
        return column


def sort_keys(column: np.ndarray, ranks: Mapping[str, int]) -> np.ndarray:
    """Numbers that sort a column; NaN for an empty cell. Grades go by their `ranks`."""
    if column.dtype.kind == "f":
        return column
    keys = np.full(len(column), np.nan)
    filled = np.flatnonzero(column != "")
    texts = column[filled].tolist()
    keys[filled[sorted(range(len(texts)), key=texts.__getitem__)]] = np.arange(len(texts))
    if len(distinct := set(texts)) < len(texts) or distinct <= ranks.keys():
        place = {
            text: n
            for n, text in enumerate(sorted(distinct, key=lambda t: (ranks.get(t, len(ranks)), t)))
        }
        keys[filled] = [place[text] for text in texts]
    return keys
