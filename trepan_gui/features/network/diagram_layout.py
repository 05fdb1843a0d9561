"""What a diagram of a network shows, and where each node and link goes. Nothing here paints."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from trepan.evaluation.shares import percent
from trepan.network.units.results import Layout, Link, Unit, UnitFacts
from trepan.tree.conditions import Value, value_text
from trepan.tree.names import Names
from trepan.wording import counted
from trepan_gui.features.network.unit_state import LinkCount
from trepan_gui.kit.class_colours import colours_for

SIGNS = {1: "raises the sum", -1: "lowers it", 0: "depends on the category"}
_LINKS_TOLD = 4

HEAD, FOOT, SWATCH = 20, 16, 12
_UNIT_PITCH, _NAME_PITCH, _WIDEST_PITCH, _MOST_SHOWN = 13, 16, 56, 64
_LEAST_STEP, _FAN, _ENDS = 88, 54, 300
_NAMES_ROOM, _WIDEST_NAME = 0.22, 150
_SWEEPS = 4
# Of the strong links between two layers: the share that is shown, and the fewest.
_SHOWN = {LinkCount.FEW: (0.12, 6), LinkCount.SOME: (0.35, 16), LinkCount.MANY: (1, 0)}
_MOST_LINKS, _MOST_IN_A_STEP = 400, 140


class ClassId(NamedTuple):
    """Names the node of a class that has no output unit to itself."""

    place: int


NodeId = str | Unit | ClassId
"""Names a node of the diagram. A text is a column's name."""


class UnitNode(NamedTuple):
    """A column, a unit or a class, with its words."""

    id: NodeId
    text: str
    importance: float
    colour: str = ""
    """Only a class has one."""


@dataclass(frozen=True)
class Tier:
    """The columns, one layer, or the classes."""

    title: str
    nodes: tuple[UnitNode, ...]


class UnitGraph:
    """All the nodes and strong links of a network, in the user's own names."""

    def __init__(
        self, layout: Layout, classes: tuple[tuple[Value, int], ...], names: Names
    ) -> None:
        self.layout, self.names = layout, names
        labels, counts = zip(*classes, strict=True)
        self._labels = labels
        colours = colours_for([value_text(label) for label in labels], counts)
        *hidden, outputs = layout.layers
        columns = (UnitNode(name, names.of_column(name), share) for name, share in layout.columns)
        self.tiers = [Tier("Columns", tuple(columns))]
        self.tiers += [Tier(f"Layer {at}", _nodes(layer)) for at, layer in enumerate(hidden, 1)]
        ids: list[NodeId] = [facts.unit for facts in outputs]
        self.has_output_tier = tuple(facts.stands_for for facts in outputs) != labels
        """The classes stand behind the outputs, and are not the outputs themselves."""
        if self.has_output_tier:
            self.tiers.append(Tier("Output", _nodes(outputs)))
            ids = [ClassId(place) for place in range(len(labels))]
        answers = map(UnitNode, ids, map(names.of_class, labels), counts, colours)
        self.tiers.append(Tier("Classes", tuple(answers)))
        self.links_of: dict[NodeId, list[Link]] = defaultdict(list)
        """The strongest first."""
        for link in layout.links:
            self.links_of[link.source].append(link)
            self.links_of[link.target].append(link)
        widths = [len(layout.columns), *map(len, layout.layers)]
        self.link_count = sum(widths[at] * width for at, width in enumerate(widths[1:]))

    def units(self) -> list[tuple[str, Unit]]:
        """Every unit, under the name that it is drawn with."""
        return [
            (node.id.name if node.id.is_output and not node.colour else node.text, node.id)
            for tier in self.tiers
            for node in tier.nodes
            if isinstance(node.id, Unit)
        ]

    def sources_of(self, unit: Unit) -> list[Link]:
        """Return the few strongest links into a unit."""
        return [link for link in self.links_of[unit] if link.target == unit][:_LINKS_TOLD]

    def unit_at(self, node_id: NodeId) -> Unit | None:
        """Return the unit that a click on this node chooses, or None for a column."""
        if isinstance(node_id, ClassId):
            return self.layout.layers[-1][0].unit
        return node_id if isinstance(node_id, Unit) else None

    def name_of(self, node_id: NodeId) -> str:
        """Return a node's name, with the class that an output stands for."""
        if isinstance(node_id, str):
            return self.names.of_column(node_id)
        if isinstance(node_id, ClassId):
            return self.names.of_class(self._labels[node_id.place])
        label = self.layout.layers[node_id.layer][node_id.index].stands_for
        return node_id.name + ("" if label is None else f' (for "{self.names.of_class(label)}")')

    def tip(self, node_id: NodeId) -> str:
        """Return a node's tooltip: its name, how much it matters, and its strongest links."""
        name = self.name_of(node_id)
        if isinstance(node_id, str):
            return f"{name}\n{_carrying(dict(self.layout.columns)[node_id])}"
        if isinstance(node_id, ClassId):
            if self.layout.layers[-1][0].stands_for is None:
                return f"{name}\nThe model's answer for one range of the output's sum."
            return (
                f"{name}\nThe model's answer where output 1 is {'on' if node_id.place else 'off'}."
            )
        facts = self.layout.layers[node_id.layer][node_id.index]
        lines = [name[0].upper() + name[1:]]
        if (on := facts.is_on).total:
            rows = counted(on.total, "held-back row")
            lines.append(f"On in {percent(on.value)} of {rows} ({on.interval_text}).")
        if not node_id.is_output:
            lines.append(_carrying(facts.importance))
        if sources := self.sources_of(node_id):
            lines.append("Its strongest links:")
            lines += [f"  {'·+−'[link.sign]} {self.name_of(link.source)}" for link in sources]
        return "\n".join(lines)


