"""The Units and Chained rules parts: the diagram, a unit's rules, and all of them as one set."""

import html
import math
import re
from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QFrame, QLabel, QScrollArea, QSizePolicy, QWidget

from trepan.evaluation.shares import Share, percent
from trepan.network.units.charts import all_text, chain_chart, count_lines, term_text, unit_chart
from trepan.network.units.results import CountRule, Term, Unit, UnitIs, UnitRules
from trepan.tree.names import Names, column_text
from trepan.wording import counted
from trepan_gui.document.chart_card import ChartCard, KeepButton
from trepan_gui.document.document import Document
from trepan_gui.features.network.diagram import MEANING, NetworkDiagram, link_key, links_shown
from trepan_gui.features.network.diagram_layout import NodeId, UnitGraph
from trepan_gui.features.network.unit_state import LinkCount, UnitsState
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.chart import KeyStrip
from trepan_gui.kit.controls import Picker, SegmentedButtons
from trepan_gui.kit.labels import ElidedLabel, Label, breakable, plain_tip
from trepan_gui.kit.layouts import CARD_GAP, STRETCH, column, frame, row, scrolling
from trepan_gui.kit.plot_saving import PlotMenu
from trepan_gui.kit.status import StatusLine
from trepan_gui.kit.theme import NEAR, TIGHT, WIDE, Theme

_UNIT = re.compile(r"unit (\d+)\.(\d+)")


def _unit_named(name: str) -> Unit | None:
    """Return the unit that a link names, or None."""
    found = _UNIT.fullmatch(name)
    return Unit(int(found[1]) - 1, int(found[2]) - 1) if found else None


class UnitWords:
    """Writes a unit's rules as rich text, in which the user's names stay plain text."""

    def __init__(self, rules: UnitRules, names: Names, theme: Theme) -> None:
        self._rules, self._names, self._theme = rules, names, theme

    def text(self) -> str:
        """Return the HTML: how often the unit is on, and each rule with how well it holds."""
        rules = self._rules
        parts = [self._paragraph(_figure("On in", rules.is_on, "held-back row"))]
        if rules.stands_for is not None:
            parts.append(self._note(f'It stands for "{self._names.of_class(rules.stands_for)}".'))
        parts += [
            self._heading("Checklist rule"),
            self._counting(rules.m_of_n),
            self._note(_figure("Matches on", rules.m_of_n_matches, "row"), TIGHT),
            self._heading("Plain rules"),
        ]
        for rule in rules.plain:
            said = f"On if {all_text(rule.terms, self._names)}" if rule.terms else "Always on"
            parts.append(self._paragraph(said, TIGHT if rule is rules.plain[0] else NEAR))
            parts.append(self._note(_figure("Right on", rule.is_on, "row")))
        if rules.plain:
            lead = "Together they match on" if rules.plain[1:] else "Matches on"
            parts.append(self._paragraph(_figure(lead, rules.plain_matches, "row"), NEAR))
        else:
            parts.append(self._note("No short rule was found that turns it on."))
        closing = "The rules are approximate, not proved. Every share is of held-back rows."
        if rules.unit.is_output:
            closing = f"An output's being on need not decide the class. {closing}"
        if rules.is_cut:
            closing = f"The list stops at {counted(len(rules.plain), 'rule')}. {closing}"
        return "".join([*parts, self._note(closing, CARD_GAP)])

    def _counting(self, rule: CountRule) -> str:
        lines = count_lines(rule, self._names)
        if not rule.clusters:
            return self._paragraph(f"{lines[0].capitalize()} on", TIGHT)
        if len(lines) > 1:
            lead = f"On with at least {counted(rule.needed, 'point')} from"
            scored = ((f"+{each.points}", term) for each in rule.clusters for term in each.terms)
            return self._paragraph(lead, TIGHT) + self._list(scored)
        if len(rule.clusters) > 1 or len(rule.terms) == 1:
            return self._paragraph(f"On if {lines[0]}", TIGHT)
        m = math.ceil(rule.needed / rule.clusters[0].points)
        count = "all" if m == len(rule.terms) else "any" if m == 1 else f"at least {m}"
        bullets = self._list(("•", term) for term in rule.terms)
        return self._paragraph(f"On if {count} of", TIGHT) + bullets

    def _list(self, items: Iterable[tuple[str, Term]]) -> str:
        rows = "".join(
            f'<tr><td align="right" style="color: {self._theme.muted}; white-space: nowrap; '
            f'padding: 0 {NEAR}px 0 {TIGHT}px">{mark}</td>'
            f"<td>{self._plain(term_text(term, self._names))}</td></tr>"
            for mark, term in items
        )
        return f'<table cellspacing="0">{rows}</table>'

    def _heading(self, text: str) -> str:
        return self._paragraph(text, CARD_GAP, "font-weight: 600")

    def _note(self, text: str, above: int = 0) -> str:
        return self._paragraph(text, above, f"color: {self._theme.muted}")

    def _paragraph(self, text: str, above: int = 0, style: str = "") -> str:
        # A note may name a class, which may be called anything.
        words = self._plain(text, linked=not style)
        return f'<p style="margin: {above}px 0 0 0; {style}">{words}</p>'

    def _plain(self, text: str, *, linked: bool = True) -> str:
        text = html.escape(breakable(text))
        # Past the first layer, a rule names only units.
        if linked and self._rules.unit.layer:
            style = f"color: {self._theme.accent}; text-decoration: none; white-space: nowrap"
            return _UNIT.sub(rf'<a href="\g<0>" style="{style}">\g<0></a>', text)
        return text


