"""What the report says, for a reader who has never seen the application, and its web page."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined

from trepan.charts import Chart
from trepan.evaluation.fidelity import THIN_LEAF, WEAK_LEAF, doubts_about_classes, weak_meaning
from trepan.evaluation.shares import Share, percent
from trepan.export.findings import Topic, findings_on
from trepan.export.report import tables
from trepan.export.report.blocks import (
    Block,
    Cautions,
    Drawing,
    Picture,
    Points,
    Report,
    ReportParagraph,
    ReportSection,
    Subheading,
    Tile,
    Tiles,
    displayed,
)
from trepan.export.report.curve import CurvePoint, curve_drawing
from trepan.export.report.tables import listing_tables
from trepan.export.subject import EDITED, ExportSubject
from trepan.installation import VERSION
from trepan.tree.names import class_text
from trepan.wording import counted

TITLE = "What the model does, as a decision tree"

TERMS = (
    (
        "Rows used",
        "The real rows that the tree was grown from. Each path through the tree is one rule, "
        "written without the conditions that add nothing.",
    ),
    (
        "Agreement",
        "The share of rows to which the tree gives the same class as the model. It is measured "
        "on held-back rows: real rows that played no part in growing the tree. It does not say "
        "whether the model is right.",
    ),
    (
        "The figure to beat",
        "Always giving the model's commonest answer needs no tree at all. The tree explains only "
        "as much as it rises above that.",
    ),
    (
        "Mean score, observed and lift",
        "The mean score is the model's probability of the outcome of interest. Observed is how "
        "often the table's label says that it came about, and lift is that rate over the rate "
        "among all held-back rows. A dash stands where a rule has too few rows to tell.",
    ),
    (
        "95% interval",
        "Other rows of the same kind would give a slightly different share. The interval is the "
        "range in which the true share is likely to lie, and it is wide where rows are few. In "
        "the tables it stands in brackets, and as a dark line in each bar.",
    ),
)

READING = (
    'Start at the top. Each box is a test: follow "yes" if a row passes it, and "no" if it does '
    'not, until you reach a leaf, which gives the class. Some tests are checklists. "At least 2 '
    'of" is passed by a row that meets any two or more of the listed conditions, "all of" needs '
    'every one, and "any of" needs one. An empty cell meets a condition only where the condition '
    "says so."
)

LIMITS = (
    (
        "It is not the model",
        "It is a simpler stand-in. Where the two differ, the model's answer is the one that "
        "counts, so do not give a rule as the reason for one decision without asking the model.",
    ),
    (
        "It does not show that the model is right or fair",
        "A tree that agrees perfectly repeats every mistake and every bias of the model.",
    ),
    (
        "It does not show causes",
        "A rule says which rows get which answer. It does not say that changing a value would "
        "change the outcome, in the model or in the world.",
    ),
    (
        "A column that is absent may still matter",
        "The model may use it a little, or the tree may use a related column in its place. That "
        "holds for sensitive columns too. Nor need the model use every column that the tree does.",
    ),
    (
        "It is one of several good descriptions",
        "Another seed or other rows can give a tree that looks different and agrees as often. "
        "Its thresholds are the tree's own: the model may change its answer gradually there.",
    ),
    (
        "It holds for rows like these",
        "The tree learnt from this table, and from made-up rows that resemble it. It says nothing "
        "of other kinds of rows, or of the model once that has been trained again.",
    ),
)


@dataclass(frozen=True)
class Artwork:
    """What the report takes from the window's view of the run."""

    pictures: Sequence[Picture]
    colours: Sequence[str]
    curve: Sequence[CurvePoint]
    shown: CurvePoint
    suggested: CurvePoint
    charts: Sequence[tuple[Chart, Drawing | None]] = ()


