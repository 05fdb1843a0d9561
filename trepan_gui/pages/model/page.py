"""Puts the model's warnings and its cards together."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea

from trepan.wording import counted
from trepan_gui.actions import Actions
from trepan_gui.look.appearance import Appearance
from trepan_gui.look.theme import APART, NEAR, TIGHT
from trepan_gui.pages.model.check import CheckCard
from trepan_gui.pages.model.matching import MatchingCard
from trepan_gui.pages.model.target import TargetCard
from trepan_gui.session import Session
from trepan_gui.state.availability import Command
from trepan_gui.state.lane import Place
from trepan_gui.state.view import View
from trepan_gui.widgets.boxes import STRETCH, button, column, frame, page_head, row
from trepan_gui.widgets.fields import enable
from trepan_gui.widgets.notice import Notes, Notice
from trepan_gui.widgets.plain import Paragraph


class ModelPage(QScrollArea):
    def __init__(self, session: Session, actions: Actions, appearance: Appearance) -> None:
        super().__init__(widgetResizable=True)
        self._session = session
        self.title, self.about = Paragraph(role="headline"), Paragraph(role="muted")
        self.python = button("Python…", actions.choose_python.trigger)
        self.grow = button("Grow the tree", session.grow, "primary")
        self.to_tree = button("Show the tree", partial(session.turn_to, View.TREE), "primary")
        self.notice = Notice(session, Place.MATCHING, actions.choose_python)
        self.warnings = Notes(4)
        self._warning_box = frame(
            column(self.warnings, margins=(NEAR + TIGHT, NEAR)), "warning box"
        )
        self.check = CheckCard(session, appearance)
        self.matching = MatchingCard(session, appearance)
        self.target = TargetCard(session, appearance)

        self._left = column(self.check, self.matching, STRETCH, gap=NEAR + TIGHT)
        self._left.setStretch(1, 1000)
        self._right = frame(column(self.target, STRETCH))
        cards = row(self._left, self._right, gap=NEAR + TIGHT)
        cards.setStretch(0, 1)
        cards.setStretch(1, 1)
        head = page_head(self.title, self.about, self.python, self.grow, self.to_tree)
        layout = column(head, self.notice, self._warning_box, cards, gap=NEAR + TIGHT)
        layout.setContentsMargins(APART, NEAR, APART, APART)
        layout.setStretchFactor(cards, 1)
        self.setWidget(frame(layout, "paper"))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        session.work_changed.connect(self._refresh)

    def _refresh(self) -> None:
        session, inputs = self._session, self._session.inputs
        model, host = inputs.model, inputs.host
        if model:
            warned = f", with {counted(len(inputs.warnings), 'warning')}" if inputs.warnings else ""
            title, about = f"{model.name} is ready to be explained{warned}", model.model.description
        elif host:
            title = f"{host.path.name} does not fit the table yet"
            about = host.process.signature.description
        else:
            title, about = "The network is being trained", "It will be checked here."
        if host and host.process.set_up:
            about += f" · runs under a Python with {host.process.set_up.title}"
        elif host:
            about += " · runs under " + (str(host.python) if host.python else "Trepan's own Python")
        self.title.setText(title)
        self.about.setText(about)
        self.python.setVisible(host is not None)
        enable(self.python, session.waits_for(Command.ADJUST), "Run the model under another Python")
        grown = bool(session.timeline and session.timeline.finished and not session.out_of_date)
        self.to_tree.setVisible(grown)
        self.grow.setVisible(not grown)
        enable(self.grow, session.waits_for(Command.GROW))
        self.warnings.say(inputs.warnings)
        self._warning_box.setVisible(bool(inputs.warnings))
        self.check.setVisible(model is not None)
        self._right.setVisible(model is not None)
        self.matching.setVisible(inputs.matching is not None)
