"""What an answer says beside its numbers."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Severity = Literal["info", "warning", "error"]

FINDINGS: dict[str, str] = {
    "sign_restricted": "The prior rules out one direction of association.",
    "prior_too_wide": "The prior gives real weight to implausibly extreme hazard ratios for a contrast.",
    "prior_too_narrow": "The prior holds a contrast's hazard ratio implausibly close to 1.",
    "prior_too_flexible": "The prior lets a basis's curve swing implausibly far about its trend.",
    "knot_outside_range": "A knot lies where no subject does.",
    "moment_undefined": "A mean or a standard deviation does not exist, and is null.",
    "overflow": "A figure is beyond the range of a double, and is null.",
    "undefined_figure": "Another figure is infinite or undefined, and is null.",
    "point_mass": "The prior puts mass on a single point, which has no density.",
    "outside_domain": "The marker reaches values at which the link is undefined.",
    "near_domain_edge": "The marker comes close to a value at which the link is infinite.",
    "shifted_log": "A constant is added before a log, which makes another model.",
    "symmetric_link": "The link gives the same hazard on both sides of a point within the marker's range.",
    "direction_changes": "A rise in the marker raises the hazard in one part of its range and lowers it in another.",
    "extrapolation": "A contrast reaches beyond the marker's range, or under a fit is many SDs in size.",
    "few_subjects": "An extreme of a contrast or a range rests on few subjects.",
    "weakly_identified": "The range is too narrow to tell the link from a straight line.",
    "observed_values": "The values are measurements, not fitted latent values.",
    "undocumented_scale": "A fact that is needed to interpret or check the prior is not stated.",
    "baseline_changes": "The baseline hazard absorbs a function of time, not a constant.",
    "quantity_unread": "No term reads a quantity that a contrast moves, or that values were given for.",
    "poor_mixing": "A fit's chains disagree, or its draws are worth few independent ones.",
    "refit_needed": "Reweighting the draws to another prior cannot be trusted, so its figures are null.",
    "prior_data_conflict": "A contrast's estimate is surprising under its prior.",
    "conflict_unknown": "A contrast's conflict between prior and data cannot be told, and is null.",
    "prior_unstated": "A coefficient's prior takes no part in an update.",
    "approximate_likelihood": "The likelihood was recovered from draws, as a normal one.",
    "uneven_weights": "Pareto k is large, but the weights are so nearly equal that reweighting is trusted.",
    "tipping_point": "Where a conclusion changes as the prior is weakened, or that it never does.",
    "empty_settings": "Settings that would add a part to the answer were sent empty, which counts as left out.",
    "smoothed_density": "A density is a kernel estimate from draws.",
    "heavy_dropout": "A trial loses nearly all of its subjects to dropout, so the rate may be in the wrong unit.",
    "limited_accuracy": "A figure is less accurate than usual, by about the amount that is stated.",
    "treatment_raises_hazard": "At the prior medians, the treated arm has the higher hazard.",
    "poor_fit": "The elicited prior misses some beliefs.",
    "not_the_treatment_effect": "A design tests one coefficient, and may be taken for a comparison of treatment arms.",
    "prior_decides": "The prior settles a Bayesian rule's claim, or meets its threshold, before any data.",
    "power_not_monotone": "A Bayesian rule has the power at some number of events, and loses it at a larger one.",
    "marginal_rule": "A Bayesian rule reads one coefficient's estimate, where a fit would borrow from others too.",
    "experts_disagree": "One expert's median lies outside another's 95% interval.",
    "studies_conflict": "The studies differ by more than the heterogeneity prior expects.",
    "few_studies": "With one or two studies, the heterogeneity prior largely sets the result's width.",
    "rounded_prior": "Rounding took the prior further from the exact one than it would otherwise be.",
    "visit_schedule": "A trial has visits that nobody attends, or too few to fit its mixed model.",
    "prior_moved": "The exported prior is stated for the package's own term, which is scaled differently.",
    "prior_covered": "The code fits a cover, so the fit is not under the stated prior until it is reweighted.",
    "cover_limited": "A cover bounds the weights only within a range, or may leave few effective draws.",
    "cover_unneeded": "A cover was asked for, but the target takes the stated priors.",
    "package_caveat": "The fitting package does something that its users should know.",
}


class Finding(NamedTuple):
    code: str
    severity: Severity
    path: str
    message: str


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Each finding once, the gravest first."""
    return sorted(dict.fromkeys(findings), key=lambda finding: ("error", "warning", "info").index(finding.severity))
