"""What a later table shows of a saved tree, in figures, words and charts."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from trepan.charts import Analysis, Bar, Chart, Ink, Listing
from trepan.evaluation.drift import (
    FEWEST_NAMED,
    LARGE_SHIFT,
    SOME_SHIFT,
    LeafFigures,
    Shift,
    change_in,
)
from trepan.evaluation.shares import FEW_HELD_BACK, Estimate, Share, percent
from trepan.progress import Progress, unwatched
from trepan.study import exports
from trepan.study.later_table import LaterRows
from trepan.study.project.locating import paths_in
from trepan.study.scored_rows import scored_later_rows
from trepan.tree.conditions import Value
from trepan.tree.names import Names, column_text
from trepan.wording import capitalised, counted, excerpts, listed

_MOST_NAMED, _MOST_BARS, _FEW_ROWS = 3, 10, 200
_INKS = (
    (Ink.OPPOSITE, f"Large: {LARGE_SHIFT} or more"),
    (Ink.MAIN, f"Moderate: {SOME_SHIFT} to {LARGE_SHIFT}"),
    (Ink.QUIET, f"Under {SOME_SHIFT}, or within chance"),
)


@dataclass(frozen=True, repr=False, eq=False)
class Drift(Analysis):
    """How a saved tree holds on a later table. What could not be measured is None or empty."""

    compared: int
    """How many later rows were measured: all, or of a cumulative table those that are new."""
    repeated: int
    """How many later rows are in the first table too."""
    leaves: Mapping[int, tuple[LeafFigures, LeafFigures]]
    """By the leaf's id: then and now."""
    agreement_then: Share | Estimate
    agreement_now: Share | Estimate | None
    leaf_shift: Shift
    score_shift: Shift | None
    answer_shift: Shift | None
    column_shifts: tuple[Shift, ...]
    """The worst first."""
    new_categories: Mapping[str, Mapping[Value, int]]
    """By column: the rows of each value that the first table lacks."""
    missing: tuple[str, ...]
    """What could not be measured, and why."""
    notices: tuple[str, ...]
    """On the reading and the model. They may quote cells, so no report holds them."""
    rows: LaterRows

    @cached_property
    def moved(self) -> tuple[Shift, ...]:
        """The shifts that pass both the mark of 0.1 and chance, the largest first."""
        shifts = (self.leaf_shift, *self.column_shifts) if self._is_alike else self._shifts
        return tuple(sorted((s for s in shifts if s.has_moved), key=lambda s: -s.index))

    @property
    def has_alarm(self) -> bool:
        """Whether anything has `moved`, or the later rows have lowered the agreement."""
        return bool(self.moved) or (self._change < 0 and not self._is_alike)

    @property
    def finding(self) -> str:
        """What has moved, and whether the tree still agrees, in a sentence or two."""
        source, name, count = self._names.source, self.rows.table.name, self.compared
        moved = listed(
            (
                f"{self._name(s)} ({'stability index ' * (at == 0)}{s.index:.2f})"
                for at, s in enumerate(self.moved)
            ),
            most=_MOST_NAMED,
        )
        what = "rows" if self.column_shifts else "leaves' shares"
        start = f"The {what} have not clearly shifted in {name}."
        if moved:
            start = f"There is a shift in {name}, most in {moved}."
        elif count < _FEW_ROWS:
            start = f"No shift shows in {name}, but {counted(count, 'row')} can hide a large one."
        if not self.column_shifts:
            start += " The columns were not compared."
        if count < len(self.rows.table.frame):
            start += f" That is without the {self.repeated:,} rows that the first table has too."
        elif self.repeated:
            start += f" {self.repeated:,} of its {count:,} rows are in the first table too."
        if not self.agreement_now:
            return f"{start} The {source} could not be asked."
        now, then = percent(self.agreement_now.value), percent(self.agreement_then.value)
        figure = "variation explained" if self._names.quantity else f"agreement with the {source}"
        verdict = ("no clear change", "a clear rise", "a clear fall")[self._change]
        if self._change and self._is_alike:
            verdict = "a gap that a model can show if it was trained on the first table"
        return f"{start} The tree's {figure} was {then} and is {now}: {verdict}."

    def scored_rows(self, reasons: int = 0, progress: Progress = unwatched) -> tuple[bytes, str]:
        """Return the later rows as CSV with the tree's and any model's answers, and a notice."""
        return scored_later_rows(self.rows, progress, reasons)

    def save_rows(self, path: str | os.PathLike[str], progress: Progress = unwatched) -> str | None:
        """Write the later rows as CSV with the answers, and return a notice if there is one."""
        source, run = self.rows.table.source, self.rows.project.run
        own = [source] if isinstance(source, Path) else []
        exports.check_target(Path(path), [*own, *(paths_in(run.recipe) if run else ())])
        content, notice = self.scored_rows(0, progress)
        exports.write_file(Path(path), content, progress)
        return notice or None

    @cached_property
    def charts(self) -> tuple[Chart, ...]:
        caption, now = self.rows.caption, self.agreement_now
        figures = {"Then, on held-back rows": self.agreement_then, "Now": now} if now else {}
        title = "Does the tree still hold?"
        charts = [agreement_chart(title, self.finding, figures, self._names, caption)]
        if self.missing:
            charts.append(Chart("What is missing?", " ".join(self.missing), "", source=caption))
        charts += self._shift_chart(), self._leaf_chart()
        if self.new_categories or self.column_shifts:
            charts.append(self._category_chart())
        return tuple(charts)

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *(f"Note: {each}" for each in self.notices)])

    @property
    def _names(self) -> Names:
        return self.rows.result.tree.names

    @property
    def _is_alike(self) -> bool:
        """Whether a model gets rows like the first, and so differs only where it knew those."""
        inputs = self.leaf_shift, *self.column_shifts
        is_seen = any(each.is_beyond_chance for each in inputs)
        return bool(self.column_shifts) and not (is_seen or self._names.is_recorded)

    @property
    def _change(self) -> int:
        return change_in(self.agreement_then, self.agreement_now) if self.agreement_now else 0

    @property
    def _shifts(self) -> list[Shift]:
        own = filter(None, (self.leaf_shift, self.score_shift, self.answer_shift))
        return [*own, *self.column_shifts]

    def _name(self, shift: Shift) -> str:
        if any(shift is each for each in self.column_shifts):
            return column_text(shift.name, self._names)
        return f"the {shift.name.lower().removeprefix('the ')}"

    def _shift_chart(self) -> Chart:
        shifts = sorted(self._shifts, key=lambda s: (s not in self.moved, -s.index))
        bars, rows = [], []
        for shift in shifts:
            is_large, has_moved = shift.index >= LARGE_SHIFT, shift in self.moved
            ink, verdict = (Ink.OPPOSITE, "Large") if is_large else (Ink.MAIN, "Moderate")
            if not has_moved:
                ink, verdict = Ink.QUIET, "Stable" if shift.index < SOME_SHIFT else "Within chance"
            verdict = "Unexplained" if shift.has_moved and not has_moved else verdict
            name, (place, then, now) = capitalised(self._name(shift)), shift.largest_move
            bars.append(Bar(name, f"{shift.index:.3f}", 0, shift.index, ink=ink))
            rows.append((name, f"{shift.index:.3f}", verdict, place, _share(then), _share(now)))
        own = (s for s in self._shifts if s not in self.column_shifts)
        parts = [f"{s.index:.3f} for {self._name(s)}" for s in (*own, *self.column_shifts[:1])]
        columns = counted(len(self.column_shifts), "column")
        sentence = (
            f"The stability index is {listed(parts)}"
            f"{f', the worst of {columns}' if self.column_shifts else ''}. By custom, {SOME_SHIFT} "
            f"is a moderate shift and {LARGE_SHIFT} a large one. "
            f"Clear shifts: {len(self.moved)} of the {len(shifts)} measured."
        )
        if any(s.has_moved and s not in self.moved for s in shifts):
            sentence += (
                " The model's output has moved with no sign of it in the rows, as it can if the "
                "model was trained on the first table."
            )
        return Chart(
            "What has shifted?",
            sentence,
            "Population stability index",
            tuple(bars[:_MOST_BARS]),
            key=_INKS,
            in_percent=False,
            source=self.rows.caption,
            listing=Listing(("Of", "Index", "Shift", "Most in", "Then", "Now"), tuple(rows)),
        )

    def _leaf_chart(self) -> Chart:
        rules, names = self.rows.result.rules, self._names
        texts = {n: [_leaf_texts(each, names) for each in pair] for n, pair in self.leaves.items()}
        titles = [
            t for t in _leaf_texts(None, names) if any(e[t] for p in texts.values() for e in p)
        ]
        rows = tuple(
            (
                f"Leaf {leaf}: {rules.by_leaf[leaf].title}\n{rules.by_leaf[leaf].text}",
                "Then\nNow",
                *(f"{then[title] or '–'}\n{now[title] or '–'}" for title in titles),
            )
            for leaf, (then, now) in texts.items()
        )
        place, then, now = self.leaf_shift.largest_move
        sentence = f"The share of {place} has moved most: from {_share(then)} to {_share(now)}."
        if percent(then.value) == percent(now.value):
            sentence = "Every leaf has the share of rows that it had."
        if self._change < 0 and (
            fallen := [
                f"leaf {leaf}"
                for leaf, (before, after) in self.leaves.items()
                if before.agreement
                and after.agreement
                and change_in(before.agreement, after.agreement) < 0
            ]
        ):
            sentence += f" The agreement has clearly fallen in {listed(fallen, most=5)}."
        if rules.rated_name and len(titles) > 2:
            sentence += f' Scores and observed rates are of "{rules.rated_name}".'
        sentence += " Apart from the shares, the figures for then are of the held-back rows."
        listing = Listing(("Leaf", "When", *titles), rows)
        return Chart(
            "Each leaf, then and now", sentence, "", source=self.rows.caption, listing=listing
        )

    def _category_chart(self) -> Chart:
        rows, total = [], self.compared
        for name, counts in sorted(self.new_categories.items(), key=lambda c: -sum(c[1].values())):
            named = [value for value, count in counts.items() if count >= FEWEST_NAMED]
            rare = len(counts) - len(named)
            words = excerpts(named, 10), counted(rare, "rare value") if rare else ""
            share = _share(Share(sum(counts.values()), total))
            rows.append((self._names.of_column(name), share, "; ".join(filter(None, words))))
        found = listed((f'"{name}" ({words}; {share} rows)' for name, share, words in rows), most=3)
        return Chart(
            "Are there new categories?",
            f"There are new values in {found}." if rows else "There are none.",
            "",
            source=self.rows.caption,
            listing=Listing(("Column", "Rows", "New values"), tuple(rows)) if rows else None,
        )


