"""Wrong figures, crashes and refusals get the verdicts that they deserve, from stand-ins for the service."""

import copy
import math
from dataclasses import replace
from random import Random

import httpx
import pytest

from validation.__main__ import main
from validation.cases import add_checks_by_r, gather, passed
from validation.operations import SUITES, trials
from validation.operations.hazard_ratios import trial_of
from validation.report import report
from validation.service import in_process, over_http
from validation.trial import Trial

# The difference of two exponentials of rate 4 is Laplace, so this answer is written down without the service.
REQUEST = {
    "terms": [{"marker": marker, "unit": "mg/dL", "prior": {"family": "exponential", "rate": 4}} for marker in "ab"],
    "contrasts": [{"label": "A", "marker": "a", "by": 1}, {"label": "A", "marker": "b", "by": -1}],
    "levels": [0.5],
    "thresholds": [2],
}
QUARTILE = math.log(2) / 4
ANSWER = {
    "hazard_ratios": [
        {"level": 0.5, "source": "prior", "method": "numerical", "error_estimate": 1e-10, "p_above_one": 0.5}
        | {"log_lower": -QUARTILE, "log_median": 0, "log_upper": QUARTILE, "log_mean": 0, "log_sd": 8**-0.5}
        | {"lower": 2**-0.25, "median": 1, "upper": 2**0.25, "mean": 16 / 15}
    ],
    "probabilities": [{"threshold": 2, "p_below": 31 / 32, "p_above": 1 / 32}],
}


TRIAL = replace(trial_of(Random(0), REQUEST), variants=lambda answer: ())


def judged(answer, status=200, trial=TRIAL):
    return gather(lambda operation, request: (status, answer), "hazard-ratios", [trial])


def changed(table, **figures):
    answer = copy.deepcopy(ANSWER)
    answer[table][0] |= figures
    return answer


def with_upper_off_by(share, **figures):
    value = QUARTILE + share * 2 * QUARTILE
    return changed("hazard_ratios", log_upper=value, upper=math.exp(value), **figures)


def test_a_right_answer_passes_every_check():
    cases = judged(ANSWER)
    assert passed(cases)
    assert {check.verdict for check in cases[0].checks} == {"pass"}


@pytest.mark.parametrize(
    ("answer", "kinds"),
    [
        (with_upper_off_by(1.5e-7, error_estimate=1e-6), {"quantile"}),
        (with_upper_off_by(-0.1), {"quantile", "error_estimate"}),
        (with_upper_off_by(1e-9), {"error_estimate"}),
        (with_upper_off_by(2e-9, method="closed_form", error_estimate=0), {"quantile"}),
        (changed("hazard_ratios", p_above_one=0.5000002), {"probability"}),
        (changed("probabilities", p_above=0.031251), {"probability"}),
        (changed("hazard_ratios", log_mean=1e-7), {"moment"}),
        (changed("hazard_ratios", log_sd=None), {"moment"}),
        (changed("hazard_ratios", mean=1.066667), {"moment"}),
        (changed("hazard_ratios", median=1.000001), {"consistency"}),
        (changed("hazard_ratios", log_lower=None), {"consistency"}),
    ],
)
def test_a_perturbed_answer_is_caught(answer, kinds):
    cases = judged(answer)
    assert not passed(cases)
    assert {check.kind for check in cases[0].with_verdict("miss")} == kinds
    assert '"family": "exponential"' in "\n".join(report(cases, "a stand-in", 0, ""))


@pytest.mark.parametrize(
    ("status", "answer"),
    [(500, {}), (200, {}), (422, {"code": "limit_exceeded"}), (422, {"code": "accuracy_not_reached"})],
)
def test_a_crash_or_a_needless_refusal_is_a_fault(status, answer):
    cases = judged(ANSWER) + judged(answer, status)
    assert not passed(cases)
    assert [bool(case.fault) for case in cases] == [False, True]


def test_a_quantile_in_a_gap_may_be_refused_but_refusals_alone_do_not_pass():
    apart = [{"family": "normal", "mean": mean, "sd": 1, "weight": 0.5} for mean in (-100, 100)]
    terms = [REQUEST["terms"][0], REQUEST["terms"][1] | {"prior": {"family": "mixture", "components": apart}}]
    cases = judged({"code": "accuracy_not_reached"}, 422, trial_of(Random(0), REQUEST | {"terms": terms}))
    assert not passed(cases)
    assert passed(cases + judged(ANSWER))


@pytest.mark.parametrize(
    ("status", "answer", "right"),
    [(422, {"code": "not_equivalent"}, True), (422, {"code": "invalid_request"}, False), (200, ANSWER, False)],
)
def test_a_due_refusal_must_come_with_its_code(status, answer, right):
    assert passed(judged(answer, status, Trial(REQUEST, refusal="not_equivalent"))) == right


def test_the_summary_counts_and_the_exit_status_tells(monkeypatch, capsys):
    def service(operation, request):
        return 200, changed("hazard_ratios", log_mean=0.1)

    monkeypatch.setattr("validation.__main__.in_process", service)
    monkeypatch.setitem(SUITES, "hazard-ratios", (lambda rng: TRIAL, 2))
    assert main(["--operation", "hazard-ratios", "--r-count", "0"]) == 1
    # A request has 3 quantiles with their error estimates, 3 probabilities, 3 moments and 2 rows.
    assert "|hazard-ratios|2|28|2|0|0|0|" in capsys.readouterr().out.replace(" ", "")


def test_a_service_is_asked_by_url():
    def respond(request):
        return (
            httpx.Response(200, json=ANSWER)
            if request.url.path == "/v1/hazard-ratios"
            else httpx.Response(200, html="<p>")
        )

    with httpx.Client(base_url="http://127.0.0.1", transport=httpx.MockTransport(respond)) as client:
        assert passed(gather(over_http(client), "hazard-ratios", [TRIAL]))
        assert over_http(client)("report", {}) == (200, {"text": "<p>"})


@pytest.mark.system
def test_r_catches_a_perturbed_answer():
    cases = judged(with_upper_off_by(3e-7))
    add_checks_by_r(cases, 1)
    assert [check.verdict for check in cases[0].checks if check.kind == "R quantile"] == ["pass", "pass", "miss"]


@pytest.mark.system
def test_a_sample_of_the_service_agrees_with_r():
    cases = gather(in_process, "hazard-ratios", trials("hazard-ratios", 3, 30))
    version = add_checks_by_r(cases, 30)
    assert passed(cases), "\n".join(report(cases, "jmprior", 3, version))
    assert sum(check.kind == "R quantile" for case in cases for check in case.with_verdict("pass")) > 80
