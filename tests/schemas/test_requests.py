"""Requests as they really arrive: from R, mistyped, or far too large."""

import json

import pytest

from jmprior.operations.examples import EXAMPLES
from jmprior.operations.registry import execute
from jmprior.schemas import limits
from tests.support import answer, normal, refusal, reply_to, term

BY_TEN = [{"by": 10}]


def boxed(value):
    """As jsonlite's toJSON() writes a nested list."""
    if isinstance(value, dict):
        return {key: boxed(item) for key, item in value.items()}
    return [boxed(item) for item in value] if isinstance(value, list) else [value]


def unboxed(value):
    """As httr2 writes vectors of one element."""
    if isinstance(value, dict):
        return {key: unboxed(item) for key, item in value.items()}
    if isinstance(value, list):
        return unboxed(value[0]) if len(value) == 1 else [unboxed(item) for item in value]
    return value


@pytest.mark.parametrize("habit", [boxed, unboxed])
@pytest.mark.parametrize("operation", sorted(set(EXAMPLES) - {"report", "figures"}))
def test_boxed_and_unboxed_json_give_the_same_answer(operation, habit):
    assert answer(operation, **habit(EXAMPLES[operation])) == answer(operation, **EXAMPLES[operation])


def test_nulls_row_names_infinite_bounds_and_letter_case():
    sloppy = {
        "marker": " m ",
        "unit": "mg/dL",
        "feature": "SLOPE",
        "time_unit": "Years",
        "transform": {},
        "lag": None,
        "range": {},
        "prior": {
            "family": ["Student-T"],
            "df": "Inf",
            "location": 0,
            "scale": 0.02,
            "lower": "-Inf",
            "upper": ["Inf"],
        },
    }
    result = answer(
        "hazard-ratios", terms=[sloppy], contrasts=[{"by": 10, "_row": "a", "label": None, "from": {}}], thresholds={}
    )
    assert result["hazard_ratios"][0]["log_sd"] == pytest.approx(0.2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_windows_saves_it(encoding):
    assert execute("hazard-ratios", json.dumps(EXAMPLES["hazard-ratios"]).encode(encoding)).status == 200


def mixture(*components):
    return {"family": "mixture", "components": list(components)}


@pytest.mark.parametrize(
    ("stated", "path", "words"),
    [
        (term(normal(0, 0)), "prior.sd", "digits = NA"),
        (term(normal(0, -1)), "prior.sd", "positive"),
        (term(normal(0, "NA")), "prior.sd", "finite number"),
        (term(normal(float("nan"), 1)), "prior.mean", "finite number"),
        (term(normal(float("inf"), 1)), "prior.mean", "finite number"),
        (term(normal("Inf", 1)), "prior.mean", "finite number"),
        (term(normal(True, 1)), "prior.mean", "number"),
        (term(normal("0.5", 1)), "prior.mean", "without quotes"),
        (term(normal([1, 2], 1)), "prior.mean", "one number"),
        (term(normal(lower=float("nan"))), "prior.lower", "NaN"),
        (term(normal(lower=2, upper=1)), "prior.lower", "less than upper"),
        (term(normal(lower=1e6)), "prior.lower", "no mass"),
        (term({"family": "gamma", "shape": 2, "rate": 1, "lower": 690}), "prior.lower", "no mass"),
        (term({"family": "half_normal", "scale": 1, "upper": -1}), "prior.upper", "signed coefficient"),
        (term(normal(precision=4)), "prior.precision", "only one"),
        (term({"family": "normal", "sd": 1}), "prior.mean", "needs mean"),
        (term({"family": "normal", "mean": 0, "scale": 1}), "prior.scale", "Unknown field"),
        (term({"family": "gamma", "shape": 2, "scale": 1}), "prior.scale", "1 / scale"),
        (term({"family": "norml"}), "prior.family", "'normal'"),
        (term({"mean": 0, "sd": 1}), "prior.family", "needs a family"),
        (term(["normal", "0", "1"]), "prior", "use list()"),
        (term("NA"), "prior", "object with named fields"),
        (term({"family": "student_t", "df": "-Inf"}), "prior.df", "at least 0.1"),
        (term(normal(weight=1)), "prior.weight", "mixture"),
        (term(normal(hazard_ratio_for={"by": 1})), "prior.hazard_ratio_for", "positive"),
        (term(normal(lower=0, hazard_ratio_for={"by": 0})), "prior.hazard_ratio_for", "does not change"),
        (term(mixture(normal(weight=0.5), normal(weight=0.4))), "prior.components", "sum to 1"),
        (term(mixture()), "prior.components", "sum to 1"),
        (term(mixture(normal(weight=1), normal())), "prior.components[1].weight", "needs a weight"),
        (term(mixture(normal(0, 0, weight=1))), "prior.components[0].sd", "positive"),
        (term(), "prior", "joint_prior"),
        (term(normal(), transfrom=[{"kind": "log"}]), "transfrom", "'transform'"),
        (term(normal(), {"kind": "standardize", "center": 1}), "transform[0].scale", "required"),
        (term(normal(), {"kind": "log", "base": 1}), "transform[0].base", "cannot be 1"),
        (term(normal(), feature="slope"), "time_unit", "needs a time_unit"),
        (term(normal(), lag=1), "time_unit", "needs a time_unit"),
        (term(normal(), window=1, time_unit="year"), "window", "area, average, change and rate"),
        (term(normal(), feature="slpoe"), "feature", "'slope'"),
        (term(normal(), unit=None), "unit", "unit"),
        (term(normal(), marker="\ud800"), "marker", "string"),
        (term(normal(), range=[60, 250]), "range", "use list()"),
        (term(normal(), times="age"), "times", "No term is named"),
        (term(normal(), times="age"), "times", "Add the term that multiplies"),
    ],
)
def test_a_bad_term_is_refused_at_its_field(stated, path, words):
    error = refusal("hazard-ratios", terms=[stated], contrasts=BY_TEN)
    assert (error["code"] in ("invalid_request", "zero_contrast"), error["path"]) == (True, f"terms[0].{path}")
    assert words in error["r_hint" if words in ("digits = NA", "use list()") else "message"]
    assert not any(advice in error["message"] for advice in ("toJSON", "list()", " R"))


@pytest.mark.parametrize(
    ("family", "field", "advice"),
    [
        ("lognormal", "mean", "meanlog = log(median) = log(mean) − sdlog² / 2"),
        ("lognormal", "median", "meanlog = log(median)"),
        ("lognormal", "SD", "sdlog² = log(1 + sd² / mean²)"),
        ("laplace", "rate", "1 / rate"),
        ("exponential", "scale", "1 / scale"),
        ("student_t", "sd", "not this family's standard deviation"),
        ("half_normal", "variance", "not this family's standard deviation"),
        ("normal", "meanlog", "Use one of"),
        ("normal", "log_lower", "Use one of"),
        ("student_t", "shape", "Use one of"),
        ("gamma", "ratio", "Use one of"),
        ("normal", "mena", "Did you mean 'mean'?"),
        ("normal", "SD", "Did you mean 'sd'?"),
        ("lognormal", "sd_log", "Did you mean 'sdlog'?"),
    ],
)
def test_a_parameter_is_suggested_only_for_a_misspelling(family, field, advice):
    message = refusal("hazard-ratios", terms=[term({"family": family, field: 1})], contrasts=BY_TEN)["message"]
    assert advice in message
    assert ("Did you mean" in message) == ("Did you mean" in advice)


@pytest.mark.parametrize(
    "body",
    [
        {"terms": [term({"family": "double_exponential"})]},
        {"terms": [term({"family": "inv_gamma"})]},
        {"terms": [term(normal(), "log2")]},
        {"terms": [term(normal(), "logit")]},
        {"contrasts": [{"log_ratio": 1}]},
        {"beliefs": [{"log_hazard_ratio": 1}]},
        {"studies": [{"sd": 1}]},
        {"joint_prior": {"family": "multivariate_normal", "variance": 1}},
        {"joint_prior": {"family": "multivariate_student_t", "covariance": 1}},
    ],
)
def test_a_similar_name_with_another_meaning_is_not_suggested(body):
    message = refusal("elicit", **{"terms": [term(normal())], "contrasts": BY_TEN, **body})["message"]
    assert message.startswith("Unknown")
    assert "Did you mean" not in message


@pytest.mark.parametrize(
    ("by", "words"), [("ten", "in digits"), ("10 mg/dL", "no words or unit"), ("-1.5e3", "without quotes")]
)
def test_text_in_place_of_a_number(by, words):
    assert words in refusal("hazard-ratios", terms=[term(normal())], contrasts=[{"by": by}])["message"]


@pytest.mark.parametrize("n", ["ten", 1.5, True, [1, 2]])
def test_a_count_that_is_no_whole_number(n):
    assert "one whole number" in refusal("draws", **EXAMPLES["draws"] | {"n": n})["message"]


@pytest.mark.parametrize(
    ("change", "hint"),
    [
        ({"contrasts": {"by": [1, 2]}}, "data frame"),
        ({"contrasts": [{"ratio": 0}]}, "digits = NA"),
        ({"n": 0}, None),
        ({"terms": [term(normal(0, [1, 2]))]}, None),
        ({"terms": [term(normal(), lag=[1, 2])]}, None),
        ({"terms": [term({"family": "gamma", "shape": 0, "rate": 1})]}, None),
    ],
)
def test_advice_for_r_is_given_only_where_r_could_be_the_cause(change, hint):
    given = refusal("draws", **EXAMPLES["draws"] | change)["r_hint"]
    assert hint in given if hint else given is None


def test_weights_that_nearly_sum_to_one_are_normalized():
    thirds = mixture(*({"family": "fixed", "value": value, "weight": 0.333} for value in (-1, 1, 2)))
    assert answer("hazard-ratios", terms=[term(thirds)], contrasts=BY_TEN)["hazard_ratios"][0][
        "p_above_one"
    ] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("joint", "path"),
    [
        ({"mean": [0, 0, 0], "covariance": [[1, 2, 0], [2, 1, 0], [0, 0, 1]]}, "covariance"),
        ({"mean": [0, 0, 0], "covariance": [[1e-18, 0, 0], [0, 1, 0.5], [0, 0.4, 1]]}, "covariance"),
        ({"mean": [0, 0, 0], "covariance": [[0, 1e-9, 0], [1e-9, 1, 0], [0, 0, 1]]}, "covariance"),
        ({"mean": [0, 0, 0], "covariance": [[1, 0], [0, 1], [0, 0]]}, "covariance"),
        ({"mean": [0, 0], "covariance": [[1, 0], [0, 1]]}, "mean"),
        (
            {"mean": [0, 0, 0], "sd": [1e-9, 1, 1e6], "correlation": [[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]]},
            "correlation",
        ),
        ({"mean": [0, 0, 0], "sd": [1, 1, 1]}, "correlation"),
    ],
)
def test_an_impossible_joint_prior(joint, path):
    terms = [term(marker=marker) for marker in "abc"]
    error = refusal(
        "hazard-ratios",
        terms=terms,
        joint_prior={"family": "multivariate_normal", **joint},
        contrasts=[{"marker": "a", "by": 1}],
    )
    assert (error["code"], error["path"]) == ("invalid_request", f"joint_prior.{path}")


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"null", b"\xff\xfe\xfd", b'{"\\ud800": 1}', b'{"terms": ' + b"9" * 5000 + b"}", b"[" * 100_000],
)
def test_a_body_that_is_no_request(body):
    reply = execute("hazard-ratios", body)
    assert (reply.status, reply.media_type) == (422, "application/problem+json")


