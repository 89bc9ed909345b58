"""Apply a method to a dataset, and describe what it gives as one row."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from time import process_time
from types import SimpleNamespace
from typing import Any

import numpy as np

from pyesem.errors import OptionError, PyesemError, PyesemWarning, listing
from pyesem.results.base import Result
from pyesem.studies.dataset import Dataset
from pyesem.studies.estimates import (
    Estimate,
    Key,
    estimates_of,
    is_improper,
    slopes_of,
    true_values,
)
from pyesem.studies.typology import recovery


@dataclass(frozen=True)
class Fit:
    """The columns of a stored row that depend on the method."""

    backend: str | None = None
    converged: bool = False
    improper: bool = False
    error: str | None = None
    warnings: Sequence[str] = ()
    seconds: float = 0.0
    measures: Mapping[str, float] = field(default_factory=dict)
    parameters: Sequence[Mapping[str, Any]] = ()


def attempt(
    method: Any, count: int, dataset: Dataset, cell: SimpleNamespace, seed: int
) -> list[Fit]:
    """The `count` fits that a method makes. An exception or a warning becomes part of the rows."""
    start = process_time()
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            fits = _describe_all(_apply(method, count, dataset, cell, seed), dataset)
        except Exception as error:
            fits = [Fit(error=f"{type(error).__name__}: {error}")] * count
    if any(warning.category.__name__ == "ConvergenceWarning" for warning in caught):
        fits = [Fit() if fit.backend is None and fit.converged else fit for fit in fits]
    said = list(dict.fromkeys(str(warning.message) for warning in caught))
    return [replace(fit, warnings=said, seconds=(process_time() - start) / count) for fit in fits]


def _apply(
    method: Any, count: int, dataset: Dataset, cell: SimpleNamespace, seed: int
) -> list[Any]:
    made = method if hasattr(method, "fit") else method(dataset.data.copy(), cell)
    fits = list(made) if isinstance(made, tuple | list) else [made]
    if len(fits) != count:
        raise OptionError(f"The method has {count} name(s), and returned {len(fits)} fit(s).")
    return [_trained(fit, dataset, seed) if hasattr(fit, "fit") else fit for fit in fits]


def _trained(regressor: Any, dataset: Dataset, seed: int) -> Any:
    from sklearn.base import clone

    if not dataset.outcomes:
        raise OptionError("A regressor needs the generator to return Dataset(..., outcomes=...).")
    unset = [name for name, value in regressor.get_params().items() if value is None]
    seeds = {name: seed for name in unset if name.endswith("random_state")}
    x, y = dataset.data[dataset.predictor_names], dataset.data[dataset.outcome_names]
    return clone(regressor).set_params(**seeds).fit(x, y.squeeze(axis=1))


def _describe_all(fits: Sequence[Any], dataset: Dataset) -> list[Fit]:
    """One fit may stand under several names."""
    distinct = {id(fit): fit for fit in fits}
    rows = {identity: _describe(fit, dataset) for identity, fit in distinct.items()}
    return [rows[id(fit)] for fit in fits]


def _describe(fit: Any, dataset: Dataset) -> Fit:
    if isinstance(fit, Mapping):
        return Fit(converged=True, measures={str(name): float(x) for name, x in fit.items()})
    result, truth = getattr(fit, "result_", fit), true_values(dataset)
    if isinstance(result, Result):
        if not result.converged:
            return Fit(result.backend)
        found = estimates_of(result, truth, dataset.standardized) if truth else {}
        improper = is_improper(result.record.tables["estimates"])
        row = Fit(result.backend, True, improper, measures=_fit_measures(result))
    elif hasattr(fit, "predict"):
        found, row = slopes_of(fit, dataset) if truth else {}, Fit(converged=True)
    else:
        raise OptionError(f"A method returns a fit, a regressor or a dict, not {type(fit)}.")
    measures = dict(row.measures)
    for name, measure in {"Factor recovery": _recovery, "Prediction": _prediction}.items():
        try:
            measures |= measure(fit, dataset)
        except PyesemError as error:
            warnings.warn(PyesemWarning(f"{name} is not measured. {error}"), stacklevel=1)
    parameters = [_parameter(name, truth[name], found[name]) for name in truth if name in found]
    return replace(row, measures=measures, parameters=parameters)


def _parameter(name: Key, truth: float, found: Estimate) -> dict[str, Any]:
    keys = dict(zip(("lhs", "op", "rhs", "group"), name, strict=True))
    return {**keys, "truth": truth, **found._asdict()}


def _fit_measures(fit: Result) -> dict[str, float]:
    measures = dict(fit.record.measures)
    if (candidates := getattr(fit, "selection", None)) is not None and "n_factors" in candidates:
        pairs = zip(candidates["n_factors"], candidates["converged"], strict=True)
        measures |= {f"converged_{count}": converged for count, converged in pairs}
    return {name: float(value) for name, value in measures.items()}


def _recovery(fit: Any, dataset: Dataset) -> dict[str, float]:
    if dataset.scores is None or (scores := _scores(fit, dataset)) is None:
        return {}
    true = dataset.scores.loc[scores.index] if isinstance(fit, Result) else dataset.scores
    found, means = np.asarray(scores), true.to_numpy().mean(axis=0)
    return recovery(found - found.mean(axis=0), true - means, dataset.relevant).measures()


def _scores(fit: Any, dataset: Dataset) -> Any:
    """A pipeline's scores are what its last step is given."""
    if isinstance(fit, Result):
        return fit.scores()  # type: ignore[attr-defined]
    fit = getattr(fit, "best_estimator_", fit)
    if not hasattr(fit, "transform") and len(getattr(fit, "steps", ())) > 1:
        fit = fit[:-1]
    x = dataset.data[dataset.predictor_names]
    return fit.transform(x) if hasattr(fit, "transform") else None


def _prediction(fit: Any, dataset: Dataset) -> dict[str, float]:
    """R² on the test rows, against the training means, averaged over the outcomes."""
    if dataset.test is None or not dataset.outcomes or not hasattr(fit, "predict"):
        return {}
    names = dataset.outcome_names
    predicted, y = fit.predict(dataset.test[dataset.predictor_names]), dataset.test[names]
    if isinstance(fit, Result) and predicted.ndim > 1:
        if absent := [name for name in names if name not in predicted]:
            raise OptionError(f"The model does not predict {listing(absent)}.")
        predicted = predicted[names]
    errors, spread = y - np.reshape(np.asarray(predicted), y.shape), y - dataset.data[names].mean()
    return {"test_r2": float(1 - ((errors**2).sum() / (spread**2).sum()).mean())}
