"""A model that is ready to be explained: tried on real rows, and with the choice of its answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from time import monotonic
from typing import TYPE_CHECKING, Any

from trepan.errors import TrepanError
from trepan.models.network_settings import NetworkSettings
from trepan.progress import Progress
from trepan.shareable import Shareable
from trepan.study.model_host import ModelHost
from trepan.study.table import FIXED_SEED, LoadedTable, split_by
from trepan.tree.columns import Column, Kind
from trepan.tree.names import Quantity
from trepan.wording import excerpt

if TYPE_CHECKING:
    from trepan.engine.oracle import Oracle
    from trepan.models.check import ModelCheck
    from trepan.models.model import Estimator, Model
    from trepan.models.preparation import Preparation
    from trepan.models.targets import ScoreBands
    from trepan.models.training import TrainedNetwork
    from trepan.tree.conditions import Value

# The check goes on to ten times as many rows only while the model is quick.
_CHECK_SIZES, _QUICK_SECONDS = (500, 5_000), 1.5

LAST_CLASS = -1


@dataclass(frozen=True)
class Target:
    """What the tree is to explain: the model's class, or bands of one class's probability."""

    names: tuple[str, ...] = ()
    """The user's name for each class, or none."""
    edges: tuple[float, ...] = ()
    """The cut-offs. With none, it is the model's own label."""
    scored: int = 0
    """The position of the class whose probability is cut. It is `LAST_CLASS` only until a model
    has taken the cut-offs up."""

    @staticmethod
    def at_cut_offs(cut_offs: object) -> Target:
        """Return the target for cut-offs on the last class: None, one, or several in any order.

        Each is a probability, or text such as "0.08", "0,08" or "8%".
        """
        is_several = isinstance(cut_offs, Iterable) and not isinstance(cut_offs, str)
        given: Any = cut_offs if is_several else () if cut_offs is None else [cut_offs]
        edges = tuple(sorted({*map(_probability, given)}))
        return Target(edges=edges, scored=LAST_CLASS) if edges else Target()

    def bands(self, check: ModelCheck) -> ScoreBands:
        """Return the bands that the cut-offs make of the scored class's probability."""
        from trepan.models.targets import ScoreBands

        return ScoreBands(check.scores[self.scored][0], self.edges)


def _probability(cut_off: object) -> float:
    text = str(cut_off).strip()
    try:
        number = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        number = 0
    probability = round(number / 100 if text.endswith("%") else number, 12)
    if 0 < probability < 1:
        return probability
    way_out = "Give one such as 0.08 or 8%, and each of several by itself."
    if 1 <= number < 100:
        way_out = f"For {number:g} per cent, write {number / 100:g} or {number:g}%."
    raise TrepanError(
        f"A cut-off is a probability above 0 and below 1, not {excerpt(text)}. {way_out}"
    )


@dataclass(frozen=True, eq=False)
class LoadedModel:
    """A model that has been tried on the table, with the oracle that asks it for the target."""

    name: str
    estimator: Estimator
    """As it was opened or trained."""
    plain_check: ModelCheck
    check: ModelCheck
    """With the user's names for the classes."""
    model: Model
    """It answers with the target."""
    oracle: Oracle
    """Kept for as long as the answers stay the same, so that no row is asked twice."""
    target: Target
    host: ModelHost | None = None
    network: TrainedNetwork | None = None
    predicts: str | None = None
    """The label that the network was trained on."""
    picks: Mapping[int, str] = field(default_factory=dict)
    """Those with which a model from a file was matched."""
    preparation: Preparation | None = None

    @cached_property
    def quantity(self) -> Quantity | None:
        """What the target is, if it is a number. With None, it is a class."""
        return Quantity.of(self.check.answers) if self.model.gives_number else None

    @property
    def own_classes(self) -> tuple[Value, ...]:
        """The model's classes before any names or cut-offs."""
        return self.estimator.classes or tuple(v for v, _ in self.plain_check.class_counts)

    @cached_property
    def classes(self) -> tuple[Value, ...]:
        """The answers that the model can give: its score bands, or else its classes."""
        if self.target.edges:
            return self.target.bands(self.check).labels
        given = (label for label, _ in self.check.class_counts)
        return tuple(dict.fromkeys([*getattr(self.model, "classes", ()), *given]))

    @cached_property
    def usual_class(self) -> Value:
        """The highest band, the rarer of two classes, or the commonest of more."""
        counts = dict(self.check.class_counts)
        if self.target.edges:
            return self.classes[-1]
        return (min if len(self.classes) == 2 else max)(counts, key=counts.__getitem__)

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the check found that bears on the target."""
        if not self.target.edges:
            return (*self.check.label_warnings, *self.check.warnings)
        bands, scores = self.target.bands(self.check), self.check.scores[self.target.scored][1]
        lowest, highest = bands.of(scores[[scores.argmin(), scores.argmax()]])
        if lowest != highest:
            return self.check.warnings
        one_band = Shareable(
            f'Every row is "{lowest}": the probabilities run from {scores.min():.1%} to '
            f"{scores.max():.1%}. Choose a cut-off between those."
        )
        return (one_band, *self.check.warnings)

    def answers_as(self, other: LoadedModel) -> bool:
        """Whether both are the same file or network, with the same preparation and target."""
        if self.target != other.target or self.host is not other.host:
            return False
        if self.preparation and other.preparation:
            return self.preparation.answers_as(other.preparation)
        return self.estimator is other.estimator

    @property
    def unreadable(self) -> str:
        """Why no rules can be read from its weights, if they cannot."""
        return self.model.unreadable

    @property
    def saved_cut_off(self) -> tuple[str, float] | None:
        """A companion file's cut-off on the second of two classes, and where it stands."""
        parts = self.host.process.parts if self.host and len(self.check.scores) == 2 else ()
        cuts = ((p.title, p.cut_off) for p in parts if p.cut_off and not p.in_model_file)
        return next(cuts, None)

    @property
    def has_bare_indices(self) -> bool:
        """Whether its classes are all numbers, which the user may want to name."""
        return all(type(value) in (int, float) for value in self.own_classes)


