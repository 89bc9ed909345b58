"""Which true factors an estimated set recovers (Vervloet, Van den Noortgate & Ceulemans 2018)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyesem.errors import DataError, listing
from pyesem.spec.record import Floats

SIMILAR, EQUAL = 0.85, 0.95  # Lorenzo-Seva and ten Berge (2006)


def congruence(first: Any, second: Any) -> Floats:
    """Tucker's a'b / √(a'a b'b), for each column a of `first` and b of `second`.

    A column of zeros is congruent with nothing.
    """
    a, b = _columns(first), _columns(second)
    if len(a) != len(b):
        raise DataError(f"Congruence needs equally many rows, not {len(a)} and {len(b)}.")
    sizes = np.outer(np.linalg.norm(a, axis=0), np.linalg.norm(b, axis=0))
    return a.T @ b / np.where(sizes > 0, sizes, 1)


def _columns(values: Any) -> Floats:
    array = np.asarray(values, float)
    if not np.isfinite(array).all():
        raise DataError("Congruence needs values that are all finite.")
    return array[:, None] if array.ndim == 1 else array


@dataclass(frozen=True)
class Recovery:
    kinds: tuple[str, ...]  # of each estimated factor: "true", "merged", "split" or "noise_driven"
    congruences: dict[Any, float]  # of each true factor, with its estimate; 0 if it has none
    relevant: tuple[Any, ...]
    congruence: float  # of each relevant factor with the nearest estimate of any kind; their mean

    def missing(self, cutoff: float = EQUAL) -> list[Any]:
        return [name for name in self.relevant if self.congruences[name] <= cutoff]

    def optimal(self, cutoff: float = EQUAL) -> bool:
        """Every relevant factor is found, and every factor found is a true one."""
        return not self.missing(cutoff) and set(self.kinds) <= {"true"}

    def measures(self) -> dict[str, float]:
        surplus = len(self.kinds) - len(self.congruences)
        found = {"congruence": self.congruence, "n_true": self.kinds.count("true")}
        found |= {"n_extracted": len(self.kinds), "too_few": surplus < 0, "too_many": surplus > 0}
        found |= {kind: kind in self.kinds for kind in ("merged", "split", "noise_driven")}
        for cutoff in SIMILAR, EQUAL:
            found[f"missing_{100 * cutoff:.0f}"] = bool(self.missing(cutoff))
            found[f"optimal_{100 * cutoff:.0f}"] = self.optimal(cutoff)
        return {name: float(value) for name, value in found.items()}


def recovery(estimated: Any, true: Any, relevant: Iterable[Any] | None = None) -> Recovery:
    """Classify the columns of `estimated`, scores or loadings, whatever their order and signs.

    A factor is merged if it is similar to a sum of true ones, and split if it is part of a sum
    that is similar to a true one; in both cases more so than any single factor. It is true if it
    is otherwise similar to a true factor, and noise-driven if it is none of these.
    """
    names = pd.DataFrame(true).columns.tolist()
    wanted = tuple(names if relevant is None else relevant)
    if unknown := [name for name in wanted if name not in names]:
        raise DataError(f"The true factors do not include {listing(unknown)}.")
    found, truth = _columns(estimated), _columns(true)
    matches = [_best_sum(factor, truth) for factor in found.T]
    parts = [_best_sum(factor, found)[0] for factor in truth.T]
    split = {at for members in parts if len(members) > 1 for at in members}
    kinds = tuple(_kind(members, at in split) for at, (members, _) in enumerate(matches))
    congruences = dict.fromkeys(names, 0.0)
    for kind, (members, value) in zip(kinds, matches, strict=True):
        if kind == "true":
            congruences[names[members[0]]] = max(value, congruences[names[members[0]]])
    nearest = np.abs(congruence(truth, found)).max(axis=1, initial=0)
    mean = nearest[[name in wanted for name in names]].sum() / (len(set(wanted)) or np.nan)
    return Recovery(kinds, congruences, wanted, float(mean))


def _best_sum(factor: Floats, others: Floats) -> tuple[Sequence[int], float]:
    """Of the signed sums of the 1, 2, ... most congruent others, the best one if it is similar."""
    singly = congruence(factor, others)[0]
    order = np.argsort(-np.abs(singly), kind="stable")
    summed = congruence(factor, (others * np.sign(singly))[:, order].cumsum(axis=1))[0].round(12)
    best = summed.argmax()
    return order[: best + 1].tolist() if summed[best] > SIMILAR else [], float(summed[best])


def _kind(matched: Sequence[int], in_split: bool) -> str:
    if len(matched) > 1:
        return "merged"
    return "split" if in_split else "true" if matched else "noise_driven"
