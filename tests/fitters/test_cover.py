"""Fits under a cover, reweighted by the exported call, against the same model fitted under the stated prior in Stan.

The data are the Mayo Clinic's PBC trial, as the survival package has them. The Stan models are written here, and take
nothing from export. Run with -s to see the figures.
"""

import math

import pytest
from scipy import stats

from tests.render.export_cases import prior, run_r
from tests.support import ROOT, answer, mixture, normal, standardize, term

PBC = """
    long_data <- with(survival::pbcseq, data.frame(id = factor(id), year = day / 365.24, bili = bili))
    event_data <- with(
      survival::pbcseq[!duplicated(survival::pbcseq$id), ],
      data.frame(id = factor(id), years = futime / 365.24, died = as.integer(status == 2))
    )
    time_var <- "year"
"""
CLIENT = """
    install.packages("{package}", lib = tempdir(), repos = NULL, type = "source", quiet = TRUE)
    .libPaths(c(tempdir(), .libPaths()))
    Sys.setenv(JMPRIOR_URL = "{url}")
"""
REWEIGHTED = """
    row <- subset(reweighted$hazard_ratios, specification == "stated")
    as_fitted <- subset(reweighted$hazard_ratios, specification == "cover")
    result <- c(
      as.list(row[c("log_lower", "log_median", "log_upper", "error_estimate")]),
      as.list(reweighted$reweighting[2, c("pareto_k", "effective_draws")]),
      list(unweighted = unlist(as_fitted[c("log_lower", "log_median", "log_upper")]))
    )
"""
# The log hazard is a + b t for each subject, so its integral has a closed form.
STAN = """
data {{
  int subjects; int visits;
  array[visits] int id; vector[visits] t; vector[visits] y;
  vector[subjects] years; vector[subjects] died;
  real weight; vector[2] means; vector[2] sds;
}}
parameters {{
  real alpha; real<lower=0> sigma; vector[subjects] slope;
  {parameters}
}}
model {{
  {model}
  target += died .* (a + b .* years) - exp(a) .* expm1(b .* years) ./ b;
  target += log_mix(weight, normal_lpdf(alpha | means[1], sds[1]), normal_lpdf(alpha | means[2], sds[2]));
}}
"""
IN_STAN = """
    model <- cmdstanr::cmdstan_model("{file}")
    data <- list(
      subjects = nrow(event_data), visits = nrow(long_data), id = as.integer(long_data$id), t = long_data$year,
      y = log(long_data$bili), years = event_data$years, died = event_data$died,
      weight = {weight}, means = c({sharp[0]}, {vague[0]}), sds = c({sharp[1]}, {vague[1]})
    )
    fit <- model$sample(data, seed = 1, chains = 1, iter_warmup = 500, iter_sampling = 4000, init = 0.1, refresh = 0)
    doubling <- log(2) * c(fit$draws("alpha"))
    levels <- c(0.025, 0.5, 0.975)
    result <- list(quantiles = quantile(doubling, levels), errors = posterior::mcse_quantile(doubling, levels))
"""
WEIGHT, VAGUE = 0.8, (0, 2)


def in_stan(data, file, sharp, folder):
    """Quantiles of the log hazard ratio for a doubling of bilirubin, and their Monte Carlo errors."""
    return run_r(data + IN_STAN.format(file=file, weight=WEIGHT, sharp=sharp, vague=VAGUE), folder)


def through_a_cover(target, setup, sharp, url, folder):
    """The prior is stated per doubling, so the fitted coefficient is not the term's."""
    stated = mixture(
        *(
            (weight, normal(mean * math.log(2), sd * math.log(2)))
            for weight, (mean, sd) in ((WEIGHT, sharp), (1 - WEIGHT, VAGUE))
        )
    )
    terms = [term(stated, standardize(0, math.log(2)), marker="bili", modeled_as="log")]
    exported = answer("export", target=target, terms=terms, cover=True, contrasts=[{"ratio": 2}])
    client = CLIENT.format(package=ROOT / "clients/r", url=url)
    return run_r("\n".join([client, setup, exported["code"], REWEIGHTED]), folder) | exported["covers"][0]


