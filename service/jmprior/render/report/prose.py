"""The paragraphs for a protocol and for a results section, and the report's other sentences about hazard ratios."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from jmprior.core.coefficients.priors import Prior
from jmprior.core.coefficients.protocol import ESTIMATE, POSTERIOR, POSTERIOR_DRAWS, PRIOR, Source
from jmprior.core.terms.model import Model
from jmprior.core.terms.term import Term
from jmprior.core.wording import counted, percent
from jmprior.render.figures.rounding import shortened
from jmprior.render.figures.wording import estimate_texts, interval_name, interval_text, stated
from jmprior.render.report import fit_text, prior_text
from jmprior.render.report.content import Content, Ratio, Results, Section
from jmprior.render.report.model_text import causes_text, formula, joined, reading, shapes, symbol
from jmprior.render.report.prior_words import ROUNDED, in_sentence, is_long

_MOST_CONTRASTS, _MOST_RATIOS, _MOST_SPOKEN_PRIORS = 4, 6, 4
_Key = TypeVar("_Key", bound=Hashable)


class _Words(NamedTuple):
    """How a source's first hazard ratio is given, and what later ones say of their center and of lying above 1."""

    first: str
    center: str
    above: str


_MEDIAN = "has a {source} median of {median} and a central {interval} of {ends}; "
_BELIEF = _Words(_MEDIAN + "the {source} probability that it exceeds 1 is {above}", "median", "probability above 1, {}")
_WORDS = {
    PRIOR: _BELIEF,
    POSTERIOR: _BELIEF,
    POSTERIOR_DRAWS: _Words(_MEDIAN + "it exceeds 1 in {above} of the draws", "median", "above 1 in {} of draws"),
    ESTIMATE: _Words("is estimated at {median} ({interval} {ends}; p {above})", "estimate", "p {}"),
}


def weighted_sum(model: Model, ratio: Ratio) -> str:
    """The log hazard ratio, such as "1.2 α₁ − 0.4 α₂"."""
    parts = [
        f"{'−' if weight < 0 else '+'} {stated(abs(weight))}\u00a0{symbol(model, index)}"
        for index, weight in enumerate(ratio.differences)
        if weight
    ]
    text = " ".join(parts)
    return text.removeprefix("+ ") if text.startswith("+") else text.replace("− ", "−", 1) or "0"


class Protocol(NamedTuple):
    """The paragraph, and what it leaves to small tables below it."""

    text: str
    # The terms whose priors are tabulated, and the long mixtures by their terms.
    listed: list[int]
    mixtures: dict[int, Prior]
    correlations: list[prior_text.Correlations]


def protocol(content: Content, joint: bool, sections: Sequence[Section]) -> Protocol:
    """It stands alone, so it names no section or figure."""
    specification, model = content.specification, content.specification.model
    priors = prior_text.of_columns(specification)
    single = [index for index, columns in enumerate(model.columns_of) if priors[columns[0]] and not columns[1:]]
    listed = single if len(single) > _MOST_SPOKEN_PRIORS else []
    mixtures = {index: prior for index, prior in enumerate(specification.priors) if prior and is_long(prior)}
    correlations = prior_text.standalone_correlations(specification)
    tabulated = [
        *["The components of a mixture are tabulated below."] * bool(mixtures),
        *["The correlations are tabulated below."] * any(group.rows for group in correlations),
    ]
    prior = [_opening(model, joint), *_prior(content, listed), *tabulated]
    if _is_rounded(model) or (listed and prior_text.anything_rounded(specification)):
        prior.append("Some of these numbers are rounded; the analysis uses them in full.")
    elif any(ROUNDED in sentence for sentence in prior):
        prior.append("The analysis uses the unrounded values.")
    prior += [section.origin for section in sections]
    added = [sentence for section in sections for sentence in section.sentences]
    closing = (
        f"{_conditional(joint)}. They describe the prior, not data, and are neither population averages nor causal "
        "effects."
    )
    text = " ".join(filter(None, [*prior, *_implications(content, content.request.level), *added, closing]))
    return Protocol(text, listed, mixtures, correlations)


def _is_rounded(model: Model) -> bool:
    """Whether a center, a scale, a knot or a lag has more digits than are shown."""
    texts = (" ".join([formula(model, index), reading(term), *shapes(term)]) for index, term in enumerate(model.terms))
    return any(shortened(text) != text for text in texts)


