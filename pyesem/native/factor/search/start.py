"""Starting values: a rough standardised solution, brought to the scale that the model fixes."""

from collections.abc import Iterator, Sequence

import numpy as np

from pyesem.native.factor.algebra import correlations, submatrix
from pyesem.native.factor.loss import Likelihood
from pyesem.native.factor.model.ram import COVARIANCE, LOADING, REGRESSION, Matrices, Ram
from pyesem.native.factor.sample.observed import Observed, pooled_covariance
from pyesem.native.factor.search.blocks import Block
from pyesem.native.factor.search.objective import Objective
from pyesem.native.factor.search.profile import Extraction, extract
from pyesem.spec.record import Floats, Integers

RANDOM_STARTS = 6
LEAST_RESIDUAL = 0.1  # as a share of the variance


class Starts:
    """Candidates, best guess first; each has the values of every group's rows."""

    def __init__(self, objective: Objective, blocks: Sequence[Block], profiled: bool) -> None:
        self.objective, self.blocks, self.profiled = objective, blocks, profiled
        self.profiles: dict[tuple[int, int], list[Extraction]] = {}  # by block and its size
        observed = objective.observed
        self.covariances = [group.covariance for group in observed]
        if len(observed) > 1 and _shares_loadings(objective.rams):
            self.covariances = [pooled_covariance(observed)] * len(observed)

    def __iter__(self) -> Iterator[list[Floats]]:
        if self.profiled and self.blocks:
            yield self._guess(rank=0)
            if any(len(found) > 1 for found in self.profiles.values()):
                yield self._guess(rank=-1)
            if is_plain_efa(self.objective, self.blocks):
                return  # the profile has tried its own starts
        yield self._guess()
        random = np.random.default_rng(0)
        for _ in range(RANDOM_STARTS):
            yield self._guess(random=random)

    def _guess(
        self, rank: int | None = None, random: np.random.Generator | None = None
    ) -> list[Floats]:
        """With a `rank`, each block takes that of its profile's solutions."""
        objective, values = self.objective, []
        found: dict[tuple[int, int], Extraction] = {}  # for all blocks that share their loadings
        for group, ram in enumerate(objective.rams):
            guess = _Guess(ram, objective.fixed[group], self.covariances[group], random)
            for number, block in enumerate(self.blocks):
                for factors in (own for g, own in block.family.members if g == group):
                    related, count = guess.among_children(factors), len(factors)
                    key = number, len(related)
                    if key not in found and rank is not None and len(related) > count:
                        found[key] = self._profile(key, related, count)[rank]
                    elif key not in found:
                        found[key] = Extraction(guess.jittered(_principal_axes(related, count)))
                    guess.explore(factors, found[key])
            rows = guess.values(objective.observed[group])
            values.append(np.where(np.isnan(ram.values) | (random is not None), rows, ram.values))
        return values

    def _profile(self, key: tuple[int, int], related: Floats, n_factors: int) -> list[Extraction]:
        if key not in self.profiles:
            self.profiles[key] = extract(related + np.eye(len(related)), n_factors)
        return self.profiles[key]


def is_plain_efa(objective: Objective, blocks: Sequence[Block]) -> bool:
    """ML on complete data, with one block and nothing else that touches the covariances."""
    if list(map(type, objective.losses)) != [Likelihood] or len(blocks) != 1:
        return False
    ram, n_factors = objective.rams[0], len(blocks[0].factors)
    p = ram.size - n_factors
    wanted = p * (n_factors + 1) + len(blocks[0].pairs) + n_factors
    from_factors = bool((ram.sources[ram.kinds <= REGRESSION] >= p).all())
    return (
        p == ram.layout.n_variables and from_factors and np.sum(ram.kinds <= COVARIANCE) == wanted
    )


def _shares_loadings(rams: Sequence[Ram]) -> bool:
    first, second = (set(ram.free[ram.kinds == LOADING].tolist()) for ram in rams[:2])
    return bool(first & second - {-1})


