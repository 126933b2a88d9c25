"""Interrupted runs resume, and other files are left alone."""

import itertools
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose, assert_array_equal

import cgt
from cgt._util import progress
from cgt.running import pieces
from cgt.running.checkpoint import Store

SAMPLES = Path(__file__).parents[1] / "formats"


def worth(members):
    return (sum(members) + len(members)) ** 0.5


def counting(n, stop=None, error=RuntimeError, function=worth):
    def f(members):
        calls.append(members)
        if len(calls) == stop:
            raise error
        return function(members)

    calls = []
    return cgt.FunctionGame(f, n), calls


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
@pytest.mark.parametrize("method", ["ops", "neyman", "learned", "kernel"])
def test_a_run_resumes_after_an_exception(method, error, tmp_path):
    whole, needed = counting(12)
    expected = cgt.estimate_shapley(whole, 800, method, 5)
    with pytest.raises(error):
        cgt.estimate_shapley(counting(12, 300, error)[0], 800, method, 5, checkpoint=tmp_path / "c")
    game, calls = counting(12)
    found = cgt.estimate_shapley(game, 800, method, 5, checkpoint=tmp_path / "c")
    assert_array_equal([found.values, found.stderr], [expected.values, expected.stderr])
    assert found.evaluations == expected.evaluations
    assert len(calls) <= len(needed) - 200


def test_without_a_seed_the_checkpoint_keeps_one(tmp_path):
    first = cgt.estimate_shapley(counting(20)[0], 300, "linear", checkpoint=tmp_path / "c")
    game, calls = counting(20)
    assert_array_equal(cgt.estimate_shapley(game, 300, "linear", checkpoint=tmp_path / "c"), first)
    assert len(calls) <= 16
    assert not np.array_equal(
        cgt.estimate_shapley(game, 300, "linear", checkpoint=tmp_path / "d"), first
    )


