"""What the report says, for a reader who has never seen the application, and its web page."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined

from trepan.charts import Chart
from trepan.evaluation.fidelity import ClassFidelity, doubts_about_classes, weak_meaning
from trepan.evaluation.number_fidelity import NumberFidelity
from trepan.evaluation.shares import Estimate, Share, percent
from trepan.export.findings import Topic, findings_on
from trepan.export.report import tables, words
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
from trepan.tree.names import Names, class_text, column_text
from trepan.wording import counted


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
    colours, names, fidelity = artwork.colours, subject.tree.names, subject.fidelity
    if isinstance(fidelity, ClassFidelity):
        closeness = {"Agreement for each class": _classes(subject, fidelity, colours)}
    else:
        closeness = {"Errors for each rule": _errors(subject, fidelity, colours)}
    sections: dict[str, Iterable[Block]] = {
        "Findings": [*_findings(subject), *_first_added(subject, artwork)],
        "The tree": [ReportParagraph(words.reading(names)), *artwork.pictures],
        "The rules": _rules(subject, colours),
        **closeness,
        "Weak rules": _doubts(subject, colours),
        f"{words.measure(names).name} and size": _curve(artwork, names),
        **({"Further results": _explanations(artwork, names)} if artwork.charts else {}),
        **({"Columns that give the answer away": _leaks(subject)} if subject.leaks else {}),
        "Changes made by hand": _changes(subject),
        "How to read the figures": _terms(subject),
        "What this tree does not tell you": [Points(words.limits(names))],
        "What was explained": _origins(subject),
    }
    filled = tuple(ReportSection(title, tuple(blocks)) for title, blocks in sections.items())
    return Report(words.title(names), subtitle(subject), imprint(day), filled)


def subtitle(subject: ExportSubject) -> str:
    """Return the line that names the model or the column of answers, and the table."""
    source = subject.provenance
    if second := source.second_model:
        return f"{source.model.name} against {second.name}, on the rows of {source.table.name}"
    if source.is_recorded:
        column = column_text(source.model.name, subject.tree.names)
        return f"The column {column} of {source.table.name}"
    return f"{source.model.name}, on the rows of {source.table.name}"


def imprint(day: date) -> str:
    """Return the line with Trepan's version and the date."""
    return f"Written by Trepan {VERSION} on {day.day} {day:%B %Y}"


def _findings(subject: ExportSubject) -> Iterator[Block]:
    for topic, found in groupby(findings_on(subject), lambda finding: finding.topic):
        if topic.is_caution:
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


def _first_added(subject: ExportSubject, artwork: Artwork) -> Iterator[Block]:
    """It is often what the report was made for, such as how the tree holds on a later table."""
    told = subject.changes.charts if subject.changes else ()
    for chart in [chart for chart, _ in artwork.charts if chart not in told][:1]:
        yield Subheading(chart.title)
        yield ReportParagraph(f"{chart.sentence} See Further results.")


def _tiles(subject: ExportSubject) -> Tiles:
    tree, names, fidelity = subject.tree, subject.tree.names, subject.fidelity
    size = f"{counted(tree.size, 'condition')} in {counted(tree.test_count, 'test')}"
    columns = f"on {len(tree.root.tested_columns):,} of {counted(subject.column_count, 'column')}"
    tiles = [_share_tile(words.measure(names).title, fidelity.agreement)]
    if isinstance(fidelity, ClassFidelity):
        always = f"Always {class_text(fidelity.commonest_class, names)}"
        tiles.append(_share_tile(always, fidelity.baseline))
    else:
        error, low, high = map(names.of_error, (fidelity.error.value, *fidelity.error.interval))
        always = f"Always the mean: {names.of_error(fidelity.baseline_error)}"
        tiles.append(
            Tile("Typical error", error, (always, f"95% interval: {low.split()[0]}–{high}"))
        )
    rules = counted(tree.test_count + 1, "rule")
    return Tiles((*tiles, Tile("Size of the tree", rules, (size, columns))))


def _terms(subject: ExportSubject) -> Iterator[Block]:
    names = subject.tree.names
    explained = names.in_sentence(subject.provenance.explains)
    yield Points((("What the tree imitates", f"{explained}."), *words.terms(names)))


def _share_tile(title: str, share: Share | Estimate) -> Tile:
    notes = _held_back(share), f"95% interval: {share.interval_text}%"
    return Tile(title, percent(share.value), notes)


def _held_back(share: Share | Estimate) -> str:
    """Such as "75 of 100 held-back rows", or "on 100 held-back rows" where nothing is counted."""
    start = f"{share.count:,} of" if isinstance(share, Share) else "on"
    return f"{start} {counted(share.total, 'held-back row')}"


def _rules(subject: ExportSubject, colours: Sequence[str]) -> Iterator[Block]:
    first = "highest numbers" if subject.tree.names.quantity else "largest"
    text = f"Every row meets exactly one rule, and the {first} come first."
    if not all(column.has_empty for column in subject.tree.columns):
        text += " They do not speak of empty cells in columns that had none."
    yield ReportParagraph(f"{text} {tables.rules_note(subject)}")
    yield tables.rules_table(subject, colours)


