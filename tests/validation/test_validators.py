"""Every operation has a validator, a sample of its answers passes, and a spoiled answer does not."""

import re
from dataclasses import replace
from functools import cache
from itertools import islice
from random import Random

import pytest
from hypothesis import Phase, find, settings

from jmprior.analyses.importing import rstanarm
from jmprior.core.checks import fits as fit_checks
from jmprior.core.coefficients import fits, sampled
from jmprior.core.terms import bases
from jmprior.operations.catalog import catalog
from jmprior.operations.registry import OPERATIONS
from tests import strategies
from validation.cases import add_checks_by_r, gather, passed
from validation.checks import compare
from validation.fitter_code import READERS
from validation.operations import SUITES, VALIDATORS, information, rescale, trials
from validation.report import report
from validation.service import in_process
from validation.specifications import EVERY, specification

SEED = 2
SAMPLES = dict.fromkeys(VALIDATORS, 8) | {
    "hazard-ratios": 20,
    "elicit": 30,
    "rescale": 16,
    "export": 30,
    "arms": 3,
    "figures": 3,
    "report": 2,
    "report-sections": 3,
    "fitted": 20,
    "reweighting": 6,
    "rule": 4,
    "cover": 6,
}
DOCUMENTS = ("figures", "report")
# Numbers that an answer only repeats from the request or from the table of units, or that number its rows.
# An estimate of numerical error has no true value.
# Weights are normalized, so spoiling all of them alike changes nothing.
NOT_FIGURES = re.compile(
    r"conversions\.|.*\.draw$|terms\.(?!prior|reference_sd|range)|.*(_for\.|weight|(assurance|marginal)_error)"
)


def sampled_trials(operation):
    if operation == "information":  # A quarter of the usual simulation.
        return [information.trial(Random(f"{SEED}/0"), effort=450_000)]
    return trials(operation, SEED, SAMPLES[operation])


@cache
def sample(operation):
    """The cases, and for each trial that was answered: the trial, its answer, and its variants with theirs."""
    answers, answered = {}, []

    def service(name, request):
        answers[repr(request)] = reply = in_process(name, request)
        return reply

    def recorded(trial):
        def variants(answer):
            answered.append((trial, answer, list(trial.variants(answer))))
            return answered[-1][2]

        return replace(trial, variants=variants)

    cases = gather(service, operation, map(recorded, sampled_trials(operation)))
    answered.sort(key=lambda item: len(repr(item[0].request)))
    return cases, [
        (t, answer, [(v, answers[repr(v.request)][1]) for v in variants]) for t, answer, variants in answered
    ]


def columns(value, path=""):
    """The paths of all numbers, without their rows' indices."""
    if isinstance(value, dict):
        return {column for key, item in value.items() for column in columns(item, f"{path}{key}.")}
    if isinstance(value, list):
        return {column for item in value for column in columns(item, path)}
    return {path[:-1]} if isinstance(value, int | float) else set()


def spoiled(value, column=None, path=""):
    """With the numbers of one column 0.1% off. Without a column, all are, and those in code and text by more."""
    if isinstance(value, dict):
        return {key: spoiled(item, column, f"{path}{key}.") for key, item in value.items()}
    if isinstance(value, list):
        return [spoiled(item, column, path) for item in value]
    if isinstance(value, int | float) and column in (None, path[:-1]) and (column or path[-6:] != "level."):
        return value * 0.999 or 1e-3
    if path in ("code.", "text.") and column is None:
        return re.sub(r"(?<![\w.])\d+\.\d+(?=[^\w.]|\.\s)", lambda number: f"{float(number[0]) * 0.8:.4f}", value)
    return value


def misses(checks):
    return [check for check in checks if check.verdict == "miss"]


def test_every_operation_has_a_validator():
    assert set(VALIDATORS) == set(OPERATIONS)


def unchecked_columns(answered):
    unchecked = {column for _, answer, _ in answered for column in columns(answer) if not NOT_FIGURES.match(column)}
    for trial, answer, _ in answered:
        for column in unchecked & columns(answer):
            if any(check.verdict == "miss" for check in trial.judge(spoiled(answer, column))):
                unchecked.remove(column)
    return unchecked


