"""A fit in words: what its intervals rest on, and how well its draws mixed."""

import math
from collections.abc import Iterator, Sequence

from jmprior.core.coefficients.fits import Draws
from jmprior.core.findings import Finding
from jmprior.core.wording import counted
from jmprior.render.figures.wording import rounded
from jmprior.render.report.content import Results


def p_text(p: float, equals: str = "") -> str:
    if math.isnan(p):
        return "none"
    return f"<{' ' * bool(equals)}0.001" if p < 0.001 else f"{equals}{p:.3f}"


def r_hat(value: float) -> str:
    return "none" if math.isnan(value) else f"{value:.3f}"


def effective(value: float) -> str:
    return "none" if math.isnan(value) else f"{value:,.0f}"


def draws(fit: Draws) -> str:
    return counted(fit.count, "posterior draw") + (f" in {fit.chains} chains" if fit.chains > 1 else "")


def method(results: Results, findings: Sequence[Finding]) -> Iterator[str]:
    fit = results.specification.fit
    if not isinstance(fit, Draws):
        if results.specification.source.name == "estimate":
            yield "Intervals and two-sided p-values are Wald’s, on the log scale, with no allowance for multiplicity."
        else:
            yield "The posterior of the coefficients is approximated by a normal distribution."
        return
    error = max(ratio.error for contrast in results.contrasts for ratio in contrast.ratios)
    yield (
        f"These figures come from {draws(fit)}, with a Monte Carlo standard error of at most {rounded(error, 2)} on "
        "the log scale."
    )
    # A coefficient whose draws are all one value has neither figure.
    r_hats = [each.r_hat for each in fit.mixing if not math.isnan(each.r_hat)]
    if sizes := [size for each in fit.mixing for size in (each.ess_bulk, each.ess_tail) if not math.isnan(size)]:
        largest = f"the largest R-hat is {r_hat(max(r_hats))} and " if r_hats else ""
        yield f"Among these coefficients, {largest}the smallest effective number of draws is {effective(min(sizes))}."
    if any(finding.code == "poor_mixing" for finding in findings):
        yield "The draws mixed poorly, so these figures are provisional."
