"""The preparations that a search starts from: each layout of each variant, with its saved parts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice

from trepan.errors import TrepanError
from trepan.models.column_stats import RULES, STORED, ColumnStats
from trepan.models.companions import SavedPart, saved_codes, with_saved_steps
from trepan.models.feeds import (
    MOST_CODES_STORED,
    MOST_DUMMIES,
    POSITION,
    SET_BY_USER,
    Feed,
    is_scaled,
    with_feeds,
)
from trepan.models.loading import ModelProcess
from trepan.models.matching import LABEL_NAME, Layout, Matcher
from trepan.models.preparation import Preparation
from trepan.models.search import MARGIN, Candidate, PreparationSearch
from trepan.models.signature import Input, Takes
from trepan.models.values import Vocabulary
from trepan.wording import listed, quoted

_MOST_LAYOUTS = 200
_TABLE = "the table's file"


class Candidates:
    """The starting points for one model on one table. `picks` are the user's, by input position."""

    def __init__(
        self,
        loaded: ModelProcess,
        columns: ColumnStats,
        label: str | None,
        picks: Mapping[int, str],
        targets: Sequence[str],
    ) -> None:
        """`targets` are the titles of the saved parts that belong to no input."""
        self._loaded, self._columns, self._picks = loaded, columns, picks
        self.matchers: list[Matcher] = []
        for variant in loaded.variants:
            parts = [part for at, part in enumerate(loaded.parts) if at not in variant.front]
            parts = [part for part in parts if part.title not in targets]
            self.matchers.append(Matcher(variant, parts, columns, label))
        self._layouts = [matcher.stated(picks) for matcher in self.matchers]
        self._refusals: list[str] = []

    def stated(self) -> Iterator[Candidate]:
        """Yield the candidates that the files give, with nothing added. They may not run."""
        for variant, layouts in enumerate(self._layouts):
            for layout in layouts:
                yield from self._with_parts(variant, layout, 0.0)

    def guessed(self, search: PreparationSearch, *, leaving_out: bool) -> Iterator[Candidate]:
        """Yield layouts that the files do not give, each with the likeliest codes and fillings."""
        for variant, matcher in enumerate(self.matchers):
            stated = self._layouts[variant][0]
            if any(feed.source == SET_BY_USER for feed in stated):
                continue
            layouts = replace(matcher, label=search.evidence.label).guessed(stated, leaving_out)
            unusual = 1.0 if self.gaps(variant) else 2 * MARGIN
            for layout, cost in dict(islice(layouts, _MOST_LAYOUTS)).items():
                if _slots(layout) != _slots(stated):
                    words = f"the inputs {quoted(dict.fromkeys(f.column for f in layout), most=4)}"
                    for each in self._with_parts(variant, layout, cost + unusual):
                        yield each.having(map(search.runnable, each.feeds), words)
            if not leaving_out:
                yield from self.reordered(search, variant)

    def reordered(self, search: PreparationSearch, variant: int) -> Iterator[Candidate]:
        """Yield a nameless model's inputs matched to the columns whose values it recorded."""
        stated, columns, evidence = self._layouts[variant][0], self._columns, search.evidence
        if not all(feed.source == POSITION and feed.takes_numbers for feed in stated):
            return
        names = [n for n in columns.table.columns if n not in {evidence.label, *columns.ignored}]
        if len(names) >= len(stated):
            layout = tuple(replace(feed, column=names[feed.position]) for feed in stated)
            for start in self._with_parts(variant, layout, 1.0):
                if evidence.landmarks or is_scaled(start.feeds):
                    yield from filter(None, [search.assigned(start, names)])

    def restored(self, earlier: Preparation) -> Candidate | None:
        """Return `earlier` for this table, or None if its inputs or columns are gone."""
        words = [each.variant for each in self._loaded.variants]
        if earlier.variant not in words or not {*earlier.columns} <= {*self._columns.table}:
            return None
        variant = words.index(earlier.variant)
        matcher, columns = self.matchers[variant], dict(enumerate(f.column for f in earlier.feeds))
        # A model that lists no inputs is given whatever the table has.
        inputs = matcher.signature.inputs or [Input(str(name)) for name in columns.values()]
        has_others = not matcher.signature.inputs and [*columns.values()] != matcher.others
        if has_others or len(inputs) != len(columns) or not self._picks.items() <= columns.items():
            return None
        feeds = tuple(replace(feed, input=inputs[feed.position]) for feed in earlier.feeds)
        for column in earlier.one_hot_sizes(MOST_DUMMIES):
            if not (feeds := self._with_one_hot_values(variant, feeds, column)):
                return None
        if not (completed := self._completed(variant, feeds)):
            return None
        return Candidate(variant, tuple(map(self._with_cells, completed, feeds)))

    def unmatched(self) -> Preparation:
        """The layout that lacks the fewest columns, with the reason why it cannot run."""
        layouts = [(at, each) for at, layouts in enumerate(self._layouts) for each in layouts]
        variant, layout = min(
            layouts, key=lambda pair: sum(f.column is None for f in pair[1]) / (len(pair[1]) or 1)
        )
        problem = self.matchers[variant].gaps(layout) or self._refusals[0]
        return Preparation(layout, self._loaded.variants[variant].variant, problems=(problem,))

    def gaps(self, variant: int) -> str:
        """A sentence on the inputs for which the files state no column, if there are any."""
        return self.matchers[variant].gaps(self._layouts[variant][0])

    def unused(self, variant: int, feeds: Sequence[Feed]) -> list[SavedPart]:
        """The saved steps that do not act on the way to the model."""
        sources = {title for f in feeds for each in f.sources for title in each.split(", then ")}
        if self._loaded.variants[0].gives_number and not is_scaled(feeds):
            # A regressor's weights seldom show that a scaler should do more than lend its names.
            sources -= {part.title for part in self._loaded.parts if part.kind == "scaler"}
        # One-hot inputs that were found by name do all that the encoder does.
        kinds = ["scaler", "steps", "imputer"]
        if not any(feed.indicator for feed in feeds):
            kinds.append("dummies")

        def is_wanted(part: SavedPart) -> bool:
            # An encoder for a column that the model does not take, or for the label, is no loss.
            texts = (feed for feed in feeds if feed.codes) if part.kind == "codes" else ()
            return part.kind in kinds or any(map(part.is_named_for, texts))

        return [p for p in self.matchers[variant].parts if p.title not in sources and is_wanted(p)]

    def implied_label(self, feeds: Sequence[Feed] = ()) -> str | None:
        """A column that can only be the label, beside these feeds or else the stated ones."""
        columns, classes = self._columns, self._loaded.variants[0].classes
        taken = {feed.column for feed in feeds or chain(*chain(*self._layouts))}
        names, known = columns.table.columns, Vocabulary(classes)
        if self._loaded.variants[0].gives_number:
            left = [
                n for n in names if n not in {*taken, *columns.ignored} and columns.is_number(n)
            ]
            is_clear = None not in taken and (len(left) == 1 or names[-1] in left)
            return str(left[-1]) if is_clear else None
        spare = [name for name in names if name not in taken and columns.size(name) == len(classes)]
        for name in reversed(spare) if len(classes) > 1 else ():
            values = columns.counts(name)
            holds_classes = all(isinstance(v, str) and known.find(v) is not None for v in values)
            is_left_over = None not in taken and (len(spare) == 1 or name == names[-1])
            if holds_classes or is_left_over or LABEL_NAME.fullmatch(str(name)):
                return str(name)
        return None

    def _with_parts(self, variant: int, layout: Layout, cost: float) -> Iterator[Candidate]:
        """The layout with its saved steps, behind each choice of saved scalers."""
        if not (completed := self._completed(variant, layout)):
            return
        parts, way = self.matchers[variant].parts, self._loaded.variants[variant].variant
        for scaled in with_saved_steps(completed, parts, self._columns):
            scalers = dict.fromkeys(f"with {feed.scale.source}" for feed in scaled if feed.scale)
            words = listed(filter(None, [way, *scalers])) or "the columns as they are"
            waste = sum(map(self._cost_of_leaving, self.unused(variant, scaled)))
            candidate = Candidate(variant, tuple(scaled), cost, words, waste)
            yield candidate
            if coded := [*filter(None, map(self._with_stored_codes, scaled))]:
                yield candidate.having(coded, "the codes in place of their value labels")

    def _with_stored_codes(self, feed: Feed) -> Feed | None:
        """For an input that takes anything, and so does not show if it wants labels or codes."""
        is_open = not (feed.takes_numbers or feed.indicator or feed.input.categories)
        if not (is_open and feed.column in self._columns.stored_codes):
            return None
        if texts := self._columns.stored_texts(feed.column):
            return replace(feed, as_read=texts)
        return replace(feed, as_read=None, codes=self._columns.codes(feed, STORED, _TABLE))

    def _cost_of_leaving(self, part: SavedPart) -> float:
        """How surely a part belongs in front of the model."""
        model = self._loaded.variants[0]
        if part.in_model_file:
            return 2 * MARGIN
        # The owner's own code may apply it already, and a script most likely does.
        if model.description == "Python script":
            return -2 * MARGIN
        return 0.0 if any(each.takes == Takes.ANY for each in model.inputs or ()) else MARGIN + 1

    def _completed(self, variant: int, layout: Layout) -> Layout | None:
        if self.matchers[variant].gaps(layout):
            return None
        try:
            return self.matchers[variant].completed(layout)
        except TrepanError as error:
            self._refusals.append(str(error))
            return None

    def _with_one_hot_values(self, variant: int, feeds: Layout, column: str | None) -> Layout:
        """With the column's many values, which a project does not store. Empty if they are lost."""
        own = [feed for feed in feeds if feed.column == column and feed.indicator]
        if any(feed.indicator and feed.indicator.value is not None for feed in own):
            return feeds
        for layout in self._layouts[variant]:
            named = [layout[feed.position] for feed in own]
            if all(feed.column == column and feed.indicator for feed in named):
                break
        else:
            values = self.matchers[variant].saved_dummies([str(column)]).get(str(column), [])
            if len(values) != len(own):
                return ()
            named = [replace(f, indicator=value) for f, value in zip(own, values, strict=True)]
        pairs = zip(own, named, strict=True)
        return with_feeds(feeds, (replace(f, name=o.name, indicator=o.indicator) for f, o in pairs))

    def _with_cells(self, feed: Feed, earlier: Feed) -> Feed:
        """With the steps that list a column's cells, which a project does not store."""
        codes = feed.codes
        if codes and not codes.pairs:
            saved = saved_codes(feed, [feed], self._loaded.parts, self._columns)
            codes = self._columns.codes(feed, codes.method, codes.source) if codes.method else saved
        elif codes and codes.method in RULES and len(codes.pairs) > MOST_CODES_STORED:
            # On another table its rule gives other codes, so the project must hold these.
            is_same = self._columns.codes(feed, codes.method).pairs == codes.pairs
            codes = codes if is_same else replace(codes, method="")
        as_read = self._columns.stored_texts(feed.column) or feed.as_read
        return replace(feed, codes=codes, as_read=earlier.as_read and as_read)


def _slots(layout: Layout) -> list[object]:
    return [(feed.column, feed.indicator) for feed in layout]