def report_on(subject: ExportSubject, artwork: Artwork, day: date) -> Report:
    """Return the report on a tree, dated `day`."""
    colours = artwork.colours
    sections: dict[str, Iterable[Block]] = {
        "Findings": _findings(subject),
        "The tree": [ReportParagraph(READING), *artwork.pictures],
        "The rules": _rules(subject, colours),
        "Agreement for each class": _classes(subject, colours),
        "Weak rules": _doubts(subject, colours),
        "Agreement and size": _curve(artwork),
        **({"Further questions": _explanations(artwork)} if artwork.charts else {}),
        "Changes made by hand": _changes(subject),
        "How to read the figures": _terms(subject),
        "What this tree does not tell you": [Points(LIMITS)],
        "What was explained": _origins(subject),
    }
    filled = tuple(ReportSection(title, tuple(blocks)) for title, blocks in sections.items())
    return Report(TITLE, subtitle(subject), imprint(day), filled)


def subtitle(subject: ExportSubject) -> str:
    """Return the line that names the model and the table."""
    return f"{subject.provenance.model.name}, on the rows of {subject.provenance.table.name}"


def imprint(day: date) -> str:
    """Return the line with Trepan's version and the date."""
    return f"Written by Trepan {VERSION} on {day.day} {day:%B %Y}"


def _findings(subject: ExportSubject) -> Iterator[Block]:
    for topic, found in groupby(findings_on(subject), lambda finding: finding.topic):
        if topic is Topic.DOUBTS:
            yield Cautions(topic, tuple(map(str, found)))
            continue
        if topic is not Topic.AGREEMENT:
            yield Subheading(topic)
        for finding in found:
            yield ReportParagraph(finding.text)
            if finding.details:
                yield Points(finding.details)
        if topic is Topic.AGREEMENT:
            yield _tiles(subject)


def _tiles(subject: ExportSubject) -> Tiles:
    tree, fidelity = subject.tree, subject.fidelity
    size = f"{counted(tree.size, 'condition')} in {counted(tree.test_count, 'test')}"
    columns = f"on {len(tree.root.tested_columns):,} of {counted(len(tree.columns), 'column')}"
    always = f"Always {class_text(fidelity.commonest_class, tree.names)}"
    return Tiles(
        (
            _share_tile("Agrees with the model", fidelity.agreement),
            _share_tile(always, fidelity.baseline),
            Tile("Size of the tree", counted(tree.test_count + 1, "rule"), (size, columns)),
        )
    )


def _terms(subject: ExportSubject) -> Iterator[Block]:
    explained = subject.tree.names.in_sentence(subject.provenance.explains)
    yield Points((("What the tree imitates", f"{explained}."), *TERMS))


def _share_tile(title: str, share: Share) -> Tile:
    count = f"{share.count:,} of {counted(share.total, 'held-back row')}"
    return Tile(title, percent(share.value), (count, f"95% interval: {share.interval_text}%"))


def _rules(subject: ExportSubject, colours: Sequence[str]) -> Iterator[Block]:
    text = "Every row meets exactly one rule, and the largest come first."
    if not all(column.has_empty for column in subject.tree.columns):
        text += " They do not speak of empty cells in columns that had none."
    yield ReportParagraph(f"{text} {tables.rules_note(subject)}")
    yield tables.rules_table(subject, colours)


def _classes(subject: ExportSubject, colours: Sequence[str]) -> Iterator[Block]:
    yield ReportParagraph(
        "A tree can agree on most rows and still miss a rare class. For each answer that the "
        "model gives on the held-back rows, this is how often the tree gives it too."
    )
    yield tables.classes_table(subject, colours)
    if missed := doubts_about_classes(subject.tree, subject.fidelity):
        yield Cautions("Classes that the tree misses", tuple(missed))
    if accuracy := subject.fidelity.accuracy:
        yield Subheading("Agreeing is not being correct")
        unseen = (
            " and from the model."
            if subject.provenance.trained_here
            else "; if the model was trained on them, its figure flatters it."
        )
        yield ReportParagraph(
            "An answer is correct where it equals the table's own label, the column "
            f'"{subject.provenance.label}". The rows were held back from the tree{unseen}'
        )
        yield tables.accuracy_table(accuracy)


