"""The command line for --automaton and --pairs: their window, or --save."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from trepan.errors import TrepanError
from trepan.progress import unwatched
from trepan.sequences.extraction_report import ExtractionReport
from trepan.sequences.measuring import ExtractionOptions, report_on
from trepan.sequences.pairs import PairRules
from trepan.sequences.reading import TextTable, layouts_with
from trepan.sequences.samples import AUTOMATON_SAMPLES, PAIR_SAMPLES
from trepan.sequences.symbols import typed_sequence, typed_symbols
from trepan.study import sequence_files as files
from trepan.study.exports import write_file
from trepan.study.model_host import python_at
from trepan.tree.conditions import value_text
from trepan_gui.app.options import OptionParser
from trepan_gui.app.system import start_qt

if TYPE_CHECKING:
    from trepan_gui.features.sequences.window import SequenceWindow

_ROLES = {
    "sequence": "the strings or events, one sequence a row",
    "case": "with one event a row: whose event it is",
    "event": "with one event a row: what happened",
    "series": "a series of numbers",
    "order": "the order of the events or of the series, as numbers or dates",
    "label": "each sequence's class",
}


def parse(words: list[str]) -> argparse.Namespace:
    """Read the options of --pairs if that is among the words, and otherwise of --automaton."""
    is_pairs = "--pairs" in words
    flag = "--pairs" if is_pairs else "--automaton"
    parser = OptionParser(prog=f"trepan-gui {flag}", allow_abbrev=False)
    add, samples = parser.add_argument, PAIR_SAMPLES if is_pairs else AUTOMATON_SAMPLES
    formats = " ".join(files.RULE_FORMATS if is_pairs else files.AUTOMATON_FORMATS)
    more = "; with --save or --try, later tables add to the rules" * is_pairs
    add("files", nargs="*", type=Path, metavar="FILE", help=f"a table, or saved work{more}")
    add("--sample", choices=samples, metavar="NAME", help=", ".join(samples))
    add("--sheet", metavar="NAME", help="the table's sheet in a workbook")
    add("--no-header", action="store_const", const=0, help="the first row is data")
    if is_pairs:
        add("--from", metavar="COLUMN", help="what is given (default: the first)")
        add("--to", metavar="COLUMN", help="what it turns into (default: the next)")
        add("--fill", nargs=2, metavar=("TABLE", "COLUMN"), help="translate it, for --save X.csv")
    else:
        for role, about in _ROLES.items():
            add(f"--{role}", metavar="COLUMN", help=about)
        add("--network", type=Path, metavar="FILE", help="an .onnx or .py (default: train one)")
        add("--symbols", metavar="A,B", help="the symbols as an .onnx file numbers them, from 0")
        add("--trust", action="store_true", default=None, help="let a .py network run its code")
        add("--python", type=python_at, metavar="PATH", help="the Python to run the network under")
        add("--states", type=_positive, metavar="N", help="the most states that it may have")
        add("--seed", type=_seed, metavar="N", help="for the training (default: 0)")
    add("--try", dest="tried", action="append", default=[], metavar="TEXT", help="print its answer")
    saves = f"open no window, and write {formats}" + ", or .csv for --fill" * is_pairs
    add("--save", action="append", default=[], type=Path, metavar="FILE", help=saves)
    given = parser.parse_intermixed_args([w for w in words if w != flag])
    given.is_pairs, given.needs_window = is_pairs, not (given.save or given.tried)
    count = len(given.files) + bool(given.sample)
    if count > 1 and (given.needs_window or not is_pairs):
        raise TrepanError("Give one file or one sample.")
    if not (count or given.needs_window):
        raise TrepanError("That needs a table, saved work or --sample. Give one.")
    layouts_with({role: getattr(given, role, None) for role in _ROLES})
    if is_pairs and bool(given.fill) != any(path.suffix.lower() == ".csv" for path in given.save):
        raise TrepanError("--fill TABLE COLUMN and --save FILE.csv go together. Give both.")
    _refuse_idle_options(given)
    return given


def _refuse_idle_options(given: argparse.Namespace) -> None:
    has_file = not all(map(files.saved_kind, given.files))
    # An empty window keeps options for the table that is opened next.
    has_table = has_file or given.sample or not given.files
    network = getattr(given, "network", None)
    for names, is_met, need in (
        (("sheet", "no_header"), has_file, "a table's file"),
        (("from", "to", *_ROLES, "network", "states", "seed"), has_table, "a table"),
        (("trust", "python"), network, "--network"),
        (("symbols",), network and network.suffix.lower() == ".onnx", "--network FILE.onnx"),
    ):
        if not is_met and (idle := [n for n in names if getattr(given, n, None) is not None]):
            flag = f"--{idle[0].replace('_', '-')}"
            raise TrepanError(f"{flag} does nothing without {need}. Give that, or leave it out.")


def _positive(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError("give a whole number above 0")
    return int(text)


def _seed(text: str) -> int:
    return 0 if text == "0" else _positive(text) % 2**32


def _options(given: argparse.Namespace) -> ExtractionOptions:
    symbols = typed_symbols(given.symbols or "")
    return ExtractionOptions(
        given.network, bool(given.trust), given.python, symbols, given.states, given.seed or 0
    )


def save_all(given: argparse.Namespace) -> list[str]:
    """Do the work with no window, write every target, and return what came of it in words."""
    return _pairs(given) if given.is_pairs else _automaton(given)


def _opened(given: argparse.Namespace) -> list[ExtractionReport | PairRules | TextTable]:
    found = [files.opened(path, given.sheet, given.no_header, unwatched) for path in given.files]
    return [TextTable.sample(given.sample), *found] if given.sample else found


def _automaton(given: argparse.Namespace) -> list[str]:
    (found,) = _opened(given)
    inputs = [*given.files, given.network]
    endings = {p: files.checked_ending(p, files.AUTOMATON_FORMATS, inputs) for p in given.save}
    if isinstance(found, PairRules):
        raise TrepanError(f"{given.files[0].name} holds rules for pairs. Open it with --pairs.")
    lines = []
    if isinstance(found, TextTable):
        roles = found.guessed_roles({role: getattr(given, role) for role in _ROLES})
        lines.append(" ".join(f'{role.capitalize()}: "{c}".' for role, c in roles.items() if c))
        found = report_on(found, roles, _options(given), unwatched)
    lines += found.lines()
    for text in given.tried:
        path = found.automaton.path(typed_sequence(text, found.automaton.symbols))
        answer = value_text(found.automaton.answers[path[-1]])
        lines.append(f"{text or '(empty)'}: {answer}, by the states {' → '.join(map(str, path))}")
    return lines + _written({path: _content(found, ending) for path, ending in endings.items()})


def _content(report: ExtractionReport, ending: str) -> bytes:
    if ending not in (".png", ".svg", ".pdf"):
        return files.text_export(report, ending)
    start_qt(screen=False)
    from PySide6.QtWidgets import QWidget

    from trepan_gui.features.sequences.drawing import automaton_sheet
    from trepan_gui.kit.plot_saving import PlotPicture
    from trepan_gui.kit.preferences import DEFAULT_PNG_SCALE

    content = PlotPicture(automaton_sheet(report), QWidget()).file(ending, DEFAULT_PNG_SCALE)
    return content if isinstance(content, bytes) else content.png()


def _pairs(given: argparse.Namespace) -> list[str]:
    opened, rules, lines, contents = _opened(given), PairRules(), list[str](), {}
    inputs = [each.path for each in opened if isinstance(each, TextTable)]
    inputs += [Path(given.fill[0])] if given.fill else []
    formats = [*files.RULE_FORMATS, ".csv"]
    endings = {path: files.checked_ending(path, formats, inputs) for path in given.save}
    for at, found in enumerate(opened):
        if isinstance(found, TextTable):
            columns = found.pair_columns(getattr(given, "from"), given.to)
            rules.partial_fit(found.pairs(*columns))
            lines += 'From the column "{}" to "{}".'.format(*columns), *found.notices
        elif isinstance(found, PairRules) and not at:
            rules = found
        elif isinstance(found, ExtractionReport):
            raise TrepanError("One of those files holds an automaton. Open it with --automaton.")
        else:
            raise TrepanError("Give saved rules first, if any, and then only tables of pairs.")
    lines.append(f"{rules}.")
    for text in given.tried:
        known = rules.derivation(text)
        lines += known.lines() if known else [f"{text}: not known. {rules.why_unknown(text)}"]
    for path, ending in endings.items():
        if ending == ".csv":
            table = TextTable.read(Path(given.fill[0]), None, None, unwatched)
            contents[path], words = files.filled(rules, table, given.fill[1], unwatched)
            lines.append(words)
        else:
            contents[path] = files.text_export(rules, ending)
    return lines + _written(contents)


def _written(contents: dict[Path, bytes]) -> list[str]:
    for path, content in contents.items():
        write_file(path, content, unwatched)
    return [f"Saved {path}" for path in contents]


def open_window(given: argparse.Namespace) -> "SequenceWindow":
    """Show the window for sequences, and start opening what the options name."""
    from trepan_gui.features.sequences.window import SequenceWindow
    from trepan_gui.kit.appearance import Appearance
    from trepan_gui.kit.preferences import Preferences

    preferences = Preferences()
    window = SequenceWindow(preferences, Appearance(start_qt(screen=True), preferences), None)
    window.turn_to(given.is_pairs)
    if given.is_pairs:
        window.page.asked_columns = {"left": getattr(given, "from"), "right": given.to}
    else:
        page, options = window.automaton, _options(given)
        page.asked_columns = {role: getattr(given, role) for role in _ROLES}
        page.options = replace(options, network=None)
        page.symbols.setText(given.symbols or "")
        if given.network:
            page.open_network(given.network, is_trusted=bool(given.trust))
    if given.sample:
        window.page.open_sample(given.sample)
    elif given.files:
        window.page.open_file(given.files[0], given.sheet, given.no_header)
    return window
