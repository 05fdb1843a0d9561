"""The Training page, which trains a network for the user who has no model."""

import re
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit

from trepan.errors import TrepanError
from trepan.models.network_settings import NetworkSettings
from trepan.wording import counted, excerpt
from trepan_gui.document.actions import Actions
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.document.inputs import ANSWERS_PAGE, TRAINING_PAGE
from trepan_gui.document.problems import Place
from trepan_gui.document.widgets import Notice, PageWidget
from trepan_gui.features.model.actions import ModelCommands
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import button, enable, number_text, typed_number
from trepan_gui.kit.labels import ElidedLabel, Label, Paragraph, plain_tip
from trepan_gui.kit.layouts import column, frame, row
from trepan_gui.kit.loss_plot import LossPlot
from trepan_gui.kit.theme import APART, NEAR, TIGHT

_FIELDS = {
    "hidden_layers": ("Hidden layers", "The units in each hidden layer, such as 32, 16."),
    "epochs": ("Epochs", "How many times the network goes through the rows."),
    "learning_rate": ("Learning rate", "The size of each step. Lower it if the loss jumps about."),
    "regularisation": (
        "Regularisation",
        "The L2 penalty. More of it gives a smoother model. Left empty, it is the one that does "
        "best in cross-validation on the training rows.",
    ),
}


class TrainingPage(PageWidget):
    """The network's settings, over the plot of its loss."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance)
        self.notice = Notice(document, Place.TRAINING)
        self.fault = Paragraph(role="error")
        self.caution = Paragraph(role="warning")
        self.answers = button("Explain a column…", partial(document.turn_to, ANSWERS_PAGE))
        self._instead = frame(
            row((self.caution, 1), self.answers, margins=(NEAR, TIGHT)), "warning box"
        )
        self.fields = {name: QLineEdit() for name in _FIELDS}
        self.as_number = QCheckBox("The label's whole numbers are an amount, and not classes")
        self._filled_from = NetworkSettings()
        self.train = button("Train", self._train)
        self.save = button("Save model…", actions.group(ModelCommands).save_model.trigger)
        self.grow = button("Grow the tree", document.grow, "primary")
        form = QGridLayout()
        form.setHorizontalSpacing(NEAR)
        form.setVerticalSpacing(TIGHT)
        for place, (name, (caption, meaning)) in enumerate(_FIELDS.items()):
            field = self.fields[name]
            field.setAccessibleName(caption)
            field.setToolTip(plain_tip(meaning))
            field.setPlaceholderText(_text(getattr(NetworkSettings(), name)))
            field.textEdited.connect(self.refresh)
            field.returnPressed.connect(self.train.click)
            form.addWidget(Label(caption), 0, place)
            form.addWidget(field, 1, place)
        form.addWidget(self.train, 1, len(_FIELDS))
        form.addWidget(self.save, 1, len(_FIELDS) + 1)
        form.addWidget(self.as_number, 2, 0, 1, -1)

        self.plot = LossPlot(appearance)
        self._latest = ElidedLabel("muted")
        self._latest.setAlignment(Qt.AlignmentFlag.AlignRight)
        over_plot = row(Label("Training loss by epoch", "section"), (self._latest, 1))
        body = column(self.notice, NEAR, form, self.fault, APART, over_plot, (self.plot, 1), NEAR)
        self.set_body(column(self._instead, (body, 1)), self.grow)
        document.progressed.connect(self._draw_losses)

    def _typed_settings(self) -> NetworkSettings:
        typed: dict[str, Any] = {
            name: _value(name, field.text())
            for name, field in self.fields.items()
            if field.text().strip()
        }
        return NetworkSettings(**typed, as_number=self.as_number.isChecked())

    def _train(self) -> None:
        self._document.train(self._typed_settings())

    def refresh(self) -> None:
        document = self._document
        if (settings := document.network_settings) != self._filled_from:
            # A project brings its own.
            self._filled_from = settings
            self.as_number.setChecked(settings.as_number)
            for name, field in self.fields.items():
                text = _text(getattr(settings, name))
                field.setText("" if text == field.placeholderText() else text)
        try:
            self._typed_settings()
            fault = ""
        except TrepanError as error:
            fault = str(error)
        self.fault.say(fault)
        self.as_number.setVisible(document.inputs.has_numbered_label)
        enable(self.train, fault or document.waits_for(Command.TRAIN))
        enable(self.save, document.waits_for(Command.SAVE_MODEL))
        self.grow.setVisible(not document.waits_for(Command.GROW))
        likely = document.inputs.likely_answers
        self._instead.setVisible(likely is not None)
        self.caution.setText(
            f"If {excerpt(likely)} holds a model's decisions or scores, explain that column "
            "itself. A network learns from every column, even one that gives the answer away."
        )
        self._describe()
        self._draw_losses()

    def _describe(self) -> None:
        document = self._document
        table, label, model = document.inputs.table, document.inputs.label, document.inputs.model
        if not table:
            return
        trained = model is not None and model.predicts == label and not model.is_fairer
        self.train.setText("Train again" if trained else "Train")
        if document.is_training:
            title = f'Training a network to predict "{label}"'
        elif trained:
            title = f'The network that predicts "{label}" is ready to be explained'
        elif label is None:
            title = "Choose the column to predict under Label, on the left"
        else:
            title = f'Train a network to predict "{label}"'
        self.title.setText(title)
        about = (
            f"It learns from {counted(len(table.used), 'row')}, and never sees the "
            f"{len(table.held_back):,} that are held back."
        )
        network = model.network if model and trained and not document.is_training else None
        if network and network.chosen_regularisation:
            about += (
                " So that it does not memorise its rows, cross-validation on them chose a "
                f"regularisation of {_text(network.chosen_regularisation)}."
            )
        self.about.setText(about)

    def _draw_losses(self) -> None:
        if self._document.page != TRAINING_PAGE:
            return
        losses = list(self._document.losses)
        coming = self._document.network_settings.epochs if self._document.is_training else 0
        self.plot.show_losses(losses, max(coming, len(losses)) or NetworkSettings.epochs)
        self._latest.setText(f"{losses[-1]:.3g} at epoch {len(losses):,}" if losses else "")


def _value(name: str, text: str) -> object:
    if name == "hidden_layers":
        return tuple(typed_number(units, int) for units in re.findall(r"[^\s,;()×x]+", text))
    return typed_number(text, int if name == "epochs" else float)


def _text(value: float | tuple[int, ...] | None) -> str:
    if value is None:
        return "Automatic"
    return ", ".join(map(str, value)) if isinstance(value, tuple) else number_text(value)
