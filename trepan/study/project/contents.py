"""What a project holds, and the way from open inputs to its recipe for them and back."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trepan.errors import TrepanError
from trepan.evaluation.curves import KeptRun
from trepan.models.network_settings import NetworkSettings
from trepan.models.recorded import AnswersChoice
from trepan.progress import Progress
from trepan.study import table as tables
from trepan.study.inputs import Inputs, settled
from trepan.study.model import LoadedModel, with_network
from trepan.study.presentation import Presentation
from trepan.study.project.pointers import Pointer, pointer_to
from trepan.study.table import LoadedTable, StoredSplit
from trepan.study.target import Target
from trepan.study.timeline import LiveRun, Point, Timeline
from trepan.tree.columns import Column
from trepan.tree.conditions import Value

if TYPE_CHECKING:
    from trepan.models.preparation import Preparation
    from trepan.models.weights import Weights


@dataclass(frozen=True)
class TableRecipe:
    """A table's file, and how it is read."""

    file: Pointer
    overrides: Mapping[str, Any]
    """The fields of `ReadOptions` that the user has set."""


@dataclass(frozen=True)
class ModelRecipe:
    """A model's file, and how the table's columns reach it."""

    file: Pointer
    picks: Mapping[int, str]
    """The user's own column for the model's input at each of these positions."""
    python: str = field(default="", compare=False)
    """The Python that it ran under, if not Trepan's own. It is only ever shown.

    Where another user chose it, only its alias is known.
    """
    companions: tuple[Pointer, ...] = field(default=(), compare=False)
    preparation: Preparation | None = field(default=None, compare=False)
    """None in a project from before version 3, whose preparation is found on opening."""


@dataclass(frozen=True)
class StoredNetwork:
    """A network that was trained in Trepan, and the label that it predicts."""

    predicts: str
    weights: Weights


@dataclass(frozen=True)
class SecondRecipe:
    """A second model, which is None if it was only in memory, and what is asked of it."""

    model: ModelRecipe | StoredNetwork | None
    target: Target


@dataclass(frozen=True)
class Recipe:
    """How to get a tree's inputs back. Equal recipes give equal inputs, wherever the files lie."""

    table: TableRecipe | str | None = None
    """Text names a sample."""
    held_back: TableRecipe | None = None
    held_back_lacks: tuple[str, ...] = field(default=(), compare=False)
    """The first table's columns that the held-back one need not have."""
    columns: Mapping[str, Column] = field(default_factory=dict)
    """Those that the user has changed."""
    label: str | None = None
    model: ModelRecipe | StoredNetwork | None = None
    target: Target = field(default_factory=Target)
    split: StoredSplit | None = field(default=None, compare=False)
    """None in a project from before version 3, whose rows are split again on opening."""
    copies_on_both_sides: bool = field(default=False, compare=False)
    """The rows were split without regard to repeats, as in every project before version 3."""
    answers: AnswersChoice | None = None
    """The column that stands in for `model`."""
    against: SecondRecipe | None = None


@dataclass(frozen=True)
class SavedRun:
    """A run's trees, with the inputs that they were grown from."""

    recipe: Recipe
    """Its own, since the tree may have been out of date when it was saved."""
    timeline: Timeline
    shown: Point


@dataclass(frozen=True)
class Project:
    """All that a project file holds."""

    recipe: Recipe = field(default_factory=Recipe)
    choices: Mapping[str, Value] = field(default_factory=dict)
    """The settings that the user has set. The others take their method's value."""
    network_settings: NetworkSettings = field(default_factory=NetworkSettings)
    presentation: Presentation = field(default_factory=Presentation)
    run: SavedRun | None = None
    kept_runs: tuple[KeptRun, ...] = ()


def recipe_of(inputs: Inputs) -> Recipe:
    """Return the recipe for open inputs. It is empty for a table that has no file."""
    table, model, against = inputs.table, inputs.model, inputs.against
    if not (table and (table.path or table.sample)):
        return Recipe()
    first = table.path and TableRecipe(pointer_to(table.path, table.sha256), table.overrides)
    second, found = None, model.recorded if model else None
    if held := table.second:
        second = TableRecipe(pointer_to(held.source.path, held.sha256), held.overrides)
    return Recipe(
        table=first or table.sample,
        held_back=second,
        held_back_lacks=table.second.empty_columns if table.second else (),
        copies_on_both_sides=table.copies_on_both_sides,
        columns=table.chosen,
        label=inputs.label,
        model=_model_recipe(inputs),
        against=SecondRecipe(_model_recipe(against), against.target) if against else None,
        target=inputs.target,
        split=table.packed_split,
        answers=replace(found.choice, leaks=tuple(found.leaks.items())) if found else None,
    )


