"""The declared shape of `project.json`, and its conversion to and from a `Project`.

A new field gets a default, so that older projects still open and the version stays. A record
whose fields are named as its value's is written straight from that value, and read by `copied`
or `as_value`.
"""

from collections.abc import Mapping
from dataclasses import fields, replace
from itertools import starmap
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, field

from trepan import installation
from trepan.charts import (
    MOST_BARS,
    MOST_KEPT,
    MOST_LISTED,
    MOST_NODES,
    MOST_POINTS,
    MOST_SERIES,
    MOST_SINGLE_CURVES,
    Chart,
    Ink,
)
from trepan.engine.settings import PARAMETERS, Settings, settings_for
from trepan.errors import TrepanError
from trepan.evaluation.curves import MOST_KEPT_RUNS, KeptPoint, KeptRun, Yardstick
from trepan.evaluation.shares import Estimate, Share
from trepan.export.subject import Provenance
from trepan.models.network_settings import NetworkSettings
from trepan.progress import Progress
from trepan.study.presentation import (
    LONGEST_TITLE,
    Background,
    Direction,
    GraphChoices,
    PageSize,
    Part,
    PictureOptions,
    Presentation,
    ViewState,
)
from trepan.study.project.archive import (
    FORMAT,
    MAIN_PART,
    MOST_PARTS,
    VERSION,
    Count,
    EstimateRecord,
    Finite,
    NotNegative,
    Packer,
    Positive,
    Record,
    Sha256,
    ShareRecord,
    Unpacker,
    as_value,
    checked,
    copied,
    is_distinct,
    require,
    rises,
)
from trepan.study.project.contents import Project, Recipe, SavedRun, StoredNetwork
from trepan.study.project.migration import migrated_settings, predates_short_trees, stored_warning
from trepan.study.project.schema_inputs import InputsRecord, SharedParts
from trepan.study.project.schema_trees import pack_points, unpack_points
from trepan.study.timeline import Point, Run, Timeline
from trepan.tree.conditions import Value
from trepan.tree.names import Names
from trepan.tree.nodes import Turns

_MAY_BE_NULL = {each.name for each in fields(Settings) if "None" in str(each.type)}
_Score = Annotated[float, Meta(ge=-1e200, le=1e200)]
_Way = Annotated[str, Meta(pattern=r"\A[yn]*\Z", max_length=10_000)]

# Settings and runs


class _NetworkSettings(Record):
    hidden_layers: tuple[Count, ...]
    epochs: Count
    learning_rate: Finite
    regularisation: Finite | None
    as_number: bool = False

    def __post_init__(self) -> None:
        copied(NetworkSettings, self)


def _checked_settings(stored: Mapping[str, Value | None]) -> dict[str, Any]:
    """Return stored settings as the engine takes them, or refuse the first that it does not."""
    checked: dict[str, Any] = {}
    for name, value in stored.items():
        require(name in PARAMETERS, f'has the unknown setting "{name}"')
        try:
            is_unlimited = value is None and name in _MAY_BE_NULL
            checked[name] = None if is_unlimited else PARAMETERS[name].checked(value)
        except (TrepanError, OverflowError):
            require(False, f"has a value that the setting {name} cannot have")
    return checked


class _WithSettings(Record):
    settings: dict[str, Value | None]
    """One that is absent, since it came in a later release, takes its method's value."""

    def __post_init__(self) -> None:
        _checked_settings(self.settings)

    def engine_settings(self) -> Settings:
        checked = _checked_settings(self.settings)
        checked = migrated_settings(checked) if predates_short_trees(checked) else checked
        return replace(settings_for(checked.get("method", Settings.method)), **checked)


def _by_name(settings: Settings) -> dict[str, Value | None]:
    return {name: getattr(settings, name) for name in PARAMETERS}


class _Source(Record):
    name: str
    sha256: Sha256 | None = None


class _Quantity(Record):
    name: str
    spread: NotNegative
    is_probability: bool = False
    low: float = 0.0
    high: float = 0.0


class _Swap(Record):
    old: str
    new: str
    rows: Positive
    is_change: bool
    direction: Annotated[int, Meta(ge=-1, le=1)]
    labels: tuple[tuple[Value, Positive], ...] = ()
    label_mean: str = ""


