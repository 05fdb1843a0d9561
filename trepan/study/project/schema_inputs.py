"""The declared shape of a project's inputs: files, preparation, row split and trained network."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import UNSET, Meta, UnsetType, field
from numpy.typing import NDArray

from trepan.models.feeds import STEPS, AsRead, Codes, Feed, Fill, Indicator, Log, Scaling
from trepan.models.network_settings import MAX_LAYERS, MAX_UNITS
from trepan.models.preparation import Preparation
from trepan.models.recorded import AnswersChoice
from trepan.models.signature import Input
from trepan.models.target_transform import CURVES, TargetTransform
from trepan.models.weights import Layer, NumberBlock, OneHot, Weights
from trepan.samples import SAMPLE_NAMES
from trepan.shareable import shared_warnings
from trepan.study.project.archive import (
    Count,
    Finite,
    Packer,
    Record,
    Sha256,
    Unpacker,
    as_value,
    copied,
    is_distinct,
    require,
    rises,
)
from trepan.study.project.contents import (
    ModelRecipe,
    Recipe,
    SecondRecipe,
    StoredNetwork,
    TableRecipe,
)
from trepan.study.project.migration import stored_warning
from trepan.study.project.pointers import (
    Pointer,
    alias_of,
    followed,
    is_aliased,
    path_behind,
    stored_path,
)
from trepan.study.project.schema_trees import ColumnRecord
from trepan.study.table import StoredSplit
from trepan.study.target import LAST_CLASS, Target
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Value
from trepan.tree.nodes import MOST_CLASSES

_FLOAT = np.dtype("<f8")
# A project has two recipes, the present one and its tree's, and so two networks or splits at most.
_PartNumber = Literal[0, 1]


# A model's preparation


class _AsRead(Record):
    pass


class _Fill(Record):
    value: Value | None
    source: str
    gap: Finite | None = None
    method: str = ""


class _Codes(Record):
    pairs: tuple[tuple[Value | None, Finite], ...]
    source: str
    method: str = ""
    other: Finite | None = None
    is_rank: bool = False


class _Indicator(Record):
    value: Value | None
    also: Value | None
    source: str


class _Log(Record):
    plus: Finite
    source: str


class _Scale(Record):
    method: str
    source: str
    subtract: Finite = 0
    divide: Finite = 1
    multiply: Finite = 1
    add: Finite = 0

    def __post_init__(self) -> None:
        require(self.divide and self.multiply, "has a factor of 0")


class _Input(Record):
    name: str | None
    column: str | None
    source: str
    as_read: _AsRead | None = None
    fill: _Fill | None = None
    codes: _Codes | None = None
    indicator: _Indicator | None = None
    log: _Log | None = None
    scale: _Scale | None = None

    def value(self, position: int) -> Feed:
        kinds = (AsRead, Fill, Codes, Indicator, Log, Scaling)
        stored = (self.as_read, self.fill, self.codes, self.indicator, self.log, self.scale)
        steps = {
            name: step and copied(kind, step)
            for name, kind, step in zip(STEPS, kinds, stored, strict=True)
        }
        return copied(Feed, self, input=Input(), position=position, **steps)


class _Transform(Record):
    source: str
    curve: str = ""
    scale: _Scale | None = None
    saved: str = ""

    def __post_init__(self) -> None:
        require(self.curve in ("", *CURVES), "names no curve that Trepan has")


class PreparationRecord(Record):
    """A model's preparation: each input with its column and its steps."""

    inputs: tuple[_Input, ...]
    variant: str = ""
    class_names: tuple[Value, ...] = ()
    is_accepted: bool = field(default=False, name="accepted")
    is_in_doubt: bool = field(default=False, name="open")
    gives_number: bool = False
    transform: _Transform | None = None

    @staticmethod
    def of(preparation: Preparation) -> "PreparationRecord":
        """Return the record that stores a preparation."""
        # How the cells are spelt in the file is found again on opening.
        inputs = [copied(_Input, f, as_read=f.as_read and _AsRead()) for f in preparation.feeds]
        is_in_doubt = bool(preparation.doubts or preparation.problems)
        return copied(PreparationRecord, preparation, inputs=inputs, is_in_doubt=is_in_doubt)

    def value(self) -> Preparation:
        """Return the stored preparation."""
        feeds = tuple(each.value(position) for position, each in enumerate(self.inputs))
        doubts = ("It was not settled when the project was saved.",) if self.is_in_doubt else ()
        transform = self.transform and as_value(TargetTransform, self.transform)
        return copied(Preparation, self, feeds=feeds, doubts=doubts, transform=transform)


