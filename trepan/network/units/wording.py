"""How units' rules read."""

from collections.abc import Sequence
from itertools import islice

from trepan.network.units.results import CountRule, Term, UnitIs
from trepan.network.units.ways import least_ways
from trepan.tree.names import Names
from trepan.wording import counted


def term_text(term: Term, names: Names) -> str:
    if isinstance(term, UnitIs):
        return f"{term.unit.name} is {'on' if term.on else 'off'}"
    return term.text(names.of_column(term.column))


def all_text(terms: Sequence[Term], names: Names) -> str:
    texts = [term_text(term, names) for term in terms]
    return " and ".join(_enclosed(texts) if len(texts) > 1 else texts) or "always"


def count_lines(rule: CountRule, names: Names) -> list[str]:
    """One line where counts alone say it. Otherwise the points needed, and a line a cluster."""
    if not rule.clusters:
        return ["never" if rule.needed else "always"]
    texts = [[term_text(term, names) for term in cluster.terms] for cluster in rule.clusters]
    sizes = [(cluster.points, len(cluster.terms)) for cluster in rule.clusters]
    ways = list(islice(least_ways(sizes, rule.needed - 1), len(sizes) + 1))
    used = [at for way in ways for at, _ in way]
    if len(used) == len(set(used)):
        parts = [[part for at, m in way for part in _counts(m, texts[at])] for way in ways]
        if len(rule.terms) == 1:
            return texts[0]
        either = [" and ".join(each) for each in parts]
        if len(parts) > 1:
            either = [f"({t})" if len(p) > 1 else t for t, p in zip(either, parts, strict=True)]
        return [" or ".join(either)]
    return [
        f"at least {counted(rule.needed, 'point')}, with",
        *(
            f"{counted(cluster.points, 'point')} for {'each of ' * (len(each) > 1)}"
            f"({'; '.join(each)})"
            for cluster, each in zip(rule.clusters, texts, strict=True)
        ),
    ]


def count_text(rule: CountRule, names: Names) -> str:
    head, *clusters = count_lines(rule, names)
    return f"{head} {', '.join(clusters)}" if clusters else head


def _counts(m: int, texts: list[str]) -> list[str]:
    if m == len(texts):
        return _enclosed(texts)
    return [f"{'any' if m == 1 else f'at least {m}'} of ({'; '.join(texts)})"]


def _enclosed(texts: list[str]) -> list[str]:
    # "a or b and c" can be read in two ways.
    return [f"({text})" if " or " in text or " and " in text else text for text in texts]
