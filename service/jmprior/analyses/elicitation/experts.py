"""A prior for each expert, their linear pool, and where they disagree.

The pool is the mixture Σ weightₑ × priorₑ. Over several coefficients it would be a mixture of joint priors, which is
not the product of each coefficient's mixture and which no request can state. So several experts speak of one
coefficient.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jmprior.analyses.elicitation.beliefs import Achieved, Belief, fit_findings, infeasible
from jmprior.analyses.elicitation.panel import COVERAGE, Disagreement, Opinion, Panel
from jmprior.analyses.elicitation.solver import Elicited
from jmprior.analyses.elicitation.studies import Study
from jmprior.analyses.rounding import rounded_weights
from jmprior.core import work
from jmprior.core.coefficients.priors import Prior
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.distributions.families import MIXTURE
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.summaries import central, exponentiated
from jmprior.core.terms.model import Model
from jmprior.core.wording import counted, listed


class Expert(NamedTuple):
    name: str
    # The weights of all experts sum to 1.
    weight: float
    beliefs: Sequence[Belief]


class speaking_of:
    """Name the expert or the study in any refusal raised inside."""

    def __init__(self, kind: str, name: str | None) -> None:
        self.kind, self.name = kind, name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self.name and isinstance(error, Refusal):
            error.message = f"{self.kind} {self.name!r}: {error.message}"


# From the terms' priors and one expert's beliefs to the priors that these give, beside all that no expert stated.
Solve = Callable[[Sequence[Prior | None], Sequence[Belief]], Elicited]


def pooled_term(
    model: Model,
    contrasts: Contrasts,
    open_columns: Sequence[int],
    experts: Sequence[Expert],
    others: Sequence[Belief | Study],
) -> int | None:
    """The one term left to solve that the experts speak of, if any. `others` are the statements of no expert."""
    spoken: list[int] = []
    for expert in experts:
        for belief in expert.beliefs:
            moved = [column for column in open_columns if contrasts.differences[belief.contrast, column]]
            spoken = sorted({*spoken, *moved})
            if len(spoken) > 1 or any(len(model.columns_of[model.columns[each].owner]) > 1 for each in spoken):
                names = listed(dict.fromkeys(model.names[model.columns[each].owner] for each in spoken))
                raise Refusal(
                    "not_expressible",
                    f"Expert {expert.name!r}: with this belief, the experts speak of several coefficients, of {names}. "
                    "Their pool would be a mixture of joint priors, which cannot be stated, and pooling each "
                    "coefficient alone would lose who said what. Elicit each expert in a request of their own, and "
                    "set the results side by side with compare; or give the other terms complete priors.",
                    belief.path,
                )
    differences = np.vstack([contrasts.differences, np.eye(len(model.columns))])
    for other in others:
        if differences[other.contrast, spoken].any():
            advice = "Give it an expert too."
            if isinstance(other, Study):
                advice = "A study is evidence, not one more opinion: pool the experts, then update with its estimate."
            raise infeasible(
                f"This is about the coefficient that the experts speak of, and is no expert's. {advice}", other.path
            )
    return model.columns[spoken[0]].owner if spoken else None


def pool(
    experts: Sequence[Expert],
    term: int | None,
    priors: Sequence[Prior | None],
    contrasts: Contrasts,
    solve: Solve,
    digits: int | None,
) -> Elicited:
    """`term` is the one to pool. It is None for a lone expert, and where the experts' terms have complete priors."""
    parts_of_pool = _parts_of_pool(experts, priors)
    results = [_solved_for(expert, parts_of_pool.get(expert.name, priors), solve) for expert in work.each(experts)]
    specification, weights = results[0].specification, [expert.weight for expert in experts]
    found = list(priors if parts_of_pool else specification.priors)
    if term is not None:
        counted_in = [place for place, weight in enumerate(weights) if weight]
        for place, weight in zip(counted_in, rounded_weights([*filter(None, weights)], digits), strict=True):
            weights[place] = weight
        parts = {place: part for place in counted_in if (part := results[place].specification.priors[term])}
        components = tuple(part._replace(weight=weights[place]) for place, part in parts.items())
        found[term] = Prior(MIXTURE, {}, components=components) if len(parts) > 1 else parts[counted_in[0]]
    specification = Specification.of(specification.model, found, specification.joint)

    fit: list[Achieved] = []
    for expert, result in zip(experts, results, strict=True):
        paths = {belief.path for belief in expert.beliefs}
        fit += [row._replace(expert=expert.name) for row in result.fit if row.path in paths]
    # What no expert stated is the same in every result.
    spoken = {row.path for row in fit}
    fit += [row for row in results[0].fit if row.path not in spoken]
    panel = _panel(experts, weights, [result.specification for result in results], contrasts)
    return Elicited(specification, fit, [*fit_findings(fit), *_findings(experts, panel)], results[0].solved, panel)