def _model_recipe(inputs: Inputs) -> ModelRecipe | StoredNetwork | None:
    if host := inputs.host:
        return ModelRecipe(
            pointer_to(host.path, host.sha256),
            inputs.picks,
            str(host.python or ""),
            tuple(pointer_to(*each) for each in host.companions.items()),
            inputs.preparation and inputs.preparation.storable,
        )
    if (model := inputs.model) and model.network:
        return StoredNetwork(str(model.predicts), model.network.weights)
    return None


def recipe_of_run(live: LiveRun) -> Recipe:
    """Return the recipe for the inputs that a run was grown from."""

    def inputs_of(model: LoadedModel) -> Inputs:
        choices = model.host, model.preparation, model.picks, model.target
        return Inputs(live.table, live.label, model, *choices)

    second = inputs_of(live.model.second) if live.model.second else None
    return recipe_of(replace(inputs_of(live.model.first), against=second))


def preparation_in(recipe: Recipe | SecondRecipe | None) -> Preparation | None:
    """Return the preparation of a recipe's model file, if it has one."""
    return recipe.model.preparation if recipe and isinstance(recipe.model, ModelRecipe) else None


def change_between(run: Recipe, present: Recipe) -> str:
    """Return what differs, in the words of `Run.change`. Another label leaves a tree as it is."""
    first, second = map(preparation_in, (run, present))
    ours, theirs = map(preparation_in, (run.against, present.against))
    changes = {
        "table": run.table != present.table,
        "columns": run.columns != present.columns,
        "held-back rows": run.held_back != present.held_back,
        "model": run.model != present.model,
        # A label is left out of a tree of recorded answers.
        "choice of columns": run.answers != present.answers
        or (run.answers and run.label != present.label),
        "preparation": first and second and not first.answers_as(second),
        "choice of what to explain": run.target != present.target,
        "second model": run.against != present.against
        or (ours and theirs and not ours.answers_as(theirs)),
    }
    return next((word for word, has_changed in changes.items() if has_changed), "")


def inputs_from(recipe: Recipe, progress: Progress) -> Inputs:
    """Load all of a recipe but a model file. A choice that no longer fits the table is dropped."""
    table = table_from(recipe, progress)
    label = recipe.label if recipe.label in table.proposals else None
    inputs = Inputs(table, label, target=recipe.target)
    if answers := recipe.answers:
        # What gave the answer away in other rows says nothing of these.
        if not table.stored_split:
            answers = replace(answers, leaks=None)
        return settled(Inputs(), replace(inputs, answers=answers), progress)[0]
    return with_stored_network(inputs, recipe.model, progress)


def with_stored_network(inputs: Inputs, stored: object, progress: Progress) -> Inputs:
    """Return the inputs with a recipe's model if that is a network, and otherwise as they are."""
    table, label = inputs.table, inputs.label
    if not (table and isinstance(stored, StoredNetwork)):
        return inputs
    progress("Building the network", None)
    from trepan.models.training import TrainedNetwork

    network, predicts = TrainedNetwork.from_weights(stored.weights), stored.predicts
    model = with_network(network, predicts, inputs.target, table, label, progress)
    return replace(inputs, model=model).split_for_model()


def table_from(recipe: Recipe, progress: Progress) -> LoadedTable:
    """Read a recipe's table, with its columns' kinds and its split."""
    if isinstance(recipe.table, TableRecipe):
        table = tables.read_table(_path(recipe.table), recipe.table.overrides, progress)
    else:
        table = tables.read_sample(str(recipe.table), progress)
    table = replace(table, copies_on_both_sides=recipe.copies_on_both_sides)
    for name, column in recipe.columns.items():
        if name in table.proposals:
            with suppress(TrepanError):
                table = tables.with_columns(table, [column], progress)
    if second := recipe.held_back:
        lacks = recipe.held_back_lacks
        table = tables.with_second(table, _path(second), second.overrides, lacks, progress)
    return tables.with_stored_split(table, recipe.split)


def _path(table: TableRecipe) -> Path:
    assert table.file.path
    return table.file.path
