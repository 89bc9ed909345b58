"""What the papers' tables and plots share."""

from math import prod

import pandas as pd
from matplotlib.figure import Figure

from pyesem.studies import effect_sizes
from pyesem.studies.papers import PAPERS


def markdown(table):
    texts = table.astype(str).where(table.notna(), "")
    return texts.to_markdown(index=False, disable_numparse=True)


def with_errors(summary, name, scale=1, digits=1):
    """Each figure, followed by its Monte Carlo error."""
    means, errors = scale * summary[name], scale * summary[f"{name}_mcse"]
    texts = [f"{m:.{digits}f} ± {e:.{digits}f}" for m, e in zip(means, errors, strict=True)]
    return pd.Series(texts, summary.index)


def sizes(runs):
    rows = []
    for name, results in runs.items():
        counts, published = results.convergence()["n_fits"], PAPERS[name][1]
        cells = prod(map(len, results.design.values()))
        rows.append(
            {
                "Study": f"`{name}`",
                "Cells": cells,
                "Replications per cell": " to ".join(map(str, sorted({min(counts), max(counts)}))),
                "Datasets": f"{results.n_datasets:,}",
                "In the paper": f"{published} per cell; {published * cells:,} datasets",
            }
        )
    return pd.DataFrame(rows)


def largest_effects(table, response, factors):
    effects = effect_sizes(table, response, factors).head(5)
    sizes = effects[["eta_sq", "partial_eta_sq"]].set_axis(["η²", "Partial η²"], axis=1)
    return sizes.dropna(axis=1).map("{:.2f}".format).rename_axis("Effect").reset_index()


def panels(rows, columns, sharey):
    figure = Figure((2.6 * columns + 0.6, 2.2 * rows + 0.6), layout="constrained")
    return figure, figure.subplots(rows, columns, sharex=True, sharey=sharey, squeeze=False)


def curves(ax, summary, name, scale=1):
    """A line for each method, over the summary's other level, with bars of two errors."""
    for method, rows in summary.groupby("method", observed=True):
        levels = rows.droplevel("method").index
        errors = 2 * scale * rows[f"{name}_mcse"]
        ax.errorbar(range(len(rows)), scale * rows[name], errors, marker="o", ms=3, label=method)
        ax.set_xticks(range(len(rows)), map(str, levels))
    ax.spines[["top", "right"]].set_visible(False)


def add_legend(figure):
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False)
    return figure
