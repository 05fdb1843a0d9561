"""Tables to try the product on, each with a label to train a network on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from trepan.errors import TrepanError

if TYPE_CHECKING:
    import pandas as pd

SAMPLE_TITLES = {
    "loans": "Loan applications (synthetic)",
    "breast-cancer": "Breast cancer (Wisconsin)",
    "wine": "Wine",
    "iris": "Iris",
}
SAMPLE_DESCRIPTIONS = {
    "loans": "5,000 synthetic applications, approved or declined by a rule worth finding.",
    "breast-cancer": "569 biopsies with 30 measurements of cell nuclei: benign or malignant.",
    "wine": "178 Italian wines from three cultivars, with 13 chemical measurements.",
    "iris": "150 flowers of three species, with 4 measurements.",
}
SAMPLE_NAMES = tuple(SAMPLE_TITLES)
_SIZES = {"loans": 6, "breast-cancer": 6, "wine": 6, "iris": 3}


@dataclass(frozen=True, eq=False)
class Sample:
    name: str
    title: str
    table: pd.DataFrame
    label: str
    size: int
    """Conditions enough for a first tree. More would add little but length."""


def load_sample(name: str) -> Sample:
    if name not in SAMPLE_NAMES:
        raise TrepanError(f'There is no sample "{name}". Choose one of {", ".join(SAMPLE_NAMES)}.')
    table = _loans() if name == "loans" else _from_scikit_learn(name)
    return Sample(name, SAMPLE_TITLES[name], table, table.columns[-1], _SIZES[name])


def _from_scikit_learn(name: str) -> pd.DataFrame:
    from sklearn import datasets

    load, label = {
        "breast-cancer": (datasets.load_breast_cancer, "diagnosis"),
        "wine": (datasets.load_wine, "cultivar"),
        "iris": (datasets.load_iris, "species"),
    }[name]
    bunch = load(as_frame=True)
    classes = ["cultivar 1", "cultivar 2", "cultivar 3"] if name == "wine" else bunch.target_names
    table: pd.DataFrame = bunch.data.rename(
        columns=lambda column: column.replace("_", " ").replace("od280/od315", "OD280/OD315")
    )
    table[label] = [str(classes[index]) for index in bunch.target]
    return table


def _loans(n_rows: int = 5_000) -> pd.DataFrame:
    """Declined on at least 2 of: income ≤ 32,000, late payments > 1, home is rented.

    The exception: an application with a guarantor is approved. 2% of decisions are then flipped.
    """
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(1996)

    def pick(shares: dict[str, float]) -> pd.Series[str]:
        return pd.Series(random.choice(list(shares), n_rows, p=list(shares.values())), dtype="str")

    def money(median: float, spread: float, step: int) -> pd.Series[int]:
        amounts = random.lognormal(np.log(median), spread, n_rows)
        return pd.Series(np.ceil(amounts / step) * step).astype("int64")

    age = random.triangular(19, 32, 72, n_rows).astype("int64")
    table = pd.DataFrame(
        {
            "age": age,
            "income": money(36_000, 0.45, step=500),
            "employment": pick(
                {"salaried": 0.6, "self-employed": 0.17, "part-time": 0.15, "contract": 0.08}
            ),
            "years in job": np.floor((age - 18) * random.beta(1.2, 3, n_rows)),
            "home": pick({"rented": 0.42, "mortgaged": 0.38, "owned": 0.2}),
            "savings": money(4_000, 1.0, step=100),
            "late payments": random.negative_binomial(2, 0.58, n_rows),
            "open accounts": 1 + random.poisson(2.2, n_rows),
            "amount": money(9_000, 0.6, step=500),
            "term in months": random.choice([12, 24, 36, 48, 60], n_rows),
            "purpose": pick(
                {"car": 0.3, "debts": 0.27, "renovation": 0.2, "study": 0.11, "business": 0.12}
            ),
            "guarantor": pick({"no": 0.84, "yes": 0.16}),
        }
    )
    risks = [table["income"] <= 32_000, table["late payments"] > 1, table["home"] == "rented"]
    declined = (np.sum(risks, axis=0) >= 2) & (table["guarantor"] == "no")
    table["decision"] = np.where(declined ^ (random.random(n_rows) < 0.02), "decline", "approve")
    for column, share in {"years in job": 0.06, "savings": 0.1, "employment": 0.03}.items():
        table[column] = table[column].mask(random.random(n_rows) < share)
    return table
