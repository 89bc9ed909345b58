import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pyesem
from pyesem.estimators import ESEM
from pyesem.studies import Dataset, Study, effect_sizes

POPULATION = pyesem.population(
    "f2 =~ -0.9*x1 + -0.9*x2 + -0.9*x3 + -0.9*x4; f1 =~ 0.8*x5 + 0.8*x6 + 0.8*x7; y ~ 0.7*f2",
    standardized=True,
)


def generate(cell, rng):
    drawn, test = (POPULATION.sample(cell.n, seed=rng, latent=latent) for latent in (True, False))
    true = POPULATION.parameters().query("op in ['=~', '~']")
    scores = drawn[["f1", "f2"]]
    return Dataset(
        drawn[test.columns],
        parameters=true,
        scores=scores,
        relevant=["f2"],
        outcomes="y",
        test=test,
    )


def test_regressors_stand_beside_our_methods():
    methods = {
        "PLS": PLSRegression(1),
        "PCR": make_pipeline(PCA(2), LinearRegression()),
        "by cell": lambda data, cell: PLSRegression(cell.n // 400),
        "ESEM": ESEM(2),
        "PCovR": lambda data, cell: pyesem.pcovr(data, "y", n_components=2),
        "forest": RandomForestRegressor(3, max_depth=3),
        "unfinished": Lasso(1e-6, max_iter=1),
    }
    plan = Study({"n": [400]}, generate, methods)
    fits = plan.rerun(0, n=400).set_index("method")
    assert fits.error.isna().all()
    assert fits.converged.tolist() == [True] * 6 + [False]
    assert fits.optimal_85[:5].tolist() == [1] * 5
    assert fits.n_extracted[:5].tolist() == [1, 2, 1, 2, 2]
    dataset = plan.dataset(0, n=400)
    x, y, test = dataset.data.drop(columns="y"), dataset.data.y, dataset.test
    errors = test.y - PLSRegression(1).fit(x, y).predict(test[x.columns])
    assert_allclose(fits.test_r2.PLS, 1 - sum(errors**2) / sum((test.y - y.mean()) ** 2))
    assert_allclose(plan.rerun(0, n=400).test_r2, fits.test_r2)  # the forest is seeded


@pytest.mark.parametrize("standardized", [False, True])
def test_a_linear_pipeline_has_the_slopes_of_its_predictions(standardized, tmp_path):
    population = pyesem.population("y ~ 0.5*a + -2*b; a ~~ 9*a")
    true = population.parameters().query("op == '~'")

    def regression(cell, rng):
        data = population.sample(cell.n, seed=rng)
        return Dataset(data, parameters=true, standardized=standardized, outcomes="y")

    methods = {
        "ML": lambda data, cell: pyesem.sem("y ~ a + b", data),
        "OLS": LinearRegression(),
        "PCR": make_pipeline(StandardScaler(), PCA(2), LinearRegression()),
        "forest": RandomForestRegressor(3),
    }
    results = pyesem.study({"n": [50]}, regression, methods, replications=2, out=tmp_path, n_jobs=1)
    slopes = results.estimates().groupby("method", observed=True).estimate.agg(list)
    assert slopes.index.tolist() == ["ML", "OLS", "PCR"]
    assert_allclose([slopes.OLS, slopes.PCR], [slopes.ML] * 2, atol=1e-6)
    errors = results.performance(["replication"])
    assert effect_sizes(errors, "mad", "method").eta_sq["method"] < 1e-6


def test_a_measure_that_does_not_apply_leaves_the_fit_converged():
    methods = {
        "no factors": lambda data, cell: pyesem.sem("y ~ x1 + x5", data),
        "no outcome": lambda data, cell: pyesem.gsca(
            "a =~ x1 + x2; b =~ x5 + x6; b ~ a", data, n_boot=0
        ),
    }
    fits = Study({"n": [200]}, generate, methods).rerun(0, n=200)
    assert fits.converged.all() and fits.error.isna().all()
    assert "recovery is not measured" in fits.warnings[0][0]
    assert "does not predict y" in fits.warnings[1][-1]
    assert fits.congruence.notna().tolist() == [False, True]


def test_exploratory_factors_are_matched_to_the_true_ones(tmp_path):
    methods = {"ESEM": lambda data, cell: pyesem.esem(data, 2, outcomes="y")}
    results = pyesem.study({"n": [2000]}, generate, methods, replications=1, out=tmp_path, n_jobs=1)
    rows = results.estimates()
    assert len(rows) == 8
    assert_allclose(rows.estimate, rows.truth, atol=0.07)
    assert ((rows.ci_lower < rows.estimate) & (rows.estimate < rows.ci_upper)).all()


@pytest.mark.parametrize("backend", ["native", pytest.param("r", marks=pytest.mark.live("lavaan"))])
def test_improper_solutions_are_marked_and_can_be_left_out(tmp_path, backend):
    def heywood(data, cell):
        covariance = np.array([[1, cell.r, cell.r], [cell.r, 1, 0.4], [cell.r, 0.4, 1]])
        moments = data.iloc[:, :3].cov() * 0 + covariance
        return pyesem.sem("f =~ x1 + x2 + x3", sample_cov=moments, sample_nobs=100)

    with pyesem.set_backend(backend):
        plan = Study({"r": [0.5, 0.7], "n": [9]}, lambda *_: POPULATION.sample(9), {"ML": heywood})
    results = plan.run(1, tmp_path, n_jobs=1)
    fits = results.fits()
    assert fits.backend.tolist() == [backend] * 2
    assert fits.improper.tolist() == [False, True]
    assert fits.warnings.map(len).astype(bool).tolist() == [False, True]
    assert results.measures("df", [], keep_improper=False).n_fits.tolist() == [1]


def test_a_failure_is_a_row_and_no_method_changes_the_data_of_the_next():
    methods = {
        "spoils": lambda data, cell: data.drop(columns="y", inplace=True),
        ("a", "b"): lambda data, cell: [{"columns": data.shape[1]}, {"columns": 0}],
        ("c", "d"): lambda data, cell: pyesem.sem("f =~ nothing + x1", data),
        ("e", "f"): lambda data, cell: {},
    }
    fits = Study({"n": [20]}, generate, methods).rerun(0, n=20).set_index("method")
    assert fits.index[fits.converged].tolist() == ["a", "b"]
    assert fits["columns"]["a"] == 8
    assert "NoneType" in fits.error["spoils"] and "2 name(s)" in fits.error["f"]
    assert fits.error["d"].startswith("DataError")


def test_a_choice_of_penalties_is_no_choice_of_factors(tmp_path):
    data = pyesem.load_dataset("holzinger_swineford")

    def ridge(rows, cell):
        model = "a =~ x1 + x2 + x3; b =~ x4 + x5 + x6; b ~ a"
        return pyesem.gsca(model, rows, n_boot=0, ridge={"paths": [0, 0.1]})

    options = {"replications": 1, "out": tmp_path / "study", "n_jobs": 1, "progress": False}
    found = pyesem.study(
        {"n": [100]}, lambda cell, rng: data[: cell.n], {"ridge": ridge}, **options
    )
    assert found.fits()["converged"].tolist() == [True]
