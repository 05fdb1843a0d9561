"""The .trepan format: what it keeps, and what it refuses."""

import dataclasses
import errno
import io
import json
import os
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.project.comparing import all_in
from trepan import TrepanError
from trepan.charts import Bar, Chart, Curves, Graph, GraphNode, Listing
from trepan.engine.settings import Settings
from trepan.evaluation.curves import KeptPoint, KeptRun, Yardstick
from trepan.evaluation.fidelity import Accuracy, ClassFidelity, Tally
from trepan.evaluation.number_fidelity import NumberFidelity, NumberTally
from trepan.export.changes import Changes, Swap
from trepan.export.saving import write_atomically
from trepan.export.subject import Provenance
from trepan.export.tree_json import tree_from_data
from trepan.models.feeds import Codes, Feed, Fill, Indicator, Log, Scaling
from trepan.models.network_settings import NetworkSettings
from trepan.models.preparation import Preparation
from trepan.progress import Cancelled, unwatched
from trepan.study.project import archive, pointers, schema_trees
from trepan.study.project.file import project_bytes, read_project
from trepan.tables.table import ReadOptions
from trepan.tree.columns import Column, Reading
from trepan.tree.names import Quantity
from trepan.tree.nodes import Node, Scatter
from trepan.tree.snapshots import Snapshot

VERSION_1 = Path(__file__).with_name("version_1")
VERSION_2 = Path(__file__).with_name("version_2") / "listings.trepan"
VERSION_3 = Path(__file__).with_name("version_3") / "prepared.trepan"
TALLIED = ("model", "labels", "probability_sums")
NAMES = ("network.trepan", "model_file.trepan")


def parts_of(path):
    with zipfile.ZipFile(path) as parts:
        return {name: parts.read(name) for name in parts.namelist()}


@pytest.fixture
def rewritten(tmp_path):
    def rewritten(parts, method=zipfile.ZIP_STORED):
        with zipfile.ZipFile(tmp_path / "p.trepan", "w", method) as made:
            for name, content in parts.items():
                made.writestr(name, content)
        return tmp_path / "p.trepan"

    return rewritten


def test_what_is_read_is_written_again_whole():
    project = read_project(VERSION_3)
    before, after = parts_of(VERSION_3), parts_of(io.BytesIO(project_bytes(project, VERSION_3)))
    assert before.keys() == after.keys()
    for name, content in before.items():
        if name.endswith(".json"):
            assert_holds(json.loads(after[name]), json.loads(content))
        else:
            assert after[name] == content
    assert str(project.recipe.model.preparation).splitlines() == [
        'age: the column "age" (by name); standard: (x − 48) / 18 (scaler.json)',
        'debt: the column "debt" (by name); standard: (x − 4.5) / 3 (scaler.json)',
        'home: the column "home" (by name); owned = 0, rented = 1 (reconstructed)',
    ]


def assert_holds(new, old):
    """A later release may add keys. What these files call "recommended" is now "faithful"."""
    if isinstance(old, dict):
        if old.get("method") == "recommended":
            old = old | {"method": "faithful"}
        for key in old.keys() - {"version", "written_by"}:
            assert_holds(new[key], old[key])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == old


@pytest.mark.parametrize("path", [VERSION_2, *(VERSION_1 / name for name in NAMES)])
def test_an_earlier_version_becomes_the_present_one_and_loses_nothing(path, rewritten):
    before, after = parts_of(path), parts_of(io.BytesIO(project_bytes(read_project(path), path)))
    old, new = (json.loads(parts["project.json"]) for parts in (before, after))
    assert (old["version"], new["version"]) == (int(path.parent.name[-1]), 3)
    if path.name == "model_file.trepan":
        assert '"<risky>"' in old["run"]["provenance"]["warnings"].pop(0)
        assert new["run"]["provenance"]["warnings"].pop(0).startswith('"outcome" holds values bes')
    if (picture := old["presentation"]["picture"])["direction"] == "down":
        picture["direction"] = "best"
    assert_holds(new, old)
    assert new["inputs"]["copies_on_both_sides"] is True
    for name in (name for name in before if name.startswith("networks/")):
        read = json.loads if name.endswith(".json") else bytes
        assert_holds(read(after[name]), read(before[name]))

    timeline = read_project(rewritten(after)).run.timeline
    for place, point in enumerate((*timeline.steps, *timeline.asides)):
        old, snapshot = (json.loads(before[f"points/{place}.json"]), point.snapshot)
        assert snapshot.tree == tree_from_data(old.pop("tree"))
        assert list(snapshot.waiting) == old.pop("waiting")
        assert dict(old["held_back"].pop("leaves")) == {
            leaf: {key: [*map(list, getattr(tally, key).items())] for key in TALLIED}
            for leaf, tally in point.fidelity.leaves.items()
        }
        assert_holds(json.loads(after[f"points/{place}.json"]), old)


