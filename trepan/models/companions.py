"""Files that were saved with a model, such as its scaler: finding them, and fitting their parts.

No code from a file runs here. The child loads them, and reports each part as plain figures.
"""

from __future__ import annotations

import json
import lzma
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trepan.errors import TrepanError
from trepan.models.child.compression import decompressor_for
from trepan.models.column_stats import ALPHABETICAL, ColumnStats
from trepan.models.feeds import RECONSTRUCTED, Codes, Feed, Fill, Scaling, with_feeds
from trepan.models.formats import ModelFile, ModelFormat, recognise
from trepan.models.values import Vocabulary, distinct, folded, is_text, pair_off, spellings
from trepan.tree.conditions import Value

# A pickle, bare or compressed, or a skops file.
_SAVED = re.compile(rb"\x80[\x02-\x05]|\x1f\x8b|x[\x01^\x9c\xda]|BZh|\xfd7z|PK")
_LARGEST_FOUND = 20_000_000
_MODEL_MODULES = re.compile(
    rb"sklearn\.(ensemble|tree|linear_model|svm|neighbors|naive_bayes|neural_network|calibration"
    rb"|discriminant_analysis|multiclass|gaussian_process|dummy|cluster)|xgboost|lightgbm|catboost"
    rb"|keras|torch|statsmodels|imblearn\.ensemble|shap\.|DataFrame"
)
_STEP_MODULES = re.compile(
    rb"sklearn\.(preprocessing|impute|compose|decomposition|feature_)|category_encoders"
    rb"|feature_engine"
)
_USEFUL_NAME = re.compile(r"(?i)feature|col|enc|map|scal|thresh|cut|label|class|categor|meta|prep")
_LABEL_KEY = re.compile(
    r"(?i)\d|le|encoder|label_?enc\w*r|(\w+_)?(y|target|class|label)(_enc\w*|_le|_names|_map\w*)?"
)
_TARGET = re.compile(r"(?i)target|(^|_)y(_|$)")
_ENCODER_WORDS = re.compile(r"(?i)(?<![a-z])(label_?)?(le|enc|encoder|map|mapping|codes?)(?![a-z])")
# An encoder is that column's if it knows this share of its cells. The owner dropped the others.
_NEARLY_ALL = 0.9
_MOST_SCALERS = 4


@dataclass(frozen=True)
class SavedPart:
    """One thing that was saved with the model."""

    title: str
    key: str
    """Its name in its file, or else the file's."""
    kind: str
    """"scaler", "imputer", "codes", "dummies", "names", "cut-off", "steps", "target" or
    "unused"."""
    in_model_file: bool
    names: list[str] | None = None
    columns: Sequence[Any] = ()
    """Its figures for each column: see `trepan.models.child.parts`."""
    method: str = ""
    cut_off: float | None = None
    may_be_targets: bool = False
    """It transforms one column and can undo that, so a regressor's target may have needed it."""
    fault: str = ""
    """Why it could not be read, if it is "unused" for that reason."""

    def is_named_for(self, feed: Feed, at: int = 0) -> bool:
        """Whether its column `at` bears the feed's name, as `le_home` or `home_encoder` do."""
        name = self.names[at] if self.names else self.key
        names = {folded(name), folded(_ENCODER_WORDS.sub("", name))}
        return not names.isdisjoint({folded(feed.column), folded(feed.title)})


def recognise_companion(path: str | os.PathLike[str]) -> ModelFile:
    """The file and its format. Refuses any but a pickle, a skops file or JSON."""
    file = Path(path).expanduser().absolute()
    refusal = (
        f"{file.name} cannot be a companion of the model. Give a scaler, an imputer, an encoder "
        "or a list of columns, saved with joblib, pickle or skops, or as JSON."
    )
    if file.suffix.lower() == ".json" and file.is_file():
        try:
            json.loads(file.read_bytes())
        except (OSError, ValueError) as error:
            raise TrepanError(f"{file.name} cannot be read as JSON: {error}. Check it.") from error
        return ModelFile(file, ModelFormat.JSON)
    try:
        found = recognise(file)
    except TrepanError as error:
        is_foreign = "not a model" in str(error)
        raise (TrepanError(refusal) if is_foreign else error) from None
    if found.format not in (ModelFormat.PICKLE, ModelFormat.SKOPS):
        raise TrepanError(refusal)
    return found


