"""Fit several models, of which some may fail."""

from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from pyesem.api.backends import solved
from pyesem.errors import EstimationError, ModelError, PyesemError
from pyesem.results.factor import FactorResult
from pyesem.spec.factor.build import factor_problem
from pyesem.spec.statements import Model

Key = TypeVar("Key")


def attempt_all(
    models: Mapping[Key, tuple[Model, Mapping[str, Any]]], data: Any, backend: str | None
) -> dict[Key, FactorResult | PyesemError]:
    """Each model's fit with its options, or why it has none. If none has one, the first reason."""
    attempts = {key: attempt(*model, data, backend) for key, model in models.items()}
    require_any(attempts.values())
    return attempts


def attempt(
    model: Model, options: Mapping[str, Any], data: Any, backend: str | None
) -> FactorResult | PyesemError:
    try:
        return solved(FactorResult, factor_problem(model, data, **options), backend)
    except (ModelError, EstimationError) as error:
        return error


def require_any(attempts: Collection[FactorResult | PyesemError]) -> None:
    errors = [each for each in attempts if isinstance(each, PyesemError)]
    if len(errors) == len(attempts):
        raise errors[0]
