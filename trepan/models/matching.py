"""Which of the table's columns goes into which of the model's inputs, whole or one-hot.

A layout is one feed for each input. It is stated where names or an equal count give it, and
otherwise guessed, for the evidence to judge.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, groupby, islice, product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.models.child.predictor import Traces
from trepan.models.column_stats import ColumnStats
from trepan.models.companions import SavedPart
from trepan.models.feeds import (
    MOST_DUMMIES,
    NAMES,
    POSITION,
    RECONSTRUCTED,
    SET_BY_USER,
    Feed,
    Indicator,
    with_feeds,
)
from trepan.models.signature import Input, Signature, Takes
from trepan.models.values import (
    Respelling,
    Vocabulary,
    distinct,
    folded,
    in_stored_order,
    is_text,
    meaning,
    pair_off,
    spellings,
)
from trepan.shareable import Shareable
from trepan.tables.as_written import codes_in
from trepan.tree.conditions import Value, in_order
from trepan.wording import closest, counted, quoted

Layout = tuple[Feed, ...]
_Dummies = dict[str, tuple[str, Indicator]]
_Slot = tuple[str, Indicator | None]

LABEL_NAME = re.compile(r"(?i)(.*[\W_])?(class|label|target|outcome|y)")

_NEARLY_ALL = 0.99
_SEPARATOR = re.compile(r"__|[_=.:-]")
_MOST_LEFT_OUT, _MOST_SUBSETS = 3, 400

_FEWEST_ROWS, _MOST_ERRORS = 30, 4


@dataclass(frozen=True)
class Matcher:
    """The layouts of one variant of a model on one table."""

    signature: Signature
    parts: Sequence[SavedPart]
    columns: ColumnStats
    label: str | None

    @property
    def others(self) -> list[str]:
        """The table's columns besides the label."""
        return [column for column in self.columns.table.columns if column != self.label]

    @property
    def inputs(self) -> Sequence[Input]:
        """The model's inputs, or if it lists none, one for each column besides the label."""
        return self.signature.inputs or [Input(str(column)) for column in self.others]

    def stated(self, picks: Mapping[int, str]) -> list[Layout]:
        """Return the layouts that the files give: at least one, though it may lack columns."""
        inputs = self.inputs
        if self.signature.inputs is None:
            layouts = [self._laid([(column, None) for column in self.others], POSITION)]
        elif all(each.name is not None for each in inputs):
            layouts = [self._by_name([str(each.name) for each in inputs], NAMES)]
        else:
            listing = [p for p in self.parts if len(p.names or ()) == len(inputs)]
            listing = [p for p in listing if p.kind in ("names", "scaler", "imputer")]
            layouts = [self._by_name(part.names or (), part.title) for part in listing]
            # Such a list may as well hold the classes.
            layouts = [each for each in layouts if any(feed.column for feed in each)]
            layouts = layouts or [self._by_position()]
        return [
            tuple(
                Feed(feed.input, at, picks[at], SET_BY_USER, feed.name) if at in picks else feed
                for at, feed in enumerate(layout)
            )
            for layout in dict.fromkeys(layouts)
        ]

    def guessed(self, stated: Layout, leaving_out: bool) -> Iterator[tuple[Layout, float]]:
        """Other layouts of the right width, each with the cost of how unusual it is.

        They take all the columns of a kind, or else are those that are `leaving_out` a few.
        """
        if self.signature.inputs is None or self.signature.unplaced_categories:
            return
        width, known = len(stated), [feed for feed in stated if feed.column is not None]
        if any(feed.input.name or feed.name for feed in known):
            # The others may have been renamed.
            spare = [c for c in self._useful if c not in {feed.column for feed in known}]
            gaps = [feed for feed in stated if feed.column is None]
            most = _MOST_SUBSETS if gaps and leaving_out else 0
            for chosen in islice(combinations(spare, len(gaps)), most):
                pairs = zip(gaps, chosen, strict=True)
                found = (replace(feed, column=name, source=RECONSTRUCTED) for feed, name in pairs)
                yield with_feeds(stated, found), 0.0
            return
        may_be_dummies = all(feed.takes_numbers for feed in stated)
        for names, cost in self._subsets(width, leaving_out):
            forms = self._forms(names, width) if may_be_dummies else [[(n, None) for n in names]]
            for slots in (slots for slots in forms if len(slots) == width):
                yield self._laid(slots, RECONSTRUCTED), cost

    def completed(self, layout: Layout) -> Layout:
        """Return the layout with what the model's own encoders need, or refuse if unknown."""
        table, signature = self.columns.table, self.signature
        feeds = _with_category_orders(layout, signature, table)
        for at, feed in enumerate(feeds):
            if not feed.indicator and feed.input.categories:
                is_filled = self.columns.has_gaps(feed.column) and not feed.input.knows_missing
                counts = self.columns.counts(feed.column)
                mark = feed.vocabulary.missing_mark(counts, or_word=is_filled)
                # Its encoder may know the codes behind a column's value labels.
                texts, known = self.columns.stored_texts(feed.column), feed.input.categories
                is_coded = texts and not set(texts.values.values()).isdisjoint(known)
                feeds[at] = replace(feed, missing_as=mark, as_read=texts if is_coded else None)
            elif not feed.indicator and feed.input.takes in (Takes.ANY, Takes.OBJECT):
                feeds[at] = self._for_own_code(feed)
        return tuple(feeds)

    def notices(self, layout: Layout) -> Iterator[str]:
        """Yield a sentence on each thing that was assumed, since the model's file does not say."""
        given = [feed.column for feed in layout]
        has_names = any(feed.input.name or feed.name for feed in layout)
        if self.signature.inputs is None:
            yield Shareable(
                f"The model does not list its columns, so it is given all {len(layout):,}"
                f"{'' if self.label is None else ' besides the label'}."
            )
        elif not has_names and all(feed.source in (POSITION, SET_BY_USER) for feed in layout):
            yield Shareable(
                "The model has no column names, so it is given these in this order: "
                f"{quoted(given, most=8)}. Check that it was trained so."
            )
            left_out = [name for name in self.others if name not in given]
            if len(left_out) == 1 and self.label is None:
                yield Shareable(
                    f'"{left_out[0]}" looks like the label, so the model is not given it.'
                )
        inputs = self.inputs
        if guessed := [f.column for f in layout if _lacks_categories(inputs[f.position])]:
            yield Shareable(
                f"The categories of {quoted(guessed)} cannot be read from the file, so they are "
                "taken to be the table's, in sorted order."
            )

    def gaps(self, layout: Layout) -> str:
        """A sentence on the inputs that have no column, or "" if all have one."""
        gaps, label = [feed for feed in layout if feed.column is None], self.label
        if not layout:
            return "The table has no column besides the label. Choose the one the model is for."
        if not gaps:
            return ""
        if not (gaps[0].input.name or gaps[0].name):
            return Shareable(
                f"The model takes {counted(len(layout), 'column')} and has no names for them, and "
                f"the table has {len(self.others):,}{'' if label is None else ' besides the label'}"
                f". {'Name the label, choose' if label is None else 'Choose'} the column for each "
                "input, or use a table with only the model's columns, in the order of its training."
            )
        used, names = {feed.column for feed in layout}, [feed.title for feed in gaps]
        hint = closest(names[0], [column for column in self.others if column not in used])
        more = f" It also lacks {quoted(names[1:])}." if names[1:] else ""
        return Shareable(
            f'The model needs a column "{names[0]}", and the table has none.{hint}{more} '
            "Rename or add the table's columns, or choose the table that the model was made for.",
            without_cells=f"The table has no column named as {len(gaps):,} of the model's inputs.",
        )

    @property
    def _useful(self) -> list[str]:
        return [column for column in self.others if column not in self.columns.ignored]

    @property
    def _with_constants(self) -> list[str]:
        """A column with one value is of no use, but few take the trouble to drop it."""
        ignored, size = self.columns.ignored, self.columns.size
        return [name for name in self.others if name not in ignored or size(name) == 1]

    def _laid(self, slots: Sequence[tuple[str | None, Indicator | None]], source: str) -> Layout:
        return tuple(
            Feed(each, at, column, source, indicator=indicator)
            for at, (each, (column, indicator)) in enumerate(zip(self.inputs, slots, strict=True))
        )

    def _by_name(self, given: Sequence[str], source: str) -> Layout:
        layout = self._by_spelling(given, source)
        # A ColumnTransformer puts its branch's name in front of each.
        if self.gaps(layout) and all("__" in name for name in given):
            other = self._by_spelling([name.partition("__")[2] for name in given], source)
            layout = layout if self.gaps(other) else other
        named = zip(layout, given, strict=True)
        return layout if source == NAMES else tuple(replace(f, name=name) for f, name in named)

    def _by_spelling(self, names: Sequence[str], source: str) -> Layout:
        table, respellings = self.columns.table, spellings(self.signature.respells)
        found: dict[str, Any] = pair_off(names, table.columns, respellings)
        # get_dummies removes the column that it expands, so beside `age`, `age_2` is no dummy.
        spare = table.drop(columns=[*found.values(), self.label], errors="ignore")
        dummies = _find_dummies(names, found, spare, respellings)
        lost = [name for name in names if name not in found and name not in dummies]
        spare = spare.drop(columns=[column for column, _ in dummies.values()])
        found |= pair_off(lost, spare.columns, [folded])
        dummies |= _bare_dummies([name for name in lost if name not in found], spare)
        return self._laid([dummies.get(name, (found.get(name), None)) for name in names], source)

    def _by_position(self) -> Layout:
        width, columns = len(self.inputs), self.others
        # A table often has an identifier or a date that the model never saw.
        choices = (columns, self._with_constants, self._useful) if len(columns) != width else ()
        for columns in choices:
            if self.label is None and len(columns) == width + 1:
                labels = _could_be_label(self.signature, self.columns.table[columns])
                labels = [name for name in labels if LABEL_NAME.fullmatch(str(name))] or labels
                if len(labels) == 1 and labels[0] in (columns[0], columns[-1]):
                    columns.remove(labels[0])
            if len(columns) == width:
                break
        fits = len(columns) == width
        return self._laid([(columns[at] if fits else None, None) for at in range(width)], POSITION)

    def _subsets(self, width: int, leaving_out: bool) -> Iterator[tuple[Sequence[str], float]]:
        """The columns that the model may have been given, the likeliest first."""
        table, useful = self.columns.table, self._useful
        numbers = [column for column in useful if not self.columns.is_text(column)]
        listed = [p.names for p in self.parts if p.names and set(p.names) <= set(table.columns)]
        whole = [*listed, useful, self._with_constants, self.others, numbers]
        # With no label named, it may stand at either end.
        whole += [useful[:-1], useful[1:]] if self.label is None else []
        if not leaving_out:
            yield from ((names, 0.0) for names in dict.fromkeys(map(tuple, whole)))
            return
        yield from ((names, 3.0) for names in (useful[:width], useful[-width:]))
        for count in range(1, _MOST_LEFT_OUT + 1):
            pool = useful if len(useful) - count <= width else numbers
            if len(pool) > count and len(pool) ** count < 30 * _MOST_SUBSETS:
                yield from ((names, 2.0 * count) for names in combinations(pool, len(pool) - count))

    def _forms(self, names: Sequence[str], width: int) -> Iterator[list[_Slot]]:
        """Each usual way to turn some of these columns into dummies, and to place those."""
        columns = self.columns
        sizes = {name: columns.size(name) for name in names}
        text = [name for name in names if columns.is_text(name) and sizes[name] <= MOST_DUMMIES]
        saved = self.saved_dummies(names)
        few = [[n for n in names if n in text or 1 < sizes[n] <= most] for most in (0, 5, 10)]
        choices = [[], *few, *([name for name in each if sizes[name] > 2] for each in few)]
        choices += [[name] for name in text] + [list(saved)]
        by_code = (True, False) if columns.stored_codes else (False,)
        distinct_choices = dict.fromkeys(map(tuple, choices))
        for chosen, skipped, is_by_code in product(distinct_choices, (0, 1), by_code):
            counts = (len(saved.get(n) or [*columns.counts(n)][skipped:]) for n in chosen)
            if len(names) - len(chosen) + sum(counts) != width or (skipped and not chosen):
                continue
            slots: dict[str, list[_Slot]] = {name: [(name, None)] for name in names}
            for name in chosen:
                held, cells = columns.counts(name), columns.table[name]
                values = (in_stored_order(held, cells) if is_by_code else in_order(held))[skipped:]
                own = [Indicator(value, source=RECONSTRUCTED) for value in values]
                slots[name] = [(name, each) for each in saved.get(name, own)]
            rest = [name for name in names if name not in chosen]
            # pandas puts the dummies last, and a ColumnTransformer often first.
            for order in dict.fromkeys(map(tuple, ([*rest, *chosen], [*chosen, *rest], names))):
                yield [slot for name in order for slot in slots[name]]

    def saved_dummies(self, names: Sequence[str]) -> dict[str, list[Indicator]]:
        """The one-hot inputs that a saved encoder makes of any of these columns."""
        columns = self.columns
        return {
            name: [Indicator(None if v == mark else v, source=part.title) for v in kept]
            for part in self.parts
            if part.kind == "dummies"
            for known, kept in part.columns
            for name in names
            if 1 < columns.size(name) <= len(known) and set(columns.counts(name)) <= set(known)
            if columns.is_text(name) or name in (part.names or ())
            for mark in [columns.mark_among(known, name)]
        }

    def _for_own_code(self, feed: Feed) -> Feed:
        """An input that the owner's own code looks at first, or an unknown step."""
        as_read = self.columns.as_read(feed.column)
        known = dict(self.signature.encoded_later).get(feed.title)
        if not known:
            return replace(feed, as_read=as_read)
        counts, vocabulary = self.columns.counts(feed.column), Vocabulary(known)
        changed = {old: new for old, new in (as_read.values if as_read else {}).items() if old}
        # The owner has tidied the cells too, in reading them or in that code.
        if changed and set(changed) <= set(known) and not set(changed.values()) <= set(known):
            as_read = None
        kept = sum(count for value, count in counts.items() if vocabulary.find(value) is not None)
        kept += 0 if "None" in known else counts.get("None", 0)
        # Otherwise that code has changed the values, perhaps from an age into its band.
        is_category = feed.input.categorical or kept >= _NEARLY_ALL * sum(counts.values())
        return replace(feed, input=replace(feed.input, categorical=is_category), as_read=as_read)


