"""A row's main reasons: its largest Shapley values, in words that could go in a letter."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from trepan.cells import codes_of, plain, quantities
from trepan.engine.arrays import Floats, Indices
from trepan.engine.oracle import Report
from trepan.explain.results import Score, cell_text
from trepan.explain.subject import DonorRows, Subject, generator
from trepan.tree.conditions import Value
from trepan.tree.names import Names

_FEW, _MORE, _CLOSE = 32, 160, 0.7
_CANDIDATES, _BINS, _STEPS_A_BLOCK = 2_000, 10, 500_000


@dataclass(frozen=True)
class Reason:
    """One column's part in a row's score, and where its cell stands among the table's rows."""

    column: str
    cell: Value | None
    value: float
    """Its Shapley value: how far it moves the score from the average."""
    standing: str
    """Words such as "higher than 9 in 10 rows"."""
    score: Score

    def text(self, names: Names, *, roughly: bool = False) -> str:
        """Return words such as "age is 19, lower than 9 in 10 rows: raises the … by 2.0 points"."""
        size = abs(self.value)
        change = self.score.change(size)
        if roughly:
            size = float(f"{size:.{2 if self.score.is_amount or size >= 0.1 else 1}g}")
            change = "about " + re.sub(r"\.0+\b", "", self.score.change(size))
        return (
            f"{names.of_column(self.column)} is {cell_text(self.cell)}, {self.standing}: "
            f"{'raises' if self.value > 0 else 'lowers'} the {self.score.text(names)} by "
            f"{change}"
        )


