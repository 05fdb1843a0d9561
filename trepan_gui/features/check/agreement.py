"""The Agreement page: where the tree differs from the model, by class or leaf and row by row."""

from PySide6.QtCore import Qt

from trepan.evaluation.fidelity import MISSED_CLASS, Accuracy, ClassFidelity, doubts_about_classes
from trepan.evaluation.number_fidelity import NumberFidelity
from trepan.evaluation.shares import Estimate, Share
from trepan.study.result import Result
from trepan.tree.bands import band_places
from trepan.tree.conditions import Value, value_text
from trepan.tree.names import Names
from trepan.wording import counted
from trepan_gui.document.actions import Actions
from trepan_gui.document.document import Document
from trepan_gui.features.check.common import (
    BarCard,
    CheckPage,
    about_tree,
    against_tree,
    set_shares,
    splitter_of,
    tree_caption,
)
from trepan_gui.features.check.errors import LeafErrors, NumberPlot, error_finding
from trepan_gui.features.check.matrix import Confusion, Matrix
from trepan_gui.features.check.rows import RowsPanel
from trepan_gui.features.check.state import AgreementState
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.bar_chart import BarChart, ShareBar, share_text
from trepan_gui.kit.class_colours import class_colours
from trepan_gui.kit.labels import Paragraph
from trepan_gui.kit.layouts import Card, column
from trepan_gui.kit.plot_saving import PlotSheet
from trepan_gui.kit.status import Notes
from trepan_gui.kit.theme import DARK, NEAR, TIGHT

_FEW_CLASSES = 4
_RATES = "The Rules page has each leaf's observed rate."
_ACCURACY_COLOURS = DARK.muted, DARK.accent, DARK.edge


def _classes_in_order(fidelity: ClassFidelity) -> list[Value]:
    """Return the classes that model or tree gives to a held-back row, in the order to list them."""
    classes = list(dict.fromkeys((*fidelity.by_class, *(tree for _, tree in fidelity.confusion))))
    places = band_places([value_text(label) for label in classes])
    return (
        sorted(classes, key=dict(zip(classes, places, strict=True)).__getitem__)
        if places
        else classes
    )


class ClassCard(BarCard):
    """The tree's agreement with the model, for each class."""

    def __init__(self, appearance: Appearance) -> None:
        self.bars = BarChart("Agreement for each class", appearance, "stacked")
        super().__init__(self.bars)
        self._palette: object = None
        self._colours: dict[Value, str] = {}

    def show_result(self, result: Result, fidelity: ClassFidelity, classes: list[Value]) -> None:
        """Show a bar for each of `classes` that the model gives to a held-back row."""
        tree, found, source = result.tree, fidelity.by_class, result.tree.names.source
        self.about.setText(f"Of the rows to which the {source} gives it.")
        if (palette := (tree.classes, tree.root.real_counts)) != self._palette:
            self._palette = palette
            self._colours = dict(zip(tree.classes, class_colours(tree), strict=True))
        bars = [
            ShareBar(
                tree.names.of_class(label),
                share_text(found[label]),
                found[label],
                self._colours.get(label, DARK.edge),
                ("missed" if found[label].value < MISSED_CLASS else ""),
            )
            for label in classes
            if label in found
        ]
        caption = (
            f"{tree_caption(result)} Of the held-back rows to which the {source} gives a class, "
            "the share to which the tree does too, with its 95% interval."
        )
        self.bars.show_bars(bars, PlotSheet(caption=caption))


