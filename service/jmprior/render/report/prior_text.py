"""A whole model's priors in words and in tables: which coefficient has which, and how they depend on each other."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from jmprior.analyses.implications import Case
from jmprior.core.coefficients.priors import Prior
from jmprior.core.coefficients.specification import Specification
from jmprior.core.terms.model import Model
from jmprior.render.figures.rounding import is_short, shortened
from jmprior.render.figures.wording import estimate_texts, stated, stated_percent
from jmprior.render.report.content import Smooth
from jmprior.render.report.model_text import formula, joined, symbol, symbols
from jmprior.render.report.prior_words import ROUNDED, in_table, is_rounded, marginal

# As many columns of correlations as fit across a page, and as many correlations as read well in a sentence.
_WIDEST_MATRIX, _MOST_SPOKEN_PAIRS = 16, 3


def of_columns(specification: Specification) -> list[Prior | None]:
    """Each coefficient's own prior, or its marginal one under the joint prior."""
    priors = [specification.priors[column.owner] for column in specification.model.columns]
    if (joint := specification.joint) is not None:
        members = zip(specification.joint_columns, joint.location.tolist(), joint.scales.tolist(), strict=True)
        for column, location, scale in members:
            priors[column] = marginal(joint.df, location, scale)
    return priors


def _has_basis(specification: Specification) -> bool:
    model = specification.model
    return any(len(own) > 1 and not prior for own, prior in zip(model.columns_of, specification.priors, strict=True))


def _pairs(specification: Specification) -> list[tuple[int, int, float]]:
    """The coefficients that are correlated, with their correlation."""
    if specification.joint is None:
        return []
    members, matrix = specification.joint_columns, specification.joint.correlation.round(13)
    return [(members[i], members[j], float(matrix[i, j])) for i, j in zip(*np.triu(matrix, 1).nonzero(), strict=True)]


def _by_matrix(specification: Specification) -> bool:
    return _has_basis(specification) or len(_pairs(specification)) > _MOST_SPOKEN_PAIRS


def _correlation(value: float) -> str:
    return stated(value, -1.0, 1.0)


def anything_rounded(specification: Specification) -> bool:
    priors = filter(None, of_columns(specification))
    return any(map(is_rounded, priors)) or not all(is_short(r) for _, _, r in _pairs(specification))


def joint_family(specification: Specification, noun: str = " prior") -> str:
    assert specification.joint is not None
    if (df := specification.joint.df) == math.inf:
        return f"multivariate normal{noun}"
    return f"multivariate Student t{noun} with {stated(df)} degrees of freedom"


def _correlated(specification: Specification) -> list[list[int]]:
    """The joint prior's members, by their places in it, in groups that are uncorrelated with each other."""
    assert specification.joint is not None
    count, groups = connected_components(specification.joint.correlation.round(13) != 0, directed=False)
    return [np.flatnonzero(groups == group).tolist() for group in range(count)]


class Correlations(NamedTuple):
    columns: list[int]
    # The lower triangle; empty where it is too wide to print.
    rows: list[list[str]]
    rounded: bool


def correlations(specification: Specification) -> Iterator[Correlations]:
    """Those that `dependence` does not put in words."""
    if specification.joint is None or not _by_matrix(specification):
        return
    members, matrix = specification.joint_columns, specification.joint.correlation.round(13)
    for group in _correlated(specification):
        if group[1:]:
            own = matrix[np.ix_(group, group)].tolist() if len(group) <= _WIDEST_MATRIX else []
            rows = [row[:place] for place, row in enumerate(own)][1:]
            texts = [[_correlation(r if is_short(r) or abs(r) >= 5e-4 else 0.0) for r in row] for row in rows]
            yield Correlations([members[at] for at in group], texts, not all(is_short(r) for row in rows for r in row))


def standalone_correlations(specification: Specification) -> list[Correlations]:
    """For a protocol, which tells the prior of a basis by its hazard ratios."""
    return [] if _has_basis(specification) else list(correlations(specification))


def without_prior(specification: Specification) -> list[int]:
    """The terms that have none, as only those of a request with a fit can."""
    return [] if specification.joint else [index for index, prior in enumerate(specification.priors) if not prior]


