"""Whether a lead on the held-back rows is larger than noise, by a paired test."""

from collections.abc import Iterable, Mapping, Sequence

from scipy.stats import binom

from trepan.evaluation.shares import percent
from trepan.explain.charts.bars import capitalised
from trepan.explain.results.wording import points
from trepan.readable.results import NOISE_LEVEL, Entry, PairedTest, Verdict, Who
from trepan.wording import counted


def paired_tests(first: Entry, rivals: Sequence[Entry]) -> dict[Who, PairedTest]:
    """Each readable rival is one more chance to get ahead, which the p of one ahead allows for."""
    readable, tests = sum(rival.who.is_readable for rival in rivals), {}
    for rival in rivals:
        won, lost = int((first.right & ~rival.right).sum()), int((rival.right & ~first.right).sum())
        chances = readable if rival.who.is_readable and lost > won else 1
        p = 2 * float(binom.cdf(min(won, lost), won + lost, 0.5)) * chances
        tests[rival.who] = PairedTest(rival.who, won, lost, min(1.0, p))
    return tests


def verdict(first: Entry, gaps: Mapping[Who, PairedTest]) -> Verdict:
    """For the model or its tree, against the readable ones."""
    tests = [test for test in gaps.values() if test.rival.is_readable]
    best = min(tests, key=lambda test: (test.lead, test.p if test.lead < 0 else -test.p))
    name, total = first.who.in_sentence, len(first.right)
    subject, rival = capitalised(name), f"the best readable classifier, {best.rival.in_sentence},"
    rows = counted(total, "held-back row")
    doing = "is correct" if first.who is Who.MODEL else "agrees with the model"
    if best.lead == 0:
        return Verdict(
            best.rival,
            f"A readable classifier does as well as {name} on these rows",
            f"{subject} {doing} on just as many of the {rows} as {rival} so it "
            "shows no lead, though more rows could show a difference.",
        )
    test, gap = _deciding(best, tests), abs(best.lead) / total
    size = points(gap) if gap >= 0.0005 else "under 0.1 points"
    how = _p_text(test.p)
    if best.lead > 0:
        leads = f"{subject} leads the best readable classifier by {size}"
        which = "that lead" if test is best else f"its lead over {test.rival.in_sentence}"
    else:
        leads = f"A readable classifier leads {name} by {size}"
        which = "that gap" if test is best else f"its gap to {test.rival.in_sentence}"
        how += f", allowing for picking the best of {len(tests)}"
    opening = (
        f"{subject} {doing} on {abs(best.lead):,} {'more' if best.lead > 0 else 'fewer'} of the "
        f"{rows} than {rival}"
    )
    if test.is_beyond_noise:
        noise = "more than noise" if test is best else "and another by more than noise"
        ending = f"and {which} is larger than noise (paired test, {how})."
    else:
        noise = "which could be noise" if test is best else "but one lead could be noise"
        ending = (
            f"but {which} could be noise (paired test, {how}), which does not show that they are "
            "equally good."
        )
    return Verdict(best.rival, f"{leads}, {noise}", f"{opening} {ending}")


def untested(readable: Sequence[Entry]) -> Verdict:
    """For fidelity while the model has no tree to set against them."""
    best = max(readable, key=lambda each: each.share.count)
    share = best.share
    return Verdict(
        best.who,
        f"The best readable classifier agrees with the model on {percent(share.value)} "
        f"({share.interval_text})",
        f"{capitalised(best.who.in_sentence)} gives the model's answer on {share.count:,} of the "
        f"{counted(share.total, 'held-back row')}. The model's tree takes no part.",
    )


def _deciding(best: PairedTest, tests: Iterable[PairedTest]) -> PairedTest:
    """A lead must hold against every rival, but one rival that is clearly ahead is enough."""
    if best.lead > 0:
        test = max(tests, key=lambda test: test.p)
    else:
        test = min((test for test in tests if test.lead < 0), key=lambda test: test.p)
    return best if test.is_beyond_noise == best.is_beyond_noise else test


def _p_text(p: float) -> str:
    if p < 0.001:
        return "p < 0.001"
    # Never rounded up to the level that it falls short of.
    return f"p = {min(p, NOISE_LEVEL - 0.001):.3f}" if p < NOISE_LEVEL else f"p = {p:.2f}"
