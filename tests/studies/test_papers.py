from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pyesem
from pyesem.cli import main
from pyesem.studies import Study
from pyesem.studies.papers import PAPERS, gsca_csa, pcovr_esem, psychiatrists

pytestmark = pytest.mark.filterwarnings("ignore::pyesem.PyesemWarning")
EASY = {"error_x": 0.25, "error_y": 0.45, "n": 200}
FIRST = {"predictors": 30, **EASY, "factors": 3, "strength": "unequal"}
SECOND = {"predictors": 24, **EASY, "strength": "4-4-8-8"}
THIRD = [
    {"model": "correct", "categories": 5, "distribution": "symmetric", "n": 200},
    {"model": "misspecified", "categories": 4, "distribution": "asymmetric", "n": 500},
]


def test_the_designs_have_the_papers_sizes():
    sizes = [len(make().design) * replications for make, replications, _ in PAPERS.values()]
    assert sizes == [144_000, 28_800, 40_000]


@pytest.mark.parametrize(
    ("make", "cell", "sizes", "weights"),
    [
        (pcovr_esem.first, FIRST, [3, 14, 13], [3**-0.5] * 3),
        (pcovr_esem.second, SECOND, [4, 4, 8, 8], [0.6, 0, 0.8, 0]),
    ],
)
def test_the_first_papers_data(make, cell, sizes, weights):
    dataset = make().dataset(0, **cell)
    scores, n = dataset.scores.to_numpy(), cell["n"]
    loadings = dataset.data.to_numpy().T @ scores / n
    assert_allclose(scores.T @ scores / n, np.eye(len(sizes)), atol=1e-12)
    assert_allclose(loadings[-1], np.multiply(weights, 0.55**0.5), atol=1e-12)
    assert (loadings[:-1] > 0.5).sum(axis=0).tolist() == sizes
    assert_allclose(np.mean(loadings[:-1].max(axis=1) ** 2), 0.75, atol=0.02)
    assert len(dataset.relevant) == np.count_nonzero(weights)


def test_the_asymmetric_items_have_the_papers_shape():
    for count in 4, 5, 6, 7:
        shares = np.array(gsca_csa.PERCENTAGES["asymmetric", count]) / 100
        centred = np.arange(count) - shares @ np.arange(count)
        z = centred / np.sqrt(shares @ centred**2)
        assert_allclose([shares @ z**3, shares @ z**4 - 3], [-1.385, 1.165], atol=0.035)


def tiny(make, **levels):
    """The study, in a few of its cells."""

    def smaller(**options):
        whole = make(**options)
        design = {name: np.atleast_1d(level) for name, level in levels.items()}
        return Study(design, whole.generate, whole.methods, name=whole.manifest.name, **options)

    return smaller


@pytest.mark.parametrize(("name", "cell"), [("pcovr-esem-1", FIRST), ("pcovr-esem-2", SECOND)])
def test_the_first_paper_from_the_command_line(name, cell, tmp_path, monkeypatch, capsys):
    make, _, summary = PAPERS[name]
    monkeypatch.setitem(PAPERS, name, (tiny(make, **cell), 200, summary))
    assert main(["study", name, "--replications=2", f"--out={tmp_path}", "--n-jobs=1"]) == 0
    assert "2 datasets" in capsys.readouterr().out
    rates = summary(pyesem.read_study(tmp_path))
    assert rates.loc["optimal_85", ["ESEM BIC", "PCovR COMBI"]].tolist() == [100, 100]


def test_the_second_papers_biases_in_large_samples(tmp_path):
    cells = {**THIRD[0], "model": ["correct", "misspecified"], "n": 30_000}
    results = tiny(gsca_csa.study, **cells)().run(1, tmp_path, n_jobs=1)
    bias = gsca_csa.summary(results).relative_bias.droplevel("distribution").unstack()
    assert_allclose(bias.loc["=~", "correct"], [13.7, -4.4, 0], atol=1)
    assert_allclose(bias.loc["~", "misspecified"][:2], [-6.0, 26.6], atol=2)


@pytest.mark.parametrize("cell", THIRD, ids=lambda cell: cell["model"])
@pytest.mark.parametrize(
    "method",
    [
        pytest.param(name, marks=pytest.mark.live(package))
        for name, package in {"GSCA": "gesca", "ML": "lavaan", "WLSMV": "lavaan"}.items()
    ],
)
def test_replications_of_the_second_paper_agree_with_r(cell, method):
    data = gsca_csa.study().dataset(0, **cell).data
    report = pyesem.crosscheck(gsca_csa.METHODS[method](data, SimpleNamespace(**cell)))
    assert report.agrees, report


@pytest.mark.parametrize(("make", "cell"), [(pcovr_esem.first, FIRST), (pcovr_esem.second, SECOND)])
class TestReplicationsOfTheFirstPaperAgreeWithR:
    @pytest.mark.live("lavaan")
    def test_esem(self, make, cell):
        report = pyesem.crosscheck(pcovr_esem.esem(make().dataset(0, **cell).data)[1])
        assert report.agrees, report

    @pytest.mark.live("lavaan")
    def test_the_criteria_of_the_sweep(self, make, cell):
        data, counts = make().dataset(0, **cell).data, [1, cell.get("factors", 4)]
        ours, theirs = (
            pyesem.esem(data, counts, outcomes="y", se="none", backend=backend).selection
            for backend in ("native", "r")
        )
        criteria = ["chisq", "df", "cfi", "tli", "rmsea", "srmr", "aic", "bic", "sabic"]
        assert_allclose(ours[criteria].iloc[-1], theirs[criteria].iloc[-1], atol=1e-4)

    @pytest.mark.live("PCovR")
    def test_combi(self, make, cell):
        report = pyesem.crosscheck(pcovr_esem.combi(make().dataset(0, **cell).data))
        assert report.agrees, report


def test_the_application(shared):
    found = psychiatrists.analyse(shared / "data" / "psychiatrists.csv")
    table = found.esem.selection.set_index("n_factors")
    assert table[["aic", "bic", "sabic"]].idxmin().tolist() == [5, 2, 5]
    assert table.index[~table.converged].tolist() == [3, 6, 7]
    assert found.pcovr.n_components == 1 and found.congruence > 0.99


def test_the_application_takes_a_path(tmp_path, monkeypatch, capsys):
    data = pcovr_esem.second().dataset(0, **SECOND).data.rename(columns={"y": "diagnosis_a"})
    data.assign(diagnosis_b=1).to_csv(path := tmp_path / "ratings.csv", index=False)
    monkeypatch.setattr("sys.argv", ["psychiatrists", str(path), "--outcome", "diagnosis_a"])
    psychiatrists.main()
    assert float(capsys.readouterr().out.split()[-1]) > 0.95
    monkeypatch.setattr("sys.argv", ["psychiatrists", str(path), "--outcome", "diagnosis_bb"])
    with pytest.raises(SystemExit):
        psychiatrists.main()
    assert "'diagnosis_b'" in capsys.readouterr().err
