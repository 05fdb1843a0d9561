"""How many leaves are proved, refuted and undecided, and what the searches for rules find.

Usage: python benchmarks/proofs.py TABLE.csv... [--sample NAME]... [--conditions N]
                                   [--regularisation X] [--verbose]

Each table, whose label is its last column, gets the window's default network and tree. Every
proved rule is then put to the model itself on random rows that meet it.
"""

import argparse
from collections import Counter
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
import pandas as pd

from trepan.models.network_settings import NetworkSettings
from trepan.network.prover.regions import region_of
from trepan.network.proving import prove_leaf
from trepan.network.results import Outcome, SearchLimits
from trepan.network.rule_search import narrower_rule, valid_rules
from trepan.progress import unwatched
from trepan.study import growth
from trepan.study.inputs import Choices, Inputs
from trepan.study.model import train
from trepan.study.table import read_sample, read_table
from trepan.study.target import Target
from trepan.tree.names import Names
from trepan.tree.rules import all_of, path_of, rule_for, rule_of, rule_text
from trepan_gui.features.network.weights import network_for

RANDOM_ROWS = 50_000


class Case:
    def __init__(self, table, conditions, regularisation, verbose):
        label = table.own_label or table.frame.columns[-1]
        table, model = train(
            table, label, NetworkSettings(regularisation=regularisation), Target(), unwatched
        )
        choices = Choices({"max_feature_references": conditions} if conditions else {})
        settings = choices.settings
        timeline = growth.begin(Inputs(table, label, model), settings, None, unwatched)
        while not timeline.finished:
            timeline = timeline.with_step(growth.next_step(timeline, unwatched))
        self.table, self.tree, self.predict = (
            table,
            timeline.latest.snapshot.tree,
            model.model.predict,
        )
        self.network = network_for(table, model, unwatched)
        self.rows = {"rows": table.frame.iloc[table.used], "held_back": table.held_back_rows()}
        self.say = print if verbose else lambda *_: None
        self.rows_checked = 0

    def check(self, label, path):
        """Half of the numbers lie at the ends of their pieces, where a proof would fail first."""
        region, random = region_of(self.network, label, path), np.random.default_rng(0)
        pieces, cells, chosen = region.pieces, {}, []
        if region.is_empty:
            return
        for name, part in pieces.of_column.items():
            at = part.start + random.choice(np.flatnonzero(region.allowed[part]), RANDOM_ROWS)
            along = random.uniform(-0.5, 1.5, RANDOM_ROWS).clip(0, 1)
            low, high = pieces.low[at], pieces.high[at]
            numbers = (low + along * (high - low)).clip(low, high)
            numbers = np.where(pieces.is_whole[at], numbers.round(), numbers)
            values = np.where(pieces.is_span[at], numbers, np.array(pieces.cells, object)[at])
            cells[name] = pd.Series(values, dtype=float if pieces.is_span[at].any() else object)
            chosen.append(at)
        rows = pd.DataFrame(cells)
        rows = rows[region.holds(pieces.points_of(rows))]
        self.rows_checked += len(rows)
        if (self.predict(rows) != label).any():
            raise SystemExit(f"A false rule was proved: {path}")

    def leaves(self):
        tree, proofs, narrower, seconds = self.tree, [], [], []
        for leaf in tree.root.leaves:
            label, path = tree.classes[leaf.label], path_of(tree, leaf.id)
            proof = prove_leaf(
                self.network, tree, leaf.id, predict=self.predict, rows=self.table.frame
            )
            proofs.append(proof)
            self.say(f"  {rule_text(rule_for(tree, leaf.id), Names())} → {label}")
            self.say(f"    {proof.outcome} in {proof.seconds:.2f} s {proof.method or ''}")
            if proof.outcome is Outcome.PROVED:
                self.check(label, path)
                continue
            started = perf_counter()
            rule = narrower_rule(self.network, tree, leaf.id, **self.rows)
            seconds.append(perf_counter() - started)
            if rule:
                narrower.append(rule)
                self.check(label, (*path, *all_of(rule.conditions)))
                added = rule_text(rule_of(rule.conditions), Names())
                self.say(f"    {seconds[-1]:.1f} s, {rule.coverage}: and {added}")
        counts = Counter(proof.outcome for proof in proofs)
        real = sum(bool(p.counterexample and p.counterexample.is_real) for p in proofs)
        print(
            f"{self.table.name}: {tree.size} conditions, {len(proofs)} leaves:",
            ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome),
            f"({real} by a real row) in {sum(proof.seconds for proof in proofs):.2f} s,",
            f"the slowest {max(proof.seconds for proof in proofs):.2f} s",
        )
        if narrower:
            print(
                f"  narrower rules for {len(narrower)} of {len(seconds)} in {sum(seconds):.1f} s,",
                f"adding a median of {median(len(r.conditions) for r in narrower)} conditions",
                f"and covering {sum(rule.coverage.count for rule in narrower)}",
                f"of {len(self.rows['held_back'])} held-back rows",
            )

    def searches(self):
        for label in self.network.classes:
            found = valid_rules(self.network, label, **self.rows, limits=SearchLimits())
            print(
                f"  {label}: {len(found.rules)} valid rules cover {found.coverage.count} of",
                f"{found.coverage.total}; {found.ending} after {found.seconds:.1f} s,",
                f"{found.tried:,} tried, {found.undecided} undecided",
            )
            for rule in found.rules:
                self.check(label, all_of(rule.conditions))
            for rule in found.rules[:3]:
                self.say(f"    {rule.coverage}: {rule_text(rule_of(rule.conditions), Names())}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path)
    parser.add_argument("--sample", action="append", default=[])
    parser.add_argument("--conditions", type=int)
    parser.add_argument("--regularisation", type=float)
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    tables = [read_table(path, {}, unwatched) for path in arguments.tables]
    for table in tables + [read_sample(name, unwatched) for name in arguments.sample]:
        case = Case(table, arguments.conditions, arguments.regularisation, arguments.verbose)
        case.leaves()
        case.searches()
        print(f"  The model agreed on all {case.rows_checked:,} random rows within proved rules.")


if __name__ == "__main__":
    main()