def assert_agree(ours, theirs):
    """Within three Monte Carlo errors of the difference, which the draws as they were fitted are not."""
    print(ours, theirs)
    quantiles = [ours[name][0] for name in ("log_lower", "log_median", "log_upper")]
    margins = [3 * math.hypot(error, ours["error_estimate"][0]) for error in theirs["errors"]]
    for got, expected, margin in zip(quantiles, theirs["quantiles"], margins, strict=True):
        assert got == pytest.approx(expected, abs=margin)
    assert any(
        abs(a - b) > margin for a, b, margin in zip(ours["unweighted"], theirs["quantiles"], margins, strict=True)
    )


def stan_file(folder, **parts):
    (file := folder / "model.stan").write_text(STAN.format(**parts))
    return file


# A log baseline hazard that is a straight line in time, with all but flat priors at its two ends.
JMBAYES2 = """
    library(JMbayes2)
    long_bili <- lme(log(bili) ~ year, long_data, ~ year | id)
    event_model <- coxph(Surv(years, died) ~ 1, event_data)
    jm <- function(..., priors = NULL, n_chains = 1L, n_iter = 13000L, n_burnin = 1000L) JMbayes2::jm(
      ..., priors = c(priors, list(penalized_bs_gammas = FALSE, Tau_bs_gammas = list(diag(1e-4, 2)))),
      n_chains = n_chains, n_iter = n_iter, n_burnin = n_burnin, Bsplines_degree = 1L, base_hazard_segments = 1L,
      GK_k = 7L
    )
"""


@pytest.fixture(scope="module")
def like_jmbayes2(tmp_path_factory):
    """The other priors are JMbayes2's defaults for these data, which it centers on the mixed model's estimates."""
    return stan_file(
        tmp_path_factory.mktemp("stan"),
        parameters="""
          vector[subjects] level; vector[2] beta; vector<lower=0>[2] tau; real<lower=-1, upper=1> rho; vector[2] ends;
        """,
        model="""
          vector[subjects] a = ends[1] + alpha * (level - 0.918);
          vector[subjects] b = (ends[2] - ends[1]) / 14.307 + alpha * slope;
          y ~ normal(level[id] + slope[id] .* t, sigma);
          level ~ normal(beta[1], tau[1]);
          slope ~ normal(beta[2] + rho * tau[2] / tau[1] * (level - beta[1]), tau[2] * sqrt(1 - rho^2));
          beta ~ normal([0.496, 0.177], [6.97, 1.49]);
          tau ~ gamma(5, [5 / 0.999, 5 / 0.172]);
          sigma ~ gamma(5, 5 / 0.349);
          target += 2 * log1m(rho^2);
          ends ~ normal(0, 100);
        """,
    )


# The data alone give 1.24, with a standard error of 0.09.
@pytest.mark.fitters("JMbayes2")
@pytest.mark.parametrize("sharp", [(1.2, 0.06), (0.88, 0.14), (0.9, 0.08)], ids=["agrees", "conflicts", "sharply"])
def test_jmbayes2(sharp, like_jmbayes2, service_url, tmp_path):
    ours = through_a_cover("jmbayes2", PBC + JMBAYES2, sharp, service_url, tmp_path)
    assert_agree(ours, in_stan(PBC, like_jmbayes2, sharp, tmp_path))


@pytest.mark.fitters("JMbayes2")
def test_jmbayes2_gives_no_figures_where_too_few_draws_reach_a_sharp_component(service_url, tmp_path):
    ours = through_a_cover("jmbayes2", PBC + JMBAYES2, (0.9, 0.05), service_url, tmp_path)
    assert ours["log_median"] == ["NA"]


