"""BootSnap's check of a detector's durations against marked ones (Abbasi et al. 2022, figure 5)."""

import numpy as np
from scipy.special import stdtr, stdtrit

from squeakscope.core.arrays import Floats

MIN_PAIRS = 3


def duration_errors(marked_s: Floats, found_s: Floats) -> dict[str, float]:
    """The root-mean-square of found minus marked, and its mean with 95 % limits and a paired t test."""
    errors, freedom = found_s - marked_s, len(marked_s) - 1
    bias, standard_error = errors.mean(), errors.std(ddof=1) / np.sqrt(len(errors))
    reach = stdtrit(freedom, 0.975) * standard_error
    return {
        "rmse_s": np.sqrt(np.mean(errors**2)),
        "bias_s": bias,
        "bias_low_s": bias - reach,
        "bias_high_s": bias + reach,
        "bias_p": _p_value(bias, standard_error, freedom),
    }


def regress(x_s: Floats, y_s: Floats) -> dict[str, float]:
    """The least-squares line y = intercept + slope × x, with t tests of both against 0 and of slope 1."""
    x, y, freedom = x_s - x_s.mean(), y_s - y_s.mean(), len(x_s) - 2
    # Durations that differ only by rounding give no line.
    x_squares, y_squares = (values @ values if np.ptp(values) > 1e-9 else np.nan for values in (x, y))
    slope = float(x @ y / x_squares)
    intercept, residual = float(y_s.mean() - slope * x_s.mean()), np.sum((y - slope * x) ** 2)
    slope_error = float(np.sqrt(residual / freedom / x_squares))
    intercept_error = slope_error * np.sqrt(np.mean(x_s**2))
    return {
        "r_squared": float(1 - residual / y_squares),
        "intercept_s": intercept,
        "intercept_se_s": intercept_error,
        "intercept_p": _p_value(intercept, intercept_error, freedom),
        "slope": slope,
        "slope_se": slope_error,
        "slope_p": _p_value(slope, slope_error, freedom),
        "slope_is_1_p": _p_value(slope - 1, slope_error, freedom),
    }


def _p_value(effect: float, standard_error: float, freedom: int) -> float:
    """Two-sided. Without any scatter there is nothing to test."""
    return float(2 * stdtr(freedom, -abs(effect) / standard_error)) if standard_error > 1e-12 else np.nan
