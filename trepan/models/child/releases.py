"""Which release of a library wrote a file, and whether it answers exactly under this one.

Loading proves nothing: a forest from scikit-learn 1.3 loads under 1.4, and answers wrongly. So an
object from another release runs only if releases.json lists it. benchmarks/releases.py writes that
list, by comparing answers after the repairs below.
"""

from __future__ import annotations

import inspect
import json
import re
import sys
from collections import UserList
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any, Callable, Iterator

import numpy as np

from .predictor import OtherRelease, Refusal, SourceFile

OLDEST = (0, 22)
"""The first scikit-learn for Python 3.8."""
MEASURED = json.loads(Path(__file__).with_suffix(".json").read_bytes())
"""For each library, the release that it ran `under`, and the writers from which each type was
`exact` there. A few types were also exact, from all of those, under their `portable` releases."""

_TITLES = {"sklearn": "scikit-learn", "xgboost": "XGBoost", "lightgbm": "LightGBM"}
# The key, a few opcodes, then its value. It is read from the bytes since loading may fail.
_SCIKIT_LEARN = re.compile(
    rb'_sklearn_version(?:": \{[^{}]*?"content": "\\"|.{1,16}?)(\d{1,2}\.\d{1,2}(?:\.\d{1,2})?)',
    re.S,
)
_XGBOOST_JSON = re.compile(rb'"version": ?\[(\d{1,2}), ?(\d{1,2}), ?(\d{1,2})\]')
_XGBOOST_UBJSON = re.compile(rb"\x07version\[(?:#L\x00{7}\x03)?[iU](.)[iU](.)[iU](.)", re.S)


def scikit_learn_writer(content: bytes) -> str | None:
    """The release that wrote a pickle or the schema of a skops file."""
    found = _SCIKIT_LEARN.search(content)
    return found[1].decode() if found else None


def xgboost_writer(content: bytes) -> str:
    """The release that wrote a booster. Those before 1.0 do not say, and count as the last."""
    if found := _XGBOOST_UBJSON.search(content):
        return ".".join(str(ord(part)) for part in found.groups())
    found = _XGBOOST_JSON.search(content)
    return b".".join(found.groups()).decode() if found else "0.90"


def minor(version: str) -> tuple[int, ...]:
    """Return a version's first two numbers: (1, 4) for "1.4.1.post1"."""
    return tuple(int(part) for part in re.findall(r"\d+", version)[:2])


def release_of(library: str, version: str) -> str:
    """What counts as one release: "1.4" for 1.4.2. LightGBM's files record only the 4 of 4.6.0."""
    return ".".join(map(str, minor(version)[: 1 if library == "lightgbm" else 2]))


def is_exact(library: str, kind: str, written: str, running: str) -> bool:
    """Return whether this type, saved by one release, was measured to answer alike in another."""
    measured = MEASURED[library]
    written, running = release_of(library, written), release_of(library, running)
    if running == measured["under"]:
        return written in measured["exact"].get(kind, "").split()
    writers = [measured["under"], *measured["exact"].get(kind, "").split()]
    return written in writers and running in measured["portable"].get(kind, "").split()


