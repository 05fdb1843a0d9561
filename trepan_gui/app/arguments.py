"""What the command line asks for, and the refusal of options that contradict each other."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from operator import methodcaller
from pathlib import Path
from typing import TYPE_CHECKING

from trepan.charts import Analysis
from trepan.engine.settings import PARAMETERS
from trepan.errors import TrepanError, cannot_open
from trepan.export.sql_dialects import dialect_named
from trepan.models.network_settings import NetworkSettings
from trepan.models.recorded import AnswersChoice
from trepan.study.exports import (
    check_format,
    check_target,
    format_of,
    reasons_wanted,
)
from trepan.study.inputs import Choices
from trepan.study.presentation import parse_picture_options
from trepan.study.request import (
    MODEL_SUFFIXES,
    Request,
    is_project,
    looks_like_table,
    request_for,
)
from trepan.study.target import Target
from trepan.tree.conditions import Value
from trepan_gui.app.options import options_in

if TYPE_CHECKING:
    from trepan.study.study import Study

Question = Callable[["Study"], Analysis]

_SETTINGS = {"conditions": "max_feature_references", "seed": "random_state"}


@dataclass(frozen=True)
class Arguments:
    """What the command line asks for."""

    request: Request
    choices: Choices
    python: Path | None
    targets: tuple[Path, ...]
    picture: tuple[str, ...] = ()
    """KEY=VALUE pairs, which a project's own options lie under."""
    set_up_python: bool = False
    sql_dialect: str | None = None
    network_settings: NetworkSettings = field(default_factory=NetworkSettings)
    reasons: int = 0
    new_rows: Path | None = None
    new_rows_sheet: str | None = None
    new_tree: str | None = None
    """What to do with a tree that is grown on `new_rows`: "compare" or "use"."""
    questions: tuple[Question, ...] = ()
    """Their findings are printed, and go into what is saved."""
    second_python: Path | None = None

    @property
    def needs_window(self) -> bool:
        """Whether there is nothing to save or to print."""
        return not (self.targets or self.new_tree or self.questions)


def parse(words: list[str]) -> Arguments:
    """Read the command line, and refuse all that can be refused before any work is done."""
    given = options_in(words)
    sheet = _later_sheet(given)
    request = _request(given)
    request = replace(request, against=_against(given, request))
    targets = tuple(dict.fromkeys(given.save))
    for target in targets:
        if not is_project(target):
            check_format(target)
        check_target(target, [*given.files, *request.paths, *filter(None, [given.new_rows])])
    parse_picture_options(given.picture)
    if given.picture and not targets:
        raise TrepanError("--picture is for the pictures that --save writes. Add --save FILE.")
    dialect_named(given.sql)
    if given.sql is not None and not any(format_of(each).endswith(".sql") for each in targets):
        raise TrepanError("--sql is for the SQL that --save writes. Add --save FILE.sql.")
    if given.set_up_python and not (request.model or request.project or request.against):
        raise TrepanError("--set-up-python is for a model file. Give MODEL TABLE, or a project.")
    arguments = Arguments(
        request,
        Choices(),
        given.python,
        targets,
        tuple(given.picture),
        given.set_up_python,
        given.sql,
        reasons=reasons_wanted(given.reasons, targets),
        new_rows=given.new_rows,
        new_rows_sheet=sheet,
        new_tree=given.new_tree,
        questions=tuple(_questions(given)),
        second_python=given.against_python,
    )
    if request.project:
        return arguments
    if not (arguments.needs_window or request.table or request.sample):
        raise TrepanError(
            f"{'--save' if targets else 'That'} needs a table. Give MODEL TABLE, a TABLE and "
            "--answers or --label, or --sample."
        )
    network = NetworkSettings(as_number=bool(given.as_number))
    return replace(arguments, choices=_choices(given), network_settings=network)


def _against(given: argparse.Namespace, request: Request) -> Request | None:
    if not given.against:
        return None
    if given.against[1:]:
        raise TrepanError("Two models are compared at a time. Give --against once.")
    if not (
        request.sample or (request.table and (request.model or request.answers or given.label))
    ):
        raise TrepanError(
            "--against needs a first model and its table. Give MODEL TABLE, or a TABLE and "
            "--answers or --label. For a project, open the second model in the window."
        )
    if given.against_as_is and given.against_accept_guess:
        raise TrepanError("Give the second model either --as-is or --accept-guess.")
    _check_files([*given.against, *given.against_with])
    return Request(
        model=given.against[0],
        trusted=given.trust,
        companions=tuple(dict.fromkeys(path.absolute() for path in given.against_with)) or None,
        as_is=given.against_as_is,
        accepts_guess=given.against_accept_guess,
        target=Target.asked_for(given.against_cut_off),
    )


def _check_files(files: list[Path]) -> None:
    for file in files:
        try:
            file.stat()
        except OSError as error:
            raise cannot_open(file, error) from None


def _questions(given: argparse.Namespace) -> Iterator[Question]:
    if given.favourable is not None and not given.groups:
        raise TrepanError("--favourable is for the groups. Add --groups COLUMN.")
    if given.performance:
        yield methodcaller("performance")
    for column in given.groups:
        yield methodcaller("groups", column, given.favourable)
    yield from (methodcaller("explain_row", text) for text in given.row)
    yield from (methodcaller("explain_row", number=number) for number in given.row_number)


