"""A network whose score says little about a person's group."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from threadpoolctl import threadpool_limits

from trepan.cells import read_cells
from trepan.engine.arrays import Floats, Indices
from trepan.errors import TrepanError
from trepan.evaluation.grouping import grouped
from trepan.frames import Form, columns_of, named_categories
from trepan.models.network_settings import NetworkSettings
from trepan.models.training import TrainedNetwork, encoded_rows, fitted_layers, validated_penalty
from trepan.progress import Progress, unwatched
from trepan.readable import remedies
from trepan.readable.base import ColumnSelection, TableClassifier, rows_to_fit
from trepan.readable.results import REMEDIES
from trepan.shareable import Shareable
from trepan.tree.columns import Column
from trepan.tree.nodes import FEW_REAL_ROWS
from trepan.tree.routing import class_array
from trepan.wording import closest, counted, excerpt, listed, quoted

MOST_STRENGTH, MOST_GROUPS = 100, 200


class FairTrainer:
    """Encodes the rows once, and trains a network on them with any remedy and strength."""

    def __init__(
        self,
        rows: pd.DataFrame,
        labels: Any,
        columns: Sequence[Column],
        protected: Sequence[Column],
        seed: int,
        progress: Progress,
    ) -> None:
        """The network reads `columns`, but none of the `protected` ones."""
        self._seed, self._protected = seed, [each.name for each in protected]
        read = [each for each in columns if each.name not in self._protected]
        ready = encoded_rows(rows, labels, read, False, np.random.default_rng(seed), progress)
        if ready.is_amount:
            raise TrepanError(
                "The label is an amount, and equal rates need classes. Cut it into bands first."
            )
        self.notices: list[str] = []
        """Which groups are too small to be protected."""
        self._members = [
            self._groups(each, rows[each.name].take(ready.positions)) for each in protected
        ]
        self._rows, self._settings = ready, NetworkSettings()
        penalty = validated_penalty(ready.inputs, ready.answers, self._settings, seed, progress)
        self._decay = penalty / len(ready.answers)

    def _groups(self, column: Column, cells: "pd.Series[Any]") -> list[Indices]:
        member, definitions = grouped(column, cells, most_values=MOST_GROUPS)
        groups = [np.flatnonzero(member == at) for at in range(len(definitions))]
        large = [rows for rows in groups if len(rows) >= FEW_REAL_ROWS]
        small = listed(
            (
                f"{' and '.join(map(str, conditions)) or 'the rest'} ({counted(len(rows), 'row')})"
                for conditions, rows in zip(definitions, groups, strict=True)
                if len(rows) < FEW_REAL_ROWS
            ),
            most=4,
        )
        if len(large) < 2:
            raise TrepanError(
                f'"{column.name}" does not make two groups of at least {FEW_REAL_ROWS} rows, so '
                f"there are no rates to make equal. {small and f'Too small: {small}. '}"
                "Merge the small groups, use more rows, or protect another column."
            )
        if small:
            lack = f'Groups of "{column.name}" with under {FEW_REAL_ROWS} rows are not protected'
            self.notices.append(Shareable(f"{lack}: {small}.", without_cells=f"{lack}."))
        return large

    def network(self, method: str, strength: float, progress: Progress) -> TrainedNetwork:
        """Train one network. At a strength of 0, the protected columns are merely left out."""
        ready, random = self._rows, np.random.default_rng(self._seed)
        classes, labels = np.unique(ready.answers, return_inverse=True)
        scores = 1 if len(classes) == 2 else len(classes)
        widths = (ready.inputs.shape[1], *self._settings.hidden_layers, scores)
        network = remedies.Perceptron(widths, random)
        penalties: list[tuple[list[Indices], remedies.Penalty]] = [
            (groups, remedies.Adversary(scores, len(groups), random))
            if method == "adversary"
            else (groups, remedies.uniformity)
            for groups in self._members
        ]

        def report(share: float) -> None:
            progress(f"Training at strength {strength:g}", share)

        # On matrices this small, more threads only wait for each other.
        with threadpool_limits(1):
            losses = remedies.train(
                network, ready.inputs, labels, penalties, strength, self._decay, random, report
            )
        trained = ready.before(fitted_layers(network.layers, classes.tolist(), losses), losses)
        how = f"{method} {strength:g}" if strength else "left out"
        remedy = f"{listed(self._protected)}: {how}"
        trained = replace(trained, notices=[*trained.notices, *self.notices], remedy=remedy)
        return replace(trained, built_from=trained.weights)


class FairNetwork(TableClassifier):
    """A neural network that is trained to score the groups of protected columns alike.

    It never reads those columns, so `predict` does not need them. Equal scores give equal rates of
    each class, which is one meaning of fair: the groups' errors may grow further apart.

    Args:
        protected: One column or several, by name or by position. Numbers are cut into quarters.
        method: "uniformity" pulls each group's distribution of scores towards everyone's.
            "adversary" trains against a second network that guesses the group from the score.
        strength: How much that counts against accuracy. At 0, the columns are merely left out.

    After `fit`, `pipeline_` is the network in scikit-learn's own parts, to save without Trepan.
    """

    def __init__(
        self,
        protected: str | int | Sequence[str] | Sequence[int] = (),
        *,
        method: str = "uniformity",
        strength: float = 1.0,
        random_state: Any = None,
        columns: Sequence[Column] | None = None,
        categorical_features: ColumnSelection = None,
    ) -> None:
        self.protected = protected
        self.method = method
        self.strength = strength
        self.random_state = random_state
        self.columns = columns
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, progress: Progress = unwatched) -> Self:
        """Learn from the table `X`, with its protected columns, and the labels `y`."""
        if self.method not in REMEDIES:
            raise TrepanError(f'method must be "uniformity" or "adversary", not {self.method!r}.')
        strength: Any = self.strength
        if not (isinstance(strength, Real) and 0 <= float(strength) <= MOST_STRENGTH):
            raise TrepanError(f"strength must be from 0 to {MOST_STRENGTH}, not {strength!r}.")
        training, rows = self._training_set(X, y, progress), rows_to_fit(X)
        categories = named_categories(self.categorical_features, Form(tuple(rows.columns), None))
        protected = columns_of(rows[self._protected_in(rows)], categories)
        columns = training.encoding.columns
        cells = pd.DataFrame({c.name: read_cells(c, rows[c.name]) for c in (*columns, *protected)})
        seed = int(check_random_state(self.random_state).randint(2**31))
        trainer = FairTrainer(cells, np.ravel(y), columns, protected, seed, progress)
        self._network = network = trainer.network(self.method, self.strength, progress)
        self._remember(X, replace(training, notices=tuple(network.notices)))
        self.classes_, self.pipeline_ = class_array(network.classes), network.pipeline
        for notice in trainer.notices:
            warnings.warn(notice, stacklevel=2)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return the probability of each of `classes_` for each row of `X`."""
        rows = self._rows(X)
        return self._network.probabilities(rows)

    def _usable_columns(self, rows: pd.DataFrame) -> list[Column]:
        protected = self._protected_in(rows)
        if others := [c for c in super()._usable_columns(rows) if c.name not in protected]:
            return others
        raise TrepanError(
            f"There is no column to learn from besides {quoted(protected)}. Give others too."
        )

    def _protected_in(self, rows: pd.DataFrame) -> list[str]:
        names, found = list(rows.columns), []
        for each in np.atleast_1d(np.array(self.protected, object)).tolist():
            if isinstance(each, int | np.integer) and 0 <= each < len(names):
                each = names[each]
            if each not in names:
                raise TrepanError(
                    f"The rows have no column {excerpt(each)} to protect.{closest(each, names)} "
                    "Give fit the protected columns too."
                )
            found.append(each)
        if not found:
            raise TrepanError('No column is protected. Name one, as in protected="sex".')
        return list(dict.fromkeys(found))
