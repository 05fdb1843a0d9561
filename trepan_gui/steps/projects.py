"""From a timeline and its presentation to a project's plain values, and back."""

from dataclasses import replace
from pathlib import Path

from trepan.errors import TrepanError
from trepan.progress import Progress
from trepan.project.contents import (
    SUFFIX,
    Arrangement,
    Picture,
    Project,
    Recipe,
    SavedPoint,
    SavedRun,
)
from trepan_gui.steps import picture_options as pictures
from trepan_gui.steps.request import is_project
from trepan_gui.steps.result import Presentation
from trepan_gui.steps.timeline import Act, Point, Run, Timeline
from trepan_gui.steps.viewing import Viewing


def check_name(path: Path) -> None:
    if not is_project(path):
        raise TrepanError(f"A project's name ends in {SUFFIX}. Save it as {path.name}{SUFFIX}.")


def read(path: Path, progress: Progress) -> Project:
    progress(f"Opening {path.name}", None)
    from trepan.project.file import read_project

    return read_project(path, progress)


def content(project: Project, path: Path, progress: Progress, *, proofread: bool = True) -> bytes:
    progress(f"Saving {path.name}", None)
    from trepan.project.file import project_bytes

    return project_bytes(project, path, progress, proofread=proofread)


def saved_run(timeline: Timeline, shown: Point, recipe: Recipe) -> SavedRun:
    places = {point: place for place, point in enumerate((*timeline.steps, *timeline.asides))}

    def saved(point: Point) -> SavedPoint:
        move = point.move.value if isinstance(point.move, Act) else point.move
        origin = places[point.origin] if point.origin else None
        return SavedPoint(point.snapshot, point.fidelity, move, origin)

    steps, asides = tuple(map(saved, timeline.steps)), tuple(map(saved, timeline.asides))
    run = timeline.run
    return SavedRun(recipe, run.settings, run.provenance, steps, asides, places[shown])


def timeline_of(run: SavedRun) -> tuple[Timeline, Point]:
    """A timeline to read and not to grow, and the point that was shown."""
    points: list[Point] = []
    for saved in (*run.steps, *run.asides):
        move = Act(saved.move) if isinstance(saved.move, str) else saved.move
        origin = None if saved.origin is None else points[saved.origin]
        points.append(Point(saved.snapshot, saved.fidelity, move, None, origin))
    steps, asides = tuple(points[: len(run.steps)]), tuple(points[len(run.steps) :])
    return Timeline(Run(run.provenance, run.settings, None), steps, asides), points[run.shown]


def arrangement_of(presentation: Presentation) -> Arrangement:
    options, viewing = presentation.picture, presentation.viewing
    picture = Picture(
        part=options.part.value,
        page=options.page.value,
        direction=options.direction.value,
        background=options.background.value,
        title=options.title,
        legend=options.legend,
        caption=options.caption,
    )
    return Arrangement(
        names=presentation.names,
        picture=picture,
        total_column=presentation.total_column,
        rated_class=presentation.rated_class,
        selected=viewing.selected,
        folded=viewing.folded,
        depth=viewing.depth,
        charts=presentation.charts,
    )


def presentation_of(arrangement: Arrangement) -> Presentation:
    picture = arrangement.picture
    options = pictures.PictureOptions(
        part=pictures.Part(picture.part),
        page=pictures.Page(picture.page),
        direction=pictures.Direction(picture.direction),
        background=pictures.Background(picture.background),
        title=picture.title[: pictures.LONGEST_TITLE],
        legend=picture.legend,
        caption=picture.caption,
    )
    return Presentation(
        names=arrangement.names,
        viewing=Viewing(arrangement.selected, arrangement.folded, arrangement.depth),
        picture=options,
        total_column=arrangement.total_column,
        rated_class=arrangement.rated_class,
        charts=arrangement.charts,
    )


def without_looking(presentation: Presentation) -> Presentation:
    """What is left of it is work, which the user would mind losing."""
    return replace(presentation, viewing=Viewing())
