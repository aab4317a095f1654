"""Makes the holdout forecasts that a fishery's folds need and the warehouse lacks, and weighs the members by them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from flows.forecasting.data import FisheryData
from flows.forecasting.training import Attempt, Trainer, code_version
from models.blend import mixed
from models.folds import Fold, figures_of, issues_and_targets
from models.history import History
from models.holdouts import Holdout, holdouts_before
from models.interface import Forecast, Model
from models.registry import ENSEMBLE
from models.weights import Record, fit_weights, record_of
from validation.scores import REFERENCE
from warehouse.store.hashes import digest
from warehouse.store.holdouts import FIGURES, ROWS, keep_holdouts, stored_holdouts

FEWEST_PERIODS = 3  # of outcomes, before the ensemble's own holdout begins
RATES = pl.col("cpue", "cpue_p10", "cpue_p90")


class Span:
    """One holdout's forecasts, in `rows` as `warehouse.store.holdouts` has them. Periods count as in the history."""

    def __init__(self, data: FisheryData, holdout: Holdout, members: Mapping[str, Model]) -> None:
        self.data, self.holdout, self.members = data, holdout, members
        shared = (data.name, data.fishery, data.run.project.compute.seed, data.first_period)
        versions = {name: code_version(model) for name, model in members.items()}
        self.hashes = {
            model: {
                issue: digest(shared, model, versions.get(model, versions), known)
                for issue, known in self._fingerprints
            }
            for model in (*members, ENSEMBLE)
        }
        wanted = [each for hashes in self.hashes.values() for each in hashes.values()]
        self.rows = stored_holdouts(data.run.db, data.name, data.fishery, data.first_period, wanted)

    @cached_property
    def history(self) -> History:
        return self.data.standardised(self.holdout.history, [self.holdout.fit_issue, *self.holdout.fold])

    @cached_property
    def _fingerprints(self) -> list[tuple[int, str]]:
        return list(replace(self.holdout, history=self.history).fingerprints().items())

    def lacking(self, model: str) -> Fold:
        held = set(self.rows.filter(model=model)["issue"].unique())
        return {issue: targets for issue, targets in self.holdout.fold.items() if issue not in held}

    def start(self, trainer: Trainer) -> Callable[[], None]:
        """Returns a call that waits for the members' forecasts and takes them in."""
        folds = {model: fold for model in self.members if (fold := self.lacking(model))}
        fit_issue = self.holdout.fit_issue
        waits = {model: trainer.start(model, self.history, fit_issue, fold, "record") for model, fold in folds.items()}

        def finish() -> None:
            for model, wait in waits.items():
                self._take(model, folds[model], wait())

        return finish

    def add(self, model: str, rows: pl.DataFrame) -> None:
        rows = rows.with_columns(model=pl.lit(model), work_hash=pl.col("issue").replace_strict(self.hashes[model]))
        self.rows = pl.concat([self.rows, rows], how="diagonal_relaxed").cast(ROWS)

    def _take(self, model: str, fold: Fold, attempt: Attempt) -> None:
        figures = figures_of(attempt.done.forecast) if attempt.done else {}
        if figures and all(np.isfinite(values).all() for values in figures.values()):
            issues, targets = issues_and_targets(fold)
            row, cell = np.nonzero(self.history.catch.fished(targets))
            own = {name: figures[name][row, cell] for name in FIGURES if name in figures}
            self.add(model, pl.DataFrame({"issue": issues[row], "period": targets[row], "cell": cell} | own))


class Holdouts:
    """The spans behind some folds. Folds whose sources are equally late share them."""

    def __init__(self, data: FisheryData, folds: Sequence[Fold], members: Mapping[str, Model]) -> None:
        self._data = data
        needed = {min(fold): holdouts_before(min(fold), data.fishery.leads, data.history) for fold in folds}
        longest = {holdout.key: holdout for issue in sorted(needed) for holdout in needed[issue]}
        self._spans = {key: Span(data, holdout, members) for key, holdout in longest.items()}
        self._of_issue = {issue: [self._spans[each.key] for each in own] for issue, own in needed.items()}

    def __iter__(self) -> Iterator[Span]:
        return iter(self._spans.values())

    def record(self, issue: int, known: History) -> Record:
        """For the fold that starts at `issue`, from what it knows."""
        return self._record(self._of_issue[issue], known)

    def keep(self) -> None:
        """Stores a run's holdouts, and the ensemble's beside them."""
        data, catch = self._data, self._data.catches[self._data.own_catch]
        parts = []
        for span in self:
            for issue in span.lacking(ENSEMBLE):
                self._blend(span, issue)
            late = span.holdout.history.catch
            delay, fleet = data.calendar.months_in(late.hidden), catch.fleet_as_of(late, span.holdout.fit_issue)
            parts.append(span.rows.with_columns(catch_delay=delay, fleet_as_of=pl.lit(fleet, pl.Date)))
        if parts:
            keep_holdouts(data.run.db, data.name, data.fishery, data.first_period, pl.concat(parts), data.run.id)

    def _blend(self, span: Span, issue: int) -> None:
        """With the weights that the outcomes known at that issue would have given."""
        known = span.history.known_at(issue)
        record = self._record(list(self), known)
        rows, members = _side_by_side(span.rows.filter(issue=issue))
        if members and len(np.unique(record.period)) >= FEWEST_PERIODS:
            ages = known.catch_ages(rows["period"].to_numpy())
            blended = mixed(fit_weights(record, list(members)), members, ages)
            span.add(ENSEMBLE, rows.select("issue", "period", "cell", **figures_of(blended)))

    def _record(self, spans: Sequence[Span], known: History) -> Record:
        parts = [self._as_known(span, known) for span in spans if min(span.holdout.fold) < known.catch.end]
        rows, members = _side_by_side(pl.concat(parts or [pl.DataFrame(schema=ROWS | {"age": pl.Float64})]))
        return record_of(known, rows["period"].to_numpy(), rows["cell"].to_numpy(), rows["age"].to_numpy(), members)

    def _as_known(self, span: Span, known: History) -> pl.DataFrame:
        """The rows that have outcomes by then, for the average vessel of that time, and with the age of their catch."""
        late, cut = span.holdout.history, span.holdout.history.known_at(span.holdout.fit_issue).catch.end
        year = slice(max(cut - known.periods_per_year, 0), cut)
        power = np.nansum(known.catch.effort[year]) / np.nansum(self._data.history.catch.effort[year])
        rows = span.rows.filter(pl.col("period") < known.catch.end)
        return rows.with_columns(
            RATES / float(power),
            age=(pl.col("period") - pl.col("issue").replace_strict(span.holdout.newest_catch)).clip(1)
            * (12 / late.periods_per_year),
        )


def _side_by_side(rows: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, Forecast]]:
    """Climatology's rows, and each member's figures for them. It stands in for one that lacks under half."""
    key, members = ["issue", "period", "cell"], {}
    base = rows.filter(model=REFERENCE).sort(key)
    for (model,), own in rows.filter(pl.col("model") != ENSEMBLE).sort("model").group_by("model", maintain_order=True):
        if base.height and 2 * own.height >= base.height:
            given = [name for name in FIGURES if not own[name].has_nulls()]
            beside = base.select(key).join(own, key, "left", maintain_order="left")
            members[model] = Forecast(**{name: beside[name].fill_null(base[name]).to_numpy() for name in given})
    return base, members
