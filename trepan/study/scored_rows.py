"""A table's rows as CSV, with what the model and the tree say of each."""

import codecs
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.engine.oracle import Asker
from trepan.errors import TrepanError
from trepan.models.recorded import has_answer
from trepan.progress import Progress, unwatched
from trepan.study.inputs import Inputs
from trepan.study.later_table import LaterRows
from trepan.study.model import LoadedModel
from trepan.study.one_row import RowExplainer
from trepan.study.result import Result
from trepan.study.table import LoadedTable
from trepan.study.timeline import LiveRun
from trepan.tables.held_back import align
from trepan.tables.kinds import change_kind, holds_numbers
from trepan.tables.reading import load_with_cells
from trepan.tables.table import ReadOptions
from trepan.tree.columns import Kind
from trepan.tree.nodes import Tree
from trepan.tree.routing import leaf_ids, predict
from trepan.wording import counted

# Japanese spreadsheets run the full-width signs too, and some spreadsheets trim a cell first.
_FORMULA = r"\s*[=+\-@＝＋－＠]"
_NO_FORMULA = "|".join(
    (
        r"[\s=+\-@/＝＋－＠]+",  # Signs alone: -, --, +/-
        r"\s*[+-] ?[$€£¥]? ?[.,]?[0-9][\w .,'%$€£¥]*([eE][+-][0-9]+)?\s*",  # -1,5, +3%, -5 kg
        r"\s*[+-][\w +-]*[+-]\s*",  # No formula ends in a sign: - none -
    )
)
# pandas keeps every other thread waiting while it writes a block.
_CELLS_A_BLOCK, _LEAST_ROWS_A_BLOCK = 50_000, 200
_BLOCKS_GUARDED_AT_ONCE = 16
# Finding the rows that the model has seen before holds every other thread up.
_ROWS_A_BLOCK = 50_000
# Probabilities come with no progress of their own, so a slow model gets few rows at a time.
_ROWS_A_QUESTION = 5_000
_MOST_PROBABILITY_COLUMNS = 20
_ESTIMATED = "The reasons are the model's, estimated: close ones may change places."


def scored_rows(result: Result, progress: Progress, reasons: int = 0) -> tuple[bytes, str]:
    """Return a CSV of the open table with its answers and so many `reasons`, and a notice."""
    if not (live := result.timeline.run.live):
        raise TrepanError(
            "The scored rows need the model and the table, and this project was opened without "
            "them. Open the project with both at hand, or export the rules, which need neither."
        )

    opened = result.opened if result.opened and result.opened.table else Inputs(live.table)
    assert opened.table
    table, rows, notices = opened.table, live.table.frame, list[str]()
    if explainer := RowExplainer(live.model.first, live.table) if reasons else None:
        explainer.check_reasons(len(table.frame))
    cells = _cells(table, progress)
    if table.source is not live.table.source:
        rows, notices = _like_first(opened, cells, live)
    scores = _scores(result.tree, live.model, rows, progress)
    if explainer:
        names = result.model_names
        scores = scores.join(
            explainer.reason_columns(rows, scores["model"], reasons, names, progress)
        )
        notices.append(_ESTIMATED)
    return _written(cells, scores, table.source.options, notices, progress)


def scored_later_rows(later: LaterRows, progress: Progress, reasons: int = 0) -> tuple[bytes, str]:
    """Return the same for a later table, with the model's answers where it can give them."""
    table, tree, model, notices = later.table, later.result.tree, later.model, []
    rows = table.frame
    scores = pd.DataFrame({"tree": predict(tree, rows), "leaf": leaf_ids(tree, rows)})
    if model:
        asked = rows[later.askable].reset_index(drop=True)
        given = _scores(tree, model, asked, progress)
        if reasons:
            live = later.result.timeline.run.live
            explainer = RowExplainer(model.first, live.table if live else table.loaded(progress))
            explainer.check_reasons(len(asked))
            given = given.join(
                explainer.reason_columns(
                    asked, given["model"], reasons, later.result.model_names, progress
                )
            )
            notices.append(_ESTIMATED)
        # As text, or a row without an answer would turn the class 1 into 1.0.
        given = given.astype(
            dict.fromkeys({"model", "other"} & {*given}, float if model.quantity else "str")
        )
        scores = given.set_axis(rows.index[later.askable]).reindex(rows.index).assign(**scores)
    else:
        notices.append(f"It has the tree's answers alone, without the {tree.names.source}'s.")
    notices.insert(0, f"These are the rows of {table.name}.")
    return _written(table.cells(progress), scores, table.options, notices, progress)