def _number_of(unit: Unit) -> str:
    return str(unit.index + 1) if unit.is_output else f"{unit.layer + 1}.{unit.index + 1}"


def _nodes(layer: tuple[UnitFacts, ...]) -> tuple[UnitNode, ...]:
    return tuple(UnitNode(facts.unit, _number_of(facts.unit), facts.importance) for facts in layer)


def _carrying(importance: float) -> str:
    return f"Carries {percent(min(importance, 1))} of what its layer passes to the output."


_TextWidth = Callable[[str], float]


class NodeBox(NamedTuple):
    """Where a node is drawn."""

    node: UnitNode
    left: float
    middle: float
    width: float
    height: float
    weight: float
    """Its importance, as a share of its layer's most."""

    @property
    def right(self) -> float:
        """The x of its right edge."""
        return self.left + self.width


class TierBoxes(NamedTuple):
    """The nodes of one tier that fit."""

    title: str
    boxes: tuple[NodeBox, ...]
    """From the top down."""
    left_out: int


@dataclass(frozen=True)
class DiagramLayout:
    """The nodes and links that fit in a space, and their places."""

    width: float
    height: float
    stacks: tuple[TierBoxes, ...]
    boxes: dict[NodeId, NodeBox]
    links: tuple[Link, ...]
    """The weakest first, as they are painted."""

    def node_at(self, x: float, y: float) -> NodeId | None:
        """Return the node that is drawn at this point, or None."""
        near = (
            (abs(box.middle - y), place, node_id)
            for place, (node_id, box) in enumerate(self.boxes.items())
            if box.left - 4 <= x <= box.right + 4 and abs(box.middle - y) <= box.height / 2 + 4
        )
        return min(near, default=(0, 0, None))[2]

    def links_of(self, graph: UnitGraph, node_id: NodeId | None) -> list[Link]:
        """Return a node's strong links whose two ends are drawn, the weakest first."""
        links = [] if node_id is None else graph.links_of[node_id][::-1]
        return [link for link in links if link.source in self.boxes and link.target in self.boxes]

    def neighbour(self, unit: Unit, right: int, down: int) -> Unit:
        """Return the unit that an arrow key leads to, which is `unit` itself at an edge."""
        layer = [s for s in self.boxes if isinstance(s, Unit) and s.layer == unit.layer + right]
        if not layer:
            return unit
        if down:
            return layer[min(max(layer.index(unit) + down, 0), len(layer) - 1)]
        return min(layer, key=lambda other: abs(self.boxes[other].middle - self.boxes[unit].middle))


def least_width(graph: UnitGraph) -> int:
    """Return the pixels that the diagram needs.

    A deep network scrolls, since links cannot be followed between layers that stand closer.
    """
    return _ENDS + _LEAST_STEP * len(graph.layout.layers)


