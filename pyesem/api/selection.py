"""Choose the number of factors."""

from collections.abc import Mapping, Sequence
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
from pyesem.results.fit_table import factor_headline, succeeded
from pyesem.spec.factor.build import factor_problem
from pyesem.spec.factor.options import FactorOptions
from pyesem.spec.factor.problem import FactorQuestion
from pyesem.spec.statements import Model

CRITERIA = ("aic", "bic", "sabic", "rmsea")
CLOSE_FIT = 0.05  # of the RMSEA (Browne and Cudeck, 1993)


def best_of(
    candidates: Mapping[int, tuple[Model, Mapping[str, Any]]],
    data: Any,
    select: str,
    backend: str | None,
) -> FactorResult:
    """Compare the candidates without errors or rotation, and then fit the chosen one in full."""
    smallest, given = candidates[min(candidates)]
    cheap = _cheap(given, factor_problem(smallest, data, **given).options, select)
    table = _compare({k: model for k, (model, _) in candidates.items()}, cheap, data, backend)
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


def _compare(
    models: Mapping[int, Model], options: Mapping[str, Any], data: Any, backend: str | None
) -> pd.DataFrame:
    rows, attempts = [], list[FactorResult | PyesemError]()
    for count, model in models.items():
        measures = _foresee(attempts, count)
        if not measures:
            attempts.append(attempt(model, options, data, backend))
            measures = _measures(attempts[-1])
        status = {name: bool(measures.get(name)) for name in ("converged", "heywood")}
        rows.append({"n_factors": count, **status, **factor_headline(measures)})
    require_any(attempts)
    return pd.DataFrame(rows)


def _foresee(attempts: Sequence[FactorResult | PyesemError], count: int) -> Mapping[str, float]:
    """A candidate's measures, if a smaller one's fit can tell them. R fits every model itself."""
    fit = next(filter(succeeded, attempts), None)
    if fit is None or fit.backend != "native":
        return {}
    topics = {"more_factors": {"count": count}}
    return fit.solve(FactorQuestion(fit.problem, fit.record, topics)).measures


def _measures(fit: FactorResult | PyesemError) -> Mapping[str, float]:
    if isinstance(fit, PyesemError) or not _is_solved(fit) or fit.record.measures["df"] < 0:
        return {"converged": False}
    rows = fit.record.tables["estimates"]
    cells = zip(rows["lhs"], rows["op"], rows["rhs"], rows["est"], strict=True)
    heywood = any(op == "~~" and lhs == rhs and est < 0 for lhs, op, rhs, est in cells)
    return {"converged": True, "heywood": heywood, **fit.record.measures}


def _is_solved(fit: FactorResult) -> bool:
    return fit.converged and not any(isinstance(w, LocalOptimumWarning) for w in fit.warnings)


def _chosen(table: pd.DataFrame, select: str) -> int:
    """The lowest criterion; for the RMSEA, the fewest factors that fit closely, if any do."""
    if select != "rmsea":
        return int(table["n_factors"].iloc[table[select].argmin()])
    rmsea = table["rmsea_scaled" if "rmsea_scaled" in table else "rmsea"].fillna(0)
    return int(table["n_factors"].iloc[rmsea.clip(lower=CLOSE_FIT).argmin()])