class ReleaseGuard:
    """Repairs or refuses the objects of other releases, at the moment that each is restored.

    It hooks the libraries' `__setstate__`, which pickle, joblib, dill and skops all call, so it
    also sees the files that a script loads.
    """

    def __init__(self, source: SourceFile) -> None:
        self._source = source
        self._writers: dict[str, str] = {}
        """A pickle restores parts first, and they tell the release of a whole that records none."""
        self._refusal: OtherRelease | None = None
        self._undo = ExitStack()
        self._hooks: dict[str, Callable[[Any], None]] = {
            "sklearn.base": self._hook_estimators,
            "sklearn.compose._column_transformer": _add_old_names,
            "sklearn.tree._tree": self._hook_trees,
            "sklearn._loss._loss": _add_old_losses,
            "sklearn.metrics._dist_metrics": _add_old_names,
            "sklearn.metrics._scorer": _add_old_names,
            "xgboost.core": self._hook_boosters,
            "lightgbm.basic": self._hook_boosters,
        }

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Check every object that is restored within the block, and then remove the hooks."""
        with ExitStack() as self._undo:
            sys.meta_path.insert(0, self)
            self._undo.callback(sys.meta_path.remove, self)
            for name in self._hooks.keys() & sys.modules.keys():
                self._hooks[name](sys.modules[name])
            try:
                yield
            finally:
                # A script may have caught it.
                if self._refusal:
                    raise self._refusal

    @contextmanager
    def loading(self, content: bytes) -> Iterator[None]:
        """Watch a load, and put a failure down to the release that `content` names."""
        writers = {"xgboost": xgboost_writer(content)} if b"xgboost.core" in content else {}
        if written := scikit_learn_writer(content):
            self._source.note_writer(written)
            writers["sklearn"] = written
        try:
            with self.watching():
                yield
        except (Refusal, MemoryError):
            raise
        except Exception as error:
            is_absent = isinstance(error, ModuleNotFoundError) and "." not in (error.name or ".")
            for library, version in writers.items():
                if not is_absent and _differs(library, version):
                    raise self._other_release(library, version, "cannot be loaded") from error
            raise

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Hooks a library as it is imported, since to import them all takes a second."""
        spec = PathFinder.find_spec(name, path) if name in self._hooks else None
        if spec:
            loader: Any = spec.loader
            execute = loader.exec_module
            loader.exec_module = lambda module: (execute(module), self._hooks[name](module))
        return spec

    def _replace(self, owner: Any, name: str, value: Any) -> None:
        self._undo.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)

    def _hook_estimators(self, module: Any) -> None:
        restore = module.BaseEstimator.__setstate__

        def set_state(estimator: Any, state: dict[str, Any]) -> None:
            if "_sklearn_version" in state:
                self._writers["sklearn"] = state["_sklearn_version"]
            written = self._admit(estimator)
            restore(estimator, state)
            if written and not _repaired(estimator, minor(written)):
                self._refuse(estimator, written)

        self._replace(module.BaseEstimator, "__setstate__", set_state)

    def _hook_trees(self, module: Any) -> None:
        if hasattr(module, "_check_node_ndarray"):
            self._replace(module, "_check_node_ndarray", _with_new_fields)

    def _hook_boosters(self, module: Any) -> None:
        restore, library = module.Booster.__setstate__, module.__name__.partition(".")[0]

        def set_state(booster: Any, state: dict[str, Any]) -> None:
            model = state.get("_handle") or state.get("handle")
            if model and library == "xgboost":
                self._writers[library] = xgboost_writer(bytes(model))
            elif model and (found := re.search(r"^version=v(\d+)", model, re.M)):
                self._writers[library] = found[1]
            self._admit(booster)
            restore(booster, state)

        self._replace(module.Booster, "__setstate__", set_state)

    def _admit(self, restored: Any) -> str | None:
        """The version that wrote it, if that is another release. Raises unless it is exact."""
        library, kind = _kind_of(restored)
        written = self._writers.get(library)
        if not (written and _differs(library, written)):
            return None
        if not is_exact(library, kind, written, _running(library)):
            self._refuse(restored, written)
        return written

    def _refuse(self, restored: Any, written: str) -> None:
        library, kind = _kind_of(restored)
        fault = f"its {kind} is not known to answer exactly"
        self._refusal = self._other_release(library, written, fault)
        raise self._refusal

    def _other_release(self, library: str, written: str, fault: str) -> OtherRelease:
        title, way_out = _TITLES[library], "Run it under a Python that has its own release."
        if library == "sklearn" and minor(written) < OLDEST:
            way_out = (
                "That release is too old for Trepan to set up. Ask the model's owner to export it "
                "to ONNX, or to train it again."
            )
        return OtherRelease(
            f"The model in {self._source.path.name} was saved with {title} {written}, and {fault} "
            f"under {_running(library)}. {way_out}"
        )


def _running(library: str) -> str:
    return str(import_module(library).__version__)


def _differs(library: str, written: str) -> bool:
    return release_of(library, written) != release_of(library, _running(library))


def _kind_of(restored: Any) -> tuple[str, str]:
    """The library and type whose code answers for it, or no library if the code is the owner's."""
    for base in type(restored).__mro__:
        library, name = base.__module__.partition(".")[0], base.__name__
        if name == "BaseEstimator":
            break
        if name.endswith("Mixin"):
            continue
        if library == "imblearn":
            # A sampler acts only in training.
            return "sklearn" if hasattr(base, "predict") else "", f"imblearn.{name}"
        if library in _TITLES:
            return library, name
    return "", ""


# Repairs. Each gives an older object what this release looks for, with the meaning that it had.


def _add_old_losses(module: Any) -> None:
    sys.modules.setdefault("_loss", module)
    for loss in ("HalfBinomial", "HalfMultinomial", "Exponential"):
        # These have no state.
        vars(module).setdefault(f"__pyx_unpickle_Cy{loss}Loss", lambda kind, *_: kind())


def _add_old_names(module: Any) -> None:
    names = vars(module)
    for old, new in _RENAMED_CLASSES.items():
        if new in names:
            names.setdefault(old, names[new])
    if "ColumnTransformer" in names:
        names.setdefault("_RemainderColsList", type("_RemainderColsList", (UserList,), {}))