class _Changes(Record):
    first: str
    second: str
    source: str
    swaps: Annotated[tuple[_Swap, ...], Meta(min_length=1)]
    in_view: str = ""
    shift: str = ""
    outcome: Value | None = None
    words: tuple[tuple[str, str], ...] = ()


class _Provenance(Record):
    table: _Source
    rows: Positive
    columns: Positive
    model: _Source
    model_kind: str
    explains: str
    held_back_table: _Source | None = None
    label: str | None = None
    preparation: tuple[str, ...] = ()
    reconstruction: str = ""
    repeats: str = ""
    label_values: tuple[tuple[Value, str], ...] = ()
    warnings: tuple[str, ...] = ()
    versions: tuple[tuple[str, str], ...] = ()
    quantity: _Quantity | None = None
    is_recorded: bool = False
    left_out: tuple[tuple[str, str], ...] = ()
    let_in: tuple[tuple[str, str], ...] = ()
    second_model: _Source | None = None
    second_preparation: tuple[str, ...] = ()
    changes: _Changes | None = None

    def value(self, recipe: Recipe) -> Provenance:
        warnings = tuple(map(stored_warning, self.warnings))
        trained_here = isinstance(recipe.model, StoredNetwork)
        return replace(as_value(Provenance, self), warnings=warnings, trained_here=trained_here)


class _Run(_WithSettings):
    """A run's own inputs and settings, and how many trees it has under `points/`."""

    inputs: InputsRecord
    provenance: _Provenance
    steps: Annotated[int, Meta(ge=1, le=MOST_PARTS)]
    asides: Annotated[int, Meta(ge=0, le=MOST_PARTS)] = 0
    shown: Count = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.shown < self.steps + self.asides, "shows a tree that it does not have")

    @staticmethod
    def of(run: SavedRun, inputs: InputsRecord) -> "_Run":
        timeline = run.timeline
        return _Run(
            _by_name(timeline.run.settings),
            inputs,
            copied(_Provenance, timeline.run.provenance),
            len(timeline.steps),
            len(timeline.asides),
            (*timeline.steps, *timeline.asides).index(run.shown),
        )

    def value(self, recipe: Recipe, points: tuple[Point, ...]) -> SavedRun:
        run = Run(self.provenance.value(recipe), self.engine_settings(), None)
        timeline = Timeline(run, points[: self.steps], points[self.steps :])
        return SavedRun(recipe, timeline, points[self.shown])


class _Yardstick(Record):
    table: str
    held_back_table: str
    held_back_rows: Count
    model: str
    explains: str
    class_counts: tuple[Count, ...]
    answers: str = ""


class _KeptPoint(Record):
    size: Annotated[int, Meta(ge=0, le=1_000_000)]
    agreement: tuple[Count, Positive] | EstimateRecord
    polished: bool = False
    edited: bool = False
    source: Count | None = None
    superseded: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.agreement, tuple):
            ShareRecord(*self.agreement)  # It checks the count.

    def value(self) -> KeptPoint:
        given = self.agreement
        figure = Share(*given) if isinstance(given, tuple) else copied(Estimate, given)
        return copied(KeptPoint, self, agreement=figure)


class _KeptRun(_WithSettings):
    number: Annotated[int, Meta(ge=1, le=MOST_KEPT_RUNS)]
    yardstick: _Yardstick = field(name="measured_on")
    points: Annotated[tuple[_KeptPoint, ...], Meta(min_length=1)]
    kept_out: tuple[str, ...] = ()
    edits: Count = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        last_source = max(point.source or 0 for point in self.points)
        require(last_source < len(self.points), "names a source that is not among its points")

    def value(self) -> KeptRun:
        points = tuple(point.value() for point in self.points)
        yardstick, settings = copied(Yardstick, self.yardstick), self.engine_settings()
        return copied(KeptRun, self, settings=settings, yardstick=yardstick, points=points)


# How the user has arranged the tree, and the results added to the report


class _Bar(Record):
    label: str
    figure: str
    start: _Score
    end: _Score
    interval: tuple[_Score, _Score] | None = None
    ink: Ink = Ink.MAIN

    def __post_init__(self) -> None:
        low, high = self.interval or (0, 0)
        require(low <= high, "has an interval that ends before it starts")


