"""The rule table as an Excel workbook, with a sheet on what was explained."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from xlsxwriter import Workbook

from trepan.evaluation.fidelity import doubts_about_classes, headline, weak_meaning
from trepan.evaluation.number_fidelity import NumberTally
from trepan.evaluation.rule_table import RuleRow
from trepan.evaluation.shares import FEW_HELD_BACK, Share
from trepan.export.report import words
from trepan.export.subject import EDITED, ExportSubject, Fact
from trepan.tree.conditions import value_text

# Excel counts 32,767 in UTF-16, where a character may take two places.
_LONGEST_CELL = 32_767
_SHARE, _COUNT, _AMOUNT = "0.0%", "#,##0", "#,##0.00"
_HEADER = {"bold": True, "font_color": "#ffffff", "bg_color": "#5147c9", "valign": "vcenter"}
_BODY = {"valign": "top", "bottom": 1, "bottom_color": "#d9dce5"}
_MEANINGS = {
    "Rule": "A row gets the answer if it meets the rule. It meets the rule of exactly one leaf.",
    "at least 2 of (…)": "The row must meet 2 or more of the listed conditions, whichever.",
    "Rows used": "The real rows that the tree was grown from.",
    "Held-back rows": "Real rows that played no part in growing the tree, and so can test it.",
}
_CLASS_MEANINGS = {
    "Agrees": "The share of a leaf's held-back rows to which the {source} gives the leaf's class.",
    "Low, high": "The Wilson 95% interval: where the share may lie, given so many rows.",
    "Observed": "How often the table's label holds that class, among the held-back rows.",
    "Lift": "The leaf's observed rate over that of all held-back rows. It is left out where the "
    f"leaf has fewer than {FEW_HELD_BACK} with a label.",
}

_Value = str | float | None


@dataclass(frozen=True)
class _Column:
    title: str
    width: float
    cells: Sequence[_Value]
    number_format: str = "General"


def rule_workbook(subject: ExportSubject) -> bytes:
    """Return the content of an .xlsx file with a sheet of rules and a sheet about them."""
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"title": "Rules of a decision tree", "comments": "Written by Trepan"})
        columns = _rule_columns(subject)
        rules = _add_sheet(book, "Rules", columns)
        rules.autofilter(0, 0, len(subject.rules.rows), len(columns) - 1)
        titles, texts = zip(*_about(subject), strict=True)
        facts = [_Column("About", 32, titles), _Column("Value", 100, texts)]
        about = _add_sheet(book, "About", facts)
        if subject.record_notes:
            about.activate()
    return content.getvalue()


def _rule_columns(subject: ExportSubject) -> list[_Column]:
    table, rated, totals = subject.rules, subject.rules.rated_name, subject.totals
    rows = table.rows
    pieces = [_pieces(row.text) for row in rows]
    names = subject.tree.names
    answers, held_back = (_number_columns if names.quantity else _class_columns)(subject)
    columns = [
        _Column("Leaf", 8, [row.leaf for row in rows], "0"),
        _Column("Rule", 70, [each[0] for each in pieces]),
        *answers,
        _Column("Share of rows", 11, [row.share.value for row in rows], _SHARE),
        _Column("Rows used", 11, [row.share.count for row in rows], _COUNT),
        *held_back,
    ]
    if table.has_probabilities:
        means = [row.mean_probability for row in rows]
        columns.append(_Column(f'Model\'s mean probability of "{rated}"', 20, means, _SHARE))
    if table.has_observed:
        observed = [row.observed for row in rows]
        columns += _share_columns("Observed", "Labelled held-back rows", observed, f' "{rated}"')
        columns.append(_Column("Lift", 8, [row.lift for row in rows], '0.00"×"'))
    if totals:
        sums = [totals.by_leaf[row.leaf] for row in rows]
        title = f"Total of {names.of_column(totals.column)}"
        whole = all(float(each).is_integer() for each in sums)
        columns.append(_Column(title, 20, sums, _COUNT if whole else _AMOUNT))
    columns.append(_Column("Weak", 8, ["weak" if row.weak else None for row in rows]))
    columns.append(_Column("Warnings", 48, [" ".join(row.doubts) or None for row in rows]))
    for place in range(1, max(map(len, pieces))):
        rest = [each[place] if place < len(each) else None for each in pieces]
        columns.append(_Column(f"Rule, part {place + 1}", 70, rest))
    return columns


def _class_columns(subject: ExportSubject) -> tuple[list[_Column], list[_Column]]:
    """The columns with the leaves' classes, and those with their agreement."""
    rows, ending = subject.rules.rows, f" with the {subject.tree.names.source}"
    width = min(30, max(11, *(len(row.title) + 3 for row in rows)))
    classes, titles = [_class(subject, row) for row in rows], [row.title for row in rows]
    # A bare "Yes" or 1 is put in words, and also stays as it is for formulas to match.
    answers = [_Column("Class", width, classes)]
    if titles != classes:
        answers = [_Column("Answer", width, titles), _Column("Class", 11, classes)]
    return answers, _share_columns("Agrees", "Held-back rows", [r.fidelity for r in rows], ending)


