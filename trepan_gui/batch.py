"""--save: the window's steps, one after another, with no screen."""

from contextlib import closing

from trepan.models.network_settings import NetworkSettings
from trepan.progress import unwatched
from trepan_gui.arguments import Arguments
from trepan_gui.steps import exports, growth, inputs
from trepan_gui.steps.inputs import LoadedModel, LoadedTable
from trepan_gui.steps.timeline import Timeline
from trepan_gui.steps.wording import size_text
from trepan_gui.system import start_qt


def save_all(arguments: Arguments) -> None:
    if any(map(exports.is_picture, arguments.targets)):
        # First, so that a missing library or font costs no wait.
        start_qt(screen=False)
    table, model = _open(arguments)
    with closing(model.model):
        timeline = growth.begin(table, model, arguments.choices.settings, unwatched)
        while not timeline.finished:
            timeline = timeline.with_step(growth.next_step(timeline, unwatched))
        # All are made before any is written, so that a model that fails leaves no mixed set.
        files = {path: _content(timeline, path.suffix.lower()) for path in arguments.targets}
    for path, (content, _) in files.items():
        exports.write_file(path, content, unwatched)

    last = timeline.latest
    print(last.fidelity.headline)
    print(f"{size_text(last.snapshot.tree)}. {last.snapshot.remark}".strip())
    for notice in (*table.notices, *model.notices):
        print(f"Note: {notice}")
    for path, (_, notice) in files.items():
        print(f"Saved {path}. {notice}" if notice else f"Saved {path}")


def _open(arguments: Arguments) -> tuple[LoadedTable, LoadedModel]:
    request = arguments.request
    if request.table:
        table = inputs.read_table(request.table, unwatched)
    else:
        table = inputs.read_sample(str(request.sample), unwatched)
    label = table.own_label if request.label is None else request.label
    inputs.check_label(table, label)
    if not request.model:
        return table, inputs.train(table, str(label), NetworkSettings(), unwatched)
    return table, inputs.open_model_file(
        request.model,
        table,
        unwatched,
        label=label,
        trusted=request.trusted,
        python=arguments.python,
    )


def _content(timeline: Timeline, suffix: str) -> tuple[bytes, str]:
    last = timeline.latest
    if suffix not in exports.PICTURES:
        return exports.text_file(timeline.run, last.snapshot.tree, suffix, unwatched), ""
    # Text can be saved on a machine where Qt cannot load.
    from trepan_gui.canvas.pictures import picture_file
    from trepan_gui.preferences import DEFAULT_PNG_SCALE

    return picture_file(last.snapshot.tree, last.fidelity.headline, suffix, DEFAULT_PNG_SCALE)