def _written(
    cells: pd.DataFrame,
    scores: pd.DataFrame,
    options: ReadOptions,
    notices: list[str],
    progress: Progress,
) -> tuple[bytes, str]:
    content, guarded = scored_csv(cells, scores, *_csv_marks(options), progress)
    if guarded:
        notices.append(
            f"An apostrophe was put before {counted(guarded, 'cell')} that a spreadsheet would "
            "run as a formula."
        )
    return content, " ".join(notices)


def _cells(table: LoadedTable, progress: Progress) -> pd.DataFrame:
    """As the file has them. They are read again, since keeping them would double every table."""
    if table.path is None:
        return table.source.frame
    start = f"The scored rows repeat the cells of {table.name}"
    try:
        again, cells = load_with_cells(table.path, ReadOptions(**table.overrides), progress)
    except TrepanError as error:
        raise TrepanError(
            f"{start}, which can no longer be read. {error}", error.details
        ) from error
    if not again.frame.equals(table.source.frame):
        raise TrepanError(
            f"{start}, which has changed since it was opened. Open it again, and export then."
        )
    return cells


def _like_first(
    opened: Inputs, cells: pd.DataFrame, live: LiveRun
) -> tuple[pd.DataFrame, list[str]]:
    """Another table's rows with the columns and kinds that the tree knows, and any notices."""
    table, first, model = opened.table, live.table, live.model.first
    assert table
    refusal = f"{table.name} cannot be scored with this tree, which was grown on {first.name}."
    if opened.host and opened.host is model.host and opened.preparation and model.preparation:
        ours, theirs = (
            [feed.scale is None for feed in each.feeds]
            for each in (model.preparation, opened.preparation)
        )
        if ours != theirs:
            raise TrepanError(f"{refusal} Its numbers seem to be in other units. Grow a new tree.")
    rows, needed = table.source.frame.copy(deep=False), first.frame[live.model.model.columns]
    try:
        for name in needed.columns.intersection(rows.columns):
            if name in first.converted or first.source.options.kinds.get(name) is Kind.NUMBER:
                rows = change_kind(rows, name, Kind.NUMBER, table.source.options.decimal).frame
            elif needed[name].dtype == cells[name].dtype == "str" and holds_numbers(rows[name]):
                # Among codes such as V57, 250.10 is not the number 250.1.
                rows[name] = cells[name].str.strip().where(rows[name].notna())
        optional = [model.name] if model.is_recorded else []
        aligned = align(rows, needed, optional=optional, role="open", remark_on_extra=False)
    except TrepanError as error:
        raise TrepanError(f"{refusal} {error}", error.details) from error
    whose = f"These are the rows of {table.name}, scored with the tree from {first.name}."
    return aligned.frame, [*([whose] if table.sha256 != first.sha256 else []), *aligned.notices]


def _scores(
    tree: Tree, explained: LoadedModel, rows: pd.DataFrame, progress: Progress
) -> pd.DataFrame:
    model, asker = explained.first, Asker(_ROWS_A_QUESTION, adaptive=False)
    asking, blocks, first = f"Scoring {counted(len(rows), 'row')}", [], 0

    def in_block(_: str, share_done: float | None) -> None:
        size = min(_ROWS_A_BLOCK, len(rows) - first)
        progress(asking, (first + size * (share_done or 0) / 2) / len(rows))

    for first in range(0, len(rows), _ROWS_A_BLOCK):
        in_block(asking, 0)
        block = rows.iloc[first : first + _ROWS_A_BLOCK]
        inputs = block[model.model.columns]
        answers = {"model": _answers(model, inputs, in_block)}
        if other := explained.second:
            answers["other"] = other.oracle.labels(block[other.model.columns], in_block)
        scores = pd.DataFrame(answers).assign(tree=predict(tree, block), leaf=leaf_ids(tree, block))
        if model.check.scores:
            ask = partial(_probabilities, model)
            parts = asker.about(inputs, ask, lambda done: in_block(asking, 1 + done))
            scores = scores.join(pd.concat(parts, ignore_index=True))
        blocks.append(scores)
    return pd.concat(blocks, ignore_index=True)