def test_an_absent_setting_takes_its_methods_value_and_an_unknown_key_is_refused(rewritten):
    parts = parts_of(VERSION_1 / "model_file.trepan")
    data = json.loads(parts["project.json"])
    del data["run"]["settings"]["max_internal_nodes"], data["presentation"]["picture"]
    project = read_project(rewritten(parts | {"project.json": json.dumps(data)}))
    assert project.run.timeline.run.settings.max_internal_nodes == 31
    data["run"]["inputs"]["table"]["sheet"] = "a"
    with pytest.raises(TrepanError, match=r"at run\.inputs\.table: .* unknown field `sheet`"):
        read_project(rewritten(parts | {"project.json": json.dumps(data)}))


def test_a_cancelled_save_leaves_no_zip_for_the_collector_to_close():
    def impatient(activity, share_done):
        if share_done is not None:
            raise Cancelled

    with pytest.raises(Cancelled) as caught:
        project_bytes(read_project(VERSION_3), VERSION_3, impatient)
    [packer] = {entry.locals["packer"] for entry in caught.traceback if "packer" in entry.locals}
    with pytest.raises(ValueError, match="already closed"):
        packer.add("more", b"")


def test_a_node_is_stored_once_and_shared_again_when_read(rewritten):
    path = VERSION_1 / "network.trepan"
    parts = parts_of(io.BytesIO(project_bytes(read_project(path), path)))
    steps = read_project(rewritten(parts)).run.timeline.steps
    stored = [json.loads(parts[f"points/{place}.json"]) for place in range(3)]
    assert [len(point["nodes"]) for point in stored] == [1, 3, 3]
    before, after = (step.snapshot.tree.nodes for step in steps[1:3])
    assert sum(after[number] is node for number, node in before.items()) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"yes": 1}, "node 1 has two parents"),
        ({"no": 99}, "node 99 is missing"),
        ({"class": "other"}, "node 1 names an unknown class"),
        ({"real_counts": []}, "the root counts no row"),
        ({"test": None}, r"at nodes\[0\]: is neither a test"),
        (
            {"test": {"m": 1, "conditions": [{"column": "home", "comparison": ">", "value": 1}]}},
            "node 1 has a test that fits no column",
        ),
    ],
)
def test_a_tree_that_does_not_hold_together_is_refused_with_its_place(rewritten, change, cause):
    parts = parts_of(VERSION_3)
    point = json.loads(parts["points/1.json"])
    point["nodes"][0] |= change
    with pytest.raises(TrepanError, match=rf"is damaged: points/1\.json.*{cause}"):
        read_project(rewritten(parts | {"points/1.json": json.dumps(point)}))


@pytest.mark.parametrize("limit", ["MOST_NODES_IN_ALL", "MOST_NODES", "MOST_DEPTH"])
def test_trees_past_a_limit_are_refused(monkeypatch, limit):
    monkeypatch.setattr(schema_trees, limit, 1)
    with pytest.raises(TrepanError, match="more than 1 "):
        read_project(VERSION_1 / "network.trepan")


def test_no_value_has_gained_a_field_that_a_project_would_lose():
    """Give the new field a place and a default in the schema, and then correct the count."""
    stored = {Settings: 21, NetworkSettings: 5, ReadOptions: 8, Snapshot: 15, Provenance: 22}
    stored |= {Changes: 8, Swap: 7}
    stored |= {ClassFidelity: 5, Tally: 4, Accuracy: 3, KeptRun: 6, KeptPoint: 6, Yardstick: 7}
    stored |= {
        Chart: 13,
        Graph: 3,
        GraphNode: 4,
        Bar: 6,
        Curves: 4,
        Listing: 2,
        Column: 5,
        Reading: 12,
    }
    stored |= {Node: 9, Scatter: 3, NumberFidelity: 4, NumberTally: 6, Quantity: 5}
    stored |= {Preparation: 11, Feed: 12, Fill: 4, Codes: 5, Indicator: 3, Log: 2, Scaling: 6}
    assert {kind: len(dataclasses.fields(kind)) for kind in stored} == stored


