"""A fit's estimates, beside the true values."""

from collections.abc import Mapping, Sequence
from math import isnan, nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyesem.native.rotation import align
from pyesem.results.base import Result
from pyesem.results.factor import FactorResult
from pyesem.spec.record import Floats, Table
from pyesem.studies.dataset import Dataset

Key = tuple[str, str, str, str]  # lhs, op, rhs and group
SLACK = 1e-8  # a variance at its bound of zero may fall this far short of it


class Estimate(NamedTuple):
    estimate: float
    se: float = nan
    ci_lower: float = nan
    ci_upper: float = nan

    def __neg__(self) -> "Estimate":
        return Estimate(-self.estimate, self.se, -self.ci_upper, -self.ci_lower)


def key(lhs: Any, op: str, rhs: Any, group: Any = 1) -> Key:
    """A covariance has its names in alphabetical order, and a defined parameter only its name."""
    if op == ":=":
        return str(lhs), op, "", ""
    lhs, rhs = sorted([str(lhs), str(rhs)]) if op == "~~" else (str(lhs), str(rhs))
    return lhs, op, rhs, str(group)


def true_values(dataset: Dataset) -> dict[Key, float]:
    if dataset.parameters is None:
        return {}
    values = dataset.parameters["std_all" if dataset.standardized else "est"]
    return dict(zip(_keys(dataset.parameters), values.tolist(), strict=True))


def estimates_of(
    fit: Result, truth: Mapping[Key, float], standardized: bool
) -> dict[Key, Estimate]:
    """Without the fixed parameters, and with exploratory factors matched to the true ones."""
    table, column = fit.record.tables["estimates"], "est"
    if standardized and isinstance(fit, FactorResult):
        table = {str(name): values.tolist() for name, values in fit.standardized().items()}
    elif standardized and "std_all" in table:
        column = "std_all"
    names = ("se", "ci_lower", "ci_upper")
    errors = [table[name] for name in names if name in table and column != "std_all"]
    pairs = zip(_keys(table), map(Estimate, table[column], *errors), strict=True)
    found = {name: value for name, value in pairs if value.se != 0 and not isnan(value.estimate)}
    for factors in fit.exchangeable:
        found = _aligned(found, truth, factors)
    return found


def slopes_of(regressor: Any, dataset: Dataset) -> dict[Key, Estimate]:
    """Its `coef_`, or else the slopes of its predictions, if they are linear."""
    x, y = dataset.data[dataset.predictor_names], dataset.data[dataset.outcome_names]
    slopes = regressor.coef_ if hasattr(regressor, "coef_") else _linear_slopes(regressor, x)
    if np.size(slopes) != x.shape[1] * y.shape[1]:
        return {}
    if dataset.standardized:
        slopes = np.ravel(slopes) * np.outer(1 / y.std(), x.std()).ravel()
    names = [key(outcome, "~", predictor) for outcome in y for predictor in x]
    return dict(zip(names, map(Estimate, np.ravel(slopes)), strict=True))


def _linear_slopes(regressor: Any, x: pd.DataFrame) -> Floats:
    """By outcome and predictor; empty if they do not give back the predictions."""
    try:
        values = x.to_numpy(float)
        centre, steps = values.mean(axis=0), np.where(np.ptp(values, axis=0), values.std(axis=0), 1)
        rows = pd.DataFrame(np.vstack([centre, centre + np.diag(steps), values]), columns=x.columns)
        predicted = np.reshape(np.asarray(regressor.predict(rows)), (len(rows), -1))
    except ValueError:  # some predictors are categories
        return np.empty(0)
    moved, fitted = np.split(predicted[1:] - predicted[0], [len(steps)])
    slopes = moved / steps[:, None]
    is_linear = np.allclose((values - centre) @ slopes, fitted, atol=1e-6 * np.abs(fitted).max())
    return slopes.T if is_linear else np.empty(0)


def _keys(table: Any) -> list[Key]:
    columns = [
        np.asarray(table[name], object) for name in ("lhs", "op", "rhs", "group") if name in table
    ]
    return list(map(key, *columns))


def _aligned(
    found: dict[Key, Estimate], truth: Mapping[Key, float], factors: Sequence[str]
) -> dict[Key, Estimate]:
    rows = dict.fromkeys((x, group) for f, op, x, group in found if op == "=~" and f in factors)
    cells = [[(f, "=~", x, group) for f in factors] for x, group in rows]
    target = np.array([[truth.get(cell, 0.0) for cell in row] for row in cells])
    if not target.any():
        return found
    loadings = np.array([[found.get(cell, (0.0,))[0] for cell in row] for row in cells])
    permutation = align(loadings, target)
    renamed = {f: factors[at] for f, at in zip(factors, np.abs(permutation).argmax(1), strict=True)}
    flipped = {f for f, sign in zip(factors, permutation.sum(axis=1), strict=True) if sign < 0}
    return {
        key(renamed.get(lhs, lhs), op, renamed.get(rhs, rhs), group): (
            -value if (lhs in flipped) != (rhs in flipped) else value
        )
        for (lhs, op, rhs, group), value in found.items()
    }


def is_improper(table: Table) -> bool:
    """Whether some group's (residual) covariance matrix has a negative eigenvalue."""
    cells = zip(table["lhs"], table["op"], table["rhs"], table["group"], table["est"], strict=True)
    covariances = [((a, group), (b, group), est) for a, op, b, group, est in cells if op == "~~"]
    names = dict.fromkeys(name for row in covariances for name in row[:2])
    place = {name: at for at, name in enumerate(names)}
    matrix = np.zeros((len(place), len(place)))
    for a, b, est in covariances:
        matrix[place[a], place[b]] = matrix[place[b], place[a]] = est
    units = np.sqrt(np.maximum(np.abs(matrix.diagonal()), SLACK))
    return bool((np.linalg.eigvalsh(matrix / np.outer(units, units)) < -(SLACK**0.5)).any())
