"""Our figures beside those that Vervloet, Van den Noortgate and Ceulemans (2018) state."""

import numpy as np
import pandas as pd

from pyesem.studies.papers.pcovr_esem import MOST, RATES
from validation.studies.tables import largest_effects, with_errors

AIC, BIC, SABIC, COMBI = "ESEM AIC", "ESEM BIC", "ESEM SABIC", "PCovR COMBI"
PUBLISHED = {
    "pcovr-esem-1": {
        "optimal_95": {BIC: 60, AIC: 56, SABIC: 47, COMBI: 54},
        "noise_driven": {BIC: 4, SABIC: 25},
        "too_many": {BIC: 0, SABIC: 22},
        "split": {SABIC: 6},
        "missing_95": {SABIC: 45},
    },
    "pcovr-esem-2": {
        "optimal_95": {BIC: 45, AIC: 41, COMBI: 43},
        "noise_driven": {SABIC: 49},
        "too_few": {BIC: 10, COMBI: 20},
        "too_many": {BIC: 0, AIC: 12, SABIC: 43},
    },
}
WITHIN = 3  # points
OPTIMAL = {"optimal_85": ".85", "optimal_95": ".95"}  # with their cut-offs
COUNTS = range(1, MOST + 1)
CONVERGED = [f"converged_{count}" for count in COUNTS]


def tables(name, results):
    rates = results.measures(RATES, by=[])
    fits, factors = results.fits([*OPTIMAL, *CONVERGED]), list(results.design)
    paired = fits.set_index([*factors, "replication", "method"])[list(OPTIMAL)].unstack()
    gains = (paired.xs(BIC, axis=1, level=1) - paired.xs(COMBI, axis=1, level=1)).reset_index()
    several = gains[gains["factors"] > 1] if "factors" in factors else gains
    effects = {cutoff: largest_effects(several, key, factors) for key, cutoff in OPTIMAL.items()}
    every = pd.DataFrame({f"`{rate}`": with_errors(rates, rate, 100) for rate in RATES})
    return {
        "published": _beside(rates, PUBLISHED[name]),
        "rates": every.T.rename_axis("Measure").reset_index(),
        "agreement": _agreement(gains),
        "effects": pd.concat(effects, names=["Cut-off"]).reset_index(0),
        "failures": _failures(fits[fits["method"] == BIC]),
    }


def _beside(rates, published):
    rows = []
    for rate, methods in published.items():
        for method, paper in methods.items():
            gap, ours = 100 * rates[rate][method] - paper, with_errors(rates, rate, 100)[method]
            verdict = "yes" if abs(gap) <= WITHIN else "**no**"
            rows.append((f"`{rate}`", method, paper, ours, f"{gap:+.1f}", verdict))
    columns = ["Measure", "Method", "Paper", "pyesem", "Difference", f"Within {WITHIN} points"]
    return pd.DataFrame(rows, columns=columns)


def _agreement(gains):
    outcomes = {"Same outcome": 0, "Only BIC optimal": 1, "Only COMBI optimal": -1}
    rows = []
    for key, cutoff in OPTIMAL.items():
        shares = {name: 100.0 * (gains[key] == x) for name, x in outcomes.items()}
        texts = {name: f"{x.mean():.1f} ± {x.sem():.1f}" for name, x in shares.items()}
        rows.append({"Cut-off": cutoff, **texts})
    return pd.DataFrame(rows)


def _failures(fits):
    """Of the ESEM sweep, by how the number of factors compares with the true one."""
    failed = fits[CONVERGED].to_numpy() != 1
    surplus = np.array(COUNTS) - true_counts(fits).to_numpy()[:, None]
    kinds = {"Too few": surplus < 0, "The true number": surplus == 0, "Too many": surplus > 0}
    rows = [(kind, among.sum(), (failed & among).sum()) for kind, among in kinds.items()]
    rows.append(("All seven in a dataset", len(fits), failed.all(axis=1).sum()))
    table = pd.DataFrame(rows, columns=["Factors fitted", "Tried", "Not converged"])
    return table.set_index("Factors fitted").map("{:,}".format).reset_index()


def true_counts(fits):
    return fits.get("factors", pd.Series(4, fits.index, name="factors"))
