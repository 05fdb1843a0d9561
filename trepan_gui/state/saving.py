"""Saving the tree that is shown, and a network that was trained here."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QGuiApplication

from trepan.progress import Progress
from trepan_gui.canvas.pictures import picture_file, picture_raster
from trepan_gui.state.lane import Lane, Place
from trepan_gui.steps import exports
from trepan_gui.steps.model import LoadedModel
from trepan_gui.steps.result import Result


class Saving:
    def __init__(self, lane: Lane, tell: Callable[[str], None]) -> None:
        self._lane = lane
        self._tell = tell

    @property
    def busy(self) -> bool:
        return self._lane.busy

    def save_result(self, path: Path, result: Result, png_scale: int, inputs: list[Path]) -> None:
        suffix = path.suffix.lower()
        picture, notice = b"", ""
        if exports.is_picture(path):
            # Drawn here, since no Qt object may live on the worker.
            picture, notice = picture_file(result, suffix, png_scale)

        def work(progress: Progress) -> str:
            exports.check_format(path)
            exports.check_target(path, inputs)
            content = picture or exports.text_file(result, suffix, progress)
            exports.write_file(path, content, progress)
            return f"Saved {path.name}. {notice}".strip()

        self._lane.run(Place.SAVING, work, self._tell)

    def save_network(self, path: Path, model: LoadedModel, inputs: list[Path]) -> None:
        def work(progress: Progress) -> str:
            assert model.network
            exports.check_target(path, inputs)
            progress(f"Saving {path.name}", None)
            model.network.save(path)
            return f"Saved {path.name}."

        self._lane.run(Place.TRAINING, work, self._tell)

    def copy_picture(self, result: Result, png_scale: int) -> None:
        raster = picture_raster(result, png_scale)
        QGuiApplication.clipboard().setImage(raster.image)
        self._tell(f"Copied the picture. {raster.notice}".strip())

    def cancel(self) -> None:
        self._lane.cancel()
