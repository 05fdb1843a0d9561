"""The units' rules and the chained rule set as text and `Chart`s, for the window and the report."""

from collections.abc import Sequence
from itertools import islice

from trepan.charts import MOST_LISTED, Chart, Listing
from trepan.evaluation.shares import Share, percent, share_text
from trepan.network.units.chain import MOST_TRIED
from trepan.network.units.results import Chain, CountRule, Term, UnitIs, UnitRules
from trepan.network.units.threshold import least_quotas
from trepan.tree.names import Names
from trepan.wording import counted

_UNMEASURED = "There are no held-back rows to measure this on."


def term_text(term: Term, names: Names) -> str:
    """Return one condition in words."""
    if isinstance(term, UnitIs):
        return f"{term.unit.name} is {'on' if term.on else 'off'}"
    return term.text(names.of_column(term.column))


def all_text(terms: Sequence[Term], names: Names) -> str:
    """Return conditions that must all hold, joined by "and"."""
    texts = [term_text(term, names) for term in terms]
    return " and ".join(_enclosed(texts) if len(texts) > 1 else texts) or "always"


def count_lines(rule: CountRule, names: Names) -> list[str]:
    """Return an M-of-N rule as one line of counts, or else as points with a line a cluster."""
    if not rule.clusters:
        return ["never" if rule.needed else "always"]
    texts = [[term_text(term, names) for term in cluster.terms] for cluster in rule.clusters]
    sizes = [(cluster.points, len(cluster.terms)) for cluster in rule.clusters]
    quotas = list(islice(least_quotas(sizes, rule.needed - 1), len(sizes) + 1))
    used = [at for quota in quotas for at, _ in quota]
    if len(used) == len(set(used)):
        parts = [[part for at, m in quota for part in _counts(m, texts[at])] for quota in quotas]
        if len(rule.terms) == 1:
            return texts[0]
        either = [" and ".join(each) for each in parts]
        if len(parts) > 1:
            either = [f"({t})" if len(p) > 1 else t for t, p in zip(either, parts, strict=True)]
        return [" or ".join(either)]
    return [
        f"at least {counted(rule.needed, 'point')}, with",
        *(
            f"{counted(cluster.points, 'point')} for {'each of ' if each[1:] else ''}"
            f"({'; '.join(each)})"
            for cluster, each in zip(rule.clusters, texts, strict=True)
        ),
    ]


def count_text(rule: CountRule, names: Names) -> str:
    """Return an M-of-N rule on one line."""
    head, *clusters = count_lines(rule, names)
    return f"{head} {', '.join(clusters)}" if clusters else head


def _counts(m: int, texts: list[str]) -> list[str]:
    if m == len(texts):
        return _enclosed(texts)
    return [f"{'any' if m == 1 else f'at least {m}'} of ({'; '.join(texts)})"]


def _enclosed(texts: list[str]) -> list[str]:
    # "a or b and c" can be read in two ways.
    return [f"({text})" if " or " in text or " and " in text else text for text in texts]


def unit_chart(rules: UnitRules, names: Names) -> Chart:
    """Return one unit's rules, with how well each matches it."""
    name = rules.unit.name
    rows = [
        (
            "Checklist",
            count_text(rules.m_of_n, names),
            _measure_cell("Matches on", rules.m_of_n_matches),
        )
    ]
    rows += [
        (
            f"Rule {number}",
            all_text(rule.terms, names),
            _measure_cell("On in", rule.is_on, " that meet it"),
        )
        for number, rule in enumerate(rules.plain, 1)
    ]
    speaks = "" if rules.stands_for is None else f' (for "{names.of_class(rules.stands_for)}")'
    return Chart(
        f"Rules for {name}{speaks}",
        _unit_sentence(rules),
        "",
        listing=Listing(("Form", f"{name.capitalize()} is on if", "Held-back rows"), tuple(rows)),
    )


def chain_chart(chain: Chain, names: Names) -> Chart:
    """Return the chained rule set, with how well it agrees with the model."""
    rows = [
        (
            f"{each.unit.name.capitalize()} is on",
            count_text(each.rule, names),
            _measure_cell("Matches the unit on", each.matches),
        )
        for each in chain.units
    ]
    for place, each in enumerate(chain.classes):
        text = count_text(each.rule, names)
        if place:
            text = f"otherwise, {text}" if each.rule.clusters else "otherwise"
        agrees = _measure_cell("Agrees on", each.agrees, " that it decides")
        rows.append((f'Class "{names.of_class(each.label)}"', text, agrees))
    sentence = _chain_sentence(chain, names)
    if len(rows) > MOST_LISTED:
        sentence += f" Only the last {MOST_LISTED} of its {len(rows):,} rules are listed."
    listing = Listing(("Conclusion", "If", "Held-back rows"), tuple(rows[-MOST_LISTED:]))
    return Chart("The chained rule set", sentence, "", listing=listing)


def _unit_sentence(rules: UnitRules) -> str:
    said = [_UNMEASURED]
    if rules.is_on.total:
        said = [
            f"{rules.unit.name.capitalize()} is on in {share_text(rules.is_on, 'held-back row')}."
        ]
        said.append(f"Its checklist rule matches it on {_figure(rules.m_of_n_matches)}.")
        if rules.plain:
            which = "Its plain rule matches"
            if len(rules.plain) > 1:
                which = f"Together, its {len(rules.plain)} plain rules match"
            said.append(f"{which} it on {_figure(rules.plain_matches)}.")
    if not rules.plain:
        said.append("No short plain rule was found that turns it on.")
    if rules.is_cut:
        said.append(f"The list stops at {counted(len(rules.plain), 'plain rule')}: there are more.")
    if rules.unit.is_output:
        said.append("An output is on where its sum exceeds 0, which need not decide the class.")
    return " ".join([*said, "The rules are approximate, not proved."])


def _chain_sentence(chain: Chain, names: Names) -> str:
    said = [_UNMEASURED]
    if chain.fidelity.total:
        said = [
            f"Agrees with the model on {share_text(chain.fidelity, 'held-back row')}.",
            f'Always "{names.of_class(chain.commonest)}": {_figure(chain.baseline)}.',
        ]
        if chain.fidelity.count <= chain.baseline.count:
            said.append("So these rules do no better than that one answer.")
    size = f"It has {counted(chain.size, 'condition')}"
    if chain.hidden_units:
        hidden = counted(chain.hidden_units, "hidden unit")
        said.append(f"{size}, and keeps {len(chain.units):,} of the network's {hidden}.")
        said.append("It takes each unit as only on or off, which is an approximation.")
    else:
        said.append(f"{size}. The model has no hidden units, so they are on the columns.")
    if chain.classes_left_out:
        said.append(f"It has no rule for {chain.classes_left_out:,} of the model's classes.")
    if chain.is_cut:
        said.append(f"Only the {MOST_TRIED} most important units of each layer were tried.")
    return " ".join(said)


def _figure(share: Share, which: str = "") -> str:
    return f"{percent(share.value)} of {share.total:,}{which} ({share.interval_text})"


def _measure_cell(lead: str, share: Share, which: str = "") -> str:
    return f"{lead} {_figure(share, which)}" if share.total else "None to measure it on"
