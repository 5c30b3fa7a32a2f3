"""Files of draws and pasted summaries, however they were saved, give the same numbers or a message with the cause."""

import numpy as np
import pytest

from tests.workbench import fits
from tests.workbench.fits import DRAWS, VALUE, from_cmdstan, saved

pytestmark = pytest.mark.system

READ = """async ([slice, names]) => {
    const { fit, problem } = (await import("./workbench/screens/fit/data.js")).readingOf(slice);
    try {
        if (problem) throw problem;
        fit.check(names ?? fit.names);
        return { names: fit.names, printed: fit.printed, ...fit.fitted(names ?? fit.names) };
    } catch (error) {
        if (!error.errors) throw error;
        return { refused: error.message };
    }
}"""
PLAIN = saved()
CHAINS = np.repeat([1, 2], 200)


@pytest.fixture
def draws(shared):
    def read(*texts):
        files = [f"{index}.csv" for index in range(len(texts))]
        return shared.page.evaluate(READ, [{"draws": list(texts), "files": files}, None])

    return read


@pytest.fixture
def summary(shared):
    return lambda text, names=None, **more: shared.page.evaluate(
        READ, [{"kind": "summary", "summary": text, **more}, names]
    )


def with_line(number, line):
    lines = PLAIN.splitlines()
    return "\n".join([*lines[: number - 1], line, *lines[number:]])


SAME_DRAWS = {
    "write.csv": saved(row_names='"",'),
    "write.csv2": saved(separator=";", mark=",", row_names='"";'),
    "write.table": saved(separator=" ", row_names=""),
    "write.table with commas": saved(row_names=""),
    "row names read back": saved({"X": np.arange(1, 401), **DRAWS}),
    "Excel": "\ufeffsep=;\r\n" + saved(separator=";", mark=",", end="\r\n") + ";;\r\n",
    "tabs under a title": "Draws of 2024\t\t\n\n" + saved(separator="\t"),
    "a column of text": PLAIN.replace("\n", ',"model 1"\n'),
    "commas at the ends": saved(end=",\r"),
}


@pytest.mark.parametrize("name", SAME_DRAWS)
def test_draws_are_the_same_however_they_were_saved(draws, name):
    assert draws(SAME_DRAWS[name])["draws"] == {column: values.tolist() for column, values in DRAWS.items()}


def test_one_column_with_decimal_commas_is_not_two(draws):
    assert draws(saved({VALUE: DRAWS[VALUE]}, mark=","))["draws"] == {VALUE: DRAWS[VALUE].tolist()}


def test_chains_come_from_a_column_or_from_files(draws):
    counters = {".chain": CHAINS, ".iteration": np.tile(np.arange(200), 2), ".draw": np.arange(400)}
    expected = {"alpha[1]": DRAWS[VALUE].tolist(), "chain": CHAINS.tolist()}
    assert draws(saved({"alpha[1]": DRAWS[VALUE], **counters}))["draws"] == expected
    assert draws(from_cmdstan(slice(200), warmup=50), from_cmdstan(slice(200, None)))["draws"] == expected


def test_rows_that_a_column_marks_as_warm_up_are_left_out(draws):
    header, *lines = PLAIN.splitlines()
    marked = [f"{header},warmup", *["9.5,9.5,9.5,TRUE"] * 50, *(f"{line},FALSE" for line in lines)]
    assert draws("\n".join(marked))["draws"] == {column: values.tolist() for column, values in DRAWS.items()}


STEPS = np.r_[np.linspace(2, 0.6, 100), np.full(300, 0.5)]


def test_a_step_size_that_was_held_or_jittered_is_no_warm_up(draws):
    for steps in (CHAINS / 4, np.linspace(0.4, 0.6, 400)):
        assert draws(saved({"stepsize__": steps, VALUE: DRAWS[VALUE]}))["draws"] == {VALUE: DRAWS[VALUE].tolist()}


