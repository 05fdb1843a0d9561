"""Trains fairer networks at several strengths, and measures them beside the user's model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.charts import MOST_SERIES, Chart, Ink, Listing, Plot, Series
from trepan.engine.arrays import Flags, Floats
from trepan.errors import TrepanError
from trepan.evaluation.grouping import grouped
from trepan.evaluation.shares import Estimate, Share, decimal_text, percent, points, ratio_of
from trepan.explain.results import Group
from trepan.progress import Progress
from trepan.readable.fair import FairTrainer
from trepan.study.groups import right_answers
from trepan.study.growth import held_back_of, live_for
from trepan.study.inputs import Inputs
from trepan.study.model import LoadedModel, aimed_at, with_network
from trepan.study.second_model import ChangedAnswers, cut_like
from trepan.study.table import FIXED_SEED, LoadedTable
from trepan.study.target import Target
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Value
from trepan.tree.names import Names, class_text, column_text
from trepan.tree.nodes import FEW_REAL_ROWS
from trepan.wording import listed

STRENGTHS = (0, 0.1, 0.3, 1, 3)
ONE_MEANING = (
    "Equal rates are one meaning of fair, and equal errors another. Where the groups' labels "
    "differ, a useful model cannot have both."
)
_NEEDS_LABEL = (
    "A fairer network learns from the label, and needs one that holds the model's own classes, "
    "with at most one cut-off. Choose it under Label."
)
_FLATTERED = "A loaded model may have been trained on these rows, which would flatter it."
_SCORE_STEPS = np.linspace(0, 1, 101)


@dataclass(frozen=True, eq=False)
class ScoredModel:
    """The user's model or one network, with its answers for the held-back rows."""

    name: str
    answers: NDArray[Any]
    """In the words of the user's model."""
    scores: dict[Value, Floats]
    """For each of those answers, its probability, where the model gives one."""
    network: LoadedModel | None = None