@pytest.mark.parametrize("operation", SUITES)
def test_a_sample_passes_and_a_spoiled_one_does_not(operation):
    """This is one test, because tests that run in different processes would each work out the sample again."""
    cases, answered = sample(operation)
    assert passed(cases), "\n".join(report(cases, "jmprior", SEED, "R not run"))

    variants = [pair for _, _, pairs in answered for pair in pairs]
    caught = {v.kind for v, answer in variants if misses(compare(v.kind, v.view(spoiled(answer)), v.want))}
    assert caught == {variant.kind for variant, _ in variants}
    assert any("order" in kind for kind in caught)

    if operation in VALIDATORS and operation not in DOCUMENTS:
        assert not unchecked_columns(answered)
    if operation == "information":  # A simulation cannot see an error of 0.1%.
        ((trial, answer, _),) = answered
        (row,) = answer["design"]
        for factor in (0.92, 1.08):
            assert misses(trial.judge(answer | {"design": [row | {"standard_error": factor * row["standard_error"]}]}))


def test_the_prior_in_each_targets_code_is_read():
    answered = sample("export")[1]
    caught = {t.request["target"] for t, a, _ in answered if misses(t.judge(a | {"code": spoiled(a)["code"]}))}
    assert caught == set(READERS)


@pytest.mark.parametrize(
    ("operation", "places"),
    [
        ("figures", ["median", "lower", "upper"]),
        (
            "report",
            ["paragraph upper", "paragraph P", "hazard ratios lower", "heavier tails at", "standard error", "power"],
        ),
    ],
)
def test_a_misprinted_number_is_caught(operation, places):
    caught = [
        check.figure for trial, answer, _ in sample(operation)[1] for check in misses(trial.judge(spoiled(answer)))
    ]
    assert [place for place in places if not any(place in figure for figure in caught)] == []


def test_trials_are_repeatable():
    def requests(seed, count):
        return [trial.request for trial in trials("rescale", seed, count)]

    assert requests(5, 20)[:10] == requests(5, 10) != requests(6, 10)


def stated(value, path=()):
    """Each text in a request, with the two keys that lead to it."""
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in stated(item, (*path[-1:], key))}
    if isinstance(value, list):
        return {found for item in value for found in stated(item, path)}
    return {(*path, value)} if isinstance(value, str) else set()


@cache
def generated():
    return stated({"requests": [specification(Random(index), EVERY) for index in range(500)]})


def listed(table):
    return [row if isinstance(row, str) else row.get("name") or row["kind"] for row in catalog()[table]]


@pytest.mark.parametrize(
    ("table", "place", "defaults"),
    [
        ("families", ("prior", "family"), []),
        ("joint_families", ("joint_prior", "family"), []),
        ("transforms", ("transform", "kind"), []),
        ("features", ("terms", "feature"), ["value"]),
        ("scales", ("terms", "modeled_as"), ["identity"]),
        ("bases", ("basis", "kind"), []),
        ("time_functions", ("over_time", "kind"), []),
    ],
)
def test_specifications_cover_the_catalog(table, place, defaults):
    assert {found[-1] for found in generated() if found[:-1] == place} | set(defaults) == set(listed(table))


@pytest.mark.parametrize(
    ("strategy", "key", "name"),
    [
        *(("any_priors", "family", name) for name in listed("families")),
        *(("steps", "kind", name) for name in listed("transforms")),
    ],
)
def test_the_property_tests_strategies_cover_the_catalog(strategy, key, name):
    search = settings(max_examples=500, derandomize=True, database=None, phases=[Phase.generate])
    assert find(getattr(strategies, strategy), lambda drawn: drawn[key] == name, settings=search)


STRUCTURED = [
    "hazard-ratios",
    "curves",
    "trajectories",
    "rescale",
    "elicit",
    "diagnostics",
    "compare",
    "densities",
    "draws",
    "fitted",
    "import",
]