def is_companion(path: Path) -> bool:
    """Whether the file looks like preparation, going by the libraries that it names."""
    with suppress(TrepanError, OSError, zlib.error, lzma.LZMAError):
        if not path.is_file() or path.stat().st_size > _LARGEST_FOUND:
            return False
        with path.open("rb") as file:
            if not (path.suffix.lower() == ".json" or _SAVED.match(file.read(4))):
                return False
        format_, content = recognise_companion(path).format, path.read_bytes()
        if format_ is ModelFormat.JSON:
            return bool(_USEFUL_NAME.search(path.stem)) and b'"learner"' not in content[:100]
        if decompressor := decompressor_for(content):
            content = decompressor.decompress(content, _LARGEST_FOUND)
        useful = _STEP_MODULES.search(content) or _USEFUL_NAME.search(path.stem)
        return bool(useful) and not _MODEL_MODULES.search(content)
    return False


def companions_beside(model: Path) -> list[Path]:
    """The files in the model's folder that look like preparation. They may be another model's."""
    with suppress(OSError):
        return [p for p in sorted(model.parent.iterdir()) if p != model and is_companion(p)]
    return []


def with_saved_steps(
    feeds: Sequence[Feed], parts: Sequence[SavedPart], columns: ColumnStats
) -> Iterator[list[Feed]]:
    """Yield `feeds` with their saved encoders, behind each choice of imputers and scalers."""
    coded = [replace(feed, codes=saved_codes(feed, feeds, parts, columns)) for feed in feeds]
    imputers = [(p, _placed(p, coded, columns)) for p in parts if p.kind == "imputer"]
    places = [at for _, figures in imputers for at in figures]
    # Of two for one column, only one can be the model's.
    for chosen in [imputers] if len(places) == len(set(places)) else [[i] for i in imputers]:
        filled = list(coded)
        for part, figures in chosen:
            for at, (value, gap) in figures.items():
                if isinstance(value, str) == columns.is_text(filled[at].column):
                    filled[at] = replace(filled[at], fill=Fill(value, part.title, gap))
        for scaled in _scalings(filled, parts, columns):
            yield _with_raw_fills(scaled, columns)


def saved_codes(
    feed: Feed, feeds: Sequence[Feed], parts: Sequence[SavedPart], columns: ColumnStats
) -> Codes | None:
    """Return the codes of the saved encoder that suits the feed: by name, values, then place."""
    if feed.indicator or not feed.takes_numbers:
        return None
    found = []
    for part in (part for part in parts if part.kind == "codes"):
        for at, pairs in enumerate(part.columns):
            is_named = part.is_named_for(feed, at)
            # Numbers can match by chance.
            if not (is_named or (columns.is_text(feed.column) and not _TARGET.search(part.key))):
                continue
            mark = columns.mark_among([value for value, _ in pairs], feed.column)
            pairs = [*map(tuple, pairs), *((None, n) for v, n in pairs if mark and v == mark)]
            codes, counts = Codes(tuple(pairs), part.title), columns.counts(feed.column)
            given = zip(counts, codes.of(list(counts)), strict=False)
            known = {value: code for value, code in given if code is not None}
            covered = sum(counts[value] for value in known)
            if not known or covered < _NEARLY_ALL * sum(counts.values()):
                continue
            texts = [each.column for each in feeds if columns.is_text(each.column)]
            size = len(codes.vocabulary.known) - bool(mark)
            # One that knows more values is this column's only if it is no other's.
            is_others = size > len(known) and any(
                columns.size(name) == size and None not in codes.of([*columns.counts(name)])[:-1]
                for name in columns.table.columns
            )
            is_in_place = len(part.columns) > 1 and texts[at : at + 1] == [feed.column]
            if is_named or not is_others:
                merit = is_named, size == len(known), is_in_place
                found.append((merit, replace(codes, other=next(iter(known.values()))), known))
    _, best, known = max(found, key=lambda each: each[0], default=((), None, {}))
    return None if all(value == code for value, code in known.items()) else best


def _scalings(
    feeds: Sequence[Feed], parts: Sequence[SavedPart], columns: ColumnStats
) -> Iterator[list[Feed]]:
    placed = [(part, _placed(part, feeds, columns)) for part in parts if part.kind == "scaler"]
    placed = [each for each in placed if each[1]]
    few = len(placed) <= _MOST_SCALERS
    chains = [c for n in range(3 if few else 2) for c in permutations(placed, n)]
    # Each column may have had a scaler of its own.
    for chain in [*chains, *([placed] if len(placed) > 1 + few else [])]:
        scaled, lead = list(feeds), 0.0
        for part, figures in chain:
            for at, terms in figures.items():
                first, scale = scaled[at].scale, Scaling(part.method, part.title, *terms)
                if first:
                    alone = columns.distance(_with_any_codes(feeds[at], columns), scale)
                    scale = _after(first, scale)
                    lead += alone - columns.distance(_with_any_codes(feeds[at], columns), scale)
                scaled[at] = replace(scaled[at], scale=scale)
        # A scaler that acts behind another was fitted on that one's output, not on the table.
        if lead >= 0:
            yield scaled


