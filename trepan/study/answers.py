"""Taking a column of the table as the answers to explain, in place of a model."""

from __future__ import annotations

from dataclasses import replace

from trepan.errors import TrepanError
from trepan.models.recorded import (
    ANSWER_KINDS,
    DECISIONS,
    NUMBERS,
    AnswersChoice,
    RecordedAnswers,
    cleaned,
    has_answer,
)
from trepan.progress import Progress
from trepan.shareable import Shareable
from trepan.study.model import LoadedModel, aimed_at, checked
from trepan.study.table import LoadedTable, split_by, with_columns
from trepan.study.target import Target
from trepan.tree.columns import Column, Kind
from trepan.tree.nodes import MOST_CLASSES
from trepan.wording import closest, excerpt, quoted

# A column of numbers with more values than this is taken for a score or an amount.
_MOST_GRADES = 10
_WAY_OUT = "Choose the column that holds the decisions, the scores or the amounts."


def recorded_in(
    table: LoadedTable, choice: AnswersChoice, label: str | None, has_cut: bool, progress: Progress
) -> tuple[LoadedTable, RecordedAnswers]:
    """Return the table split without its unanswered rows, and its column as an estimator.

    `has_cut` says that cut-offs are wanted, so that even a few grades are numbers.
    """
    from trepan.models.leaks import find_leaks

    name = choice.column
    for each, role in ((name, "to hold the answers"), *((c, "to let in") for c in choice.let_in)):
        if each not in table.proposals:
            way_out = closest(each, table.proposals) or " Choose one of its columns."
            raise TrepanError(f"{table.name} has no column {excerpt(each)} {role}.{way_out}")
    table, is_number = _read_as(table, choice, has_cut, progress)
    stored = choice.leaks
    choice = replace(choice, kind=NUMBERS if is_number else DECISIONS, leaks=None)
    others = [c for c in table.columns if c.name != name and c.kind is not Kind.IGNORED]
    if not others:
        raise TrepanError(
            f'{table.name} has no column besides "{name}" that a tree can test. Open a table that '
            "also has what the answers were based on."
        )
    table = split_by(table, others, answered_in=name)
    rows = table.frame.iloc[table.used]
    leaks = dict(stored or ())
    if stored is None:
        leaks = find_leaks(rows, others, cleaned(rows[name]), is_number, label, progress)
    inputs = [c.name for c in others if c.name not in leaks or c.name in choice.let_in]
    notices = [*_about_unanswered(table, name)]
    if doubtful := [each for each in inputs if each in leaks]:
        notices.append(
            f"The tree may test {quoted(doubtful)}, let in despite signs of giving the answer away."
        )
    return table, RecordedAnswers(
        choice, [*inputs, name], is_number, leaks, [*map(Shareable, notices)]
    )


def _read_as(
    table: LoadedTable, choice: AnswersChoice, has_cut: bool, progress: Progress
) -> tuple[LoadedTable, bool]:
    """The table with any scores that are text made numbers, and whether the answers are numbers."""
    from trepan.tables.numerals import looks_like_number

    name, kind = choice.column, choice.kind or (NUMBERS if has_cut else None)
    if kind not in (None, *ANSWER_KINDS):
        raise TrepanError(f"The answers are either {' or '.join(ANSWER_KINDS)}, not {kind!r}.")
    cells, reason = cleaned(table.frame[name]).dropna(), table.proposals[name].reason
    count, is_text = cells.nunique(), cells.dtype.kind not in "iuf"
    if count < 2:
        what = "the same answer in every row that has one" if count else "no answers"
        raise TrepanError(f'"{name}" holds {what}, so there is nothing to explain. {_WAY_OUT}')
    is_numeric = not is_text or cells.head(200).astype(str).map(looks_like_number).mean() >= 0.9
    is_number = kind == NUMBERS if kind else bool(is_numeric and count > _MOST_GRADES)
    if is_number and not is_numeric:
        raise TrepanError(
            f'"{name}" holds words, which are no score and cannot be cut. Explain them as '
            "decisions, or choose a column of numbers."
        )
    # Scores that are text look like an identifier, since few rows share one.
    is_written = is_text and not cells.astype(str).str.isdigit().all()
    if reason and not (is_number and (is_written or choice.kind)):
        raise TrepanError(f'"{name}" does not look like answers. {reason} {_WAY_OUT}')
    if not is_number and count > min(MOST_CLASSES, max(_MOST_GRADES, len(cells) / 2)):
        way_out = "Explain them as numbers." if is_numeric else _WAY_OUT
        raise TrepanError(f'"{name}" holds {count:,} values, too many for decisions. {way_out}')
    if is_number and is_text:
        table = with_columns(table, [Column(name, Kind.NUMBER)], progress)
    return table, is_number


def _about_unanswered(table: LoadedTable, name: str) -> list[str]:
    frames = {"rows": table.frame}
    if table.second:
        frames["held-back rows"] = table.second.frame
    return [
        f'"{name}" is empty or infinite in {count:,} of the {len(frame):,} {rows}. Those are left '
        "out of the tree and its figures."
        for rows, frame in frames.items()
        if (count := (~has_answer(frame[name])).sum())
    ]


def loaded_answers(
    recorded: RecordedAnswers,
    target: Target,
    table: LoadedTable,
    label: str | None,
    progress: Progress,
) -> LoadedModel:
    """Return the answers ready to be explained, with a label compared only if it is their like."""
    from trepan.models.check import is_amount

    name = recorded.choice.column
    answered = replace(table, frame=table.frame[has_answer(table.frame[name])])
    model = checked(name, recorded, answered, label, progress)
    check = model.check
    # A default is no right or wrong decision, however well the two could be paired.
    if check.warnings or check.suggested_names or (check.fit and not is_amount(table.frame[label])):
        model, label = checked(name, recorded, answered, None, progress), None
    return aimed_at(target, replace(model, predicts=name), answered, label, progress)
