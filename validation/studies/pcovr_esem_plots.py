"""Plots like those of Vervloet, Van den Noortgate and Ceulemans (2018)."""

from itertools import product

import pandas as pd

from validation.studies.pcovr_esem import BIC, COMBI, CONVERGED, COUNTS, OPTIMAL, true_counts
from validation.studies.tables import add_legend, curves, panels


def figures(results):
    fits = results.fits(["n_extracted", *CONVERGED])
    rates = results.measures(list(OPTIMAL), ["n", "predictors", "strength", "error_x"])
    rates = rates[rates.index.isin([BIC, COMBI], level="method")]
    return {
        "nonconvergence": _nonconvergence(fits[fits["method"] == BIC]),
        "selected": _selected(fits),
        **{name: _optimal(rates, name, results.design) for name in OPTIMAL},
    }


def _nonconvergence(fits):
    figure, ((ax,),) = panels(1, 1, sharey=True)
    figure.set_size_inches(5.8, 3)
    for true, failed in (100 * (fits[CONVERGED] != 1)).groupby(true_counts(fits), observed=True):
        ax.errorbar(COUNTS, failed.mean(), 2 * failed.sem(), marker="o", ms=3, label=str(true))
    ax.set(xlabel="Factors fitted", ylabel="% not converged")
    ax.legend(title="True factors", frameon=False)
    return figure


def _selected(fits):
    shares = pd.crosstab([true_counts(fits), fits["method"]], fits["n_extracted"], normalize=0)
    shares = 100 * shares.reindex(columns=COUNTS, fill_value=0)
    groups = shares.groupby(level=0, observed=True)
    figure, (axes,) = panels(1, len(groups), sharey=True)
    figure.set_size_inches(max(2 * len(groups), 5.8), 3.6)
    for (true, rows), ax in zip(groups, axes, strict=True):
        bars = rows.droplevel(0).rename(lambda method: method.split()[-1]).rename_axis(None)
        bars.plot.bar(stacked=True, ax=ax, colormap="viridis", legend=False)
        ax.set_title(f"True factors: {true}", size=10)
    axes[0].set_ylabel("% with each number selected")
    return add_legend(figure)


def _optimal(rates, name, design):
    columns = list(product(design["predictors"], design["strength"]))
    figure, axes = panels(len(design["n"]), len(columns), sharey=True)
    figure.set_figwidth(min(figure.get_figwidth(), 13))
    for n, row in zip(design["n"], axes, strict=True):
        for (predictors, strength), ax in zip(columns, row, strict=True):
            curves(ax, rates.loc[n, predictors, strength], name, 100)
            ax.set_title(f"J = {predictors}, {strength}", size=10)
        row[0].set_ylabel(f"N = {n}")
    figure.supxlabel("Error variance in X", size=10)
    figure.supylabel(f"% optimal, C = {OPTIMAL[name]}", size=10)
    return add_legend(figure)
