"""How much of a tree is chance: the same run under other seeds. Plain values only."""

from collections import Counter
from dataclasses import dataclass, replace
from statistics import median

from trepan.engine.settings import Settings
from trepan.evaluation.shares import Estimate, Share, percent
from trepan.tree.conditions import MOfN
from trepan.tree.nodes import Tree
from trepan.tree.snapshots import Snapshot
from trepan.wording import counted

MOST_SEEDS = 20
_SEEDS = 2**32


@dataclass(frozen=True)
class Trial:
    """What is remembered of one tree."""

    seed: int
    size: int
    agreement: Share | Estimate
    """On the held-back rows. For a tree of numbers it is the variation explained."""
    columns: tuple[str, ...]
    """Those that it tests."""
    first_test: MOfN | None
    kind: int = 0
    """Trees of one kind begin with the same test. The user's own is of kind 0."""
    parted_alike: Share | None = None
    """The real rows that its first test parts as the user's does."""

    @staticmethod
    def of(tree: Tree, seed: int, agreement: Share | Estimate) -> "Trial":
        """Return the summary of a tree that was grown under `seed` and reached `agreement`."""
        tests, columns = tree.root.tests, tree.root.tested_columns
        return Trial(seed, tree.size, agreement, tuple(columns), tests[0] if tests else None)


@dataclass(frozen=True)
class Recurrence:
    """A first test, with the other seeds' trees that begin with it."""

    test: MOfN | None
    """None for a tree of one leaf."""
    trees: int
    is_own: bool
    varies: bool
    """Not all of those trees word it alike."""
    parted_alike: Share | None


@dataclass(frozen=True)
class Stability:
    """The user's tree, and the trees grown so far under other seeds."""

    own: Trial
    settings: Settings
    """Those of the other trees, but for the seed."""
    kept_out: tuple[str, ...]
    has_pins: bool
    """The user's tree has pins, which the others lack."""
    trials: tuple[Trial, ...] = ()

    @staticmethod
    def around(
        snapshot: Snapshot, agreement: Share | Estimate, settings: Settings, *, polished: bool
    ) -> "Stability":
        """Start a check of this tree: the trials will get its size, and be refined if it was."""
        return Stability(
            Trial.of(snapshot.tree, settings.random_state, agreement),
            replace(settings, max_feature_references=snapshot.size, polish=polished),
            snapshot.kept_out,
            any(node.pinned for node in snapshot.tree.root.walk()),
        )

    @property
    def next_seed(self) -> int:
        """The seed of the next trial. They count on from that of the user's tree."""
        return (self.own.seed + len(self.trials) + 1) % _SEEDS

    @property
    def columns(self) -> dict[str, int]:
        """How many of the other trees test each column that any tree tests, most first."""
        counts = Counter(column for trial in self.trials for column in trial.columns)
        own = self.own.columns
        order = sorted({*counts, *own}, key=lambda name: (-counts[name], name not in own, name))
        return {column: counts[column] for column in order}

    @property
    def first_tests(self) -> list[Recurrence]:
        """The user's own, and then the rest from the commonest down."""
        kinds: dict[int, list[Trial]] = {}
        for trial in (self.own, *self.trials):
            kinds.setdefault(trial.kind, []).append(trial)
        found = [
            Recurrence(
                test=trials[0].first_test,
                trees=len(trials) - (kind == 0),
                is_own=kind == 0,
                varies=len({_wording(trial.first_test) for trial in trials}) > 1,
                parted_alike=trials[0].parted_alike,
            )
            for kind, trials in kinds.items()
        ]
        return sorted(found, key=lambda each: (not each.is_own, -each.trees))

    @property
    def measure(self) -> str:
        """The name of the figure by which the trees are compared."""
        return "Agreement" if isinstance(self.own.agreement, Share) else "Variation explained"

    @property
    def spread(self) -> str:
        """A sentence on the range of the trials' agreement. There must be a trial."""
        shares = sorted(trial.agreement.value for trial in self.trials)
        low, high, own = percent(shares[0]), percent(shares[-1]), self.own.agreement
        reach = low if low == high else f"{low} to {high}"
        middle = f" (median {percent(median(shares))})" if len(shares) > 2 and low != high else ""
        return (
            f"{self.measure} under {counted(len(shares), 'other seed')}: "
            f"{reach} {'of' if isinstance(own, Share) else 'on'} {own.total:,} held-back rows"
            f"{middle}. "
            f"Yours: {own.text}."
        )

    def among_trees(self, count: int) -> str:
        """Return a count of trials in words, such as "in 3 of 5 trees"."""
        return f"in {count} of {counted(len(self.trials), 'tree')}"


def _wording(test: MOfN | None) -> object:
    return test and (test.m, frozenset(test.conditions))