def _figure(lead: str, share: Share, noun: str) -> str:
    if not share.total:
        return "No held-back row to measure it on."
    return f"{lead} {percent(share.value)} of {counted(share.total, noun)} ({share.interval_text})."


class UnitCard(QFrame):
    """The chosen unit's rules, with a list of all units to choose from."""

    pointed = Signal(object)
    """The unit whose name is under the pointer, or None."""

    def __init__(self, document: Document, appearance: Appearance) -> None:
        super().__init__()
        self._state = document.state(UnitsState)
        self.setProperty("role", "outline")
        self._document, self._appearance = document, appearance
        self._graph: UnitGraph | None = None
        self._entries: list[tuple[str, Unit]] = []
        self.unit = Picker("The unit whose rules are shown", self._state.choose, width=120)
        self.unit.setToolTip(plain_tip("Any unit, drawn or not. Type its number or its class."))
        self.keep = KeepButton(document)
        self.status = StatusLine(self._state.describing.try_again)
        self.words = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.words.setAccessibleName("The unit's rules")
        self.words.setMinimumWidth(40)
        self.words.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
        self.words.linkActivated.connect(self._follow_link)
        self.words.linkHovered.connect(lambda name: self.pointed.emit(_unit_named(name)))
        self._area = scrolling(self.status, self.words)
        head = row(Label("Unit", "section"), self.unit, STRETCH, self.keep)
        self.setLayout(column(head, self._area, margins=(CARD_GAP, NEAR)))

    def show_unit(self, graph: UnitGraph, source: str) -> None:
        """Show the chosen unit's rules. `source` is their caption in the report."""
        names = graph.names
        if graph is not self._graph:
            self._graph, self._entries = graph, graph.units()
        self.unit.offer(self._entries, self._state.chosen)
        rules = self._state.rules
        self.keep.offer(replace(unit_chart(rules, names), source=source) if rules else None)
        self.status.setVisible(not rules)
        self.words.setVisible(bool(rules))
        if not rules:
            self.status.say_why_not(self._state.describing, "Finding the unit's rules…")
        elif (text := UnitWords(rules, names, self._appearance.theme).text()) != self.words.text():
            self.words.setText(text)
            self._area.verticalScrollBar().setValue(0)

    def _follow_link(self, name: str) -> None:
        # The words go while the next unit's are found, and would hand the focus to any control.
        self.unit.setFocus()
        if unit := _unit_named(name):
            self._state.choose(unit)


_HINT = "Double-click a unit's rule, or press Enter on it, to see the unit in the diagram."


