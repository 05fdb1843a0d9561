"""The search among preparations: one choice is changed at a time, for as long as that helps."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, cycle
from typing import Any, NamedTuple

import numpy as np

from trepan.models.column_stats import (
    ALPHABETICAL,
    APPEARANCE,
    BY_RATE,
    RULES,
    SCALINGS,
    STORED,
    STORED_RULES,
    ColumnStats,
)
from trepan.models.evidence import KNOWS_LABEL, NOTABLE_GAP, PreparationTrial, TrainingEvidence
from trepan.models.feeds import (
    MOST_CODES_STORED,
    RECONSTRUCTED,
    SET_BY_USER,
    Codes,
    Feed,
    Fill,
    Scaling,
    with_feeds,
)
from trepan.models.matching import Layout
from trepan.models.values import meaning
from trepan.wording import counted

MARGIN = 5.0
"""The difference in cost that is decisive."""
FIGURES_TOPIC = "the exact scaling of"
"""How the topics start whose candidates differ only slightly."""

_MOST_TRIALS = 400
_SHORTLIST, _MOST_TO_TUNE = 12, 30
_SCALING_COSTS = dict(zip(SCALINGS, (2.0, 3.0, 5.0), strict=True))
_EXCEPTION_COST = 4.0
_FOREIGN_COST = 15.0
# Codes that stand for an empty cell, where they are a column's lowest or highest value.
_GAP_CODES = (-1, -9, -99, -999, -9999, -99999, -999999, 99, 999, 9999, 99999, 999999)


class Candidate(NamedTuple):
    """One preparation that the search may try."""

    variant: int
    feeds: Layout
    cost: float = 0.0
    """How unusual its choice of columns and figures is."""
    words: str = ""
    """How it differs from the candidate that it was made from."""
    waste: float = 0.0
    """The cost of the saved parts that it leaves unused."""

    def having(self, feeds: Iterable[Feed], words: str, cost: float = 0.0) -> Candidate:
        """Return a copy with these feeds replaced, described by `words` and dearer by `cost`."""
        layout = with_feeds(self.feeds, feeds)
        return Candidate(self.variant, layout, self.cost + cost, words, self.waste)


Moves = Callable[[Candidate], Iterable[Candidate]]


class PreparationSearch:
    """Costs candidates by the evidence, and climbs from one to the best near it.

    `uses_label` is off until some candidate has shown that the model knows the label.
    """

    def __init__(self, evidence: TrainingEvidence, columns: ColumnStats) -> None:
        self.evidence, self.columns = evidence, columns
        # Behind a front, the traces speak of other numbers than the inputs.
        has_front = any(each.front for each in evidence.loaded.variants)
        columns.landmarks = {} if has_front else evidence.landmarks
        self.uses_label = False
        self.was_cut_short = False
        self._rates: dict[str | None, dict[Any, float]] = {}
        self._costs: dict[PreparationTrial, float] = {}

    @property
    def has_trials_left(self) -> bool:
        """Whether another climb may start."""
        return self.evidence.n_trials < _MOST_TRIALS

    def trial(self, candidate: Candidate) -> PreparationTrial:
        """Return the candidate's trial on the sampled rows."""
        return self.evidence.trial(candidate.variant, candidate.feeds)

    def changed(self, other: Candidate, ours: Candidate, gap: float = NOTABLE_GAP) -> float:
        """The share of the rows that `other` answers otherwise, or 0 if it does not run."""
        theirs, own = self.trial(other), self.trial(ours)
        if theirs.failure:
            return 0.0
        return float(own.differs(theirs.answers, own.answers, gap).mean())

    def try_label(self, candidates: Iterable[Candidate]) -> None:
        """Turn `uses_label` on if the model knows the label under any of these candidates."""
        if self.evidence.label is not None and not self.uses_label:
            trials = (trial for trial in map(self.trial, candidates) if not trial.failure)
            self.uses_label = any(trial.label_fit.gain > KNOWS_LABEL for trial in trials)

    def made_to_run(self, candidate: Candidate) -> Candidate:
        """Add as little as lets the model answer. If nothing does, add the codes alone."""
        attempts = []
        for fill in (False, True):
            feeds = (self.runnable(feed, fill=fill) for feed in candidate.feeds)
            attempt = candidate.having(feeds, candidate.words)
            respelt = (each._replace(cost=attempt.cost) for each in self.spellings(attempt))
            attempts += [attempt, *respelt]
        return next((each for each in attempts if not self.trial(each).failure), attempts[0])

    def cost(self, candidate: Candidate) -> float:
        """Return how badly the candidate fits all the evidence. Lower is likelier."""
        trial = self.trial(candidate)
        return self.quick_cost(candidate) + (trial.label_cost if self.uses_label else 0)

    def quick_cost(self, candidate: Candidate) -> float:
        """All that can be known without the model's answers."""
        trial = self.trial(candidate)
        if trial not in self._costs:
            has_front = self.evidence.loaded.variants[candidate.variant].front
            own = self.prior_cost(candidate.feeds) + self._against_scalers(candidate)
            self._costs[trial] = math.inf
            if not (has_front and trial.failure):
                foreign = _FOREIGN_COST * len(trial.foreign_inputs)
                self._costs[trial] = own + trial.trace_cost + foreign
        return candidate.cost + candidate.waste + self._costs[trial]

    def shortlist(self, candidates: Iterable[Candidate], most: int = _SHORTLIST) -> list[Candidate]:
        """Return the candidates that are worth the model's time, the cheapest first."""
        ranked = sorted(candidates, key=self.quick_cost)
        if ranked and self.evidence.can_measure_misfit:
            limit = self.quick_cost(ranked[0]) + 4 * MARGIN
            ranked = [each for each in ranked if self.quick_cost(each) <= limit][:most] or ranked
        return sorted(ranked, key=self.cost)

    def best(self, candidates: Iterable[Candidate]) -> Candidate | None:
        """The cheapest with which the model runs. Of equals, the first."""
        every = list(candidates)
        ranked = chain(self.shortlist(every), sorted(every, key=self.quick_cost))
        return next((each for each in ranked if not self.trial(each).failure), None)

    def climb(
        self, start: Candidate, *, may_scale: bool
    ) -> tuple[Candidate, dict[str, list[Candidate]]]:
        """The best candidate that single changes lead to, and its neighbours by their topic."""
        best, neighbours = start, dict[str, list[Candidate]]()
        topics, settled = list(self._topics(start, may_scale)), 0
        limit = self.evidence.n_trials + _MOST_TRIALS
        for topic, moves in cycle(topics):
            if settled == len(topics) or self.evidence.n_trials > limit:
                break
            others = {each.feeds: each for each in moves(best)} | {best.feeds: best}
            # Wrong codes can hide that the model knows the label.
            self.try_label(self.shortlist(others.values()))
            neighbours[topic] = [
                each for each in self.shortlist(others.values()) if each is not best
            ]
            cheaper = (each for each in neighbours[topic] if self.cost(each) < self.cost(best))
            better = next((each for each in cheaper if not self.trial(each).failure), None)
            best, settled = (better, 0) if better else (best, settled + 1)
        self.was_cut_short |= settled < len(topics) and not self._is_confirmed(best)
        return best, neighbours

    def _is_confirmed(self, candidate: Candidate) -> bool:
        """If so, only its nearest rivals need to be tried."""
        trial = self.trial(candidate)
        return not trial.foreign_inputs and trial.is_confirmed(self.uses_label, closely=True)

    def _topics(self, start: Candidate, may_scale: bool) -> Iterator[tuple[str, Moves]]:
        if may_scale:
            yield "the scaling", self.scalings
        yield "the codes", self.coding_rules
        yield "the filling of empty cells", self.fillings
        yield "which cells count as empty", self.missing_codes
        yield "the spelling of the cells", self.spellings
        firsts = {feed.column: feed.position for feed in reversed(start.feeds)}
        for feed in (feed for feed in start.feeds if not feed.indicator):
            yield f'the codes of "{feed.column}"', partial(self._codings, feed.position)
        for name, at in firsts.items():
            yield f'the empty cells of "{name}"', partial(self._fills, at)
        for feed in start.feeds if may_scale else ():
            yield f'{FIGURES_TOPIC} "{feed.column}"', partial(self._figures, feed.position)
        for feed in start.feeds if may_scale else ():
            yield f'the units of "{feed.column}"', partial(self._units, feed.position)
        for feed in start.feeds:
            if feed.source == RECONSTRUCTED:
                yield f"the column behind {feed.title}", partial(self._other_columns, feed.position)

    # The changes

    def scalings(self, candidate: Candidate) -> Iterator[Candidate]:
        """Yield no scaling, and then each scaler on each usual choice of inputs."""
        free = [feed for feed in candidate.feeds if self._may_scale(feed)]
        yield candidate.having((self.columns.scaled(feed, None) for feed in free), "no scaling")
        for scope in self._scopes(free):
            is_all = len(scope) == len(candidate.feeds)
            which = "all inputs" if is_all else counted(len(scope), "input")
            for method in SCALINGS:
                feeds = (
                    self.columns.scaled(f, method if f.position in scope else None) for f in free
                )
                yield candidate.having(feeds, f"{method} scaling of {which}")

    def _may_scale(self, feed: Feed) -> bool:
        is_free = not feed.scale or feed.scale.source == RECONSTRUCTED
        is_plain = feed.input.takes in ("number", "any") and not feed.input.categorical
        return is_free and is_plain and self.columns.gives_numbers(feed) and not feed.as_read

    def _scopes(self, free: Sequence[Feed]) -> list[frozenset[int]]:
        def size(feed: Feed) -> int:
            return 2 if feed.indicator else self.columns.size(feed.column)

        tests: tuple[Callable[[Feed], object], ...] = (
            lambda feed: True,
            lambda feed: not (feed.indicator or feed.codes),
            lambda feed: not feed.indicator,
            lambda feed: size(feed) > 2 and not feed.codes,
            lambda feed: size(feed) > 10 and not feed.codes,
        )
        scopes = (frozenset(feed.position for feed in free if test(feed)) for test in tests)
        return [scope for scope in dict.fromkeys(scopes) if scope]

    def _figures(self, at: int, candidate: Candidate) -> Iterator[Candidate]:
        feed = candidate.feeds[at]
        is_wide = len(candidate.feeds) > _MOST_TO_TUNE and self._is_confirmed(candidate)
        if feed.scale and feed.scale.source == RECONSTRUCTED and not is_wide:
            scales = self.columns.scales(feed, feed.scale.method)
            for scale in scales:
                cost = 1.0 * (scale != scales[0]) - 1.0 * (feed.scale != scales[0])
                cost *= 2 if at in self.evidence.landmarks else 3
                words = f'"{feed.column}" {scale}'
                yield candidate.having([replace(feed, scale=scale)], words, cost)

    def with_usual_steps(self, candidate: Candidate) -> Candidate:
        """Return it with the table's own figures and no logarithm, where reconstructed."""
        feeds = (
            self.columns.changed(f, log=None if f.log and f.log.source == RECONSTRUCTED else f.log)
            for f in candidate.feeds
            if not f.scale or f.scale.source == RECONSTRUCTED
        )
        return candidate.having(feeds, candidate.words)

    def perturbed(self, candidate: Candidate) -> Candidate:
        """Return it with its figures moved about as far as the owner's split would move them."""
        error, feeds = 0.5 / math.sqrt(len(self.columns.table)), []
        for feed in candidate.feeds:
            scale, at = feed.scale, feed.position
            is_estimate = scale and scale.source == RECONSTRUCTED and scale.method != "min-max"
            if scale and is_estimate and not self.columns.is_pinned(feed):
                centre = scale.centre + (-1) ** at * error * scale.spread
                feeds.append(replace(feed, scale=replace(scale, subtract=centre)))
        return candidate.having(feeds, "")

    def _units(self, at: int, candidate: Candidate) -> Iterator[Candidate]:
        """One input scaled unlike the others, or as its logarithm or its rank."""
        feed, columns, trial = candidate.feeds[at], self.columns, self.trial(candidate)
        if not self._may_scale(feed) or self._is_confirmed(candidate):
            return
        used = [f.scale.method for f in candidate.feeds if f.scale and f.scale.method in SCALINGS]
        for method in (None, *(SCALINGS if at in trial.foreign_inputs else used[:1])):
            words = f"{method or 'no'} scaling of {feed.title}"
            yield candidate.having([columns.scaled(feed, method)], words)
        if feed.indicator or columns.is_text(feed.column):
            return
        own = columns.figures(replace(feed, log=None, codes=None))
        if own.high - own.median > 2 * (own.median - own.low) and own.high > 10:
            for log in (None, *columns.logs(feed)):
                words = f'{log or "no logarithm"} for "{feed.column}"'
                yield candidate.having([columns.changed(feed, log=log)], words)
                yield candidate.having([replace(feed, log=log, scale=None)], words)
        if not (feed.log or columns.has_gaps(feed.column)) and self.evidence.landmarks:
            codes = None if feed.codes else columns.codes(feed, ALPHABETICAL)
            if not codes or any(value != code for value, code in codes.pairs):
                words = f'"{feed.column}" as {"the rank of each value" if codes else "it is"}'
                yield candidate.having([columns.changed(feed, codes=codes)], words)

    def coding_rules(self, candidate: Candidate) -> Iterator[Candidate]:
        """Yield the candidate with all its reconstructed codes made by each rule in turn."""
        coded = [feed for feed in candidate.feeds if _has_own_codes(feed)]
        for rule in dict.fromkeys(chain(RULES, *(self.columns.rules(f.column) for f in coded))):
            ruled = (feed for feed in coded if rule in self.columns.rules(feed.column))
            feeds = (self.columns.changed(f, codes=self.columns.codes(f, rule)) for f in ruled)
            yield candidate.having(feeds, f"all codes in {rule}")

    def _codings(self, at: int, candidate: Candidate) -> Iterator[Candidate]:
        feed = candidate.feeds[at]
        if _has_own_codes(feed):
            near = self.columns.other_codes(feed, nearest=self._is_confirmed(candidate))
            for codes in (*near, *self._codes_by_rate(feed)):
                changed = self.columns.changed(feed, codes=codes)
                yield candidate.having([changed], f'"{feed.column}" coded {codes}')

    def recodings(self, candidate: Candidate) -> Iterator[Candidate]:
        """Other codes for one column whose encoder was saved."""
        for feed in candidate.feeds:
            if feed.codes and self.columns.is_text(feed.column) and len(feed.codes.pairs) <= 4:
                for codes in self.columns.other_codes(feed, nearest=False):
                    words = f'"{feed.column}" coded {codes}'
                    yield candidate.having([replace(feed, codes=codes)], words)

    def _codes_by_rate(self, feed: Feed) -> Iterator[Codes]:
        """In the order of how often the label's rarest class comes with each value, either way.

        For a regressor, in the order of the label's mean.
        """
        rows, label = self.evidence.all_rows, self.evidence.label
        if label is not None and 3 < self.columns.size(feed.column) <= MOST_CODES_STORED:
            if feed.column not in self._rates:
                is_rare = rows[label] == rows[label].value_counts().index[-1]
                is_amount = self.evidence.loaded.variants[0].gives_number
                cells = rows[label] if is_amount and rows[label].dtype.kind in "iuf" else is_rare
                self._rates[feed.column] = cells.groupby(rows[feed.column]).mean().to_dict()
            for sign in (1, -1):
                rates = {value: sign * rate for value, rate in self._rates[feed.column].items()}
                yield self.columns.codes(feed, BY_RATE, rates=rates)

    def fillings(self, candidate: Candidate) -> Iterator[Candidate]:
        """All gaps filled in the same way."""
        gappy = [feed for feed in candidate.feeds if self._may_fill(feed)]
        for at in range(3 if gappy else 0):
            fills = {feed: [*self.columns.fills(feed) * 3][at] for feed in gappy}
            words = f"empty cells as {('the median', 'the mean', '0')[at]}"
            yield candidate.having(map(self.filled, gappy, fills.values()), words)

    def _fills(self, at: int, candidate: Candidate) -> Iterator[Candidate]:
        first = candidate.feeds[at]
        if self._may_fill(first):
            feeds = [feed for feed in candidate.feeds if feed.column == first.column]
            for fill in (None, *self.columns.fills(first)):
                words = f'"{first.column}" {f"with {fill}" if fill else "with its empty cells"}'
                yield candidate.having((self.filled(feed, fill) for feed in feeds), words)

    def _may_fill(self, feed: Feed) -> bool:
        is_free = not feed.fill or (feed.fill.source == RECONSTRUCTED and feed.fill.gap is None)
        # A model that takes any text may have had a word of its own for an empty cell.
        is_encoded = feed.takes_numbers or feed.input.categories or feed.codes or feed.indicator
        is_open = not is_encoded and self.columns.is_text(feed.column)
        has_gaps = feed.missing_as is None and self.columns.has_gaps(feed.column)
        is_date = not (self.columns.is_text(feed.column) or self.columns.is_number(feed.column))
        return is_free and has_gaps and not (is_open or is_date)

    def filled(self, feed: Feed, fill: Fill | None) -> Feed:
        """Return `feed` with this filling, and with its codes and scaling made to suit."""
        codes = feed.codes
        if codes and codes.source == RECONSTRUCTED and bool(fill) != bool(feed.fill):
            rules = self.columns.rules(feed.column)
            rule = codes.method if codes.method in rules else ALPHABETICAL
            codes = self.columns.codes(replace(feed, fill=fill), rule)
        return self.columns.changed(feed, fill=fill, codes=codes)

    def missing_codes(self, candidate: Candidate) -> Iterator[Candidate]:
        """XGBoost's own files do not record a code for empty cells, nor a sparse training."""
        signature = self.evidence.loaded.variants[candidate.variant]
        if "XGB" not in signature.description or signature.front:
            return
        free = [f for f in candidate.feeds if f.takes_numbers and not (f.scale or f.log or f.codes)]
        free = [feed for feed in free if not feed.fill or feed.fill.value is None]
        yield candidate.having((replace(f, fill=None) for f in free), "only empty cells as empty")
        held = {code for feed in free for code in self._gap_codes(feed)}
        for code in (0, *sorted(held)):
            fill = Fill(None, RECONSTRUCTED, float(code))
            feeds = [replace(f, fill=fill) for f in free if not code or code in self._gap_codes(f)]
            why = f"missing={code:g}" if code else "training on a sparse matrix"
            yield candidate.having(feeds, f"{fill}, as after {why}")

    def _gap_codes(self, feed: Feed) -> set[float]:
        """A column's lowest or highest value, if it is such a code and stands apart."""
        values = self.columns.values(replace(feed, fill=None))
        if len(values) < 2:
            return set()
        ends = [values[0]] if values[0] < 0 <= values[1] or values[0] < 2 * values[1] else []
        ends += [values[-1]] if values[-1] > 2 * values[-2] else []
        return {end for end in ends if end in _GAP_CODES}

    def spellings(self, candidate: Candidate) -> Iterator[Candidate]:
        """The cells as Trepan has tidied them, which the owner may have done too."""
        feeds = [replace(feed, as_read=None) for feed in candidate.feeds if feed.as_read]
        yield candidate.having(feeds, "the cells without stray spaces and marks", 2 * MARGIN)

    def _other_columns(self, at: int, candidate: Candidate) -> Iterator[Candidate]:
        """Another column for one input, in exchange if another input has it."""
        feed, columns = candidate.feeds[at], self.columns
        if feed.indicator or self._is_confirmed(candidate):
            return
        holders = {each.column: each for each in candidate.feeds}
        for name in columns.table.columns:
            holder = holders.get(name)
            if name == self.evidence.label or (name in columns.ignored and not holder):
                continue
            if holder and (holder.indicator or holder.source != RECONSTRUCTED):
                continue
            moved = [(feed, holder or Feed(feed.input, at, name))]
            moved += [(holder, feed)] if holder else []
            feeds = [self._moved(place, source) for place, source in moved]
            yield candidate.having(feeds, f'"{name}" for {feed.title}', 2.0 if not holder else 5.0)

    def _moved(self, place: Feed, source: Feed) -> Feed:
        """The input at `place` with the column of `source`. A saved scaler stays in its place."""
        feed = self.runnable(replace(place, column=source.column, fill=source.fill, codes=None))
        return self.columns.changed(feed, codes=source.codes or feed.codes, log=source.log)

    def runnable(self, feed: Feed, *, fill: bool = True) -> Feed:
        """Return `feed` with the likeliest codes and filling, where it needs and lacks them."""
        columns = self.columns
        is_coded = feed.takes_numbers and not feed.indicator and columns.is_text(feed.column)
        has_step = feed.indicator or feed.codes or feed.as_read
        if columns.stored_numbers(feed.column) and not has_step:
            known = feed.input.categories or ()
            knows_numbers = known and not any(isinstance(meaning(v), str) for v in known)
            if feed.takes_numbers or knows_numbers:
                # The stored codes leave an empty cell empty.
                feed, is_coded = replace(feed, codes=columns.codes(feed, STORED)), False
        knows_gap = (
            feed.codes.of([])[0] is not None if feed.codes else columns.gap_text(feed.column)
        )
        if (fill or is_coded) and self._may_fill(feed) and not (feed.fill or knows_gap):
            feed = feed if feed.indicator else replace(feed, fill=columns.fills(feed)[0])
        if is_coded and not feed.codes:
            feed = replace(feed, codes=columns.codes(feed, ALPHABETICAL))
        return feed

    def assigned(self, candidate: Candidate, names: Sequence[str]) -> Candidate | None:
        """The columns that suit the inputs best, each by itself, in whatever order."""
        from scipy.optimize import linear_sum_assignment

        feeds = candidate.feeds
        if len(names) < len(feeds) or len(names) * len(feeds) > 5_000:
            return None
        options = [[self._moved(f, Feed(f.input, 0, name)) for name in names] for f in feeds]
        costs = np.array([[self._strangeness(each) for each in row] for row in options])
        # Where nothing tells, the table's order holds.
        places = np.linspace(0, 1, len(feeds))[:, None] - np.linspace(0, 1, len(names))
        chosen = linear_sum_assignment(costs + 0.1 * places**2)[1]
        moved = (replace(options[at][n], source=RECONSTRUCTED) for at, n in enumerate(chosen))
        breaks = int((np.diff(chosen) < 0).sum())
        if not breaks and len(names) == len(feeds):
            return None
        return candidate.having(moved, "the columns in another order", 3.0 + 3.0 * breaks)

    def _strangeness(self, feed: Feed) -> float:
        if feed.scale and feed.scale.source != RECONSTRUCTED:
            return self.columns.distance(feed, feed.scale)
        marks = self.evidence.landmarks.get(feed.position)
        return marks.distance(self.columns.values(feed)) if marks else 0.0

    # The costs of a candidate's own choices

    def prior_cost(self, feeds: Layout) -> float:
        """Roughly minus the log of how often people prepare a table in this way."""
        cost, fills, rules = 0.0, set(), set()
        for feed in feeds:
            if (fill := feed.fill) and fill.source == RECONSTRUCTED:
                fills.add(fill.method)
                is_unusual = (
                    fill.value == 0 and self.columns.values(replace(feed, fill=None))[0] > 0
                )
                is_unusual |= fill.method == "commonest" and self.columns.size(feed.column) > 20
                cost += 2 * is_unusual
            cost += _EXCEPTION_COST * bool(feed.log and feed.log.source == RECONSTRUCTED)
            if (codes := feed.codes) and codes.source == RECONSTRUCTED:
                rules.add(codes.method)
                by_hand = 1.5 + math.lgamma(len(codes.pairs) + 1) * 0.7
                cost += _EXCEPTION_COST if codes.is_rank else 0 if codes.method else by_hand
                cost += 3 * (dict(codes.pairs).get("Yes") == 0 and codes.method not in STORED_RULES)
                cost += 2 * (codes.method != STORED and feed.column in self.columns.stored_codes)
        rare_rules = rules - {ALPHABETICAL, APPEARANCE, *STORED_RULES, ""}
        cost += 1.5 * len(fills) + 2.5 * (APPEARANCE in rules) + 4 * len(rare_rules)
        scaled = {f.position: f.scale for f in feeds if f.scale and f.scale.source == RECONSTRUCTED}
        return cost + self._scaling_prior_cost(feeds, scaled) if scaled else cost

    def _scaling_prior_cost(self, feeds: Layout, scaled: Mapping[int, Scaling]) -> float:
        scopes = self._scopes([feed for feed in feeds if self._may_scale(feed)])
        exceptions = min(
            [len(scaled), *(len(each.symmetric_difference(scaled)) for each in scopes)]
        )
        methods = sum(_SCALING_COSTS[method] for method in {s.method for s in scaled.values()})
        return methods + _EXCEPTION_COST * min(exceptions, 1 + exceptions / 2)

    def _against_scalers(self, candidate: Candidate) -> float:
        """A saved scaler's figures are those of its inputs, and so test the steps before it."""
        errors = [
            self.columns.distance(feed, feed.scale) / 0.03
            for feed in candidate.feeds
            if feed.scale and feed.scale.source not in (RECONSTRUCTED, SET_BY_USER)
            if RECONSTRUCTED in (feed.source, feed.codes and feed.codes.source)
        ]
        return 3 * sum(math.log1p(error**2 / 3) for error in errors)


def _has_own_codes(feed: Feed) -> bool:
    return bool(feed.codes and feed.codes.source == RECONSTRUCTED and not feed.codes.is_rank)