# jmpost's subjects share an intercept, so its marker is bilirubin over the subject's first value.
FROM_BASELINE = """
    long_data <- droplevels(subset(long_data, as.integer(id) <= 150))
    long_data$bili <- ave(long_data$bili, long_data$id, FUN = function(values) values / values[1])
    event_data <- droplevels(transform(event_data[1:150, ], arm = "all", study = "pbc"))
"""
JMPOST = """
    library(jmpost)
    library(survival)
    subjects <- DataSubject(event_data, "id", "arm", "study")
    long_model <- LongitudinalRandomSlope(intercept = prior_normal(0, 1), slope_mu = prior_normal(0, 1))
    event_model <- SurvivalExponential(lambda = prior_gamma(2, 5))
    event_formula <- Surv(years, died) ~ 1
    sampleStanModel <- function(...)
      jmpost::sampleStanModel(..., chains = 1, iter_warmup = 400, iter_sampling = 3000, seed = 1, refresh = 0)
"""


@pytest.fixture(scope="module")
def like_jmpost(tmp_path_factory):
    return stan_file(
        tmp_path_factory.mktemp("stan"),
        parameters="real level; real mu; real<lower=0> tau; real<lower=0> lambda;",
        model="""
          vector[subjects] a = rep_vector(log(lambda) + alpha * level, subjects);
          vector[subjects] b = alpha * slope;
          y ~ normal(level + slope[id] .* t, sigma);
          slope ~ normal(mu, tau);
          [level, mu] ~ std_normal();
          [tau, sigma] ~ lognormal(0, 1.5);
          lambda ~ gamma(2, 5);
        """,
    )


# The data alone give 0.6, with a standard error of 0.09.
@pytest.mark.fitters("jmpost")
@pytest.mark.parametrize("sharp", [(0.57, 0.06), (0.28, 0.08)], ids=["agrees", "conflicts"])
def test_jmpost(sharp, like_jmpost, service_url, tmp_path, monkeypatch):
    monkeypatch.setenv("JMPOST_CACHE_DIR", str(like_jmpost.parent))
    ours = through_a_cover("jmpost", PBC + FROM_BASELINE + JMPOST, sharp, service_url, tmp_path)
    assert_agree(ours, in_stan(PBC + FROM_BASELINE, like_jmpost, sharp, tmp_path))


RSTANARM = """
    long_data <- transform(rstanarm::pbcLong, bili = exp(logBili))
    event_data <- rstanarm::pbcSurv
    time_var <- "year"
    id_var <- "id"
    formula_bili <- log(bili) ~ year + (1 | id)
    event_formula <- survival::Surv(futimeYears, death) ~ trt
    stan_jm <- function(...) rstanarm::stan_jm(..., chains = 1, iter = 1600, init = "0", seed = 1, refresh = 0)
"""


@pytest.mark.fitters("rstanarm")
def test_rstanarm_gives_a_tight_prior_back_through_a_laplace(service_url, tmp_path):
    """The data hardly move so tight a prior, so the weights are right only if stan_jm fitted exactly the cover."""
    terms = [
        term(prior("logistic", location=2, scale=0.004), standardize(0, 2), marker="bili", modeled_as="log"),
        term(prior("half_normal", scale=0.01), marker="trt", unit=None, feature="covariate"),
    ]
    contrasts = [{"marker": "bili", "ratio": math.e**2}, {"marker": "trt", "by": 1}]
    exported = answer("export", target="rstanarm", terms=terms, cover=True, contrasts=contrasts)
    assert [each["prior"]["family"] for each in exported["terms"]] == ["laplace", "normal"]
    client = CLIENT.format(package=ROOT / "clients/r", url=service_url)
    ending = 'result <- subset(reweighted$hazard_ratios, specification == "stated")'
    rows = run_r("\n".join([client, RSTANARM, exported["code"], ending]), tmp_path)
    print(rows)
    for row, stated in zip(rows, (stats.logistic(2, 0.004), stats.halfnorm(0, 0.01)), strict=True):
        quantiles = [row[name] for name in ("log_lower", "log_median", "log_upper")]
        assert quantiles == pytest.approx(stated.ppf([0.025, 0.5, 0.975]), abs=3 * row["error_estimate"])
