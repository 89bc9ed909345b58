"""Our figures beside the findings of Jung, Panko, Lee and Hwang (2018)."""

from itertools import pairwise, product

import pandas as pd

from validation.studies.tables import add_legend, curves, largest_effects, panels, with_errors

KINDS = {"=~": "loadings", "~": "paths"}
# A finding of the paper: its conditions, its measure, and the methods from best to worst.
LOADINGS, CORRECT = "op == '=~'", "op == '~' and model == 'correct'"
MISSPECIFIED = "op == '~' and model == 'misspecified'"
ORDERINGS = [
    ("Loadings, symmetric", f"{LOADINGS} and distribution == 'symmetric'", "RMSE", "WLSMV ML GSCA"),
    (
        "Loadings, asymmetric",
        f"{LOADINGS} and distribution != 'symmetric'",
        "RMSE",
        "WLSMV ML,GSCA",
    ),
    ("Loadings", LOADINGS, "Bias", "WLSMV ML GSCA"),
    ("Paths, correct, N ≤ 200", f"{CORRECT} and n <= 200", "RMSE", "GSCA ML,WLSMV"),
    ("Paths, correct, N ≥ 200", f"{CORRECT} and n >= 200", "Bias", "ML,WLSMV GSCA"),
    ("Paths, misspecified", MISSPECIFIED, "RMSE", "GSCA ML,WLSMV"),
    ("Paths, misspecified", MISSPECIFIED, "Bias", "GSCA ML,WLSMV"),
]
MEASURES = {"Bias": ("relative_bias", 1), "RMSE": ("relative_rmse", 3)}  # with their digits


def _by_condition(results):
    return results.performance(["op", "model", "distribution", "n"], keep_improper=False)


def tables(name, results):
    bias = results.performance(["op", "model", "distribution"], keep_improper=False)
    bias = with_errors(bias, "relative_bias").unstack().rename(KINDS)
    factors = [*results.design, "method"]
    each = results.performance([*factors, "op", "replication"], keep_improper=False)["mad"]
    means = results.performance([*factors, "op", "parameter"], keep_improper=False)["bias"].abs()
    return {
        "orderings": _orderings(_by_condition(results)),
        "bias": bias.rename_axis(["Parameters", "Model", "Distribution"]).reset_index(),
        "convergence": _convergence(results),
        "effects": _effects(each, factors),
        "mean effects": _effects(means.groupby([*factors, "op"], observed=True).mean(), factors),
    }


def _effects(distances, factors):
    effects = {
        kind: largest_effects(distances.xs(op, level="op").reset_index(name="mad"), "mad", factors)
        for op, kind in KINDS.items()
    }
    return pd.concat(effects, names=["MAD of"]).reset_index(0)


def _orderings(conditions):
    """Each finding is judged on the mean over its conditions, and in each of them."""
    rows = []
    for label, query, measure, order in ORDERINGS:
        name, digits = MEASURES[measure]
        chosen, ranks = conditions.query(query), [rank.split(",") for rank in order.split()]
        values, errors = chosen[name].unstack(), chosen[f"{name}_mcse"].unstack()
        means = {name: values.mean(), f"{name}_mcse": (errors**2).sum() ** 0.5 / len(errors)}
        held = values.abs().apply(_holds, axis=1, args=[ranks])
        rows.append(
            {
                "Conditions": label,
                "Measure": measure,
                "Paper": " < ".join(map(", ".join, ranks)),
                **with_errors(pd.DataFrame(means), name, digits=digits),
                "On average": "holds" if _holds(values.mean().abs(), ranks) else "**fails**",
                "Holds in": f"{held.sum()} of {len(held)}",
            }
        )
    return pd.DataFrame(rows)


def _holds(sizes, ranks):
    return all(sizes[better].max() < sizes[worse].min() for better, worse in pairwise(ranks))


def _convergence(results):
    fits = results.fits([])
    fits["proper"] = 100.0 * (fits["converged"] & ~fits["improper"])
    shares = fits.groupby(["distribution", "method", "n"], observed=True)["proper"]
    summary = pd.DataFrame({"proper": shares.mean(), "proper_mcse": shares.sem()})
    table = with_errors(summary, "proper").unstack().add_prefix("N = ")
    return table.rename_axis(["Distribution", "Method"]).reset_index()


def figures(results):
    conditions, design, made = _by_condition(results), results.design, {}
    columns = list(product(design["distribution"], design["model"]))
    labels = {"relative_rmse": "Relative RMSE", "relative_bias": "Relative bias, %"}
    for op, kind in KINDS.items():
        figure, axes = panels(len(labels), len(columns), sharey="row")
        for (name, label), row in zip(labels.items(), axes, strict=True):
            for (distribution, model), ax in zip(columns, row, strict=True):
                curves(ax, conditions.loc[op, model, distribution], name)
                ax.set_title(f"{distribution}, {model}", size=10)
            row[0].set_ylabel(f"{label} ({kind})")
        figure.supxlabel("Sample size", size=10)
        made[kind] = add_legend(figure)
    return made