REFUSED_DRAWS = {
    "step size is still changing in line 2": [saved({"stepsize__": STEPS, **DRAWS})],
    "lost its decimal point": ["a;b\n" + "1.0862;0.2436\n1132;0.2889\n" * 100],
    "mark thousands. A spreadsheet": ["a;b\n" + "10.862;0.24366\n1.132;0.28896\n" * 100],
    "hold hazard ratios": [saved({"hazard_ratio": np.exp(DRAWS[VALUE])})],
    'line 7 of "0.csv", "age" is "NA"': [with_line(7, "1,2,NA")],
    "2 cells in line 9": [with_line(9, "1,2")],
    "decimal comma": [saved(separator=";", mark=",") + "1.5;1;1"],
    "decimals or thousands": ["a;b\n" + "1,234;2,500\n" * 200],
    "no line of names": [PLAIN.partition("\n")[2]],
    "more than one line of names": [with_line(2, "mg/dL,mg/dL,years")],
    '"Mean", which is no number': [saved(row_names='"",') + "Mean,1,2,3"],
    'two columns named "age"': [PLAIN.replace(VALUE, "age")],
    "weighted": [PLAIN.replace("age", ".log_weight")],
    "own column": ["Parameter,Chain,value\n" + "a,1,0.5\n" * 200],
    "at least 100": [saved(rows=slice(20))],
    "same draws": [PLAIN, PLAIN],
    "chains of one fit": [PLAIN, PLAIN.replace("age", "sex")],
    "warm-up": [from_cmdstan(slice(None), warmup=9).replace("# Adaptation terminated", "")],
    "variational": [from_cmdstan(slice(None)).replace("sample (Default)", "variational")],
}


@pytest.mark.parametrize("cause", REFUSED_DRAWS)
def test_a_doubtful_file_is_refused_with_its_cause(draws, cause):
    assert cause in draws(*REFUSED_DRAWS[cause])["refused"]


COX = {"estimate": [0.97047, 0.04159, -0.07753, -0.5474], "se": [0.08012, 0.00781, 0.23089, 0.17102]}
LINEAR = [{"response": "logBili", "link": "identity"}]
TWO_ROWS = {"names": ["a", "stage 2"], "estimate": [0.5, -1.25], "se": [0.125, 0.25]}
SUMMARIES = {
    "coxph": (fits.COXPH, COX),
    "coxph from knitr": ("".join(f"## {line}\r\n" for line in fits.COXPH.splitlines()), COX),
    "coxph with OutDec": (fits.COXPH.replace("0.", "0,").replace("2.", "2,").replace("1.", "1,"), COX),
    "robust": ("  coef se(coef) robust se  z\na  1.00  0.200  0.250  4.00", {"estimate": [1], "se": [0.25]}),
    "JMbayes2": (fits.JMBAYES2, {"names": ["stage 2", "value(grade)"], "mean": [-0.15, 0.35], "sd": [0.25, 0.05]}),
    "JM": (fits.JM, {"estimate": [0.3, -1.2, -1.5], "se": [0.15, 0.12, 0.25]}),
    "rstanarm": (fits.RSTANARM, {"mean": [0.7, -0.3, 1.35, 1.7], "sd": [0.2, 0.6, 0.24, 0.4]}),
    "rstanarm's print": (
        fits.RSTANARM_PRINTED,
        {"names": ["Event|sexf", "Assoc|Long1|etavalue", "Event|b-splines-coef1"], "mean": [-0.3, 1.35, -0.9]},
    ),
    "cells": ("\tEstimate\tStd. Error\r\na\t0,5\t0,125\r\nstage 2\t−1,25\t0,25\r\n", TWO_ROWS),
    "a tibble": (
        "# A tibble: 2 x 4\n  term    estimate std.error  p.value\n  <chr>      <dbl>     <dbl>    <dbl>\n"
        "1 a           0.5      0.125 6.33e- 5\n2 stage 2    -1.25     0.25  5.73e-17",
        TWO_ROWS,
    ),
    "stansummary": (
        "         Mean MCSE StdDev  5%   95%\n\nlp__ -0.8 0.09 0.85 -2.7-0.030\n\n"
        "alpha[1] 0.38 0.03 0.27 -0.04  0.83\n\nSamples were drawn using hmc with nuts.\nThe .05 and .95 tails",
        {"names": ["alpha[1]"], "mean": [0.38], "sd": [0.27]},
    ),
    "SAS": ("Parameter\tDF\tParameter Estimate\tStandard Error\tHazard Ratio\na\t1\t0.97\t0.08\t2.638", {"se": [0.08]}),
    "an even interval": ("\tEstimate\tSE\tLower\tUpper\na\t0.970\t0.080\t0.813\t1.127", {"estimate": [0.97]}),
    "an interval below 0": ("\tMean\tSD\t2.5%\t97.5%\na\t0.10\t0.08\t-0.05\t0.28", {"mean": [0.1]}),
    "cells without a corner": ("coef\tSE\na\t0.5\t0.125\nstage 2\t-1.25\t0.25", TWO_ROWS),
    "broom's CSV": ('"","term","estimate","std.error"\n"1","a",0.5,0.125\n"2","stage 2",-1.25,0.25', TWO_ROWS),
    "a data frame": (
        "     term estimate std.error\n1       a     0.50     0.125\n2 stage 2    -1.25     0.250",
        TWO_ROWS,
    ),
}


