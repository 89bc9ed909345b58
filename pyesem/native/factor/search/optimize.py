"""Fisher scoring, with quasi-Newton corrections near the optimum and SQP under constraints.

Every step and every test is unchanged by a change of a parameter's units.
"""

from collections.abc import Callable
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.linalg import LinAlgError
from scipy.linalg import blas

from pyesem.native.factor.algebra import (
    cholesky,
    cholesky_solve,
    is_positive_definite,
    submatrix,
    unit_scale,
)
from pyesem.spec.record import Floats, Integers

TOLERANCE = 1e-14  # on g' H^-1 g, the squared length of the gradient in the information's metric
ROUNDING = 1e-13  # of the objective
NEAR = 0.02  # the length of gradient below which the information is updated, not recomputed
FLAT = 1e-6  # an eigenvalue of the information, in unit scale
DIVERGED = 300  # a residual variance this many times its variable's is on its way to infinity
LEAST_DAMPING = 1e-11
HOPE = 10  # times g' H^-1 g: 20 times the fall that is left if the objective is quadratic


class Point(Protocol):
    x: Floats
    value: float
    gradient: Floats

    @property
    def information(self) -> Floats: ...

    @property
    def diverged(self) -> bool: ...


AnyPoint = TypeVar("AnyPoint", bound=Point)


class Restrictions(NamedTuple):
    """At one point: the first `n_equalities` values should be zero, and the others not negative."""

    values: Floats
    jacobian: Floats
    n_equalities: int

    @property
    def violations(self) -> Floats:
        equalities, inequalities = np.split(self.values, [self.n_equalities])
        return np.concatenate([np.abs(equalities), np.maximum(-inequalities, 0)])


class Optimum(NamedTuple, Generic[AnyPoint]):
    point: AnyPoint
    converged: bool
    multipliers: Floats


class Step(NamedTuple):
    direction: Floats
    multipliers: Floats
    length: float  # squared, in the information's metric


def minimize(
    evaluate: Callable[[Floats], AnyPoint | None],
    point: AnyPoint,
    restrict: Callable[[Floats], Restrictions] | None = None,
    moving: Integers | None = None,
    max_iterations: int = 400,
    patient: bool = True,
    near: float = NEAR,
    tolerance: float = TOLERANCE,
    to_beat: float = np.inf,
) -> Optimum[AnyPoint]:
    """Descend from `point` in the parameters `moving`. `evaluate` gives None off its domain.

    Unless `patient`, it gives up on a long, flat valley, which mostly leads to infinity. It also
    gives up once it is settling on a value above `to_beat`.
    """
    search = _Search(evaluate, point, restrict, moving)
    if not len(point.x):
        return Optimum(point, search.is_feasible, np.empty(0))
    for iteration in range(max_iterations):
        step = search.step()
        if step.length < tolerance and not search.is_fresh:
            search.refresh(LEAST_DAMPING)
            step = search.step()
        if step.length < 10 * tolerance and search.is_fresh:
            return Optimum(search.point, search.is_feasible, step.multipliers)
        if search.is_fresh and search.point.value - HOPE * step.length > to_beat:
            break
        if np.isnan(step.length) or not search.advance(step, near):
            break
        if iteration % 2 and iteration > 6 and search.point.diverged:
            break
        if iteration % 4 == 3 and iteration > 24 and not patient and search.is_flat:
            break
    return Optimum(search.point, False, step.multipliers)


