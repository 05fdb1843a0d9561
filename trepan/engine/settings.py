"""The settings of a run, their valid values, and the five methods, which are sets of them."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from trepan.errors import TrepanError
from trepan.tree.conditions import value_text

SHORT_METHODS = ("recommended", "plain")
"""Those whose trees are made to be read: round thresholds, ranges, sets and an automatic size."""
PUBLISHED_METHODS = ("paper", "thesis")
METHODS = (*SHORT_METHODS, "faithful", *PUBLISHED_METHODS)
LARGEST_AUTOMATIC_SIZE = 16

_ON_OFF = ((True, "On"), (False, "Off"))


@dataclass(frozen=True)
class Parameter:
    """A setting as the user meets it: its plain name, its meaning and its valid values."""

    name: str
    label: str
    help: str
    number: type[int] | type[float] | None = None
    low: float = 0
    high: float = 0
    choices: tuple[tuple[str | bool, str], ...] = ()
    """The values other than numbers, each with its plain name."""
    when_absent: str = ""
    """What to call it where a method has no value for the setting."""
    methods: tuple[str, ...] = METHODS
    """The methods on which it has an effect."""

    def checked(self, value: object) -> str | bool | int | float:
        """The value as a plain Python one, or an error that names the parameter."""
        for choice, _ in self.choices:
            if isinstance(value, type(choice)) and value == choice:
                return choice
        wanted = Integral if self.number is int else Real
        if self.number and isinstance(value, wanted) and not isinstance(value, bool):
            number = float(value)
            if self.low <= number <= self.high:
                return self.number(number)
        raise TrepanError(f"{self.name} must be {self._valid_values()}, not {value!r}.")

    def _valid_values(self) -> str:
        valid = [repr(choice) for choice, _ in self.choices]
        if self.number is int:
            valid.append(f"a whole number from {self.low:,.0f} to {self.high:,.0f}")
        elif self.number:
            valid.append(f"a number from {self.low:g} to {self.high:g}")
        return " or ".join(valid)


_ALL = (
    Parameter(
        "method",
        "Method",
        "Recommended gives a short tree of small checklists. Plain has one condition in each "
        "test. Faithful agrees a little more often, with a long tree. The other two repeat TREPAN "
        "as it was published.",
        choices=(
            ("recommended", "Recommended"),
            ("plain", "Plain"),
            ("faithful", "Faithful"),
            ("paper", "Paper (1995)"),
            ("thesis", "Thesis (1996)"),
        ),
    ),
    Parameter(
        "max_feature_references",
        "Size",
        "The most conditions that the tree may have. A larger tree agrees with the model more "
        "often, and takes longer to read. At the automatic size, each condition puts right at "
        "least 1% of the errors of always giving the commonest class.",
        int,
        1,
        1000,
        when_absent="No limit",
    ),
    Parameter(
        "max_rule_length",
        "Longest rule",
        "The most conditions on the way from the top of the tree to any leaf.",
        int,
        1,
        1000,
        when_absent="No limit",
    ),
    Parameter(
        "min_leaf_rows",
        "Least rows in a leaf",
        "Every leaf must hold this many of the real rows used. With 0, a leaf may rest on made-up "
        "rows alone. Automatic is one in 200 of them, from 1 to 10, and at least 5 in most "
        "tables if no rows are made up.",
        int,
        0,
        10_000,
        when_absent="Automatic",
    ),
    Parameter(
        "weigh_rare_classes",
        "Favour a rare class",
        "Count an error on a rare class up to ten times, so that the tree finds more of it and "
        "names it wrongly more often. It changes nothing where no class is rare.",
        choices=_ON_OFF,
    ),
    Parameter(
        "max_internal_nodes",
        "Most splits",
        "The most times that a leaf is split. Growth ends at this limit or at Size, whichever "
        "comes first.",
        int,
        1,
        500,
        when_absent="No limit",
    ),
    Parameter(
        "max_literals",
        "Most conditions in a test",
        "The most conditions in one test. With 1, the tree is an ordinary decision tree.",
        int,
        1,
        100,
        when_absent="No limit",
    ),
    Parameter(
        "min_sample",
        "Least rows behind each split",
        "A leaf with fewer rows is topped up with made-up ones before it is split. All but "
        "the published methods start from 20 times this many. With 0, only real rows are used.",
        int,
        0,
        100_000,
    ),
    Parameter(
        "max_queries",
        "Most rows sent to the model",
        "The most rows that a run may put to the model. Set it for a model that is slow or "
        "costs money.",
        int,
        10,
        1_000_000_000,
        when_absent="No limit",
    ),
    Parameter(
        "polish",
        "Refine at the end",
        "End the run by reworking the whole tree into one that agrees more often and is no larger.",
        choices=_ON_OFF,
    ),
    Parameter(
        "prune",
        "Merge same-class leaves",
        "Show a subtree whose leaves all give one class as a single leaf.",
        choices=_ON_OFF,
    ),
    Parameter(
        "validation_fraction",
        "Validation share",
        "The share of the rows that is set aside to choose the best of the trees grown on the "
        "way. These are not the held-back rows, which choose nothing.",
        float,
        0,
        0.9,
    ),
    Parameter(
        "criterion",
        "Test score",
        "How tests are compared. Gain ratio favours tests that split off few rows.",
        choices=(("gain", "Information gain"), ("gain_ratio", "Gain ratio")),
    ),
    Parameter(
        "beam_width",
        "Search width",
        "How many candidate tests the search extends at once. Wider is slower and more thorough.",
        int,
        1,
        50,
    ),
    Parameter(
        "split_significance",
        "Significance of a condition",
        "One more condition must change how a test splits the classes, by a χ² test at this "
        "level. Smaller values give shorter tests; 1 admits every condition.",
        float,
        1e-12,
        1,
        when_absent="Not tested",
    ),
    Parameter(
        "stopping_rule",
        "A leaf is final when",
        "Either enough rows all agree, or the confidence interval shows that few enough differ. "
        "The next two settings say what is enough.",
        choices=(("strict", "All rows agree"), ("interval", "Nearly all agree")),
    ),
    Parameter(
        "epsilon",
        "Tolerated error",
        "The share of a final leaf's rows on which the model may give another class (ε).",
        float,
        1e-4,
        0.9999,
    ),
    Parameter(
        "delta",
        "Tolerated doubt",
        "The chance that a final leaf is wrong more often than tolerated (δ).",
        float,
        1e-12,
        0.5,
    ),
    Parameter(
        "distribution_test_alpha",
        "Significance of a local spread",
        "A node makes up rows from its own real rows when they differ from its ancestor's at "
        "this level. With 0, every node draws from the whole table.",
        float,
        0,
        1,
        methods=PUBLISHED_METHODS,
    ),
    Parameter(
        "kde_bandwidth",
        "Spread of made-up numbers",
        "How far a made-up number strays from a real one: by a rule of thumb, or by a fixed "
        "width in the column's own units.",
        float,
        1e-12,
        1e12,
        choices=(("craven", "Craven"), ("silverman", "Silverman"), ("scott", "Scott")),
        methods=PUBLISHED_METHODS,
    ),
    Parameter(
        "random_state",
        "Seed",
        "The same seed gives the same tree.",
        int,
        0,
        2**32 - 1,
    ),
)

PARAMETERS = {parameter.name: parameter for parameter in _ALL}
QUESTION_SETTINGS = ("min_sample", "max_queries", "distribution_test_alpha", "kde_bandwidth")
"""Those about made-up rows and questions to a model, which a column of answers has no use for."""


@dataclass(frozen=True)
class Settings:
    """The settings of one run, which `PARAMETERS` explains. The defaults are recommended."""

    method: str = "recommended"
    max_feature_references: int | None = None
    max_rule_length: int | None = 8
    min_leaf_rows: int | None = None
    weigh_rare_classes: bool = True
    max_internal_nodes: int | None = None
    max_literals: int | None = 3
    min_sample: int = 1000
    max_queries: int | None = None
    polish: bool = True
    prune: bool = True
    validation_fraction: float = 0.0
    criterion: str = "gain"
    beam_width: int = 2
    split_significance: float | None = None
    stopping_rule: str = "strict"
    epsilon: float = 0.01
    delta: float = 0.05
    distribution_test_alpha: float = 0.1
    kde_bandwidth: str | float = "craven"
    random_state: int = 0

    @property
    def is_short(self) -> bool:
        """Whether the method is one of `SHORT_METHODS`."""
        return self.method in SHORT_METHODS

    @property
    def size_limit(self) -> int | None:
        """The most conditions that growth may reach, also where the size is automatic."""
        return self.max_feature_references or (LARGEST_AUTOMATIC_SIZE if self.is_short else None)

    def least_leaf_rows(self, real_rows: int) -> int:
        """Return how many of so many real rows every leaf must hold."""
        # With no made-up rows behind it, a leaf of one or two would only repeat their luck.
        fewest = 1 if self.min_sample else min(max(real_rows // 20, 1), 5)
        automatic = min(max(real_rows // 200, fewest), 10)
        return automatic if self.min_leaf_rows is None else self.min_leaf_rows

    def text_of(self, name: str) -> str:
        """Return a setting's value as the user reads it, such as "Automatic" or "On"."""
        parameter, value = PARAMETERS[name], getattr(self, name)
        if value is None:
            is_automatic = name == "max_feature_references" and self.is_short
            return "Automatic" if is_automatic else parameter.when_absent
        if isinstance(value, str | bool):
            return dict(parameter.choices)[value]
        return value_text(value)

    def has_room_after(self, conditions: int, tests: int) -> bool:
        """Return whether a tree with so many conditions and tests may grow."""
        limits = ((self.size_limit, conditions), (self.max_internal_nodes, tests))
        return all(limit is None or used < limit for limit, used in limits)


