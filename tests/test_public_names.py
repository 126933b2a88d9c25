import inspect
import subprocess
import sys

import pytest

import cgt

MODULES = [cgt, *(x for name in cgt.__all__ if inspect.ismodule(x := getattr(cgt, name)))]
PUBLIC = {f"{m.__name__}.{name}": getattr(m, name) for m in MODULES for name in m.__all__}


def test_importing_loads_nothing_and_a_plain_solution_needs_no_workers():
    script = """
import sys, cgt
assert "numpy" not in sys.modules
cgt.shapley(cgt.TableGame([0, 1, 2, 5]))
print([m for m in sys.modules if m.startswith(("cgt.running.", "sqlite3", "numba", "cgt.plots"))])
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "['cgt.running.resources']"


@pytest.mark.parametrize("name", [name for name in PUBLIC if callable(PUBLIC[name])])
def test_every_public_name_has_an_example(name):
    assert ">>>" in PUBLIC[name].__doc__
