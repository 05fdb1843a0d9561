"""The Model page: what the model says of real rows, and the choice of what to explain."""

import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QScrollArea

from trepan.errors import TrepanError
from trepan.evaluation.shares import Share, percent
from trepan.study.inputs import Inputs
from trepan.study.model import LoadedModel
from trepan.study.target import Target
from trepan.tree.bands import edge_text
from trepan.tree.conditions import value_text
from trepan.wording import counted
from trepan_gui.document.actions import Actions
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.document.inputs import InputDocument
from trepan_gui.document.problems import Place
from trepan_gui.document.widgets import Notice
from trepan_gui.features.model.charts import FitPlot, Histogram, ShareBars, round_edges
from trepan_gui.features.model.preparation import PreparationCard, PreparationChoice
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.class_colours import colours_for
from trepan_gui.kit.controls import (
    Choice,
    SegmentedButtons,
    TypedField,
    button,
    enable,
)
from trepan_gui.kit.labels import Label, Paragraph
from trepan_gui.kit.layouts import STRETCH, Card, column, frame, page_head, row
from trepan_gui.kit.status import Notes
from trepan_gui.kit.theme import APART, NEAR, TIGHT

_NAMES_ACROSS = 2
_SUGGESTIONS_TOLD = 6


class CheckCard(Card):
    """What the model answers to real rows, with fields to name classes that are numbers."""

    def __init__(self, document: InputDocument, appearance: Appearance) -> None:
        self.bars = ShareBars(appearance)
        self.plot = FitPlot(appearance)
        self.accuracy = Paragraph()
        self.fault = Paragraph(role="error")
        self.suggest = button("Use the label's names", self._take_suggestion, "link")
        self._form = QGridLayout()
        self._form.setSpacing(NEAR)
        heading = row(Label("Names for the classes", "strong"), STRETCH, self.suggest)
        self._naming = frame(column(TIGHT, heading, self._form, self.fault, gap=TIGHT))
        super().__init__("Check on real rows", self.bars, self.accuracy, self.plot, self._naming)
        self._document = document
        self._drawn: Inputs | None = None
        self._indices: list[str] = []
        self.names: list[TypedField] = []
        self.fault.hide()
        document.work_changed.connect(self._refresh)

    def _refresh(self) -> None:
        document, inputs = self._document, self._document.inputs
        if not (inputs.table and (model := inputs.model)):
            self._drawn = None
            return
        enable(self._naming, document.waits_for(Command.ADJUST))
        if inputs is self._drawn or document.is_adjusting:
            return
        self._drawn, check = inputs, model.check
        rows = counted(check.n_rows, "row")
        whole = check.n_rows == len(inputs.table.frame)
        is_number = model.estimator.gives_number
        answer = "number" if is_number else "own label"
        asked = f"The model's {answer} for {'all' if whole else 'a sample of'} {rows}."
        self.about.setText(f"As recorded for {rows}." if model.is_recorded else asked)
        self.bars.setVisible(not is_number)
        self.plot.setVisible(check.fit is not None)
        if check.fit:
            self.plot.show_fit(check.fit)
        self.bars.show_counts(
            [value_text(value) for value, _ in check.class_counts],
            [count for _, count in check.class_counts],
        )
        self.accuracy.say((_number_text if is_number else _accuracy_text)(model, inputs.label))
        self._naming.setVisible(model.has_bare_indices)
        if model.has_bare_indices:
            self._show_names(model)

    def _show_names(self, model: LoadedModel) -> None:
        indices = [value_text(value) for value in model.own_classes]
        if indices != self._indices:
            self._make_fields(indices)
        self.fault.say("")
        for field, index, name in zip(
            self.names, indices, model.target.names or indices, strict=True
        ):
            field.show_text("" if name == index else name)
        suggested = model.plain_check.suggested_names
        self.suggest.setVisible(bool(suggested) and _suggestion(model) != model.target.names)
        told = [f"{index}: {name}" for index, name in suggested[:_SUGGESTIONS_TOLD]]
        enable(self.suggest, "", "\n".join(told + ["…"] * (len(suggested) > len(told))))

    def _make_fields(self, indices: list[str]) -> None:
        while item := self._form.takeAt(0):
            if widget := item.widget():
                widget.deleteLater()
        self._indices = indices
        self.names = [TypedField(f"Name of class {index}", "No name") for index in indices]
        previous = self.suggest
        for place, (index, field) in enumerate(zip(indices, self.names, strict=True)):
            line, pair = divmod(place, _NAMES_ACROSS)
            self._form.addWidget(Label(index, "muted"), line, 2 * pair)
            self._form.addWidget(field, line, 2 * pair + 1)
            field.typed.connect(self._take_names)
            # Qt would put a field that is made late at the end of the window's order.
            self.setTabOrder(self.names[place - 1] if place else previous, field)

    def _take_names(self) -> None:
        typed = zip(self.names, self._indices, strict=True)
        names = [field.text().strip() or index for field, index in typed]
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            self.fault.say(f'Two classes are named "{twice}". Give each a name of its own.')
        else:
            self.fault.say("")
            self._document.aim(names=() if names == self._indices else tuple(names))

    def _take_suggestion(self) -> None:
        if model := self._document.inputs.model:
            # The link is about to go, and would hand its focus to a field.
            self.window().setFocus()
            self._document.aim(names=_suggestion(model))


