"""The layers of a network, and the sums that its first layer makes of a table."""

from __future__ import annotations

import copy
import warnings
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Callable, Iterable

import numpy as np

from .predictor import NO_CLASS, Predictor, Refusal, Scorer
from .strands import (
    Findings,
    Strand,
    Strands,
    Unreadable,
    check_width,
    entering,
    kind_of,
    name_of,
    opened,
    through,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Layers = list[tuple[NDArray[Any], NDArray[Any]]]

SEVERAL_SIGMOIDS = (
    "The model ends in a sigmoid for each class, and the highest is taken for its answer. If a row "
    "can have several labels, write a .py file whose predict(frame) returns the one to explain."
)
_REGRESSIONS = ("LogisticRegression", "LogisticRegressionCV")
_THRESHOLDS = ("FixedThresholdClassifier", "TunedThresholdClassifierCV")


@dataclass(frozen=True)
class Wiring:
    """How rows reach a model's last step. Nothing is looked at until `outline` is asked for."""

    last: Any
    prepare: Callable[[Any], Any]
    """From the frame that `predict` takes to what the last step is given."""
    follow: Callable[[Strands, Findings], Strands]
    """The same way, for the inputs' strands."""
    cut: float = 0.5
    """Of two classes, the second is given from this probability."""

    def behind(
        self, prepare: Callable[[Any], Any], follow: Callable[[Strands, Findings], Strands]
    ) -> Wiring:
        return replace(
            self,
            prepare=lambda frame: self.prepare(prepare(frame)),
            follow=lambda strands, found: self.follow(follow(strands, found), found),
        )

    def layers(self) -> Layers:
        return [(np.asarray(w, np.float64), np.asarray(b, np.float64)) for w, b in _own(self.last)]

    def first_sums(self, frame: Any) -> NDArray[np.float64]:
        weights, biases = (np.asarray(each, np.float64) for each in _own(self.last)[0])
        inputs = self.prepare(frame)
        if not hasattr(inputs, "toarray"):
            inputs = np.asarray(inputs, np.float64)
        return np.asarray(inputs @ weights + biases)


@dataclass(frozen=True)
class DenseNetwork:
    """The weights of a network from outside scikit-learn, or why a proof cannot use them."""

    layers: Layers = field(default_factory=list)
    activation: str = "identity"
    unreadable: str = ""

    def wiring(self, dtypes: Iterable[str]) -> Wiring:
        """For a network that takes the frame as it is, and computes in `dtypes`."""

        def follow(strands: Strands, found: Findings) -> Strands:
            for dtype in dtypes:
                found.compute_in(dtype)
            return strands

        return Wiring(self, lambda frame: frame, follow)


def from_scores(description: str, probabilities: Scorer, n_outputs: int) -> Predictor:
    """A model that has no label of its own, and so gives its most probable class."""

    def predict(frame: Any) -> Any:
        # A network turns an empty cell into NaN scores, whose argmax would be the first class.
        table = probabilities(frame)
        if np.isnan(table).any():
            raise Refusal(NO_CLASS)
        return table.argmax(axis=1)

    return Predictor(description, None, predict, list(range(max(2, n_outputs))), probabilities)


def wiring_of(model: Any, as_fitted: Callable[[Any, Any], Any]) -> Wiring:
    *steps, last = opened(model)

    def prepare(frame: Any) -> Any:
        inputs = as_fitted(model, frame)
        for step in steps:
            inputs = step.transform(inputs)
        return inputs

    def follow(strands: Strands, found: Findings) -> Strands:
        return through(steps, entering([*steps, last], strands), found)

    return Wiring(last, prepare, follow)


def outline(wiring: Wiring | None, description: str, n_inputs: int) -> dict[str, Any]:
    """The fields of `trepan.models.signature.Outline`. It never keeps a model from loading."""
    if wiring is None:
        return {"unreadable": _not_a_network(description)}
    found = Findings()
    try:
        weights = [array for layer in _own(wiring.last) for array in layer]
        strands = wiring.follow([Strand(at) for at in range(n_inputs)], found)
        check_width(wiring.last, strands)
        found.use(strands)
        for array in weights:
            found.compute_in(array.dtype)
        if not all(np.isfinite(array).all() for array in weights):
            raise Unreadable("Some of the model's weights are infinite or not numbers.")
        return {
            "unreadable": "",
            "activation": getattr(wiring.last, "activation", "identity"),
            "log_odds": _log_odds(wiring.last),
            "cut": wiring.cut,
            "precision": found.precision,
            "used": sorted(found.used),
            "marks": [[at, mark] for at, marks in found.marks.items() for mark in marks],
            "bent": list(found.bent.items()),
        }
    except Unreadable as reason:
        return {"unreadable": str(reason)}
    except Exception as error:  # Such as a step that another release of scikit-learn saved.
        return {"unreadable": f"The model's steps could not be followed ({type(error).__name__})."}


def _not_a_network(description: str) -> str:
    if description == "ONNX":
        return "The weights in an ONNX file are not read."
    if description == "Python script":
        return "A Python script gives its answers, and does not show its weights."
    return f"The model ({description}) is not a network whose weights Trepan knows."


def _own(last: Any) -> Layers:
    """Each layer's weights and biases, in the model's own precision."""
    if isinstance(last, DenseNetwork):
        if last.unreadable:
            raise Unreadable(last.unreadable)
        return last.layers
    kind = kind_of(last)
    if kind in _THRESHOLDS:
        raise Unreadable(
            f"The model ({kind}) moves the cut-off of another. Open that one, and set the same "
            "cut-off in Trepan."
        )
    if kind not in ("MLPClassifier", "OneVsRestClassifier", *_REGRESSIONS):
        raise Unreadable(_not_a_network(name_of(last)))
    if len(last.classes_) < 2:
        raise Unreadable("The model knows only one class.")
    if kind in _REGRESSIONS:
        return [_regression(last)]
    if kind == "MLPClassifier":
        _check_one_label(last._label_binarizer)
        return list(zip(last.coefs_, last.intercepts_))
    _check_one_label(last.label_binarizer_)
    for member in last.estimators_:
        if kind_of(member) not in _REGRESSIONS:
            raise Unreadable(f"The model is one {name_of(member)} for each class, not one network.")
    weights, biases = zip(*map(_regression, last.estimators_))
    return [(np.hstack(weights), np.hstack(biases))]


def _check_one_label(binarizer: Any) -> None:
    if binarizer.y_type_ not in ("binary", "multiclass"):
        raise Unreadable("The model gives several labels for each row.")


def _regression(model: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    weights = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
    return weights.T, np.broadcast_to(model.intercept_, len(weights))


def _log_odds(last: Any) -> int:
    """The second of two classes' log-odds, as a multiple of the output.

    It is 2 in a regression that was told to be multinomial, in the releases that still heed that.
    """
    if kind_of(last) not in ("OneVsRestClassifier", *_REGRESSIONS) or len(last.classes_) != 2:
        return 1
    blank = copy.copy(last.estimators_[0] if kind_of(last) == "OneVsRestClassifier" else last)
    blank.coef_, blank.intercept_ = np.zeros(blank.coef_.shape), np.ones(1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        first, second = blank.predict_proba(blank.coef_)[0]
    return round(float(np.log(second / first)))
