import json
import keyword
import math
from datetime import date
from http.server import BaseHTTPRequestHandler

import httpx
import numpy as np
import pytest

from jmprior import client
from jmprior.client import Client, InProcess, ProblemError
from jmprior.operations.examples import EXAMPLES
from jmprior.operations.registry import OPERATIONS
from jmprior.schemas.bases import BasisSchema, OverTimeSchema
from jmprior.schemas.curves import CurvesRequest
from jmprior.schemas.hazard_ratios import HazardRatiosRequest
from jmprior.schemas.problems import problem
from jmprior.schemas.terms import Term
from jmprior.schemas.trajectories import SteinFojo
from tests.clients.strangers import STRANGERS, Stranger, serving
from tests.support import normal, running_service, term


@pytest.fixture(params=["http", "in process"])
def jm(request, service_url):
    with Client(service_url) as http:
        yield http if request.param == "http" else InProcess()


def method_of(jm, operation):
    return getattr(jm, operation.replace("-", "_") + "_" * keyword.iskeyword(operation))


def test_the_public_names():
    assert client.__all__ == ["Client", "InProcess", "Operations", "ProblemError"]


@pytest.mark.parametrize("operation", OPERATIONS)
def test_every_operation_has_a_method_that_answers_alike_both_ways(operation, service_url):
    with Client(service_url) as http:
        remote, local = (method_of(each, operation)(**EXAMPLES[operation]) for each in (http, InProcess()))
    assert remote == local
    assert remote


def test_models_dicts_and_numpy_are_all_taken(jm):
    terms = [Term(**term(normal(0, 0.25))), term(normal(0, np.float64(0.15)), feature="slope", time_unit="year")]
    contrasts = [{"label": "A", "feature": "value", "by": 1.2}, {"label": "A", "feature": "slope", "by": -0.4}]
    by_fields = jm.hazard_ratios(terms=terms, contrasts=contrasts, levels=np.array([0.95]))
    assert by_fields == jm.hazard_ratios(HazardRatiosRequest(terms=terms, contrasts=contrasts))
    assert by_fields["hazard_ratios"][0]["upper"] == pytest.approx(
        math.exp(1.959963984540054 * math.sqrt(0.0936)), rel=1e-14
    )
    assert jm.catalog()["scales"][0] == "identity"


def test_a_problem_is_raised_and_nan_is_never_dropped(jm):
    with pytest.raises(ProblemError, match="not NaN") as raised:
        jm.hazard_ratios(terms=[term(normal(lower=math.nan))], contrasts=[{"by": 1}])
    assert (raised.value.status, raised.value.errors[0]["path"]) == (422, "terms[0].prior.lower")


@pytest.mark.parametrize("missing", [math.nan, np.float64("nan"), np.float32("nan")])
def test_nan_in_a_row_is_never_taken_for_an_empty_cell(missing):
    with pytest.raises(ProblemError) as raised:
        InProcess().hazard_ratios(terms=[term(normal())], contrasts=[{"by": 1}, {"by": 1, "from": missing}])
    assert raised.value.errors[0]["path"] == "contrasts[1].from"


@pytest.mark.parametrize("value", [date(2020, 1, 1), {1, 2}])
def test_what_json_has_no_type_for_is_refused(value):
    with pytest.raises(TypeError, match=f"cannot hold a {type(value).__name__}"):
        InProcess().hazard_ratios(terms=[term(normal())], contrasts=[{"by": 1, "label": value}])


@pytest.mark.parametrize("kind", [list, np.array])
@pytest.mark.parametrize("missing", [math.nan, math.inf])
def test_a_missing_draw_is_refused(kind, missing):
    draws = {"a": kind([*range(100), missing, 0.5]), "b": kind(range(102))}
    with pytest.raises(ProblemError, match="Draw 101 of 'a' is missing"):
        InProcess().hazard_ratios(terms=PAIR, contrasts=BOTH, fitted={"draws": draws})


def moments(answer, table="hazard_ratios"):
    return [row[name] for name in ("log_mean", "log_sd") for row in answer[table]]


