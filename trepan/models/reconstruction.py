"""Deciding on a model's preparation, or that the user must.

What the files state is taken unless the evidence speaks against it. Otherwise the search
reconstructs the rest, and its result stands only if no rival that answers otherwise comes close.
"""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from trepan.models.candidates import Candidates
from trepan.models.column_stats import ColumnStats
from trepan.models.companions import class_names_in, companions_beside
from trepan.models.doubts import (
    NOTABLE_SHARE,
    Neighbours,
    fractions_in,
    inconsistencies,
    is_confirmed,
    matches_its_scaler,
    misfit_alarm,
    notices_about,
    notices_about_answers,
    notices_about_parts,
    open_variants,
    rivals,
    unchecked_units,
    weaknesses,
    what_is_missing,
)
from trepan.models.evidence import KNOWS_LABEL, TrainingEvidence
from trepan.models.feeds import RECONSTRUCTED, SET_BY_USER, STEPS, Feed, is_inferred, is_scaled
from trepan.models.loading import ModelProcess
from trepan.models.matching import Layout, check_table
from trepan.models.preparation import Alternative, Preparation, file_of
from trepan.models.search import MARGIN, Candidate, PreparationSearch
from trepan.models.target_transform import (
    TargetTransform,
    TransformFinding,
    amounts_in,
    in_words,
    target_parts,
)
from trepan.models.values import folded
from trepan.progress import Progress, unwatched
from trepan.shareable import Shareable
from trepan.wording import listed

_FRONTS = ("scaler", "imputer", "steps", "dummies")
_LAYOUTS_SCALED, _MOST_ALTERNATIVES = 4, 5


def prepare(
    loaded: ModelProcess,
    table: pd.DataFrame,
    label: str | None = None,
    *,
    picks: Mapping[int, str] | None = None,
    earlier: Preparation | None = None,
    as_is: bool = False,
    used: NDArray[np.intp] | None = None,
    ignored: Collection[str] | None = None,
    progress: Progress = unwatched,
) -> Preparation:
    """Find how the columns of `table` become the model's inputs.

    Args:
        label: The column of true answers. It is evidence, and no input unless the model names it.
        picks: The user's own column for the input at each of these positions.
        earlier: A preparation to keep if it still fits. Otherwise the user's own steps are kept.
        as_is: Apply only what the files state, and doubt nothing.
        used: The positions of the rows that may be evidence, if not all.
        ignored: Columns such as identifiers, if not those that Trepan proposes to ignore.

    The result has `problems` if the model cannot run, and `doubts` if the user must decide.
    """
    picks = picks or {}
    check_table(table, [*picks.values(), *([] if label is None else [label])])
    columns, rows = ColumnStats(table, ignored), table if used is None else table.iloc[used]
    targets = target_parts(loaded, label, amounts_in(rows, label))
    candidates, traces = Candidates(loaded, columns, label, picks, targets), loaded.traces()

    def decision(known: str | None) -> _Decision:
        evidence = TrainingEvidence(loaded, traces, rows, len(table), known, progress)
        return _Decision(candidates, PreparationSearch(evidence, columns), label)

    known = candidates.implied_label() if label is None else label
    # On matrices this small, more threads only take the model's core away.
    with threadpool_limits(1):
        first = decision(known)
        if earlier and not as_is and (kept := first.kept(earlier)):
            return kept
        found = first.as_stated() if as_is else first.found()
        # Only a first guess at the inputs shows which column is left over to be the label.
        if found.doubts and known is None and (spare := candidates.implied_label(found.feeds)):
            found = decision(spare).found()
        told = _with_users_steps(found, earlier) if earlier else found
        if told == found or not (kept := first.kept(told.accepted())):
            return found
    # The user's steps were set under other choices, and nothing has vouched for them.
    reminder = Shareable("Some steps are as you set them. Confirm them, or press Reset.")
    doubts = (*found.doubts, reminder)
    return replace(kept, is_accepted=False, doubts=doubts, alternatives=found.alternatives)