def _solved_for(expert: Expert, priors: Sequence[Prior | None], solve: Solve) -> Elicited:
    try:
        return solve(priors, expert.beliefs)
    except Refusal as refusal:
        refusal.path = expert.beliefs[0].path if refusal.path == "beliefs" else refusal.path
        # The fault may lie in the terms or in a statement of no expert.
        own = refusal.path == "digits" or any(refusal.path == belief.path for belief in expert.beliefs)
        with speaking_of("Expert", expert.name if own else None):
            raise


def _parts_of_pool(experts: Sequence[Expert], priors: Sequence[Prior | None]) -> dict[str, list[Prior | None]]:
    """Each expert's own priors, where complete ones hold the pool: a mixture with the experts' weights.

    That is an answer sent back with its beliefs, as to a report. Each expert is then checked against their own part.
    """
    weighted = [expert for expert in experts if expert.weight]
    if any(prior is None or prior.missing for prior in priors):
        return {}
    for term, prior in enumerate(priors):
        if prior and not (prior.truncated or prior.ratio_for) and len(prior.components) == len(weighted):
            pairs = list(zip(weighted, prior.components, strict=True))
            if all(math.isclose(part.weight or 0.0, expert.weight, rel_tol=0.1) for expert, part in pairs):
                return {
                    expert.name: [*priors[:term], part._replace(weight=None), *priors[term + 1 :]]
                    for expert, part in pairs
                }
    return {}


def _panel(
    experts: Sequence[Expert], weights: Sequence[float], specifications: Sequence[Specification], contrasts: Contrasts
) -> Panel:
    rows = sorted({belief.contrast for expert in experts for belief in expert.beliefs})
    work.spend(work.Cost.ROW * len(rows) * len(experts) ** 2)
    differences = contrasts.differences[rows]
    sums = [each.coefficients.project(differences) for each in specifications]
    # With an axis for the expert, the contrast and the three quantiles.
    quantiles = np.array([each.quantiles(central([COVERAGE]))[0] for each in sums])
    ratios = exponentiated(quantiles).tolist()
    opinions, disagreements = [], []
    for place, (expert, own) in enumerate(zip(experts, sums, strict=True)):
        below, above = own.tails(np.hstack([quantiles[:, :, 1].T, np.zeros((len(rows), 1))]))
        texts = specifications[place].prior_texts()
        for index, row in enumerate(rows):
            about = contrasts.labels[row], contrasts.cause(row)
            prior = "; ".join(texts[column] for column in np.flatnonzero(differences[index]))
            lower, median, upper = ratios[place][index]
            opinions.append(
                Opinion(expert.name, weights[place], *about, lower, median, upper, above.item(index, -1), prior)
            )
            medians = quantiles[:, index, 1]
            outside = (medians < quantiles[place, index, 0]) | (medians > quantiles[place, index, 2])
            for other in np.flatnonzero(outside).tolist():
                beyond = min(below.item(index, other), above.item(index, other))
                disagreements.append(
                    Disagreement(expert.name, experts[other].name, *about, ratios[other][index][1], beyond)
                )
    names = [expert.name for expert in experts]
    return Panel(
        dict(zip(names, specifications, strict=True)), opinions, sorted(disagreements, key=lambda row: row.p_beyond)
    )


def _findings(experts: Sequence[Expert], panel: Panel) -> Iterator[Finding]:
    if panel.disagreements:
        worst = panel.disagreements[0]
        pairs = {frozenset((row.expert, row.other)) for row in panel.disagreements}
        yield Finding(
            "experts_disagree",
            "warning",
            next(expert.beliefs[0].path for expert in experts if expert.name == worst.expert),
            f"In {counted(len(pairs), 'pair')} of experts, of {math.comb(len(experts), 2):,}, one's median lies "
            f"outside the other's {COVERAGE:.0%} interval. At worst, {worst.other!r} expects a hazard ratio of "
            f"{worst.hazard_ratio:.3g} for {worst.label!r}, beyond which {worst.expert!r} leaves {worst.p_beyond:.2g}. "
            "The pool covers both views and may be neither's, so report the conclusion under each too.",
        )
    if any(math.inf in (row.lower, row.median, row.upper) for row in panel.opinions):
        message = "An expert's hazard ratio is beyond the range of a double, and is null."
        yield Finding("overflow", "warning", experts[0].beliefs[0].path, message)