def _doubts(subject: ExportSubject, colours: Sequence[str]) -> Iterator[Block]:
    table = tables.doubts_table(subject, colours)
    if not table.rows:
        yield ReportParagraph(
            f"None. Every leaf rests on at least {THIN_LEAF} real rows, and agrees with the "
            f"model on at least {WEAK_LEAF:.0%} of the held-back rows that reach it."
        )
        return
    yield ReportParagraph(
        f"Weak means {weak_meaning(subject.tree.names)}. "
        "For a row that meets one of these, ask the model itself."
    )
    yield table


def _curve(artwork: Artwork) -> Iterator[Block]:
    points = "The tree was grown one test at a time, and each point is a tree on the way."
    if any(point.is_best_at_size for point in artwork.curve):
        points = "Each point on the line is the best tree found at its size."
    text = f"{points} A larger tree usually agrees more often, and takes longer to read."
    if any(point.polished for point in artwork.curve):
        text += " A refined tree was reworked as a whole, without being made larger."
    shown, agreement, suggested = artwork.shown, artwork.shown.agreement, artwork.suggested
    if suggested.size != shown.size:
        other = suggested.agreement
        text += (
            f" Trepan suggests the tree of {counted(suggested.size, 'condition')}, as the "
            f"smallest that comes close to the best. It agrees on {other.count:,} of the "
            f"held-back rows: {other.text}."
        )
    yield ReportParagraph(text)
    yield Picture(
        curve_drawing(artwork.curve, shown),
        f"The ring marks the tree in this report: {counted(shown.size, 'condition')}, agreeing on "
        f"{agreement.count:,} of {counted(agreement.total, 'held-back row')}.",
    )


def _explanations(artwork: Artwork) -> Iterator[Block]:
    yield ReportParagraph(
        "These results were added to the report one by one. They describe the model, the table's "
        "rows or other classifiers of them, and not the world: a column that moves an answer need "
        "not cause anything. Each is as it was when it was added, and rests on what is named under "
        "it, which need not be the tree above. Whiskers, bands, ± and ranges in brackets after a "
        "share give 95% intervals."
    )
    for chart, drawing in artwork.charts:
        yield Subheading(chart.title)
        yield ReportParagraph(chart.sentence)
        if drawing:
            yield Picture(drawing, chart.source)
        elif chart.source:
            # After a table it could fall on the next page, and seem to head another result.
            yield ReportParagraph(chart.source)
        if chart.listing and chart.listing.rows:
            yield from listing_tables(chart.listing)
        if chart.row:
            yield ReportParagraph(chart.row_text)


def _changes(subject: ExportSubject) -> Iterator[Block]:
    if subject.edits:
        yield ReportParagraph(f"{EDITED} The edits, in order:")
        yield Points(tuple(("", edit) for edit in subject.edits))
    else:
        yield ReportParagraph(
            "Nobody edited this tree: every test in it was chosen by the program."
        )
    if subject.kept_out:
        yield Subheading("Columns kept out of the tree")
        yield ReportParagraph(
            "The tree was not allowed to test these. The model still gets them, and may depend "
            "on them."
        )
        yield Points(tuple(("", column) for column in subject.kept_out))
    if subject.renamings:
        yield Subheading("Names changed for this report")
        yield tables.renamings_table(subject)


def _origins(subject: ExportSubject) -> Iterator[Block]:
    source = subject.provenance
    if source.model.sha256 or source.table.sha256:
        yield ReportParagraph(
            "A SHA-256 is a file's fingerprint: any change to the file changes it."
        )
    yield tables.facts_table(subject.origins)
    if source.warnings:
        yield Cautions("Found when the model was checked on the table", source.warnings)
    yield Subheading("Settings")
    again = "The same files, choices of columns, versions, settings and seed grow the same trees."
    yield ReportParagraph(
        f"{again} {subject.tree.names.in_sentence(subject.snapshot.remark)}".strip()
    )
    yield tables.paired_facts_table(subject.setting_facts)


def report_html(report: Report) -> str:
    """Return the report as one HTML file, which runs nothing and asks for nothing."""
    templates = Environment(
        loader=PackageLoader("trepan.export", "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # Markup, which is a kind of str, keeps its line breaks.
        finalize=lambda value: displayed(value) if type(value) is str else value,
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    return templates.get_template("page.html.jinja").render(report=report)