class _Guess:
    """Builds the correlations of all variables, latent ones included, and reads the model off."""

    def __init__(
        self, ram: Ram, fixed: Floats, covariance: Floats, random: np.random.Generator | None
    ) -> None:
        self.ram, self.random, self.fixed = ram, random, ram.matrices(fixed)
        size, p = ram.size, len(covariance)
        self.deviations = np.ones(size)
        self.deviations[:p] = np.sqrt(covariance.diagonal())
        self.related = np.zeros((size, size))  # correlations, with a zero diagonal
        self.related[:p, :p] = correlations(covariance)
        self.related.ravel()[:: size + 1] = 0
        self.paths = np.zeros((size, size))
        present = (ram.free >= 0) | (fixed != 0)
        self.arrows = self._mask(present & (ram.kinds <= REGRESSION))
        self.measured = self._mask(present & (ram.kinds == LOADING))
        # A phantom factor has no indicators, so its outcomes stand in for them.
        self.markers = np.where(self.measured.any(axis=0), self.measured, self.arrows)
        self.placed = np.arange(size) < p
        self.levels: list[Integers] = []
        self.limits = np.tile([[LEAST_RESIDUAL], [np.inf]], size)  # of the residual variances

    def _mask(self, rows: np.ndarray) -> np.ndarray:
        mask = np.zeros((self.ram.size, self.ram.size), bool)
        mask[self.ram.targets[rows], self.ram.sources[rows]] = True
        return mask

    def _children(self, factors: Integers) -> Integers:
        """A block's indicators, and its observed outcomes, which count as indicators here."""
        return (self.arrows[:, factors].all(axis=1) & self.placed).nonzero()[0]

    def among_children(self, factors: Integers) -> Floats:
        children = self._children(factors)
        return submatrix(self.related, children, children)

    def explore(self, factors: Integers, found: Extraction) -> None:
        """Place an exploratory block."""
        children, loadings = self._children(factors), np.zeros((self.ram.size, len(factors)))
        loadings[children] = found.loadings
        if found.uniquenesses is not None:
            self.limits[:, children] = found.uniquenesses
        self._place(factors, loadings, np.linalg.pinv(loadings).T.astype(float), orthogonal=True)

    def _confirm(self, factors: Integers) -> None:
        """Place factors by a few principal-axis steps on each one's indicators."""
        mask = self.markers[:, factors] & self.placed[:, None]
        anchors = ((np.abs(self.related) @ mask + 1) * mask).argmax(axis=0)
        loadings = self.related[:, anchors] * mask
        loadings[anchors, np.arange(len(factors))] = 0.9
        for _ in range(4):
            pull = (self.related @ loadings + np.minimum(loadings**2, 0.9) * loadings) * mask
            loadings = pull / np.sqrt(np.abs((loadings * pull).sum(axis=0)) + 1e-12)
        loadings = self.jittered(loadings)
        loadings = np.copysign(np.abs(loadings).clip(0.02, 0.95), loadings) * mask
        weights = loadings / ((loadings**2).sum(axis=0) + 1e-12)
        shared = np.maximum(self.measured.sum(axis=1, keepdims=True), 1)
        self._place(factors, loadings / np.sqrt(shared), weights, orthogonal=False)

    def jittered(self, loadings: Floats) -> Floats:
        if self.random is None:
            return loadings
        return loadings * self.random.uniform(0.3, 1.2, loadings.shape) + self.random.normal(
            0, 0.2, loadings.shape
        )

    def _place(
        self, factors: Integers, loadings: Floats, weights: Floats, orthogonal: bool
    ) -> None:
        across = self.related @ weights
        across = np.where(loadings != 0, loadings, across.clip(-0.8, 0.8))
        if not orthogonal:
            across[factors] = (weights.T @ self.related @ weights).clip(-0.8, 0.8)
            across[factors, np.arange(len(factors))] = 0
        self.related[:, factors] = across
        self.related[factors] = across.T
        self.paths[:, factors] = loadings * self.measured[:, factors]
        self.placed[factors] = True
        self.levels.append(factors)

    def _standardized(self) -> tuple[Floats, Floats]:
        """The paths and the residual covariances."""
        while not self.placed.all():
            ready = ~self.placed & ~self.markers[~self.placed].any(axis=0)
            self._confirm((ready if ready.any() else ~self.placed).nonzero()[0])
        size, paths = self.ram.size, self.paths
        joint = self.related + np.eye(size)
        regressed = self.arrows & ~self.measured
        for target in (regressed.any(axis=1) & ~self.measured.any(axis=1)).nonzero()[0]:
            sources = regressed[target].nonzero()[0]
            among = submatrix(joint, sources, sources)
            paths[target, sources] = np.linalg.lstsq(among, joint[sources, target], rcond=0.01)[0]
        remainder = np.eye(size) - paths
        residuals = remainder @ joint @ remainder.T
        residuals.ravel()[:: size + 1] = residuals.diagonal().clip(*self.limits)
        return paths, residuals

    def _rescale(self, paths: Floats, residuals: Floats) -> Floats:
        """Signed standard deviations that agree with the fixed loadings and variances."""
        layout, deviations = self.ram.layout, self.deviations.copy()
        variances = self.fixed.residuals.diagonal()
        by_variance = np.sqrt(np.where(variances > 0, variances / np.abs(residuals.diagonal()), 1))
        if self.ram.theta:
            deviations[layout.ordinal] = by_variance[layout.ordinal]
        for factors in self.levels:
            known = (self.fixed.paths * self.measured)[:, factors] / deviations[:, None]
            found = paths[:, factors]
            fitted = (known * found).sum(axis=0) / ((known**2).sum(axis=0) + 1e-300)
            first = found[self.measured[:, factors].argmax(axis=0), np.arange(len(factors))]
            deviations[factors] = np.where(
                fitted != 0, fitted, np.copysign(by_variance[factors], first)
            )
        return deviations

    def values(self, observed: Observed) -> Floats:
        paths, residuals = self._standardized()
        deviations = self._rescale(paths, residuals)
        start: Matrices = self.ram.matrices(np.zeros(len(self.ram.rows)))
        start.paths[:] = paths * deviations[:, None] / deviations
        start.residuals[:] = residuals * deviations[:, None] * deviations
        layout, p = self.ram.layout, len(observed.means)
        if layout.means:
            start.intercepts[:p] = observed.means - start.paths[:p, :p] @ observed.means
            stretch = (deviations / self.deviations)[layout.owners]
            start.thresholds[:] = observed.moments.locations * stretch
            start.scales[:] = 1
        return start.cells[self.ram.cells]


def _principal_axes(related: Floats, n_factors: int) -> Floats:
    if len(related) < n_factors:  # the indicators are factors themselves, and not yet placed
        return np.full((len(related), n_factors), 0.3)
    communalities = np.abs(related).max(axis=1)
    for _ in range(3):
        values, vectors = np.linalg.eigh(related + np.diag(communalities))
        loadings = vectors[:, -n_factors:] * np.sqrt(np.maximum(values[-n_factors:], 0.02))
        communalities = np.minimum((loadings**2).sum(axis=1), 0.9)
    return loadings
