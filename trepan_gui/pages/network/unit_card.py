"""The chosen unit's rules, in which every other unit is a link to its own."""

import html
import math
import re
from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLabel

from trepan.evaluation.shares import Share, percent
from trepan.network.units.results import CountRule, Term, Unit, UnitRules
from trepan.network.units.wording import all_text, count_lines, term_text
from trepan.tree.names import Names
from trepan.wording import counted
from trepan_gui.look.appearance import Appearance
from trepan_gui.look.theme import NEAR, TIGHT, Theme
from trepan_gui.pages.network.graph import Graph
from trepan_gui.pages.network.waiting import say_why_not
from trepan_gui.session import Session
from trepan_gui.widgets.boxes import STRETCH, column, row
from trepan_gui.widgets.card_stack import GAP, scrolling
from trepan_gui.widgets.chart_card import KeepButton
from trepan_gui.widgets.picker import Picker
from trepan_gui.widgets.plain import Label, plain_tip
from trepan_gui.widgets.standing import Standing

_UNIT = re.compile(r"unit (\d+)\.(\d+)")
_LONG_WORD = re.compile(r"\S{24}(?=\S)")


class UnitCard(QFrame):
    pointed = Signal(object)
    """The unit whose name is under the pointer, or None."""

    def __init__(self, session: Session, appearance: Appearance) -> None:
        super().__init__()
        self.setProperty("role", "outline")
        self._session, self._appearance = session, appearance
        self._graph: Graph | None = None
        self._entries: list[tuple[str, Unit]] = []
        self.unit = Picker("The unit whose rules are shown", session.units.choose)
        self.unit.setToolTip(plain_tip("Any unit, drawn or not. Type its number or its class."))
        self.unit.setFixedWidth(120)
        self.keep, self.standing = KeepButton(session), Standing(session.units.describing.try_again)
        self.words = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.words.setAccessibleName("The unit's rules")
        self.words.setMinimumWidth(40)
        self.words.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
        self.words.linkActivated.connect(self._follow_link)
        self.words.linkHovered.connect(lambda name: self.pointed.emit(_unit_named(name)))
        self._area = scrolling(self.standing, self.words)
        head = row(Label("Unit", "section"), self.unit, STRETCH, self.keep)
        self.setLayout(column(head, self._area, margins=(GAP, NEAR)))

    def show_unit(self, graph: Graph, source: str) -> None:
        # By now the worker has imported scipy, which would have held up the window.
        from trepan.network.units.charts import unit_chart

        units, names = self._session.units, graph.names
        if graph is not self._graph:
            self._graph, self._entries = graph, graph.units()
        self.unit.offer(self._entries, units.chosen)
        rules = units.rules
        self.keep.offer(replace(unit_chart(rules, names), source=source) if rules else None)
        self.standing.setVisible(not rules)
        self.words.setVisible(bool(rules))
        if not rules:
            say_why_not(self.standing, units, units.describing, "Finding the unit's rules…")
        elif (text := _Page(rules, names, self._appearance.theme).text()) != self.words.text():
            self.words.setText(text)
            self._area.verticalScrollBar().setValue(0)

    def _follow_link(self, name: str) -> None:
        # The words go while the next unit's are found, and would hand the focus to any control.
        self.unit.setFocus()
        if unit := _unit_named(name):
            self._session.units.choose(unit)


def _unit_named(name: str) -> Unit | None:
    found = _UNIT.fullmatch(name)
    return Unit(int(found[1]) - 1, int(found[2]) - 1) if found else None


class _Page:
    """Every text goes through `_plain`, and so a user's names stay text."""

    def __init__(self, rules: UnitRules, names: Names, theme: Theme) -> None:
        self._rules, self._names, self._theme = rules, names, theme

    def text(self) -> str:
        rules = self._rules
        parts = [self._paragraph(_figure("On in", rules.is_on, "held-back row"))]
        if rules.stands_for is not None:
            parts.append(self._note(f'It stands for "{self._names.of_class(rules.stands_for)}".'))
        parts += [
            self._heading("M-of-N rule"),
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
        return "".join([*parts, self._note(closing, GAP)])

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
        return self._paragraph(text, GAP, "font-weight: 600")

    def _note(self, text: str, above: int = 0) -> str:
        return self._paragraph(text, above, f"color: {self._theme.muted}")

    def _paragraph(self, text: str, above: int = 0, style: str = "") -> str:
        # A note may name a class, which may be called anything.
        words = self._plain(text, linked=not style)
        return f'<p style="margin: {above}px 0 0 0; {style}">{words}</p>'

    def _plain(self, text: str, *, linked: bool = True) -> str:
        text = html.escape(_LONG_WORD.sub("\\g<0>\u200b", text))
        # Past the first layer, a rule names only units.
        if linked and self._rules.unit.layer:
            style = f"color: {self._theme.accent}; text-decoration: none; white-space: nowrap"
            return _UNIT.sub(rf'<a href="\g<0>" style="{style}">\g<0></a>', text)
        return text


def _figure(lead: str, share: Share, noun: str) -> str:
    if not share.total:
        return "No held-back row to measure it on."
    return f"{lead} {percent(share.value)} of {counted(share.total, noun)} ({share.interval_text})."