def test_structures_are_taken_as_models(jm):
    steps = Term(**term(normal(0.1, 0.3)), basis=BasisSchema(kind="steps", knots=[2]))
    answer = jm.hazard_ratios(terms=[steps], contrasts=[{"from": 1, "to": 3}], causes=("death", "transplant"))
    assert [row["cause"] for row in answer["hazard_ratios"]] == ["death", "transplant"]
    assert moments(answer) == pytest.approx([0.1, 0.1, 0.3, 0.3])

    drift = Term(**term(normal(0.1, 0.3)), over_time=OverTimeSchema(kind="linear"), time_unit="year")
    answer = jm.curves(CurvesRequest(terms=[drift], contrast=[{"by": 1}], at=[1, 2]))
    assert moments(answer, "curve") == pytest.approx([0.1, 0.2, 0.3, 0.6])

    courses = [
        {"subject": subject, "stein_fojo": SteinFojo(baseline=60, shrinkage_rate=1, growth_rate=rate)}
        for subject, rate in [("A", 0.2), ("B", 0.7)]
    ]
    growth = term(normal(0.1, 0.3), feature="growth_rate", time_unit="year")
    answer = jm.trajectories(terms=[growth], trajectories=courses, time_unit="year", at=[1])
    assert moments(answer) == pytest.approx([0.05, 0.15])


# From below both knots, these moves change one indicator each. The names are in the other order.
STEPPED = {
    "terms": [
        {"marker": "own", "unit": "g", "prior": normal(0, 1)},
        {"marker": "m", "unit": "g", "basis": {"kind": "steps", "knots": np.array([1, 2])}},
    ],
    "contrasts": [{"marker": "m", "from": 0, "to": to} for to in (1.5, 2.5)],
}
MEAN = {"m[2]": 0.2, "m[1]": 0.1}
COVARIANCE = {"m[2]": {"m[2]": 0.16, "m[1]": 0.01}, "m[1]": {"m[2]": 0.01, "m[1]": 0.09}}


def joint(**fields):
    return {"family": "multivariate_normal", **fields}


def test_a_joint_prior_is_matched_to_the_coefficients_by_name(jm):
    right = pytest.approx([0.1, 0.2, 0.3, 0.4])
    sd = {"m[2]": 0.4, "m[1]": 0.3}
    for spread in [{"covariance": COVARIANCE}, {"sd": sd, "correlation": 0.5}, {"sd": sd, "correlation": np.eye(2)}]:
        assert moments(jm.hazard_ratios(**STEPPED, joint_prior=joint(mean=MEAN, **spread))) == right
    all_three = joint(mean=MEAN | {"own": 5}, sd=sd | {"own": 1}, correlation=np.eye(3))
    others = [
        {"joint_prior": all_three},
        {"terms": STEPPED["terms"], "joint_prior": joint(mean=MEAN, covariance=COVARIANCE)},
    ]
    answer = jm.compare(**STEPPED, joint_prior=others[1]["joint_prior"], alternatives=others)
    assert moments(answer) == pytest.approx([0.1, 0.2] * 3 + [0.3, 0.4] * 3)


def test_term_sds_are_matched_by_name(jm):
    terms = [{"marker": marker, "unit": "g"} for marker in "ab"]
    default = {"default_of": "jmbayes2", "term_sds": {"b": 4, "a": 10}}
    answer = jm.compare(terms=terms, contrasts=[{"marker": marker, "by": 1} for marker in "ab"], alternatives=[default])
    # JMbayes2 gives each coefficient an SD of 2 over its term's.
    assert moments(answer) == pytest.approx([0, 0, 0.2, 0.5])


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (joint(mean={"x1": 0, "x2": 0}), r"joint_prior.mean: .*\['m\[1\]', 'm\[2\]'\]"),
        (joint(mean=MEAN | {"own": 0}), "not those of its coefficients"),
        (joint(mean=MEAN, covariance=[[0.16, 0], [0, 0.09]]), "covariance: This has no names"),
        (joint(mean=[0, 0], covariance={"m[2]": [0.16, 0], "m[1]": [0, 0.09]}), "both the rows and the columns"),
    ],
)
def test_names_that_leave_the_order_open_are_refused(prior, message):
    with pytest.raises(ValueError, match=message):
        InProcess().hazard_ratios(**STEPPED, joint_prior=prior)


@pytest.mark.system
def test_the_labels_of_pandas_are_names_unless_they_are_positions():
    import pandas as pd

    def moments_under(mean, covariance):
        return moments(InProcess().hazard_ratios(**STEPPED, joint_prior=joint(mean=mean, covariance=covariance)))

    assert moments_under(pd.Series(MEAN), pd.DataFrame(COVARIANCE)) == pytest.approx([0.1, 0.2, 0.3, 0.4])
    assert moments_under(pd.Series([0.1, 0.2]), pd.DataFrame(np.eye(2))) == pytest.approx([0.1, 0.2, 1, 1])
    with pytest.raises(ValueError, match="repeated"):
        moments_under(pd.Series([1, 2, 3], ["m[1]", "m[2]", "m[1]"]), np.eye(2))