class _Decision:
    """`label` is the one that the user has named. Without it, the evidence may use another."""

    def __init__(
        self, candidates: Candidates, search: PreparationSearch, label: str | None
    ) -> None:
        self._candidates, self._search, self._label = candidates, search, label
        self._loaded = search.evidence.loaded

    def kept(self, earlier: Preparation) -> Preparation | None:
        if earlier.problems or earlier.doubts or not (same := self._candidates.restored(earlier)):
            return None
        search = self._search
        # This may be another table, such as one that is scaled already.
        has_other_units = any(map(search.columns.is_foreign_to_scale, same.feeds))
        if not earlier.is_accepted and (
            has_other_units or search.trial(same).failure or misfit_alarm(search, same)
        ):
            return None
        transform, titles = earlier.transform, ["", *(p.title for p in self._loaded.parts)]
        if transform and transform.saved not in titles:
            return None
        # A label that is chosen later may show what nothing did before.
        verdict = self._verdict(same, transform)
        if not earlier.is_accepted and (verdict.doubt or verdict.best != transform):
            return None
        found = (self._accepted if earlier.is_accepted else self._result)(same, transform)
        found = replace(found, gives_number=found.gives_number or earlier.gives_number)
        fits = len(earlier.class_names) == len(self._loaded.variants[same.variant].classes)
        return replace(found, class_names=earlier.class_names) if fits else found

    def as_stated(self) -> Preparation:
        def lapses(each: Candidate) -> tuple[float, bool]:
            # A scaler that only lends its names to the inputs does not count as waste.
            return each.waste, not any(f.scale and f.scale.source == f.source for f in each.feeds)

        stated = sorted(self._candidates.stated(), key=lapses)
        if not stated:
            return self._candidates.unmatched()
        runs = (each for each in stated if not self._search.trial(each).failure)
        return self._accepted(next(runs, stated[0]), self._search.evidence.target.stated)

    def found(self) -> Preparation:
        search = self._search
        stated = [*map(search.made_to_run, self._candidates.stated())]
        if search.columns.stored_codes:
            # Owners number value labels in several ways, and a scaling can mimic the right one.
            others = [each for start in stated for each in search.coding_rules(start)]
            stated = [*{(c.variant, c.feeds): c for c in (*stated, *others, *stated)}.values()]
        running = [each for each in stated if not search.trial(each).failure]
        sound = [each for each in running if not misfit_alarm(search, each)]
        search.try_label(running)
        best = search.best(sound)
        # Empty cells alone cast no doubt on the rest.
        if best and not is_inferred(replace(feed, fill=None) for feed in best.feeds):
            if better := self._outweighing(best):
                # A saved scaler that shows another order has ruled the stated one out.
                is_moved = any(feed.source == RECONSTRUCTED for feed in better.feeds)
                rival = None if is_moved and is_scaled(best.feeds) else best
                may_scale = any(f.scale and f.scale.source == RECONSTRUCTED for f in better.feeds)
                return self._judged(*self._climbed([better], may_scale), rival)
            if is_inferred(best.feeds):
                return self._judged(*self._climbed([best], may_scale=False))
            files = dict.fromkeys(file_of(p.title) for p in self._loaded.parts if p.kind in _FRONTS)
            choices = [f"runs behind {listed(files)}"] if files else []
            if search.columns.stored_codes:
                choices.append("takes the value labels or their codes")
            return self._judged(best, {f"whether the model {' or '.join(choices)}": sound})
        # A saved scaler that fits is the owner's, however much the table has drifted from it.
        is_settled = bool(best and (is_scaled(best.feeds) or best.variant))
        starts, peak = sound if is_settled else running, None
        # Leaving columns out gives many layouts, so that is tried only if the rest will not do.
        for leaving_out in (False, True):
            more = [*self._candidates.guessed(search, leaving_out=leaving_out)]
            if (more or not leaving_out) and search.best(starts := starts + more):
                peak = self._climbed(starts, may_scale=not is_settled)
            if peak and not search.has_trials_left:
                break
            if peak and is_confirmed(search, peak[0]) and not misfit_alarm(search, peak[0]):
                break
        if peak:
            return self._judged(*peak, best or search.best(running))
        return self._result(stated[0], None) if stated else self._candidates.unmatched()

    def _outweighing(self, stated: Candidate) -> Candidate | None:
        """A candidate that fits far better than one which raises no alarm."""
        search, ours = self._search, self._search.trial(stated)
        if ours.misfit is None or ours.misfit > 4:
            rescaled = () if is_scaled(stated.feeds) else islice(search.scalings(stated), 1, 3)
            for other in chain(rescaled, self._candidates.reordered(search, stated.variant)):
                moved = [feed for feed in other.feeds if feed.source == RECONSTRUCTED]
                if moved and all(matches_its_scaler(search, feed) for feed in moved):
                    return other
                if search.trial(other).outweighs(ours) and (moved or _stretches(other.feeds)):
                    return other
        fillings = search.fillings(stated) if ours.misfit else ()
        for other in chain(search.missing_codes(stated), fillings):
            trial, gaps = search.trial(other), {feed.fill.gap for feed in other.feeds if feed.fill}
            # A column with -999 is suspect in itself, unless the model has learnt to take that.
            is_close = any(gaps) and search.cost(other) < search.cost(stated) + MARGIN / 2
            lead = ours.trace_cost - trial.trace_cost
            is_better = lead > (2 * MARGIN if 0 in gaps else 2) and trial.is_confirmed(False)
            if (is_close or is_better) and search.changed(other, stated):
                return other
        if unsaved := self._without_a_saved_part(stated):
            return unsaved
        (tidy,) = search.spellings(stated)
        search.try_label([tidy])
        return tidy if search.best([stated, tidy]) is tidy else None

    def _without_a_saved_part(self, stated: Candidate) -> Candidate | None:
        """A reconstruction that fits far better than a scaler or an encoder of another model."""
        search, ours = self._search, self._search.trial(stated)
        is_sure = ours.is_confirmed(search.uses_label, closely=True)
        # The same kind of scaling on the table's own figures would only undo a drift.
        saved = {feed.scale.method for feed in stated.feeds if feed.scale}
        is_saved = saved or self._loaded.variants[stated.variant].front
        bare = (c for c in self._candidates.stated() if not (c.variant or is_scaled(c.feeds)))
        for start in map(search.made_to_run, islice(bare, 1 if is_saved and not is_sure else 0)):
            for other in islice(search.scalings(start), 1, 3):
                is_new = saved.isdisjoint(feed.scale.method for feed in other.feeds if feed.scale)
                if is_new and search.trial(other).suits_weights_better(ours):
                    search.try_label([other])
                    return other._replace(waste=0.0)
        # Rows divide in the same shares when two categories of one size change places.
        recoded = [*search.recodings(stated)] if search.evidence.forest or not is_sure else []
        search.try_label(search.shortlist(recoded))
        best = search.best(recoded)
        is_better = best and search.cost(best) < search.cost(stated) - 4 * MARGIN
        return best if best and is_better and is_confirmed(search, best) else None

    def _climbed(self, starts: list[Candidate], may_scale: bool) -> tuple[Candidate, Neighbours]:
        """The best that a search from these reaches. At least one of them must run."""
        search = self._search

        def scalings(start: Candidate) -> Iterator[Candidate]:
            yield start
            if may_scale and not is_scaled(start.feeds):
                yield from islice(search.scalings(start), 1, None)

        # Standard and min-max scaling of every input are enough to tell the layouts apart.
        rough = {each: start for start in starts for each in islice(scalings(start), 3)}
        likeliest = sorted(rough, key=search.quick_cost)
        search.try_label(likeliest[: 20 if search.evidence.can_measure_misfit else None])
        ranked = dict.fromkeys([*(rough[c] for c in search.shortlist(likeliest, 20)), *starts])
        finer = filter(None, (search.best(scalings(each)) for each in ranked))
        first, *others = sorted(islice(finer, _LAYOUTS_SCALED), key=search.cost)
        peaks = [search.climb(first, may_scale=may_scale)]
        if others and search.has_trials_left and not is_confirmed(search, peaks[0][0]):
            peaks.append(search.climb(others.pop(0), may_scale=may_scale))
        best, neighbours = min(peaks, key=lambda peak: search.cost(peak[0]))
        # A linear model is shrunk and misses curves, so the label likes these whoever is right.
        has_only_label = search.evidence.traces.is_linear and not search.evidence.can_measure_misfit
        usual = search.with_usual_steps(best) if has_only_label else None
        if usual and search.changed(usual, best) > NOTABLE_SHARE:
            rival = best._replace(words=_differences(best.feeds, usual.feeds))
            return usual, {"the logarithms or extremes that only the label speaks for": [rival]}
        layouts = [*(peak for peak, _ in peaks), *others]
        layouts = [each._replace(words=_differences(each.feeds, best.feeds)) for each in layouts]
        return best, neighbours | {"which columns and saved parts it takes": layouts}

    def _judged(
        self, best: Candidate, neighbours: Neighbours, stated: Candidate | None = None
    ) -> Preparation:
        """`best`, with any doubts and then its closest rivals. `stated` is what it improves on."""
        search, gaps = self._search, self._candidates.gaps(best.variant)
        plain = [stated._replace(words="nothing reconstructed")] if stated else []
        doubts = [*weaknesses(search, best, {**neighbours, "whether anything is missing": plain})]
        renamed = [f for f in best.feeds if f.source == RECONSTRUCTED and (f.input.name or f.name)]
        has_header = not all(re.fullmatch(r"(column )?\d+", str(f.column)) for f in best.feeds)
        if doubts and renamed and has_header:
            return self._candidates.unmatched()
        # Any column fits an input that the model hardly uses, so the names must agree too.
        if renamed and (doubts or (has_header and not all(map(_is_named_alike, renamed)))):
            doubts.insert(0, gaps)
        elif doubts:
            cause = stated and misfit_alarm(search, stated)
            doubts.insert(0, cause or what_is_missing(self._loaded.name, best.feeds))
        others = open_variants(search, best)
        unused = self._candidates.unused(best.variant, best.feeds)
        # The user who gave these expects them to be used.
        if unused and (doubts or any(part.kind == "codes" for part in unused)):
            doubts.append(
                Shareable(f"{listed(part.title for part in unused)} could not be fitted to it.")
            )
        if others:
            doubts.append(Shareable(self._loaded.variants[0].open_fact))
        doubts += inconsistencies(search, best)
        faults = (part for part in self._loaded.parts if part.fault)
        doubts += [
            Shareable(
                f"{part.title} cannot be read: {part.fault}.",
                without_cells=f"{part.title} cannot be read.",
            )
            for part in faults
        ]
        verdict = self._verdict(best, search.evidence.target.stated)
        unchecked = unchecked_units(search, best, is_undone=bool(verdict.best))
        # With nothing to rule it out, a scaler that lies beside the model is too likely its own.
        if unchecked and not {*companions_beside(self._loaded.path)} <= {*self._loaded.companions}:
            doubts.append(unchecked)
        doubts = [*dict.fromkeys(filter(None, [*doubts, verdict.doubt]))]
        found = replace(self._result(best, verdict.best), doubts=tuple(doubts))
        if not found.doubts:
            return found
        closest = [each for some in neighbours.values() for each in rivals(search, best, some)[:2]]
        others += [*sorted(closest, key=search.cost)[:20], *plain]
        return replace(found, alternatives=self._alternatives(best, others, verdict))

    def _verdict(self, candidate: Candidate, start: TargetTransform | None) -> TransformFinding:
        """On what was done to the target, if the model gives a number."""
        trial = self._search.trial(candidate)
        if trial.failure or not trial.gives_number:
            return TransformFinding(start)
        unused = self._candidates.unused(candidate.variant, candidate.feeds)
        return self._search.evidence.target.verdict(trial.answers, start, unused, self._label)

    def _alternatives(
        self, best: Candidate, others: list[Candidate], verdict: TransformFinding
    ) -> tuple[Alternative, ...]:
        """`best` and the first few others that answer in ways of their own, and the last."""
        search, variants = self._search, self._loaded.variants
        target, ours = search.evidence.target, search.trial(best)
        words = ", ".join(filter(None, ["the best guess", variants[best.variant].variant]))
        ways = [(best._replace(words=words), verdict.best)]
        for each in verdict.rivals:
            ways.append((best._replace(words=f"answers that are {in_words(each)}"), each))
        found: dict[object, Alternative] = {}
        for other, transform in (*ways, *((each, verdict.best) for each in others)):
            if not (trial := search.trial(other)).failure:
                answers = target.undone(trial.answers, transform)
                differing = ours.differs(answers, target.undone(ours.answers, verdict.best))
                how = other.words, other.feeds, variants[other.variant].variant
                figures = self._accuracy(other, transform), float(differing.mean())
                # Whatever a variant does to amounts is worth choosing from.
                key = differing.tobytes(), transform, ours.gives_number and other.variant
                found.setdefault(key, Alternative(*how, *figures, transform))
        *closest, last = found.values()
        return (*closest[: _MOST_ALTERNATIVES - 1], last)

    def _accuracy(self, candidate: Candidate, transform: TargetTransform | None) -> float | None:
        trial, target = self._search.trial(candidate), self._search.evidence.target
        if trial.failure or self._label is None:
            return None
        return target.explained(trial.answers, transform) if trial.gives_number else trial.accuracy

    def _accepted(self, candidate: Candidate, transform: TargetTransform | None) -> Preparation:
        """On the user's word, with what would have been doubts among its notices."""
        search, found = self._search, self._result(candidate, transform).accepted()
        if search.trial(candidate).failure:
            return found
        cautions = [misfit_alarm(search, candidate), *inconsistencies(search, candidate)]
        if (likelier := self._verdict(candidate, transform).best) != transform:
            cautions.append(Shareable(f"The model's answers seem to be {in_words(likelier)}."))
        return replace(found, notices=(*filter(None, cautions), *found.notices))

    def _result(self, candidate: Candidate, transform: TargetTransform | None) -> Preparation:
        loaded, table, feeds = self._loaded, self._search.columns.table, candidate.feeds
        matcher, trial = self._candidates.matchers[candidate.variant], self._search.trial(candidate)
        signature, label = matcher.signature, self._label
        if label is None and not trial.failure and trial.label_fit.gain > KNOWS_LABEL:
            label = self._search.evidence.label
        encoder, names = class_names_in(loaded.parts, signature.classes, table, label)
        unused = self._candidates.unused(candidate.variant, feeds)
        unused = [part for part in unused if not transform or part.title != transform.saved]
        is_unlisted = not (signature.classes or trial.failure or signature.gives_number)
        notices = (
            *filter(None, [unchecked_units(self._search, candidate, is_undone=bool(transform))]),
            *(
                notices_about_answers(loaded.name, trial.answers, as_amounts=trial.gives_number)
                if is_unlisted
                else ()
            ),
            *matcher.notices(feeds),
            *notices_about(feeds, table, self._label),
            *notices_about_parts(loaded, unused, encoder),
        )
        return Preparation(
            feeds,
            signature.variant,
            names,
            gives_number=trial.gives_number,
            transform=transform if trial.gives_number or trial.failure else None,
            problems=tuple(fractions_in(feeds, table)),
            notices=notices,
            accuracy=self._accuracy(candidate, transform),
        )


