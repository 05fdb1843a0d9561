"""Training a network for the user who has no model, and rebuilding one from its stored weights."""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from trepan.errors import TrepanError
from trepan.models.check import is_amount
from trepan.models.network_settings import NetworkSettings
from trepan.models.readout import InProcess, Readout
from trepan.models.weights import Filler, Layer, NumberBlock, OneHot, Weights
from trepan.progress import Progress, unwatched
from trepan.shareable import Shareable
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Value
from trepan.tree.nodes import MOST_CLASSES
from trepan.wording import counted, quoted

MAX_CATEGORIES = 50
MAX_ROWS = 100_000
MAX_ENCODED_CELLS = 30_000_000
# Rows times weights in one call of scikit-learn, which cannot be cancelled from inside.
_WORK_BETWEEN_CANCEL_CHECKS = 500_000_000
_NUMBER_TYPES = {"boolean", "integer", "floating", "mixed-integer-float"}

# L2 penalties against the loss summed over all rows. On that scale the best one hardly depends on
# the number of rows, so a sample of a long table is enough to find it.
_PENALTIES = (0.5, 2, 4, 8, 16, 24, 32, 48)
_FOLDS, _ENOUGH_VALIDATED = 4, 1_000
_MOST_TRIAL_ROWS, _MOST_TRIAL_CELLS, _MOST_TRIAL_UNITS = 4_000, 1_000_000, 64

# Scaling squares each number, which overflows not far above this.
_LARGEST = 1e150

_OTHERS = "(any other)"


def train_network(
    rows: pd.DataFrame,
    labels: ArrayLike,
    columns: Sequence[Column],
    settings: NetworkSettings,
    *,
    seed: int,
    progress: Progress = unwatched,
    on_epoch: Callable[[int, float], None] | None = None,
) -> TrainedNetwork:
    """Train a network to give `labels` for `rows`, which must hold no held-back row.

    It gives a number if the labels are an amount. `on_epoch` is given each epoch's number, from
    1, and its loss.
    """
    random = np.random.default_rng(seed)
    ready = encoded_rows(rows, labels, columns, settings.as_number, random, progress)
    encoded, wanted = ready.inputs, ready.answers
    if is_number := ready.is_amount:
        # Skewed amounts too: a network of logarithms gives less than the mean, and can explode.
        centre, unit = wanted.mean(), wanted.std() or 1
        wanted = (wanted - centre) / unit
    network = _network(_kind_for(wanted), settings, len(wanted), random)
    if is_automatic := settings.regularisation is None:
        penalty = validated_penalty(encoded, wanted, settings, seed, progress)
        # scikit-learn sets its penalty against the loss of one batch.
        network.alpha = float(f"{penalty * network.batch_size / len(wanted):.2g}")
    losses: list[float] = []
    for loss in _epochs(network, encoded, wanted, settings, random, progress):
        losses.append(loss)
        if on_epoch:
            on_epoch(len(losses), loss)
    # The last layer takes the scaling over, so that the network answers in the amount's own units.
    if is_number:
        network.coefs_[-1] *= unit
        network.intercepts_[-1] = network.intercepts_[-1] * unit + centre
    chosen = network.alpha if is_automatic else None
    return replace(ready.before(network, losses), chosen_regularisation=chosen)


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """The rows that a network learns from, as its first layer takes them."""

    inputs: NDArray[np.float64]
    answers: NDArray[Any]
    positions: NDArray[np.intp]
    """Of these rows, among those that were given."""
    before: Callable[[Any, Sequence[float]], TrainedNetwork]
    """Puts their encoder before scikit-learn's layers, which had these losses."""

    @property
    def is_amount(self) -> bool:
        """Whether the answers are numbers, and not classes."""
        return _are_amounts(self.answers)


