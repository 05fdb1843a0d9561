"""Tables to try the product on, each with a label to train a network on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from trepan.errors import TrepanError
from trepan.installation import RESOURCES

if TYPE_CHECKING:
    import pandas as pd

SAMPLE_TITLES = {
    "loans": "Loan applications (synthetic)",
    "houses": "House prices (synthetic)",
    "breast-cancer": "Breast cancer (Wisconsin)",
    "wine": "Wine",
    "iris": "Iris",
}
SAMPLE_DESCRIPTIONS = {
    "loans": "5,000 synthetic applications, approved or declined by a rule worth finding.",
    "houses": "4,000 synthetic house sales. The price is a number, set by a rule worth finding.",
    "breast-cancer": "569 biopsies with 30 measurements of cell nuclei: benign or malignant.",
    "wine": "178 Italian wines from three cultivars, with 13 chemical measurements.",
    "iris": "150 flowers of three species, with 4 measurements.",
}
SAMPLE_NAMES = tuple(SAMPLE_TITLES)


@dataclass(frozen=True, eq=False)
class Sample:
    """One of the tables in resources/samples."""

    name: str
    title: str
    table: pd.DataFrame
    label: str


def load_sample(name: str) -> Sample:
    """Reads the sample with this name, which is one of `SAMPLE_NAMES`."""
    if name not in SAMPLE_NAMES:
        raise TrepanError(f'There is no sample "{name}". Choose one of {", ".join(SAMPLE_NAMES)}.')
    import pandas as pd

    table = pd.read_csv(RESOURCES / "samples" / f"{name}.csv")
    return Sample(name, SAMPLE_TITLES[name], table, table.columns[-1])