def lay_out(
    graph: UnitGraph,
    width: float,
    height: float,
    links: LinkCount,
    chosen: Unit | None,
    measure: _TextWidth,
) -> DiagramLayout:
    """Choose the nodes and links that fit, keep the `chosen` unit among them, and place them."""
    room, last = height - HEAD - FOOT, len(graph.tiers) - 1
    shown = []
    for at, tier in enumerate(graph.tiers):
        fitting = int(room // (_NAME_PITCH if at in (0, last) else _UNIT_PITCH))
        ranked = sorted(tier.nodes, key=lambda node: -node.importance)
        kept = {node.id for node in ranked[: min(max(fitting, 1), _MOST_SHOWN)]}
        shown.append([node for node in tier.nodes if node.id in kept])
    _untangle(graph, shown)
    if chosen:
        _bring_in(graph, shown, [chosen, *(link.source for link in graph.sources_of(chosen))])

    widest = min(width * _NAMES_ROOM, _WIDEST_NAME)
    first, final = (
        min(max(measure(node.text) for node in shown[at]), widest) + SWATCH + 6 for at in (0, last)
    )
    first, final = max(first, measure("Columns") + 4), max(final, measure("Classes") + SWATCH)
    fan = _FAN if graph.has_output_tier else 0
    # The links from the columns say most, and the first step is the longest.
    steps = last - graph.has_output_tier + 0.3
    step = (width - first - final - fan) / steps
    stacks = []
    for at, (tier, nodes) in enumerate(zip(graph.tiers, shown, strict=True)):
        if at in (0, last):
            left, size = (width - final, final) if at else (0, first)
        else:
            # A unit's number is in smaller type than a name.
            size = max(measure(node.text) for node in nodes) * 0.84 + 12
            left = first + step * (at + 0.3) - size / 2
        pitch = min(room / len(nodes), _WIDEST_PITCH)
        top = HEAD + (room - pitch * (len(nodes) - 1)) / 2
        most, tall = max(node.importance for node in nodes) or 1, min(pitch - 1.5, 18)
        boxes = (
            NodeBox(node, left, top + pitch * row, size, tall, node.importance / most)
            for row, node in enumerate(nodes)
        )
        stacks.append(TierBoxes(tier.title, tuple(boxes), len(tier.nodes) - len(nodes)))
    placed = {box.node.id: box for stack in stacks for box in stack.boxes}
    return DiagramLayout(
        width, height, tuple(stacks), placed, _strongest(graph, shown, links)[::-1]
    )


def _strongest(
    graph: UnitGraph, shown: Sequence[Sequence[UnitNode]], links: LinkCount
) -> tuple[Link, ...]:
    (share, fewest), found = _SHOWN[links], []
    most = min(_MOST_LINKS // len(graph.layout.layers), _MOST_IN_A_STEP)
    for before, after in pairwise(shown):
        sources = {node.id for node in before}
        into = [link for n in after for link in graph.links_of[n.id] if link.source in sources]
        into.sort(key=lambda link: -link.strength)
        found += into[: max(round(min(len(into), most) * share), fewest)]
    return tuple(sorted(found, key=lambda link: -link.strength))


def _untangle(graph: UnitGraph, shown: list[list[UnitNode]]) -> None:
    """Each node moves towards those that it is linked to. The classes keep their order."""
    pulls: dict[NodeId, list[tuple[NodeId, float]]] = defaultdict(list)
    for link in _strongest(graph, shown, LinkCount.SOME):
        pulls[link.source].append((link.target, link.strength**2))
        pulls[link.target].append((link.source, link.strength**2))
    level = {n.id: (row + 0.5) / len(nodes) for nodes in shown for row, n in enumerate(nodes)}

    def drawn_to(node: UnitNode) -> float:
        own = pulls[node.id]
        total = sum(pull for _, pull in own)
        return sum(level[other] * pull for other, pull in own) / total if total else level[node.id]

    movable = shown[: len(graph.layout.layers)]
    if len(movable) == 1:
        movable[0].sort(key=lambda node: -node.importance)
        return
    for nodes in (movable[::-1] + movable[1:]) * _SWEEPS:
        nodes.sort(key=drawn_to)
        level.update((node.id, (row + 0.5) / len(nodes)) for row, node in enumerate(nodes))


def _bring_in(graph: UnitGraph, shown: list[list[UnitNode]], wanted: Sequence[NodeId]) -> None:
    """They take the places of the least important, so that nothing else moves."""
    ids = set(wanted)
    for tier, nodes in zip(graph.tiers, shown, strict=True):
        missing = [node for node in tier.nodes if node.id in ids and node not in nodes]
        spare = sorted((n for n in nodes if n.id not in ids), key=lambda n: n.importance)
        for node, leaving in zip(missing, spare, strict=False):
            nodes[nodes.index(leaving)] = node
