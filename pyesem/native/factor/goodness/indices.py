"""Fit indices that follow from a chi-square, its degrees of freedom and the baseline's."""

from math import isnan, log, nan, sqrt

from scipy.special import chdtrc, chndtr, chndtrinc

LEVEL = 0.9
CLOSE, NOT_CLOSE = 0.05, 0.08


def pvalue(statistic: float, df: float) -> float:
    return float(chdtrc(df, max(statistic, 0))) if df > 0 else nan


def noncentralities(statistic: float, df: float) -> tuple[float, float, float]:
    """The estimate, and the ends of its confidence interval."""
    if isnan(statistic) or isnan(df):
        return nan, nan, nan
    if df <= 0:
        return 0.0, 0.0, 0.0
    central = 1 - pvalue(statistic, df)
    lower, upper = (
        float(chndtrinc(statistic, df, level)) if central > level else 0.0
        for level in ((1 + LEVEL) / 2, (1 - LEVEL) / 2)
    )
    return max(statistic - df, 0.0), lower, upper


def rmsea(statistic: float, df: float, n: float, suffix: str = "") -> dict[str, float]:
    """Steiger's RMSEA, its interval, and the tests of close fit; `n` is per group."""
    estimate, lower, upper = (
        sqrt(value / (df * n)) if df else value for value in noncentralities(statistic, df)
    )
    close, not_close = (
        float(chndtr(max(statistic, 0), df, n * df * null**2)) if df > 0 else nan
        for null in (CLOSE, NOT_CLOSE)
    )
    return {
        f"rmsea{suffix}": estimate,
        f"rmsea_ci_lower{suffix}": lower,
        f"rmsea_ci_upper{suffix}": upper,
        f"rmsea_pvalue{suffix}": 1 - close,
        f"rmsea_notclose_pvalue{suffix}": not_close,
    }


def gfi(statistic: float, df: float, n: float, p: int, suffix: str = "") -> dict[str, float]:
    """Steiger's population GFI, as Maydeu-Olivares et al. (2024) estimate it."""
    estimate, upper, lower = (p / (p + 2 * value / n) for value in noncentralities(statistic, df))
    return {
        f"gfi{suffix}": estimate,
        f"gfi_ci_lower{suffix}": lower,
        f"gfi_ci_upper{suffix}": upper,
    }


def comparative(
    excess: float, df: int, baseline_excess: float, baseline_df: int, suffix: str = ""
) -> dict[str, float]:
    """From each statistic's excess over its degrees of freedom."""
    worst = max(excess, baseline_excess, 0)
    cfi = 1 - max(excess, 0) / worst if worst > 1e-9 else 1.0  # below that, it is rounding
    tli = 1 - _ratio(excess * baseline_df, baseline_excess * df) if df else 1.0
    rni = 1 - _ratio(excess, baseline_excess)
    cfi = nan if isnan(excess + baseline_excess) else cfi
    return {f"cfi{suffix}": cfi, f"tli{suffix}": tli, f"nnfi{suffix}": tli, f"rni{suffix}": rni}


def incremental(
    statistic: float, df: int, baseline: float, baseline_df: int, suffix: str = ""
) -> dict[str, float]:
    nfi = 1 - _ratio(statistic if df else 0, baseline if baseline_df else 0)
    rfi = 1 - _ratio(statistic * baseline_df, baseline * df) if df else 1.0
    pnfi = _ratio(df, baseline_df) * nfi
    if df > baseline_df:  # the baseline is then not nested in the model
        nfi = rfi = nan
    return comparative(statistic - df, df, baseline - baseline_df, baseline_df, suffix) | {
        f"rfi{suffix}": rfi,
        f"nfi{suffix}": nfi,
        f"pnfi{suffix}": pnfi,
        f"ifi{suffix}": _ratio(baseline - statistic, baseline - df),
    }


def information(logl: float, count: int, n: int) -> dict[str, float]:
    """The information criteria, for `count` parameters."""
    return {
        "aic": 2 * count - 2 * logl,
        "bic": log(n) * count - 2 * logl,
        "bic2": log((n + 2) / 24) * count - 2 * logl,
    }


def _ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else nan