def test_a_specification_keeps_its_causes_and_follows_its_terms_into_any_order(jm):
    hinges = [{"marker": "m", "unit": "g", "transform": [{"kind": "hinge", "knot": knot}]} for knot in (1, 2)]
    contrasts = [{"label": "low", "from": 1, "to": 2}, {"label": "high", "from": 2, "to": 3}]
    beliefs = [
        {"label": "low", "lower": 1.1, "upper": 1.5, "level": 0.95},
        {"label": "high", "lower": 0.5, "upper": 3, "level": 0.95},
    ]
    stated = {"terms": hinges, "joint_prior": joint(correlation=0.2), "causes": ["death", "transplant"]}
    prior = jm.specification(jm.elicit(**stated, contrasts=contrasts, beliefs=beliefs))
    prior["terms"].reverse()
    rows = jm.hazard_ratios(**prior, contrasts=contrasts)["hazard_ratios"]
    assert [row["upper"] for row in rows] == pytest.approx([1.5, 1.5, 3, 3])


def test_a_rescaled_specification_is_taken_as_it_is(jm):
    to = [{"marker": marker, "unit": "kg"} for marker in ("own", "m")]
    rescaled = jm.rescale(terms=STEPPED["terms"], joint_prior=joint(mean=MEAN, covariance=COVARIANCE), to=to)
    prior = jm.specification(rescaled)
    prior["terms"].reverse()
    answer = jm.hazard_ratios(**prior, contrasts=[row | {"unit": "g"} for row in STEPPED["contrasts"]])
    assert moments(answer) == pytest.approx([0.1, 0.2, 0.3, 0.4])


PAIR = [{"marker": marker, "unit": "g"} for marker in "ab"]
BOTH = [{"label": "both", "marker": "a", "by": 1}, {"label": "both", "marker": "b", "by": 2}]
A, B = np.random.default_rng(1).normal([[0.3], [-0.1]], 0.1, (2, 2000))
CHAINS = np.repeat([0, 1], 1000)
LABELED = {"estimate": {"b": 0.2, "a": 0.1}, "covariance": {"b": {"a": 0.01, "b": 0.04}, "a": {"a": 0.09, "b": 0.01}}}


def assert_reads_the_draws(answer):
    assert moments(answer) == pytest.approx([np.mean(A + 2 * B), np.std(A + 2 * B, ddof=1)], rel=1e-12)
    assert all(row["r_hat"] == pytest.approx(1, abs=0.01) for row in answer["coefficients"])


def test_draws_are_a_dict_of_arrays_whose_other_entries_are_not_sent(jm):
    fitted = {"draws": {"y": B, "x": A, "chain__": CHAINS, "other": object()}, "columns": ["x", "y"]}
    assert_reads_the_draws(jm.hazard_ratios(terms=PAIR, contrasts=BOTH, fitted=fitted))


def test_draws_of_two_dimensions_are_refused_by_their_shape():
    with pytest.raises(ValueError, match=r"'a' has shape \(2, 1000\)"):
        InProcess().hazard_ratios(terms=PAIR, contrasts=BOTH, fitted={"draws": {"a": A.reshape(2, -1), "b": B}})


@pytest.mark.parametrize("numbers", [{"draws": {"y": B}}, {"estimate": {"y": 1}, "se": {"y": 2}}])
def test_a_column_that_the_fit_lacks_is_sent_as_null(numbers):
    class Recording(InProcess):
        def _post(self, operation, body):
            self.sent = json.loads(body)
            return super()._post(operation, body)

    (jm := Recording()).diagnostics(terms=PAIR, fitted=numbers | {"columns": {"b": "y", "a": None}})
    assert jm.sent["fitted"]["columns"] == [None, "b"]


def test_labeled_estimates_are_matched_by_name(jm):
    answer = jm.hazard_ratios(terms=PAIR, contrasts=BOTH, fitted=LABELED)
    assert moments(answer) == pytest.approx([0.5, math.sqrt(0.09 + 4 * 0.01 + 4 * 0.04)])


