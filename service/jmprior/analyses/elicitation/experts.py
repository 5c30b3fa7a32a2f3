"""A prior for each expert, their linear pool, and where they disagree."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from jmprior.analyses.elicitation.beliefs import Achieved, fit_findings
from jmprior.analyses.elicitation.panel import COVERAGE, Disagreement, Opinion, Panel
from jmprior.analyses.elicitation.solver import Elicited, Question, elicit
from jmprior.analyses.elicitation.topics import Expert, Topic, topics_of, topics_to_solve
from jmprior.analyses.rounding import rounded_weights
from jmprior.core import work
from jmprior.core.coefficients.priors import Prior, mixture_of
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.summaries import central, exponentiated
from jmprior.core.terms.model import Model
from jmprior.core.wording import percent


class speaking_of:
    """Name the expert or the study in any refusal raised inside."""

    def __init__(self, kind: str, name: str | None) -> None:
        self.kind, self.name = kind, name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self.name and isinstance(error, Refusal):
            error.message = f"{self.kind} {self.name!r}: {error.message}"


def pool(question: Question, experts: Sequence[Expert], most_components: int) -> Elicited:
    """`question` has the statements of no expert."""
    model, priors, contrasts = question.model, question.priors, question.contrasts
    assert contrasts is not None
    topics = topics_to_solve(question, experts, most_components) if len(experts) > 1 else []
    work.expect(work.Cost.TRIAL * len(experts))
    # With a lone expert, or where the experts' terms are complete, there is no pool to find, only one to check.
    checked = [] if topics else topics_of(model, contrasts.differences, range(len(model.columns)), experts)
    own_priors = _parts_of_pool(model, experts, checked, priors)
    results = {
        expert.name: _solved_for(expert, topics, question._replace(priors=own_priors.get(expert.name, priors)))
        for expert in work.each(experts)
    }
    # What is not pooled is the same for all experts with a positive weight.
    common = results[next(expert.name for expert in experts if expert.weight)]
    topics = [_rounded(topic, question.digits) for topic in topics]
    pooled = {model.columns[topic.columns[0]].owner: topic for topic in topics if topic.pooled}
    pools = {}
    for term, topic in pooled.items():
        parts = [(each.weight, results[each.name].specification.priors[term]) for each in topic.weighted]
        pools[term] = mixture_of((weight, part) for weight, part in parts if part)
    found = priors if own_priors else common.specification.priors
    specification = Specification.of(
        model, [pools.get(term, prior) for term, prior in enumerate(found)], common.specification.joint
    )

    fit: list[Achieved] = []
    specifications = {}
    for expert in experts:
        paths, result = {belief.path for belief in expert.beliefs}, results[expert.name]
        fit += [row._replace(expert=expert.name) for row in result.fit if row.path in paths]
        others = {term: prior for term, prior in pools.items() if not pooled[term].has(expert.name)}
        specifications[expert.name] = result.specification.with_priors(others) if others else result.specification
    spoken = {row.path for row in fit}
    fit += [row for row in common.fit if row.path not in spoken]
    panel = _panel(experts, topics or checked, specifications, contrasts)
    return Elicited(specification, fit, [*fit_findings(fit), *_findings(experts, panel)], common.solved, panel)


def _rounded(topic: Topic, digits: int | None) -> Topic:
    weights = iter(rounded_weights([each.weight for each in topic.weighted], digits))
    return topic._replace(speakers=[each._replace(weight=each.weight and next(weights)) for each in topic.speakers])


def _solved_for(expert: Expert, topics: Sequence[Topic], question: Question) -> Elicited:
    """Every prior is solved at once, so on a topic that is not this expert's, its first speaker stands in."""
    speakers = [expert, *(topic.weighted[0] for topic in topics if not topic.has(expert.name))]
    beliefs = [*question.beliefs, *(belief for each in speakers for belief in each.beliefs)]
    try:
        return elicit(question._replace(beliefs=beliefs))
    except Refusal as refusal:
        if refusal.path == "beliefs":
            refusal.path = expert.beliefs[0].path
        # The fault may lie in the terms or in a statement of no expert.
        names = [each.name for each in speakers if any(refusal.path == belief.path for belief in each.beliefs)]
        with speaking_of("Expert", expert.name if refusal.path == "digits" else next(iter(names), None)):
            raise


