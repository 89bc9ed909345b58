"""Effect sizes of a factorial analysis of variance."""

from collections.abc import Sequence
from itertools import combinations
from math import prod

import numpy as np
import pandas as pd

from pyesem.errors import DataError, listing
from pyesem.spec.data.frames import locate
from pyesem.spec.options import as_list
from pyesem.spec.record import Floats


def effect_sizes(table: pd.DataFrame, response: str, factors: Sequence[str]) -> pd.DataFrame:
    """η² = SS / SS_total and partial η² = SS / (SS + SS_error) of every effect, largest first.

    The factors may be columns or levels of the index.
    Rows without a response are left out. Unequal cells get the analysis of unweighted means, in
    which each counts as the harmonic mean of the cells' sizes.
    """
    factors = as_list(factors)
    table = table.reset_index([name for name in table.index.names if name and name not in table])
    locate(table, [response, *factors])
    table = table.dropna(subset=[response, *factors]).astype({response: float})
    cells = table.groupby(factors, observed=True)[response]
    shape = [table[name].nunique() for name in factors]
    if cells.ngroups < max(prod(shape), 1):
        raise DataError(f"Some combinations of {listing(factors)} have no value of {response}.")
    means, size = cells.mean().to_numpy().reshape(shape), 1 / (1 / cells.size()).mean()
    axes = [axis for axis, count in enumerate(shape) if count > 1]
    terms = [term for order in range(len(axes)) for term in combinations(axes, order + 1)]
    squares = pd.Series([size * _sum_of_squares(means, term) for term in terms], dtype=float)
    error = ((table[response] - cells.transform("mean")) ** 2).sum()
    effects = {
        "effect": [":".join(factors[axis] for axis in term) for term in terms],
        "df": [prod(shape[axis] - 1 for axis in term) for term in terms],
        "sum_sq": squares,
        "eta_sq": squares / (squares.sum() + error),
        "partial_eta_sq": squares / (squares + error) if len(table) > means.size else np.nan,
    }
    return pd.DataFrame(effects).set_index("effect").sort_values("sum_sq", ascending=False)


def _sum_of_squares(means: Floats, term: tuple[int, ...]) -> float:
    """An effect is the cell means, centred along its own axes and averaged along the others."""
    effect = means
    for axis in range(means.ndim):
        average = effect.mean(axis=axis, keepdims=True)
        effect = effect - average if axis in term else average
    return float(np.mean(effect**2) * means.size)
