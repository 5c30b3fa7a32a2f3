"""The exported code, run by the software that it was written for."""

import json
import math
import warnings

import numpy as np
import pytest
from scipy import stats

from jmprior.render.export.r import printed
from tests.render import export_cases as cases
from tests.render.export_cases import parameters, run_r
from tests.support import answer, normal, standardize, term

pytestmark = pytest.mark.system
DRAWS = 40_000


def jags_draws(code, names, folder, size, data=None):
    (folder / "data.json").write_text(json.dumps({"data": data or {}, "names": names}))
    # Inside an R string, as JAGS models are often kept.
    script = f"""
        given <- jsonlite::read_json("data.json", simplifyVector = TRUE)
        seed <- list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = 1)
        model <- rjags::jags.model(textConnection("{code}"), given$data, seed, quiet = TRUE)
        result <- lapply(rjags::jags.samples(model, given$names, {size}, progress.bar = "none"), as.vector)
    """
    return {name: np.array(values) for name, values in run_r(script, folder).items()}


def pymc_namespace(**request):
    namespace = {}
    with warnings.catch_warnings(action="ignore"):
        exec(answer("export", target="pymc", **request)["code"].encode(), namespace)
    return namespace


def pymc_values(namespace, variables, size=1):
    with warnings.catch_warnings(action="ignore"):
        return namespace["pm"].draw(variables, size, random_seed=1, mode="FAST_COMPILE")


@pytest.mark.parametrize("df", cases.JOINT_PRIORS)
def test_jags_samples_the_stated_priors(df, tmp_path):
    terms = cases.every_prior() + cases.JOINT_TERMS
    exported = answer("export", target="jags", terms=terms, joint_prior=cases.JOINT_PRIORS[df])
    cases.assert_priors(jags_draws(exported["code"], parameters(exported), tmp_path, DRAWS), df)


def test_jags_computes_the_stated_association(tmp_path):
    code = answer("export", target="jags", terms=cases.LINKED_TERMS, time_unit="day")["code"]
    values = jags_draws(cases.with_loop(code, 2), ["association"], tmp_path, 1, cases.INPUTS)["association"]
    np.testing.assert_allclose(values, cases.expected_association(), rtol=1e-13)


def test_jags_fits_every_structure_with_the_columns_of_r(tmp_path):
    exported = answer("export", target="jags", **cases.STRUCTURED)
    names, code = parameters(exported), cases.with_loop(exported["code"], 8, "time[i] ~ dexp(exp(association[i] - 10))")
    draws = jags_draws(code, ["association", *names], tmp_path, 1000, cases.STRUCTURE_INPUTS | {"time": [1] * 8})
    cases.assert_structures_came_back(coefficients := [draws[name] for name in names])
    expected = cases.structure_columns(tmp_path) @ coefficients
    np.testing.assert_allclose(draws["association"].reshape(-1, 8).T, expected, rtol=1e-10)


def test_jags_reads_awkward_names_as_text(tmp_path):
    exported = answer("export", target="jags", terms=cases.awkward_terms())
    draws = jags_draws(exported["code"], parameters(exported), tmp_path, 400)
    assert [round(draws[name].mean()) for name in parameters(exported)] == list(range(len(cases.AWKWARD_NAMES)))


@pytest.mark.parametrize(("df", "without"), [(3, ()), (math.inf, tuple(cases.PRIORS))], ids=["all", "joint normal"])
def test_pymc_samples_the_stated_priors(df, without):
    namespace = pymc_namespace(terms=cases.every_prior(without) + cases.JOINT_TERMS, joint_prior=cases.JOINT_PRIORS[df])
    names = [name for name in namespace if name.startswith("alpha_")]
    draws = pymc_values(namespace, [namespace[name] for name in names], 6_000)
    cases.assert_priors(dict(zip(names, draws, strict=True)), df, without)


def test_pymc_has_the_stated_densities():
    """A sampler reads the density, not the draws."""
    direct = ["normal", "t", "cauchy", "laplace", "logistic", "uniform", "gamma", "lognormal", "half_cauchy"]
    direct += ["half_t", "cut_normal", "boxed_t", "cut_laplace", "robust", "two_families"]
    namespace = pymc_namespace(terms=cases.every_prior(set(cases.PRIORS) - set(direct)))
    with warnings.catch_warnings(action="ignore"):
        logs = [namespace["pm"].logp(namespace[f"alpha_{name}"], 0.105) for name in direct]
    slopes = [np.diff(cases.PRIORS[name][1](0.105 + np.array([-1e-6, 1e-6])))[0] / 2e-6 for name in direct]
    np.testing.assert_allclose(np.exp(pymc_values(namespace, logs)), slopes, rtol=1e-5)