def nested(depth):
    return mixture({**nested(depth - 1), "weight": 1}) if depth else normal()


HEAVY = [
    term({"family": "student_t", "df": 3 + place, "location": 0, "scale": 1}, marker=f"m{place}") for place in range(8)
]


@pytest.mark.parametrize(
    "body",
    [
        lambda: {"terms": [term(normal())] * (limits.TERMS + 1)},
        lambda: {"terms": [term(normal(), marker="m" * (limits.TEXT + 1))]},
        lambda: {"terms": [term(normal(), *["abs"] * (limits.TRANSFORM_STEPS + 1))]},
        lambda: {"terms": [term(mixture(*[normal(weight=1 / 65)] * 65))]},
        lambda: {"terms": [term(nested(limits.MIXTURE_DEPTH + 1))]},
        lambda: {"contrasts": BY_TEN * (limits.ROWS_IN + 1)},
        lambda: {"contrasts": BY_TEN * 10_000, "levels": [0.9] * 51},
        lambda: {"contrasts": [{"label": f"{row:0200}", "by": 1} for row in range(3000)], "levels": [0.9] * 99},
        lambda: {"thresholds": [1] * limits.JSON_VALUES},
        lambda: {
            "terms": HEAVY,
            "contrasts": [
                {"label": row, "marker": f"m{place}", "by": 1 + row**0.5 * place}
                for row in range(4000)
                for place in range(8)
            ],
        },
    ],
)
def test_past_a_limit_the_answer_is_short_and_names_it(body):
    reply = reply_to("hazard-ratios", {"terms": [term(normal())], "contrasts": BY_TEN, **body()})
    assert (reply.status, reply.code) == (422, "limit_exceeded")
    assert b"limit" in reply.body
    assert len(reply.body) < 1000


def test_the_limits_leave_room_for_real_use():
    terms = [term(normal(0, 0.01), marker=f"m{place}") for place in range(32)]
    contrasts = [{"marker": f"m{row % 32}", "by": row} for row in range(100_000)]
    assert answer("hazard-ratios", terms=terms, contrasts=contrasts)["hazard_ratios"][-1]["log_sd"] == pytest.approx(
        999.99
    )
    assert (
        answer("hazard-ratios", terms=[term(nested(limits.MIXTURE_DEPTH))], contrasts=BY_TEN)["hazard_ratios"][0][
            "log_sd"
        ]
        == 10
    )
