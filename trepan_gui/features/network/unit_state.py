"""Reads the network's units and their rules on the worker, while they are shown."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from trepan.progress import Progress
from trepan.study.model import LoadedModel
from trepan.study.table import LoadedTable
from trepan.tree.conditions import Value
from trepan_gui.document.document import Document
from trepan_gui.document.feature import PageQuery
from trepan_gui.features.network import NETWORK_PAGE
from trepan_gui.features.network.weights import network_for
from trepan_gui.kit.tasks import Query

if TYPE_CHECKING:
    from trepan.network.units.forward_pass import ForwardPass
    from trepan.network.units.results import Chain, Layout, Unit, UnitRules


@dataclass(frozen=True, eq=False)
class Survey:
    """A network that has been read, and run on the table's rows."""

    forward: ForwardPass
    layout: Layout
    classes: tuple[tuple[Value, int], ...]
    """Each with how many of the real rows the model gives it to."""
    leading: Unit
    """The most important unit of the first layer."""
    source: str

    def rules(self, unit: Unit, progress: Progress) -> UnitRules:
        """Find the rules that turn one unit on. It runs on the worker."""
        progress(f"Finding the rules of {unit.name}", None)
        from trepan.network.units.rules import rules_of_unit

        return rules_of_unit(self.forward, unit, progress)

    def chain(self, progress: Progress) -> Chain:
        """Join the units' rules into one rule set. It runs on the worker."""
        progress("Chaining the units' rules", None)
        from trepan.network.units.chain import chain_of

        return chain_of(self.forward, progress)


def _survey_of(table: LoadedTable, model: LoadedModel, progress: Progress) -> Survey:
    """Read the model's network and run it on the table's rows. It runs on the worker."""
    network = network_for(table, model, progress)
    # For the window, which would be held up by it.
    import_module("trepan.network.units.charts")
    import numpy as np

    from trepan.network.units.forward_pass import run_forward
    from trepan.network.units.layout import layout_of

    forward = run_forward(network, table.frame.iloc[table.used], table.held_back_rows(), progress)
    layout = layout_of(forward, progress)
    counts = np.bincount(
        forward.scores[: forward.real].argmax(axis=1), minlength=len(network.classes)
    )
    # One that is always on or always off has no rules to show.
    leading = max(
        layout.layers[0],
        key=lambda facts: (
            0.05 < facts.is_on.count / (facts.is_on.total or 1) < 0.95,
            facts.importance,
        ),
    )
    classes = tuple(zip(network.classes, counts.tolist(), strict=True))
    return Survey(forward, layout, classes, leading.unit, f"{model.name} on {table.name}.")


class NetworkPart(Enum):
    """The four parts of the Network page."""

    UNITS = "Units"
    CHAINED = "Chained rules"
    LEAVES = "Leaf proofs"
    SEARCH = "Rule search"


class LinkCount(Enum):
    """How many of the strong links the diagram shows."""

    FEW = "Few"
    SOME = "Some"
    MANY = "Many"


class UnitsState:
    """The part of the page that is shown, the network's units, and the chosen unit's rules."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.part, self.links = NetworkPart.UNITS, LinkCount.SOME
        self.survey: Query[Survey] = PageQuery(document, NETWORK_PAGE)
        self.describing: Query[UnitRules] = PageQuery(document, NETWORK_PAGE)
        self.chain: Query[Chain] = PageQuery(document, NETWORK_PAGE)
        self._chosen: Unit | None = None
        self._described: dict[Unit, UnitRules] = {}
        self._surveyed: Survey | None = None
        document.work_changed.connect(self._follow)

    @property
    def chosen(self) -> Unit | None:
        """The unit that the user chose, or else the leading one. None before the survey."""
        survey = self.survey.answer
        return (self._chosen or survey.leading) if survey else None

    @property
    def rules(self) -> UnitRules | None:
        """The chosen unit's rules, or None until they are found."""
        return self._described.get(self.chosen) if self.chosen else None

    def turn_to(self, part: NetworkPart) -> None:
        """Show this part of the Network page."""
        self.part = part
        self._document.turn_to(NETWORK_PAGE.path)

    def choose(self, unit: Unit) -> None:
        """Show this unit in the diagram, with its rules."""
        self._chosen = unit
        self.turn_to(NetworkPart.UNITS)

    def show_links(self, links: LinkCount) -> None:
        """Set how many of the strong links the diagram draws."""
        self.links = links
        self._document.announce()

    def _follow(self) -> None:
        table, model, shown = self._document.inputs.table, self._document.inputs.model, self.part
        wanted = shown in (NetworkPart.UNITS, NetworkPart.CHAINED)
        work = partial(_survey_of, table, model) if table and model and wanted else None
        self.survey.follow((table, model), work)
        survey = self.survey.answer
        if survey is not self._surveyed:
            self._surveyed, self._chosen, self._described = survey, None, {}
        elif found := self.describing.answer:
            self._described[found.unit] = found
        unit, describe = self.chosen, None
        if survey and unit and shown is NetworkPart.UNITS and not self.rules:
            describe = partial(survey.rules, unit)
        self.describing.follow((survey, unit), describe)
        self.chain.follow(survey, survey.chain if survey and shown is NetworkPart.CHAINED else None)
