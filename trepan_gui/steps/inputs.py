"""What a tree is grown from: a table, its label, and a model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from trepan.errors import TrepanError
from trepan.models.network_settings import NetworkSettings
from trepan.progress import Progress
from trepan.tree.columns import Kind

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

    from trepan.extraction.oracle import Oracle
    from trepan.models.model import Model
    from trepan.models.network import TrainedNetwork
    from trepan.tables.kinds import Proposal

# The user's seed moves neither the held-back rows nor the network. So no network has seen a
# held-back row, and a seed gives one tree whether it was set before the training or after.
FIXED_SEED = 0


@dataclass(frozen=True, eq=False)
class LoadedTable:
    name: str
    path: Path | None
    frame: pd.DataFrame
    proposals: dict[str, Proposal]
    """By column name, in the table's order."""
    used: NDArray[np.intp]
    held_back: NDArray[np.intp]
    notices: tuple[str, ...]
    own_label: str | None
    """A sample comes with its label."""


@dataclass(frozen=True, eq=False)
class LoadedModel:
    name: str
    model: Model
    oracle: Oracle
    """Kept from run to run, so that no row is asked twice."""
    notices: tuple[str, ...]
    path: Path | None = None
    network: TrainedNetwork | None = None
    predicts: str | None = None
    """The label that the network was trained on."""


@dataclass(frozen=True, eq=False)
class Inputs:
    table: LoadedTable | None = None
    label: str | None = None
    model: LoadedModel | None = None

    @property
    def paths(self) -> list[Path]:
        return [each.path for each in (self.table, self.model) if each and each.path]


def load_libraries(progress: Progress) -> None:
    """Done while the user looks for a file, so that the first one opens as fast as the rest."""
    for module in ("trepan.tables.reading", "trepan.models.opening", "trepan.extraction.run"):
        progress("", None)
        import_module(module)


def read_table(path: Path, progress: Progress) -> LoadedTable:
    progress(f"Reading {path.name}", None)
    from trepan.tables.reading import load_table

    table = load_table(path, progress=progress)
    return _loaded(path.name, table.frame, progress, path=path, notices=table.notices)


def read_sample(name: str, progress: Progress) -> LoadedTable:
    progress("Opening the sample", None)
    from trepan.samples import load_sample

    sample = load_sample(name)
    return _loaded(sample.title, sample.table, progress, own_label=sample.label)


def _loaded(
    name: str,
    frame: pd.DataFrame,
    progress: Progress,
    *,
    path: Path | None = None,
    notices: tuple[str, ...] = (),
    own_label: str | None = None,
) -> LoadedTable:
    from trepan.evaluation.held_back import hold_back
    from trepan.tables.kinds import propose_columns

    used, held_back = hold_back(len(frame), FIXED_SEED)
    progress("Looking at the columns", None)
    proposals = {proposal.column.name: proposal for proposal in propose_columns(frame)}
    return LoadedTable(name, path, frame, proposals, used, held_back, notices, own_label)


def check_label(table: LoadedTable, label: str | None) -> None:
    if label is not None and label not in table.proposals:
        closest = get_close_matches(label, table.proposals, n=1, cutoff=0.5)
        way_out = f'The closest is "{closest[0]}".' if closest else "Choose one of its columns."
        raise TrepanError(f'{table.name} has no column "{label}" to be the label. {way_out}')


def code_fingerprint(path: Path, progress: Progress) -> str | None:
    """What the user has to trust before the model is opened, or None if it runs no code."""
    progress(f"Looking at {path.name}", None)
    from trepan.models.trust import fingerprint, needs_trust

    return fingerprint(path) if needs_trust(path) else None


def open_model_file(
    path: Path,
    table: LoadedTable,
    progress: Progress,
    *,
    label: str | None,
    trusted: bool | str,
    python: Path | None,
) -> LoadedModel:
    progress(f"Opening {path.name}", None)
    from trepan.extraction.oracle import Oracle
    from trepan.models.opening import open_model

    model = open_model(
        path, table.frame, trusted=trusted, label=label, python=python, progress=progress
    )
    notices = (*model.notices, *_left_out(table, model))
    return LoadedModel(path.name, model, Oracle(model), notices, path=path)


def _left_out(table: LoadedTable, model: Model) -> list[str]:
    return [
        f'The model gets "{name}", but the tree will not test it. {table.proposals[name].reason}'
        for name in model.columns
        if table.proposals[name].column.kind is Kind.IGNORED
        and name not in model.categorical_columns
    ]


def train(
    table: LoadedTable,
    label: str,
    settings: NetworkSettings,
    progress: Progress,
    on_epoch: Callable[[int, float], None] | None = None,
) -> LoadedModel:
    progress("Preparing the rows", None)
    from trepan.extraction.oracle import Oracle
    from trepan.models.training import train_network

    rows = table.frame.iloc[table.used]
    others = [proposal for name, proposal in table.proposals.items() if name != label]
    network = train_network(
        rows.drop(columns=label),
        rows[label],
        [proposal.column for proposal in others],
        settings,
        seed=FIXED_SEED,
        progress=progress,
        on_epoch=on_epoch,
    )
    unused = [f'The network leaves out "{p.column.name}". {p.reason}' for p in others if p.reason]
    notices = (*network.notices, *unused)
    name = f"Network for {label}"
    return LoadedModel(name, network, Oracle(network), notices, network=network, predicts=label)
