import gc
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil
import pytest

from trepan import TrepanError, open_model
from trepan.models import loading
from trepan.models.model import ModelStopped
from trepan.progress import Cancelled

TABLE = pd.DataFrame({"x": [0, 1, 2]})
FATAL_ROW = pd.DataFrame({"x": [99]})
# Backtracking that holds the interpreter's lock, so that no Python in the child can run.
STUCK = "open('stuck', 'w').close(); re.match('(a+)+$', 'a' * 99 + 'b')"
# Under a small limit of its own, so that the test is no danger to the machine.
GREEDY = "import resource as r; r.setrlimit(r.RLIMIT_DATA, (2**29, 2**29)); np.ones(2**30, 'u1')"


@pytest.fixture
def model_that(script):
    def write(on_fatal_row):
        return script(f"""
            import os, re, subprocess, sys
            import numpy as np
            def predict(frame):
                if 99 in frame["x"].to_numpy():
                    {on_fatal_row}
                return frame["x"] > 0
        """)

    return write


@pytest.fixture(autouse=True)
def no_child_is_left():
    before = set(psutil.Process().children(recursive=True))
    yield
    assert set(psutil.Process().children(recursive=True)) <= before


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_model_may_print_and_prompt(script):
    path = script("""
        import os, sys
        print("loading")
        def predict(frame):
            print("x" * 1_000_000)
            os.write(1, b"from native code\\xff")
            print("y" * 1_000_000, file=sys.stderr)
            assert sys.stdin.read() == ""
            assert "trepan" not in sys.modules
            return frame["x"] > 0
    """)
    with open_model(path, TABLE, trusted=True) as model:
        assert model.predict(TABLE).tolist() == [False, True, True]


def test_a_model_may_print_any_letter_whatever_the_code_page(model_that, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    path = model_that("print('年齢'); print('é', file=sys.stderr); os._exit(3)")
    with open_model(path, TABLE, trusted=True) as model, pytest.raises(ModelStopped) as caught:
        model.predict(FATAL_ROW)
    assert caught.value.details.split()[-2:] == ["年齢", "é"]


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has pythonw")
def test_a_model_has_a_console_to_pass_on_when_the_window_has_none(script, monkeypatch):
    monkeypatch.setattr(sys, "executable", sys.executable.replace("python.exe", "pythonw.exe"))
    path = script("""
        import ctypes
        def predict(frame):
            return [ctypes.windll.kernel32.GetConsoleCP() > 0] * len(frame)
    """)
    with open_model(path, TABLE, trusted=True) as model:
        assert model.predict(TABLE).all()


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        ("print('last words'); os.abort()", "crashed"),
        ("print('last words'); os._exit(3)", r"crashed \(exit code 3\)"),
        pytest.param(
            f"print('last words'); {GREEDY}",
            "ran out of memory",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="the limit is Linux's"),
        ),
    ],
)
def test_a_model_that_dies_costs_a_message(model_that, act, cause):
    with open_model(model_that(act), TABLE, trusted=True) as model:
        for rows in (FATAL_ROW, TABLE):
            with pytest.raises(ModelStopped, match=rf"{cause}.*[Rr]eload") as caught:
                model.predict(rows)
        assert "last words" in caught.value.details


@pytest.mark.skipif(sys.platform != "linux", reason="the limit is Linux's")
def test_a_model_cannot_take_all_of_the_memory(script):
    path = script("""
        import resource
        def predict(frame):
            return [resource.getrlimit(resource.RLIMIT_DATA)[0]] * len(frame)
    """)
    with open_model(path, TABLE, trusted=True) as model:
        assert 0 < model.predict(TABLE)[0] <= 0.75 * psutil.virtual_memory().total


def test_a_model_that_raises_stays_open(model_that):
    with open_model(model_that("sys.exit('no such customer')"), TABLE, trusted=True) as model:
        with pytest.raises(TrepanError, match="no such customer") as caught:
            model.predict(FATAL_ROW)
        assert not isinstance(caught.value, ModelStopped)
        assert "Traceback" in caught.value.details
        assert model.predict(TABLE).tolist() == [False, True, True]


def test_a_model_that_hangs_is_stopped(model_that, monkeypatch):
    with open_model(model_that(STUCK), TABLE, trusted=True) as model:
        monkeypatch.setattr(loading, "ANSWER_PATIENCE", 0.3)
        with pytest.raises(ModelStopped, match="gave no answer"):
            model.predict(FATAL_ROW)


def test_closing_from_another_thread_frees_a_blocked_predict(model_that, tmp_path):
    with ThreadPoolExecutor(1) as pool, open_model(model_that(STUCK), TABLE, trusted=True) as model:
        blocked = pool.submit(model.predict, FATAL_ROW)
        wait_until((tmp_path / "stuck").exists)
        family, asked = psutil.Process().children(recursive=True), time.monotonic()
        model.close()
        with pytest.raises(ModelStopped, match="closed"):
            blocked.result(timeout=20)
        assert time.monotonic() - asked < 2
        assert sum(map(has_ended, family)) >= 1


def test_a_cancel_ends_a_model_that_is_stuck_in_loading(script, tmp_path):
    asked = []

    def cancel_once_stuck(activity, share):
        if (tmp_path / "stuck").exists():
            asked.append(time.monotonic())
            raise Cancelled

    path = script(f"import re; {STUCK}\ndef predict(frame): ...")
    with pytest.raises(Cancelled):
        open_model(path, TABLE, trusted=True, progress=cancel_once_stuck)
    assert time.monotonic() - asked[0] < 2


def test_a_model_outlives_the_thread_that_opened_it_and_not_its_last_user(model_that):
    with ThreadPoolExecutor(1) as pool:
        model = pool.submit(open_model, model_that("pass"), TABLE, trusted=True).result()
    with ThreadPoolExecutor(4) as pool:
        given = pool.map(model.predict, [TABLE.iloc[[at % 3]] for at in range(30)])
        assert [labels[0] for labels in given] == [False, True, True] * 10
    del model
    gc.collect()


def test_nothing_outlives_a_killed_application(model_that, tmp_path):
    helper = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(90)'])"
    code = (
        "import sys, pandas, trepan\n"
        "trepan.open_model(sys.argv[1], pandas.DataFrame({'x': [99]}), trusted=True)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code, model_that(f"{helper}; {STUCK}")]
    ) as application:
        try:
            wait_until((tmp_path / "stuck").exists)
            family = psutil.Process(application.pid).children(recursive=True)
        finally:
            application.kill()
    assert len(family) >= 2
    wait_until(lambda: all(map(has_ended, family)))