def _number_columns(subject: ExportSubject) -> tuple[list[_Column], list[_Column]]:
    """The columns with the leaves' numbers, and those with their held-back rows, all unrounded."""
    rows, names = subject.rules.rows, subject.tree.names
    assert names.quantity
    form = _number_format([names.of_number(float(row.answer)) for row in rows])
    tallies = [row.held_back or NumberTally() for row in rows]
    answers = [
        _Column(names.quantity.name, 16, [row.answer for row in rows], form),
        _Column("Give or take", 14, [row.spread for row in rows], form),
    ]
    held_back = [
        _Column("Held-back rows", 13, [each.rows for each in tallies], _COUNT),
        _Column(f"The {names.source}'s mean on them", 16, [each.mean for each in tallies], form),
        _Column("Typical error", 14, [each.error for each in tallies], form),
    ]
    if subject.rules.label_mean is not None:
        held_back += [
            _Column("Observed", 14, [each.observed for each in tallies], form),
            _Column("Labelled held-back rows", 13, [each.labelled for each in tallies], _COUNT),
        ]
    return answers, held_back


def _number_format(texts: Sequence[str]) -> str:
    """Excel's format for numbers that the tree writes so."""
    if any("e" in text for text in texts):
        return "0.00E+00"
    decimals = max(len(text.rstrip("%").partition(".")[2]) for text in texts)
    form = f"#,##0.{'0' * decimals}".rstrip(".")
    return f"{form}%" if texts[0].endswith("%") else form


def _share_columns(
    title: str, total_title: str, shares: Sequence[Share | None], ending: str
) -> list[_Column]:
    return [
        _Column(title + ending, 14, [each.value if each else None for each in shares], _SHARE),
        _Column(f"{title}: low", 12, [s.interval[0] if s else None for s in shares], _SHARE),
        _Column(f"{title}: high", 12, [s.interval[1] if s else None for s in shares], _SHARE),
        _Column(f"{title}: rows", 12, [each.count if each else 0 for each in shares], _COUNT),
        _Column(total_title, 13, [each.total if each else 0 for each in shares], _COUNT),
    ]


def _class(subject: ExportSubject, row: RuleRow) -> _Value:
    """Excel keeps 15 digits of a number."""
    answer = row.answer
    name = subject.tree.names.classes.get(answer)
    if isinstance(answer, str | bool) or abs(answer) >= 1e15:
        return name or value_text(answer)
    return name or answer


def _about(subject: ExportSubject) -> list[Fact]:
    tree, fidelity = subject.tree, subject.fidelity
    cautions = ([EDITED] if subject.edits else []) + doubts_about_classes(tree, fidelity)
    stand_in = "They imitate a model. They are not the model, and they show no causes."
    own = words.NUMBER_TERMS if tree.names.quantity else _CLASS_MEANINGS
    weak = f"A leaf that should not be trusted: {weak_meaning(tree.names)}."
    meanings = words.filled({**_MEANINGS, **own, "Weak": weak}.items(), tree.names)
    return [
        *(("These rules", note) for note in subject.record_notes or [stand_in]),
        ("The whole tree", headline(fidelity, tree.names)),
        *(("Repeated rows", note) for note in [subject.provenance.repeats] if note),
        *(("Warning", caution) for caution in (*cautions, *subject.provenance.warnings)),
        *subject.origins,
        *((f"Column {kind.lower()}", f'"{name}": {sign}') for name, kind, sign in subject.leaks),
        *(("Edit by hand", edit) for edit in subject.edits),
        *(("Column kept out", column) for column in subject.kept_out),
        *(
            (f"{kind} renamed", f'"{name}" stands for "{own}"')
            for name, kind, own in subject.renamings
        ),
        *((f"Setting: {label}", text) for label, text in subject.setting_facts),
        *((f"Meaning: {term}", meaning) for term, meaning in meanings),
    ]


def _add_sheet(book: Any, name: str, columns: Sequence[_Column]) -> Any:
    @cache
    def style(*, header: bool, number_format: str, quoted: bool) -> Any:
        # The quote keeps "=1+1" text even after the user has edited the cell.
        return book.add_format(
            (_HEADER if header else _BODY)
            | {"text_wrap": True, "num_format": number_format, "quote_prefix": quoted}
            | {"align": "left" if number_format == "General" else "right"}
        )

    sheet = book.add_worksheet(name)
    for place, column in enumerate(columns):
        sheet.set_column(place, place, column.width)
        for row, cell in enumerate((column.title, *column.cells)):
            quoted = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@"))
            look = style(header=not row, number_format=column.number_format, quoted=quoted)
            _write(sheet, row, place, cell, look)
    sheet.freeze_panes(1, 1)
    sheet.repeat_rows(0)
    sheet.set_landscape()
    sheet.set_paper(9)  # A4
    sheet.fit_to_pages(1, 0)
    return sheet


def _write(sheet: Any, row: int, place: int, cell: _Value, look: Any) -> None:
    if cell is None:
        sheet.write_blank(row, place, None, look)
    elif not isinstance(cell, str) and math.isfinite(cell):
        sheet.write_number(row, place, cell, look)
    else:
        text, *cut = _pieces(str(cell))
        text = text[:-1] + "…" if cut else text
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter takes such a string for its own markup, and would not escape it.
            sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:], look)
        else:
            sheet.write_string(row, place, text, look)


def _pieces(text: str) -> list[str]:
    """Each fits a cell."""
    size = _LONGEST_CELL if max(text, default=" ") <= "\uffff" else _LONGEST_CELL // 2
    return [text[first : first + size] for first in range(0, len(text) or 1, size)]
