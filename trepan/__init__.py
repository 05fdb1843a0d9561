"""Grow a small decision tree that answers as a trained model does.

The names in `__all__`, here and in `trepan.explain`, `trepan.readable`, `trepan.network` and
`trepan.sequences`, are the whole public interface.
"""

from typing import TYPE_CHECKING

from trepan.installation import VERSION
from trepan.lazy import on_first_use

if TYPE_CHECKING:
    from trepan.errors import TrepanError
    from trepan.estimator import Trepan, TrepanRegressor
    from trepan.export.loading import load_tree
    from trepan.models.opening import open_model
    from trepan.study.study import Study, open_project
    from trepan.tables.reading import read_table

__version__ = VERSION
__all__ = [
    "Study",
    "Trepan",
    "TrepanError",
    "TrepanRegressor",
    "load_tree",
    "open_model",
    "open_project",
    "read_table",
]

_HOMES = {
    "Study": "study.study",
    "Trepan": "estimator",
    "TrepanError": "errors",
    "TrepanRegressor": "estimator",
    "load_tree": "export.loading",
    "open_model": "models.opening",
    "open_project": "study.study",
    "read_table": "tables.reading",
}
__getattr__ = on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