# Files, and the other inputs


class _File(Record):
    path: str
    sha256: Sha256

    def pointer(self, folder: Path) -> Pointer:
        path = followed(self.path, folder)
        name = path.name if path else self.path.rpartition("/")[2]
        return Pointer(self.sha256, name, path, self.path)


def _located(pointer: Pointer, folder: Path) -> tuple[str, str]:
    return stored_path(pointer, folder), pointer.sha256


class _ReadOptions(Record):
    encoding: str | UnsetType = UNSET
    separator: str | UnsetType = UNSET
    decimal: str | UnsetType = UNSET
    header_row: Count | UnsetType = UNSET
    sheet: str | UnsetType = UNSET
    missing_marks: tuple[str, ...] | UnsetType = UNSET
    kinds: tuple[tuple[str, Kind], ...] | UnsetType = UNSET
    unclear_rows: str | UnsetType = UNSET


class _Table(_File):
    reading: _ReadOptions = field(default_factory=_ReadOptions)

    @staticmethod
    def of(table: TableRecipe, folder: Path) -> "_Table":
        reading: dict[str, Any] = dict(table.overrides)
        if "kinds" in reading:
            reading["kinds"] = tuple(reading["kinds"].items())
        return _Table(*_located(table.file, folder), _ReadOptions(**reading))

    def value(self, folder: Path) -> TableRecipe:
        given = ((name, getattr(self.reading, name)) for name in self.reading.__struct_fields__)
        overrides = {k: dict(v) if k == "kinds" else v for k, v in given if v is not UNSET}
        return TableRecipe(self.pointer(folder), overrides)


class _Model(_File):
    picks: tuple[tuple[Count, str], ...] = ()
    python: str | None = None
    companions: Annotated[tuple[_File, ...], Meta(max_length=1_000)] = ()
    preparation: PreparationRecord | None = None

    @staticmethod
    def of(model: ModelRecipe, folder: Path) -> "_Model":
        python = model.python or None
        return _Model(
            *_located(model.file, folder),
            tuple(sorted(model.picks.items())),
            # Its own name is hidden too, since it may be an environment's folder.
            alias_of(Path(python)) if python and not is_aliased(python) else python,
            tuple(_File(*_located(each, folder)) for each in model.companions),
            PreparationRecord.of(model.preparation) if model.preparation else None,
        )

    def value(self, folder: Path) -> ModelRecipe:
        # Before version 3 it is the path itself.
        python = self.python or ""
        return ModelRecipe(
            self.pointer(folder),
            dict(self.picks),
            str(path_behind(python) or python),
            tuple(each.pointer(folder) for each in self.companions),
            self.preparation.value() if self.preparation else None,
        )


class _Answers(Record):
    column: str
    kind: Literal["decisions", "numbers"] | None = None
    let_in: tuple[str, ...] = ()
    leaks: tuple[tuple[str, str], ...] | None = None


class _Split(Record):
    files: tuple[str, str]
    columns: tuple[str, ...]
    note: str
    number: _PartNumber


class SharedParts:
    """The parts that a project's two recipes can share: trained networks and row splits."""

    def __init__(self) -> None:
        self._networks: dict[int, StoredNetwork] = {}
        self._rows: dict[int, tuple[bytes, bytes]] = {}

    def network_number(self, network: StoredNetwork) -> int:
        """Return the number under which `pack` will write a network."""
        return _number_in(self._networks, network)

    def split_record(self, split: StoredSplit) -> _Split:
        """Return a split's record, and keep its rows for `pack`."""
        return copied(_Split, split, number=_number_in(self._rows, (split.used, split.held_back)))

    def pack(self, packer: Packer) -> None:
        """Write every network and split that has been given a number."""
        for number, network in self._networks.items():
            _Network.pack(network, packer, f"networks/{number}")
        for number, (used, held_back) in self._rows.items():
            packer.add(f"rows/{number}/used.bits", used)
            packer.add(f"rows/{number}/held_back.bits", held_back)

    def network(self, number: int, unpacker: Unpacker) -> StoredNetwork:
        """Return the stored network of this number, which is read only once."""
        if number not in self._networks:
            record = unpacker.record(f"networks/{number}/network.json", _Network)
            self._networks[number] = record.value(unpacker, f"networks/{number}")
        return self._networks[number]

    def split(self, record: _Split, unpacker: Unpacker) -> StoredSplit:
        """Return a record's split, whose rows are read only once."""
        if (number := record.number) not in self._rows:
            bits = (unpacker.bits(f"rows/{number}/{name}.bits") for name in ("used", "held_back"))
            self._rows[number] = next(bits), next(bits)
        used, held_back = self._rows[number]
        return copied(StoredSplit, record, used=used, held_back=held_back)