@pytest.mark.parametrize(
    ("fitted", "message"),
    [
        (LABELED | {"covariance": np.diag([1, 2])}, "named in another order"),
        (LABELED | {"estimate": {"a": 1, "c": 2}}, "Nothing is labeled 'b'"),
        (LABELED | {"columns": ["a", "a"]}, "each once"),
        ({"draws": {"a": A, "c": B}}, "No column is named 'b'"),
    ],
)
def test_a_fit_whose_labels_leave_doubt_is_refused(fitted, message):
    with pytest.raises(ValueError, match=message):
        InProcess().hazard_ratios(terms=PAIR, contrasts=BOTH, fitted=fitted)


@pytest.mark.system
def test_a_fit_is_taken_from_pandas():
    import pandas as pd

    def answer(**fitted):
        return InProcess().hazard_ratios(terms=PAIR, contrasts=BOTH, fitted=fitted)

    frame = pd.DataFrame({"b": B, "a": A, "chain": CHAINS, "draw": np.tile(np.arange(1000), 2), "unused": np.nan})
    assert_reads_the_draws(answer(draws=frame))
    assert_reads_the_draws(answer(draws=frame.set_index(["chain", "draw"])))
    summary = answer(mean=frame[["b", "a"]].mean(), covariance=frame[["a", "draw", "b"]].cov())
    assert moments(summary) == pytest.approx([np.mean(A + 2 * B), np.std(A + 2 * B, ddof=1)])


@pytest.mark.parametrize(
    "fitted", [{"estimate": {"b": 1, "a": 10}, "covariance": np.eye(2)}, {"draws": {"b": B, "other": A, "a": A}}]
)
def test_a_matrix_whose_order_is_in_doubt_is_refused(jm, fitted):
    def answer(matrix, **more):
        return jm.hazard_ratios(terms=PAIR, contrasts=BOTH, fitted=fitted | {"matrix": matrix} | more)

    for matrix in (np.diag([5, 3]), {"b": {"b": 5, "a": 0}, "a": {"b": 1, "a": 3}}):
        with pytest.raises(ValueError, match=r"fitted\.matrix"):
            answer(matrix)
    # The contrast moves the terms' coefficients by 1 and 2.
    a, b = (10, 1) if "estimate" in fitted else (A.mean(), B.mean())
    assert moments(answer(np.diag([3, 5]), columns=["a", "b"]))[0] == pytest.approx(3 * a + 10 * b)
    assert moments(answer(3 * np.eye(2)))[0] == pytest.approx(3 * a + 6 * b)


def test_weighted_draws_and_durations_are_refused(jm):
    with pytest.raises(ProblemError, match="weighted"):
        jm.hazard_ratios(terms=PAIR, contrasts=BOTH, fitted={"draws": {"a": A, "b": B, ".log_weight": -A}})
    with pytest.raises(TypeError, match="duration"):
        jm.hazard_ratios(terms=[term(normal())], contrasts=[{"by": 1, "time": np.timedelta64(60, "M")}])


@pytest.mark.system
def test_no_label_of_pandas_is_lost():
    import pandas as pd

    jm, matrix = InProcess(), pd.DataFrame([[5, 0], [1, 3]], index=["b", "a"], columns=["b", "a"])
    frame = pd.DataFrame({"b": B, "a": A}, index=[f"draw {each}" for each in range(A.size)])
    for columns in (None, ["a", "b"], ["b", "a"]):
        fitted = {"draws": frame, "matrix": matrix, "columns": columns}
        found = jm.hazard_ratios(terms=PAIR, contrasts=BOTH, fitted=fitted)
        assert moments(found)[0] == pytest.approx(np.mean(3 * A + 11 * B))
        found = jm.hazard_ratios(terms=PAIR, contrasts=BOTH, fitted=fitted | {"draws": frame.to_dict("records")})
        assert moments(found)[0] == pytest.approx(np.mean(3 * A + 11 * B))
    with pytest.raises(ValueError, match=r"fitted\.estimate: This has no names"):
        jm.hazard_ratios(terms=PAIR, contrasts=BOTH, fitted={"estimate": [1, 2], "se": [1, 1], "matrix": matrix})
    with pytest.raises(ValueError, match="which are its rows"):
        jm.hazard_ratios(terms=PAIR, contrasts=BOTH, fitted={"draws": frame, "matrix": matrix["a"]})
    with pytest.raises(ValueError, match="Label its rows"):
        jm.hazard_ratios(terms=PAIR, contrasts=BOTH, fitted={"draws": frame, "matrix": matrix.assign(c=1)})
    population = {"mean": pd.Series({"year": 0.3, "Intercept": 2.8}), "covariance": np.eye(2), "time_unit": "year"}
    with pytest.raises(ValueError, match="cannot be matched"):
        jm.diagnostics(terms=[term(normal())], populations=[population])