def _classes(
    subject: ExportSubject, fidelity: ClassFidelity, colours: Sequence[str]
) -> Iterator[Block]:
    source = subject.tree.names.source
    yield ReportParagraph(
        "A tree can agree on most rows and still miss a rare class. For each answer that the "
        f"{source} gives on the held-back rows, this is how often the tree gives it too."
    )
    yield tables.classes_table(subject.tree, fidelity, colours)
    if missed := doubts_about_classes(subject.tree, fidelity):
        yield Cautions("Classes that the tree misses", tuple(missed))
    if accuracy := fidelity.accuracy:
        yield Subheading("Agreeing is not being correct")
        yield _about_label(subject, "An answer is correct where it equals")
        yield tables.accuracy_table(accuracy, source)


def _errors(
    subject: ExportSubject, fidelity: NumberFidelity, colours: Sequence[str]
) -> Iterator[Block]:
    source = subject.tree.names.source
    yield ReportParagraph(
        "A tree can explain most of the variation and still be far off under one rule. This is "
        f"how far each rule's number lies from the {source}'s on the held-back rows that meet it. "
        "The largest errors come first."
    )
    yield tables.errors_table(subject, fidelity, colours)
    if accuracy := fidelity.accuracy:
        yield Subheading("Being close is not being correct")
        yield _about_label(subject, "This is how much each explains of the variation in")
        yield tables.accuracy_table(accuracy, source)


def _about_label(subject: ExportSubject, start: str) -> ReportParagraph:
    source = subject.provenance
    unseen = "; if the model was trained on them, its figure flatters it"
    if source.trained_here:
        unseen = " and from the model"
    elif source.is_recorded:
        unseen = ""
    return ReportParagraph(
        f'{start} the table\'s own label, the column "{source.label}". The rows were held back '
        f"from the tree{unseen}."
    )


def _doubts(subject: ExportSubject, colours: Sequence[str]) -> Iterator[Block]:
    table = tables.doubts_table(subject, colours)
    meaning = f"Weak means {weak_meaning(subject.tree.names)}."
    if not table.rows:
        yield ReportParagraph(f"None. {meaning}")
        return
    yield ReportParagraph(f"{meaning} For a row that meets one of these, {subject.advice}.")
    yield table


def _curve(artwork: Artwork, names: Names) -> Iterator[Block]:
    measure = words.measure(names)
    points = "The tree was grown one test at a time, and each point is a tree on the way."
    if any(point.is_best_at_size for point in artwork.curve):
        points = "Each point on the line is the best tree found at its size."
    text = f"{points} A larger tree usually comes closer, and takes longer to read."
    if any(point.polished for point in artwork.curve):
        text += " A refined tree was reworked as a whole, without being made larger."
    shown, agreement, suggested = artwork.shown, artwork.shown.agreement, artwork.suggested
    if suggested.size != shown.size:
        other = suggested.agreement
        text += (
            f" Trepan suggests the tree of {counted(suggested.size, 'condition')}, as the "
            f"smallest that comes close to the best. It reaches {other.text}, "
            f"{_held_back(other)}."
        )
    yield ReportParagraph(text)
    yield Picture(
        curve_drawing(artwork.curve, shown, f"{measure.title} on the held-back rows"),
        f"The ring marks the tree in this report: {counted(shown.size, 'condition')} and "
        f"{agreement.text}, {_held_back(agreement)}.",
    )


def _explanations(artwork: Artwork, names: Names) -> Iterator[Block]:
    yield ReportParagraph(
        f"These results were added to the report one by one. They describe the {names.source}, the "
        "table's rows or other classifiers of them, and not the world: a column that moves an "
        "answer need not cause anything. Each is as it was when it was added, and rests on what is "
        "named under it, which need not be the tree above. Whiskers, bands, ± and ranges in "
        "brackets after a share give 95% intervals."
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


def _leaks(subject: ExportSubject) -> Iterator[Block]:
    yield ReportParagraph(
        "A tree that tests the score behind a decision, or something written down after it, fits "
        "well and explains nothing. Such columns are left out unless the author lets them in. They "
        "are found by their names and values, so others may have been missed."
    )
    yield tables.text_table({"Column": 27, "It was": 13, "The sign": 60}, subject.leaks)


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
            f"The tree was not allowed to test these. The {subject.tree.names.source} may still "
            "depend on them."
        )
        yield Points(tuple(("", column) for column in subject.kept_out))
    if subject.renamings:
        yield Subheading("Names changed for this report")
        titles = {"In this report": 42, "Kind": 16, "Its own name": 42}
        yield tables.text_table(titles, subject.renamings)


def _origins(subject: ExportSubject) -> Iterator[Block]:
    source = subject.provenance
    if source.model.sha256 or source.table.sha256:
        yield ReportParagraph(
            "A SHA-256 is a file's fingerprint: any change to the file changes it."
        )
    yield tables.facts_table(subject.origins)
    if source.warnings:
        checked = "record was checked" if source.is_recorded else "model was checked on the table"
        yield Cautions(f"Found when the {checked}", source.warnings)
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