class AccuracyCard(BarCard):
    """How near the model and the tree each come to the table's label."""

    def __init__(self, appearance: Appearance) -> None:
        self.bars = BarChart("Against the label", appearance, "stacked")
        self.note = Paragraph(role="muted")
        super().__init__(self.bars, self.note)

    def show_result(self, result: Result) -> None:
        """Show a bar each for model, tree and any baseline, or say why the label gives none."""
        accuracy, provenance = result.point.fidelity.accuracy, result.timeline.run.provenance
        names = result.tree.names
        label = names.of_column(provenance.label or "")
        title = "How much each explains" if names.quantity else "How often each is correct"
        self.title.setText(title)
        if not accuracy:
            self.about.say("")
            self.bars.show_bars((), PlotSheet())
            self.note.setText(_why_not(result, label))
            return
        note = "These rows were held back from the network's training."
        if provenance.is_recorded:
            note = "If the label was known when an answer was recorded, that flatters the record."
        elif not provenance.trained_here:
            note = "The model may have been trained on these rows, which would flatter it."
        rows = accuracy.model.total
        if empty := result.point.fidelity.agreement.total - rows:
            note += f" Left out: {counted(empty, 'row')} with no label."
        self.about.say(f'Going by "{label}", on {counted(rows, "row")}.')
        shares: list[Share | Estimate] = [accuracy.model, accuracy.tree]
        if isinstance(accuracy, Accuracy):
            shares.append(accuracy.baseline)
            measured = f'On how many of {rows:,} held-back rows the answer equals "{label}"'
            note += " The baseline always answers the commonest label."
        else:
            measured = (
                f'The share of the variation of "{label}" explained on {rows:,} held-back rows'
            )
            note += " Always giving the label's mean would explain 0% of its variation."
        who = names.source.capitalize(), "Tree", "Baseline"
        figures = (
            share_text(s, of_total=False) if isinstance(s, Share) else s.text for s in shares
        )
        self.note.setText(note)
        caption = f"{tree_caption(result)} {measured}, with 95% intervals. {note}"
        bars = list(map(ShareBar, who, figures, shares, _ACCURACY_COLOURS))
        self.bars.show_bars(bars, PlotSheet(title, caption))


def _why_not(result: Result, label: str) -> str:
    run, fidelity, source = result.timeline.run, result.point.fidelity, result.tree.names.source
    if run.provenance.changes:
        return (
            "A change is neither correct nor wrong. Check ▸ Second model has the observed figures."
        )
    if run.provenance.label is None:
        if not run.live:
            return "No label was chosen. Choosing one waits for the project's model and table."
        return "Waits for a label: choose the column of true outcomes under Label, on the left."
    if isinstance(fidelity, NumberFidelity):
        return f'"{label}" has no numbers that vary among the held-back rows. Choose another label.'
    is_labelled = any(tally.labels for tally in fidelity.leaves.values())
    if band_places([value_text(each) for each in fidelity.by_class]):
        why = f'The tree explains bands, and by "{label}" a band is neither correct nor wrong.'
        return f"{why} {_RATES}" if is_labelled else why
    if not is_labelled:
        return (
            f'"{label}" is empty on every held-back row, or has too many different values to be '
            "classes. Choose another label."
        )
    way_out = "Choose another label, or name the classes in the Model page."
    if run.provenance.is_recorded:
        way_out = _RATES
    return (
        f'The values of "{label}" are not the {source}\'s classes, so no answer can be called '
        f"correct. {way_out}"
    )