class _Search(Generic[AnyPoint]):
    def __init__(
        self,
        evaluate: Callable[[Floats], AnyPoint | None],
        point: AnyPoint,
        restrict: Callable[[Floats], Restrictions] | None,
        moving: Integers | None,
    ) -> None:
        self.evaluate, self.restrict, self.point, self.moving = evaluate, restrict, point, moving
        self.part = slice(None) if moving is None else moving
        self.restrictions = restrict(point.x) if restrict else None
        self.penalties: Floats | float = 0.0
        self.refresh(LEAST_DAMPING)

    def refresh(self, damping: float) -> None:
        information, moving = self.point.information, self.moving
        self.hessian = (
            information.copy() if moving is None else submatrix(information, moving, moving)
        )
        self.scale = unit_scale(self.hessian)
        self.hessian.ravel()[:: len(self.hessian) + 1] += damping / self.scale**2
        self.damping = damping
        self.is_fresh = damping == LEAST_DAMPING

    @property
    def is_flat(self) -> bool:
        shifted = self.hessian - np.diag((FLAT + self.damping) / self.scale**2)
        return self.restrictions is None and not is_positive_definite(shifted)

    @property
    def is_feasible(self) -> bool:
        if self.restrictions is None:
            return True
        reach = np.abs(self.restrictions.jacobian[:, self.part]) @ self.scale
        return bool((self.restrictions.violations <= 1e-6 * reach).all())

    def step(self) -> Step:
        gradient, hessian = self.point.gradient[self.part], self.hessian
        try:
            if self.restrictions is None:
                direction = -cholesky_solve(cholesky(hessian), gradient)
                return Step(direction, np.empty(0), -float(gradient @ direction))
            values, jacobian, n_equalities = self.restrictions
            restrictions = Restrictions(values, jacobian[:, self.part], n_equalities)
            return _restricted_step(hessian, gradient, restrictions, self.scale)
        except LinAlgError:
            if self.damping > 1e3:  # the information is not finite, so there is no step
                return Step(np.full(len(gradient), np.nan), np.empty(0), np.nan)
            self.refresh(self.damping * 100)
            return self.step()

    def advance(self, step: Step, near: float) -> bool:
        """Move along the step as far as pays. False if there is no way down."""
        before, restrictions = self.point, self.restrictions
        fraction = self._line_search(step)
        if fraction == 0 and self.damping > 1:
            return False
        if fraction < 0.5:
            self.refresh(max(self.damping * 10, 1e-5))
        elif step.length > near or self.damping > LEAST_DAMPING:
            self.refresh(self.damping / 10 if self.damping > 1e-7 else LEAST_DAMPING)
        else:
            change = self.point.gradient - before.gradient
            if restrictions and self.restrictions:
                change -= step.multipliers @ (self.restrictions.jacobian - restrictions.jacobian)
            self._update(fraction * step.direction, change[self.part])
        return True

    def _line_search(self, step: Step) -> float:
        """Armijo's rule on the objective plus the penalised violations."""
        if self.restrictions:
            needed = 2 * np.abs(step.multipliers)
            self.penalties = np.maximum(needed, (self.penalties + needed) / 2)
        merit = self._merit(self.point, self.restrictions)
        merit += ROUNDING * (1 + abs(merit))
        for fraction in (1, 0.5, 0.2, 0.05, 0.01, 1e-3, 1e-5):
            x = self.point.x.copy()
            x[self.part] += fraction * step.direction
            point = self.evaluate(x)
            if point is None:
                continue
            restrictions = self.restrict(x) if self.restrict else None
            if self._merit(point, restrictions) <= merit - 1e-4 * fraction * step.length:
                self.point, self.restrictions = point, restrictions
                return fraction
        return 0

    def _merit(self, point: Point, restrictions: Restrictions | None) -> float:
        if restrictions is None:
            return point.value
        return point.value + np.sum(self.penalties * restrictions.violations)

    def _update(self, move: Floats, change: Floats) -> None:
        """BFGS, with Powell's damping to stay positive definite."""
        expected = self.hessian @ move
        predicted, found = move @ expected, move @ change
        if predicted <= 0:
            return
        if found < 0.2 * predicted:
            share = 0.8 * predicted / (predicted - found)
            change, found = share * change + (1 - share) * expected, 0.2 * predicted
        for vector, divisor in ((change, found), (expected, -predicted)):
            blas.dger(1 / divisor, vector, vector, a=self.hessian.T, overwrite_a=True)
        self.is_fresh = False


def _restricted_step(
    hessian: Floats, gradient: Floats, restrictions: Restrictions, scale: Floats
) -> Step:
    """Minimise the quadratic model under the linearised restrictions."""
    norms = np.linalg.norm(restrictions.jacobian * scale, axis=1)
    norms[norms == 0] = 1
    values, jacobian = restrictions.values / norms, restrictions.jacobian / norms[:, None]
    n_equalities = restrictions.n_equalities
    equalities = jacobian[:n_equalities]
    # Adding |Jd + c|² moves no solution, and fills the directions that only equalities identify.
    factor = cholesky(hessian + equalities.T @ equalities)
    free = -cholesky_solve(factor, gradient + values[:n_equalities] @ equalities)
    responses = cholesky_solve(factor, jacobian.T)
    multipliers = _multipliers(jacobian @ responses, values + jacobian @ free, n_equalities)
    direction = free + responses @ multipliers
    length = direction @ hessian @ direction + np.sum((equalities @ direction) ** 2)
    return Step(direction, multipliers / norms, length)


def _multipliers(response: Floats, slack: Floats, n_equalities: int) -> Floats:
    """By active sets: slack + response @ multipliers is zero if active, or else not negative."""
    inequality = np.arange(len(slack)) >= n_equalities
    active = ~inequality
    for _ in range(4 * len(slack)):
        multipliers = np.zeros(len(slack))
        block = response[active][:, active]
        multipliers[active] = np.linalg.lstsq(block, -slack[active], rcond=1e-13)[0]
        pulling = np.where(inequality, multipliers, 0)
        left = np.where(active, 0, slack + response @ multipliers)
        if pulling.min() < 0:
            active[pulling.argmin()] = False
        elif left.min() < -1e-12:
            active[left.argmin()] = True
        else:
            break
    return multipliers