def _later_sheet(given: argparse.Namespace) -> str | None:
    """A project knows its own sheet, so there --sheet is the later table's."""
    if given.new_tree and not given.new_rows:
        raise TrepanError("--new-tree grows a tree on a later table. Add --new-rows TABLE.")
    if given.new_rows and not (given.files or given.sample):
        raise TrepanError("--new-rows checks a tree on a later table. Give its project too.")
    sheet: str | None = None
    if given.new_rows and any(map(is_project, given.files)):
        sheet, given.sheet = given.sheet, None
    return sheet


def _request(given: argparse.Namespace) -> Request:
    files: list[Path] = given.files
    if len(files) > 2:
        raise TrepanError(
            f"There are {len(files)} files. Give a model and a table, and any other with --with."
        )
    if files and given.sample:
        raise TrepanError("--sample brings its own table and model. Give files or a sample.")
    _check_files([*files, *given.companions, *filter(None, [given.new_rows])])
    if any(map(is_project, files)):
        return _project_request(given)
    if any(file.is_dir() for file in files):
        request = request_for(files)
    elif len(files) == 2:
        request = Request(model=files[0], table=files[1])
        if request_for(files[:1]).table and files[1].suffix.lower() in MODEL_SUFFIXES:
            request = request_for(files)
    elif files and files[0].suffix.lower() in MODEL_SUFFIXES and not looks_like_table(files[0]):
        request = Request(model=files[0])
    else:
        request = Request(table=next(iter(files), None), sample=given.sample)
    request = replace(request, answers=_answers(given, request))
    _check_options(given, request)
    companions = dict.fromkeys(
        p.absolute() for p in (*(request.companions or ()), *given.companions)
    )
    return replace(
        request,
        label=given.label,
        outcome=given.outcome,
        overrides={} if given.sheet is None else {"sheet": given.sheet},
        trusted=given.trust,
        companions=tuple(companions) or None,
        as_is=given.as_is,
        accepts_guess=given.accept_guess,
        target=Target.asked_for(given.cut_off, given.probability),
    )


def _answers(given: argparse.Namespace, request: Request) -> AnswersChoice | None:
    if given.answers is None:
        if given.let_in or given.answers_are:
            raise TrepanError(
                "--let-in and --answers-are are for a column of answers. Add --answers."
            )
        return None
    if request.model or not (request.table or request.sample):
        raise TrepanError(
            "--answers names a column that stands in for a model. Give a table alone."
        )
    if given.answers == given.label:
        raise TrepanError("--answers and --label name the same column. Give just one of them.")
    return AnswersChoice(given.answers, given.answers_are, tuple(given.let_in or ()))


def _check_options(given: argparse.Namespace, request: Request) -> None:
    if given.label is not None and not (request.table or request.sample):
        raise TrepanError("--label names a column of a table, and there is none. Give the table.")
    if given.outcome is not None and not (request.table or request.sample):
        raise TrepanError("--outcome names a class, and there is no table. Give the table.")
    if (given.cut_off or given.probability) and not (
        request.model or request.sample or request.answers or given.label is not None
    ):
        raise TrepanError(
            f"--{'cut-off' if given.cut_off else 'probability'} is about a model's answers, and "
            "there is no model. Give one, the column of its answers with --answers, or the column "
            "to train a network on with --label."
        )
    if given.as_number and (request.model or request.answers):
        raise TrepanError("--as-number is for a network that is trained on --label. Leave it out.")
    if given.sheet is not None and not request.table:
        raise TrepanError("--sheet names a part of a table's file, and there is none. Give one.")
    if (given.companions or given.as_is or given.accept_guess) and not request.model:
        raise TrepanError("--with, --as-is and --accept-guess are for a model file. Give one.")


def _project_request(given: argparse.Namespace) -> Request:
    request = request_for(given.files)
    answers = ("answers", "answers-are", "let-in")
    names = (
        "label",
        "as-number",
        "outcome",
        "cut-off",
        "probability",
        "sheet",
        "method",
        *answers,
        *_SETTINGS,
    )
    options = {name: getattr(given, name.replace("-", "_")) for name in names}
    flags = {"with": given.companions, "as-is": given.as_is, "accept-guess": given.accept_guess}
    for option, value in (options | {name: flag or None for name, flag in flags.items()}).items():
        if value is not None:
            raise TrepanError(
                f"A project has its own settings, so --{option} cannot be given with it. "
                "Open it in the window to change them."
            )
    return replace(request, trusted=given.trust)


def _choices(given: argparse.Namespace) -> Choices:
    values: dict[str, Value] = {"method": given.method} if given.method else {}
    for option, name in _SETTINGS.items():
        parameter, text = PARAMETERS[name], getattr(given, option)
        try:
            if text is not None:
                values[name] = parameter.checked(int(text))
        except (ValueError, OverflowError):
            raise TrepanError(
                f"--{option} must be a whole number from {parameter.low:,.0f} to "
                f'{parameter.high:,.0f}, not "{text}".'
            ) from None
    return Choices(values)
