"""The user's choice of what to explain, and the reading of typed cut-offs."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from trepan.errors import TrepanError
from trepan.wording import excerpt

LAST_CLASS = -1

# Nobody writes "150,000" for 150, but "1,500" may be either.
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,000|(,\d{3})+\.\d+|(,\d{3}){2,})")
_DOTTED_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}((\.\d{3})+,\d+|(\.\d{3}){2,})")
_AMBIGUOUS = re.compile(r"-?[1-9]\d{0,2}(,\d{3}|\.000)")
# Such as "8 20", "150000 300000" or "150000,300000". A space may only part thousands.
_SEVERAL = re.compile(r"\d\s+[$€£]?(\d{1,2}|\d{4,})\b|\d{4}\s+[$€£]?\d|\d{4},\d{4}")
ONE_BY_ONE = "Give one such as 0.08, 8% or 150000, and each of several by itself."


@dataclass(frozen=True)
class Target:
    """What the tree is to explain: the model's own answer, a probability, or bands of either."""

    names: tuple[str, ...] = ()
    """The user's name for each class, or none."""
    edges: tuple[float, ...] = ()
    """The cut-offs on a probability or on the model's number. With none, nothing is cut."""
    scored: int = 0
    """The position of the class whose probability is meant, and 0 for the model's own number. It
    is `LAST_CLASS` only until a model has taken the target up."""
    probability: bool = False
    """Whether that probability is explained as a number."""
    typed: tuple[object, ...] = field(default=(), compare=False)
    """The cut-offs as they were given, until a model's numbers have shown how to read them."""

    @staticmethod
    def asked_for(cut_offs: object, probability: bool = False) -> Target:
        """Return the target for the last class or the model's number, before the model is known.

        The cut-offs are None, one, or several in any order, each as `cut_off_from` takes it.
        """
        is_several = isinstance(cut_offs, Iterable) and not isinstance(cut_offs, str)
        given: Any = cut_offs if is_several else () if cut_offs is None else [cut_offs]
        typed = tuple(given)
        edges = tuple(sorted({_readings(each, ONE_BY_ONE)[0] for each in typed}))
        if edges and probability:
            raise TrepanError(
                "A probability is explained either as a number or at cut-offs. Ask for one of them."
            )
        scored = LAST_CLASS if edges or probability else 0
        return Target((), edges, scored, bool(probability), typed)


def cut_off_from(given: object, way_out: str = ONE_BY_ONE, among: Any = ()) -> float:
    """Return a cut-off from a number, or from text such as "0,08", "8%" or "$150,000".

    `way_out` ends the refusal of anything that is not one number. Of the two readings of
    "1,500", just one must lie within the range of the numbers `among`.
    """
    readings = _readings(given, way_out)
    fitting = [each for each in readings if len(among) and min(among) <= each <= max(among)]
    first, *others = fitting or readings
    if others:
        raise TrepanError(
            f"The cut-off {excerpt(given)} could be {first:g} or {others[0]:g}. Write one of those."
        )
    return first


def _readings(given: object, way_out: str) -> list[float]:
    text = re.sub(r"[\s'’$€£]", "", str(given)).replace("−", "-")
    digits = text.removesuffix("%")
    if _THOUSANDS.fullmatch(digits):
        digits = digits.replace(",", "")
    elif _DOTTED_THOUSANDS.fullmatch(digits):
        digits = digits.replace(".", "")
    elif isinstance(given, str) and _AMBIGUOUS.fullmatch(digits):
        return [cut_off_from(re.sub(r"[,.](\d+)", form, text)) for form in (r"\1", r".\g<1>0")]
    try:
        number = float(digits.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or _SEVERAL.search(str(given)):
        raise TrepanError(f"A cut-off is a number, not {excerpt(given)}. {way_out}")
    return [float(f"{number / 100 if text.endswith('%') else number:.15g}") + 0.0]
