"""Time contenders one at a time, each in a process of its own, and print Markdown tables."""

import multiprocessing
import re
import resource
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass
class Run:
    seconds: float
    megabytes: float
    answer: object


def _peak_megabytes():
    if sys.platform == "linux":  # There, getrusage would report the parent's peak if it is higher.
        return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def _work(prepare, arguments, pipe):
    try:
        job = prepare(*arguments)
        pipe.send("ready")
        start = time.perf_counter()
        answer = job()  # Compilation happens here, so this run counts only if it is the sole one.
        first = time.perf_counter() - start
        pipe.send("warm")
        times = []
        while first < 20 and (len(times) < 2 or sum(times) < 2):
            start = time.perf_counter()
            job()
            times.append(time.perf_counter() - start)
        pipe.send(Run(min([first, *times]), _peak_megabytes(), answer))
    except Exception as error:
        pipe.send(f"fails: {type(error).__name__}")


def measure(prepare, *arguments, patience=40):
    """The best time of the job that `prepare` returns, or a few words on why there is none."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_work, args=(prepare, arguments, theirs))
    process.start()
    theirs.close()
    try:
        message = ours.recv()
        if message == "ready" and not ours.poll(patience):
            return f"over {patience} s"
        while message in ("ready", "warm"):
            message = ours.recv()
        return message
    except EOFError:
        return "crashes"
    finally:
        process.kill()
        process.join()


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def heading(*columns):
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def race_heading():
    heading("Job", "Contender", "Time", "Time over cgt's", "Peak memory", "Largest difference")


def race(job, contenders, *arguments):
    """Print a row for each contender. The first is cgt, which the others are held against."""
    ours = None
    for name, prepare in contenders.items():
        run = measure(prepare, *arguments)
        if isinstance(run, str):
            row(job, name, run, "", "", "")
            continue
        ratio = difference = ""
        if ours is None:
            ours = run
        else:
            times = run.seconds / ours.seconds
            ratio = f"{times:,.0f}x" if times >= 10 else f"{times:.2g}x"
            if run.answer is not None:
                gap = np.abs(np.subtract(run.answer, ours.answer, dtype=float)).max()
                difference = f"{gap:.0e}" if gap else "0"
        row(job, name, duration(run.seconds), ratio, f"{run.megabytes:.0f} MB", difference)
        job = ""
