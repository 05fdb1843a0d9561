"""`Trepan` and `TrepanRegressor`: scikit-learn estimators that grow a tree from a model."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy, deepcopy
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from trepan.drawing import notebook_bundle
from trepan.engine import run
from trepan.engine.oracle import NumberOracle, Oracle
from trepan.engine.settings import PARAMETERS, Settings, settings_for
from trepan.engine.state import State
from trepan.engine.steering.adopting import adopted
from trepan.errors import TrepanError
from trepan.export.python import tree_python
from trepan.export.readings import tidied, with_own_names, with_readings
from trepan.export.sql import tree_sql
from trepan.export.text import tree_dot, tree_text
from trepan.export.tree_json import tree_json
from trepan.frames import Form, FormedModel, check_not_empty, columns_of, named_categories
from trepan.steering import Steering
from trepan.tree import routing
from trepan.tree.nodes import Tree
from trepan.tree.snapshots import Snapshot
from trepan.wording import counted


class _TreeEstimator(BaseEstimator):  # type: ignore[misc]
    """What `Trepan` and `TrepanRegressor` share, which is nearly everything."""

    _oracle_type: ClassVar[type[Oracle]]

    def __init__(
        self,
        oracle: Any,
        *,
        method: str = "recommended",
        max_feature_references: int | None = None,
        max_rule_length: int | None = None,
        min_leaf_rows: int | None = None,
        weigh_rare_classes: bool | None = None,
        max_internal_nodes: int | None = None,
        categorical_features: Sequence[str] | Sequence[int] | Sequence[bool] | None = None,
        min_sample: int | None = None,
        epsilon: float | None = None,
        delta: float | None = None,
        stopping_rule: str | None = None,
        criterion: str | None = None,
        beam_width: int | None = None,
        max_literals: int | None = None,
        split_significance: float | None = None,
        distribution_test_alpha: float | None = None,
        kde_bandwidth: str | float | None = None,
        validation_fraction: float | None = None,
        prune: bool | None = None,
        polish: bool | None = None,
        max_queries: int | None = None,
        random_state: int | np.random.Generator | np.random.RandomState | None = None,
    ) -> None:
        self.oracle = oracle
        self.method = method
        self.max_feature_references = max_feature_references
        self.max_rule_length = max_rule_length
        self.min_leaf_rows = min_leaf_rows
        self.weigh_rare_classes = weigh_rare_classes
        self.max_internal_nodes = max_internal_nodes
        self.categorical_features = categorical_features
        self.min_sample = min_sample
        self.epsilon = epsilon
        self.delta = delta
        self.stopping_rule = stopping_rule
        self.criterion = criterion
        self.beam_width = beam_width
        self.max_literals = max_literals
        self.split_significance = split_significance
        self.distribution_test_alpha = distribution_test_alpha
        self.kde_bandwidth = kde_bandwidth
        self.validation_fraction = validation_fraction
        self.prune = prune
        self.polish = polish
        self.max_queries = max_queries
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, X_validation: Any = None) -> Self:
        """Grow the tree from the real rows `X`, a table or an array, and return self.

        `y` is ignored, since every label comes from the model. Rows in `X_validation` choose the
        best of the trees grown on the way.
        """
        for _ in self.grow(X, X_validation=X_validation):
            pass
        return self

    def grow(self, X: Any, *, X_validation: Any = None) -> Iterator[Snapshot]:
        """Yield a snapshot of each step of `fit`. The estimator holds the latest step's tree."""
        form = Form.of(X)
        first, oracle = self._start(form, X, X_validation)
        read = partial(with_readings, table=form.frame(X), known={})
        states = run.steps(first, oracle)
        return (self._adopt(state, form, read, is_next=state is not first) for state in states)

    def at_size(self, size: int) -> Self:
        """Return a fitted copy that holds the best tree found with at most `size` conditions.

        The model is not asked. The short methods search every size up to their limit, and the
        others choose among the trees that they grew on the way.
        """
        check_is_fitted(self)
        if isinstance(size, bool) or not isinstance(size, Integral) or size < 0:
            raise TrepanError(f"size must be a whole number of conditions, not {size!r}.")
        if not (fitting := [each for each in self._found if each.snapshot.size <= size]):
            least = min(each.snapshot.size for each in self._found)
            raise TrepanError(
                f"The smallest tree that holds your edits has {counted(least, 'condition')}. Ask "
                "for that many or more, or cut the tree back."
            )
        # On a curve each tree gains on the one before, also where rare classes are favoured.
        is_curve = any(each.snapshot.is_suggested for each in self._found)
        best = fitting[-1] if is_curve else max(fitting, key=lambda each: each.rating)
        other = copy(self)
        other._hold(best)
        return other

    def steer(self, X: Any) -> Steering:
        """Return an editor of the fitted tree. `X` are the rows to go by, usually `fit`'s."""
        check_is_fitted(self)
        first, oracle = self._start(self._form, X, None)
        state = adopted(first, self._snapshot, oracle)
        read = partial(with_readings, table=self._frame(X), known={})
        return Steering(state, oracle, partial(self._adopt, form=self._form, read=read))

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the tree's answer for each row of `X`. The model is not asked."""
        return self._routed(routing.predict, X)

    def apply(self, X: Any) -> NDArray[np.intp]:
        """Return the number of each row's leaf, as the pictures and `export_text` show it."""
        return self._routed(routing.leaf_ids, X)

    def fidelity(self, X: Any) -> float:
        """Return the share of the rows `X` on which the tree agrees with the model, asking it."""
        rows = self._frame(X)
        if not len(rows):
            raise TrepanError("Fidelity needs at least one row, and these rows are empty.")
        model = self._oracle_type(FormedModel(self.oracle, self._form)).labels(rows)
        return routing.fidelity_of(self._tree, self.predict(rows), model)

    def export_text(self, class_names: Sequence[str] | None = None) -> str:
        """Return the tree as indented text. `class_names` has a name for each of `classes_`."""
        names = self._class_names(class_names)
        return tree_text(self._tree, names)

    def export_dot(self, class_names: Sequence[str] | None = None) -> str:
        """Return the tree in Graphviz's DOT language, with `class_names` as in `export_text`."""
        names = self._class_names(class_names)
        return tree_dot(self._tree, names)

    def to_graphviz(self, class_names: Sequence[str] | None = None) -> Any:
        """Return `export_dot` as a `graphviz.Source`, which needs the graphviz package."""
        try:
            import graphviz
        except ImportError as error:
            raise ImportError(
                "to_graphviz needs the graphviz package: pip install graphviz. "
                "export_dot gives the same text without it."
            ) from error
        return graphviz.Source(self.export_dot(class_names))

    def export_sql(self, dialect: str | None = None, *, leaf: bool = False) -> str:
        """Return the tree as one SQL CASE expression, with no semicolon.

        It gives a row's class, or with `leaf` the number that `apply` gives.
        Without a `dialect` it runs in SQLite, DuckDB and PostgreSQL, and is an error elsewhere.
        The dialects are "sqlite", "duckdb", "postgresql", "mysql", "sqlserver", "oracle",
        "snowflake", "bigquery" and "spark".
        """
        check_is_fitted(self)
        return tree_sql(self._tree, dialect, leaf=leaf)

    def export_json(self) -> str:
        """Return the whole tree as JSON, which `load_tree` reads back."""
        check_is_fitted(self)
        return tree_json(self._tree)

    def export_python(self) -> str:
        """Return a module's source, whose `predict(row)` takes a dict. None or NaN is missing."""
        check_is_fitted(self)
        return tree_python(self._tree)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        if hasattr(self, "_tree"):
            return notebook_bundle(self._tree, repr(self))
        return super()._repr_mimebundle_(**options)

    @property
    def _repr_html_(self) -> Any:
        if hasattr(self, "_tree"):
            # A notebook would prefer scikit-learn's diagram of the parameters to the picture.
            raise AttributeError("A fitted tree is shown as SVG.")
        return super()._repr_html_

    def __sklearn_clone__(self) -> Self:
        """A clone shares the oracle, which scikit-learn's own cloning would leave unfitted."""
        parameters = self.get_params(deep=False)
        return type(self)(parameters.pop("oracle"), **deepcopy(parameters))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.target_tags.required = False
        return tags

    def _start(self, form: Form, X: Any, X_validation: Any) -> tuple[State, Oracle]:
        settings = self._settings()
        oracle, rows = self._oracle_type(FormedModel(self.oracle, form)), form.frame(X)
        check_not_empty(rows)
        categories = named_categories(self.categorical_features, form)
        categories.update(getattr(self.oracle, "categorical_columns", ()))
        validation_rows = None if X_validation is None else form.frame(X_validation)
        if validation_rows is not None and not len(validation_rows):
            raise TrepanError("X_validation has no rows. Give some, or leave it out.")
        columns = columns_of(rows, categories)
        return run.start(oracle, rows, columns, settings, validation_rows=validation_rows), oracle

    def _settings(self) -> Settings:
        chosen = {name: getattr(self, name) for name in PARAMETERS}
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            chosen["random_state"] = int(seed.randint(2**31))
        elif seed is None or isinstance(seed, np.random.Generator):
            chosen["random_state"] = int(np.random.default_rng(seed).integers(2**31))
        return settings_for(**chosen)

    def _adopt(
        self, state: State, form: Form, read: Callable[[Tree], Tree], *, is_next: bool = False
    ) -> Snapshot:
        """Hold a state's tree. With `is_next`, `at_size` may still give the trees before it."""
        fitted, self._form = _Fitted.of(state, read), form
        earlier = self._found if is_next else ()
        self._found: tuple[_Fitted, ...] = (*earlier, fitted)
        if state.sizes:
            self._found = tuple(_Fitted.of(each, read) for each in state.sizes)
        self.feature_names_ = form.names
        self.n_features_in_ = len(form.names)
        form.set_feature_names(self)
        self.n_generated_instances_ = state.growth.ledger.made_up_rows
        self.n_oracle_queries_ = state.growth.ledger.queries
        self.validation_fidelity_curve_ = list(state.validation_curve)
        self._hold(fitted)
        return state.snapshot

    def _hold(self, fitted: "_Fitted") -> None:
        self._snapshot, self._tree = fitted.snapshot, fitted.tree
        root = self.root_ = fitted.tree.root
        self.n_internal_nodes_ = len(root.tests)
        self.n_leaves_ = len(root.leaves)
        self.depth_ = root.depth
        self.n_feature_references_ = root.size
        self.n_pruned_nodes_ = fitted.pruned_splits
        self.expansion_order_ = list(fitted.expansion_order)
        self.remark_ = fitted.snapshot.remark

    def _frame(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return self._form.frame(X)

    def _routed(self, route: Callable[[Tree, pd.DataFrame], NDArray[Any]], X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        rows = self._frame(with_own_names(self._tree, X))
        return route(self._tree, tidied(self._tree, rows))

    def _class_names(self, class_names: Sequence[str] | None) -> list[str] | None:
        check_is_fitted(self)
        if class_names is None:
            return None
        classes = self._tree.classes
        if len(class_names) == len(classes):
            return [str(name) for name in class_names]
        # The model may never have given some of its classes, which the names still cover.
        model_classes = list(getattr(self.oracle, "classes_", ()))
        if len(class_names) == len(model_classes) and set(classes) <= set(model_classes):
            return [str(class_names[model_classes.index(label)]) for label in classes]
        raise TrepanError(
            f"class_names has {len(class_names)} names, and the tree has {len(classes)} classes: "
            f"{list(classes)}. Give one name for each, in that order."
        )


class Trepan(ClassifierMixin, _TreeEstimator):  # type: ignore[misc]
    """A small decision tree with m-of-n tests that answers as a trained classifier does.

    `oracle` is anything with `predict`, or a plain function. It is given rows in the form that
    `fit` was given. A parameter left at None takes its method's value; docs/python.md lists them.
    """

    _oracle_type = Oracle

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the shares of the model's classes at each row's leaf, ordered as `classes_`."""
        return self._routed(routing.class_shares, X)

    def _hold(self, fitted: "_Fitted") -> None:
        super()._hold(fitted)
        self.classes_ = routing.class_array(fitted.tree.classes)


class TrepanRegressor(RegressorMixin, _TreeEstimator):  # type: ignore[misc]
    """The same for a model that gives a number. Each leaf holds the mean of the model's answers.

    It takes the parameters of `Trepan`, and its `fidelity` is the share of the variance of the
    model's answers that the tree explains.
    """

    _oracle_type = NumberOracle


class _Fitted(NamedTuple):
    """What the estimator keeps of a state: its tree and figures, and none of its rows."""

    snapshot: Snapshot
    tree: Tree
    pruned_splits: int
    expansion_order: tuple[int, ...]

    @staticmethod
    def of(state: State, read: Callable[[Tree], Tree]) -> "_Fitted":
        tree = read(state.snapshot.tree)
        return _Fitted(state.snapshot, tree, state.pruned_splits, state.growth.expansion_order)

    @property
    def rating(self) -> tuple[float, int]:
        return self.snapshot.judged_fidelity, -self.snapshot.size