def test_a_column_that_import_leaves_empty_can_be_held_but_not_moved(jm):
    units = [{"marker": marker, "unit": "g"} for marker in "ab"]
    imported = jm.import_(source="coxph", columns=["a", "a:b"], units=units)
    assert imported["columns"] == ["a", "a:b", None]
    contrast = [{"label": "x", "marker": "a", "from": 0, "to": 1}, {"label": "x", "marker": "b", "from": 3, "to": 3}]
    covariance = {"a": {"a": 0.64, "a:b": 0}, "a:b": {"a": 0, "a:b": 0.04}}
    for fitted, expected in [
        ({"draws": {"a": B, "a:b": A}}, [np.mean(B + 3 * A), np.std(B + 3 * A, ddof=1)]),
        ({"estimate": {"a:b": 0.1, "a": 0.2}, "covariance": covariance}, [0.5, 1.0]),
    ]:
        fitted["columns"] = imported["columns"]
        answer = jm.hazard_ratios(terms=imported["terms"], contrasts=contrast, fitted=fitted)
        assert moments(answer) == pytest.approx(expected)
        moved = jm.specification(jm.rescale(terms=imported["terms"], fitted=fitted, to=imported["terms"]))
        assert moments(jm.hazard_ratios(**moved, contrasts=contrast)) == pytest.approx(expected)
        with pytest.raises(ProblemError, match="no coefficient for"):
            jm.hazard_ratios(**moved, contrasts=[contrast[0], contrast[1] | {"from": 0}])


@pytest.mark.parametrize(
    ("fitted", "expected"),
    [(LABELED, [0.5, math.sqrt(0.29)]), ({"draws": {"a": A, "b": B}}, [np.mean(A + 2 * B), np.std(A + 2 * B, ddof=1)])],
)
def test_a_specification_carries_its_fit_into_any_order(jm, fitted, expected):
    fit = jm.specification(jm.rescale(terms=PAIR, fitted=fitted, to=[own | {"unit": "kg"} for own in PAIR]))
    fit["terms"].reverse()
    assert moments(jm.hazard_ratios(**fit, contrasts=[row | {"unit": "g"} for row in BOTH])) == pytest.approx(expected)


def test_the_key_comes_from_the_environment(monkeypatch):
    with running_service(api_keys="k" * 16) as service:
        with Client(service.url) as without, pytest.raises(ProblemError, match="API key"):
            without.draws(**EXAMPLES["draws"])
        monkeypatch.setenv("JMPRIOR_API_KEY", "k" * 16)
        monkeypatch.setenv("JMPRIOR_URL", service.url)
        with Client() as keyed:
            assert len(keyed.draws(**EXAMPLES["draws"])["coefficient_draws"]) == 3


def test_a_busy_service_is_retried_only_so_often():
    paths, health = [], {"status": "ok", "versions": {"jmprior": "1"}}

    class BusyTwice(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            busy = len(paths) % 3
            self.send_response(503 if busy else 200)
            self.send_header("Content-Type", "application/problem+json" if busy else "application/json")
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(json.dumps(problem(503, "overloaded", "Busy.") if busy else health).encode())

    with serving(BusyTwice) as server:
        url = f"{server.url}/prefix"
        with Client(url, retries=2) as patient, Client(url, retries=1) as hasty:
            assert patient.health() == health
            with pytest.raises(ProblemError, match="Busy"):
                hasty.health()
    assert paths == ["/prefix/healthz"] * 5


@pytest.mark.parametrize("stranger", STRANGERS)
def test_a_proxys_answer_is_never_taken_for_the_services(stranger):
    with serving(Stranger) as proxy, Client(f"{proxy.url}/{stranger}") as jm:
        for method in [*OPERATIONS, "catalog", "health"]:
            with pytest.raises(httpx.HTTPStatusError, match="not as the jmprior service does"):
                method_of(jm, method)()


def test_health_and_both_figure_formats_are_recognized(service_url):
    with Client(service_url) as jm:
        assert jm.health()["status"] == "ok"
        assert jm.figures(**EXAMPLES["figures"] | {"format": "png"}).startswith(b"\x89PNG")
        assert b"<svg" in jm.figures(**EXAMPLES["figures"] | {"format": "svg"})