def check_table(table: pd.DataFrame, named: Collection[str]) -> None:
    """Refuse a table that no model can be matched to, or that lacks a `named` column."""
    if not isinstance(table, pd.DataFrame):
        raise TrepanError(
            f"The table must be a pandas DataFrame, not {type(table).__name__}. Use read_table."
        )
    if table.empty:
        raise TrepanError(
            "The table is empty. Choose one with rows like those the model was trained on."
        )
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].unique()
        raise TrepanError(f"The table has several columns named {quoted(repeated)}. Rename them.")
    for name in named:
        if name not in table.columns:
            raise TrepanError(f'The table has no column "{name}".{closest(name, table.columns)}')


def _could_be_label(signature: Signature, table: pd.DataFrame) -> list[str]:
    """The columns that hold the model's classes, or failing that, text that it cannot take."""
    classes = Vocabulary(signature.classes)

    def holds_classes(column: str) -> bool:
        values = distinct(table[column])
        return len(values) > 1 and all(classes.find(value) is not None for value in values)

    if all(each.takes in (Takes.NUMBER, Takes.INTEGER) for each in signature.inputs or ()):
        text = [column for column in table.columns if is_text(table[column])]
        if text and not signature.unplaced_categories:
            return [column for column in text if table[column].nunique() <= len(signature.classes)]
    return list(filter(holds_classes, table.columns))