def _number_in(numbered: dict[int, Any], part: object) -> int:
    number = next((number for number, each in numbered.items() if each == part), len(numbered))
    numbered[number] = part
    return number


class _Explained(Record):
    """A model, and what is asked of it."""

    model: _Model | None = None
    network: _PartNumber | None = None
    class_names: tuple[str, ...] = ()
    cut_offs: tuple[Finite, ...] = ()
    probability: bool = False
    scored_class: Annotated[int, Meta(ge=LAST_CLASS, le=MOST_CLASSES)] = 0

    def __post_init__(self) -> None:
        require(not self.model or self.network is None, "has two models")
        require(rises(self.cut_offs), "has cut-offs that do not rise")
        require(not (self.cut_offs and self.probability), "has two targets")

    def explained(self, folder: Path, parts: SharedParts, unpacker: Unpacker) -> SecondRecipe:
        network = None if self.network is None else parts.network(self.network, unpacker)
        target = Target(self.class_names, self.cut_offs, self.scored_class, self.probability)
        return SecondRecipe(self.model.value(folder) if self.model else network, target)


def _explained(recipe: Recipe | SecondRecipe, folder: Path, parts: SharedParts) -> dict[str, Any]:
    model, target = recipe.model, recipe.target
    return {
        "model": _Model.of(model, folder) if isinstance(model, ModelRecipe) else None,
        "network": parts.network_number(model) if isinstance(model, StoredNetwork) else None,
        "class_names": target.names,
        "cut_offs": target.edges,
        "scored_class": target.scored,
        "probability": target.probability,
    }


class InputsRecord(_Explained):
    """A recipe: which files, how they are read and split, and what is asked of the model."""

    sample: str | None = None
    table: _Table | None = None
    held_back: _Table | None = None
    held_back_lacks: tuple[str, ...] = ()
    columns: tuple[ColumnRecord, ...] = ()
    label: str | None = None
    answers: _Answers | None = None
    against: _Explained | None = None
    split: _Split | None = None
    copies_on_both_sides: bool = True
    """Versions 1 and 2 lack it, and split their rows without regard to repeats."""

    def __post_init__(self) -> None:
        super().__post_init__()
        has_network = self.network is not None
        require(self.sample in (None, *SAMPLE_NAMES), "names no sample that Trepan has")
        require(not (self.sample and self.table), "has two tables")
        models = sum(map(bool, (self.model, has_network, self.answers)))
        require(models < 2, "has two models")
        needs_table = self.held_back or models or self.against
        require(self.sample or self.table or not needs_table, "has no table")

    @staticmethod
    def of(recipe: Recipe, folder: Path, parts: SharedParts) -> "InputsRecord":
        """Return the record of a recipe, with paths that start from `folder`."""
        table = recipe.table
        return copied(
            InputsRecord,
            recipe,
            sample=table if isinstance(table, str) else None,
            table=_Table.of(table, folder) if isinstance(table, TableRecipe) else None,
            held_back=recipe.held_back and _Table.of(recipe.held_back, folder),
            columns=tuple(recipe.columns.values()),
            **_explained(recipe, folder, parts),
            answers=recipe.answers and copied(_Answers, recipe.answers),
            against=recipe.against and _Explained(**_explained(recipe.against, folder, parts)),
            split=recipe.split and parts.split_record(recipe.split),
        )

    def value(self, folder: Path, parts: SharedParts, unpacker: Unpacker) -> Recipe:
        """Return the stored recipe, following its paths from `folder`."""
        own = self.explained(folder, parts, unpacker)
        return copied(
            Recipe,
            self,
            table=self.table.value(folder) if self.table else self.sample,
            held_back=self.held_back and self.held_back.value(folder),
            columns={column.name: copied(Column, column) for column in self.columns},
            model=own.model,
            against=self.against and self.against.explained(folder, parts, unpacker),
            answers=self.answers and copied(AnswersChoice, self.answers),
            target=own.target,
            split=self.split and parts.split(self.split, unpacker),
        )


# A network that was trained in Trepan


class _Filler(Record):
    gap: float | None
    fills: tuple[Finite, ...]
    flagged: tuple[Count, ...]