def _with_users_steps(found: Preparation, earlier: Preparation) -> Preparation:
    """`found` with the steps that the user had set for its columns."""

    def told(feed: Feed) -> dict[str, Any]:
        return {name: s for name in STEPS if (s := getattr(feed, name)) and s.source == SET_BY_USER}

    steps = {(feed.column, feed.indicator): told(feed) for feed in earlier.feeds}
    feeds = (replace(feed, **steps.get((feed.column, feed.indicator), {})) for feed in found.feeds)
    is_told = earlier.transform and earlier.transform.source == SET_BY_USER
    return replace(found, feeds=tuple(feeds), transform=(earlier if is_told else found).transform)


def _is_named_alike(feed: Feed) -> bool:
    return SequenceMatcher(None, folded(feed.title), folded(feed.column)).ratio() > 0.7


def _stretches(feeds: Iterable[Feed]) -> bool:
    """Whether the scaling changes the inputs' spread by more than drift would have."""
    stretches = [abs(math.log(feed.scale.spread)) for feed in feeds if feed.scale]
    return bool(stretches) and float(np.percentile(stretches, 75)) > math.log(1.6)


def _differences(feeds: Layout, best: Layout) -> str:
    """The first few inputs in which `feeds` differ from `best`."""
    words = [
        ", ".join([f'"{feed.column}"', *map(str, feed.steps)]) + f" for {feed.title}"
        for feed in feeds
        if feed not in best
    ]
    return listed(words, most=2) or "other saved parts in front"