def _suggestion(model: LoadedModel) -> tuple[str, ...]:
    return tuple(name for _, name in model.plain_check.suggested_names)


def _accuracy_text(model: LoadedModel, label: str | None) -> str:
    if label is None:
        return "" if model.is_recorded else "Choose a label to see how often the model is correct."
    if not (accuracy := model.check.accuracy):
        return ""
    correct = Share(accuracy.n_correct, accuracy.n_rows)
    commonest = Share(accuracy.n_commonest, accuracy.n_rows)
    return (
        f"Correct on {percent(correct.value)} of {counted(correct.total, 'row')} "
        f'({correct.interval_text}), going by "{label}". Always its commonest class: '
        f"{percent(commonest.value)}.{_trained_on_them(model)}"
    )


def _number_text(model: LoadedModel, label: str | None) -> str:
    from trepan.evaluation.number_errors import explained, typical_error

    numbers, text = model.numbers(0), model.quantity_of(0).text
    summary = (
        f"From {text(numbers.min())} to {text(numbers.max())}, with a mean of "
        f"{text(numbers.mean())} and a standard deviation of {text(numbers.std())}."
    )
    if not (fit := model.check.fit):
        return summary if label else f"{summary} Choose a label to see how near the model comes."
    error = typical_error(fit.given, fit.wanted)
    return (
        f'{summary} Of the variation in "{label}" it explains '
        f"{explained(fit.given, fit.wanted).full_text}, with a typical error of "
        f"{text(error.value)} ({text(error.low)}–{text(error.high)}).{_trained_on_them(model)}"
    )


def _trained_on_them(model: LoadedModel) -> str:
    return " The network was trained on most of these rows." if model.network else ""


def _finding(model: LoadedModel) -> str:
    """What the page's headline says of the model."""
    if not model.estimator.gives_number:
        return "is ready to be explained"
    if (fit := model.check.fit) and not model.check.warnings:
        return f'explains {percent(fit.explained)} of the variation in "{fit.label}"'
    numbers, text = model.numbers(0), model.quantity_of(0).text
    return f"gives a number from {text(numbers.min())} to {text(numbers.max())}"


# Up to the third, a way's place is its number of cut-offs.
_CLASS_WAYS = {
    "Its own label": "The tree explains the class that the model gives.",
    "A cut-off": "The tree explains whether a probability is above the cut-off.",
    "Score bands": "The tree explains which band a probability falls in.",
    "A probability": "The tree explains the probability itself, as a number.",
}
_NUMBER_WAYS = {
    "The number": "The tree explains the number itself. Each leaf gives a mean.",
    "A cut-off": "The tree explains whether the number is above the cut-off.",
    "Bands": "The tree explains which band the number falls in.",
}
_AS_NUMBER = 3
_SEVERAL = "Put ; between several."
_NO_SCORES = "Waits for a model that gives probabilities."


