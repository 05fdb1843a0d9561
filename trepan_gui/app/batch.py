"""--save: the command line's face of `Study`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from trepan.errors import TrepanError
from trepan.progress import Progress, unwatched
from trepan.study.exports import DRAWN, format_of
from trepan.study.inputs import Inputs
from trepan.study.model_host import needs_other_python, python_on_offer
from trepan.study.opener import ModelOptions
from trepan.study.project.contents import Project
from trepan.study.project.file import FileVersion
from trepan.study.request import Request, is_project
from trepan.study.study import Study
from trepan.study.table import LoadedTable, read_sample, read_table
from trepan.tables.table import Doubt
from trepan_gui.app.arguments import Arguments
from trepan_gui.app.system import start_qt

_OTHER_PYTHON = "To choose another Python, add --python PATH."


def save_all(arguments: Arguments) -> list[str]:
    """Grow a tree or open a project, write every target, and return what came of it in words."""
    request, targets, lines = arguments.request, arguments.targets, []
    if any(format_of(path) in DRAWN for path in targets):
        # First, so that a missing library or font costs no wait.
        start_qt(screen=False)
    versions = {path: FileVersion.now(path) if is_project(path) else None for path in targets}
    options = ModelOptions(
        request.trusted,
        arguments.python,
        arguments.set_up_python,
        _download_reporter(request),
        _note,
        on_command_line=True,
    )
    if request.project:
        study = Study.from_file(request.project, options)
    else:
        settings = arguments.network_settings
        study = Study.of(
            Project(choices=arguments.choices.values, network_settings=settings), options
        )
    with study, _naming_the_options(arguments):
        if not request.project:
            wanted = Inputs(
                _table(request),
                request.label,
                target=request.target,
                as_is=request.as_is,
                accepts_guess=request.accepts_guess,
                answers=request.answers,
            )
            inputs = study.load(wanted, request.model, request.companions or (), request.outcome)
            if arguments.reasons and inputs.model and inputs.table and not arguments.new_rows:
                from trepan.study.one_row import RowExplainer

                # Now, so that a refusal costs no wait.
                RowExplainer(inputs.model, inputs.table).check_reasons(len(inputs.table.frame))
            _with_second(study, arguments).grow()
        if (study.project.run or study.project).recipe.against:
            lines.append(study.changes().sentence)
            for path in (path for path in targets if not (study.project.run or is_project(path))):
                lines.append(f"There is no tree, so {path} is not written.")
                del versions[path]
        found = [ask(study) for ask in arguments.questions]
        kept, later = [*found], None
        if arguments.new_rows:
            later = study.on_new_rows(arguments.new_rows, sheet=arguments.new_rows_sheet)
            new = [study.regrow(later)] if arguments.new_tree else []
            found += later, *new
            kept = found
            if arguments.new_tree == "use":
                # The other results are about the saved tree.
                study.take_up(new[0])
                kept, later = [*new], None
        study.add_to_report(*kept)
        notices = study.save_all(
            versions, arguments.picture, arguments.sql_dialect, arguments.reasons, later
        )
    if study.project.run:
        lines += study.result.headline, study.result.size_line
    saved = (f"Saved {path}. {note}" if note else f"Saved {path}" for path, note in notices.items())
    return [*lines, *map(str, found), *saved]


def _with_second(study: Study, arguments: Arguments) -> Study:
    if not (second := arguments.request.against):
        return study
    return study.compare_with(
        second.model,
        cut_off=[*map(str, second.target.typed)],
        companions=second.companions or (),
        as_is=second.as_is,
        accept_guess=second.accepts_guess,
        python=arguments.second_python,
    )


def _download_reporter(request: Request) -> Progress:
    said, name = set(), request.model.name if request.model else "the project's model"

    def report(activity: str, share_done: float | None) -> None:
        if activity.startswith("Downloading") and activity not in said:
            said.add(activity)
            _note(f"{activity}, to set up a Python for {name}.")

    return report


@contextmanager
def _naming_the_options(arguments: Arguments) -> Iterator[None]:
    """Where the window would offer its buttons for another Python."""
    try:
        yield
    except TrepanError as error:
        if not needs_other_python(error):
            raise
        sentences = [str(error)]
        if (offer := python_on_offer(error)) and not arguments.set_up_python:
            how = (
                "give --set-up-python in place of --python"
                if arguments.python
                else "add --set-up-python"
            )
            sentences.append(f"To have one set up, {how}. That downloads {offer}.")
        if not arguments.python:
            sentences.append(_OTHER_PYTHON)
        raise TrepanError("\n".join(sentences), error.details) from error


def _table(request: Request) -> LoadedTable:
    if not request.table:
        return read_sample(str(request.sample), unwatched)
    try:
        return read_table(request.table, request.overrides, unwatched)
    except TrepanError as error:
        if isinstance(error, Doubt):
            advice = "Without --save, the window shows the rows and lets you choose."
            if "as the sheet" in str(error):
                advice = "Give its name with --sheet."
            raise TrepanError(f"{error} {advice}", error.details) from error
        raise


def _note(notice: str) -> None:
    print(f"Note: {notice}", file=sys.stderr)
