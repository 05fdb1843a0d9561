"""The sentences on a preparation: why it is in doubt, and where the table differs from training."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from trepan.errors import TrepanError
from trepan.models.companions import SavedPart
from trepan.models.evidence import ROUNDING_GAP
from trepan.models.feeds import RECONSTRUCTED, SET_BY_USER, Feed, is_inferred, is_scaled
from trepan.models.loading import ModelFailed, ModelProcess
from trepan.models.matching import misordered
from trepan.models.search import FIGURES_TOPIC, MARGIN, Candidate, PreparationSearch
from trepan.models.signature import Takes
from trepan.models.values import distinct, spelt
from trepan.shareable import Shareable
from trepan.tree.conditions import Value, in_order
from trepan.wording import counted, listed, quoted

Neighbours = Mapping[str, Sequence[Candidate]]
"""The candidates that were tried beside the best, by the choice in which they differ."""

# A rival matters if it answers more than this share of the rows otherwise. A few answers near
# the boundary may differ after any reconstruction of a scaler, so its figures have more leeway.
NOTABLE_SHARE, _NOTABLE_FOR_FIGURES = 0.02, 0.05
_ROWS_ASKED_AGAIN = 500
_MOST_LIKELY_CLASSES = 6


def misfit_alarm(search: PreparationSearch, candidate: Candidate) -> str:
    """Return why the model is plainly not getting what it was trained on, or ""."""
    trial, loaded = search.trial(candidate), search.evidence.loaded
    start = f"{loaded.name} is not getting the numbers that it was trained on"
    for feed in candidate.feeds:
        is_saved = feed.scale and feed.scale.source not in (RECONSTRUCTED, SET_BY_USER)
        if feed.scale and is_saved and search.columns.is_foreign_to_scale(feed):
            return Shareable(
                f'{feed.scale.source} was fitted on other numbers than those in "{feed.column}".'
            )
    if trial.foreign_inputs:
        at, *others = trial.foreign_inputs
        marks, given = search.evidence.landmarks[at].values, trial.inputs[:, at]
        has_front = loaded.variants[candidate.variant].front
        name = f"input {at + 1}" if has_front else f'"{candidate.feeds[at].column}"'
        likewise = f", and likewise for {counted(len(others), 'more input')}" if others else ""
        return Shareable(
            f"{start}: for {name} it knows values from about {marks.min():.3g} to "
            f"{marks.max():.3g}, and is given {np.nanmin(given):,.6g} to "
            f"{np.nanmax(given):,.6g}{likewise}. Its scaling is missing, or the units differ.",
            without_cells=f"{start}, for {name}{likewise}. Its scaling is missing, or the units "
            "differ.",
        )
    standard = map(search.trial, islice(search.scalings(candidate), 1, None))
    if trial.has_oversized_inputs(lambda: next(standard, trial)):
        return Shareable(
            f"{start}: its weights suit far smaller ones. Its scaling is probably missing."
        )
    return ""


def is_confirmed(search: PreparationSearch, candidate: Candidate) -> bool:
    """Whether what was reconstructed fits well, and not only better than its rivals."""

    inferred = (feed for feed in candidate.feeds if is_inferred([replace(feed, fill=None)]))
    if all(matches_its_scaler(search, feed) for feed in inferred):
        return True
    trial = search.trial(candidate)
    # Enough odd choices can be made to fit anything fairly well.
    is_unusual = candidate.cost + search.prior_cost(candidate.feeds) > 3 * MARGIN
    # So can another order of the columns, where the inputs were mixtures of them, as after PCA.
    is_reordered = any(feed.source == RECONSTRUCTED for feed in candidate.feeds)
    is_unusual |= is_reordered and candidate.cost > MARGIN
    if search.was_cut_short or (is_unusual and (trial.misfit is None or trial.misfit > 1)):
        return False
    return trial.is_confirmed(search.uses_label)


def matches_its_scaler(search: PreparationSearch, feed: Feed) -> bool:
    """Whether a saved scaler has recorded the very mean and spread of this input."""
    scale = feed.scale
    if not scale or scale.source == RECONSTRUCTED or scale.method != "standard":
        return False
    return search.columns.distance(feed, scale) < 0.12


def weaknesses(search: PreparationSearch, best: Candidate, neighbours: Neighbours) -> Iterator[str]:
    """Why the evidence for `best` is not decisive."""
    if sentence := misfit_alarm(search, best):
        yield sentence
    elif not is_confirmed(search, best):
        lack = "" if search.uses_label else ", with no label that the model predicts"
        yield Shareable(f"No reconstruction fits the model closely enough to be sure of it{lack}.")
    elif files := _useless_files(search, best):
        yield Shareable(
            f"Behind {listed(files)}, the model misses most of what these columns say of the "
            "label. It may have been trained without."
        )
    if topics := list(islice(_open_topics(search, best, neighbours), 4)):
        yield Shareable(
            f"The evidence does not settle {listed(topics)}.",
            without_cells="The evidence does not settle every step of the preparation.",
        )


def _useless_files(search: PreparationSearch, best: Candidate) -> list[str]:
    """The saved scalers behind which the model fails at a label that is easy to predict."""
    files = [*dict.fromkeys(feed.scale.source for feed in best.feeds if feed.scale)]
    if not files or RECONSTRUCTED in files or search.evidence.can_measure_misfit:
        return []
    fit = search.trial(best).label_fit
    return files if fit.unlearnt > 2 * (fit.gain + len(best.feeds)) + 10 else []


def _open_topics(
    search: PreparationSearch, best: Candidate, neighbours: Neighbours
) -> Iterator[str]:
    # An amount moves wherever a row crosses any threshold, so there the figures have no leeway.
    at_risk, has_leeway = 0.0, not search.trial(best).gives_number
    for topic, others in neighbours.items():
        closest = rivals(search, best, others)[:5]
        leads = [(search.cost(each) - search.cost(best), each) for each in closest]
        changes = [(lead, search.changed(each, best)) for lead, each in leads if lead < MARGIN]
        most = max((share for _, share in changes), default=0.0)
        if has_leeway and topic.startswith(FIGURES_TOPIC):
            if most > _NOTABLE_FOR_FIGURES:
                yield topic
            continue
        # Small doubts about single columns add up.
        if most and topic.endswith('"'):
            at_risk += max(share / (1 + math.exp(lead)) for lead, share in changes)
        if most > NOTABLE_SHARE or (most and at_risk > NOTABLE_SHARE / 2):
            yield topic
    notable = _NOTABLE_FOR_FIGURES if has_leeway else NOTABLE_SHARE
    if search.changed(search.perturbed(best), best) > notable:
        yield "the scaling's exact figures, to which the model is sensitive"


def rivals(
    search: PreparationSearch, best: Candidate, others: Sequence[Candidate]
) -> list[Candidate]:
    """Return the candidates that evidence could tell from `best`, the closest first."""
    differing = (
        each for each in others if each.feeds != best.feeds or _has_other_front(search, each, best)
    )
    return sorted(differing, key=search.cost)


def open_variants(search: PreparationSearch, best: Candidate) -> list[Candidate]:
    """Return the variants that answer otherwise by a fact that the file does not record."""
    variants = search.evidence.loaded.variants
    others = (best._replace(variant=at, words=each.variant) for at, each in enumerate(variants))
    alike = (each for each in others if not _has_other_front(search, each, best))
    return [each for each in alike if search.changed(each, best, ROUNDING_GAP)]


def _has_other_front(search: PreparationSearch, first: Candidate, second: Candidate) -> bool:
    variants = search.evidence.loaded.variants
    return variants[first.variant].front != variants[second.variant].front


def what_is_missing(name: str, feeds: Sequence[Feed]) -> str:
    """What the model's files do not say, of all that these feeds reconstruct."""

    def columns(step: str) -> list[str | None]:
        return [f.column for f in feeds if (s := getattr(f, step)) and s.source == RECONSTRUCTED]

    if any(feed.source == RECONSTRUCTED for feed in feeds):
        return Shareable(
            f"{name} does not say which columns make its {counted(len(feeds), 'input')}."
        )
    if coded := columns("codes"):
        return Shareable(
            f"{name} takes numbers for the text in {quoted(coded)}, and has no codes for it."
        )
    if any(feed.fill and feed.fill.value is None for feed in feeds):
        return Shareable(
            f"{name} does not record whether a code for missing values, or the zeros of a "
            "sparse matrix, counted as empty cells in its training."
        )
    if filled := dict.fromkeys(columns("fill")):
        return Shareable(
            f"{name} does not say how the empty cells in {quoted(filled)} were filled."
        )
    if columns("scale"):
        return Shareable(f"{name} seems to have been trained on scaled inputs.")
    return ""