class TargetCard(Card):
    """The choice of what to explain: the model's own answer, a cut-off, bands or a probability."""

    def __init__(self, document: InputDocument, appearance: Appearance) -> None:
        self.way = SegmentedButtons(tuple(_CLASS_WAYS))
        self.scored = Choice("The class whose probability is explained")
        self.histogram = Histogram(appearance)
        self.cut_offs = TypedField("Cut-offs", "")
        self.fault = Paragraph(role="error")
        self.bars = ShareBars(appearance)
        self._caption, self._unit = Label("Probability of", "muted"), Label("%", "muted")
        cut = Label("cut at", "muted")
        line = row(self._caption, (self.scored, 1), cut, (self.cut_offs, 1), self._unit)
        self._scores = frame(column(TIGHT, line, self.fault, self.histogram, self.bars))
        self.saved = button("", self._take_saved, "link")
        super().__init__("What to explain", self.way, self._scores, beside=self.saved)
        self._document = document
        self._drawn: LoadedModel | None = None
        self._ways = _CLASS_WAYS
        self.way.chosen.connect(self._choose_way)
        self.scored.activated.connect(self._choose_class)
        self.histogram.moving.connect(self._show_edges)
        self.histogram.moved.connect(self._aim)
        self.cut_offs.typed.connect(self._take_text)
        self.fault.hide()
        document.work_changed.connect(self._refresh)

    def _refresh(self) -> None:
        document, model = self._document, self._document.inputs.model
        if not model:
            self._drawn = None
            return
        waits, scores = document.waits_for(Command.ADJUST), model.check.scores
        is_number = model.estimator.gives_number
        self._ways, can_cut = _NUMBER_WAYS if is_number else _CLASS_WAYS, is_number or bool(scores)
        for place, (name, meaning) in enumerate(self._ways.items()):
            self.way.buttons[place].setText(name)
            reason = waits or ("" if can_cut or not place else _NO_SCORES)
            enable(self.way.buttons[place], reason, meaning)
        for part in (self.way.buttons[_AS_NUMBER], self.scored, self._unit):
            part.setVisible(not is_number)
        self._caption.setText("The number," if is_number else "Probability of")
        self.cut_offs.setAccessibleName("Cut-offs" if is_number else "Cut-offs, in per cent")
        enable(self._scores, waits)
        self._scores.setVisible(can_cut)
        source, cut_off = model.saved_cut_off or ("", 0.0)
        self.saved.setVisible(bool(source) and model.target.edges != (cut_off,))
        self.saved.setText(f"Use the saved cut-off, {edge_text(cut_off, in_percent=True)}")
        enable(self.saved, waits, f"It stands in {source}.")
        if document.is_adjusting or self.histogram.is_dragging:
            return
        if model is not self._drawn:
            self.fault.say("")
            self.scored.clear()
            self.scored.addItems([value_text(value) for value, _ in scores])
            self.scored.setCurrentIndex(self._class_in_view(model))
            example = _typed(round_edges(model.numbers(0), 2), False) if is_number else "8; 20"
            self.cut_offs.setPlaceholderText(f"such as {example}")
        self._drawn = model
        self._show_edges(model.target.edges, model.target.probability)

    def _class_in_view(self, model: LoadedModel) -> int:
        """Until there is a cut-off, the rarest class, which is usually the one that matters."""
        if model.scored_class is not None or not model.check.scores:
            return model.target.scored
        means = [scores.mean() for _, scores in model.check.scores]
        return means.index(min(means))

    def _show_edges(self, edges: tuple[float, ...], probability: bool = False) -> None:
        import numpy as np

        model, way = self._drawn, _AS_NUMBER if probability else min(len(edges), 2)
        self.way.show_chosen(way)
        self.about.setText(list(self._ways.values())[way])
        if not (model and (model.check.scores or model.estimator.gives_number)):
            return
        scored, colours = max(self.scored.currentIndex(), 0), tuple[str, ...]()
        scores, quantity = model.numbers(scored), model.quantity_of(scored)
        if not self.fault.text():
            self.cut_offs.show_text(_typed(edges, quantity.is_probability))
        self.bars.setVisible(bool(edges))
        if edges:
            names = model.bands_for(Target(edges=edges, scored=scored)).labels
            counts = np.bincount(np.searchsorted(edges, scores), minlength=len(names)).tolist()
            colours = colours_for(names, counts)
            self.bars.show_counts(names, counts)
        source = "record" if model.is_recorded else "model"
        self.histogram.show_scores(scores, edges, colours, quantity, source)

    def _choose_way(self, way: int) -> None:
        assert self._drawn
        edges = self.histogram.edges
        is_new = 0 < way < _AS_NUMBER and min(len(edges), 2) != way
        if is_new and self._drawn.estimator.gives_number:
            edges = round_edges(self._drawn.numbers(0), way)
        elif is_new:
            # The class's average probability parts the likelier rows from the rest.
            mean = float(self._drawn.numbers(self.scored.currentIndex()).mean())
            first = edges[0] if edges else min(max(float(f"{mean:.1g}"), 0.001), 0.9)
            second = round(min(2 * first, (1 + first) / 2), 10)
            edges = (first, second)[:way]
        self._aim(edges if 0 < way < _AS_NUMBER else (), way == _AS_NUMBER)

    def _take_saved(self) -> None:
        if self._drawn and (saved := self._drawn.saved_cut_off):
            self.scored.setCurrentIndex(1)
            self.window().setFocus()
            self._aim((saved[1],))

    def _choose_class(self) -> None:
        self._aim(self.histogram.edges, self.way.buttons[_AS_NUMBER].isChecked())

    def _take_text(self, text: str) -> None:
        assert self._drawn
        unit = "" if self._drawn.estimator.gives_number else "%"
        parts = re.split(r"[;%\s]+|,(?=\s)" if unit else r";|,\s", text)
        try:
            typed = (part.strip() + unit for part in parts if part.strip())
            edges = self._drawn.cut_offs_from(typed, max(self.scored.currentIndex(), 0), _SEVERAL)
            if unit and not all(0 < edge < 1 for edge in edges):
                raise TrepanError(f"A cut-off is a number above 0 and below 100. {_SEVERAL}")
        except TrepanError as error:
            self.fault.say(str(error))
        else:
            self._aim(edges)

    def _aim(self, edges: tuple[float, ...], probability: bool = False) -> None:
        self.fault.say("")
        self._show_edges(edges, probability)
        scored = max(self.scored.currentIndex(), 0) if edges or probability else 0
        self._document.aim(edges=edges, scored=scored, probability=probability)