def results_paragraph(content: Content, results: Results, joint: bool, sections: Sequence[Section]) -> str:
    """For a results section. It stands alone too."""
    model = results.specification.model
    shaped = _causes_by((_shape(model, term), term.cause) for term in model.terms if shapes(term))
    products = dict.fromkeys(shortened(formula(model, index)) for index, term in enumerate(model.terms) if term.times)
    sentences = [
        _opening(model, joint),
        *(f"{_for(model, causes)}, {shape}." for shape, causes in shaped.items()),
        f"The model has the {'interactions' if len(products) > 1 else 'interaction'} {joined(list(products))}."
        * bool(products),
        "Some of the model’s constants are rounded here." * _is_rounded(model),
        *_implications(results, content.request.level),
        *fit_text.method(results, content.findings),
        *(sentence for section in sections for sentence in section.conclusions),
        f"{_conditional(joint)}, and are neither population averages nor causal effects.",
    ]
    return " ".join(filter(None, sentences))


def _opening(model: Model, joint: bool) -> str:
    return f"In the {'joint ' * joint}model, {shortened('; '.join(_hazards(model)))}."


def _conditional(joint: bool) -> str:
    given = "the subjects’ random effects and covariates" if joint else "all else in the model"
    return f"The hazard ratios are conditional on {given}"


def _shape(model: Model, term: Term) -> str:
    """A function of time usually adds to a plain term, so it is not said of the marker as a whole."""
    own = not model.causes or term.cause
    return "there is a term in which " * bool(term.over_time and own) + shortened(", and ".join(shapes(term)))


def _causes_by(pairs: Iterable[tuple[_Key, str | None]]) -> dict[_Key, list[str | None]]:
    """What is true of several causes is said once."""
    causes: dict[_Key, list[str | None]] = {}
    for key, cause in pairs:
        causes.setdefault(key, []).append(cause)
    return causes


def _prior(content: Content, listed: list[int]) -> Iterator[str]:
    model, priors = content.specification.model, prior_text.of_columns(content.specification)
    yield f"The priors of {len(listed)} coefficients, each a log hazard ratio, are tabulated below." * bool(listed)
    # The terms of each shape that has several coefficients.
    alike: dict[str, list[int]] = {}
    for index, (term, columns) in enumerate(zip(model.terms, model.columns_of, strict=True)):
        if not (own := priors[columns[0]]):
            continue
        clauses = shapes(term)
        if columns[1:]:
            clauses += [f"there is an interaction, {formula(model, index)}"] * bool(term.times)
            alike.setdefault(shortened(", and ".join(clauses)), []).append(index)
            continue
        shape = shortened(", and ".join(clauses))
        if listed:
            yield f"For {symbol(model, columns[0])}, {shape}." * bool(shape)
            continue
        opening = f"{_for(model, [term.cause])}, the" if model.causes else "The"
        yield (
            f"{opening} coefficient {symbol(model, columns[0])} of {shortened(model.formula(columns[0]))}, a log "
            f"hazard ratio {shortened(model.coefficient_unit(columns[0]))}, has "
            f"{in_sentence(own, _is_robust(content, columns[0], own))}."
        )
        yield f"There, {shape}." * bool(shape)
    for shape, terms in alike.items():
        yield f"{_for(model, [model.terms[index].cause for index in terms])}, {shape}."
        texts = _causes_by((_several_coefficients(content, index), model.terms[index].cause) for index in terms)
        for prior, causes in texts.items():
            yield f"{_for(model, causes)}, its {prior}." if terms[1:] else f"Its {prior}."
    yield prior_text.dependence(content.specification)


def _is_robust(content: Content, column: int, prior: Prior) -> bool:
    """Elicitation makes a prior robust by mixing in a second, vague component with a study's `robust_weight`.

    Pooling mixes one in as the last.
    """
    if content.request.robust_weight:
        return column == content.pooled_column
    weights = {study.robust_weight for study in content.request.studies}
    return len(prior.components) == 2 and prior.components[1].weight in weights