_PLAIN = Settings(method="plain", max_literals=1)
_FAITHFUL = Settings(
    method="faithful",
    max_feature_references=30,
    max_rule_length=None,
    min_leaf_rows=0,
    weigh_rare_classes=False,
    max_literals=10,
)
_PAPER = replace(
    _FAITHFUL,
    method="paper",
    max_feature_references=None,
    max_internal_nodes=15,
    max_literals=None,
    polish=False,
    criterion="gain_ratio",
    beam_width=1,
    stopping_rule="interval",
    epsilon=0.05,
)
_THESIS = replace(
    _PAPER,
    method="thesis",
    max_internal_nodes=31,
    min_sample=10_000,
    validation_fraction=0.1,
    criterion="gain",
    beam_width=2,
    split_significance=0.05,
    stopping_rule="strict",
    delta=0.01,
)
_METHODS = {each.method: each for each in (Settings(), _PLAIN, _FAITHFUL, _PAPER, _THESIS)}


def settings_for(method: object = "recommended", **chosen: object) -> Settings:
    """A method's settings with the chosen ones in their place. None leaves one unset."""
    for name in chosen:
        if name not in PARAMETERS:
            raise TrepanError(f"There is no setting {name}. Choose from {', '.join(PARAMETERS)}.")
    checked: dict[str, Any] = {
        name: PARAMETERS[name].checked(value) for name, value in chosen.items() if value is not None
    }
    return replace(_METHODS[str(PARAMETERS["method"].checked(method))], **checked)
