"""The profile of an EFA, and the ranges of factors that rest on it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyesem
from pyesem.api import selection
from pyesem.native.factor.algebra import whitener
from pyesem.native.factor.search.profile import Profile

pytestmark = pytest.mark.filterwarnings("ignore::pyesem.PyesemWarning")


def poor_data(seed):
    """Two factors in few rows and unlike units, so that larger models are improper or diverge."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(60, 2)).repeat(5, axis=1) + rng.normal(5, 1, (60, 10))
    return pd.DataFrame(values * 10.0 ** rng.integers(-2, 3, 10)).add_prefix("x")


def candidates(data, **options):
    return pyesem.esem(data, range(1, 8), se="none", **options).selection


def test_derivatives(differences):
    root = whitener(poor_data(0).corr().to_numpy()).T
    x = np.linspace(-0.05, 0.7, 10)

    def at(x):
        return Profile(root, 3, -np.inf, x)

    assert_allclose(at(x).gradient, differences(lambda x: at(x).value, x), atol=1e-7)
    assert_allclose(at(x).hessian, differences(lambda x: at(x).gradient, x), atol=1e-6)


@pytest.mark.parametrize(
    ("options", "foreseen"),
    [
        ({}, True),
        ({"meanstructure": True}, True),
        ({"outcomes": "x0"}, True),
        ({"outcomes": ["x0", "x5"]}, False),
        ({"covariates": "x0"}, False),
        ({"estimator": "MLR"}, False),
        ({"mimic": "mplus"}, False),
    ],
    ids=str,
)
@pytest.mark.parametrize("seed", range(3))
def test_a_range_has_the_measures_of_its_whole_models(options, foreseen, seed, monkeypatch):
    rows, foresee = [], selection._foresee
    monkeypatch.setattr(selection, "_foresee", lambda *a: rows.append(foresee(*a)) or rows[-1])
    table = candidates(poor_data(seed), **options)
    assert any(rows) == foreseen
    monkeypatch.setattr(selection, "_foresee", lambda *_: {})
    pd.testing.assert_frame_equal(table, candidates(poor_data(seed), **options), atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_a_range_does_not_depend_on_units_or_order(seed):
    data = poor_data(seed)
    other = (data / data.std()).sample(frac=1, random_state=0).iloc[:, ::-1]
    first, second = (
        candidates(x).drop(columns=["logl", "aic", "bic", "sabic"]) for x in (data, other)
    )
    assert not first["converged"].all()
    pd.testing.assert_frame_equal(first, second, atol=1e-6)


@pytest.mark.parametrize("seed", [49, 277, 312, 390])
def test_a_candidate_converges_in_a_range_as_it_does_alone(seed):
    """Saturated models that miss the data, and an optimum that only a later start reaches."""
    rng = np.random.default_rng(seed)
    p, k, n = rng.integers(6, 14), rng.integers(1, 4), rng.choice([20, 30, 60, 200])
    loadings = np.eye(k)[np.arange(p) % k] * rng.uniform(0.2, 0.95, (p, 1))
    common = rng.normal(size=(n, k)) @ loadings.T
    data = common + rng.normal(size=(n, p)) * np.sqrt(1 - (loadings**2).sum(axis=1))
    fit, alone = pyesem.efa(data, [1, 3], select="aic"), pyesem.efa(data, 3)
    assert fit.converged
    assert fit.selection["converged"][1] == alone.converged


def test_more_factors_than_exact_moments_have_are_not_identified():
    loadings = np.eye(2).repeat(4, axis=0) * 0.7
    covariance = pd.DataFrame(loadings @ loadings.T + 0.51 * np.eye(8))
    covariance = covariance.add_prefix("x").add_prefix("x", axis=0)
    table = pyesem.efa(None, [1, 2, 3], sample_cov=covariance, sample_nobs=200).selection
    assert table["converged"].tolist()[1:] == [True, False]