def _typed(edges: tuple[float, ...], in_percent: bool) -> str:
    """Cut-offs as their field takes them."""
    return re.sub("[%,]", "", "; ".join(edge_text(edge, in_percent) for edge in edges))


class ModelPage(QScrollArea):
    """The model's warnings, over the cards for its preparation, answers and target."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(widgetResizable=True)
        self._document = document
        self._shown: object = None
        self.title, self.about = Paragraph(role="headline"), Paragraph(role="muted")
        self.add = button("Add files…", actions.dialogs.add_companions)
        self.python = button("Python…", actions.choose_python.trigger)
        self.grow = button("Grow the tree", document.grow, "primary")
        self.to_tree = button("Show the tree", document.turn_to_tree, "primary")
        self.notice = Notice(document, Place.MATCHING, actions.choose_python)
        self.warnings = Notes(4, box=(NEAR + TIGHT, NEAR))
        self.check = CheckCard(document, appearance)
        self.decision = PreparationChoice(document, appearance, actions.dialogs.add_companions)
        self.preparation = PreparationCard(document, appearance)
        self.target = TargetCard(document, appearance)

        cards = row(
            (column(self.check, STRETCH), 1), (column(self.target, STRETCH), 1), gap=NEAR + TIGHT
        )
        self._cards = frame(cards)
        head = page_head(self.title, self.about, self.add, self.python, self.grow, self.to_tree)
        parts = self.notice, self.decision, self.warnings, self._cards, self.preparation
        layout = column(head, *parts, STRETCH, gap=NEAR + TIGHT)
        layout.setContentsMargins(APART, NEAR, APART, APART)
        self.setWidget(frame(layout, "paper"))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        document.work_changed.connect(self._refresh)

    def _refresh(self) -> None:
        document, inputs = self._document, self._document.inputs
        model, host = inputs.model, inputs.host
        if (shown := (id(host), model is None)) != self._shown:
            self._shown = shown
            self.verticalScrollBar().setValue(0)
        if model:
            warned = f", with {counted(len(inputs.warnings), 'warning')}" if inputs.warnings else ""
            title, about = f"{model.name} {_finding(model)}{warned}", model.model.description
        elif host:
            is_open = inputs.preparation and inputs.preparation.doubts
            state = "needs your decision" if is_open else "does not fit the table yet"
            title, about = f"{host.path.name} {state}", host.process.variants[0].description
        else:
            title, about = "The network is being trained", "It will be checked here."
        if host and host.process.set_up:
            about += f" · runs under a Python with {host.process.set_up.title}"
        elif host:
            about += " · runs under " + (str(host.python) if host.python else "Trepan's own Python")
        self.title.setText(title)
        self.about.setText(about)
        self.add.setVisible(host is not None)
        enable(self.add, document.waits_for(Command.ADJUST), "Add its scaler, encoders or columns")
        self.python.setVisible(host is not None)
        enable(
            self.python, document.waits_for(Command.ADJUST), "Run the model under another Python"
        )
        grown = bool(document.timeline and document.timeline.finished and not document.out_of_date)
        self.to_tree.setVisible(grown)
        self.grow.setVisible(not grown)
        enable(self.grow, document.waits_for(Command.GROW))
        self.warnings.say(inputs.warnings)
        self._cards.setVisible(model is not None)
        self.preparation.setVisible(inputs.preparation is not None)
