"""PreliZ's median time, in seconds, to fit each family to an interval. Runs in an environment of its own."""

import json
import sys
import timeit
import warnings
from statistics import median

import preliz

DISTRIBUTIONS = {
    "normal": preliz.Normal,
    "student_t": lambda: preliz.StudentT(nu=3),
    "cauchy": preliz.Cauchy,
    "laplace": preliz.Laplace,
    "logistic": preliz.Logistic,
    "uniform": preliz.Uniform,
    "half_normal": preliz.HalfNormal,
    "half_cauchy": preliz.HalfCauchy,
    "half_student_t": lambda: preliz.HalfStudentT(nu=3),
    "exponential": preliz.Exponential,
    "gamma": preliz.Gamma,
    "lognormal": preliz.LogNormal,
}


def seconds(family, lower, upper):
    def fit():
        preliz.maxent(DISTRIBUTIONS[family](), lower, upper, 0.95, plot=False)

    fit()  # The first call compiles.
    return median(timeit.repeat(fit, number=1, repeat=25))


warnings.simplefilter("ignore")
print(json.dumps({family: seconds(family, *interval) for family, interval in json.load(sys.stdin).items()}))
