import numpy as np
from numpy.testing import assert_allclose

import cgt
from cgt.cli import main
from cgt.replication import benchmarks
from tests.shared_data import DATA, needs_data

QUICK = ["--quick", "--data", str(DATA / "ml")]


def test_the_closed_form_of_the_rbf_machine():
    (case,) = benchmarks.svm_cases(8, 200, 1)
    assert_allclose(case.truth, cgt.shapley(case.game), atol=1e-12)


def test_the_coverage_games_are_what_their_names_say():
    setting = benchmarks.Setting(None, quick=False)
    for case in benchmarks.penalised_coverage(setting):
        assert cgt.check_submodular(case.game)
        assert not cgt.check_monotone(case.game)
    assert not any(cgt.check_submodular(c.game) for c in benchmarks.coverage_with_synergy(setting))


def test_missing_data_is_never_replaced(tmp_path, capsys):
    assert main(["replicate", "shapley-shubik", "--data", str(tmp_path)]) == 1
    assert "has no adult.csv" in capsys.readouterr().err


@needs_data
def test_the_ops_paper(capsys):
    assert main(["replicate", "ops", *QUICK]) == 0
    report = capsys.readouterr().out
    assert all(title in report for title in benchmarks.BENCHMARKS)
    assert (report.count("###"), "nan" in report) == (6, False)


@needs_data
def test_the_shapley_shubik_paper(tmp_path, capsys):
    assert main(["replicate", "shapley-shubik", *QUICK, "--figure", str(tmp_path / "a.png")]) == 0
    rows = [
        line.split("|")[2:-1] for line in capsys.readouterr().out.splitlines() if "| 0." in line
    ]
    assert_allclose(np.array(rows, dtype=float).sum(axis=0), 1, atol=0.005)
    assert (len(rows), (tmp_path / "a.png").stat().st_size > 10_000) == (14, True)