def test_pymc_computes_the_stated_association():
    namespace = pymc_namespace(terms=cases.LINKED_TERMS, time_unit="day")
    association = namespace["association"](**{name: np.array(values) for name, values in cases.INPUTS.items()})
    np.testing.assert_allclose(pymc_values(namespace, association), cases.expected_association(), rtol=1e-13)


def test_pymc_computes_every_structure_as_r_does(tmp_path):
    namespace = pymc_namespace(**cases.STRUCTURED)
    association = namespace["association"](**{name: np.array(own) for name, own in cases.STRUCTURE_INPUTS.items()})
    values, *coefficients = pymc_values(namespace, [association, *namespace["model"].deterministics])
    np.testing.assert_allclose(values, cases.structure_columns(tmp_path) @ coefficients, rtol=1e-11)


@pytest.mark.parametrize(
    ("over_time", "of_time"),
    [
        (cases.LINEAR, "month"),
        (cases.LOG, "log(month)"),
        (cases.basis("steps", *range(1, 31)), "steps(month, 1:30)"),
        (cases.basis("natural_spline", 6, 20, boundary=[0, 30]), "ns(month, NULL, c(6, 20), FALSE, c(0, 30))"),
        (cases.basis("b_spline", 9, boundary=[0, 36], degree=2), "bs(month, NULL, 9, 2, FALSE, c(0, 36))"),
        (cases.basis("restricted_cubic", 3, 9, 20, 30), "rcs(month, c(3, 9, 20, 30))"),
    ],
    ids=lambda value: value["kind"] if isinstance(value, dict) else "",
)
def test_jmbayes2s_formulas_give_the_stated_hazard_ratios(over_time, of_time, tmp_path):
    """Two subjects, in each month and cause. The data count years, and the code's forms read the marker itself."""
    terms = [
        term(None, standardize(0, 4), times="trt", over_time=over_time, cause=cases.CAUSES[1], **cases.MONTHS),
        term(None, standardize(2, 4), over_time=over_time, **cases.MONTHS),
        term(None, "square", cause=cases.CAUSES[0]),
        term(None, standardize(2, 4), name="shared"),
        term(None, standardize(50, 10), basis=cases.basis("natural_spline", 0, boundary=[-2, 2]), **cases.AGE),
        term(name="trt", cause=cases.CAUSES[1], **cases.TRT),
    ]
    size = len(answer("export", target="jags", terms=[each | {"prior": normal()} for each in terms])["exported"])
    means = np.cos(np.arange(size)).tolist()
    joint = cases.prior("multivariate_normal", mean=means, covariance=np.eye(size).tolist())
    exported = answer("export", target="jmbayes2", terms=terms, joint_prior=joint, causes=cases.CAUSES, **cases.YEARS)
    (tmp_path / "code.R").write_text(exported["code"], encoding="utf-8")
    covariates = [name for name in parameters(exported) if "value(" not in name]
    script = f"""{cases.R_BASES}
        for (line in parse("code.R")) if (grepl("^(forms|alpha_mean|gamma_mean) <-", deparse1(line))) eval(line)
        value <- identity
        poly2 <- function(x) x^2
        rows <- expand.grid(month = 1:35, cause = 1:2)
        rows <- transform(rows, time = month / 12, cause_transplant = 2 - cause, cause_death_of_any_kind = cause - 1)
        hazards <- function(m, trt, age) {{
          data <- data.frame(rows, m, trt, age)
          alphas <- model.matrix(forms[[1]], data)[, -1]
          gammas <- model.matrix(~ {" + ".join(covariates)}, data)[, -1]
          stated <- with(data, cbind(
            m / 4 * trt * (cause == 2) * {of_time}, (m - 2) / 4 * {of_time}, m^2 * (cause == 1), (m - 2) / 4,
            ns((age - 50) / 10, knots = 0, Boundary.knots = c(-2, 2)), trt * (cause == 2)))
          list(names = c(colnames(alphas), colnames(gammas)), stated = c(stated %*% cos(1:{size} - 1)),
               exported = c(alphas %*% alpha_mean + gammas %*% gamma_mean))
        }}
        result <- list(hazards(1, 0, 44), hazards(3.5, 1, 75))
    """
    a, b = run_r(script, tmp_path)
    assert a["names"] == parameters(exported)
    np.testing.assert_allclose(*(np.subtract(b[key], a[key]) for key in ("exported", "stated")), rtol=1e-10)


