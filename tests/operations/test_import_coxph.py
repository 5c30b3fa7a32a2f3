"""The names of real coxph fits, against the difference in R's own linear predictor."""

import pytest

from tests.operations.test_import import log_ratios, move
from tests.render.export_cases import run_r
from tests.support import answer

pytestmark = pytest.mark.system

FORMULAS = [
    "age + I(age^2) + log(bili) + sex + stage",
    "I((age - 50) / 10) * sex + log(bili, 2):age + sqrt(bili)",
    "ns(age, df = 3) * log(bili) + stage",
    "log(bili) * splines::bs(age, df = 5, degree = 2)",
    "ns(age, df = 2) * bs(log(bili), knots = 0.5, degree = 1)",
    "age:sex + scale(bili)",
    "ns(age, df = 1) + poly(bili, 3, raw = TRUE) + I(age * bili)",
    "I(age >= 60) + age + I(1 / bili) + pmax(bili - 2, 0) + stage:bili + bili",
    "age * strata(sex) + factor(edema)",
    "rms::rcs(age, c(35, 45, 55, 70)) * sex + rms::rcs(bili, 4)",
]
SCRIPT = """
    library(survival)
    library(splines)
    data <- transform(pbc[1:312, ], stage = factor(stage, labels = c("one", "two: mild", "(3,4]", "four")))
    subjects <- data.frame(
      age = c(41, 67), bili = c(0.8, 5), sex = factor(c("m", "f"), c("m", "f")), edema = c(0, 0.5),
      stage = factor(c("two: mild", "(3,4]"), levels(data$stage))
    )
    described <- function(text) {
      fit <- coxph(as.formula(paste("Surv(time, status == 2) ~", text)), data, model = TRUE)
      having <- function(name) Filter(function(x) !is.null(attr(x, name)), as.list(fit$model))
      rows <- function(columns, row) unname(Map(row, names(columns), columns))
      design <- model.matrix(fit, data = subjects)
      list(
        columns = names(coef(fit)), coefficients = unname(coef(fit)),
        expected = sum((design[2, ] - design[1, ]) * coef(fit)),
        factors = rows(fit$xlevels, function(name, x) list(variable = name, levels = x)),
        bases = c(
          rows(having("Boundary.knots"), function(name, x) {
            list(call = name, knots = as.numeric(attr(x, "knots")), boundary = attr(x, "Boundary.knots"))
          }),
          rows(having("parms"), function(name, x) list(call = name, knots = attr(x, "parms")))
        ),
        scalings = rows(having("scaled:scale"), function(name, x) {
          list(call = name, center = attr(x, "scaled:center"), scale = attr(x, "scaled:scale"))
        })
      )
    }
"""
MOVES = {
    "age": (41, 67),
    "bili": (0.8, 5),
    "stagetwo: mild": (1, 0),
    "stagefour": (0, 0),
    **dict.fromkeys(["sexf", "strata(sex)f", "stage(3,4]", "factor(edema)0.5"], (0, 1)),
    "factor(edema)1": (0, 0),
}


@pytest.fixture(scope="module")
def fits(tmp_path_factory):
    texts = ", ".join(f'"{formula}"' for formula in FORMULAS)
    found = run_r(f"{SCRIPT}\nresult <- lapply(c({texts}), described)", tmp_path_factory.mktemp("coxph"))
    return dict(zip(FORMULAS, found, strict=True))


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_contrast_is_the_difference_in_the_linear_predictor(fits, formula):
    fit = fits[formula]
    stated = {name: fit[name] for name in ("factors", "bases", "scalings")}
    markers = {term["marker"] for term in answer("import", source="coxph", columns=fit["columns"], **stated)["terms"]}
    rows = [move(marker, *MOVES[marker]) for marker in markers]
    coefficients = dict(zip(fit["columns"], fit["coefficients"], strict=True))
    assert log_ratios("coxph", coefficients, rows, **stated) == pytest.approx(fit["expected"], rel=1e-9)