class _Curves(Record):
    x_name: str
    points: Annotated[
        tuple[tuple[Finite, _Score, _Score], ...], Meta(min_length=2, max_length=1000)
    ]
    singles: Annotated[tuple[tuple[_Score, ...], ...], Meta(max_length=MOST_SINGLE_CURVES)] = ()
    thresholds: tuple[Finite, ...] = ()

    def __post_init__(self) -> None:
        require(rises(tuple(point[0] for point in self.points)), "has an axis that does not rise")
        count = len(self.points)
        require(all(len(each) == count for each in self.singles), f"needs {count} scores a curve")


class _Series(Record):
    name: str
    points: Annotated[tuple[tuple[_Score, _Score], ...], Meta(min_length=1, max_length=MOST_POINTS)]
    ink: Ink = Ink.MAIN
    is_line: bool = True
    intervals: tuple[tuple[_Score, _Score], ...] = ()

    def __post_init__(self) -> None:
        require(len(self.intervals) in (0, len(self.points)), "needs one interval a point, or none")


class _Plot(Record):
    x_name: str
    series: Annotated[tuple[_Series, ...], Meta(min_length=1, max_length=MOST_SERIES)]
    x_in_percent: bool = True
    diagonal: str = ""
    mark: tuple[_Score, str] | None = None


class _GraphNode(Record):
    name: str
    bars: Annotated[
        tuple[tuple[str, Annotated[float, Meta(ge=0, le=1)]], ...], Meta(max_length=MOST_LISTED)
    ]
    is_fixed: bool = False
    is_marked: bool = False


class _Graph(Record):
    nodes: Annotated[tuple[_GraphNode, ...], Meta(min_length=1, max_length=MOST_NODES)]
    arrows: tuple[tuple[int, int], ...]
    marked: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        places = range(len(self.nodes))
        are_sound = all(a != b and a in places and b in places for a, b in self.arrows)
        require(are_sound and is_distinct(self.arrows), "has an arrow that joins no two nodes")


class _Listing(Record):
    titles: Annotated[tuple[str, ...], Meta(min_length=1, max_length=100)]
    rows: Annotated[tuple[tuple[str, ...], ...], Meta(max_length=MOST_LISTED)]

    def __post_init__(self) -> None:
        count = len(self.titles)
        require(all(len(row) == count for row in self.rows), f"needs {count} texts a row")


class ChartRecord(Record):
    """A result that the user has added to the report."""

    title: str
    sentence: str
    axis: str
    bars: Annotated[tuple[_Bar, ...], Meta(max_length=MOST_BARS)] = ()
    curves: _Curves | None = None
    key: tuple[tuple[Ink, str], ...] = ()
    in_percent: bool = True
    source: str = ""
    row: tuple[tuple[str, str], ...] = ()
    listing: _Listing | None = None
    is_amount: bool = False
    plot: _Plot | None = None
    graph: _Graph | None = None

    def __post_init__(self) -> None:
        require(is_distinct([ink for ink, _ in self.key]), "has one ink twice in its key")


class _Name(Record):
    value: Value
    name: str


class _ColumnName(Record):
    value: str
    name: str


class _Names(Record):
    classes: tuple[_Name, ...] = ()
    columns: tuple[_ColumnName, ...] = ()


class _Picture(Record):
    part: Part = Part.WHOLE
    page: PageSize = PageSize.DRAWING
    direction: Direction = Direction.BEST
    background: Background = Background.LIGHT
    title: str = ""
    legend: bool = True
    caption: bool = True


class _GraphChoices(Record):
    columns: tuple[str, ...] | None = None
    has_answer: bool = True
    protected: str | None = None
    arrows: tuple[tuple[str, str], ...] | None = None
    drawn_on: int = 0
    added: tuple[tuple[str, str], ...] = ()
    forbidden: tuple[tuple[str, str], ...] = ()


