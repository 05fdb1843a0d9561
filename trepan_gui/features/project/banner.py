"""What the project needs from the user: its files, or a word on work that a crash has left."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtWidgets import QPushButton, QWidget

from trepan.study.project.contents import ModelRecipe
from trepan.study.project.locating import FileStatus, Role
from trepan.study.project.pointers import is_aliased
from trepan_gui.document.actions import MODEL_FILES, TABLE_FILES, Actions
from trepan_gui.document.document import Document
from trepan_gui.document.problems import Place
from trepan_gui.document.second_model import SECOND_PAGE
from trepan_gui.document.widgets import Notice
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import button
from trepan_gui.kit.labels import Paragraph
from trepan_gui.kit.layouts import column, frame, row
from trepan_gui.kit.theme import APART, NEAR, TIGHT

_MOST_LINES, _MOST_BUTTONS = 5, 2
_FOREIGN_PYTHON = "a Python that was chosen by another user or on another computer"
_READ_ONLY = "The saved trees can be read and exported."


@dataclass(frozen=True)
class _Need:
    sentence: str
    buttons: dict[str, Callable[[], None]] = field(default_factory=dict)


class _Line(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.sentence = Paragraph(role="warning")
        self.buttons: list[QPushButton] = [
            button("", partial(self._press, place)) for place in range(_MOST_BUTTONS)
        ]
        self._need = _Need("")
        self.setLayout(row((self.sentence, 1), *self.buttons))

    def say(self, need: _Need | None) -> None:
        self._need = need or _Need("")
        self.sentence.setText(self._need.sentence)
        texts = list(self._need.buttons)
        for place, each in enumerate(self.buttons):
            each.setText(texts[place] if place < len(texts) else "")
            each.setAccessibleDescription(self._need.sentence)
            each.setVisible(place < len(texts))
        self.setVisible(need is not None)

    def _press(self, place: int) -> None:
        # Qt would hand the focus of a button that goes on to a setting.
        self.window().setFocus()
        list(self._need.buttons.values())[place]()


class ProjectBanner(QWidget):
    """A banner with a sentence and buttons for each thing that the project needs."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__()
        self._document, self._project, self._actions = document, document.project, actions
        self._said: object = None
        self.notice = Notice(document, Place.PROJECT)
        self.lines = [_Line() for _ in range(_MOST_LINES)]
        self.hide_lines = button("Hide", self._hide, "link")
        self.hide_lines.setToolTip("Hide this until there is something new to say")
        lines = row(
            (column(*self.lines, gap=TIGHT), 1),
            TIGHT,
            self.hide_lines,
            margins=(NEAR + 2, TIGHT + 2),
        )
        self._box = frame(lines, "warning box")
        layout = column(self.notice, self._box)
        layout.setContentsMargins(APART, NEAR, APART, TIGHT)
        self.setLayout(layout)
        document.work_changed.connect(self._refresh)

    def text(self) -> str:
        """Return the sentences that are shown, one a line."""
        return "\n".join(line.sentence.text() for line in self.lines if line.isVisible())

    def _refresh(self) -> None:
        needs = list(self._needs())[:_MOST_LINES]
        said = [(need.sentence, list(need.buttons)) for need in needs]
        if (said, self._project.path) != self._said:
            self._said = said, self._project.path
            for place, line in enumerate(self.lines):
                line.say(needs[place] if place < len(needs) else None)
            self._box.setVisible(bool(needs))
        self.setVisible(not self._box.isHidden() or Place.PROJECT in self._document.problems)

    def _hide(self) -> None:
        self.window().setFocus()
        self._box.hide()
        self._refresh()

    def _needs(self) -> Iterator[_Need]:
        document, project = self._document, self._project
        if offer := project.recovery.offer:
            work = f"work on {offer.title}" if offer.title else "work"
            yield _Need(
                f"Trepan was closed with unsaved {work}, from {offer.written:%d %b %Y, %H:%M}.",
                {"Recover": project.recover, "Discard": self._discard},
            )
        faults = [each for each in project.restorer.findings.values() if each.fault]
        for finding in faults if not document.is_training else ():
            yield self._about_file(finding, first=finding is faults[0])
        if not (faults or document.is_opening or document.is_training or document.is_growing):
            yield from self._about_going_on()

    def _about_file(self, finding: FileStatus, *, first: bool) -> _Need:
        restorer, role = self._project.restorer, finding.role
        sentence = f"{finding.fault} {_READ_ONLY if first and self._document.timeline else ''}"
        buttons: dict[str, Callable[[], None]] = {f"Find the {role}…": partial(self._find, finding)}
        if finding.found:
            buttons["Use it for a new tree"] = partial(restorer.accept, role)
        elif role is Role.HELD_BACK:
            buttons["Do without"] = restorer.do_without_held_back
        return _Need(sentence.strip(), buttons)

    def _about_going_on(self) -> Iterator[_Need]:
        document, project = self._document, self._project
        restorer = project.restorer
        reconnector = project.reconnector
        model = project.restorer.recipe.model
        if restorer.is_waiting and not document.inputs.table:
            yield _Need("The project's table has not been opened.", {"Open it": restorer.go_on})
        elif restorer.is_waiting and isinstance(model, ModelRecipe):
            sentence = f"Growing and editing need {model.file.name}, which has not been opened."
            buttons: dict[str, Callable[[], None]] = {"Open the model": restorer.go_on}
            if model.python and not document.python:
                is_known = not is_aliased(model.python)
                python = f"the Python at {model.python[:200]}" if is_known else _FOREIGN_PYTHON
                sentence += f" It last ran under {python}."
                buttons["Choose Python…"] = self._actions.choose_python.trigger
            yield _Need(sentence, buttons)
        elif document.inputs.model and document.second.is_awaited():
            show = partial(document.turn_to, SECOND_PAGE)
            yield _Need("Growing and editing need the second model.", {"Show it": show})
        elif reconnector.is_due:
            yield _Need(
                "Before this tree can grow or be edited, the model's answers have to be checked.",
                {"Check them": self._check_answers},
            )
        elif project.may_return_to_tree_inputs:
            yield _Need(
                "This tree can grow or be edited only with the inputs that it was grown from.",
                {"Go back to them": project.return_to_tree_inputs},
            )

    def _find(self, finding: FileStatus) -> None:
        kind = MODEL_FILES if finding.role is Role.MODEL else TABLE_FILES
        take = partial(self._project.restorer.find, finding.role)
        title = f"Find the {finding.role} {finding.saved.name}"
        self._actions.dialogs.ask_to_open(title, kind, take)

    def _check_answers(self) -> None:
        self._project.reconnector.start()
        self._document.announce()

    def _discard(self) -> None:
        self._project.recovery.discard_offer()
        self._document.announce()