def _with_new_fields(nodes: Any, expected_dtype: Any) -> Any:
    widened = np.zeros(len(nodes), expected_dtype)
    for field in nodes.dtype.names:
        widened[field] = nodes[field]
    return widened


def _repaired(estimator: Any, written: tuple[int, ...]) -> bool:
    state = vars(estimator)
    if state.get("multi_class") == "multinomial" and len(state.get("classes_", ())) == 2:
        return False  # Its probabilities came from twice the sum that they now come from.
    for old, new in _RENAMED_ATTRIBUTES.items():
        if old in state and not hasattr(type(estimator), new):
            state.setdefault(new, state[old])
    for base in type(estimator).__mro__:
        constructor = vars(base).get("__init__", lambda: None)
        for name, parameter in inspect.signature(constructor).parameters.items():
            if parameter.default is not parameter.empty and not hasattr(base, name):
                state.setdefault(name, parameter.default)
    for base in type(estimator).__mro__:
        if base.__name__ in _REPAIRS:
            _REPAIRS[base.__name__](estimator, written)
    return True


def _tree(tree: Any, written: tuple[int, ...]) -> None:
    if written < (1, 4) and hasattr(tree, "classes_"):
        counts = tree.tree_.value
        counts /= counts.sum(axis=2, keepdims=True).clip(min=1e-300)
    if written < ((1, 6) if tree.splitter == "random" else (1, 3)):
        _refuse_gaps(tree)


def _forest(forest: Any, written: tuple[int, ...]) -> None:
    if written < (1, 4):
        for tree in getattr(forest, "estimators_", []):
            _refuse_gaps(tree)


def _refuse_gaps(tree: Any) -> None:
    """As it did under its own release. It would now send them down a branch."""
    tree._support_missing_values = lambda rows: False


def _logistic(model: Any, written: tuple[int, ...]) -> None:
    is_one_against_rest = getattr(model, "multi_class", "") == "ovr" or model.solver == "liblinear"
    if is_one_against_rest and len(getattr(model, "classes_", ())) > 2:
        model.predict_proba = model._predict_proba_lr
    if getattr(model, "l1_ratio", 0) is None:
        model.l1_ratio = 0.0


def _ridge(model: Any, written: tuple[int, ...]) -> None:
    if hasattr(model, "_label_binarizer"):
        model.classes_ = model._label_binarizer.classes_


def _imputer(imputer: Any, written: tuple[int, ...]) -> None:
    if hasattr(imputer, "statistics_"):
        for name in ("_fit_dtype", "_fill_dtype"):
            vars(imputer).setdefault(name, imputer.statistics_.dtype)


def _encoder(encoder: Any, written: tuple[int, ...]) -> None:
    state = vars(encoder)
    state.setdefault("_infrequent_enabled", False)
    state.setdefault("_missing_indices", {})
    if written < (1, 2) and "sparse" in state:
        encoder.sparse_output = encoder.sparse
    if "drop_idx_" in state:
        state.setdefault("_drop_idx_after_grouping", encoder.drop_idx_)
        state.setdefault("_n_features_outs", encoder._compute_n_features_outs())


def _column_transformer(transformer: Any, written: tuple[int, ...]) -> None:
    from sklearn.preprocessing import FunctionTransformer

    for at, (name, step, columns) in enumerate(getattr(transformer, "transformers_", [])):
        if step == "passthrough":
            same = FunctionTransformer(accept_sparse=True)
            same.get_feature_names_out = lambda names: names
            transformer.transformers_[at] = name, same, columns


_RENAMED_CLASSES = {
    "EuclideanDistance": "EuclideanDistance64",
    "ManhattanDistance": "ManhattanDistance64",
    # A search keeps its scorer, and has no more use for it.
    **dict.fromkeys(("_PredictScorer", "_ProbaScorer", "_ThresholdScorer"), "_Scorer"),
    "_passthrough_scorer": "_PassthroughScorer",
}
_RENAMED_ATTRIBUTES = {
    "base_estimator": "estimator",
    "_le": "_label_encoder",
    "sigma_": "var_",
    "probA_": "_probA",
    "probB_": "_probB",
    "n_features_": "n_features_in_",
    "_n_features": "n_features_in_",
}
_REPAIRS = {
    "BaseDecisionTree": _tree,
    "BaseForest": _forest,
    "LogisticRegression": _logistic,
    "_RidgeClassifierMixin": _ridge,
    "SimpleImputer": _imputer,
    "_BaseEncoder": _encoder,
    "ColumnTransformer": _column_transformer,
}