def _find_dummies(
    names: Sequence[str],
    matched: Container[str],
    table: pd.DataFrame,
    respellings: Sequence[Respelling],
) -> _Dummies:
    """The column and the value behind each of `names` that is not `matched` and is a dummy.

    A shared prefix is not enough, or `income_log` would be fed zeros: at least one of a column's
    dummies must name a value that the column holds.
    """
    by_prefix: dict[str, dict[str, str]] = defaultdict(dict)
    for name in (name for name in names if name not in matched):
        for cut in _SEPARATOR.finditer(name):
            by_prefix[name[: cut.start()]][name[cut.end() :]] = name

    met: _Dummies = {}
    unmet: _Dummies = {}
    # Where both `job` and `job_type` could be meant, the longer name comes last and wins.
    for prefix in sorted(by_prefix, key=len):
        column: Any = pair_off([prefix], table.columns, respellings).get(prefix)
        endings = by_prefix[prefix]
        # Whoever tries a booster cleans the dummies' names for it, and then for every other model.
        held = [] if column is None else distinct(table[column])
        values = pair_off(endings, held, spellings("signs"))
        # The dummies of a column of value labels may be named for its codes.
        labels = {code: label for label, code in codes_in(table).get(column, {}).items()}
        by_code = pair_off(endings, labels, spellings("signs"))
        if len(by_code) > len(values):
            values = {ending: labels[code] for ending, code in by_code.items()}
        if not values:
            continue
        met |= {endings[ending]: (column, Indicator(value)) for ending, value in values.items()}
        rest = [ending for ending in endings if ending not in values]
        # With "_" for a space, the dummy for " ?" ends in "_?".
        bare = Vocabulary(ending.strip("_") for ending in rest)
        mark = bare.missing_mark((), or_word=table[column].hasnans)
        text = is_text(table[column])
        # pandas read the text "None" as an empty cell, unless it has a dummy of its own.
        also = "None" if mark != "?" and "None" in {*held} - {*values.values()} else None
        for ending in rest:
            if ending.strip("_") == mark:
                met[endings[ending]] = column, Indicator(None, also)
            elif text or not isinstance(meaning(ending), str):
                unmet[endings[ending]] = column, Indicator(ending if text else meaning(ending))
    return _beside_their_kin(names, unmet, met) | met


