"""The fit of an EFA with another number of factors, from the profile alone.

Building and solving each model of a range would cost several times the search itself.
"""

from collections.abc import Mapping

import numpy as np

from pyesem.native.factor.algebra import correlations
from pyesem.native.factor.goodness import indices
from pyesem.native.factor.goodness.chi_square import Tests
from pyesem.native.factor.goodness.residual_indices import residual_indices
from pyesem.native.factor.search.profile import search
from pyesem.native.factor.search.start import is_plain_efa


def measures_with(tests: Tests, known: Mapping[str, float], n_factors: int) -> dict[str, float]:
    """`tests` and `known` are a fit's. Empty where only the whole model can tell the measures."""
    solution, options = tests.inference.solution, tests.options
    blocks, observed = solution.model.blocks, tests.observed[0]
    if (options.test, options.mimic) != ("standard", "lavaan"):
        return {}
    if not is_plain_efa(tests.objective, blocks):
        return {}
    p, n = len(observed.covariance), observed.n
    added = _n_loadings(p, n_factors) - _n_loadings(p, len(blocks[0].factors))
    if (df := tests.df - added) <= 0:  # at 0, a stationary point need not be identified
        return {}
    related = correlations(observed.covariance)
    optima = search(related, n_factors)
    lowest, converged, _ = min(optima, key=lambda optimum: optimum.point.value)
    if lowest.diverged:
        return {"converged": False}
    if not (converged and lowest.is_regular):
        return {}
    loadings = related @ lowest.scaled_loadings
    deviations = np.sqrt(observed.covariance.diagonal())
    implied = (loadings @ loadings.T + np.diag(lowest.x)) * deviations * deviations[:, None]
    chisq, count = max(2 * n * lowest.value, 0.0), solution.n_parameters + added
    logl = known["logl"] + (known["chisq"] - chisq) / 2
    return {
        "converged": True,
        "heywood": bool(lowest.x.min() < 0),
        "npar": count,
        "chisq": chisq,
        "df": df,
        **indices.incremental(chisq, df, *tests.baseline[:2]),
        **indices.rmsea(chisq, df, n),
        **residual_indices(observed, observed.moments._replace(covariance=implied)),
        "logl": logl,
        **indices.information(logl, count, n),
    }


def _n_loadings(p: int, n_factors: int) -> int:
    """Less those that a rotation determines."""
    return p * n_factors - n_factors * (n_factors - 1) // 2
