"""The kinds of file that a tree can be saved as."""

import os
from collections.abc import Iterable
from pathlib import Path

from trepan.errors import TrepanError
from trepan.progress import Progress
from trepan_gui.steps.result import Result

PICTURES = {".png": "PNG picture", ".svg": "SVG drawing", ".pdf": "PDF page"}
TEXTS = {
    ".txt": "Tree as text",
    ".csv": "Every row with its leaf",
    ".sql": "SQL CASE expression",
    ".py": "Python function",
    ".dot": "Graphviz DOT",
}
FORMATS = PICTURES | TEXTS


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURES


def check_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        *others, last = FORMATS
        raise TrepanError(
            f"{path.name or path} does not end in a kind of file that Trepan writes. "
            f"Use {', '.join(others)} or {last}."
        )


def check_target(path: Path, inputs: Iterable[Path]) -> None:
    # os.path's checks answer False where Path's would raise, as for a name that is too long.
    if os.path.isdir(path):  # noqa: PTH112
        raise TrepanError(f"{path} is a folder. Choose another name for the file.")
    if not os.path.isdir(path.parent):  # noqa: PTH112
        raise TrepanError(f"There is no folder {path.parent}. Create it, or save somewhere else.")
    if not os.access(path.parent, os.W_OK):
        raise TrepanError(f"You may not write in {path.parent.absolute()}. Save somewhere else.")
    places = [path, *Path(os.path.realpath(path)).parents] if os.path.exists(path) else []  # noqa: PTH110
    for source in filter(os.path.exists, inputs):
        if any(place.samefile(source) for place in places):
            raise TrepanError(
                f"Saving as {path} would overwrite the input {source.name}. Choose another name."
            )


def text_file(result: Result, suffix: str, progress: Progress) -> bytes:
    from trepan.export.dot import tree_dot
    from trepan.export.python import tree_python
    from trepan.export.scored_rows import scored_csv
    from trepan.export.sql import tree_sql
    from trepan.export.text import tree_text

    run, tree = result.timeline.run, result.tree
    if suffix == ".csv":
        assert run.live
        frame, model = run.live.table.frame, run.live.model
        labels = model.oracle.labels(frame[model.model.columns], progress)
        progress("Writing the rows", None)
        return scored_csv(tree, frame, labels)
    write = {".txt": tree_text, ".sql": tree_sql, ".py": tree_python, ".dot": tree_dot}[suffix]
    return (write(tree).rstrip("\n") + "\n").encode()


def write_file(path: Path, content: bytes, progress: Progress) -> None:
    from trepan.export.saving import write_atomically

    progress(f"Saving {path.name}", None)
    write_atomically(path, content)
