"""The overall table: learners meet head to head on every instance. See docs/ranking.md."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mrfbench.report.statistics import Floats, Integers, is_ahead
from mrfbench.report.trials import Trials, commonest, independent_units, prepare

SIZE_HINTS = {"width", "min_weight", "magnitudes"}
GROUPS = {
    "standard": "",
    "hinted": "Ranked apart: told the weights' size",
    "other data": "Not ranked: run on other data",
    "other machine": "Not ranked: timed on another machine",
    "no result": "Not ranked: no result",
}
RANKED_GROUPS = ("standard", "hinted")


def leaderboard(
    results: pd.DataFrame, score: str = "rel_error", *, higher_is_better: bool | None = None
) -> pd.DataFrame:
    """Rank the learners by a score, or by any numeric column: a row a learner, best first.

    A learner's `rank` is 1 plus the number of learners in its `group` that beat it on the same
    instances by more than chance allows; a trial that failed, was skipped or is absent loses.
    In a column of your own lower numbers, or True, are better, unless `higher_is_better` is given.
    """
    trials = Trials.of(prepare(results), score, higher_is_better)
    trials.refuse_unmeasured()
    return Ranking(trials).public_table()


@dataclass(frozen=True)
class Ranking:
    trials: Trials

    @cached_property
    def learners(self) -> list[str]:
        return sorted(self.trials.everything["learner"].unique())

    @cached_property
    def instances(self) -> pd.DataFrame:
        return self.trials.rows.drop_duplicates("instance")

    def _spread(self, values: Floats | Integers, absent: float) -> Floats:
        """Lay out a value for each trial as learners × instances."""
        rows = self.trials.rows
        matrix = np.full((len(self.learners), len(self.instances)), absent, float)
        learner = pd.Index(self.learners).get_indexer(pd.Index(rows["learner"]))
        matrix[learner, pd.factorize(rows["instance"])[0]] = values
        return matrix

    @cached_property
    def losses(self) -> Floats:
        return self._spread(self.trials.rows["loss"].to_numpy(), np.inf)

    @cached_property
    def data(self) -> Floats:
        """A number for the data that each trial saw; NaN if it has no score."""
        rows = self.trials.rows
        numbers = pd.factorize(rows["data_hash"], sort=True)[0]
        return self._spread(np.where(rows["scored"], numbers, np.nan), np.nan)

    def unpaired(self, learner: int) -> NDArray[np.bool_]:
        """Where each learner saw other data than this one did."""
        differs: NDArray[np.bool_] = np.abs(self.data - self.data[learner]) > 0
        return differs

    def leads(self, learner: int) -> Integers:
        """Against each learner on each instance: 1 for a win, −1 for a loss, else 0."""
        own = self.losses[learner]
        leads = (own < self.losses).astype(np.int64) - (own > self.losses)
        return np.where(self.unpaired(learner), 0, leads)

    @cached_property
    def strays(self) -> NDArray[np.bool_]:
        """The trials whose data is not what most learners saw on that instance."""
        sharing = np.array([(self.data == own).sum(axis=0) for own in self.data])
        usual = self.data[sharing.argmax(axis=0), np.arange(sharing.shape[1])]
        return np.asarray(np.abs(self.data - usual) > 0)

    @cached_property
    def _facts(self) -> pd.DataFrame:
        """What does not depend on the rivals' scores."""
        scored = (~np.isnan(self.data)).sum(axis=1)
        facts = []
        for index, (_, rows) in enumerate(self.trials.everything.groupby("learner")):
            done = rows[rows["outcome"] == "ok"]
            taken = rows["hints"][rows["outcome"] != "skipped"].unique()
            hints = {hint.strip() for text in taken for hint in text.split(",")} - {""}
            machine = commonest(done["machine"])
            if self.trials.score.timing and len(done) and machine != self.trials.machine:
                group = "other machine"
            elif not scored[index]:
                group = "no result"
            elif 2 * self.strays[index].sum() > scored[index]:
                group = "other data"
            else:
                group = "hinted" if hints & SIZE_HINTS else "standard"
            times = done["seconds"][done["machine"] == machine].dropna()
            outcomes = rows["outcome"].value_counts()
            facts.append(
                {"group": group, "hints": ",".join(sorted(hints)), "trials": len(rows)}
                | {name: outcomes.get(name, 0) for name in ("failed", "skipped", "no_data")}
                | {"seconds": times.median(), "timed": len(times), "machine": machine}
            )
        return pd.DataFrame(facts).assign(learner=self.learners)

    def _summaries(self) -> Floats:
        """The median of the cells' medians, or the mean rate. An absent trial is the worst."""
        if self.instances.empty:
            return np.full(len(self.learners), np.nan)
        cell = pd.factorize(self.instances["cell"])[0]
        groups = np.arange(len(self.learners))[:, None] * (cell.max() + 1) + cell
        middles = self.trials.summarise(self.losses.ravel(), groups.ravel())[0]
        values = middles.reshape(len(self.learners), -1)
        if self.trials.score.yes_no:
            # An exact sum rounds alike on every machine.
            return np.array([math.fsum(rates) / len(rates) for rates in values])
        return np.asarray(np.median(values, axis=1))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a learner, best first. The score's summary is the column `value`."""
        table, count = self._facts, len(self.learners)
        group, ranked = table["group"].to_numpy(), table["group"].isin(RANKED_GROUPS).to_numpy()
        rivals = (group[:, None] == group) & ranked & ~np.eye(count, dtype=bool)
        units = independent_units(self.instances)[0]
        beats, wins = np.zeros((count, count), bool), np.full(count, np.nan)
        for one in np.flatnonzero(ranked).tolist():
            leads = self.leads(one)
            beats[one, rivals[one]] = is_ahead(leads[rivals[one]], units, rivals[one].sum())
            if contests := (ranked.sum() - 1) * leads.shape[1]:
                wins[one] = (1 + leads[ranked].sum() / contests) / 2
        ties = rivals & ~beats & ~beats.T
        rank = np.where(ranked, 1 + beats.sum(axis=0), ranked.sum() + 1)
        took_part = self.trials.rows.query("scored or outcome != 'ok'")["learner"].value_counts()
        table = table.assign(
            rank=rank,
            worst_rank=rank + ties.sum(axis=1),
            value=np.where(table["group"] == "other machine", np.nan, self._summaries()),
            wins=wins,
            missing=len(self.instances) - took_part.reindex(self.learners, fill_value=0).to_numpy(),
            tied_with=pd.Series([tuple(compress(self.learners, row)) for row in ties]),
        )
        # By the middle of the range, so that merely being hard to place does not lift a learner.
        middle = rank + ties.sum(axis=1) / 2
        order = np.lexsort(np.array([-wins, middle, [list(GROUPS).index(name) for name in group]]))
        columns = ["learner", "rank", "worst_rank", "group", "hints", "value", "wins", "trials"]
        columns += ["failed", "skipped", "missing", "no_data", "seconds", "timed", "machine"]
        return table.iloc[order][[*columns, "tied_with"]].reset_index(drop=True)

    @cached_property
    def groups(self) -> dict[str, str]:
        """Each learner's group, best first."""
        return dict(zip(self.table["learner"], self.table["group"], strict=True))

    @property
    def scorers(self) -> list[str]:
        """The learners that have scores to show, best first."""
        empty = ("no result", "other machine")
        return [learner for learner, group in self.groups.items() if group not in empty]

    def public_table(self) -> pd.DataFrame:
        """The table with its summary named after the score, as `seconds` or `rel_error`."""
        name = self.trials.name
        table = self.table.drop(columns="seconds") if name == "seconds" else self.table
        return table.rename(columns={"value": name if name not in table else "value"})
