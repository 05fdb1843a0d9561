"""The report's tables. `colours` is in the order of the tree's classes."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from trepan.charts import Listing, shared_out
from trepan.evaluation.fidelity import Accuracy, ClassFidelity
from trepan.evaluation.number_fidelity import NumberAccuracy, NumberFidelity
from trepan.evaluation.rule_table import RuleRow, class_title
from trepan.evaluation.shares import FEW_HELD_BACK, Estimate, Share, percent
from trepan.export.report.blocks import Line, ReportCell, ReportTable, Tone, cell
from trepan.export.subject import ExportSubject, Fact
from trepan.tree.conditions import Value
from trepan.tree.names import column_text
from trepan.tree.nodes import Tree
from trepan.wording import counted

_NONE = cell("–", tone=Tone.MUTED)

_LETTERS_ACROSS, _LINES_DOWN, _PADDING = 100, 48, 4
_MOST_COLUMNS, _LONGEST_TITLE = 8, 40
_LETTERS_IN_PERCENT, _INDENT = 1.2, "\N{NO-BREAK SPACE}" * 3


def rules_table(
    subject: ExportSubject, colours: Sequence[str], *, on_one_page: bool = True
) -> ReportTable:
    """Return each leaf's answer, rule and figures, the largest leaf or the highest number first.

    `on_one_page` lets the rules run on, where a page could not hold them as lists.
    """
    table, rows, names = subject.rules, _largest_first(subject), subject.tree.names
    if names.quantity:
        rows.sort(key=lambda row: -float(row.answer))
    used = [cell(f"{row.share.count:,}", percent(row.share.value)) for row in rows]
    figures = [(max(7, *(len(each.lines[0].text) + 1 for each in used)), "Rows used", used)]
    if names.quantity:
        for title in dict.fromkeys(each for row in rows for each in row.figures if each != "Rows"):
            cells = [cell(row.figures[title]) if title in row.figures else _NONE for row in rows]
            figures.append((min(18, max(len(c.lines[0].text) for c in cells) + 5), title, cells))
    else:
        shares = [_narrow_share_cell(row.fidelity) for row in rows]
        figures.append((11, f"Agrees with the {names.source}", shares))
    if table.has_probabilities:
        means = (row.mean_probability for row in rows)
        figures.append((7, "Mean score", [_NONE if m is None else cell(percent(m)) for m in means]))
    if table.has_observed:
        rates = [_narrow_share_cell(row.observed) for row in rows]
        lifts = [_NONE if row.lift is None else cell(row.figures["Lift"]) for row in rows]
        figures += [(11, "Observed", rates), (6, "Lift", lifts)]
    if totals := subject.totals:
        sums = [totals.by_leaf[row.leaf] for row in rows]
        digits = 0 if all(float(each).is_integer() for each in sums) else 2
        form = f",.{digits}f" if max(map(abs, sums)) >= 1 else ".4g"
        figures.append((13, "Total", [cell(format(each, form)) for each in sums]))
    room = 86 - sum(width for width, _, _ in figures)
    widths, titles, columns = zip(
        (14, _answer_title(subject), [_leaf_cell(subject, row, colours) for row in rows]),
        (room, *_rule_column(rows, room, _LINES_DOWN if on_one_page else math.inf)),
        *figures,
        strict=True,
    )
    return ReportTable(widths, titles, tuple(zip(*columns, strict=True)), compact=True)


def rules_note(subject: ExportSubject) -> str:
    """Return the sentences that say what the figures in `rules_table` are counted on."""
    note = subject.rules.figures_note
    if not subject.tree.names.quantity:
        note += " Agreement: on held-back rows. Brackets: 95% intervals."
    if subject.totals:
        column = column_text(subject.totals.column, subject.tree.names)
        note += f" Total: of {column}, over every row of the table."
    return note


def classes_table(tree: Tree, fidelity: ClassFidelity, colours: Sequence[str]) -> ReportTable:
    """Return how often the tree agrees for each of the model's classes."""
    instead: dict[Value, Counter[Value]] = {}
    for (given, answer), count in fidelity.confusion.items():
        if given != answer and count:
            instead.setdefault(given, Counter())[answer] = count
    colour_of, rows = dict(zip(tree.classes, colours, strict=True)), []
    for label, found in fidelity.by_class.items():
        name = (Line(class_title(label, tree.names), Tone.STRONG),)
        mistake = cell("It never differs", tone=Tone.MUTED)
        if label in instead:
            ((answer, count),) = instead[label].most_common(1)
            mistake = cell(class_title(answer, tree.names), counted(count, "row"))
        given_to = _share_cell(Share(found.total, fidelity.agreement.total), bar=False)
        rows.append(
            (ReportCell(name, colour_of.get(label, "")), given_to, _share_cell(found), mistake)
        )
    says = f"The {tree.names.source} says"
    titles = (says, "Held-back rows", "The tree says so too", "Or else most often")
    return ReportTable((27, 22, 27, 24), titles, tuple(rows))


