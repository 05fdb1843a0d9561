"""Automata of the Tomita languages and of a table of series, and rules for numbers in words."""

import argparse
import random
from pathlib import Path
from time import perf_counter

from trepan.progress import unwatched
from trepan.sequences import PairRules, RecurrentNetwork, extract_automaton
from trepan.sequences.extraction_report import AUTOMATON, BASELINE, NETWORK
from trepan.sequences.measuring import ExtractionOptions, report_on
from trepan.sequences.reading import TextTable
from trepan.sequences.samples import TOMITA, binary_strings, in_roman, in_words


def tomita() -> None:
    strings, longer, exact, seconds = binary_strings(10), binary_strings(14), 0, []
    for accepts, states in zip(TOMITA.values(), (2, 3, 5, 4, 4, 3, 5), strict=True):
        wanted = [bool(accepts(each)) for each in longer]
        for seed in range(3):
            started = perf_counter()
            network = RecurrentNetwork(random_state=seed).fit(strings, wanted[: len(strings)])
            found = extract_automaton(network, strings)
            seconds.append(perf_counter() - started)
            exact += found.n_states == states and found.predict(longer).tolist() == wanted
    print(f"Tomita: {exact} of 21 exact, in {min(seconds):.1f} to {max(seconds):.1f} s each")


def series(path: Path) -> None:
    table = TextTable.read(path, None, None, unwatched)
    order, *columns = table.columns
    for name in columns:
        found = report_on(table, {"series": name, "order": order}, ExtractionOptions(), unwatched)
        figures = (found.figures[each].text for each in (NETWORK, AUTOMATON, BASELINE))
        print(name, found.figures[NETWORK].total, *figures, found.automaton.n_states, sep=" | ")


def pairs() -> None:
    for spell in (str, in_roman):
        every = {spell(n): in_words(n) for n in range(1, 1501)}
        rules, right, wrong = PairRules().fit(every), [], 0
        for seed in range(30):
            gone = set(random.Random(seed).sample(list(every), 150))
            partial = PairRules().fit(pair for pair in every.items() if pair[0] not in gone)
            right.append(sum(partial.translate(each) == every[each] for each in gone))
            wrong += sum(partial.translate(each) not in (None, every[each]) for each in gone)
        print(
            f"{spell.__name__}: {len(rules.rules_)} rules, exact: {dict(rules.generate()) == every}"
        )
        print(f"  Of 150 left out: {min(right)} to {max(right)} right, and {wrong} wrong in all")
    for count in (10_000, 100_000):
        many, seconds = [(str(n), in_words(n)) for n in range(1, count + 1)], []
        for _ in range(3):
            started = perf_counter()
            PairRules().fit(many)
            seconds.append(perf_counter() - started)
        print(f"{count:,} pairs: {sorted(seconds)[1]:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rates", type=Path, help="a table of dates, and then the series")
    series(parser.parse_args().rates)
    tomita()
    pairs()
