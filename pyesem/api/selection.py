"""Choose the number of factors."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from pyesem.api.attempts import attempt, require_any
from pyesem.api.backends import solved
from pyesem.errors import (
    EstimationError,
    EstimationWarning,
    LocalOptimumWarning,
    OptionError,
    PyesemError,
    listing,
)
from pyesem.results.factor import FactorResult
from pyesem.results.fit_table import factor_headline, headline
from pyesem.spec.factor.build import factor_problem
from pyesem.spec.factor.options import FactorOptions
from pyesem.spec.factor.problem import FactorQuestion
from pyesem.spec.statements import Model

CRITERIA = ("aic", "bic", "sabic", "rmsea")
FAILED = {"converged": False, "heywood": False}
CLOSE_FIT = 0.05  # of the RMSEA (Browne and Cudeck, 1993)


def best_of(
    candidates: Mapping[int, tuple[Model, Mapping[str, Any]]],
    data: Any,
    select: str,
    backend: str | None,
) -> FactorResult:
    """Fit every candidate without errors or rotation, and then the chosen one in full."""
    smallest, given = candidates[min(candidates)]
    cheap = _cheap(given, factor_problem(smallest, data, **given).options, select)
    rows, attempts = [], list[FactorResult | PyesemError]()
    for count, (model, _) in candidates.items():
        if not (attempts and (row := _foresee(attempts[-1], count))):
            attempts.append(attempt(model, cheap, data, backend))
            row = _describe(attempts[-1])
        rows.append({"n_factors": count, **row})
    require_any(attempts)
    table = pd.DataFrame(rows)
    if not table["converged"].any():
        raise EstimationError(f"No model with {listing(candidates)} factors converged.")
    chosen = _chosen(table[table["converged"]], select)
    model, options = candidates[chosen]
    fit = solved(FactorResult, factor_problem(model, data, **options), backend)
    warnings = fit.record.warnings
    if failed := table["n_factors"][~table["converged"]].tolist():
        message = f"The models with {listing(failed)} factors did not converge to a best solution"
        warnings += (EstimationWarning(f"{message}, and were left out of the selection."),)
    selection = table.assign(selected=table["n_factors"] == chosen)
    return replace(fit, record=replace(fit.record, warnings=warnings), selection=selection)


def _cheap(given: Mapping[str, Any], options: FactorOptions, select: str) -> dict[str, Any]:
    """The options that give the same fit measures with the least work."""
    if options.test == "none":
        raise OptionError("Choosing the number of factors needs fit measures, not test='none'.")
    if options.discrepancy != "ML" and select != "rmsea":
        raise OptionError(
            f"select={select!r} needs a likelihood, which estimator={options.estimator!r} lacks. "
            "Use select='rmsea', or pyesem.parallel_analysis."
        )
    idle = dict.fromkeys(("bootstrap", "boot_ci_type", "rotation_args"))
    same = {"test": options.test, "information": options.information}
    return {**given, **idle, **same, "se": "none", "rotation": "none"}


def _foresee(fit: FactorResult | PyesemError, count: int) -> dict[str, Any] | None:
    """A candidate's row, if the fit of a smaller one can tell it. R fits every model itself."""
    if isinstance(fit, PyesemError) or not fit.converged or fit.backend != "native":
        return None
    question = FactorQuestion(fit.problem, fit.record, {"more_factors": {"count": count}})
    if not (measures := fit.solve(question).measures):
        return None
    if not measures["converged"]:
        return FAILED
    return {"converged": True, "heywood": measures["heywood"]} | factor_headline(measures)


def _describe(fit: FactorResult | PyesemError) -> dict[str, Any]:
    measures = headline(fit)
    if isinstance(fit, PyesemError) or not _is_solved(fit) or measures["df"] < 0:
        return FAILED
    rows = fit.record.tables["estimates"]
    cells = zip(rows["lhs"], rows["op"], rows["rhs"], rows["est"], strict=True)
    heywood = any(op == "~~" and lhs == rhs and est < 0 for lhs, op, rhs, est in cells)
    return {"converged": True, "heywood": heywood} | measures


def _is_solved(fit: FactorResult) -> bool:
    return fit.converged and not any(isinstance(w, LocalOptimumWarning) for w in fit.warnings)


def _chosen(table: pd.DataFrame, select: str) -> int:
    """The lowest criterion; for the RMSEA, the fewest factors that fit closely, if any do."""
    if select != "rmsea":
        return int(table["n_factors"].iloc[table[select].argmin()])
    rmsea = table["rmsea_scaled" if "rmsea_scaled" in table else "rmsea"].fillna(0)
    return int(table["n_factors"].iloc[rmsea.clip(lower=CLOSE_FIT).argmin()])