SCRIPT = """
import resource, signal, sys, time, cgt
def f(masks):
    time.sleep(0.004 * len(masks))
    print("." * len(masks), end="", flush=True)
    return (masks * range(1, 13)).sum(axis=1) ** 0.5
signal.signal(signal.SIGINT, signal.default_int_handler)
if sys.argv[2] == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (24_000, 24_000))
cgt.shapley(cgt.FunctionGame(f, 12, True), checkpoint=sys.argv[1])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGINT", "full"])
def test_a_process_that_ends_loses_two_seconds_at_most(ending, tmp_path):
    command = [sys.executable, "-c", SCRIPT, tmp_path / "c", ending]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        done = len(process.stdout.read(700))
        if ending != "full":
            process.send_signal(getattr(signal, ending))
        done, errors = done + len(process.stdout.read()), process.stderr.read().decode()
    assert process.returncode
    assert ending != "full" or "cannot be used" in errors
    game, calls = counting(12)
    assert_allclose(
        cgt.shapley(game, checkpoint=tmp_path / "c"), cgt.shapley(counting(12)[0]), rtol=1e-14
    )
    assert 4096 - len(calls) >= max(done - 2 / 0.004, 100)


@pytest.mark.parametrize(("each", "largest"), [(5, 1), (0.02, 32), (1e-9, 4096)])
def test_batches_start_small_and_follow_the_clock(each, largest, tmp_path, monkeypatch):
    sizes = []
    monkeypatch.setattr(pieces.time, "perf_counter", lambda: sum(sizes) * each)

    def f(masks):
        sizes.append(len(masks))
        return masks.sum(axis=1)

    cgt.estimate_shapley(
        cgt.FunctionGame(f, 30, True),
        9000 if each < 1 else 200,
        "permutation",
        0,
        checkpoint=tmp_path / "c",
    )
    assert (sizes[0], max(sizes)) == (1, largest)


def test_another_game_is_refused_and_nothing_is_lost(tmp_path):
    cgt.shapley(counting(5)[0], checkpoint=tmp_path / "c")
    before = (tmp_path / "c").read_bytes()
    with pytest.raises(ValueError, match=r"different game: its 5 players are 0, 1.*these 6"):
        cgt.shapley(counting(6)[0], checkpoint=tmp_path / "c")
    with pytest.raises(ValueError, match=r"different game: \{.*\} was worth"):
        cgt.shapley(1.000001 * counting(5)[0], checkpoint=tmp_path / "c")
    with pytest.raises(ValueError, match="it is for a game, and this is 1 rows"):
        cgt.explain(
            lambda x: x.sum(axis=1), np.ones((1, 5)), np.zeros(5), checkpoint=tmp_path / "c"
        )
    assert (tmp_path / "c").read_bytes() == before
    noisy = cgt.shapley(
        1.01 * counting(5)[0], checkpoint=cgt.Checkpoint(tmp_path / "c", tolerance=0.1)
    )
    assert_array_equal(noisy, cgt.shapley(counting(5)[0]))


def test_one_changed_row_is_refused(tmp_path):
    rows = np.random.default_rng(0).normal(size=(50, 3))
    cgt.explain(lambda x: x.prod(axis=1), rows, np.zeros(3), checkpoint=tmp_path / "c")
    with pytest.raises(ValueError, match=r"row \d+ with .* was worth"):
        cgt.explain(lambda x: x.prod(axis=1), rows, np.ones(3), checkpoint=tmp_path / "c")
    rows[17, 1] += 1
    with pytest.raises(ValueError, match="different game"):
        cgt.explain(lambda x: x.prod(axis=1), rows, np.zeros(3), checkpoint=tmp_path / "c")


def test_other_files_are_never_touched(tmp_path):
    (tmp_path / "notes").write_text("precious")
    with closing(sqlite3.connect(tmp_path / "database")) as database:
        database.execute("CREATE TABLE worths (x)")
    for path in (tmp_path / "notes", tmp_path / "database"):
        before = path.read_bytes()
        with pytest.raises(ValueError, match="not a cgt checkpoint"):
            cgt.shapley(counting(3)[0], checkpoint=path)
        assert path.read_bytes() == before
    with pytest.raises(ValueError, match="not a cgt checkpoint"):
        cgt.shapley(counting(3)[0], checkpoint=tmp_path)
    with pytest.raises(OSError, match="absent"):
        cgt.shapley(counting(3)[0], checkpoint=tmp_path / "absent" / "c")


def test_damaged_and_newer_checkpoints(tmp_path):
    cgt.shapley(counting(10)[0], checkpoint=tmp_path / "c")
    (tmp_path / "cut").write_bytes((tmp_path / "c").read_bytes()[:9000])
    with pytest.raises(ValueError, match="damaged"):
        cgt.shapley(counting(10)[0], checkpoint=tmp_path / "cut")
    with closing(sqlite3.connect(tmp_path / "c")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(ValueError, match="format 2"):
        cgt.shapley(counting(10)[0], checkpoint=tmp_path / "c")


@pytest.mark.parametrize("number", [10**30, F(1, 3), sympy.Symbol("a") / 3, np.float32(0.1)])
def test_worths_keep_their_type(number, tmp_path):
    game = cgt.FunctionGame(lambda s: number * len(s) ** 2, [("x", 1), frozenset("ab"), None])
    for _ in range(2):
        assert (
            cgt.to_table(game, checkpoint=tmp_path / "c").values.tolist()
            == cgt.to_table(game).values.tolist()
        )


def test_format_1_opens(tmp_path):
    game, calls = counting(["Ada", ("B", 2), 3, F(1, 2)], function=lambda s: F(len(s) ** 2, 3))
    found = cgt.shapley(game, checkpoint=shutil.copy(SAMPLES / "checkpoint-1.db", tmp_path))
    assert list(found) == [F(4, 3)] * 4
    assert len(calls) < 16


@pytest.mark.parametrize("watched", [False, True])
def test_one_bar_with_the_time_left(watched, capsys, monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: watched)
    cgt.shapley(cgt.FunctionGame(lambda s: time.sleep(0.005) or len(s), 8), n_jobs=2)
    shown = capsys.readouterr().err
    assert shown.count("coalitions/s") > 2 and "<00:0" in shown if watched else shown == ""


def test_a_noisy_game_keeps_each_draw(tmp_path):
    def estimate(seed, checkpoint):
        noise = np.random.default_rng(seed).normal
        game = cgt.FunctionGame(lambda members: len(members) + noise(), 4)
        return cgt.estimate_shapley(game, 400, "ops", 0, checkpoint=checkpoint).values

    assert_array_equal(estimate(1, tmp_path / "c"), estimate(1, None))
    with pytest.raises(ValueError, match="noise of its own"):
        estimate(2, tmp_path / "c")
    assert_array_equal(estimate(2, cgt.Checkpoint(tmp_path / "c", tolerance=10)), estimate(1, None))


def test_small_changes_are_noticed(tmp_path):
    def vote(quota):
        return cgt.FunctionGame(lambda s: sum([4, 3, 2, 1, 1][i] for i in s) >= quota, 5)

    cgt.shapley(vote(6), checkpoint=tmp_path / "c")
    with pytest.raises(ValueError, match="different game"):
        cgt.shapley(vote(7), checkpoint=tmp_path / "c")
    rows = np.arange(300.0).reshape(100, 3)
    cgt.explain(lambda x: x.sum(axis=1), rows, np.zeros(3), checkpoint=tmp_path / "d")
    with pytest.raises(ValueError, match="row 50 with"):
        cgt.explain(
            lambda x: x.sum(axis=1) + (x[:, 0] == 150), rows, np.zeros(3), checkpoint=tmp_path / "d"
        )


def test_slow_coalitions_are_stored_as_soon_as_they_finish(tmp_path, monkeypatch):
    stored, clock = [], itertools.count(step=3)
    monkeypatch.setattr(pieces.time, "perf_counter", lambda: next(clock))
    monkeypatch.setattr(Store, "add", lambda _, exact, worths: stored.append(len(worths)))
    cgt.shapley(counting(3)[0], checkpoint=tmp_path / "c")
    assert stored[:8] == [1] * 8