@pytest.mark.parametrize("target", ["jmbayes2", "rstanarm", "inlajoint", "jmpost", "nimble"])
def test_r_parses_awkward_names_as_text(target, tmp_path):
    def code(text):
        terms = [term(normal(), marker=text, unit=text, name=text, modeled_as="log")]
        return answer("export", target=target, terms=terms)["code"]

    (tmp_path / "codes.json").write_text(json.dumps([code(text) for text in ["plain", *cases.AWKWARD_NAMES]]))
    script = """
        tokens <- function(code) with(getParseData(parse(text = code, keep.source = TRUE)),
                                      token[terminal & token != "COMMENT"])
        result <- lapply(jsonlite::read_json("codes.json"), tokens)
    """
    plain, *awkward = run_r(script, tmp_path)
    assert len(plain) > 10
    assert awkward == [plain] * len(cases.AWKWARD_NAMES)


def test_numbers_are_printed_as_r_prints_them(tmp_path):
    generator = np.random.default_rng(1)
    values = [sign * digits * 10.0**power for sign in (1, -1) for digits in (1, 1.5, 1 / 3) for power in range(-25, 26)]
    values += [round(value, generator.integers(17)) for value in 10 ** generator.uniform(-3, 22, 2000)]
    texts = [printed(value) for value in values]
    assert [float(text) for text in texts] == pytest.approx(values, rel=1e-14, abs=0)
    assert run_r("result <- as.character(expression(" + ",\n".join(texts) + "))", tmp_path) == texts


PBC = """
    long_data <- transform(rstanarm::pbcLong, bili = exp(logBili), high = as.integer(logBili > 0.5))
    long_data$amount <- long_data$platelet
    event_data <- rstanarm::pbcSurv
    time_var <- "year"
    id_var <- "id"
    formula_bili <- log(bili) ~ year + (year | id)
    formula_albumin <- albumin ~ year + (1 | id)
    formula_high <- high ~ year + (1 | id)
    formula_platelet <- platelet ~ year + (1 | id)
    formula_amount <- amount ~ year + (1 | id)
    event_formula <- survival::Surv(futimeYears, death) ~ {covariates}
    # Starting at 0 puts each coefficient at the center of its prior.
    stan_jm <- function(...) rstanarm::stan_jm(..., chains = 1, iter = 4, max_treedepth = 2, init = "0", seed = 1)
"""
BILI = {"marker": "bili", "modeled_as": "log"}
ALBUMIN = {"marker": "albumin", "unit": "g/dL"}


def rstanarm_fit(folder, covariates, **request):
    exported = answer("export", target="rstanarm", **request)
    ending = """
        result <- list(priors = prior_summary(fit)[c("priorEvent_assoc", "priorEvent")],
                       families = lapply(unname(family(fit)), function(family) c(family$family, family$link)),
                       estimates = as.list(colMeans(as.matrix(fit))))
    """
    fit = run_r(PBC.format(covariates=covariates) + exported["code"] + ending, folder)
    return fit | {"estimates": {row["name"]: fit["estimates"][row["parameter"]][0] for row in exported["exported"]}}


def test_rstanarm_gives_each_coefficient_its_own_prior(tmp_path):
    """The priors are so tight that each estimate is its prior's mean, which shows where each prior went."""
    terms = [
        term(normal(0.024, 1.2e-5), feature="slope", time_unit="month", **BILI),
        term(normal(0.02, 2e-6), times="bili", **ALBUMIN),
        term(normal(0.03, 3e-6), feature="area", time_unit="year", **BILI),
        term(normal(0.16, 4e-6), standardize(0, 2), "square", **BILI),
        term(normal(0.05, 5e-6), times="trt", **BILI),
        term(normal(0.6, 6e-6), **BILI),
        term(normal(0.07, 7e-6), marker="trt", unit=None, feature="covariate"),
        term(normal(0.08, 8e-6), standardize(50, 10), marker="age", unit="years", feature="covariate"),
    ]
    fit = rstanarm_fit(tmp_path, "age + sex + trt", terms=terms, time_unit="year")
    expected = {
        "albumin_x_bili": 0.02,
        "bili": 0.6,
        "bili_x_trt": 0.05,
        "bili_square": 0.04,
        "bili_slope": 0.002,
        "bili_area": 0.03,
        "trt": 0.07,
        "age": 0.008,
    }
    assert fit["estimates"] == pytest.approx(expected, abs=1e-4)
    used = fit["priors"]["priorEvent_assoc"]
    assert (used["dist"], used["adjusted_scale"]) == (["normal"], {})
    assert used["scale"] == pytest.approx([2e-6, 6e-6, 5e-6, 1e-6, 1e-6, 3e-6], rel=1e-12, abs=0)
    assert fit["priors"]["priorEvent"]["scale"] == pytest.approx([8e-7, 2.5, 7e-6], rel=1e-12, abs=0)