def _for(model: Model, causes: list[str | None]) -> str:
    """Opens a sentence about terms that have these causes."""
    if not model.causes:
        return "In this model"
    if None in causes:
        return "In a term that all causes share"
    return f"For {'each of ' * (1 < len(causes) < len(model.causes))}{causes_text(model, causes)}"


def _hazards(model: Model) -> Iterator[str]:
    def readings(cause: str | None) -> str:
        own = dict.fromkeys(reading(term) for term in model.terms if term.cause in (None, cause))
        return joined(_gathered(list(own))) or "none of these"

    groups = _causes_by((readings(cause), cause) for cause in model.hazards)
    for text, causes in sorted(groups.items(), key=lambda group: group[0] == "none of these"):
        if not model.causes:
            yield f"the hazard depends on {text}"
        else:
            noun, verb = ("hazards", "depend") if causes[1:] else ("hazard", "depends")
            yield f"the cause-specific {noun} of {joined(list(map(str, causes)))} {verb} on {text}"


def _gathered(readings: list[str]) -> list[str]:
    """Three or more of a kind are said at once, as in "the covariates age, sex and stage"."""
    for one, many in (("the current value of ", "the current values of "), ("the covariate ", "the covariates ")):
        names = [each.removeprefix(one) for each in readings if each.startswith(one)]
        if len(names) > 2:
            readings = [*(each for each in readings if not each.startswith(one)), many + joined(names)]
    return readings


def _several_coefficients(content: Content, index: int) -> str:
    """Unless they all have the same prior, the coefficients' own numbers would tell a reader nothing."""
    specification, model = content.specification, content.specification.model
    if prior := specification.priors[index]:
        text = f"each have {in_sentence(prior)}"
    elif smooth := next((each for each in content.smoothness if each.term == index), None):
        text = f"have a {prior_text.joint_family(specification)} under which, {prior_text.smoothness(model, smooth)}"
    else:
        text = f"have a {prior_text.joint_family(specification)}, which is described here by its hazard ratios"
    return f"{len(model.columns_of[index])} coefficients {text}"


def _implications(content: Content | Results, coverage: float) -> Iterator[str]:
    model, source, explained = content.specification.model, content.specification.source, False
    words, interval = _WORDS[source], interval_name(source, coverage)
    # For each contrast, the causes that have each set of numbers.
    grouped = [_causes_by((_numbers(one, source), one.cause) for one in each.ratios) for each in content.contrasts]
    shown = content.contrasts[: min(_MOST_CONTRASTS, max(_MOST_RATIOS // max(map(len, grouped)), 1))]
    opening = "Between two otherwise identical subjects, the"
    for contrast, groups in zip(shown, grouped, strict=False):
        moves = joined(contrast.moves)
        what, brief = moves if contrast.label == moves else f"“{contrast.label}” ({moves})", []
        # What is fixed comes last, since it is most often a cause that the contrast does not touch.
        for (fixed, median, ends, above), causes in sorted(groups.items(), key=lambda group: group[0][0]):
            of = f" for {causes_text(model, causes)}" * bool(model.causes)
            ratio = f"{opening} hazard ratio for {what}" + f",{of}," * bool(of)
            if fixed and not (explained and model.causes):
                yield f"{ratio} is fixed at {median}."
            elif fixed:
                brief.append(f"fixed at {median}{of}")
            elif explained:
                brief.append(f"{median} ({ends}; {words.above.format(above)}){of}")
            else:
                explained, what = True, "the same contrast"
                numbers = {"median": median, "ends": ends, "above": above}
                yield f"{ratio} {words.first.format(source=source.name, interval=interval, **numbers)}."
            opening = "The"
        if brief:
            yield f"For {what}, {'it' if brief[0].startswith('fixed') else 'the ' + words.center} is {joined(brief)}."
    if more := len(content.contrasts) - len(shown):
        yield f"The {'prior' if source == PRIOR else 'fit'} was also examined for {counted(more, 'further contrast')}."


def _numbers(ratio: Ratio, source: Source) -> tuple[bool, str, str, str]:
    """Whether it is fixed, its median and interval, and the probability that it exceeds 1 or else its p-value."""
    above = fit_text.p_text(ratio.p_value, "= ") if source == ESTIMATE else percent(*ratio.above_one)
    return ratio.fixed, estimate_texts(ratio.estimate)[1], interval_text(ratio.estimate), above