class AgreementPage(CheckPage):
    """The model against the tree, and the classes or leaves that differ most, over their rows."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance)
        self._state = state = document.state(AgreementState)
        self._drawn: object = None
        self._shares: object = None
        self.doubts = Notes(in_view=1, most=6, box=(NEAR, TIGHT))
        self.matrix, self.classes = Matrix(appearance), ClassCard(appearance)
        self.plot, self.leaves = NumberPlot(appearance), LeafErrors(appearance)
        self.matrix.picked.connect(state.narrow)
        self.leaves.row_selected.connect(lambda row: state.narrow(self.leaves.ids[row]))
        self.plot.picked.connect(state.light)
        self._matrix_card = Card("", self.matrix, beside=self.matrix.saving.button)
        self._plot_card = Card("", self.plot.key, self.plot, beside=self.plot.saving.button)
        self._leaves_card = leaves = Card("Leaves with the largest errors", self.leaves)
        self.accuracy, self.rows = AccuracyCard(appearance), RowsPanel(document, appearance)

        self._parts = self._matrix_card, self.classes, self._plot_card, leaves, self.accuracy
        self._cards = splitter_of(Qt.Orientation.Horizontal, *self._parts)
        self._halves = splitter_of(Qt.Orientation.Vertical, self._cards, self.rows)
        self.set_body(column(self.doubts, (self._halves, 1)))

    def let_go(self) -> None:
        self.rows.let_go_unless(self._document.live)

    def refresh(self) -> None:
        result = self._document.result
        assert result
        fidelity, tree, part = result.point.fidelity, result.tree, self._state.part
        drawn = result.timeline.run.provenance, fidelity, tree, result.timeline.run.live is None
        is_new, self._drawn = drawn != self._drawn, drawn
        if is_new:
            self.doubts.say(doubts_about_classes(tree, fidelity))
            self.accuracy.show_result(result)
        if isinstance(fidelity, NumberFidelity):
            about = f"{fidelity.agreement_text(tree.names)} {about_tree(result)}"
            self.say(error_finding(fidelity, tree.names), result, about)
            if is_new:
                self._draw_numbers(result, fidelity)
            self.leaves.show_narrowed(part)
            self.plot.show_lit(self._state.lit)
        else:
            self.say(_differences(fidelity, tree.names), result)
            if is_new:
                self._draw_classes(result, fidelity)
            self.matrix.show_narrowed(part if isinstance(part, tuple) else None)
        self.rows.show_result(result)

    def _draw_classes(self, result: Result, fidelity: ClassFidelity) -> None:
        names, classes = result.tree.names, _classes_in_order(fidelity)
        self._matrix_card.title.setText(against_tree(names.source))
        self._matrix_card.about.setText(f"The {names.source}'s class down, the tree's across.")
        self.classes.show_result(result, fidelity, classes)
        if len(fidelity.by_class) > _FEW_CLASSES:
            self._lay_out(widths=(8, 6, 0, 0, 6), heights=(11, 9))
        else:
            self._lay_out(widths=(1, 1, 0, 0, 1), heights=(9, 11))
        if len(classes) > _FEW_CLASSES * 3:
            # Otherwise the corner that is in view could hold nothing but zeros.
            answered = {tally.answer for tally in fidelity.leaves.values()}
            classes = sorted(classes, key=lambda label: label not in answered)
        titles, caption = [*map(names.of_class, classes)], tree_caption(result)
        self.matrix.show_counts(Confusion(classes, titles, fidelity, caption, names.source))

    def _draw_numbers(self, result: Result, fidelity: NumberFidelity) -> None:
        source = result.tree.names.source
        self._plot_card.title.setText(against_tree(source))
        self._plot_card.about.setText(f"The {source}'s number up, the tree's across.")
        self.plot.show_result(result, fidelity, self._state.answers)
        self.leaves.show_result(result, fidelity)
        hint = " Click a leaf to list its rows." if self._state.answers else ""
        self._leaves_card.about.setText(f"Typical errors.{hint}")
        self._lay_out(widths=(0, 0, 17, 15, 11), heights=(11, 9))

    def _lay_out(self, widths: tuple[int, ...], heights: tuple[int, ...]) -> None:
        """A card with no width is hidden. The user's own sizes stay while the shares do."""
        if widths != self._shares:
            self._shares = widths
            for card, width in zip(self._parts, widths, strict=True):
                card.setVisible(bool(width))
            set_shares(self._cards, *widths)
            set_shares(self._halves, *heights)


def _differences(fidelity: ClassFidelity, names: Names) -> str:
    rows = fidelity.agreement.total
    wrong = Share(rows - fidelity.agreement.count, rows)
    return (
        f"Disagrees with the {names.source} on {wrong.count:,} of "
        f"{counted(rows, 'held-back row')}: {wrong.text}"
    )