def checked(
    name: str, estimator: Estimator, table: LoadedTable, label: str | None, progress: Progress
) -> LoadedModel:
    """Try an estimator on the table, and return it ready to be explained."""
    check = _check(estimator, table, label, progress)
    return LoadedModel(name, estimator, check, check, estimator, _oracle_for(estimator), Target())


def _oracle_for(model: Model) -> Oracle:
    from trepan.engine.oracle import NumberOracle, Oracle

    return NumberOracle(model) if model.gives_number else Oracle(model)


def aimed_at(
    target: Target, model: LoadedModel, table: LoadedTable, label: str | None, progress: Progress
) -> LoadedModel:
    """Return the model answering with another target, or as it is if that does not fit it."""
    from trepan.models.targets import in_bands, with_class_names

    if target.scored == LAST_CLASS and model.check.scores:
        target = replace(target, scored=len(model.check.scores) - 1)
    # On other rows, a network or a model that lists no classes may have other classes.
    fits = len(target.names) in (0, len(model.own_classes)) and (
        not target.edges or 0 <= target.scored < len(model.check.scores)
    )
    if target == model.target or not fits:
        return model
    named, check = model.estimator, model.plain_check
    if target.names:
        named = with_class_names(named, dict(zip(model.own_classes, target.names, strict=True)))
        same_names = target.names == model.target.names
        check = model.check if same_names else _check(named, table, label, progress)
    answering = in_bands(named, target.bands(check)) if target.edges else named
    return replace(
        model, check=check, model=answering, oracle=_oracle_for(answering), target=target
    )


def _check(
    estimator: Estimator, table: LoadedTable, label: str | None, progress: Progress
) -> ModelCheck:
    from trepan.models.check import check_model

    for size in _CHECK_SIZES:
        if size * 2 < len(table.frame):
            rows, started = table.frame.sample(size, random_state=FIXED_SEED), monotonic()
            check = check_model(estimator, rows, label, progress)
            if monotonic() - started > _QUICK_SECONDS:
                return check
    return check_model(estimator, table.frame, label, progress)


def train(
    table: LoadedTable,
    label: str,
    settings: NetworkSettings,
    target: Target,
    progress: Progress,
    on_epoch: Callable[[int, float], None] | None = None,
) -> tuple[LoadedTable, LoadedModel]:
    """Train a network for the label. Return the table as it was split for that, and the network."""
    progress("Preparing the rows", None)
    from trepan.models.training import train_network

    others = [proposal for name, proposal in table.proposals.items() if name != label]
    table = split_by(table, [proposal.column for proposal in others])
    rows = table.frame.iloc[table.used]
    network = train_network(
        rows.drop(columns=label),
        rows[label],
        [proposal.column for proposal in others],
        settings,
        seed=FIXED_SEED,
        progress=progress,
        on_epoch=on_epoch,
    )
    unused = [
        Shareable(
            f'The network leaves out "{p.column.name}". {p.reason}',
            without_cells=f'The network leaves out "{p.column.name}".',
        )
        for p in others
        if p.reason
    ]
    network = replace(network, notices=[*network.notices, *unused])
    # Taken here, so that the window's thread never has to.
    network = replace(network, built_from=network.weights)
    return table, with_network(network, label, target, table, label, progress)


def network_name(predicts: str) -> str:
    """Return the name under which a network for this label is shown."""
    return f"Network for {predicts}"


def with_network(
    network: TrainedNetwork,
    predicts: str,
    target: Target,
    table: LoadedTable,
    label: str | None,
    progress: Progress,
) -> LoadedModel:
    """Try a trained network on the table, and return it ready to be explained."""
    model = checked(network_name(predicts), network, table, label, progress)
    model = replace(model, network=network, predicts=predicts)
    return aimed_at(target, model, table, label, progress)


def encoded_columns(model: LoadedModel | None) -> set[str]:
    """Return the columns that a model file treats as categories. No choice makes them numbers."""
    return set(model.model.categorical_columns) if model and model.host else set()


def columns_of(table: LoadedTable, model: LoadedModel | None) -> dict[str, Column]:
    """Return each column, by name, as the engine takes it."""
    columns = dict(zip(table.proposals, table.columns, strict=True))
    for name in encoded_columns(model):
        proposal = table.proposals[name]
        # Only the reader's own proposals have a reason, and the user's word counts for more.
        if proposal.column.kind is not Kind.IGNORED or proposal.reason:
            columns[name] = Column(name, Kind.CATEGORY)
    return columns