def test_rstanarm_leaves_other_covariates_normal_beside_a_cauchy(tmp_path):
    cauchy = cases.prior("cauchy", location=0.07, scale=1e-6)
    terms = [term(normal(0.6, 1e-6), **BILI), term(cauchy, marker="trt", unit=None, feature="covariate")]
    fit = rstanarm_fit(tmp_path, "sex + trt", terms=terms)
    assert fit["estimates"] == pytest.approx({"bili": 0.6, "trt": 0.07}, abs=1e-4)
    used = fit["priors"]["priorEvent"]
    assert (used["location"], used["scale"], used["df"][1]) == ([0, 0.07], [2.5, 1e-6], 1)
    assert float(used["df"][0]) > 1e300


@pytest.mark.parametrize(
    "glmms",
    [
        [("high", "binomial", "logit", "binomial"), ("platelet", "poisson", "log", "poisson")],
        [("platelet", "negative_binomial", "log", "neg_binomial_2"), ("amount", "gamma", "log", "Gamma")],
    ],
    ids=["binomial and poisson", "negative binomial and gamma"],
)
def test_rstanarm_fits_a_glmm_with_its_link(glmms, tmp_path):
    """Two in each fit, since loading rstanarm takes longer than fitting, and it fits up to three markers."""
    markers, families, links, fitted = zip(*glmms, strict=True)
    means = {"albumin": 0.1, markers[0]: 0.2, markers[1]: 0.3}
    terms = [term(normal(0.1, 1e-6), **ALBUMIN)]
    terms += [
        term(normal(means[marker], 1e-6), marker=marker, unit="1", modeled_as=link)
        for marker, link in zip(markers, links, strict=True)
    ]
    stated = [{"marker": marker, "family": family} for marker, family in zip(markers, families, strict=True)]
    fit = rstanarm_fit(tmp_path, "1", terms=terms, glmms=stated)
    assert fit["families"] == [["gaussian", "identity"], *map(list, zip(fitted, links, strict=True))]
    assert fit["estimates"] == pytest.approx(means, abs=1e-4)


def test_rstanarm_takes_a_t_prior_moved_off_a_standardized_lagged_term(tmp_path):
    terms = [term(cases.T3, standardize(1, 0.5), lag=6, time_unit="month", **BILI)]
    used = rstanarm_fit(tmp_path, "1", terms=terms, time_unit="year")["priors"]["priorEvent_assoc"]
    assert used == {"dist": ["student_t"], "df": [3], "location": [0.2], "scale": [0.04], "adjusted_scale": {}}


def test_rstanarm_multiplies_by_the_time_at_which_it_evaluates_the_hazard(tmp_path):
    terms = [
        term(normal(0.001, 1e-7), over_time=cases.LINEAR, **BILI, **cases.MONTHS),
        term(normal(0.6, 1e-6), **BILI),
        term(normal(0.03, 1e-6), feature="slope", over_time=cases.LINEAR, **BILI, **cases.YEARS),
    ]
    exported = answer("export", target="rstanarm", terms=terms, **cases.YEARS)
    renamed = """
        long_data$time <- long_data$year
        time_var <- "time"
        formula_bili <- log(bili) ~ time + (time | id)
    """
    ending = f"""
        result <- list(estimates = colMeans(as.matrix(fit))[c{tuple(parameters(exported))}],
                       factors = fit$survmod$cpts, used = fit$assocmod[[1]]$X_bind_data)
    """
    fit = run_r(PBC.format(covariates="1") + renamed + exported["code"] + ending, tmp_path)
    assert fit["estimates"] == pytest.approx([0.6, 0.012, 0.03], abs=1e-4)
    np.testing.assert_allclose(fit["used"], np.column_stack([fit["factors"]] * 2), rtol=1e-12)


def test_the_check_of_draws_notices_a_scale_that_is_a_tenth_off():
    draws = stats.norm(0, 1.1).rvs(DRAWS, random_state=1)
    with pytest.raises(AssertionError):
        cases.assert_follows(draws, stats.norm.cdf, "normal")
