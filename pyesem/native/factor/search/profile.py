"""Exploratory factor analysis by maximum likelihood, with the loadings profiled out.

With R^-1 = CC', let γ be the eigenvalues of C'ΨC. The factors take up the smallest, and the
others leave F = sum(log γ + 1/γ - 1) / 2 (Jöreskog, 1967). Uniquenesses may be negative.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from pyesem.native.factor.algebra import correlations, is_positive_definite, whitener
from pyesem.native.factor.search.optimize import DIVERGED, FLAT, Optimum, minimize
from pyesem.spec.record import Floats

EXTRA_STARTS = 3
EXTRA_FLOOR = -10.0  # the uniqueness below which such a start is given up
IMPLAUSIBLE = -3.0  # a uniqueness so low that the whole model may be barely identified
BLENDS = (0.1, 0.4)  # the expectation's shares in an indefinite Hessian
WEAK = 1e-3  # the strength below which a factor counts as explaining nothing
FAR = 0.1  # a squared gradient, in unit scale, above which scoring beats Newton's method
WORTHWHILE = 1e-6  # the least fall in F for which an extra start is followed to its end


class Extraction(NamedTuple):
    loadings: Floats
    uniquenesses: Floats | None = None  # None where they are what the loadings leave


def extract(related: Floats, n_factors: int) -> list[Extraction]:
    points = (optimum.point for optimum in search(related, n_factors))
    return [Extraction(related @ point.scaled_loadings, point.x) for point in points]


def search(related: Floats, n_factors: int) -> list[Optimum["Profile"]]:
    """The best optimum found, from several starts unless the first is clear-cut.

    If the first start ran off to infinity, the point where it stopped comes before that.
    """
    root = whitener(related).T
    ceiling = 1 / (root**2).sum(axis=1)  # one minus the squared multiple correlation

    def descend(shares: Floats | float, floor: float, to_beat: float) -> Optimum["Profile"]:
        at = partial(Profile, root, n_factors, floor)
        evaluate, start = partial(_defined, at), at(shares * ceiling)
        return minimize(evaluate, start, max_iterations=80, near=0, to_beat=to_beat)

    first = descend(1 - n_factors / (2 * len(root)), -DIVERGED, np.inf)
    if first.converged and first.point.is_clear_cut:
        return [first]
    best = [first] if first.converged else []
    to_beat = first.point.value - WORTHWHILE if best else np.inf
    for start in _other_starts(first.point, ceiling):
        other = descend(start, EXTRA_FLOOR, to_beat)
        if other.converged and other.point.value < to_beat:
            best, to_beat = [other], other.point.value - WORTHWHILE
    return best if first.converged else [first, *best]


def _other_starts(first: "Profile", ceiling: Floats) -> Floats:
    """Local optima differ in which variable a factor settles on, so favour each likely one."""
    nearly_kept = first.vectors[:, first.n_factors : first.n_factors + 2]
    order = np.argsort(-(nearly_kept**2).sum(axis=1) * ceiling)[:EXTRA_STARTS]
    return np.where(order[:, None] == np.arange(len(ceiling)), 0.1, 0.9)


def _defined(at: Callable[[Floats], "Profile"], x: Floats) -> "Profile | None":
    profile = at(x)
    return profile if np.isfinite(profile.value) else None


class Profile:
    def __init__(self, root: Floats, n_factors: int, floor: float, x: Floats) -> None:
        self.x, self.n_factors, self.floor = x, n_factors, floor
        self.roots, vectors = np.linalg.eigh(root.T * x @ root)
        self.vectors = root @ vectors
        self.n_kept = min(n_factors, self.roots.searchsorted(1.0))
        rest = self.roots[self.n_kept :]
        self.value = (np.log(rest) + 1 / rest - 1).sum() / 2
        self.rates = (rest - 1) / rest**2 / 2
        self.gradient = self.vectors[:, self.n_kept :] ** 2 @ self.rates

    @cached_property
    def information(self) -> Floats:
        """The Hessian, drawn towards its expectation far from the optimum or to be definite."""
        expected = self._precision**2 / 2
        if (self.gradient**2 / expected.diagonal()).sum() > FAR:
            return expected
        if is_positive_definite(hessian := self.hessian):
            return hessian
        for share in BLENDS:  # twice what is needed, or the step would be very long
            if is_positive_definite(hessian + share / 2 * (expected - hessian)):
                return hessian + share * (expected - hessian)
        return expected

    @cached_property
    def _precision(self) -> Floats:
        """The implied precision, less what the factors take up."""
        rest = self.vectors[:, self.n_kept :]
        return rest / self.roots[self.n_kept :] @ rest.T

    @property
    def hessian(self) -> Floats:
        kept, rest = self.vectors[:, : self.n_kept], self.vectors[:, self.n_kept :]
        roots = self.roots[self.n_kept :]
        once, twice = self._precision, rest / roots**2 @ rest.T
        gaps = roots - self.roots[: self.n_kept, None]
        exchange = (rest * (self.rates / gaps)[:, None, :]) @ rest.T
        exchange *= kept.T[:, None, :]
        return once * (twice - once / 2) + 2 * (kept[:, None, :] @ exchange.swapaxes(0, 1))[:, 0]

    @property
    def diverged(self) -> bool:
        return self.x.min() < self.floor

    @property
    def is_clear_cut(self) -> bool:
        """No variable is nearly all common, and the last factor is well ahead of the next."""
        last, following = 1 / self.roots[self.n_factors - 1 : self.n_factors + 1] - 1
        return self.x.min() > 0.02 and last > 2 * following

    @property
    def is_regular(self) -> bool:
        """Identified beyond doubt: every factor explains something, and no direction is flat."""
        margin = is_positive_definite(correlations(self.hessian) - FLAT * np.eye(len(self.x)))
        return margin and self.roots[self.n_factors - 1] < 1 - WEAK and self.x.min() > IMPLAUSIBLE

    @property
    def scaled_loadings(self) -> Floats:
        """R^-1 times the loadings. A factor that explains nothing keeps a trace, to grow from."""
        strengths = np.maximum(1 - self.roots[: self.n_factors], 1e-4)
        return self.vectors[:, : self.n_factors] * np.sqrt(strengths)
