"""Whether a lead on the held-back rows is larger than noise, by a paired test."""

from collections.abc import Sequence
from dataclasses import replace

from scipy.stats import binom

from trepan.explain.charts.bars import capitalised
from trepan.readable.results import NOISE_LEVEL, Entry, PairedTest, Who
from trepan.wording import counted


def paired_test(first: Entry, rival: Entry) -> PairedTest:
    ahead, behind = int((first.right & ~rival.right).sum()), int((rival.right & ~first.right).sum())
    p = min(1.0, 2 * float(binom.cdf(min(ahead, behind), ahead + behind, 0.5)))
    return PairedTest(rival.who, ahead, behind, p)


def verdict(first: Entry, rivals: Sequence[Entry]) -> tuple[PairedTest, str]:
    """The deciding test and the sentence, for the model or its tree against the readable ones.

    A lead must hold against every rival, which needs no correction. But the best of several
    rivals has had several chances to get ahead, so its p is multiplied by their number.
    """
    tests = [paired_test(first, rival) for rival in rivals]
    best = min(tests, key=lambda test: (test.only_first - test.only_rival, -test.p))
    lead, total = best.only_first - best.only_rival, len(first.right)
    subject = capitalised(first.who.in_sentence)
    rival = f"the best readable classifier, {best.rival.in_sentence},"
    doing = "is correct" if first.who is Who.MODEL else "agrees with the model"
    if lead == 0:
        return best, (
            f"{subject} {doing} on just as many of the {total:,} held-back rows as {rival} so it "
            "shows no lead, though more rows could show a difference."
        )
    opening = (
        f"{subject} {doing} on {abs(lead):,} {'more' if lead > 0 else 'fewer'} of the "
        f"{counted(total, 'held-back row')} than {rival}"
    )
    if lead < 0:
        test = replace(best, p=min(1.0, best.p * len(rivals)))
        noun, how = "gap", f"{_p_text(test.p)}, allowing for picking the best of {len(rivals)}"
    else:
        hardest = max(tests, key=lambda test: test.p)
        test = hardest if best.p < NOISE_LEVEL <= hardest.p else best
        noun, how = "lead", _p_text(test.p)
    if test.p < NOISE_LEVEL:
        return test, f"{opening} and that {noun} is larger than noise (paired test, {how})."
    which = (
        f"that {noun}" if test.rival is best.rival else f"its lead over {test.rival.in_sentence}"
    )
    return test, (
        f"{opening} but {which} could be noise (paired test, {how}), which does not show that "
        "they are equally good."
    )


def _p_text(p: float) -> str:
    if p < 0.001:
        return "p < 0.001"
    # Never rounded up to the level that it falls short of.
    return f"p = {min(p, NOISE_LEVEL - 0.001):.3f}" if p < NOISE_LEVEL else f"p = {p:.2f}"