def inconsistencies(search: PreparationSearch, best: Candidate) -> Iterator[str]:
    """Yield a sentence on each way in which an answer depends on more than the file and row."""
    trial, name = search.trial(best), search.evidence.loaded.name
    count = min(len(search.evidence.rows), _ROWS_ASKED_AGAIN)
    first, fewer = trial.ask("predict", slice(count)), slice(count // 3, None, -1)
    if differing := int(
        trial.differs(trial.ask("predict", slice(count)), first, ROUNDING_GAP).sum()
    ):
        yield Shareable(
            f"{name} gave another answer for {differing:,} of {counted(count, 'row')} when it "
            "was asked again, so no tree can agree with it. Fix its random seed, or turn off "
            "what is random in it, such as dropout."
        )
    # Rounding may turn the odd tie.
    elif trial.differs(trial.ask("predict", fewer), first[fewer], ROUNDING_GAP).sum() > 1:
        yield Shareable(
            f"{name} answers a row differently among other rows, as a scaler that is fitted "
            "anew on each call does. Have it use the figures of its training."
        )
    if columns := _misordered(search, best):
        yield Shareable(
            f"{name} does not record the categories of {quoted(columns)}, and the table's own, in "
            "sorted order, do not fit its trees. Use a table that has every "
            "category, or a .py file whose predict(frame) sets their order."
        )
    for feed in filter(search.columns.is_mixed, best.feeds):
        rarest = replace(feed, as_read=search.columns.as_read(feed.column, rank=-1))
        if search.changed(best.having([rarest], ""), best):
            yield Shareable(
                f'The file spells one value of "{feed.column}" in several ways, such as with '
                f"and without a space, and {name} tells them apart. Make them one in the file, "
                "or give them different names."
            )


def _misordered(search: PreparationSearch, best: Candidate) -> list[str]:
    evidence = search.evidence
    stated = evidence.loaded.variants[best.variant].inputs
    if not (stated and evidence.traces.category_tree):
        return []
    coded = (feed for feed in best.feeds if feed.input.takes == Takes.CATEGORY)
    guessed = [feed for feed in coded if not stated[feed.position].categories]
    rows, inputs = evidence.rows[: evidence.n_random], search.trial(best).inputs
    return misordered(evidence.traces, guessed, rows, inputs[: len(rows)])


def fractions_in(feeds: Sequence[Feed], table: pd.DataFrame) -> Iterator[str]:
    """Sentences on the columns that would be rounded for a model that takes whole numbers."""
    for feed in feeds:
        cells = table[feed.column]
        is_rounded = feed.input.takes == Takes.INTEGER and not (feed.codes or feed.indicator)
        if is_rounded and cells.dtype.kind == "f" and (cells % 1).any():
            yield (
                f'The model takes whole numbers for "{feed.title}", and the column '
                f'"{feed.column}" has fractions. Check the column, or export the model with a '
                "float input."
            )


def notices_about(feeds: Sequence[Feed], table: pd.DataFrame, label: str | None) -> Iterator[str]:
    """Sentences on what the model would take without a word, and perhaps get wrong."""
    if prose := [feed.column for feed in feeds if feed.input.free_text]:
        yield Shareable(
            f"The model decides on the free text in {quoted(prose)}, word by word, which a "
            "tree cannot test. A tree can only show what the other columns have to do with "
            "its answers."
        )
    dummies: dict[str | None, list[Value | None]] = defaultdict(list)
    for feed in feeds:
        if feed.indicator:
            dummies[feed.column] += [feed.indicator.value, feed.indicator.also]
            if feed.indicator.also:
                yield _none_is_empty(feed)
        elif feed.codes and not feed.codes.is_rank:
            known, cells = feed.codes.vocabulary, table[feed.column]
            if unseen := [v for v in distinct(cells) if known.find(v) is None and v != "None"]:
                yield _never_saw(unseen, known.known, cells)
        elif feed.input.categories is not None:
            yield from _about_encoder(feed, table[feed.column])
    for column, values in dummies.items():
        yield from _about_dummies(values, table[column])
    uses = Counter(feed.column for feed in feeds if not feed.indicator)
    if twice := [column for column, count in uses.items() if count > 1]:
        yield Shareable(f"More than one input is given {quoted(twice)}. Check the matching.")
    if label in uses:
        yield Shareable(
            f'The model takes the label "{label}" as an input, so it may just be repeating it. '
            "Check that this is the right label."
        )


def notices_about_answers(name: str, answers: Any, *, as_amounts: bool) -> Iterator[str]:
    """A sentence on a model that does not say whether its many whole numbers are amounts."""
    is_whole = answers.dtype.kind in "iuf" and not (answers % 1).any()
    if is_whole and (count := len(np.unique(answers))) > _MOST_LIKELY_CLASSES:
        way_out = "classes. If they are amounts, say GIVES_NUMBER = True"
        if as_amounts:
            way_out = "amounts. If they are classes, list them as CLASSES"
        yield Shareable(
            f"{name} answers with {count:,} different whole numbers, which are taken for {way_out} "
            "in a .py file with its predict(frame)."
        )


def unchecked_units(search: PreparationSearch, candidate: Candidate, *, is_undone: bool) -> str:
    """What only a label could show of a regressor. `is_undone` if its answers are turned back."""
    trial, evidence = search.trial(candidate), search.evidence
    if trial.failure or not trial.gives_number or evidence.target.least_error(trial.answers) < 1:
        return ""
    name, answers = evidence.loaded.name, trial.answers
    way_out = "Choose the label, or give any scaler that was saved with the model."
    is_scaled_first = is_scaled(candidate.feeds) or candidate.variant
    if evidence.traces.weights and not (evidence.can_measure_misfit or is_scaled_first):
        return Shareable(
            f"With no label that it predicts, nothing shows whether {name} was trained on these "
            f"numbers or on scaled ones. {way_out}"
        )
    is_small = (np.abs(answers) < 10).all() and np.ptp(1.0 * answers) and abs(answers.mean()) < 0.7
    if is_small and not is_undone:
        return Shareable(
            f"The answers of {name} lie about 0, as they would if its target was scaled for "
            f"training. {way_out}"
        )
    return ""


def notices_about_parts(
    loaded: ModelProcess, unused: Sequence[SavedPart], encoder: SavedPart | None
) -> Iterator[str]:
    """Sentences on what was saved with the model. `encoder` is the one that names the classes."""
    if unused:
        yield Shareable(
            f"{listed(part.title for part in unused)} {'are' if unused[1:] else 'is'} not "
            "used. What does not fit this model and table may belong to another model."
        )
    # Such as means and deviations that its maker applied by hand.
    if others := [
        part.key
        for part in loaded.parts
        if part.kind == "unused" and part.in_model_file and not part.fault
    ]:
        yield Shareable(
            f"{loaded.name} holds more than the model ({', '.join(others[:8])}), which is not "
            "used. If the model needs any of it, write a .py file whose predict(frame) does."
        )
    if cut := next((p for p in loaded.parts if p.cut_off and not p.in_model_file), None):
        yield Shareable(
            f"{cut.title} holds a cut-off of {cut.cut_off:g}, which is not applied unless you "
            "choose it: the model's own label is explained."
        )
    if encoder:
        yield Shareable(f"The encoder in {encoder.title} is taken to name the classes.")


def advice_on(feeds: Sequence[Feed], rows: pd.DataFrame, failure: TrepanError) -> str:
    """What to do about the model's own error on these rows."""
    if not isinstance(failure, ModelFailed):
        return ""
    gappy = [feed.column for feed in feeds if rows[feed.column].hasnans and not feed.fill]
    if gappy and "nan" in str(failure).lower():
        return (
            f"There are empty cells in {quoted(dict.fromkeys(gappy))}. Fill them in or remove "
            "those rows, as was done for its training."
        )
    if unseen := [feed.column for feed in feeds if feed.unseen(rows)]:
        return (
            f"There are categories in {quoted(unseen)} that it never saw. Correct their spelling, "
            "or remove those rows."
        )
    return "Check that the table has the columns and the values that it was trained on."


def _about_encoder(feed: Feed, cells: pd.Series[Any]) -> Iterator[str]:
    if unseen := feed.unseen(cells.to_frame()):
        yield _never_saw(unseen, feed.vocabulary.known, cells)
    if feed.takes_as_empty("None") and "None" in distinct(cells):
        yield _none_is_empty(feed)
    if cells.hasnans and feed.missing_as is not None:
        yield Shareable(
            f'Empty cells of "{feed.column}" go to the model as its category "{feed.missing_as}".',
            without_cells=f'Empty cells of "{feed.column}" go to the model as one of its '
            "categories.",
        )
    elif cells.hasnans and not (feed.input.knows_missing or feed.fill):
        yield Shareable(
            f'The model never saw an empty cell in "{feed.column}", and the table has '
            f"{cells.isna().sum():,}. Its answers for those rows may mean little."
        )


def _none_is_empty(feed: Feed) -> str:
    return Shareable(
        f'"None" in "{feed.column}" goes to the model as an empty cell, as pandas reads it.'
    )


def _about_dummies(values: list[Value | None], cells: pd.Series[Any]) -> Iterator[str]:
    held = in_order(distinct(cells))
    known = {value for value in values if value is not None}
    without_input = [value for value in held if value not in known]
    without_rows = in_order(known.difference(held))
    # drop_first leaves the first value without an input, and that needs no word.
    if without_input not in ([], held[:1]) or (without_input and without_rows):
        yield Shareable(
            f"The model has no input for {quoted(map(spelt, without_input))} in "
            f'"{cells.name}". That is right for one category left out in training, and any '
            f"other is mistaken for that one.{_hint(without_input, without_rows)} Check the "
            "table's spelling.",
            without_cells=f"The model has no input for {len(without_input):,} of the values "
            f'in "{cells.name}". That is right for one category left out in training, and any '
            "other is mistaken for that one. Check the table's spelling.",
        )
    if without_rows:
        yield Shareable(
            f'No row has {quoted(map(spelt, without_rows))} in "{cells.name}", so the model is '
            "always given 0 for that.",
            without_cells=f"No row has {len(without_rows):,} of the values that the model "
            f'knows in "{cells.name}", so it is always given 0 for those.',
        )


def _never_saw(unseen: list[Value], known: Sequence[Value], cells: pd.Series[Any]) -> str:
    rows = counted(int(cells.isin(unseen).sum()), "row")
    return Shareable(
        f'The model never saw {quoted(map(spelt, unseen))} in "{cells.name}" ({rows}).'
        f"{_hint(unseen, known)} Its answers there may mean little: check the table's spelling.",
        without_cells=f'The model never saw {len(unseen):,} of the values in "{cells.name}" '
        f"({rows}). Its answers there may mean little: check the table's spelling.",
    )


def _hint(unseen: Iterable[Value], known: Sequence[Value]) -> str:
    folded = {spelt(value).strip().casefold(): value for value in known}
    alike = [folded[key] for value in unseen if (key := spelt(value).strip().casefold()) in folded]
    return f" It knows {quoted(map(spelt, alike or known), most=3)}." if known else ""
