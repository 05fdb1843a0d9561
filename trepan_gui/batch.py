"""--save: the window's steps, one after another, with no screen."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from trepan.errors import TrepanError
from trepan.models.network_settings import NetworkSettings
from trepan.progress import unwatched
from trepan_gui.arguments import Arguments
from trepan_gui.steps import exports, growth
from trepan_gui.steps.host import Host, needs_other_python
from trepan_gui.steps.inputs import Inputs, settled
from trepan_gui.steps.model import Target, train
from trepan_gui.steps.preview import is_doubt
from trepan_gui.steps.request import Request
from trepan_gui.steps.result import Presentation, Result
from trepan_gui.steps.table import LoadedTable, check_label, read_sample, read_table
from trepan_gui.steps.wording import size_text
from trepan_gui.system import start_qt

_OTHER_PYTHON = "To choose another Python, add --python PATH."


def save_all(arguments: Arguments) -> None:
    if any(map(exports.is_picture, arguments.targets)):
        # First, so that a missing library or font costs no wait.
        start_qt(screen=False)
    table = _table(arguments.request)
    _note(table.notices)
    with ExitStack() as at_the_end:
        if not arguments.python:
            at_the_end.enter_context(_naming_the_option())
        inputs = _inputs(arguments, table, at_the_end)
        settings = arguments.choices.suited_to(table).settings
        timeline = growth.begin(inputs, settings, None, unwatched)
        while not timeline.finished:
            timeline = timeline.with_step(growth.next_step(timeline, unwatched))
        # All are made before any is written, so that a model that fails leaves no mixed set.
        result = Result.of(timeline, timeline.latest, Presentation())
        files = {path: _content(result, path.suffix.lower()) for path in arguments.targets}
    for path, (content, _) in files.items():
        exports.write_file(path, content, unwatched)

    last = timeline.latest
    print(last.fidelity.headline)
    print(f"{size_text(last.snapshot.tree)}. {last.snapshot.remark}".strip())
    for path, (_, notice) in files.items():
        print(f"Saved {path}. {notice}" if notice else f"Saved {path}")


@contextmanager
def _naming_the_option() -> Iterator[None]:
    """Where the window would offer its Python… button."""
    try:
        yield
    except TrepanError as error:
        if needs_other_python(error):
            raise TrepanError(f"{error} {_OTHER_PYTHON}", error.details) from error
        raise


def _table(request: Request) -> LoadedTable:
    if not request.table:
        return read_sample(str(request.sample), unwatched)
    try:
        return read_table(request.table, {}, unwatched)
    except TrepanError as error:
        if is_doubt(error):
            advice = "Without --save, the window shows the rows and lets you choose."
            raise TrepanError(f"{error} {advice}", error.details) from error
        raise


def _inputs(arguments: Arguments, table: LoadedTable, at_the_end: ExitStack) -> Inputs:
    request = arguments.request
    label = table.own_label if request.label is None else request.label
    check_label(table, label)
    if request.model:
        host = Host(request.model, request.trusted, arguments.python, unwatched)
        at_the_end.callback(host.stop)
        inputs, error = settled(Inputs(), Inputs(table, label, host=host), unwatched)
        if error:
            raise error
    else:
        network = train(table, str(label), NetworkSettings(), Target(), unwatched)
        inputs = Inputs(table, label, network)
    _note(inputs.warnings)
    if inputs.host and inputs.host.process.versions and not arguments.python:
        _note([_OTHER_PYTHON])
    return inputs


def _note(notices: Iterable[str]) -> None:
    for notice in notices:
        print(f"Note: {notice}", file=sys.stderr)


def _content(result: Result, suffix: str) -> tuple[bytes, str]:
    if suffix not in exports.PICTURES:
        return exports.text_file(result, suffix, unwatched), ""
    # Text can be saved on a machine where Qt cannot load.
    from trepan_gui.canvas.pictures import picture_file
    from trepan_gui.preferences import DEFAULT_PNG_SCALE

    return picture_file(result, suffix, DEFAULT_PNG_SCALE)