def _answers(model: LoadedModel, inputs: pd.DataFrame, progress: Progress) -> NDArray[Any]:
    """A row with no recorded answer is left empty. The tree still has one for it."""
    if not model.is_recorded:
        return model.oracle.labels(inputs, progress)
    answers = np.full(len(inputs), np.nan, float if model.quantity else object)
    if (known := has_answer(inputs[model.name])).any():
        answers[known] = model.oracle.labels(inputs[known], progress)
    return answers


def _probabilities(model: LoadedModel, inputs: pd.DataFrame) -> pd.DataFrame:
    """Of each class. Among very many, only of the one that is explained, or else the highest."""
    names = [f"probability of {name}" for name, _ in model.check.scores]
    every = pd.DataFrame(model.estimator.probabilities(inputs), columns=names)
    if len(names) <= _MOST_PROBABILITY_COLUMNS:
        return every
    if model.target.edges or model.target.probability:
        return every[[names[model.target.scored]]]
    return every.max(axis=1).to_frame("highest probability")


def _csv_marks(options: ReadOptions) -> tuple[str, str]:
    """The separator and the decimal mark that the spreadsheet of the table's owner expects."""
    if not (options.separator and options.decimal == ","):
        return ",", "."
    return "," if options.separator == "," else ";", ","


def scored_csv(
    cells: pd.DataFrame,
    scores: pd.DataFrame,
    separator: str = ",",
    decimal: str = ".",
    progress: Progress = unwatched,
) -> tuple[bytes, int]:
    """Return `cells` and then `scores` as CSV, and how many cells were kept from being formulas."""
    taken = {*cells.columns, *scores.columns}
    names = [_free_name(name, taken) if name in scores else name for name in cells.columns]
    rows = pd.concat([cells.set_axis(names, axis=1), scores.set_axis(cells.index)], axis=1)
    header, guarded = _guarded(pd.Series(rows.columns))

    def csv(part: pd.DataFrame) -> bytes:
        return part.to_csv(
            sep=separator, decimal=decimal, index=False, header=False, lineterminator="\r\n"
        ).encode()

    # With the mark, Excel reads the file as UTF-8.
    pieces = [codecs.BOM_UTF8, csv(header.to_frame().T)]
    size = max(_LEAST_ROWS_A_BLOCK, _CELLS_A_BLOCK // header.size)
    writing, stretch = f"Writing {counted(len(rows), 'row')}", size * _BLOCKS_GUARDED_AT_ONCE
    for first in range(0, len(rows), stretch):
        part = rows.iloc[first : first + stretch]
        for name, column in part.items():
            if column.dtype.kind == "O":
                part[name], count = _guarded(column)
                guarded += count
        for start in range(0, len(part), size):
            progress(writing, (first + start) / len(rows))
            pieces.append(csv(part.iloc[start : start + size]))
    return b"".join(pieces), guarded


def _free_name(name: str, taken: set[str]) -> str:
    """The added columns keep their names, so a column of the table gives way."""
    while name in taken:
        name += " (table)"
    return name


def _guarded(cells: "pd.Series[Any]") -> tuple["pd.Series[Any]", int]:
    """An apostrophe before any text that a spreadsheet would run, and the count of those."""
    text = cells.astype("str")
    runs = text.str.match(_FORMULA, na=False)
    if not runs.any():
        return text, 0
    runs &= ~text.str.fullmatch(f"(?:{_NO_FORMULA})", na=False)
    return text.mask(runs, "'" + text), int(runs.sum())
