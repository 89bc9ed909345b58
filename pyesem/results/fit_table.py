"""Several fits in one table."""

from collections.abc import Iterator, Mapping
from math import nan
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, TypeGuard

import pandas as pd

from pyesem.errors import EstimationWarning, PyesemError, PyesemWarning, listing
from pyesem.results.base import Result
from pyesem.results.factor import FactorResult

Attempt = Result | PyesemError  # a fit, or why there is none

_MEASURES = ("npar", "chisq", "chisq_scaled", "df", "cfi", "tli", "rmsea", "srmr")
_INFORMATION = {"logl": "logl", "aic": "aic", "bic": "bic", "sabic": "bic2"}
_CHANGES = ("chisq_diff", "df_diff", "pvalue", "cfi_diff", "rmsea_diff")
_ROUNDING = 1e-4  # of a chi-square, relative above 1


class FitTable(pd.DataFrame):
    """A DataFrame with a row for each model, whose results are in `fits`."""

    _metadata: ClassVar[list[str]] = ["fits", "warnings"]
    fits: dict[str, Any]
    warnings: tuple[PyesemWarning, ...]

    def to_apa(self, path: str | PathLike[str], digits: int = 2) -> Path:
        """Write the table in APA style to a .docx, .tex, .md or .xlsx file."""
        from pyesem.report.apa import write_tables
        from pyesem.report.apa.content import comparison_table

        return write_tables(Path(path), [comparison_table("Model comparison", self)], digits)


def fit_table(
    attempts: Mapping[str, Attempt], against: Mapping[str, str], repeat_warnings: bool = True
) -> FitTable:
    """`against` gives, for some models, the less restricted one to test them against."""
    rows = {name: headline(attempt) for name, attempt in attempts.items()}
    warnings = list(_warnings(attempts)) if repeat_warnings else []
    for name, freer in against.items():
        rows[name] |= {"against": freer}
        restricted, other = attempts[name], attempts[freer]
        if not (succeeded(restricted) and succeeded(other)):
            continue
        assert isinstance(restricted, FactorResult) and isinstance(other, FactorResult)
        rows[name] |= _changes(restricted, other)
        if _fits_better(restricted, other):
            message = f"{name} fits better than {freer} with fewer parameters, so it is not tested."
            warnings.append(EstimationWarning(f"{message} Are the models nested?"))
        elif rows[name]["df_diff"] > 0:
            rows[name] |= {str(k): v for k, v in restricted.difference_test(other).items()}
    changes = ["against", *_CHANGES] if against else []
    columns = [name for row in rows.values() for name in row if name not in changes]
    index = pd.Index(list(rows), name="model")
    table = FitTable(list(rows.values()), index, [*dict.fromkeys(columns), *changes])
    table.fits = {name: fit for name, fit in attempts.items() if isinstance(fit, Result)}
    table.warnings = tuple(warnings)
    return table


def succeeded(attempt: Attempt) -> TypeGuard[Result]:
    return isinstance(attempt, Result) and attempt.converged


def headline(fit: Attempt) -> dict[str, Any]:
    if not succeeded(fit):
        return {"converged": False}
    measures = fit.record.measures
    shown = factor_headline(measures) if isinstance(fit, FactorResult) else measures
    return {"converged": True, **shown}


def factor_headline(measures: Mapping[str, float]) -> dict[str, float]:
    """The usual measures; where the test is scaled, the indices that come from it."""
    names = [name if name == "chisq" else _reported(name, measures) for name in _MEASURES]
    sources = {name: name for name in names} | _INFORMATION
    return {n: measures[key] for n, key in sources.items() if key in measures}


def _reported(name: str, measures: Mapping[str, float]) -> str:
    return f"{name}_scaled" if name != "df" and f"{name}_scaled" in measures else name


def _changes(restricted: FactorResult, freer: FactorResult) -> dict[str, float]:
    new, old = restricted.record.measures, freer.record.measures
    keys = {f"{name}_diff": _reported(name, new) for name in ("df", "cfi", "rmsea")}
    return {name: new.get(key, nan) - old.get(key, nan) for name, key in keys.items()}


def _fits_better(restricted: FactorResult, freer: FactorResult) -> bool:
    new, old = restricted.record.measures, freer.record.measures
    if "chisq" not in new or new["df"] <= old["df"]:
        return False
    return new["chisq"] < old["chisq"] - _ROUNDING * max(1, old["chisq"])


def _warnings(attempts: Mapping[str, Attempt]) -> Iterator[PyesemWarning]:
    """Each warning once, with the models that it is about unless that is all of them."""
    models: dict[tuple[type[PyesemWarning], str], list[str]] = {}
    for name, fit in attempts.items():
        found = fit.warnings if isinstance(fit, Result) else [EstimationWarning(str(fit))]
        for warning in found:
            models.setdefault((type(warning), str(warning)), []).append(name)
    for (kind, message), names in models.items():
        yield kind(message if len(names) == len(attempts) else f"{listing(names)}: {message}")
