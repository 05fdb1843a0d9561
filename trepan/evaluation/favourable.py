"""Telling from their names which classes a person would want. In any doubt, it does not tell."""

import re
from collections.abc import Mapping

from trepan.tree.conditions import Value

_WANTED = re.compile(
    r"\b(approv(e|ed|al)|accept(ed)?|grant(ed)?|good|safe|(re)?paid|pass(ed)?|hired?|admit(ted)?"
    r"|eligible|creditworthy|surviv(ed|al)|benign|healthy|low risk|risk low)\b"
)
_UNWANTED = re.compile(
    r"\b(declined?|reject(ed)?|den(y|ied)|refused?|bad|risky|default(ed|er)?|delinquent|late"
    r"|fraud(ulent)?|fail(ed)?|charged? off|died|death|disease|malignant|high risk|risk high)\b"
)
_NOT = re.compile(r"\b(not?|non|never|without|free)\b")
_FLAGS = {"yes": True, "y": True, "true": True, "no": False, "n": False, "false": False}


def favourable_classes(names: Mapping[Value, str], column: str = "") -> dict[Value, bool]:
    """Return whether each class is favourable, for those whose name or `column`'s name tells."""
    # Beside a 2, a 1 may mean either.
    flags = _FLAGS | ({"0": False, "1": True} if set(names.values()) == {"0", "1"} else {})
    found = {}
    for value, name in names.items():
        if (is_set := flags.get(name.lower())) is not None:
            sense = _sense(column)
            sense = None if sense is None else sense == is_set
        else:
            sense = _sense(f"{name} risk" if column.lower().endswith("risk") else name)
        if sense is not None:
            found[value] = sense
    if len(names) == 2 and len(found) == 1:
        return dict.fromkeys(names, not any(found.values())) | found
    return {} if len(names) == 2 and len(set(found.values())) == 1 else found


def _sense(name: str) -> bool | None:
    words = " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    is_wanted, is_unwanted = (bool(each.search(words)) for each in (_WANTED, _UNWANTED))
    return None if is_wanted == is_unwanted else is_wanted != bool(_NOT.search(words))
