"""Complete priors from beliefs about hazard ratios, earlier studies, or a stance on a design effect.

Parameters that are given stay fixed, and those left out are solved: exactly where the statements determine them, and
otherwise in least squares on the log hazard-ratio scale.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.checks.links import extrapolation, link_findings
from jmprior.core.checks.priors import sign_restrictions
from jmprior.core.elicitation import Belief, by_contrast, infeasible, probabilities, require_consistent
from jmprior.core.errors import Refusal, within
from jmprior.core.findings import Finding
from jmprior.core.model import Model
from jmprior.core.priors import Priors
from jmprior.core.summaries import exponentiated
from jmprior.core.wording import counted, suggestion
from jmprior.operations import tables
from jmprior.operations.elicit.solving import Solver
from jmprior.operations.elicit.unknowns import Draft
from jmprior.schemas.answers import INTERPRETATION
from jmprior.schemas.beliefs import BeliefRow, Stance
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.elicit import ElicitRequest, ElicitResponse, FitRow
from jmprior.schemas.priors import MixturePrior, NormalPrior
from jmprior.schemas.terms import Built, Specification, build_model, completed, own_row

# A belief is missed if its probability is off by more than this, or by more than this share of its nearer tail.
MISSED_BY, MISSED_SHARE = 0.05, 0.25
_VAGUE_WIDENING = 10
_WORK_PER_BELIEF = 500


def elicit(request: ElicitRequest) -> ElicitResponse:
    model = build_model(request.terms)
    contrasts = build_contrasts(model, request.contrasts) if request.contrasts else None
    # After the request's contrasts comes one for each coefficient, for studies that report it.
    labels = [
        *(contrasts.labels if contrasts else []),
        *(f"{name} {model.coefficient_unit(index)}" for index, name in enumerate(model.names)),
    ]
    differences = np.vstack([*([contrasts.differences] if contrasts else []), np.eye(len(model.terms))])
    draft = Draft(
        [term.prior or (None if request.joint_prior else NormalPrior.model_construct()) for term in request.terms],
        request.joint_prior,
    )
    if request.joint_prior and None not in draft.priors:
        raise Refusal("invalid_request", "Every term has its own prior, so this would apply to none.", "joint_prior")

    beliefs, studied = _beliefs(request, model, draft, labels, differences)
    work.spend(_WORK_PER_BELIEF * len(beliefs))
    solver = Solver(model, draft, differences, _correlation_of_draws(request, studied))
    draft = solver.complete(beliefs)
    specification, built = _completed(request, model, draft)
    fit, found = _fit(built.priors, differences, labels, beliefs)
    if any(study.robust_weight or study.vague for study in request.studies):
        specification, built = _completed(request, model, _made_robust(request, draft, differences[studied]))
    return {
        "terms": specification.terms,
        "joint_prior": specification.joint_prior,
        "coefficients": tables.coefficient_rows(specification, built),
        "fit": fit,
        "conversions": tables.conversion_rows(model, contrasts.conversions if contrasts else []),
        "findings": tables.finding_rows(
            found,
            sign_restrictions(*built),
            link_findings(*built),
            extrapolation(model, contrasts) if contrasts else [],
        ),
        "interpretation": INTERPRETATION,
    }


def _completed(request: ElicitRequest, model: Model, draft: Draft) -> tuple[Specification, Built]:
    # Scaling by one changes nothing but to spell out the units of each hazard_ratio_for row.
    priors = [prior and prior.scaled(1.0, partial(own_row, model, index)) for index, prior in enumerate(draft.priors)]
    pairs = zip(request.terms, priors, strict=True)
    return completed([term.model_copy(update={"prior": prior}) for term, prior in pairs], draft.joint)


def _beliefs(
    request: ElicitRequest, model: Model, draft: Draft, labels: list[str], differences: Array
) -> tuple[list[Belief], list[int]]:
    """Every statement as quantiles, and the contrast of each study."""
    stated = labels[: len(labels) - len(model.terms)]

    def contrast_of(label: str | None) -> int:
        if not stated:
            raise Refusal("invalid_request", "A hazard ratio means nothing without its contrast. Give contrasts.")
        if label not in stated and (label is not None or len(stated) > 1):
            raise Refusal(
                "invalid_request", f"Say which contrast this is about. {suggestion(label or '', stated)}", "label"
            )
        contrast = 0 if label is None else stated.index(label)
        if not differences[contrast].any():
            raise Refusal(
                "zero_contrast", f"{stated[contrast]!r} changes no term, so its hazard ratio is 1 under any prior."
            )
        return contrast

    beliefs: list[Belief] = []
    statements: list[tuple[str, Sequence[BeliefRow | Stance]]] = [
        ("beliefs", request.beliefs),
        ("stances", request.stances),
    ]
    for field, rows in statements:
        for place, row in enumerate(rows):
            with within(path := f"{field}[{place}]"):
                beliefs += row.build(contrast_of(row.label), path)
    studied = []
    for place, study in enumerate(request.studies):
        with within(path := f"studies[{place}]"):
            if (study.term if study.hazard_ratio else study.label) is not None:
                raise Refusal(
                    "invalid_request", "A hazard_ratio goes with a label; an estimate or draws go with a term."
                )
            with within("" if study.hazard_ratio else "term"):
                contrast = contrast_of(study.label) if study.hazard_ratio else len(stated) + model.named(study.term)
            if contrast in studied:
                raise infeasible("Two studies report this quantity. Pool them first, as in a meta-analysis.", "")
            moved = [draft.priors[index] for index in np.flatnonzero(differences[contrast])]
            beliefs += study.build(
                contrast, path, all(prior is None or isinstance(prior, NormalPrior) for prior in moved)
            )
            studied.append(contrast)
    if not beliefs:
        raise infeasible("Give beliefs, stances or studies.")
    require_consistent(beliefs)
    return beliefs, studied


def _correlation_of_draws(request: ElicitRequest, studied: list[int]) -> dict[tuple[int, int], float]:
    """Under a joint prior, draws of several coefficients are taken as rows of one posterior sample."""
    drawn = {contrast: study.draws for contrast, study in zip(studied, request.studies, strict=True) if study.draws}
    if request.joint_prior is None or len(drawn) < 2:
        return {}
    if len(set(map(len, drawn.values()))) > 1:
        raise Refusal(
            "invalid_request", "Draws for a joint prior come from one sample, so they are equally many.", "studies"
        )
    matrix = np.corrcoef(list(drawn.values()))
    return {(a, b): float(matrix[i, j]) for i, a in enumerate(drawn) for j, b in enumerate(drawn)}


def _made_robust(request: ElicitRequest, draft: Draft, differences: Array) -> Draft:
    priors = list(draft.priors)
    for place, (study, row) in enumerate(zip(request.studies, differences, strict=True)):
        if not (study.robust_weight or study.vague):
            continue
        index, *others = np.flatnonzero(row).tolist()
        if study.robust_weight is None or others or (informative := priors[index]) is None:
            message = "A vague component needs a robust_weight, and a study of one term that has its own prior."
            raise Refusal("invalid_request", message, f"studies[{place}].robust_weight")
        center, se = study.center_and_se()
        sd = max(_VAGUE_WIDENING * se / math.sqrt(study.discount or 1.0), abs(center)) / abs(float(row[index]))
        parts = [
            (informative, 1 - study.robust_weight),
            (study.vague or NormalPrior.model_construct(mean=0.0, sd=sd), study.robust_weight),
        ]
        components = [prior.model_dump() | {"weight": weight} for prior, weight in parts]
        priors[index] = MixturePrior.model_validate({"components": components})
    return draft._replace(priors=priors)


def _fit(
    priors: Priors, differences: Array, labels: list[str], beliefs: list[Belief]
) -> tuple[list[FitRow], list[Finding]]:
    rows: dict[int, FitRow] = {}
    missed: list[FitRow] = []
    for contrast, own in by_contrast(beliefs).items():
        sums = priors.log_hazard_ratios(differences[contrast : contrast + 1])
        asked = np.array([[belief.x for belief in own]])
        achieved = sums.quantiles(probabilities(own))[0]
        ratios = exponentiated(np.vstack([asked, achieved])).tolist()
        for belief, x, ratio, achieved_ratio, p in zip(
            own, achieved[0].tolist(), *ratios, sums.tails(asked)[0][0].tolist(), strict=True
        ):
            row = rows[id(belief)] = FitRow(
                path=belief.path,
                label=labels[contrast],
                hazard_ratio=ratio,
                achieved_hazard_ratio=achieved_ratio,
                p_below=belief.p_below,
                achieved_p_below=p,
            )
            if abs(p - belief.p_below) > min(MISSED_BY, MISSED_SHARE * belief.tail) and not math.isclose(x, belief.x):
                missed.append(row)
    fit = [rows[id(belief)] for belief in beliefs]
    return fit, list(_fit_findings(fit, missed))


def _fit_findings(fit: list[FitRow], missed: list[FitRow]) -> Iterator[Finding]:
    if missed:
        worst = max(missed, key=lambda row: abs(row["achieved_p_below"] - row["p_below"]))
        yield Finding(
            "poor_fit",
            "warning",
            worst["path"],
            f"The prior misses {counted(len(missed), 'quantile')} of {len(fit)}. At worst, P(hazard ratio ≤ "
            f"{worst['hazard_ratio']:.4g}) is {worst['achieved_p_below']:.3g} where {worst['p_below']:.3g} was asked. "
            "Revisit the beliefs, or use a family with another shape.",
        )
    if math.inf in [row[key] for row in fit for key in ("hazard_ratio", "achieved_hazard_ratio")]:
        yield Finding(
            "overflow", "warning", "studies", "A hazard ratio in fit is beyond the range of a double, and is null."
        )