@pytest.mark.parametrize("name", SUMMARIES)
def test_a_summary_gives_the_hazards_coefficients(summary, name):
    text, expected = SUMMARIES[name]
    found = summary(text)
    assert {key: found.get(key, found) for key in expected} == expected


def test_a_whole_summary_tells_its_submodels_and_method(summary):
    assert summary(fits.JMBAYES2)["printed"]["responses"] == [{"response": "grade", "link": "logit"}]
    assert summary(fits.RSTANARM)["printed"]["responses"] == LINEAR
    assert summary(fits.JM)["printed"]["method"] == "piecewise-PH-aGH"


REFUSED_SUMMARIES = {
    "not hazard ratios": "term,estimate,std.error,statistic\na,2.639,0.0801,12.11",
    "accelerated": fits.JM.replace("Relative risk", "Weibull accelerated failure time"),
    "failure time": "  Value Std. Error\nage  -0.0349  0.0070\nLog(scale)  -0.1093  0.0676",
    "event’s part": fits.JMBAYES2[fits.JMBAYES2.index("Longitudinal") :],
    "more than one fit": fits.JM * 2,
    "more than one table": fits.COXPH * 2,
    "one number under each heading": fits.COXPH.replace("1.04246", ""),
    "more digits": "  mean  sd\na  -0.1  0.0",
    "whether this is a posterior": "  Mean  SE\na  0.1  0.25",
    "no column of standard errors": "  coef  p\na  0.1  0.25",
    "No table": "  HR  lower  upper\na  1.5  1.1  2.0",
    '"NA"': "  coef  SE\na  NA  0.25",
}


@pytest.mark.parametrize("cause", REFUSED_SUMMARIES)
def test_a_doubtful_summary_is_refused_with_its_cause(summary, cause):
    assert cause in summary(REFUSED_SUMMARIES[cause])["refused"]


@pytest.mark.parametrize(
    "table",
    [
        "\tEstimate\tSE\na\t2.64\t0.08",
        "\tEstimate\tSE\tLower\tUpper\na\t2.64\t0.08\t2.26\t3.09",
        "\tEstimate\tSE\tLower\tUpper\na\t1.042\t0.008\t1.026\t1.058",
        "\tEstimate\tSE\tHR\na\t2.64\t0.08\t2.64",
        "\tValue\tSE\tDF\tt\na\t0.40\t0.50\t1\t-1.83",
        "\tMean\tSD\t2.5%\t97.5%\na\t3.10\t0.30\t2.55\t3.72",
    ],
)
def test_hazard_ratios_are_never_taken_for_their_logs(summary, table):
    assert "could be hazard ratios" in summary(table)["refused"]


@pytest.mark.parametrize(
    "matrix",
    [
        "              stage 2        a\nstage 2 0.0625 0.01\na       0.01 0.015625",
        '"";"a";"stage 2"\n"a";0,015625;0,01\n"stage 2";0,01;0,0625',
        '"","a","stage 2"\n"a",0.015625,0.01\n"stage 2",0.01,0.0625',
        "0,015625\t0,01\n0,01\t0,0625",
        "     [,1] [,2]\n[1,] 0.015625 0.01\n[2,] 0.01 0.0625",
    ],
)
def test_a_covariance_is_matched_to_the_rows(summary, matrix):
    assert summary(SUMMARIES["cells"][0], covariance=matrix).get("covariance") == [[0.015625, 0.01], [0.01, 0.0625]]


def test_a_covariance_may_be_in_blocks_and_must_be_the_fits(summary):
    found = summary(fits.COXPH, ["I(albumin >= 3.5)TRUE", "age"], covariance=fits.COXPH_COVARIANCE)
    assert found["covariance"] == [[0.0292471482, 1.303217e-04], [1.303217e-04, 6.099088e-05]]
    faults = {
        "this fit’s covariance": "1 0.3\n0.3 1",
        "square": "0.0156\n0.01 0.0625",
        "differ": "0.0156 0.010\n0.020 0.0625",
    }
    for cause, matrix in faults.items():
        assert cause in summary(SUMMARIES["cells"][0], covariance=matrix)["refused"]