class _NumberBlock(Record):
    columns: Annotated[tuple[str, ...], Meta(min_length=1)]
    fillers: Annotated[tuple[_Filler, ...], Meta(min_length=1, max_length=1_000)]
    means: tuple[Finite, ...]
    scales: tuple[Finite, ...]

    def __post_init__(self) -> None:
        width = len(self.columns)
        require(self.fillers[0].gap is None, "does not start with the filler for empty cells")
        for filler in self.fillers:
            require(len(filler.fills) == width, "does not have one fill for each input")
            require(rises((*filler.flagged, width)), "does not flag positions in rising order")
            width += len(filler.flagged)
        require(len(self.means) == len(self.scales) == width, "does not scale each input once")
        require(min(self.scales) > 0, "has a scale that is not above 0")


class _OneHot(Record):
    column: str
    is_text: bool
    values: Annotated[tuple[str | Finite | None, ...], Meta(min_length=1, max_length=50)]
    has_others: bool

    def __post_init__(self) -> None:
        filled: tuple[Any, ...] = self.values[:-1] if self.values[-1] is None else self.values
        is_one_kind = all(isinstance(each, str if self.is_text else float) for each in filled)
        require(is_one_kind and rises(filled), "does not hold different values in rising order")


class _Network(Record):
    predicts: str
    columns: Annotated[tuple[str, ...], Meta(min_length=1)]
    numbers: tuple[_NumberBlock, ...]
    categories: tuple[_OneHot, ...]
    hidden_layers: Annotated[
        tuple[Annotated[int, Meta(ge=1, le=MAX_UNITS)], ...],
        Meta(min_length=1, max_length=MAX_LAYERS),
    ]
    classes: Annotated[tuple[str | bool | int, ...], Meta(max_length=MOST_CLASSES)]
    losses: tuple[Finite | None, ...] = ()
    notices: tuple[str, ...] = ()
    chosen_regularisation: Finite | None = None
    remedy: str = ""

    def __post_init__(self) -> None:
        fed = [name for block in self.numbers for name in block.columns]
        fed += [each.column for each in self.categories]
        is_fed_once = is_distinct(fed) and sorted(fed) == sorted(self.columns)
        require(is_fed_once, "does not give each column to the network once")
        longest = max((len(each.values) for each in self.categories), default=0)
        require(
            all(len(each.values) == longest for each in self.categories if each.has_others),
            "does not keep to one limit on a column's categories",
        )
        classes: tuple[Any, ...] = self.classes
        is_ordered = len(classes) != 1 and len(set(map(type, classes))) <= 1 and rises(classes)
        require(is_ordered, "does not hold different classes of one kind in rising order")

    @staticmethod
    def pack(network: StoredNetwork, packer: Packer, folder: str) -> None:
        weights = network.weights
        record = copied(
            _Network,
            weights,
            predicts=network.predicts,
            hidden_layers=[len(layer.biases) for layer in weights.layers[:-1]],
            losses=[loss if np.isfinite(loss) else None for loss in weights.losses],
            notices=shared_warnings(weights.notices),
        )
        packer.add_record(f"{folder}/network.json", record)
        for at, layer in enumerate(weights.layers):
            for name, array in (("weights", layer.weights), ("biases", layer.biases)):
                content = array.astype(_FLOAT).tobytes()
                packer.add(f"{folder}/{name}-{at}.f64", content, compress=False)

    def value(self, unpacker: Unpacker, folder: str) -> StoredNetwork:
        def array(name: str, *shape: int) -> NDArray[np.float64]:
            part = f"{folder}/{name}.f64"
            content = unpacker.array(part, int(np.prod(shape)) * _FLOAT.itemsize)
            values = np.frombuffer(content, _FLOAT).astype(np.float64).reshape(shape)
            require(np.isfinite(values).all(), f"{part} holds what is not a finite number")
            return values

        numbers = tuple(as_value(NumberBlock, each) for each in self.numbers)
        categories = tuple(copied(OneHot, each) for each in self.categories)
        inputs = sum(len(each.means) for each in numbers) + sum(each.width for each in categories)
        outputs = 1 if len(self.classes) <= 2 else len(self.classes)
        layers = tuple(
            Layer(array(f"weights-{at}", rows, units), array(f"biases-{at}", units))
            for at, (rows, units) in enumerate(pairwise((inputs, *self.hidden_layers, outputs)))
        )
        weights = copied(
            Weights,
            self,
            numbers=numbers,
            categories=categories,
            layers=layers,
            losses=tuple(np.nan if loss is None else loss for loss in self.losses),
            notices=tuple(map(stored_warning, self.notices)),
        )
        return StoredNetwork(self.predicts, weights)
