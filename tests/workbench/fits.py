"""Fits as their packages print them, and draws as they are saved. Only the Cox fit is real: it is survival's, of the
Mayo Clinic's trial in primary biliary cholangitis. The other numbers are made up."""

import numpy as np

VALUE, WINDOW = "value(log(bili))", "area(log(bili), time_window = 2)"
_NOISE = np.random.default_rng(15).normal(size=(3, 400))
DRAWS = {
    VALUE: (1.2 + 0.1 * _NOISE[0]).round(5),
    WINDOW: (-0.3 + 0.1 * _NOISE[1] - 0.1 * _NOISE[0]).round(5),
    "age": (0.04 + 0.01 * _NOISE[2]).round(7),
}


def saved(columns=DRAWS, separator=",", mark=".", rows=slice(None), row_names=None, end="\n"):
    """As R writes a data frame. `row_names` is their heading with its separator, which write.table() leaves empty."""
    table = np.transpose(list(columns.values()))[rows]
    lines = [(row_names or "") + separator.join(f'"{name}"' for name in columns)]
    for number, row in enumerate(table, 1):
        start = [] if row_names is None else [f'"{number}"']
        lines.append(separator.join([*start, *(f"{value:.10g}".replace(".", mark) for value in row)]))
    return end.join([*lines, ""])


def from_cmdstan(rows, warmup=0):
    """One chain's file."""
    header, *lines = saved({"lp__": DRAWS["age"], "alpha.1": DRAWS[VALUE]}, rows=rows).replace('"', "").splitlines()
    settings = ["# stan_version_major = 2", "# method = sample (Default)", f"#   save_warmup = {int(warmup > 0)}"]
    adapted = ["# Adaptation terminated", "# Diagonal elements of inverse mass matrix:", "# 0.5, 1.25"]
    return "\n".join([*settings, header, *["-90,7"] * warmup, *adapted, *lines, "# ", "#  Elapsed Time: 0.1 seconds"])


COXPH = """Call:
coxph(formula = Surv(time, status == 2) ~ log(bili) + age + sex +
    I(albumin >= 3.5), data = pbc)

  n= 418, number of events= 161

                          coef exp(coef) se(coef)      z Pr(>|z|)
log(bili)              0.97047   2.63919  0.08012 12.113  < 2e-16 ***
age                    0.04159   1.04246  0.00781  5.325 1.01e-07 ***
sexf                  -0.07753   0.92540  0.23089 -0.336  0.73704
I(albumin >= 3.5)TRUE -0.54740   0.57845  0.17102 -3.201  0.00137 **
---
Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1

                      exp(coef) exp(-coef) lower .95 upper .95
log(bili)                2.6392     0.3789    2.2557    3.0879
age                      1.0425     0.9593    1.0266    1.0585
sexf                     0.9254     1.0806    0.5886    1.4550
I(albumin >= 3.5)TRUE    0.5784     1.7288    0.4137    0.8088

Concordance= 0.82  (se = 0.017 )
"""
COXPH_COVARIANCE = """                         log(bili)          age         sexf
log(bili)             6.418592e-03 6.962429e-05 0.0006399193
age                   6.962429e-05 6.099088e-05 0.0004546661
sexf                  6.399193e-04 4.546661e-04 0.0533094192
I(albumin >= 3.5)TRUE 2.301505e-03 1.303217e-04 0.0048342779
                      I(albumin >= 3.5)TRUE
log(bili)                      0.0023015050
age                            0.0001303217
sexf                           0.0048342779
I(albumin >= 3.5)TRUE          0.0292471482
"""
JMBAYES2 = """Random-effects covariance matrix:

       StdDev   Corr
(Intr) 1.0000 (Intr)
year   0.2000 0.4000

Survival outcome:
               Mean  StDev    2.5%  97.5%      P   Rhat
stage 2     -0.1500 0.2500 -0.6400 0.3400 0.5500 1.0010
value(grade) 0.3500 0.0500  0.2500 0.4500 0.0000 1.0100

Longitudinal outcome: grade (family = binomial, link = logit)
              Mean  StDev    2.5%  97.5%      P   Rhat
(Intercept) 0.0500 0.2200 -0.3900 0.5000 0.8200 1.0030
stage 2     0.2800 0.0600  0.1500 0.4000 0.0000 1.0200
"""
JM = """Longitudinal Process: Linear mixed-effects model
Event Process: Relative risk model with piecewise-constant
\t\tbaseline risk function

Coefficients:
Longitudinal Process
              Value Std.Err z-value p-value
(Intercept)  2.5000  0.0400 62.5000 <0.0001
drugddI      0.0050  0.0100  0.5000  0.6171

Event Process
            Value Std.Err  z-value p-value
drugddI    0.3000  0.1500   2.0000  0.0455
Assoct    -1.2000  0.1200 -10.0000 <0.0001
log(xi.1) -1.5000  0.2500  -6.0000

Integration:
"""
_RSTANARM_MODEL = """ formula (Long1): logBili ~ year + (1 | id)
 family  (Long1): gaussian [identity]
 formula (Event): survival::Surv(futimeYears, death) ~ sex
"""
RSTANARM = f"""Model Info:
{_RSTANARM_MODEL}
Estimates:
                                                mean     sd       2.5%
Long1|(Intercept)                                0.700    0.200    0.300
Event|sexf                                      -0.300    0.600   -1.400
Assoc|Long1|etavalue                             1.350    0.240    0.900
Sigma[id:Long1|(Intercept),Long1|(Intercept)]    1.700    0.400    1.000
                                                97.5%
Long1|(Intercept)                                1.100
Event|sexf                                       0.900
Assoc|Long1|etavalue                             1.800
Sigma[id:Long1|(Intercept),Long1|(Intercept)]    2.700

Diagnostics:
                     mcse  Rhat  n_eff
Long1|(Intercept)    0.010 1.000 400
"""
RSTANARM_PRINTED = f"""stan_jm
{_RSTANARM_MODEL}------

Longitudinal submodel: logBili
            Median MAD_SD
(Intercept) 0.700  0.200

Event submodel:
                Median MAD_SD exp(Median)
sexf            -0.300  0.600  0.741
Long1|etavalue   1.350  0.240  3.857
b-splines-coef1 -0.900  1.000     NA

Group-level error terms:
 Groups Name              Std.Dev.
 id     Long1|(Intercept) 1.3
"""
