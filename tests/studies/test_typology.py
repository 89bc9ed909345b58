import numpy as np
import pytest
from numpy.testing import assert_allclose

from pyesem import DataError
from pyesem.studies import congruence, recovery

A, B, C, NOISE, OTHER = np.linalg.qr(np.random.default_rng(0).normal(size=(50, 5)))[0].T
TRUE = np.column_stack([A, B, C])


def test_congruence_is_the_uncentred_cosine():
    assert_allclose(congruence([1, 2, 2], [[2, 0], [1, 0], [2, 0]]), [[8 / 9, 0]])


@pytest.mark.parametrize(
    ("factors", "kinds", "missing", "optimal"),
    [
        ([-C, 3 * A, B], "true true true", [], True),
        ([A, B], "true true", [2], False),
        ([A - B, C], "merged true", [0, 1], False),
        ([A + B + C], "merged", [0, 1, 2], False),
        ([A + NOISE, NOISE - A, B, C], "split split true true", [0], False),
        ([A, B, C, NOISE], "true true true noise_driven", [], False),
        ([A + 0.3 * B, B - 0.3 * A, C], "true true true", [], True),
        ([A + 0.5 * B, C], "merged true", [0, 1], False),  # .89 with A, but .95 with the sum
    ],
)
def test_typology(factors, kinds, missing, optimal):
    found = recovery(np.column_stack(factors), TRUE)
    assert (" ".join(found.kinds), found.missing(), found.optimal()) == (kinds, missing, optimal)


def test_the_cutoff_and_relevance_decide_what_is_missing():
    found = recovery(np.column_stack([A + 0.5 * OTHER, B]), TRUE, relevant=[0, 1])
    assert found.optimal(0.85) and not found.optimal(0.95)
    assert {name for name, value in found.measures().items() if value} == {
        *("n_extracted", "too_few", "optimal_85", "missing_95", "n_true", "congruence")
    }
    assert found.measures()["n_true"] == 2
    assert found.congruence == pytest.approx((1.25**-0.5 + 1) / 2)


def test_refusals():
    with pytest.raises(DataError, match="equally many rows"):
        congruence(A, A[1:])
    with pytest.raises(DataError, match="finite"):
        recovery(A * np.nan, TRUE)
    with pytest.raises(DataError, match="do not include f"):
        recovery(A, TRUE, relevant=["f"])
