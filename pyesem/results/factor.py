"""The result of sem, cfa, growth, efa and esem.

A backend answers a FactorProblem with a Record whose table "estimates" has the columns lhs, op,
rhs, group, label, est, se, z, pvalue, ci_lower, ci_upper, std_lv and std_all: the rows of the
parameter table in order, then the defined parameters. A fixed parameter has se 0, and NaN for z
and pvalue. `measures` has lavaan's fit measures in snake_case. A fit that did not converge has
estimates without errors, no measure but npar, and a warning.

All else is a FactorQuestion, which may hold several topics:

    topic                 arguments         answer
    standardized          type              table standardized
    r_squared                               table r_squared
    moments                                 matrices sample_*, implied_* and factor_covariance
    residuals             type              matrices residual_*
    vcov                                    matrix vcov, over the free rows of the table
    modification_indices                    table modification_indices
    scores                method, sample    matrices scores
    reliability                             table reliability
    difference_test       problem, record   measures chisq_diff, df_diff and pvalue
    draws                                   matrix draws, by the rows of the table
    more_factors          count             measures of such an EFA, if known; native only

The * is covariance and, where they exist, means, thresholds and slopes. A vector is one column
named "value". Under conditional_x the moments are conditional on the covariates.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyesem.errors import ModelError, OptionError
from pyesem.results.base import Result
from pyesem.spec import data as samples
from pyesem.spec.factor.problem import FactorProblem, FactorQuestion
from pyesem.spec.options import choose
from pyesem.spec.record import Matrix, Record

STANDARDIZATIONS = ("std_all", "std_lv", "std_nox")
RESIDUALS = ("raw", "cor", "cor_bentler", "normalized", "standardized")
SCORES = ("regression", "bartlett")
LARGEST_COMPARED_VCOV = 24  # parameters; beyond it, only the standard errors are compared


@dataclass(frozen=True, repr=False, eq=False)
class FactorResult(Result):
    """A fitted factor model. After a choice among models, `selection` is their table."""

    problem: FactorProblem
    selection: pd.DataFrame | None = None  # the candidates, where this fit was chosen among several

    @property
    def exchangeable(self) -> tuple[tuple[str, ...], ...]:
        return tuple(self.problem.table.blocks.values())

    def standardized(self, type: str = "std_all") -> pd.DataFrame:
        """The standardised solution, with delta-method standard errors."""
        answer = self._ask("standardized", type=choose("type", type, STANDARDIZATIONS))
        return pd.DataFrame(answer.tables["standardized"])

    def r_squared(self) -> pd.DataFrame:
        """The explained share of each dependent variable's variance."""
        return pd.DataFrame(self._ask("r_squared").tables["r_squared"])

    def implied(self) -> dict[str, pd.DataFrame]:
        """The model's "covariance" and, where it has them, "means", "thresholds" and "slopes"."""
        return self._moments(self._ask("moments"), "implied_")

    def sample_moments(self) -> dict[str, pd.DataFrame]:
        """The statistics that the model was fitted to, laid out as `implied()`."""
        return self._moments(self._ask("moments"), "sample_")

    def residuals(self, type: str = "raw") -> dict[str, pd.DataFrame]:
        """Sample minus implied moments, laid out as `implied()`."""
        answer = self._ask("residuals", type=choose("type", type, RESIDUALS))
        return self._moments(answer, "residual_")

    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the free parameters' estimates."""
        if self.problem.options.se == "none":
            raise OptionError("A fit with se='none' has no covariance matrix of its estimates.")
        return self._frame(self._ask("vcov").matrices["vcov"])

    def modification_indices(self) -> pd.DataFrame:
        """The score test and the expected change of each parameter that could be freed."""
        return pd.DataFrame(self._ask("modification_indices").tables["modification_indices"])

    def scores(self, data: Any = None, method: str = "regression") -> pd.DataFrame:
        """Factor scores of the fitted rows, or of the rows of `data`."""
        method = choose("method", method, SCORES)
        sample, factors = self.problem.sample, self._factors("factor scores")
        if data is not None:
            sample = samples.new_rows(data, sample)
        elif sample.groups[0].values is None:
            raise OptionError("This model was fitted to moments: pass the rows to score as `data`.")
        scores = self._ask("scores", method=method, sample=sample).matrices["scores"]
        return samples.by_row(sample, [matrix.values for matrix in scores], factors)

    def reliability(self) -> pd.DataFrame:
        """Omega, omega hierarchical, explained common variance and AVE of each factor."""
        self._factors("reliability")
        return pd.DataFrame(self._ask("reliability").tables["reliability"])

    def loadings(self, standardized: bool = False) -> pd.DataFrame:
        """Indicators by factors, with 0 where the model has no loading."""
        factors = self._factors("loadings")
        rows = self.estimates().query("op == '=~'")
        indicators = tuple(rows["rhs"].unique())
        column = "std_all" if standardized else "est"
        matrices = []
        for group in self.problem.sample.groups:
            own = rows[rows["group"] == group.label]
            wide = own.pivot(index="rhs", columns="lhs", values=column)
            values = wide.reindex(index=indicators, columns=factors).to_numpy(float, na_value=0.0)
            matrices.append(Matrix(values, indicators, factors))
        return self._frame(tuple(matrices))

    def factor_correlations(self) -> pd.DataFrame:
        """The correlations that the model implies among all its factors."""
        self._factors("factor correlations")
        covariances = self._ask("moments").matrices["factor_covariance"]
        return self._frame(tuple(map(_correlations, covariances)))

    def bootstrap_draws(self) -> pd.DataFrame:
        """One row per successful draw, one column per row of the parameter table."""
        if self.problem.options.bootstrap is None:
            raise OptionError("This fit has no bootstrap draws: fit it with se='bootstrap'.")
        (draws,) = self._ask("draws").matrices["draws"]
        return pd.DataFrame(draws.values, columns=list(draws.columns), copy=True)

    def difference_test(self, other: "FactorResult") -> pd.Series:
        """Test this model against a less restricted one, fitted to the same data by one engine."""
        if other.backend != self.backend:
            raise OptionError("A difference test needs two fits from the same backend.")
        other._require_convergence()
        answer = self._ask("difference_test", problem=other.problem, record=other.record)
        return pd.Series(answer.measures, dtype=float)

    def evidence(self) -> Record:
        if not self.converged:
            return self.record
        answer = self.solve(FactorQuestion(self.problem, self.record, self._compared_topics()))
        return replace(
            self.record,
            tables={**self.record.tables, **answer.tables},
            matrices={**self.record.matrices, **answer.matrices},
        )

    def _compared_topics(self) -> dict[str, Mapping[str, Any]]:
        table, options = self.problem.table, self.problem.options
        # In large units, rounding alone puts a covariance of 0 beyond any absolute tolerance.
        errors = self.record.tables["estimates"]["se"]
        small = table.n_free <= LARGEST_COMPARED_VCOV and not (errors > 1e3).any()
        topics: dict[str, Mapping[str, Any]] = {
            "standardized": {"type": "std_all"},
            "r_squared": {},
            "moments": {},
            "residuals": {"type": "cor"},
            "modification_indices": {},
        }
        if table.latent:
            topics["reliability"] = {}
        if small and options.se != "none" and not table.blocks:
            topics["vcov"] = {}
        return topics

    def _ask(self, topic: str, **arguments: Any) -> Record:
        self._require_convergence()
        return self.solve(FactorQuestion(self.problem, self.record, {topic: arguments}))

    def _factors(self, wanted: str) -> tuple[str, ...]:
        if not self.problem.table.latent:
            raise ModelError(f"The model has no factors, so it has no {wanted}.")
        return self.problem.table.latent

    def _moments(self, answer: Record, prefix: str) -> dict[str, pd.DataFrame]:
        return {
            name.removeprefix(prefix): self._frame(matrices)
            for name, matrices in answer.matrices.items()
            if name.startswith(prefix)
        }


def _correlations(covariance: Matrix) -> Matrix:
    variances = np.diag(covariance.values)
    deviations = np.sqrt(np.where(variances > 0, variances, np.nan))
    return covariance._replace(values=covariance.values / np.outer(deviations, deviations))