def _with_any_codes(feed: Feed, columns: ColumnStats) -> Feed:
    lacks_codes = columns.is_text(feed.column) and not (feed.codes or feed.indicator)
    return replace(feed, codes=columns.codes(feed, ALPHABETICAL)) if lacks_codes else feed


def _after(first: Scaling, second: Scaling) -> Scaling:
    centre, spread = first.centre + second.centre * first.spread, first.spread * second.spread
    return Scaling(second.method, f"{first.source}, then {second.source}", centre, spread)


def _with_raw_fills(feeds: list[Feed], columns: ColumnStats) -> list[Feed]:
    """An imputer that acted behind the scaler holds scaled values, which are turned back."""
    both, lead = [], 0.0
    for feed in feeds:
        if feed.fill and feed.scale and isinstance(value := feed.fill.value, int | float):
            own = columns.figures(replace(feed, fill=None))
            raw = value * feed.scale.spread + feed.scale.centre
            both.append(replace(feed, fill=replace(feed.fill, value=raw)))
            # A constant such as 0 shows nothing.
            if value:
                lead += (abs(value - own.median) - abs(raw - own.median)) / (own.deviation or 1)
    return list(with_feeds(feeds, both)) if lead > 0 else feeds


def _placed(part: SavedPart, feeds: Sequence[Feed], columns: ColumnStats) -> dict[int, Any]:
    """The part's figures for each input that it has acted on."""
    if part.names and (named := _by_names(part, feeds)):
        return named
    if len(part.columns) == len(feeds):
        return dict(enumerate(part.columns))
    plain = [feed for feed in feeds if not feed.indicator]
    if part.kind == "imputer":
        is_words = isinstance(part.columns[0][0], str)
        alike = [feed.position for feed in plain if columns.is_text(feed.column) == is_words]
        fits = len(alike) == len(part.columns)
        return dict(zip(alike, part.columns, strict=True)) if fits else {}
    plain = [feed for feed in plain if feed.codes or not columns.is_text(feed.column)]
    if part.names or len(part.columns) > len(plain):
        return {}
    # A scaler's own figures show which columns it saw.
    from scipy.optimize import linear_sum_assignment

    scales = [Scaling(part.method, RECONSTRUCTED, *terms) for terms in part.columns]
    distances = np.array([[columns.distance(feed, scale) for feed in plain] for scale in scales])
    chosen = linear_sum_assignment(distances)[1]
    return {plain[at].position: terms for at, terms in zip(chosen, part.columns, strict=True)}


def _by_names(part: SavedPart, feeds: Sequence[Feed]) -> dict[int, Any]:
    titles = {
        str(feed.input.name or feed.name or feed.column): feed.position
        for feed in feeds
        if feed.input.name or feed.name or not feed.indicator
    }
    names = part.names or []
    pairs = pair_off(names, titles, spellings("signs"))
    # Columns may have been dropped after the scaling, or left out of it, but hardly both.
    if len(pairs) < min(len(names), len(feeds)) / 2:
        return {}
    named = zip(names, part.columns, strict=True)
    return {titles[str(pairs[name])]: figures for name, figures in named if name in pairs}


def class_names_in(
    parts: Sequence[SavedPart],
    classes: Sequence[Value],
    table: pd.DataFrame,
    label: str | None,
) -> tuple[SavedPart | None, tuple[Value, ...]]:
    """The encoder of the label and its name for each class, where the classes are its codes."""
    for part in (part for part in parts if part.kind == "codes" and len(part.columns) == 1):
        names = {code: value for value, code in part.columns[0]}
        if list(classes) != sorted(names) or None in names.values():
            continue
        if all(value == code for code, value in names.items()):
            continue
        holds = partial(_holds_only, Vocabulary(names.values()), table)
        # It may as well have coded a column, such as one of Yes and No.
        if label is not None and is_text(table[label].iloc[:10_000]):
            is_labels = holds(label)
        else:
            is_labels = bool(_LABEL_KEY.fullmatch(part.key)) and not any(map(holds, table.columns))
        if is_labels:
            return part, tuple(names[code] for code in classes)
    return None, ()


def _holds_only(known: Vocabulary, table: pd.DataFrame, column: str) -> bool:
    values = distinct(table[column].iloc[:10_000])
    return bool(values) and all(known.find(value) is not None for value in values)
