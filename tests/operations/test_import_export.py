"""Importing the names that export gives, with the coefficients that it states, gives the same hazard ratios."""

import json
import re

import numpy as np
import pytest

from tests.operations.test_import import known
from tests.render import export_cases as cases
from tests.support import answer, normal, reply_to, standardize, term

YEARS, MONTHS = {"time_unit": "year"}, {"time_unit": "month"}
AGE = {"marker": "age", "unit": "years", "feature": "covariate"}
SHARED = [*cases.LINKED_TERMS, *getattr(cases, "STRUCTURED", {}).get("terms", [])]
MODELS = [
    *([stated] for stated in SHARED if not stated.get("times")),
    *(
        [term(marker="k"), stated]
        for stated in SHARED
        if stated.get("feature") == "covariate" and not stated.get("times")
    ),
    *([term(name=stated["times"]), stated] for stated in SHARED if stated.get("times")),
    *(
        [term(), term(over_time=stated["over_time"], time_unit=stated["time_unit"])]
        for stated in SHARED
        if "over_time" in stated
    ),
    *([term(marker="k"), term(basis=stated["basis"], **AGE)] for stated in SHARED if "basis" in stated),
    *([term(feature=feature, modeled_as="log", **MONTHS)] for feature in ("slope", "acceleration", "area", "rate")),
    *([term(feature=feature, window=6, **MONTHS)] for feature in ("average", "change", "rate")),
    *([term(None, step)] for step in ("log", "sqrt", "exp", "expit", "abs", "square")),
    *([term(None, "log", feature=feature, **MONTHS)] for feature in ("growth_rate", "shrinkage_rate")),
    [term(feature="time_to_growth", **MONTHS)],
    [term(feature="random_intercept"), term(feature="random_slope", **YEARS)],
    [term(modeled_as="log10", modeled_shift=1), term(marker="k", modeled_as="sqrt")],
    [term(lag=6, **MONTHS)],
    [term(None, standardize(2, 3)), term(None, standardize(2, 3), "square")],
    [term(), term(feature="slope", **MONTHS), term(feature="slope", times="m", **MONTHS)],
    [term(), term(marker="k"), term(marker="k", times="m")],
    [term(), term(None, standardize(50, 10), **AGE), term(None, standardize(50, 10), times="m", **AGE)],
    [
        term(),
        term(None, {"kind": "hinge", "knot": 2}, **AGE),
        term(None, "log", marker="crp", feature="covariate", times="age_hinge"),
    ],
    [term(feature="slope", over_time={"kind": "log"}, **MONTHS)],
    [term(cause="death"), term(cause="transplant")],
    [term(), term(cause="death"), term(cause="transplant", **AGE)],
]


def causes_of(terms):
    return ["transplant", "death"] if any(stated.get("cause") for stated in terms) else None


def specification(terms):
    """The terms with distinct known means, so that a coefficient in the wrong place shows."""
    terms = [stated | {"prior": None, "cause": stated.get("cause") and stated["cause"].split()[0]} for stated in terms]
    body = {"terms": terms, "causes": causes_of(terms)}
    counted = answer("draws", **body | {"terms": [stated | {"prior": normal()} for stated in terms]}, n=1, seed=1)
    size = len(counted["coefficients"])
    joint = {"family": "multivariate_normal", "mean": np.cos(range(size)).tolist(), "covariance": np.eye(size).tolist()}
    return body | {"joint_prior": joint}


def fitted_means(exported, body):
    """The prior means of the package's own coefficients: as its code states them, where they mix."""
    rows = exported["exported"]
    if all(row["factor"] is not None for row in rows):
        names = [row["name"] for row in exported["coefficients"]]
        return [row["factor"] * body["joint_prior"]["mean"][names.index(row["name"])] for row in rows]
    stated = re.findall(r"(?m)^(?:alpha|gamma)_mean <- c?\(?([^)\n]*)", exported["code"])
    return [float(number) for numbers in stated for number in numbers.split(",")]


def import_request(target, exported, body):
    """What the code's comments say about the data. Markers are numbered in the order of its formulas."""
    terms, code = body["terms"], " ".join(exported["code"].replace("#", "").split())
    responses = re.findall(
        r"(?:fit of|such as|model of) (\S*[mk]\b(?: \+ 1\))?\)?|sld)[ ,.]", code.split("Define these")[1]
    )
    order = list(dict.fromkeys(responses))
    lags = {stated["marker"]: stated.get("lag", 0) / 12 for stated in terms}
    return {
        "source": target,
        "columns": cases.parameters(exported),
        "units": [{"marker": stated["marker"], "unit": stated["unit"]} for stated in terms if stated["unit"]],
        "responses": [{"response": text, "link": "identity", "lag": lags.get(text)} for text in order],
        "time_variable": "time",
        "cause_variable": "cause_" if body["causes"] else None,
        "causes": body["causes"],
        "method": "LongitudinalSteinFojo" if target == "jmpost" else None,
        "covariates": re.findall(r"status\) ~ (.*?)\. These", code)[0].split(" + ") if "beta_os_cov" in code else None,
        **YEARS,
    }


def contrasts(terms):
    """One contrast that moves every quantity, in terms that both descriptions share."""
    rows = {}
    for stated in terms:
        feature = stated.get("feature", "value")
        row = {"label": "all", "marker": stated["marker"], "feature": feature, **YEARS}
        row |= {"from": 0.2, "to": 0.6} if stated.get("modeled_as") == "logit" else {"from": 1.2, "to": 3.7}
        if feature == "covariate":
            row["unit"] = stated["unit"]
        elif stated.get("modeled_as") and feature not in ("value", "average"):
            row["unit"] = "modeled"
        elif feature == "slope":
            row["unit"] = f"{stated['unit']}/year"
        if stated["marker"] == "age" and "basis" in stated:
            row |= {"from": 1.2, "to": 66 if stated["basis"]["kind"] == "restricted_cubic" else 1.9}
        rows[stated["marker"], feature] = row | ({"time": 1.5} if any("over_time" in each for each in terms) else {})
    return list(rows.values())


def log_ratios(body, terms):
    return [row["log_median"] for row in answer("hazard-ratios", **body, contrasts=contrasts(terms))["hazard_ratios"]]


@pytest.mark.parametrize(("target", "fewest"), [("jmbayes2", 15), ("rstanarm", 6), ("inlajoint", 2), ("jmpost", 3)])
def test_import_undoes_export(target, fewest):
    taken = 0
    for terms in MODELS:
        body = specification(terms)
        reply = reply_to("export", body | {"target": target, **YEARS})
        if reply.status == 422:
            continue
        exported, taken = json.loads(reply.body), taken + 1
        imported = answer("import", **import_request(target, exported, body))
        coefficients = dict(zip(cases.parameters(exported), fitted_means(exported, body), strict=True))
        assert log_ratios(known(imported, coefficients), terms) == pytest.approx(log_ratios(body, terms), rel=1e-9), (
            terms
        )
    assert taken >= fewest
