"""What the Compare tab says above its table."""

from trepan.evaluation.shares import percent
from trepan.explain.results.wording import points
from trepan.readable.results import NOISE_LEVEL, Entry, Measure, PairedTest, Who
from trepan_gui.steps.comparing import Scored
from trepan_gui.steps.result import SEEN_HELD_BACK
from trepan_gui.steps.wording import size_text

QUESTION = "Would a readable classifier do as well as the model?"


def best_readable(scored: Scored) -> Entry:
    readable = (each for each in scored.found.entries if each.classifier)
    return max(readable, key=lambda each: each.share.count)


def headline(scored: Scored) -> str:
    found, best = scored.found, best_readable(scored)
    by_fidelity = found.measure is Measure.FIDELITY
    if by_fidelity and not scored.point:
        share = best.share
        return (
            f"The best readable classifier agrees with the model on {percent(share.value)} "
            f"({share.interval_text})"
        )
    first = found.entry(Who.TREE if by_fidelity else Who.MODEL)
    lead = first.share.value - best.share.value
    gap = points(abs(lead)) if abs(lead) >= 0.0005 else "under 0.1 points"
    noise = "more than noise" if found.is_beyond_noise else "which could be noise"
    name = "the model's tree" if by_fidelity else "the model"
    if not lead:
        return f"A readable classifier does as well as {name} on these rows"
    if lead < 0:
        return f"A readable classifier leads {name} by {gap}, {noise}"
    return f"{name.capitalize()} leads the best readable classifier by {gap}, {noise}"


def gap_text(test: PairedTest, rows: int) -> str:
    """How far the rival is ahead or behind."""
    if test.only_first == test.only_rival:
        return "level"
    gap = (test.only_rival - test.only_first) / rows
    size = f"{abs(gap) * 100:.1f}" if abs(gap) >= 0.0005 else "<0.1"
    way = "ahead" if gap > 0 else "behind"
    return f"{size} {way}" + ("" if test.p < NOISE_LEVEL else ", may be noise")


def cautions(scored: Scored) -> list[str]:
    """Why the figures may flatter one side."""
    inputs, said = scored.fitted.inputs, []
    table, model = inputs.table, inputs.model
    assert table
    assert model
    if scored.found.measure is Measure.ACCURACY:
        rows = f"the rows of {table.second.source.path.name}" if table.second else "these rows"
        if not model.network:
            said.append(
                f"A loaded model may have been trained on {rows}, which would flatter it and its "
                "tree."
            )
        elif model.predicts != inputs.label:
            said.append(f'The network was trained for "{model.predicts}", not "{inputs.label}".')
    if table.second and any("first table too" in each for each in table.second.source.notices):
        said.append("Most held-back rows are in the first table too, which flatters all of them.")
    if scored.point and scored.point.snapshot.edits:
        said.append(f"The model's tree: {SEEN_HELD_BACK[0].lower()}{SEEN_HELD_BACK[1:]}")
    return said


def why_fidelity(scored: Scored) -> str:
    """Where a label is chosen and yet cannot be used."""
    inputs = scored.fitted.inputs
    if scored.found.measure is Measure.ACCURACY or inputs.label is None or not inputs.model:
        return ""
    if inputs.target.edges:
        return "A score band is neither correct nor wrong."
    if inputs.model.check.accuracy is None:
        return f'"{inputs.label}" does not hold the model\'s classes.'
    return f'"{inputs.label}" is empty in the held-back rows, or in all the others.'


def source(scored: Scored, *, with_tree: bool = False) -> str:
    inputs = scored.fitted.inputs
    table, model = inputs.table, inputs.model
    assert table
    assert model
    by_label = scored.found.measure is Measure.ACCURACY
    teacher = f'the label "{inputs.label}"' if by_label else "the model's answers"
    words = f"{model.name} on {table.name}. Fitted to {teacher}."
    if table.second:
        words += f" Held back: {table.second.source.path.name}."
    if with_tree and scored.point:
        words += f" Tree: {size_text(scored.point.snapshot.tree)}."
    return words