def test_a_file_that_is_cut_or_has_a_wrong_byte_is_refused_or_reads_the_same(tmp_path):
    whole, path = (VERSION_1 / "model_file.trepan").read_bytes(), tmp_path / "p.trepan"
    for length in range(0, len(whole), 97):
        path.write_bytes(whole[:length])
        with pytest.raises(TrepanError, match="is cut short"):
            read_project(path)
    path.write_bytes(whole)
    expected = read_project(path)
    for place in (*range(0, len(whole), 53), *range(len(whole) - 150, len(whole))):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        try:
            found = read_project(path)
        except TrepanError:
            continue
        assert all_in(found) == all_in(expected)


def places_in(data):
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield data, key
            yield from places_in(data[key])


@pytest.mark.parametrize("path", [*(VERSION_1 / name for name in NAMES), VERSION_2, VERSION_3])
def test_a_wrong_value_anywhere_gets_a_sentence_and_no_fault(path, rewritten):
    parts, chance, refusals = parts_of(path), random.Random(0), []
    texts = [part for part in parts if part.endswith(".json")]
    for _ in range(150):
        part = chance.choice([*texts, *["project.json"] * 5])
        data = json.loads(parts[part])
        holder, key = chance.choice(list(places_in(data)))
        holder[key] = chance.choice([None, -1, 10**400, float("nan"), "\0", [], [[]], {}, True])
        try:
            read_project(rewritten(parts | {part: json.dumps(data)}))
        except TrepanError as error:
            refusals.append(str(error))
    assert len(refusals) > 100
    assert all(sentence.startswith("p.trepan ") for sentence in refusals)


@pytest.mark.parametrize(
    ("part", "content", "cause"),
    [
        ("project.json", '{"format": "trepan-project", "version": 4}', "by a newer Trepan"),
        ("project.json", "{}", "is not a Trepan project"),
        ("points/1.json", lambda: "[" * 100_000, r"points/1\.json is not JSON"),
        ("points/1.json", lambda: " " * 20_000_001, "unpacks to more than 20 MB"),
        ("networks/0/biases-0.f64", "12345678", "has 8 bytes, and needs 48"),
    ],
)
def test_refusals_name_their_cause(rewritten, part, content, cause):
    parts = parts_of(VERSION_1 / "network.trepan")
    parts[part] = content() if callable(content) else content
    with pytest.raises(TrepanError, match=cause):
        read_project(rewritten(parts, zipfile.ZIP_DEFLATED))


def test_a_project_past_the_limit_is_neither_read_nor_written(monkeypatch):
    project = read_project(path := VERSION_1 / "network.trepan")
    monkeypatch.setattr(archive, "MOST_BYTES", 20_000)
    with pytest.raises(TrepanError, match="larger than any project"):
        read_project(path)
    with pytest.raises(TrepanError, match="was not saved, since it unpacks"):
        project_bytes(project, path)


@pytest.mark.parametrize(
    "stored",
    ["//host/share/a.csv", r"\\host\share\a.csv", r"\??\UNC\host\a", "/a", "a/NUL", "com1.csv", ""],
)
def test_no_stored_path_leads_to_a_share_or_a_device(stored, monkeypatch, tmp_path):
    monkeypatch.setattr(pointers, "_ON_WINDOWS", True)
    assert pointers.followed(stored, tmp_path) is None
    assert pointers.followed("../data/a.csv", tmp_path) == tmp_path.parent / "data" / "a.csv"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Windows has no pipes among its files.")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(pipe := tmp_path / "MLmodel")
    assert [pointers.digest_at(path, unwatched) for path in (pipe, tmp_path)] == [None, None]
    with pytest.raises(TrepanError, match="is not a file"):
        read_project(pipe)


def test_a_full_disk_or_a_kill_leaves_the_earlier_project_whole(tmp_path, monkeypatch):
    (path := tmp_path / "p.trepan").write_bytes(before := (VERSION_1 / NAMES[0]).read_bytes())

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", full)
        with pytest.raises(TrepanError, match="No space left"):
            write_atomically(path, b"later")
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)

    killed = (
        "import os, sys; from trepan_gui.app.main import main;"
        "os.fsync = lambda _: os._exit(9); main(sys.argv[1:])"
    )
    done = subprocess.run(
        [sys.executable, "-c", killed, VERSION_1 / NAMES[1], "--save", path],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"XDG_STATE_HOME": str(tmp_path)},
        timeout=120,
        check=False,
    )
    assert (done.returncode, path.read_bytes()) == (9, before)