@dataclass(frozen=True, eq=False)
class FairerNetworks:
    """The user's model, and a network at each of `STRENGTHS`, on the same held-back rows."""

    table: LoadedTable
    label: str
    model: ScoredModel
    networks: tuple[ScoredModel, ...]
    right: NDArray[Any]
    """The answer that the label calls for in each row, or None."""
    groups: dict[str, list[tuple[Group, Flags]]]
    """For each protected column, its groups that are large enough to judge, with their rows."""
    words: dict[Value, Value]
    """The user's model's word for each answer of the networks."""
    source: str

    def own_word(self, answer: Value | None, model: LoadedModel) -> Value | None:
        """Return an answer of `model`, which may by now be one of the networks, as it is here."""
        is_own = any(each.network and model.answers_as(each.network) for each in self.networks)
        return self.words.get(answer) if is_own and answer is not None else answer

    def accuracy(self, model: ScoredModel) -> Share:
        """Return the share of the labelled rows that it has right."""
        return Share.of((model.answers == self.right)[pd.notna(self.right)])

    def ratio(self, model: ScoredModel, favourable: Value) -> Estimate | None:
        """Return the lowest of any group's rate over the best of its column. None if all are 0."""
        ratios = []
        for groups in self.groups.values():
            rates = [Share.of(model.answers[rows] == favourable) for _, rows in groups]
            low, *_, high = sorted(rates, key=lambda rate: rate.value)
            ratios += [ratio_of(low, high)] if high.count else []
        return min(ratios, key=lambda ratio: ratio.value, default=None)

    def finding(self, chosen: ScoredModel, favourable: Value, names: Names) -> str:
        """Return what the chosen network does to the ratio and the accuracy, in a few words."""
        before, after = (self.ratio(each, favourable) for each in (self.model, chosen))
        if not (before and after):
            return f"{(chosen if before else self.model).name} gives no group the favourable answer"
        cost = self.accuracy(self.model).value - self.accuracy(chosen).value
        price = f"for {points(cost)} of accuracy" if cost > 0 else "at no cost in accuracy"
        was, now = f"{before.value:.2f}", f"{after.value:.2f}"
        if now <= was:
            price = "which is no fairer"
        elif (chosen.answers == favourable).all():
            price = "by giving everyone one answer"
        elif after.value <= before.high:
            price = "which may be chance"
        columns = listed(column_text(name, names) for name in self.groups)
        return f"{chosen.name} takes the ratio for {columns} from {was} to {now}, {price}"

    def _hidden(self, chosen: ScoredModel, favourable: Value, names: Names) -> str:
        """What the ratio and the accuracy would hide."""
        was, now = (Share.of(each.answers == favourable).value for each in (self.model, chosen))
        answer = class_text(favourable, names)
        said = f"The rates are of {answer}, which {percent(was)} of all rows get before, "
        said += f"and {percent(now)} after."
        own, plain = map(self.accuracy, (self.model, self.networks[0]))
        if own.interval[0] > plain.interval[1]:
            why = ", perhaps because the model has seen these rows" * (_FLATTERED in self.source)
            gap = points(own.value - plain.value)
            said += f" A network is {gap} behind before any remedy{why}."
        return said

    def charts(self, chosen: ScoredModel, favourable: Value, names: Names) -> list[Chart]:
        """Return the trade-off, each group's errors, and the scores before and after."""
        before = self.model if favourable in self.model.scores else self.networks[0]
        scored = (each for each in (before, chosen) if favourable in each.scores)
        charts = [
            self._trade_off(chosen, favourable, names),
            self._errors(chosen, favourable, names),
            *(self._scores(each, each is chosen, favourable, names) for each in scored),
        ]
        return [replace(chart, source=self.source) for chart in charts]

    def _trade_off(self, chosen: ScoredModel, favourable: Value, names: Names) -> Chart:
        everyone = (self.model, *self.networks)
        ratios = {each: self.ratio(each, favourable) for each in everyone}
        at = {c: (ratio.value, self.accuracy(c).value) for c, ratio in ratios.items() if ratio}

        def dots(name: str, some: Sequence[ScoredModel], ink: Ink) -> Series:
            return Series(name, tuple(at[each] for each in some if each in at), ink, False)

        # Without the interval, the axis would stretch mere noise across the page.
        own, height = ratios[self.model], self.accuracy(self.model).value
        interval = ((own.low, height), (min(own.high, 1), height)) if own else ()
        series = (
            dots(self.model.name, everyone[:1], Ink.OPPOSITE),
            Series("Its ratio's 95% interval", interval, Ink.OPPOSITE),
            dots(self.networks[0].name, self.networks[:1], Ink.QUIET),
            dots("Fairer networks", self.networks[1:], Ink.MAIN),
            Series("", tuple(sorted(dots("", self.networks, Ink.MAIN).points)), Ink.MAIN),
        )
        mark = (at[chosen][0], chosen.name) if chosen in at else None
        x_name = "Worst-treated group's rate, over the best-treated one's"
        rows = tuple(
            (each.name, decimal_text(ratio) if ratio else "–", self.accuracy(each).text)
            for each, ratio in ratios.items()
        )
        return Chart(
            "What do equal rates cost?",
            f"{self.finding(chosen, favourable, names)}. {self._hidden(chosen, favourable, names)}",
            "Correct",
            is_amount=True,
            plot=Plot(x_name, tuple(s for s in series if s.points), False, mark=mark)
            if at
            else None,
            listing=Listing(("Model", "Ratio (95%)", "Correct (95%)"), rows),
        )

    def _errors(self, chosen: ScoredModel, favourable: Value, names: Names) -> Chart:
        deserving = self.right == favourable
        others = pd.notna(self.right) & ~deserving

        def change(rows: Flags, *, given: bool) -> str:
            flags = ((c.answers[rows] == favourable) == given for c in (self.model, chosen))
            shares = (percent(Share.of(each).value) for each in flags)
            return f"{' → '.join(shares)} of {rows.sum():,}" if rows.any() else "–"

        lines = tuple(
            (
                group.text(names),
                change(rows, given=True),
                change(rows & deserving, given=False),
                change(rows & others, given=True),
            )
            for groups in self.groups.values()
            for group, rows in groups
        )
        answer = class_text(favourable, names)
        sentence = (
            f"{ONE_MEANING} Each cell goes from {self.model.name} to {chosen.name.lower()}. "
            f"Wrongly declined is of the rows whose label calls for {answer}, and wrongly "
            "approved of the rest."
        )
        titles = ("Group", f"Get {answer}", "Wrongly declined", "Wrongly approved")
        listing = Listing(titles, lines)
        return Chart("What happens to each group's errors?", sentence, "", listing=listing)

    def _scores(self, who: ScoredModel, is_after: bool, favourable: Value, names: Names) -> Chart:
        """The groups of the first column. The two that are furthest apart before have colours."""
        scores, before = who.scores[favourable], self.model.answers == favourable
        groups = sorted(next(iter(self.groups.values())), key=lambda g: before[g[1]].mean())
        series, means = [], []
        inks = Ink.OPPOSITE, Ink.MAIN, *[Ink.QUIET] * (MOST_SERIES - 2)
        for (group, rows), ink in zip([groups[0], *groups[:0:-1]], inks, strict=False):
            reaching = (scores[rows, None] >= _SCORE_STEPS).mean(axis=0)
            curve = tuple(zip(_SCORE_STEPS.tolist(), reaching.tolist(), strict=True))
            series.append(Series(group.text(names) * (ink is not Ink.QUIET), curve, ink))
            means.append(group.with_figure(percent(scores[rows].mean()), names))
        return Chart(
            f"Scores {'after' if is_after else 'before'}: {who.name}",
            f"The mean score is {means[0]}, and {means[1]}. Where the curves meet, a cut-off gives "
            f"equal rates.{' Grey lines are other groups.' * (len(series) > 2)}",
            "Share of the group with at least this score",
            plot=Plot(f"Score for {class_text(favourable, names)}", tuple(series)),
        )


