"""Design requests for a trial of a marker like log bilirubin in primary biliary cholangitis."""

from tests.support import normal, term

TRIAL = {"time_unit": "year", "visits": [0, 1, 2, 3, 4, 5, 6], "accrual": 2, "follow_up": 4, "median_time": 9}
MARKER = {
    "marker": "m",
    "mean": [0.5, 0.2],
    "covariance": [[0.995, 0.0716], [0.0716, 0.0293]],
    "residual_sd": 0.349,
    "time_unit": "year",
}
VALUE, SLOPE = {"name": "value"}, {"name": "slope", "feature": "slope"}


def linked(coefficient, *steps, **fields):
    """A term whose prior median is `coefficient`."""
    return term(normal(coefficient, 1), *steps, **{"time_unit": "year"} | fields)


def asked(*terms, **fields):
    """The standard error of the last term, for one event."""
    usual = {"trial": TRIAL, "populations": [MARKER], "events": [1], "term": terms[-1].get("name")}
    return {"terms": list(terms)} | usual | fields