def _beside_their_kin(names: Sequence[str], unmet: _Dummies, met: _Dummies) -> _Dummies:
    """`unmet` without those that stand apart from the block of their column's dummies.

    `education_num`, far from `education_Masters` and the rest, is a column that the table lacks.
    """
    columns = {name: column for name, (column, _) in (unmet | met).items()}
    blocks = defaultdict(list)
    for column, run in groupby(names, columns.get):
        if not met.keys().isdisjoint(block := set(run)):
            blocks[column].append(block)
    # Several blocks mean that the inputs were reordered, and then their places say nothing.
    return {
        name: (column, indicator)
        for name, (column, indicator) in unmet.items()
        if len(blocks[column]) != 1 or name in blocks[column][0]
    }


def _bare_dummies(names: Sequence[str], table: pd.DataFrame) -> _Dummies:
    """Those named by the value alone, as for one column's get_dummies, or as in `x0_France`."""
    values = {re.sub(r"^x\d+_", "", name): name for name in names}
    found: dict[str, list[tuple[str, Indicator]]] = defaultdict(list)
    for column in table.columns if names else ():
        held = distinct(table[column].iloc[:10_000])
        named = [value for value in held if isinstance(meaning(value), str) and value in values]
        for value in named if len(named) >= len(held) - 1 else ():
            found[values[str(value)]].append((column, Indicator(value)))
    return {name: each[0] for name, each in found.items() if len(each) == 1}