def fairer_networks(
    inputs: Inputs, protected: Sequence[str], method: str, progress: Progress
) -> FairerNetworks:
    """Train on the label and on the model's columns, but the protected, at each of `STRENGTHS`."""
    live = live_for(Inputs(inputs.table, inputs.label, inputs.model), progress)
    table, model, label, right = live.table, live.model, live.label, right_answers(live)
    if right is None or label is None or model.quantity or model.estimator.gives_number:
        raise TrepanError(_NEEDS_LABEL)
    if label in protected:
        raise TrepanError(f'"{label}" is the label. Choose another column to protect.')
    columns, held = [_described(inputs, name) for name in protected], table.held_back_rows()
    rows = table.frame.iloc[table.used]
    read = [inputs.columns[name] for name in dict.fromkeys(model.model.columns)]
    trainer = FairTrainer(rows, rows[label], read, columns, FIXED_SEED, progress)
    groups = {column.name: _judged(column, held[column.name]) for column in columns}

    words: dict[Value, Value] = {}

    def network(done: int, strength: float) -> ScoredModel:
        def report(activity: str, share: float | None) -> None:
            progress(activity, (done + (share or 0)) / len(STRENGTHS))

        trained = trainer.network(method, strength, report)
        loaded = with_network(trained, label, Target(), table, label, report)
        loaded = aimed_at(cut_like(model, loaded), loaded, table, label, report)
        name = f"Strength {strength:g}" if strength else "Column left out"
        words.update(ChangedAnswers(model, loaded).pairs)
        return replace(_scored(name, loaded, held, words, report), network=loaded)

    own = _scored(model.name, model, held, {}, progress)
    networks = tuple(network(*each) for each in enumerate(STRENGTHS))
    source = (
        f'Networks for "{label}", trained with the {method} remedy, against {model.name} on the '
        f"{len(held):,} held-back rows of {table.name}. Groups with under {FEW_REAL_ROWS} of those "
        "are not judged."
    )
    if not (model.network or model.is_recorded):
        source += f" {_FLATTERED}"
    return FairerNetworks(table, label, own, networks, right, groups, words, source)


def _described(inputs: Inputs, name: str) -> Column:
    """A protected column is often one that the user has set to be ignored."""
    assert inputs.table
    if (column := inputs.columns[name]).kind is not Kind.IGNORED:
        return column
    is_number = inputs.table.frame[name].dtype.kind in "iuf"
    return Column(name, Kind.NUMBER if is_number else Kind.CATEGORY)


def _judged(column: Column, cells: "pd.Series[Any]") -> list[tuple[Group, Flags]]:
    member, definitions = grouped(column, cells)
    groups = [(Group(each, ()), member == at) for at, each in enumerate(definitions)]
    if len(large := [each for each in groups if each[1].sum() >= FEW_REAL_ROWS]) < 2:
        raise TrepanError(
            f'Among the held-back rows, "{column.name}" does not make two groups of at least '
            f"{FEW_REAL_ROWS} rows, so no ratio could be trusted. Use more rows, or another column."
        )
    return large


def _scored(
    name: str, model: LoadedModel, rows: pd.DataFrame, words: dict[Value, Value], progress: Progress
) -> ScoredModel:
    """`words` has the first model's word for each of this one's answers."""
    found = held_back_of(rows, None, model, progress)
    scores = dict(found.probabilities)
    if model.bands and model.scored_class in scores:
        above = scores[model.scored_class]
        scores = dict(zip(model.classes, (1 - above, above), strict=True))
    answers = np.array([words.get(each, each) for each in found.model_answers.tolist()], object)
    return ScoredModel(name, answers, {words.get(key, key): each for key, each in scores.items()})