def agreement_chart(
    title: str, sentence: str, figures: Mapping[str, Share | Estimate], names: Names, source: str
) -> Chart:
    """Return a chart with a bar and an interval for each named agreement."""
    bars = (Bar(name, f.full_text, 0, f.value, f.interval) for name, f in figures.items())
    axis = "Variation explained" if names.quantity else f"Agreement with the {names.source}"
    return Chart(title, sentence, axis, tuple(bars), source=source)


def _share(share: Share) -> str:
    if share.total < FEW_HELD_BACK:
        return f"{share.count} of {share.total}"
    return f"{percent(share.value)} of {share.total:,}"


def _leaf_texts(leaf: LeafFigures | None, names: Names) -> dict[str, str]:
    texts = dict.fromkeys(("Rows", "Agreement", "Typical error", "Mean score", "Observed"), "")
    if leaf is None:
        return texts
    texts["Rows"] = f"{percent(leaf.share.value)} ({leaf.share.count:,})"
    if leaf.agreement:
        texts["Agreement"] = _share(leaf.agreement)
    if leaf.typical_error is not None:
        texts["Typical error"] = f"{names.of_error(leaf.typical_error)} on {leaf.answered:,}"
    if leaf.mean_score is not None:
        texts["Mean score"] = (names.of_number if names.quantity else percent)(leaf.mean_score)
    if isinstance(leaf.observed, Share):
        texts["Observed"] = _share(leaf.observed)
    elif leaf.observed is not None:
        texts["Observed"] = f"{names.of_number(leaf.observed)} on {leaf.labelled:,}"
    return texts
