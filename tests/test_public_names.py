import ast
import inspect
from pathlib import Path

import pytest

import cgt

MODULES = [cgt, *(x for name in cgt.__all__ if inspect.ismodule(x := getattr(cgt, name)))]
PUBLIC = {f"{m.__name__}.{name}": getattr(m, name) for m in MODULES for name in m.__all__}


def test_type_checkers_see_the_names_that_load_lazily():
    nodes = ast.walk(ast.parse(Path(cgt.__file__).read_text(encoding="utf-8")))
    assert {n.asname for n in nodes if isinstance(n, ast.alias)} - {None} == set(cgt.__all__)


@pytest.mark.parametrize("name", [name for name in PUBLIC if callable(PUBLIC[name])])
def test_every_public_name_has_an_example(name):
    assert ">>>" in PUBLIC[name].__doc__