@pytest.mark.parametrize("operation", STRUCTURED)
def test_a_service_whose_bases_are_slightly_wrong_is_caught(operation, monkeypatch):
    right = bases._polynomials
    monkeypatch.setattr(
        bases, "_polynomials", lambda basis: (1.05 if operation == "diagnostics" else 1.0001) * right(basis)
    )
    with_knots = (trial for trial in trials(operation, SEED, 200) if "knots" in repr(trial.request))
    assert any(case.with_verdict("miss") for trial in with_knots for case in gather(in_process, operation, [trial]))


def kinds_missed(cases):
    return {check.kind for case in cases for check in case.with_verdict("miss")}


def fits_sent_to(operation):
    return (trial for trial in trials("fitted", SEED, 300) if trial.operation == operation)


def is_caught(kind, name, chosen):
    return any(kind in kinds_missed(gather(in_process, name, [trial])) for trial in chosen)


def scale_result(monkeypatch, owner, name, factor):
    right = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: factor * right(*arguments))


@pytest.mark.parametrize(
    ("operation", "kind"),
    [
        *((name, "quantile of draws") for name in ("hazard-ratios", "trajectories", "rescale", "compare")),
        ("curves", "local slope"),
    ],
)
def test_slightly_wrong_quantiles_of_draws_are_caught(operation, kind, monkeypatch):
    scale_result(monkeypatch, sampled, "_type_7", 1 + 1e-7)
    assert is_caught(kind, "fitted", fits_sent_to(operation))


def test_a_slightly_wrong_kernel_density_is_caught(monkeypatch):
    scale_result(monkeypatch, sampled.SampledSums, "density", 1 + 1e-7)
    assert is_caught("density", "fitted", fits_sent_to("densities"))


def test_taking_standard_errors_as_independent_is_caught(monkeypatch):
    monkeypatch.setattr(fits.NormalFit, "require_single", lambda *_: None)
    assert is_caught("refusal", "fitted", (trial for trial in fits_sent_to("hazard-ratios") if trial.refusal))


def test_a_wrong_interval_per_sd_is_caught(monkeypatch):
    central = fit_checks.central
    monkeypatch.setattr(fit_checks, "central", lambda _: central([0.94]))
    assert is_caught("per SD", "fitted", fits_sent_to("hazard-ratios"))


def test_a_misread_name_is_caught(monkeypatch):
    monkeypatch.setitem(rstanarm._FEATURES, "auc", "slope")
    chosen = (trial for trial in trials("import", SEED, 200) if "etaauc" in repr(trial.request))
    assert any(case.failed for trial in chosen for case in gather(in_process, "import", [trial]))


@pytest.mark.system
def test_r_agrees_about_draws_and_catches_wrong_errors_and_mixing(monkeypatch):
    chosen = list(islice((trial for trial in fits_sent_to("hazard-ratios") if "chain" in repr(trial.request)), 4))
    chosen = [replace(trial, variants=lambda answer: ()) for trial in chosen]
    right = gather(in_process, "fitted", chosen)
    with_errors = sampled.SampledSums.with_errors
    monkeypatch.setattr(
        sampled.SampledSums, "with_errors", lambda *given: (with_errors(*given)[0], with_errors(*given)[1] / 5)
    )
    monkeypatch.setattr(fits, "Mixing", lambda *figures, make=fits.Mixing: make(*(1.1 * x for x in figures)))
    wrong = gather(in_process, "fitted", chosen)
    add_checks_by_r(right + wrong, 100)
    assert passed(right)
    assert kinds_missed(wrong) == {"R error_estimate", "R r_hat", "R ess_bulk", "R ess_tail"}


@pytest.mark.parametrize(("knots", "nearly_dependent"), [([1.5, 2, 2.5], False), ([1.5, 1.50001, 1.50002], True)])
def test_rescale_may_refuse_only_nearly_dependent_columns(knots, nearly_dependent):
    term = {"marker": "m", "unit": "mg/dL", "prior": {"family": "normal", "mean": 0, "sd": 1}}
    request = {
        "terms": [term | {"basis": {"kind": "natural_spline", "knots": knots, "boundary": [1, 3]}}],
        "to": [{"marker": "m", "unit": "mg/dL", "basis": {"kind": "restricted_cubic"}}],
    }
    assert rescale.trial_of(Random(0), request).excuses({"code": "accuracy_not_reached"}) == nearly_dependent