def errors_table(
    subject: ExportSubject, fidelity: NumberFidelity, colours: Sequence[str]
) -> ReportTable:
    """Return each leaf's mean and typical error on the held-back rows, the largest error first."""
    names, whole, rows = subject.tree.names, fidelity.whole.squared_error, []
    for leaf, tally in sorted(fidelity.leaves.items(), key=lambda pair: -(pair[1].error or 0)):
        figures = (
            _NONE if n is None else cell(text(n))
            for text, n in ((names.of_number, tally.mean), (names.of_error, tally.error))
        )
        part = cell(percent(tally.squared_error / whole)) if whole and tally.rows else _NONE
        reaching = cell(f"{tally.rows:,}", percent(tally.rows / fidelity.whole.rows))
        rows.append(
            (_leaf_cell(subject, subject.rules.by_leaf[leaf], colours), reaching, *figures, part)
        )
    mean = f"The {names.source}'s mean"
    titles = (
        _answer_title(subject),
        "Held-back rows",
        mean,
        "Typical error",
        "Share of the unexplained",
    )
    return ReportTable((20, 18, 20, 17, 25), titles, tuple(rows), compact=True)


def accuracy_table(accuracy: Accuracy | NumberAccuracy, source: str) -> ReportTable:
    """Return how near the model or record and the tree come to the label."""
    title, answers = "Correct", {f"The {source}": accuracy.model, "The tree": accuracy.tree}
    if isinstance(accuracy, Accuracy):
        answers["Always giving the label's commonest value"] = accuracy.baseline
    else:
        title = "Variation explained"
    rows = tuple((cell(name), _share_cell(share)) for name, share in answers.items())
    return ReportTable((49, 51), ("Answers of", title), rows)


def doubts_table(subject: ExportSubject, colours: Sequence[str]) -> ReportTable:
    """Return the leaves that should not be trusted, and why."""
    doubted = (row for row in _largest_first(subject) if row.weak)
    rows = tuple(
        (
            _leaf_cell(subject, row, colours),
            _share_cell(row.share, bar=False),
            ReportCell(tuple(map(Line, row.doubts))),
        )
        for row in doubted
    )
    titles = _answer_title(subject), "Rows used", "Why not to trust it"
    return ReportTable((27, 22, 51), titles, rows)


def text_table(widths: Mapping[str, int], rows: Iterable[Iterable[str]]) -> ReportTable:
    """Return rows of plain texts, under titles that each have a width in percent."""
    cells = tuple(tuple(map(cell, row)) for row in rows)
    return ReportTable(tuple(widths.values()), tuple(widths), cells)


def facts_table(facts: Iterable[Fact]) -> ReportTable:
    """Return labelled facts, one to a row."""
    rows = tuple((cell(label, tone=Tone.MUTED), cell(text)) for label, text in facts)
    return ReportTable((27, 73), (), rows)


