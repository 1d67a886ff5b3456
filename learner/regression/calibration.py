"""Regress the outcome on one number, such as a score's total or a model's linear predictor."""

import numpy as np

from learner.data.examples import Floats
from learner.regression.kernels import TermMatrix
from learner.regression.newton import BIAS_RIDGE, Response, fit_newton

# Keeps the slope finite if the number parts the classes without fault.
SLOPE_RIDGE = 0.01


def intercept_and_slope(totals: Floats, response: Response) -> tuple[float, float]:
    """Return the line that best turns `totals` into the linear predictor."""
    middle = np.average(totals, weights=response.weights)
    start, ridges = np.array([response.intercept(), 0]), np.array([BIAS_RIDGE, SLOPE_RIDGE])
    (intercept, slope), _, _ = fit_newton(line_matrix(totals - middle), response, ridges, start)
    return float(intercept - slope * middle), float(slope)


def line_matrix(values: Floats) -> TermMatrix:
    """Return the matrix of a constant and these values, whose number is a multiple of 64."""
    everyone = ~np.zeros((2, len(values) // 64), np.uint64)
    return TermMatrix(everyone, np.array([-1, 0], np.int32), values[None])