class ChainedPart(QWidget):
    """The units' rules as one rule set, with how often it agrees with the model."""

    def __init__(self, document: Document, appearance: Appearance) -> None:
        super().__init__()
        self._state = document.state(UnitsState)
        self._document = document
        self.card = ChartCard(document, appearance, self._state.chain.try_again, fills=True)
        self.card.table.activated.connect(self._show_unit)
        self.setLayout(column(self.card))

    @property
    def finding(self) -> str:
        """The page's headline: how often the rule set agrees with the model, or ""."""
        chain = self._state.chain.answer
        if not (chain and chain.fidelity.total):
            return ""
        rows = f"{chain.fidelity.count:,} of {counted(chain.fidelity.total, 'held-back row')}"
        return f"The units' rules agree with the model on {rows}"

    def refresh(self) -> None:
        """Show the rule set, or why there is none yet."""
        survey, chain = self._state.survey.answer, self._state.chain.answer
        if survey and chain:
            chart = chain_chart(chain, self._document.names)
            self.card.show_chart(replace(chart, source=survey.source), _HINT if chain.units else "")
            return
        self.card.show_nothing("The chained rule set")
        self.card.status.say_why_not(self._state.chain, "Chaining the units' rules…")

    def _show_unit(self, index: QModelIndex) -> None:
        if chain := self._state.chain.answer:
            # A long list is cut at its start.
            place = index.row() + len(chain.units) + len(chain.classes) - index.model().rowCount()
            if place < len(chain.units):
                self._state.choose(chain.units[place].unit)


_CARD_WIDTHS = (300, 440)


class UnitsPart(QWidget):
    """The diagram of the network, beside the rules of the chosen unit."""

    def __init__(self, document: Document, appearance: Appearance) -> None:
        super().__init__()
        self._state = document.state(UnitsState)
        self._document, self._appearance = document, appearance
        self.diagram, self.card = NetworkDiagram(appearance), UnitCard(document, appearance)
        self.links = SegmentedButtons([links.value for links in LinkCount])
        self.links.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        for segment in self.links.buttons:
            segment.setAccessibleName(f"Show {segment.text().lower()} links")
        self.count, self.key = ElidedLabel("muted"), KeyStrip(appearance)
        self.menu = PlotMenu(self.diagram, "network", self.diagram.sheet)
        self._area = QScrollArea(widgetResizable=True)
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._area.setWidget(self.diagram)
        head = row(Label("Strong links", "section"), (self.count, 1), self.links, self.menu.button)
        foot = row((self.key, 1), Label("Wider is stronger", "muted"))
        drawing = frame(
            column(head, self._area, foot, gap=TIGHT, margins=(CARD_GAP, NEAR)), "outline"
        )
        self.card.setMinimumWidth(_CARD_WIDTHS[0])
        self.card.setMaximumWidth(_CARD_WIDTHS[1])
        self.setLayout(row((drawing, 13), (self.card, 7), gap=CARD_GAP))
        self.links.chosen.connect(lambda place: self._state.show_links(list(LinkCount)[place]))
        self.diagram.picked.connect(self._state.choose)
        self.diagram.replanned.connect(self._follow_plan)
        self.card.pointed.connect(self.diagram.light)

    @property
    def finding(self) -> str:
        """The page's headline: the column that passes most to the output."""
        assert self._state.survey.answer
        name, share = max(self._state.survey.answer.layout.columns, key=lambda each: each[1])
        strongest = column_text(name, self._document.names)
        return f"Of the columns, {strongest} weighs most in the network" if share else ""

    def refresh(self) -> None:
        """Draw the surveyed network, and show the chosen unit's rules."""
        names = self._document.names
        survey, chosen, graph = self._state.survey.answer, self._state.chosen, self.diagram.graph
        assert survey
        assert chosen
        if not (graph and graph.layout is survey.layout and graph.names == names):
            graph = UnitGraph(survey.layout, survey.classes, names)
        self.links.show_chosen(list(LinkCount).index(self._state.links))
        self.key.show_keys(link_key(graph, self._appearance.theme))
        self.diagram.show_graph(
            graph, self._state.links, chosen, _named_in(self._state.rules), survey.source
        )
        self.card.show_unit(graph, survey.source)

    def _follow_plan(self) -> None:
        graph, plan, chosen = self.diagram.graph, self.diagram.plan, self.diagram.chosen
        if graph and plan and chosen:
            self.count.setText(shown := links_shown(graph, plan, chosen))
            self.count.setToolTip(plain_tip(f"{shown}. {MEANING}"))
            box = plan.boxes[chosen]
            self._area.ensureVisible(round(box.left), round(box.middle), 3 * WIDE, 0)


def _named_in(rules: UnitRules | None) -> set[NodeId]:
    if not rules:
        return set()
    terms = rules.m_of_n.terms
    return {term.unit if isinstance(term, UnitIs) else term.column for term in terms}