def dependence(specification: Specification) -> str:
    model, members = specification.model, specification.joint_columns
    if sum(map(bool, of_columns(specification))) == 1:
        return ""
    if specification.joint is None or len(members) < 2:
        return "The priors are independent."
    # Only for a normal does no correlation mean independence.
    if _has_basis(specification) and specification.joint.df == math.inf:
        owners = [{model.columns[members[place]].owner for place in group} for group in _correlated(specification)]
        if all(len(own) == 1 for own in owners):
            return "The priors of different terms are independent." * (len(model.terms) > 1)
    others = " All other priors are independent." * (len(members) < len(model.columns))
    together = f"{symbols(model, members)} share one {joint_family(specification)}"
    return f"{together}{_spoken_correlations(specification)}.{others}"


def _spoken_correlations(specification: Specification) -> str:
    model, pairs, count = specification.model, _pairs(specification), len(specification.joint_columns)
    if _by_matrix(specification):
        return ""
    if not pairs:
        return ", with no correlation"
    texts = [
        _correlation(r) + f" between {symbol(model, one)} and {symbol(model, other)}" * (count > 2)
        for one, other, r in pairs
    ]
    text = f", with correlation {joined(texts)}" + ROUNDED * (not all(is_short(r) for _, _, r in pairs))
    return text + ", and none between other pairs" * (len(pairs) < math.comb(count, 2))


def variant_lines(variant: Case, first: Case, standard: bool) -> Iterator[str]:
    """A line for each term. One that the stated model also has goes by its symbols.

    The name of a `standard` alternative says what was done to each component, so a long mixture's are not listed.
    """
    specification, home = variant.implied.specification, first.implied.specification.model
    model, each = specification.model, of_columns(specification)
    for index, columns in enumerate(model.columns_of):
        if all(column < len(home.columns) and _meaning(home, column) == _meaning(model, column) for column in columns):
            name = symbols(home, columns)
        else:
            name = formula(model, index) + f", {model.coefficient_unit(columns[0])}" * (len(columns) == 1)
            name += f", for {cause}" if (cause := model.terms[index].cause) else ""
        name = shortened(name)
        if columns[0] in variant.unknown:
            yield f"{name}: depends on the data"
        elif not (prior := each[columns[0]]):
            continue
        elif columns[1:] and not specification.priors[index]:
            yield f"{name}: {_joint_part(specification, columns)}"
        else:
            yield f"{name}: {'each ' * (len(columns) > 1)}{in_table(prior, brief=standard)}"
    if len(specification.joint_columns) > 1 and not _has_basis(specification):
        yield f"Together: {joint_family(specification, noun='')}{_spoken_correlations(specification)}"


def _meaning(model: Model, column: int) -> tuple[object, ...]:
    term = model.columns[column].term
    return model.formula(column), model.coefficient_unit(column), term.cause, term.transform, term.time_steps


def _joint_part(specification: Specification, columns: Sequence[int]) -> str:
    joint = specification.joint
    assert joint is not None
    places = list(map(specification.joint_columns.index, columns))
    names = ("means", "SDs") if joint.df == math.inf else ("locations", "scales")
    numbers = joint.location[places].tolist(), joint.scales[places].tolist()
    centers, spreads = (", ".join(map(stated, each)) for each in numbers)
    text = f"{joint_family(specification, noun='')}; {names[0]} {centers}; {names[1]} {spreads}"
    return text + ROUNDED * (not all(is_short(value) for each in numbers for value in each))


def smoothness(model: Model, smooth: Smooth) -> str:
    """What the prior gives for the two statements, as a clause."""
    term = model.terms[smooth.term]
    lower, _, upper = estimate_texts(smooth.trend)
    what = (
        f"the hazard ratio for {shortened(smooth.move)} lies between {lower} and {upper} along the straight-line trend"
    )
    if basis := term.over_time:
        span = f"from {term.time_unit} {stated(basis.ends[0])} to {term.time_unit} {stated(basis.ends[1])}"
        span = "from the first interval to the last" if basis.stepped else span
        what = f"the hazard ratio for {shortened(smooth.move)} changes by a factor of {lower} to {upper} {span}"
    return (
        f"with probability {stated_percent(smooth.coverage)} each, {what}, and the curve lies within "
        f"{stated(smooth.departure, 1.0)}-fold of that trend where it is least certain"
    )