def _lacks_categories(given: Input) -> bool:
    return given.takes == Takes.CATEGORY and not given.categories


def _with_category_orders(layout: Layout, signature: Signature, table: pd.DataFrame) -> list[Feed]:
    """Complete the inputs whose categories the model's file leaves open."""
    orders = _placed(signature, layout, table) if signature.unplaced_categories else {}
    for feed in (feed for feed in layout if _lacks_categories(feed.input)):
        cells = table[feed.column]
        orders[feed.position] = tuple(in_stored_order(distinct(cells), cells))
    return [
        replace(feed, input=Input(feed.input.name, Takes.CATEGORY, True, orders[at]))
        if at in orders
        else feed
        for at, feed in enumerate(layout)
    ]


def misordered(
    traces: Traces, guessed: Sequence[Feed], rows: pd.DataFrame, inputs: NDArray[Any]
) -> list[str]:
    """The `guessed` columns that have too few categories, or divide the rows unlike in training.

    `inputs` has the numbers that the model is given for `rows`.
    """
    inputs, misfits = inputs.astype(np.float32), set()
    for feed in guessed:
        categories = pd.Index(feed.input.categories or ())
        codes = categories.get_indexer(pd.Index(rows[feed.column]))
        inputs[:, feed.position] = np.where(codes < 0, np.nan, codes)
        if traces.highest_codes.get(feed.position, -1) >= len(categories):
            misfits.add(feed.position)
    waiting = [(traces.category_tree, inputs)]
    for node, arrived in waiting:
        if "split_condition" not in node or "cover" not in node or len(arrived) < _FEWEST_ROWS:
            continue
        cells, cut = arrived[:, node["split"]], node["split_condition"]
        is_yes = np.isin(cells, cut) if isinstance(cut, list) else cells < np.float32(cut)
        is_yes[np.isnan(cells)] = node["missing"] == node["yes"]
        yes, no = sorted(node["children"], key=lambda child: child["nodeid"] != node["yes"])
        # In the first tree every row has one hessian, of at most a quarter for two classes.
        theirs, trained = yes["cover"] / node["cover"], 4 * node["cover"]
        error = math.sqrt(theirs * (1 - theirs) * (1 / trained + 1 / len(arrived)))
        if isinstance(cut, list) and abs(is_yes.mean() - theirs) > _MOST_ERRORS * error:
            misfits.add(node["split"])
        else:
            waiting += [(yes, arrived[is_yes]), (no, arrived[~is_yes])]
    return [str(feed.column) for feed in guessed if feed.position in misfits]