def encoded_rows(
    rows: pd.DataFrame,
    labels: ArrayLike,
    columns: Sequence[Column],
    as_number: bool,
    random: np.random.Generator,
    progress: Progress,
) -> EncodedRows:
    """Fit a network's encoder to the rows that have a label, or to a sample of very many."""
    progress("Preparing the rows", None)
    answers = pd.Series(labels)
    if len(answers) != len(rows):
        raise TrepanError(
            f"There are {counted(len(rows), 'row')} and {counted(len(answers), 'label')}. "
            "Give one label for each row."
        )
    # A network that is shown its own label learns nothing else.
    used = [c for c in columns if c.kind != Kind.IGNORED and c.name != answers.name]
    if not used:
        raise TrepanError(
            "There is no column to learn from. Make at least one column besides the label a "
            "number or a category."
        )
    names = [column.name for column in used]
    categories = [column.name for column in used if column.kind == Kind.CATEGORY]
    text = [name for name in categories if name in rows and not _holds_numbers(rows[name])]

    labelled = np.flatnonzero(answers.notna())
    wanted = _answers_of(answers.iloc[labelled], as_number)
    sizes = {name: rows[name].iloc[:MAX_ROWS].nunique() + 1 for name in categories if name in rows}
    width = sum(min(sizes.get(name, 1), MAX_CATEGORIES) for name in names)
    kept = _sample(wanted, min(MAX_ROWS, MAX_ENCODED_CELLS // width), random)
    inputs = network_inputs(rows.iloc[labelled[kept]], names, text)

    progress("Preparing the rows", None)
    encoder = _encoder(used)
    encoded = encoder.fit_transform(inputs)
    notices = list(_notices(len(rows), len(labelled), len(kept), sizes))

    def before(layers: Any, losses: Sequence[float]) -> TrainedNetwork:
        pipeline = Pipeline([("encode", encoder), ("network", layers)])
        return TrainedNetwork(pipeline, names, categories, text, notices, tuple(losses))

    return EncodedRows(encoded, wanted[kept], labelled[kept], before)


def _holds_numbers(cells: pd.Series[Any]) -> bool:
    values = cells.cat.categories if isinstance(cells.dtype, pd.CategoricalDtype) else cells
    return pd.api.types.infer_dtype(values, skipna=True) in _NUMBER_TYPES


def _answers_of(labels: pd.Series[Any], as_number: bool) -> NDArray[Any]:
    """The labels as scikit-learn takes them: floats for an amount, and never for classes."""
    subject = "The label" if labels.name is None else f'The label "{labels.name}"'
    count = labels.nunique()
    if count < 2:
        found = f"is {quoted(labels.iloc[:1])} in every row" if count else "is empty in every row"
        raise TrepanError(
            f"{subject} {found}, so there is nothing to learn. "
            "Choose a label with at least two values."
        )
    numbered = _holds_numbers(labels)
    values = np.array(labels.tolist()) if numbered else labels.astype("str").to_numpy(dtype=object)
    if numbered and ((as_number and count > 2) or is_amount(pd.Series(values * 1.0))):
        return _number_cells(labels)
    if count > min(MOST_CLASSES, max(20, len(labels) // 3)):
        raise TrepanError(
            f"{subject} has {count:,} different values and looks like a name or free text, not a "
            "class. Choose another column, or group its values into a few classes first."
        )
    # One empty cell is enough to turn a column of whole numbers into floats.
    return values.astype(np.int64) if values.dtype.kind == "f" else values


def _are_amounts(answers: NDArray[Any]) -> bool:
    return answers.dtype.kind == "f"


def _kind_for(answers: NDArray[Any]) -> Any:
    return MLPRegressor if _are_amounts(answers) else MLPClassifier


def _sample(classes: NDArray[Any], most: int, random: np.random.Generator) -> NDArray[np.intp]:
    """The positions of about `most` rows, among which no class is lost."""
    if len(classes) <= most:
        return np.arange(len(classes))
    drawn = random.choice(len(classes), most, replace=False)
    if _are_amounts(classes):
        return np.sort(drawn)
    return np.union1d(drawn, np.flatnonzero(~pd.Series(classes).duplicated()))


def _encoder(columns: Sequence[Column]) -> Any:
    numbers: dict[tuple[float, ...], list[str]] = {}
    for column in columns:
        if column.kind == Kind.NUMBER:
            numbers.setdefault(column.special_values, []).append(column.name)
    parts: list[tuple[str, Any, list[str]]] = []
    for special_values, names in numbers.items():
        # A code such as −999 would swamp the scale, so it is flagged and filled like a gap.
        fillers = [_imputer(gap) for gap in (np.nan, *special_values)]
        parts.append(
            (f"numbers{len(parts) or ''}", make_pipeline(*fillers, StandardScaler()), names)
        )
    if categories := [column.name for column in columns if column.kind == Kind.CATEGORY]:
        parts.append(("categories", _one_hot_encoder(MAX_CATEGORIES), categories))
    return ColumnTransformer(parts)


def _imputer(gap: float) -> Any:
    return SimpleImputer(
        missing_values=gap, strategy="median", add_indicator=True, keep_empty_features=True
    )


def _one_hot_encoder(most: int) -> Any:
    return OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=most, sparse_output=False
    )


def _network(kind: Any, settings: NetworkSettings, n_rows: int, random: np.random.Generator) -> Any:
    return kind(
        hidden_layer_sizes=settings.hidden_layers,
        learning_rate_init=settings.learning_rate,
        alpha=settings.regularisation,
        # Smaller batches give a small table enough steps in the same number of epochs.
        batch_size=min(n_rows, max(16, n_rows // 30), 256),
        # With an integer seed, partial_fit would shuffle in the same way at every call.
        shuffle=False,
        random_state=int(random.integers(2**31)),
    )


def validated_penalty(
    encoded: NDArray[np.float64],
    answers: NDArray[Any],
    settings: NetworkSettings,
    seed: int,
    progress: Progress,
) -> float:
    """The one of `_PENALTIES` with the least squared error (Brier's score) in cross-validation.

    The trial networks are fitted by L-BFGS, each from where the last penalty left it, so that the
    whole search costs about as much as one training.
    """
    random = np.random.default_rng(seed)
    most = min(_MOST_TRIAL_ROWS, max(200, _MOST_TRIAL_CELLS // encoded.shape[1]))
    kept = random.permutation(_sample(answers, most, random))
    kept = kept[np.argsort(answers[kept], kind="stable")]
    rows, codes, folds = encoded[kept], answers[kept], np.arange(len(kept)) % _FOLDS
    if not _are_amounts(answers):
        _, first, codes = np.unique(codes, True, True)
        # Every trial has to meet every class.
        folds[first] = -1
    wanted = math.ceil(_ENOUGH_VALIDATED * _FOLDS / len(kept))
    layers = [min(units, _MOST_TRIAL_UNITS) for units in settings.hidden_layers]
    kind = _kind_for(answers)
    trials = [
        (
            folds == fold,
            kind(hidden_layer_sizes=layers, solver="lbfgs", warm_start=True, random_state=seed),
        )
        for fold in np.unique(folds[folds >= 0])[:wanted]
    ]
    errors = np.full(len(_PENALTIES), np.inf)
    # On matrices this small, more threads only wait for each other.
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        threadpool_limits(1),
    ):
        for at, penalty in enumerate(_PENALTIES):
            errors[at] = 0
            for unseen, trial in trials:
                progress("Choosing the regularisation", at / len(_PENALTIES))
                trial.set_params(alpha=penalty, max_iter=20 if at else 60)
                trial.fit(rows[~unseen], codes[~unseen])
                errors[at] += _squared_error(trial, rows[unseen], codes[unseen])
            if errors[at] > 1.5 * errors.min():
                break
    # The weakest leaves much of the random start in the weights, so it has to win clearly.
    errors[0] *= 1.25
    # Less than one wrong row is a tie. Of those, the weakest is furthest from learning nothing.
    return _PENALTIES[int(np.argmax(errors < errors.min() + 1))]


def _squared_error(network: Any, rows: NDArray[np.float64], codes: NDArray[Any]) -> float:
    if _are_amounts(codes):
        return float(np.square(network.predict(rows) - codes).sum())
    misses = network.predict_proba(rows)
    misses[np.arange(len(misses)), codes] -= 1
    return float(np.square(misses).sum())


def _epochs(
    network: Any,
    encoded: NDArray[np.float64],
    answers: NDArray[Any],
    settings: NetworkSettings,
    random: np.random.Generator,
    progress: Progress,
) -> Iterator[float]:
    """Train `network`, and yield the loss of each epoch."""
    listed = {} if _are_amounts(answers) else {"classes": np.unique(answers)}
    widths = np.array([encoded.shape[1], *settings.hidden_layers, len(listed.get("classes", [0]))])
    work = len(encoded) * int(widths[:-1] @ widths[1:])
    n_parts = min(math.ceil(work / _WORK_BETWEEN_CANCEL_CHECKS), len(encoded) // network.batch_size)
    # The last steps jitter about the best weights, and their mean lies nearer than any one of them.
    averaged = settings.epochs // 4 if settings.regularisation is None else 0
    sums: list[Any] = [0] * 2 * (len(widths) - 1)
    for epoch in range(settings.epochs):
        loss = 0.0
        for done, part in enumerate(np.array_split(random.permutation(len(encoded)), n_parts)):
            progress("Training the network", (epoch + done / n_parts) / settings.epochs)
            network.partial_fit(encoded[part], answers[part], **listed)
            loss += network.loss_ * len(part)
        if epoch >= settings.epochs - averaged:
            sums = [*map(np.add, sums, network.coefs_ + network.intercepts_)]
        yield float(loss / len(encoded))
    if averaged:
        for array, total in zip(network.coefs_ + network.intercepts_, sums, strict=True):
            array[:] = total / averaged


def _notices(n_rows: int, n_labelled: int, n_kept: int, sizes: dict[str, int]) -> Iterator[str]:
    if n_labelled < n_rows:
        yield Shareable(f"Training left out {counted(n_rows - n_labelled, 'row')} with no label.")
    if n_kept < n_labelled:
        yield Shareable(
            f"The network was trained on a random {n_kept:,} of the {n_labelled:,} rows."
        )
    if crowded := [name for name, size in sizes.items() if size > MAX_CATEGORIES + 1]:
        yield Shareable(
            f"In {quoted(crowded)} the network tells only the {MAX_CATEGORIES - 1} commonest "
            "categories apart, and takes the rest as one."
        )


@dataclass(frozen=True, eq=False)
class TrainedNetwork:
    """A network that was trained in Trepan, as an `Estimator`."""

    pipeline: Any
    """Made of scikit-learn's own parts alone, so that a saved one opens without Trepan."""
    columns: list[str]
    categorical_columns: list[str]
    text_columns: list[str]
    notices: list[str]
    losses: tuple[float, ...]
    """The training loss of each epoch."""
    chosen_regularisation: float | None = None
    """What validation chose, unless the settings gave one."""
    built_from: Weights | None = None
    remedy: str = ""
    """How it was trained to be fairer, if it was."""

    @property
    def description(self) -> str:
        """scikit-learn's name for it."""
        return type(self.pipeline[-1]).__name__

    @property
    def has_probabilities(self) -> bool:
        """Whether it gives classes."""
        return bool(self.classes)

    @property
    def gives_number(self) -> bool:
        """Whether it was trained on an amount."""
        return not self.classes

    @property
    def unreadable(self) -> str:
        """Why no rules can be proved from its weights, if it gives a number."""
        return (
            "" if self.classes else "Rules are proved for a class, and this network gives a number."
        )

    @staticmethod
    def from_weights(weights: Weights) -> TrainedNetwork:
        """Build the network again from a project's stored figures."""
        return TrainedNetwork(
            pipeline=pipeline_from(weights),
            columns=list(weights.columns),
            categorical_columns=[each.column for each in weights.categories],
            text_columns=[each.column for each in weights.categories if each.is_text],
            notices=list(weights.notices),
            losses=weights.losses,
            chosen_regularisation=weights.chosen_regularisation,
            built_from=weights,
            remedy=weights.remedy,
        )

    @cached_property
    def weights(self) -> Weights:
        """Always the same object, by which a project knows its network."""
        return self.built_from or weights_of(self)

    @property
    def classes(self) -> tuple[Value, ...]:
        """The classes that it can give, in sorted order."""
        return tuple(getattr(self.pipeline[-1], "classes_", np.empty(0)).tolist())

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        """Return the class or the number of each row."""
        inputs = self._inputs(frame)
        labels: NDArray[Any] = (
            self.pipeline.predict(inputs) if len(frame) else np.array(self.classes)[:0]
        )
        return labels.astype(object) if labels.dtype.kind == "U" else labels

    def probabilities(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        """Return a row of probabilities for each row, in the order of `classes`."""
        if not len(frame):
            return np.empty((0, len(self.classes)))
        return np.asarray(self.pipeline.predict_proba(self._inputs(frame)), dtype=np.float64)

    def readout(self) -> Readout:
        """Return its layers and encoders, for proofs and for rules from the weights."""
        if self.unreadable:
            raise TrepanError(self.unreadable)
        return InProcess(self.pipeline, self.columns, self._inputs).readout()

    def joblib_bytes(self) -> bytes:
        """The content of a .joblib file that holds its scikit-learn pipeline."""
        import joblib

        # The encoder that was fitted lists every rare category, and those may be people's names.
        steps = [("encode", _fitted_encoder(self.weights)), ("network", self.pipeline["network"])]
        joblib.dump(Pipeline(steps), content := io.BytesIO())
        return content.getvalue()

    def _inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        return network_inputs(frame, self.columns, self.text_columns)


def network_inputs(
    frame: pd.DataFrame, columns: Sequence[str], text_columns: Sequence[str]
) -> pd.DataFrame:
    """Return the columns as floats and plain text: scikit-learn cannot compare pandas' NA."""
    if absent := [name for name in columns if name not in frame.columns]:
        raise TrepanError(
            f"The network needs {quoted(absent)}, which these rows lack. "
            "Use a table with the columns that it was trained on."
        )
    return pd.DataFrame(
        {
            name: _text_cells(frame[name]) if name in text_columns else _number_cells(frame[name])
            for name in columns
        }
    )


def _text_cells(cells: pd.Series[Any]) -> pd.Series[Any]:
    return pd.Series(cells.astype("str").to_numpy(dtype=object, na_value=np.nan), dtype=object)


def _number_cells(cells: pd.Series[Any]) -> NDArray[np.float64]:
    try:
        numbers = cells.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise TrepanError(
            f'The network needs numbers in "{cells.name}", which holds something else. '
            "Correct the column, make it a category, or ignore it.",
            str(error),
        ) from error
    if (np.abs(numbers) > _LARGEST).any():
        raise TrepanError(
            f'"{cells.name}" holds an infinite or enormous number, which a network cannot take. '
            "Empty those cells, or ignore the column."
        )
    return numbers


def weights_of(network: TrainedNetwork) -> Weights:
    """Return a trained network as plain figures."""
    encoder, layers = network.pipeline["encode"], network.pipeline["network"]
    parts = [each for each in encoder.transformers_ if each[0] != "remainder"]
    return Weights(
        tuple(network.columns),
        tuple(_block_of(part, names) for name, part, names in parts if name != "categories"),
        tuple(
            _one_hot_of(column, column in network.text_columns, known, rare)
            for name, part, names in parts
            if name == "categories"
            for column, known, rare in zip(
                names, part.categories_, part.infrequent_categories_, strict=True
            )
        ),
        tuple(map(Layer, layers.coefs_, layers.intercepts_)),
        network.classes,
        network.losses,
        tuple(network.notices),
        network.chosen_regularisation,
        network.remedy,
    )


def _block_of(pipeline: Any, columns: Sequence[str]) -> NumberBlock:
    *imputers, scaler = (step for _, step in pipeline.steps)
    fillers = tuple(
        Filler(
            None if np.isnan(imputer.missing_values) else imputer.missing_values,
            tuple(imputer.statistics_.tolist()),
            tuple(imputer.indicator_.features_.tolist()),
        )
        for imputer in imputers
    )
    means, scales = tuple(scaler.mean_.tolist()), tuple(scaler.scale_.tolist())
    return NumberBlock(tuple(columns), fillers, means, scales)


def _one_hot_of(column: str, is_text: bool, known: Any, rare: Any) -> OneHot:
    def plain(values: Any) -> list[str | float | None]:
        return [None if value != value else value for value in values.tolist()]

    others = set() if rare is None else set(plain(rare))
    return OneHot(column, is_text, tuple(v for v in plain(known) if v not in others), bool(others))


def pipeline_from(weights: Weights) -> Any:
    """Return the scikit-learn pipeline that these weights were taken from.

    Each part is fitted to a few made-up rows that give it the right shape, and then has its public
    figures replaced. So nothing here depends on what a release of scikit-learn keeps in private.
    """
    network = fitted_layers(weights.layers, weights.classes, weights.losses)
    return Pipeline([("encode", _fitted_encoder(weights)), ("network", network)])


def _fitted_encoder(weights: Weights) -> Any:
    blocks = {f"numbers{at or ''}": block for at, block in enumerate(weights.numbers)}
    fitted = {name: _fitted_block(block) for name, block in blocks.items()}
    parts = [(name, fitted[name], list(block.columns)) for name, block in blocks.items()]
    widest = max((each.width for each in weights.categories), default=1)
    if weights.categories:
        has_others = any(each.has_others for each in weights.categories)
        # A column that reaches the limit has its rarest values taken as one.
        one_hot = _one_hot_encoder(widest if has_others else widest + 1)
        parts.append(("categories", one_hot, [each.column for each in weights.categories]))
    rows = 2 * widest + 1
    cells = {each.column: _cells(each, rows) for each in weights.categories}
    frame = pd.DataFrame({name: cells.get(name, np.zeros(rows)) for name in weights.columns})
    encoder, start = ColumnTransformer(parts).fit(frame), 0
    for name, block in blocks.items():
        encoder.named_transformers_[name].steps = fitted[name].steps
        encoder.output_indices_[name] = slice(start, start := start + len(block.means))
    if weights.categories:
        width = sum(each.width for each in weights.categories)
        encoder.output_indices_["categories"] = slice(start, start + width)
    return encoder


def _fitted_block(block: NumberBlock) -> Any:
    steps: list[Any] = []
    for filler in block.fillers:
        gap = np.nan if filler.gap is None else filler.gap
        cells: Any = np.full((2, len(filler.fills)), 2.0 if gap == 1 else 1.0)
        cells[0, list(filler.flagged)] = gap
        imputer = _imputer(gap)
        imputer.fit(cells if steps else pd.DataFrame(cells, columns=list(block.columns)))
        imputer.statistics_ = np.array(filler.fills, np.float64)
        steps.append(imputer)
    scaler = StandardScaler().fit(np.zeros((2, len(block.means))))
    scaler.mean_, scaler.scale_ = (np.array(v, np.float64) for v in (block.means, block.scales))
    scaler.var_ = scaler.scale_**2
    return make_pipeline(*steps, scaler)


def _cells(one_hot: OneHot, rows: int) -> pd.Series[Any]:
    """Each value at least twice, and once a value that stands for all others."""
    values = [np.nan if value is None else value for value in one_hot.values]
    cells = [values[row % len(values)] for row in range(rows)]
    if one_hot.has_others:
        spare = (_OTHERS + "_" * n if one_hot.is_text else -1.0 - n for n in range(rows))
        cells[-1] = next(value for value in spare if value not in values)
    return pd.Series(cells, dtype=object if one_hot.is_text else np.float64)


def fitted_layers(
    layers: Sequence[Layer], classes: Sequence[Value], losses: Sequence[float]
) -> Any:
    """Return scikit-learn's network with these layers. Without classes, it gives a number."""
    hidden = tuple(len(layer.biases) for layer in layers[:-1])
    # The narrowest layers will do for the fit, which only has to meet the classes.
    narrow, row = (1,) * len(hidden), np.zeros((1, len(layers[0].weights)))
    if classes:
        known = np.array(classes, object if isinstance(classes[0], str) else None)
        network = MLPClassifier(hidden_layer_sizes=narrow, random_state=0)
        network.partial_fit(row, known[:1], classes=known)
    else:
        network = MLPRegressor(hidden_layer_sizes=narrow, random_state=0).partial_fit(row, [0.0])
    network.hidden_layer_sizes = hidden
    network.coefs_ = [layer.weights for layer in layers]
    network.intercepts_ = [layer.biases for layer in layers]
    network.loss_curve_ = list(losses)
    return network