class Reasons:
    """Finds and words rows' reasons, by comparing each row with the table of a `Subject`."""

    def __init__(self, subject: Subject, seed: int) -> None:
        self.subject, self._seed = subject, seed
        self._sample = subject.pool(subject.sample(generator(seed)))
        self._columns = {subject.seen[at]: subject.columns[at] for at in subject.varied}
        self._backgrounds: dict[int, pd.DataFrame] = {}
        self._rising, self._counts = {}, {}
        for name, column in self._columns.items():
            cells = self._sample.rows[name]
            numbers = quantities(column, cells)
            self._rising[name] = np.sort(numbers[~np.isnan(numbers)])
            counts = cells.value_counts()
            self._counts[name] = dict(zip(map(plain, counts.index), counts, strict=True))
            self._counts[name][None] = cells.isna().sum()

    def main(
        self, parts: Sequence[tuple[str, object, float]], score: Score, towards: int, most: int
    ) -> tuple[Reason, ...]:
        """Return the largest of a row's parts, each a column with its cell and its Shapley value.

        With `towards` 1 or -1, only those count that raise or that lower the score.
        """
        sized = [(part[2] * towards if towards else abs(part[2]), part) for part in parts]
        # Rounded, since a model's last digits vary with the batch, and must not break a tie.
        ranked = sorted(sized, key=lambda each: (-float(f"{each[0]:.6g}"), each[1][0]))
        return tuple(
            Reason(name, plain(cell), value, self._standing(name, plain(cell)), score)
            for size, (name, cell, value) in ranked[:most]
            if size > score.least
        )

    def _standing(self, name: str, cell: Value | None) -> str:
        rising, total = self._rising[name], len(self._sample)
        alike = self._counts[name].get(cell, 0) / total
        is_ordinary = len(rising) and cell not in self._columns[name].special_values
        if is_ordinary and isinstance(cell, int | float) and alike < 0.25:
            below, above = (
                rising.searchsorted(cell),
                len(rising) - rising.searchsorted(cell, "right"),
            )
            share = max(below, above) / len(rising)
            rows = "rows" if len(rising) == total else "rows with a value"
            if share < 0.6:
                return f"near the middle of the {rows}"
            # Rounded down, so that the words are never more than the truth.
            among = "99 in 100" if share >= 0.99 else f"{math.floor(10 * share + 1e-9)} in 10"
            return f"{'higher' if below > above else 'lower'} than {among} {rows}"
        if not 0.01 <= alike <= 0.99:
            return f"as in {'fewer than 1' if alike < 0.01 else 'more than 99'} in 100 rows"
        out_of = 10 if 0.1 <= alike <= 0.9 else 100
        return f"as in about {round(alike * out_of)} in {out_of} rows"

    def estimates(
        self, rows: pd.DataFrame, target: Value | None, towards: int, report: Report
    ) -> Iterator[list[tuple[str, object, float]]]:
        """Yield each row's parts, as `main` takes them, from a few hundred queries a row.

        Every row is reached from the same few background rows, one cell at a time and in the same
        orders, so its values add up exactly and owe nothing to the other `rows`. A row whose first
        two reasons are close is reached again, from more.
        """
        size = max(1, _STEPS_A_BLOCK // (_FEW * len(self._columns)))

        def in_block(half: int, done: float) -> None:
            report((first + len(block) * (half + done) / 2) / len(rows))

        for first in range(0, len(rows), size):
            block = rows.iloc[first : first + size][self.subject.seen]
            values = self._walked(block, _FEW, target, partial(in_block, 0))
            top = np.sort(values * towards if towards else abs(values))[:, -2:]
            if (close := top[:, 0] > _CLOSE * top[:, -1]).any():
                values[close] = self._walked(block[close], _MORE, target, partial(in_block, 1))
            cells = block.astype(object).to_numpy()[:, self.subject.varied]
            for own, parts in zip(cells, values.tolist(), strict=True):
                yield list(zip(self._columns, own, parts, strict=True))

    def _walked(
        self, rows: pd.DataFrame, most: int, target: Value | None, report: Report
    ) -> Floats:
        """Each column's mean gain, on the ways to each row from at `most` so many others."""
        if most not in self._backgrounds:
            self._backgrounds[most] = self._balanced(most)
        pool = DonorRows(pd.concat([self._backgrounds[most], rows]))
        varied, count = np.array(self.subject.varied), len(pool) - len(rows)
        orders = generator(self._seed).permuted(np.tile(np.arange(len(varied)), (count, 1)), axis=1)
        orders[1::2] = orders[:-1:2, ::-1]
        turns = orders.argsort(axis=1)
        codes = np.column_stack([pool.codes(at) for at in varied])
        differs = np.take_along_axis(codes[count:, None] != codes[:count], orders[None], axis=2)
        # A step that changes no cell changes no score, and is not asked.
        asked = np.insert(differs, 0, True, axis=2)
        row, start, step = np.nonzero(asked)

        def rows_at(batch: Indices) -> pd.DataFrame:
            own, starts = row[batch] + count, start[batch]
            donors = pool.whole(own)
            donors[varied] = np.where(step[batch] > turns[starts].T, own, starts)
            return pool.frame(donors)

        scores = self.subject.model.scores(len(row), rows_at, target, report)
        gains = np.diff(scores[asked.cumsum().reshape(asked.shape) - 1])
        means: Floats = np.take_along_axis(gains, turns[None], axis=2).mean(axis=1)
        return means

    def _balanced(self, most: int) -> pd.DataFrame:
        """A few rows whose every column is spread as in the table, unlike a few random ones."""
        rows, traits = self._sample.rows.iloc[:_CANDIDATES], []
        for name, column in self._columns.items():
            numbers = pd.Series(quantities(column, rows[name]))
            if numbers.std() > 0:
                ranks = numbers.rank(pct=True).fillna(-1).to_numpy()
                traits.append(((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy())
                traits += [(ranks > edge) / 2 for edge in np.arange(_BINS) / _BINS]
            else:
                codes = pd.Series(codes_of(rows[name]))
                traits += [(codes == code) * 1.5 for code in codes.value_counts().index[:_BINS]]
        centred = np.column_stack(traits) - np.mean(traits, axis=1)
        lengths, chosen = (centred**2).sum(axis=1), list(range(min(most, len(rows))))
        for place in [*range(len(chosen))] * 3:
            others = chosen[:place] + chosen[place + 1 :]
            imbalance = lengths + 2 * centred @ centred[others].sum(axis=0)
            imbalance[others] = np.inf
            chosen[place] = int(imbalance.argmin())
        return rows.take(chosen)
