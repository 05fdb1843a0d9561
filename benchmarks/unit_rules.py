"""How faithful and how short the units' rules and their chain are, on the default network.

Usage: python benchmarks/unit_rules.py FOLDER [NAME]...

A name is a sample, or a CSV file in FOLDER with the label `class`. `wide` times a network with
two layers of 2,000 units on 60 columns instead. All times are CPU times.
"""

import sys
from itertools import pairwise
from pathlib import Path
from statistics import median
from time import process_time

import numpy as np
import pandas as pd

from trepan.evaluation.shares import Share, percent
from trepan.models.network_settings import NetworkSettings
from trepan.models.weights import Layer
from trepan.network.network import Activation, ColumnEffect, Network, Span, deciding_by
from trepan.network.units.chain import chain_of
from trepan.network.units.forward_pass import run_forward
from trepan.network.units.layout import layout_of
from trepan.network.units.rules import rules_of_unit
from trepan.progress import unwatched
from trepan.samples import SAMPLE_NAMES
from trepan.study.model import train
from trepan.study.table import read_sample, read_table
from trepan.study.target import Target
from trepan_gui.features.network.weights import network_for

Case = tuple[Network, pd.DataFrame, pd.DataFrame]


def trained(folder: Path, name: str) -> Case:
    if name in SAMPLE_NAMES:
        table = read_sample(name, unwatched)
    else:
        table = read_table(folder / f"{name}.csv", {}, unwatched)
    table, model = train(table, table.own_label or "class", NetworkSettings(), Target(), unwatched)
    network = network_for(table, model, unwatched)
    return network, table.frame.iloc[table.used], table.held_back_rows()


def wide() -> Case:
    random, width = np.random.default_rng(0), 2_000
    rows = pd.DataFrame(random.normal(size=(4_000, 60))).add_prefix("x")
    spans = (Span(-5, 5, False, np.zeros(width), random.normal(size=width)) for _ in rows)
    inputs = tuple(
        ColumnEffect(c, (), np.zeros((0, width)), s) for c, s in zip(rows, spans, strict=True)
    )
    later = tuple(Layer(random.normal(size=(width, n)), np.zeros(n)) for n in (width, 1))
    network = Network(inputs, np.zeros(width), later, Activation.TANH, deciding_by(1), (0, 1))
    return network, rows[:3_000], rows[3_000:]


def figure(share: Share) -> str:
    return f"{percent(share.value)} ({share.interval_text})"


def measure(name: str, case: Case) -> None:
    ticks = [process_time()]

    def tick(activity: str = "", share: float | None = None) -> None:
        ticks.append(process_time())

    forward = run_forward(*case, tick)
    layout = layout_of(forward, tick)
    studied = process_time()
    chain = chain_of(forward, tick)
    chained = process_time()
    print(
        f"{name}: {chain.fidelity.total:,} held-back rows; chain {figure(chain.fidelity)}, "
        f"baseline {figure(chain.baseline)}, {chain.size} conditions, {len(chain.units)} units, "
        f"{chained - studied:.1f} s; layout {studied - ticks[0]:.1f} s"
    )
    for number, layer in enumerate(layout.layers[:-1], 1):
        leading, started = sorted(layer, key=lambda each: -each.importance)[:8], process_time()
        found = [rules_of_unit(forward, each.unit, tick) for each in leading]
        commoner = median(max(r.is_on.value, 1 - r.is_on.value) for r in found)
        print(
            f"  layer {number}, medians of its 8 leading units: commoner state {commoner:.1%}; "
            f"M-of-N {median(r.m_of_n_matches.value for r in found):.1%} "
            f"with {median(len(r.m_of_n.terms) for r in found):g} conditions; "
            f"plain {median(r.plain_matches.value for r in found):.1%} "
            f"with {median(len(r.plain) for r in found):g} rules; "
            f"{(process_time() - started) / len(found):.2f} s a unit"
        )
    print(f"  longest wait for Cancel: {max(b - a for a, b in pairwise(ticks)):.2f} s", flush=True)


if __name__ == "__main__":
    for each in sys.argv[2:] or ["voting", "heart", "loans", "iris"]:
        measure(each, wide() if each == "wide" else trained(Path(sys.argv[1]), each))
