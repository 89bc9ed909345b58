"""All the fit measures, under lavaan's names."""

from math import exp, log, nan, pi, sqrt

import numpy as np
from scipy.special import chdtri

from pyesem.native.factor.algebra import inverse_and_logdet
from pyesem.native.factor.goodness import indices
from pyesem.native.factor.goodness.chi_square import Test, Tests
from pyesem.native.factor.goodness.complete_data import complete_data_tests
from pyesem.native.factor.goodness.residual_indices import residual_indices
from pyesem.spec.factor.arguments import SCALED_TESTS

Measures = dict[str, float]


def fit_measures(tests: Tests) -> Measures:
    options = tests.options
    measures = _plain(tests)
    if options.discrepancy == "ML":
        measures |= _likelihood(tests)
    measures |= _residual(tests) | _classical(tests)
    if options.test in SCALED_TESTS:
        measures |= _scaled(tests)
    if options.test in SCALED_TESTS or options.missing == "fiml":
        measures |= _robust(tests)
    return measures


def _is_complete_and_continuous(tests: Tests) -> bool:
    return tests.options.missing != "fiml" and not len(tests.observed[0].layout.ordinal)


def _plain(tests: Tests) -> Measures:
    options, model, baseline = tests.options, tests.model, tests.baseline
    n, p = sum(tests.objective.counts), tests.observed[0].layout.n_variables
    is_chi_square = options.discrepancy not in ("ULS", "DWLS") or options.test.startswith("browne")
    basis = tests.reweighted if _is_complete_and_continuous(tests) else model.statistic
    return {
        "npar": tests.inference.solution.n_parameters,
        "fmin": tests.minimum / (2 * tests.objective.n),
        "chisq": model.statistic,
        "df": model.df,
        "pvalue": indices.pvalue(*model[:2]) if is_chi_square else nan,
        "baseline_chisq": baseline.statistic,
        "baseline_df": baseline.df,
        "baseline_pvalue": indices.pvalue(*baseline[:2]) if is_chi_square else nan,
        **indices.incremental(*model[:2], *baseline[:2]),
        **indices.rmsea(*model[:2], n / len(tests.observed)),
        "rmsea_ci_level": indices.LEVEL,
        "rmsea_close_h0": indices.CLOSE,
        "rmsea_notclose_h0": indices.NOT_CLOSE,
        **indices.gfi(basis, model.df, n, p),
        "gfi_ci_level": indices.LEVEL,
    }


def _likelihood(tests: Tests) -> Measures:
    """Given the fixed covariates."""
    unrestricted, n, count = 0.0, tests.objective.n, tests.inference.solution.n_parameters
    for group in tests.observed:
        k = group.layout.n_fixed
        cells = (
            np.count_nonzero(~np.isnan(group.values))
            if group.incomplete
            else group.n * len(group.means)
        )
        own = inverse_and_logdet(group.covariance[-k:, -k:])[1] + k if k else 0
        unrestricted -= (group.n * (group.deviance - own) + (cells - group.n * k) * log(2 * pi)) / 2
    logl = unrestricted - tests.minimum / 2
    return {
        "logl": logl,
        "unrestricted_logl": unrestricted,
        **indices.information(logl, count, n),
        "ntotal": n,
    }


def _residual(tests: Tests) -> Measures:
    by_group = list(map(residual_indices, tests.observed, tests.moments))
    pooled = np.dot(tests.objective.shares, [list(group.values()) for group in by_group])
    return dict(zip(by_group[0], pooled.tolist(), strict=True))


def _classical(tests: Tests) -> Measures:
    """Hoelter's critical N, LISREL's GFI and its relatives, McDonald's index, ECVI and WRMR."""
    statistic, df = tests.model[:2]
    n, layout = sum(tests.objective.counts), tests.observed[0].layout
    explained, size = _lisrel_gfi(tests), layout.size * len(tests.observed)
    measures = {
        "cn_05": chdtri(df, 0.05) * n / statistic + 1 if df and statistic else nan,
        "cn_01": chdtri(df, 0.01) * n / statistic + 1 if df and statistic else nan,
        "gfi_lisrel": explained,
        "agfi_lisrel": 1 - size / df * (1 - explained) if df else 1.0,
        "pgfi": df / size * explained,
        "mfi": exp((df - statistic) / (2 * n)),
    }
    if len(layout.ordinal):
        return measures | {"wrmr": sqrt(statistic / layout.size)}
    return measures | {"ecvi": (statistic + 2 * tests.inference.solution.n_parameters) / n}


def _lisrel_gfi(tests: Tests) -> float:
    total = 0.0
    for (loss, implied), share in zip(tests.point.groups, tests.objective.shares, strict=True):
        layout, sample = implied.layout, loss.observed.vector
        rows = np.array([sample - layout.vector(implied.moments), sample])
        if layout.n_fixed:
            rows *= np.isin(np.arange(layout.size), layout.modelled)
        left, whole = (loss.weights(implied).whiten(rows) ** 2).sum(axis=1)
        total += share * (1 - left / whole)
    return total


def _scaled(tests: Tests) -> Measures:
    model, baseline, options = tests.model, tests.baseline, tests.options
    n = sum(tests.objective.counts) / len(tests.observed)
    measures = _scaled_test(model, "") | _scaled_test(baseline, "baseline_")
    measures |= indices.incremental(model.scaled, model.df, baseline.scaled, baseline.df, "_scaled")
    if options.test == "scaled.shifted" or options.mimic == "mplus" or not model.df:
        measures |= indices.rmsea(model.scaled, model.df, n, "_scaled")
    else:
        measures |= indices.rmsea(model.statistic, model.df * model.factor, n, "_scaled")
    if options.test == "yuan.bentler.mplus":
        saturated, own = tests.likelihood_traces
        measures["scaling_factor_h1"] = saturated / sum(g.n_statistics for g in tests.observed)
        measures["scaling_factor_h0"] = own / (tests.inference.solution.n_parameters or nan)
    return measures


def _scaled_test(test: Test, prefix: str) -> Measures:
    return {
        f"{prefix}chisq_scaled": test.scaled,
        f"{prefix}df_scaled": test.df,
        f"{prefix}pvalue_scaled": indices.pvalue(test.scaled, test.df),
        f"{prefix}chisq_scaling_factor": test.factor,
    }


def _robust(tests: Tests) -> Measures:
    """Indices that estimate the same population values as the plain ones do for normal data."""
    if _is_complete_and_continuous(tests):
        model, baseline, n = tests.model, tests.baseline, sum(tests.objective.counts)
        basis = model._replace(statistic=tests.reweighted)
    else:
        (model, baseline), n = complete_data_tests(tests), tests.objective.n
        basis = model
    own, other = (test.factor if test.df else 1.0 for test in (model, baseline))
    excess, baseline_excess = (
        own * (model.scaled - model.df),
        other * (baseline.scaled - baseline.df),
    )
    p = tests.observed[0].layout.n_variables
    return {
        **indices.comparative(excess, model.df, baseline_excess, baseline.df, "_robust"),
        **indices.rmsea(model.scaled, model.df, n / own / len(tests.observed), "_robust"),
        **indices.gfi(basis.scaled, model.df, n / own, p, "_robust"),
    }