class _Presentation(Record):
    names: _Names = field(default_factory=_Names)
    picture: _Picture = field(default_factory=_Picture)
    total_column: str | None = None
    rated_class: Value | None = None
    declined_label: str | None = None
    selected: _Way | None = None
    folded: tuple[_Way, ...] = ()
    depth: Annotated[int, Meta(ge=0, le=10_000)] | None = None
    charts: Annotated[tuple[ChartRecord, ...], Meta(max_length=MOST_KEPT)] = ()
    graph: _GraphChoices = field(default_factory=_GraphChoices)

    @staticmethod
    def of(presentation: Presentation) -> "_Presentation":
        def way(turns: Turns) -> str:
            return "".join("y" if turn else "n" for turn in turns)

        names, viewing = presentation.names, presentation.viewing
        return copied(
            _Presentation,
            presentation,
            names=_Names(
                tuple(starmap(_Name, names.classes.items())),
                tuple(starmap(_ColumnName, names.columns.items())),
            ),
            selected=None if viewing.selected is None else way(viewing.selected),
            folded=sorted(map(way, viewing.folded)),
            depth=viewing.depth,
        )

    def value(self) -> Presentation:
        def turns(way: str) -> Turns:
            return tuple(turn == "y" for turn in way)

        selected = None if self.selected is None else turns(self.selected)
        return copied(
            Presentation,
            self,
            names=Names(
                {each.value: each.name for each in self.names.classes},
                {each.value: each.name for each in self.names.columns},
            ),
            viewing=ViewState(selected, frozenset(map(turns, self.folded)), self.depth),
            picture=copied(PictureOptions, self.picture, title=self.picture.title[:LONGEST_TITLE]),
            graph=copied(GraphChoices, self.graph),
            charts=tuple(as_value(Chart, chart) for chart in self.charts),
        )


class _Project(Record):
    """All of `project.json`."""

    format: str
    version: Positive
    written_by: str
    inputs: InputsRecord
    network_settings: _NetworkSettings
    settings: dict[str, Value] = field(default_factory=dict)
    """Only those that the user has set."""
    presentation: _Presentation = field(default_factory=_Presentation)
    run: _Run | None = None
    kept_runs: Annotated[tuple[_KeptRun, ...], Meta(max_length=MOST_KEPT_RUNS)] = ()

    def __post_init__(self) -> None:
        _checked_settings(self.settings)
        require(is_distinct([run.number for run in self.kept_runs]), "has two runs of one number")


def pack_project(project: Project, packer: Packer, folder: Path, progress: Progress) -> None:
    """Write all of a project's parts. Its paths start from `folder`."""
    parts, run = SharedParts(), project.run
    record = _Project(
        FORMAT,
        VERSION,
        installation.VERSION,
        InputsRecord.of(project.recipe, folder, parts),
        copied(_NetworkSettings, project.network_settings),
        dict(sorted(project.choices.items())),
        _Presentation.of(project.presentation),
        _Run.of(run, InputsRecord.of(run.recipe, folder, parts)) if run else None,
        tuple(copied(_KeptRun, run, settings=_by_name(run.settings)) for run in project.kept_runs),
    )
    packer.add_record(MAIN_PART, record, indent=1)
    if run:
        pack_points(run.timeline, packer, progress)
    parts.pack(packer)


def unpack_project(data: object, unpacker: Unpacker, folder: Path, progress: Progress) -> Project:
    """Read a project of any version, given its parsed `project.json`."""
    record, parts, run = checked(data, _Project, MAIN_PART), SharedParts(), None
    if stored := record.run:
        points = unpack_points(stored.steps, stored.asides, unpacker, progress)
        run = stored.value(stored.inputs.value(folder, parts, unpacker), points)
    choices = _checked_settings(record.settings)
    if record.version < 3 or (stored and predates_short_trees(stored.settings)):
        choices = migrated_settings(choices)
        if stored and record.inputs.sample and choices["method"] == "faithful":
            # Each sample had a size of its own.
            size = stored.settings.get("max_feature_references")
            choices = {"max_feature_references": size, **choices} if size else choices
    presentation = record.presentation.value()
    if record.version < 3 and presentation.picture.direction is Direction.DOWN:
        # It was the default, and took whichever shape fitted best.
        picture = replace(presentation.picture, direction=Direction.BEST)
        presentation = replace(presentation, picture=picture)
    return Project(
        recipe=record.inputs.value(folder, parts, unpacker),
        choices=choices,
        network_settings=copied(NetworkSettings, record.network_settings),
        presentation=presentation,
        run=run,
        kept_runs=tuple(each.value() for each in record.kept_runs),
    )