def _placed(
    signature: Signature, feeds: Layout, table: pd.DataFrame
) -> dict[int, tuple[Value, ...]]:
    """The position of the input that each of LightGBM's category lists belongs to."""
    lists = signature.unplaced_categories
    held = {
        feed.position: {meaning(value) for value in distinct(table[feed.column])}
        for feed in feeds
        if not feed.indicator and feed.input.takes != Takes.CATEGORY and not feed.input.categories
    }
    text = {at for at in held if is_text(table[feeds[at].column])}
    declared = {at for at in held if feeds[at].input.categorical}

    def fit(at: int, known: Sequence[Value]) -> float:
        """The share of their values that a column and a list have in common."""
        meant = set(map(meaning, known))
        return len(held[at] & meant) / len(held[at] | meant)

    def could_hold(at: int, known: Sequence[Value]) -> bool:
        if at in text:
            return any(isinstance(meaning(value), str) for value in known)
        return not held[at] or fit(at, known) > 0

    # A step before LightGBM may have moved the columns, so their values count before their order.
    placed: dict[int, tuple[Value, ...]] = {}
    for known in dict.fromkeys(lists):
        ranks = {at: (fit(at, known), at in declared) for at in held if at not in placed}
        best = max(ranks.values(), default=(0.0, False))
        winners = [at for at, rank in ranks.items() if rank == best]
        if best[0] and len(winners) == lists.count(known):
            placed.update(dict.fromkeys(winners, known))
    if len(placed) == len(lists) and text <= placed.keys():
        return placed
    for positions in (sorted(text | declared), sorted(text)):
        if len(positions) == len(lists) and all(map(could_hold, positions, lists)):
            return dict(zip(positions, lists, strict=True))
    raise TrepanError(
        f"The model was trained on {counted(len(lists), 'category column')}, such as one with "
        f"{quoted(lists[0], most=3)}, and the table's columns do not show which they are. Use the "
        "table as it was for training, or a .py file whose predict(frame) sets the column types."
    )