def paired_facts_table(facts: Sequence[Fact]) -> ReportTable:
    """Short facts, in two columns."""
    rows = facts_table([*facts, ("", "")]).rows
    half = len(rows) // 2
    return ReportTable(
        (27, 23, 27, 23), (), tuple(rows[at] + rows[half + at] for at in range(half))
    )


def _largest_first(subject: ExportSubject) -> list[RuleRow]:
    return sorted(subject.rules.rows, key=lambda row: -row.share.count)


def _rule_column(rows: Sequence[RuleRow], room: int, most: float) -> tuple[str, list[ReportCell]]:
    """The roomiest way to set the rules in about `most` lines, of about `room` letters each."""
    for longest in (room * _LETTERS_IN_PERCENT, math.inf):
        rules = [list(_bullets(row, longest)) for row in rows]
        if sum(max(3, sum(len(line) // room + 1 for line in rule)) for rule in rules) <= most:
            return "If all of these hold", [ReportCell(tuple(map(Line, rule))) for rule in rules]
    return "If", [cell(row.text) for row in rows]


def _bullets(row: RuleRow, longest: float) -> Iterator[str]:
    """A bullet for each part of a rule. A long choice takes a line for each of its conditions."""
    names = row.tree.names
    for part, line in zip_longest(row.rule.parts, row.lines):
        if not (part and part.heading and len(line) > longest):
            yield f"• {line}"
        elif part.is_plain(names):
            first, *others = part.texts(names)
            yield from (f"• {first}", *(f"{_INDENT}or {text}" for text in others))
        else:
            yield from (f"• {part.heading}", *(f"{_INDENT}– {text}" for text in part.texts(names)))


def _answer_title(subject: ExportSubject) -> str:
    """What stands over the leaves' answers: for numbers their name, if a header can hold it."""
    quantity = subject.tree.names.quantity
    return quantity.name if quantity and len(quantity.name) <= _LONGEST_TITLE else "The tree says"


def _leaf_cell(subject: ExportSubject, row: RuleRow, colours: Sequence[str]) -> ReportCell:
    place = Line(f"Leaf {row.leaf}, weak", Tone.WARNING) if row.weak else None
    title = row.class_name if subject.tree.names.quantity else row.title
    lines = Line(title, Tone.STRONG), place or Line(f"Leaf {row.leaf}", Tone.MUTED)
    return ReportCell(lines, colours[subject.tree.nodes[row.leaf].label])


def _share_cell(share: Share | Estimate, *, bar: bool = True) -> ReportCell:
    if isinstance(share, Estimate):
        return cell(share.text, f"on {counted(share.total, 'row')}")
    figures = cell(share.text, f"{share.count:,} of {share.total:,}")
    return replace(figures, bar=share if bar else None)


def _narrow_share_cell(share: Share | None) -> ReportCell:
    if share is None:
        return _NONE
    count = f"{share.count:,} of {share.total:,}"
    rate = [percent(share.value)] if share.total >= FEW_HELD_BACK else []
    return cell(*rate, count, f"({share.interval_text})")


def listing_tables(listing: Listing) -> Iterator[ReportTable]:
    """Yield a chart's listing as one table, or as several that repeat its first column."""
    columns = list(zip(listing.titles, *listing.rows, strict=True))
    for start in range(1, max(len(columns), 2), _MOST_COLUMNS - 1):
        yield _table([columns[0], *columns[start : start + _MOST_COLUMNS - 1]])


def _table(columns: Sequence[tuple[str, ...]]) -> ReportTable:
    wanted = []
    for title, *texts in columns:
        lines = [*title.split(" "), *(line for text in texts for line in text.split("\n"))]
        wanted.append(_PADDING + max(map(len, lines)))
    titles, *rows = zip(*columns, strict=True)
    cells = (tuple(ReportCell(tuple(map(Line, text.split("\n")))) for text in row) for row in rows)
    return ReportTable(tuple(shared_out(wanted, _LETTERS_ACROSS)), titles, tuple(cells))
