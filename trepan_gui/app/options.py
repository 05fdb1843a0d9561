"""The command line's options, with their help."""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NoReturn

from trepan.engine.settings import METHODS, Settings
from trepan.errors import TrepanError
from trepan.explain.results import USUAL_REASONS
from trepan.export.sql_dialects import DEFAULT, DIALECTS
from trepan.installation import VERSION
from trepan.models.recorded import ANSWER_KINDS
from trepan.samples import SAMPLE_NAMES
from trepan.study.exports import FORMATS
from trepan.study.model_host import python_at
from trepan.study.request import SUFFIX

_OF_A_MODEL = ("--with", "--python", "--cut-off", "--as-is", "--accept-guess")


def options_in(words: list[str]) -> argparse.Namespace:
    """Return each option's value. The second model's are named like `against_python`."""
    given = _parser().parse_intermixed_args([*_with_second_options(words)])
    # A column of answers is on a scale of its own.
    if not (given.cut_off or given.answers or given.probability):
        given.cut_off, given.against_cut_off = given.against_cut_off, None
    return given


def _with_second_options(words: list[str]) -> Iterator[str]:
    """A model's options get other names after --against, where they are the second model's."""
    is_second = False
    for word in words:
        option = word.partition("=")[0]
        is_second |= option == "--against"
        yield f"--against{word[1:]}" if is_second and option in _OF_A_MODEL else word


class OptionParser(argparse.ArgumentParser):
    """A parser whose complaints are `TrepanError`s."""

    def error(self, message: str) -> NoReturn:
        raise TrepanError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def _parser() -> argparse.ArgumentParser:
    parser = OptionParser(
        prog="trepan-gui",
        usage="%(prog)s [PROJECT.trepan | MODEL TABLE | FOLDER | TABLE | --sample NAME] [options]",
        description="Explain a trained model with a small decision tree.",
        epilog="For sequences, see trepan-gui --automaton --help and trepan-gui --pairs --help.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="a project, a model and its table, their folder, or a table",
    )
    add("--version", action="version", version=f"%(prog)s {VERSION}")

    add = parser.add_argument_group("what to explain").add_argument
    add("--sample", choices=SAMPLE_NAMES, metavar="NAME", help=", ".join(SAMPLE_NAMES))
    add("--sheet", metavar="NAME", help="the table's sheet in a workbook, or its file in a .zip")
    add(
        "--label",
        metavar="COLUMN",
        help="the true classes or amounts; with no model, a network learns them",
    )
    add("--outcome", metavar="CLASS", help="the outcome of interest (default: usually the rarest)")
    add(
        "--cut-off",
        action="append",
        metavar="P",
        help="explain whether the probability of the model's last class is above P, such as 0.08 "
        "or 8%%, or whether its number is, such as 150000; repeat it for bands",
    )
    add(
        "--probability",
        action="store_true",
        default=None,
        help="explain the probability of the outcome of interest, or else of the last class, as a "
        "number",
    )
    add(
        "--as-number",
        action="store_true",
        default=None,
        help="the network takes a label of few whole numbers as an amount, and not as classes",
    )

    group = parser.add_argument_group("a model file")
    add = group.add_argument
    add("--trust", action="store_true", help="let the model file run its code, as a pickle does")
    add(
        "--with",
        dest="companions",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="a scaler, encoder or list of columns that was saved with the model; may be repeated",
    )
    doubt = group.add_mutually_exclusive_group().add_argument
    doubt(
        "--as-is",
        action="store_true",
        help="reconstruct nothing: the table is what the model takes",
    )
    doubt(
        "--accept-guess",
        action="store_true",
        help="where the preparation is in doubt, take the likeliest",
    )
    python = group.add_mutually_exclusive_group().add_argument
    python("--python", type=python_at, metavar="PATH", help="the Python to run the model under")
    python(
        "--set-up-python",
        action="store_true",
        help="download and keep a Python with the model's own libraries, if it needs one",
    )

    add = parser.add_argument_group("a column of answers, with no model").add_argument
    add("--answers", metavar="COLUMN", help="with no model: the column of its decisions or scores")
    add("--answers-are", choices=ANSWER_KINDS, help="how to read it (default: by its values)")
    add(
        "--let-in",
        action="append",
        metavar="COLUMN",
        help="use a column although it seems to give the answers away; may be repeated",
    )

    add = parser.add_argument_group("the tree").add_argument
    add("--method", choices=METHODS, help=f"how the tree is grown (default: {Settings.method})")
    add("--conditions", metavar="N", help="the most conditions that the tree may have")
    add("--seed", metavar="N", help="the same seed gives the same tree (default: 0)")

    add = parser.add_argument_group("what changed").add_argument
    add(
        "--against",
        action="append",
        type=Path,
        metavar="MODEL",
        help="a second model: the tree tells who it treats otherwise. After it, "
        f"{', '.join(_OF_A_MODEL)} are its own. A cut-off that is given once is for both",
    )
    hidden = partial(add, help=argparse.SUPPRESS)
    hidden("--against-with", action="append", default=[], type=Path)
    hidden("--against-python", type=python_at)
    hidden("--against-cut-off", action="append")
    hidden("--against-as-is", action="store_true")
    hidden("--against-accept-guess", action="store_true")
    add("--new-rows", type=Path, metavar="TABLE", help="check the tree on a later table")
    add(
        "--new-tree",
        choices=("compare", "use"),
        help="grow a tree on --new-rows and print what differs; with use, --save writes that tree",
    )

    add = parser.add_argument_group(
        "findings to print and to add to --save, with no window"
    ).add_argument
    add(
        "--performance",
        action="store_true",
        help="Gini, KS, gains and calibration, against the label",
    )
    add(
        "--groups",
        action="append",
        default=[],
        metavar="COLUMN",
        help="how the groups that this column makes are treated; may be repeated",
    )
    add("--favourable", metavar="CLASS", help="for --groups: the answer that a person would want")
    add(
        "--row",
        action="append",
        default=[],
        metavar="VALUE",
        help="explain the row with this identifier, or the one with COLUMN=VALUE; may be repeated",
    )
    add(
        "--row-number",
        action="append",
        default=[],
        type=int,
        metavar="N",
        help="explain the Nth row, from 1",
    )

    add = parser.add_argument_group("saving").add_argument
    add(
        "--save",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help=f"open no window, and write the tree as {' '.join(FORMATS)}, or the project as "
        f"{SUFFIX}; may be repeated",
    )
    add(
        "--picture",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="how --save draws the tree, such as page=slide or title=Loans; may be repeated",
    )
    add(
        "--sql",
        metavar="DIALECT",
        help=f"the database that a saved .sql is for: {', '.join(DIALECTS)} "
        f"(default: one expression for {DEFAULT.title})",
    )
    add(
        "--reasons",
        nargs="?",
        type=int,
        const=USUAL_REASONS,
        default=0,
        metavar="N",
        help=f"give each row of a saved .csv its N main reasons (default: {USUAL_REASONS})",
    )
    return parser
