"""The content of each kind of file, for the window and for --save."""

from pathlib import Path

from trepan.progress import unwatched
from trepan_gui.steps import exports
from trepan_gui.steps.result import Result


def needs_qt(path: Path) -> bool:
    return exports.is_picture(path)


def file_content(result: Result, path: Path, png_scale: int) -> tuple[bytes, str]:
    """Any file but a project, and a notice about it. Qt must be started where `needs_qt`."""
    if not needs_qt(path):
        return exports.text_file(result, path.suffix.lower(), unwatched), ""
    # Text can be saved on a machine where Qt cannot load.
    from trepan_gui.canvas.pictures import picture_file

    return picture_file(result, path.suffix.lower(), png_scale)
