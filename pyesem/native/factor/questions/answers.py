"""What can be asked of a fit after it is made."""

from collections.abc import Sequence

import numpy as np

from pyesem.native.factor.algebra import submatrix
from pyesem.native.factor.fit import Fit
from pyesem.native.factor.goodness.difference import difference_test
from pyesem.native.factor.inference import bootstrap
from pyesem.native.factor.questions.modification import modification_indices
from pyesem.native.factor.questions.more_factors import measures_with
from pyesem.native.factor.questions.reliability import reliabilities
from pyesem.native.factor.questions.residuals import residuals
from pyesem.native.factor.questions.scores import factor_scores
from pyesem.native.factor.sample.moments import Moments
from pyesem.spec.factor.problem import FactorProblem, FactorQuestion
from pyesem.spec.record import Floats, Matrix, Record, Table
from pyesem.spec.sample import Sample


def answer(question: FactorQuestion) -> Record:
    """Each topic is a method of Answers, which adds to the record."""
    answers = Answers(question.record)
    for topic, arguments in question.topics.items():
        getattr(answers, topic)(**arguments)
    return Record(
        "native", measures=answers.measures, tables=answers.tables, matrices=answers.matrices
    )


class Answers:
    def __init__(self, record: Record) -> None:
        fit: Fit = record.state
        self.record = record
        self.fit, self.model, self.point = fit, fit.solution.model, fit.solution.point
        self.table, self.observed = self.model.table, fit.solution.objective.observed
        self.measures: dict[str, float] = {}
        self.tables: dict[str, Table] = {}
        self.matrices: dict[str, tuple[Matrix, ...]] = {}

    def standardized(self, type: str) -> None:
        table, solution = self.fit.tables.standardized(type), self.fit.solution
        if self.fit.draws is not None:
            draws = bootstrap.standardized(solution, self.fit.draws, type)
            table = bootstrap.with_intervals(table, solution, draws)
        self.tables["standardized"] = table

    def r_squared(self) -> None:
        rows = []
        for label, each in zip(self.fit.tables.labels, self.fit.tables.standardizers, strict=True):
            shares = 1 - each.implied.matrices.residuals.diagonal() / each.joint.diagonal()
            shares[shares > 1] = np.nan  # of a negative residual variance
            rows += [(self.model.names[i], label, shares[i]) for i in each.ram.dependents]
        self.tables["r_squared"] = _table(("name", "group", "r2"), rows)

    def reliability(self) -> None:
        groups = zip(self.fit.tables.labels, self.fit.tables.standardizers, strict=True)
        rows = [
            (name, label, *values)
            for label, standardizer in groups
            for name, *values in reliabilities(self.model, standardizer)
        ]
        self.tables["reliability"] = _table(
            ("name", "group", "omega", "omega_h", "ecv", "ave"), rows
        )

    def moments(self) -> None:
        self._add_moments("sample", [group.moments for group in self.observed])
        self._add_moments("implied", [implied.moments for implied in self.point.implied])
        if factors := self.table.latent:
            p = len(self.table.observed)
            covariances = [each.joint[p:, p:] for each in self.fit.tables.standardizers]
            self._add("factor_covariance", covariances, factors, factors)

    def residuals(self, type: str) -> None:
        self._add_moments("residual", residuals(self.fit.tests.inference, type))

    def vcov(self) -> None:
        names = tuple(row.name for row in self.table.parameters if row.free >= 0)
        ids = self.model.free[self.model.free >= 0]
        self._add("vcov", [submatrix(self.fit.tables.covariance, ids, ids)], names, names)

    def modification_indices(self) -> None:
        tests = self.fit.tests
        self.tables["modification_indices"] = modification_indices(tests.inference, tests.exogenous)

    def scores(self, method: str, sample: Sample) -> None:
        groups = zip(self.point.implied, self.observed, sample.groups, strict=True)
        scores = [
            factor_scores(at, seen, np.asarray(rows.values), method) for at, seen, rows in groups
        ]
        self._add("scores", scores, (), self.table.latent)

    def difference_test(self, problem: FactorProblem, record: Record) -> None:
        self.measures = difference_test(self.fit.tests, record.state.tests)

    def more_factors(self, count: int) -> None:
        self.measures = measures_with(self.fit.tests, self.record.measures, count)

    def draws(self) -> None:
        names = tuple(row.name for row in self.table.parameters)
        self._add("draws", [np.asarray(self.fit.draws)], (), names)

    def _add(
        self, name: str, values: Sequence[Floats], rows: Sequence[str], columns: Sequence[str]
    ) -> None:
        self.matrices[name] = tuple(Matrix(each, tuple(rows), tuple(columns)) for each in values)

    def _add_moments(self, prefix: str, moments: Sequence[Moments]) -> None:
        layout = self.model.layout
        names, covariates = self.table.observed[: layout.n_variables], self.table.covariates
        self._add(f"{prefix}_covariance", [each.covariance for each in moments], names, names)
        if layout.n_conditioned:
            self._add(f"{prefix}_slopes", [each.slopes for each in moments], names, covariates)
        if layout.means:
            self._add(
                f"{prefix}_means",
                [layout.mean_vector(m)[:, None] for m in moments],
                names,
                ["value"],
            )
        if len(layout.ordinal):
            cuts = [
                f"{names[i]}|t{k}" for i in layout.ordinal for k in range(1, layout.n_categories[i])
            ]
            values = [each.locations[layout.is_threshold, None] for each in moments]
            self._add(f"{prefix}_thresholds", values, cuts, ["value"])


def _table(names: Sequence[str], rows: Sequence[tuple]) -> Table:
    """From rows that hold a name, a group and numbers."""
    columns = [[row[i] for row in rows] for i in range(len(names))]
    return dict(zip(names, [*columns[:2], *map(np.array, columns[2:])], strict=True))
