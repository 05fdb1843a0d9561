"""What the window and the command line open and save of automata and of rules for pairs."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from trepan.errors import TrepanError, cannot_open
from trepan.progress import Progress, unwatched
from trepan.sequences.extraction_report import ExtractionReport
from trepan.sequences.pairs import PairRules
from trepan.sequences.reading import TextTable
from trepan.sequences.rule_files import TEXT_START
from trepan.study.exports import check_target
from trepan.study.scored_rows import scored_csv
from trepan.wording import counted, listed

AUTOMATON_FORMATS = {
    ".json": "JSON, which opens here again",
    ".png": "PNG picture",
    ".svg": "SVG drawing",
    ".pdf": "PDF document",
    ".dot": "Graphviz source",
    ".py": "Python function",
}
RULE_FORMATS = {".json": "JSON, with the pairs that were taught", ".txt": "Text"}

_HEAD_BYTES = 200


def saved_kind(path: Path) -> type[ExtractionReport | PairRules] | None:
    """Return the kind of saved work that a file holds, or None for any other file."""
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError as error:
        raise cannot_open(path, error) from error
    if b'"trepan-automaton"' in head:
        return ExtractionReport
    return PairRules if b'"trepan-pair-rules"' in head or TEXT_START.encode() in head else None


def opened(
    path: Path, sheet: str | None, header: int | None, progress: Progress
) -> ExtractionReport | PairRules | TextTable:
    """Return what a file holds: a saved automaton, saved rules, or else a table."""
    if kind := saved_kind(path):
        return kind.load(path)
    table = TextTable.read(path, sheet, header, progress)
    if (sheet and not table.options.sheet) or (header == 0 and table.options.header_row is None):
        raise TrepanError(f"{path.name} takes no {'--sheet' if sheet else '--no-header'}. Omit it.")
    return table


def checked_ending(path: Path, endings: Iterable[str], inputs: Iterable[Path | None]) -> str:
    """Return a target's ending. Refuse an unknown one, and a path that is one of the `inputs`."""
    if (ending := path.suffix.lower()) not in endings:
        raise TrepanError(f"{path.name} cannot be saved. End its name in {listed(endings, 'or')}.")
    check_target(path, filter(None, inputs))
    return ending


def text_export(
    work: ExtractionReport | PairRules, ending: str, progress: Progress = unwatched
) -> bytes:
    """Return the content of any of the formats but the pictures."""
    if ending == ".json":
        text = work.export_json()
    elif isinstance(work, PairRules):
        text = work.export_text(progress)
    else:
        text = work.automaton.export_dot() if ending == ".dot" else work.automaton.export_python()
    return text.encode(errors="replace")


def filled(
    rules: PairRules, table: TextTable, column: str, progress: Progress
) -> tuple[bytes, str]:
    """Return a table as CSV with one column's translation added, and a sentence on the gaps."""
    cells = table.text(column)
    found = dict.fromkeys(cells)
    for done, text in enumerate(found):
        progress("Translating", done / len(found))
        found[text] = rules.translate(text)
    added = pd.DataFrame({"translation": [found[text] or "" for text in cells]})
    separator = ";" if table.options.separator == ";" else ","
    content, _ = scored_csv(table.cells, added, separator, progress=progress)
    known = int((added["translation"] != "").sum())
    gaps = " The rest are not known, and are left empty." * (known < len(cells))
    return content, f"Translated {known:,} of {counted(len(cells), 'row')}.{gaps}"