def _parts_of_pool(
    model: Model, experts: Sequence[Expert], topics: Sequence[Topic], priors: Sequence[Prior | None]
) -> dict[str, list[Prior | None]]:
    """Each expert's own priors, where complete ones hold the pool: a mixture with the experts' weights.

    That is an answer sent back with its beliefs, as to a report. Each expert is then checked against their own part.
    """
    own: dict[str, list[Prior | None]] = {}
    if any(prior and prior.missing for prior in priors) or len(experts) == 1:
        return own
    for topic in topics:
        for term in dict.fromkeys(model.columns[column].owner for column in topic.columns):
            prior, weighted = priors[term], topic.weighted
            if prior and not (prior.truncated or prior.ratio_for) and len(prior.components) == len(weighted) > 1:
                pairs = list(zip(weighted, prior.components, strict=True))
                if all(math.isclose(part.weight or 0.0, expert.weight, rel_tol=0.1) for expert, part in pairs):
                    for expert, part in pairs:
                        own.setdefault(expert.name, list(priors))[term] = part._replace(weight=None)
                    break
    return own


def _panel(
    experts: Sequence[Expert], topics: Sequence[Topic], specifications: dict[str, Specification], contrasts: Contrasts
) -> Panel:
    rows = sorted({belief.contrast for expert in experts for belief in expert.beliefs})
    work.spend(work.Cost.ROW * len(rows) * len(experts) ** 2)
    differences, names = contrasts.differences[rows], [expert.name for expert in experts]
    weights = _weights(experts, topics, contrasts)
    sums = [specifications[name].coefficients.project(differences) for name in names]
    # With an axis for the expert, the contrast and the three quantiles.
    quantiles = np.array([each.quantiles(central([COVERAGE]))[0] for each in sums])
    ratios = exponentiated(quantiles).tolist()
    opinions, disagreements = [], []
    for place, (name, own) in enumerate(zip(names, sums, strict=True)):
        below, above = own.tails(np.hstack([quantiles[:, :, 1].T, np.zeros((len(rows), 1))]))
        texts = specifications[name].prior_texts()
        for index, row in ((index, row) for index, row in enumerate(rows) if name in weights[row]):
            about = contrasts.labels[row], contrasts.cause(row)
            prior = "; ".join(texts[column] for column in np.flatnonzero(differences[index]))
            lower, median, upper = ratios[place][index]
            opinions.append(
                Opinion(name, weights[row][name], *about, lower, median, upper, above.item(index, -1), prior)
            )
            medians = quantiles[:, index, 1]
            outside = (medians < quantiles[place, index, 0]) | (medians > quantiles[place, index, 2])
            for other in (other for other in np.flatnonzero(outside).tolist() if names[other] in weights[row]):
                beyond = min(below.item(index, other), above.item(index, other))
                disagreements.append(Disagreement(name, names[other], *about, ratios[other][index][1], beyond))
    return Panel(specifications, opinions, sorted(disagreements, key=lambda row: row.p_beyond), weights)


def _weights(experts: Sequence[Expert], topics: Sequence[Topic], contrasts: Contrasts) -> list[dict[str, float]]:
    """See `Panel.weights`. A contrast that moves no topic is the same for all experts, and lists them all."""
    everyone = {expert.name: expert.weight for expert in experts}
    # Pooled topics come last, so that an expert's weight in a pool replaces that on a topic where all agree.
    ordered = sorted(topics, key=lambda topic: topic.pooled)
    moved = np.zeros((len(contrasts.labels), len(topics)), dtype=bool)
    for place, topic in enumerate(ordered):
        moved[:, place] = contrasts.differences[:, topic.columns].any(axis=1)
    kinds, kind_of_row = np.unique(moved, axis=0, return_inverse=True)
    own = [{each.name: each.weight for topic in compress(ordered, kind) for each in topic.speakers} for kind in kinds]
    return [own[kind] or everyone for kind in kind_of_row.ravel().tolist()]


def _findings(experts: Sequence[Expert], panel: Panel) -> Iterator[Finding]:
    if panel.disagreements:
        worst = panel.disagreements[0]
        pairs = {frozenset((row.expert, row.other)) for row in panel.disagreements}
        among = f"In {len(pairs):,} of the {math.comb(len(experts), 2):,} pairs of experts"
        yield Finding(
            "experts_disagree",
            "warning",
            next(expert.beliefs[0].path for expert in experts if expert.name == worst.expert),
            f"{among if len(experts) > 2 else 'Of the two experts'}, one's median lies "
            f"outside the other's {COVERAGE:.0%} interval. At worst, {worst.other!r} expects a hazard ratio of "
            f"{worst.hazard_ratio:.3g} for {worst.label!r}, beyond which {worst.expert!r} leaves a chance of "
            f"{percent(worst.p_beyond, certain=False)}. The pool covers both views and may be neither's, so report "
            "the conclusion under each too.",
        )
    if any(math.inf in (row.lower, row.median, row.upper) for row in panel.opinions):
        message = "An expert's hazard ratio is beyond the range of a double, and is null."
        yield Finding("overflow", "warning", experts[0].beliefs[0].path, message)
