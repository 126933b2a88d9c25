"""Run every tutorial and every set of solutions in a Jupyter kernel."""

from pathlib import Path

import jupytext
import nbclient
import pytest

FOLDER = Path(__file__).parent
NAMES = sorted(path.name for path in FOLDER.glob("[0-9]*.py"))


@pytest.mark.parametrize("path", [folder + name for name in NAMES for folder in ("", "solutions/")])
def test_it_runs_without_errors_or_warnings(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = jupytext.read(FOLDER / path)
    nbclient.NotebookClient(notebook, timeout=300).execute(cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output.text for output in outputs if "Warning" in output.get("text", "")]
    assert outputs or any("assert " in cell.source for cell in notebook.cells)
