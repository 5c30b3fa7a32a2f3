"""Priors in words and in tables. A number that has been rounded always says so."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from jmprior.core.coefficients.specification import Specification
from jmprior.core.terms.model import Model
from jmprior.core.wording import number
from jmprior.render.figures.wording import estimate_texts, level_text, rounded
from jmprior.render.report.content import Smooth, Variant
from jmprior.render.report.model_text import formula, joined, symbols

_PARAMETERS = {"sd": "SD {}", "df": "{} degrees of freedom", "lower": "lower end {}", "upper": "upper end {}"}
# A number with more digits than a person would state was derived, as 2 / 12 or by a search.
_STATED_DIGITS, _SHOWN_DIGITS = 6, 4
# As many columns of correlations as fit across a page.
_WIDEST_MATRIX = 16


def shortened(prior: str) -> str:
    """Such as "normal(mean = 0, sd ≈ 0.1667)"."""

    def short(match: re.Match[str]) -> str:
        if float(f"{(value := float(match[2])):.{_STATED_DIGITS}g}") == value:
            return match[0]
        return f"≈{' ' * bool(match[1])}{value:.{_SHOWN_DIGITS}g}"

    # Parameters, a mixture's weights and correlations. Bounds are always as they were stated.
    return re.sub(r"(?:(= )|(?<![\d.]))(-?\d+\.\d+(?:e[-+]\d+)?)(?(1)|(?= × | with ))", short, prior)


def in_words(prior: str) -> str:
    """Such as "a normal prior with mean 0 and SD 0.02". A mixture is clearer as it is written."""
    if not (match := re.fullmatch(r"(?!mixture)([a-z_ ]+)\(([^()]*)\)(.*)", prior := shortened(prior), re.DOTALL)):
        return f"the prior {prior}"
    family, parameters, rest = match.groups()
    values = dict(pair.split(" = ") for pair in parameters.replace("≈ ", "= ≈\u00a0").split(", "))
    if family == "fixed":
        return f"the fixed value {values['value']}{rest}"
    family = re.sub("cauchy|laplace|student", lambda name: name[0].title(), family)
    family = family.replace("half_", "half-").replace("_", " ")
    words = [_PARAMETERS.get(name, name + " {}").format(value) for name, value in values.items()]
    rest = re.sub(r"^ truncated to \[-inf, (\S+)\]", r" truncated above at \1", rest)
    rest = re.sub(r"^ truncated to \[(\S+), inf\]", r" truncated below at \1", rest)
    rest = "," * rest.startswith(" ") + rest
    return f"{'an' if family[0] == 'e' else 'a'} {family} prior with {joined(words)}{rest}"


def _joint_by_matrix(specification: Specification) -> bool:
    """A basis has too many correlations to list beside each coefficient."""
    model = specification.model
    return any(len(own) > 1 and not prior for own, prior in zip(model.columns_of, specification.priors, strict=True))


def texts(specification: Specification) -> list[str]:
    """Each coefficient's prior, less the correlations that `correlations` tabulates."""
    each = specification.prior_texts()
    for column in specification.joint_columns if _joint_by_matrix(specification) else ():
        each[column] = each[column].partition(", correlation ")[0]
    return each


def joint_family(specification: Specification) -> str:
    assert specification.joint is not None
    if (df := specification.joint.df) == math.inf:
        return "multivariate normal prior"
    return f"multivariate Student t prior with {number(df)} degrees of freedom"


def _correlated(specification: Specification) -> list[list[int]]:
    """The joint prior's members, by their places in it, in groups that are uncorrelated with each other."""
    assert specification.joint is not None
    count, groups = connected_components(specification.joint.correlation.round(13) != 0, directed=False)
    return [np.flatnonzero(groups == group).tolist() for group in range(count)]


class Correlations(NamedTuple):
    columns: list[int]
    # The lower triangle; empty where it is too wide to print.
    rows: list[list[str]]


def correlations(specification: Specification) -> Iterator[Correlations]:
    if specification.joint is None or not _joint_by_matrix(specification):
        return
    members, matrix = specification.joint_columns, specification.joint.correlation.round(3) + 0.0
    for group in _correlated(specification):
        if group[1:]:
            own = matrix[np.ix_(group, group)] if len(group) <= _WIDEST_MATRIX else ()
            rows = [[f"{r:.3f}".replace("-", "−") for r in row[:place]] for place, row in enumerate(own)]
            yield Correlations([members[place] for place in group], rows[1:])


def without_prior(specification: Specification) -> list[int]:
    """The terms that have none, as only those of a request with a fit can."""
    return [] if specification.joint else [index for index, prior in enumerate(specification.priors) if not prior]


def dependence(specification: Specification) -> str:
    model, members = specification.model, specification.joint_columns
    if sum(map(bool, specification.prior_texts())) == 1:
        return ""
    if specification.joint is None or len(members) < 2:
        return "The priors are independent."
    # Only for a normal does no correlation mean independence.
    if _joint_by_matrix(specification) and specification.joint.df == math.inf:
        owners = [{model.columns[members[place]].owner for place in group} for group in _correlated(specification)]
        if all(len(own) == 1 for own in owners):
            return "The priors of different terms are independent." * (len(model.terms) > 1)
    others = " All other priors are independent." * (len(members) < len(model.columns))
    return f"{symbols(model, members)} share one joint prior.{others}"


def variant_lines(variant: Variant, stated: Variant) -> Iterator[str]:
    """A line for each term. One that the stated model also has goes by its symbols."""
    specification, home = variant.specification, stated.specification.model
    model, each = specification.model, texts(specification)
    for index, columns in enumerate(model.columns_of):
        if all(column < len(home.columns) and _meaning(home, column) == _meaning(model, column) for column in columns):
            name = symbols(home, columns)
        else:
            name = formula(model, index) + f", {model.coefficient_unit(columns[0])}" * (len(columns) == 1)
            name += f", for {cause}" if (cause := model.terms[index].cause) else ""
        if columns[0] in variant.unknown:
            yield f"{name}: depends on the data"
        elif not each[columns[0]]:
            continue
        elif columns[1:] and not specification.priors[index]:
            yield f"{name}: {_joint_part(specification, columns)}"
        else:
            prior = each[columns[0]] if variant is stated else shortened(each[columns[0]])
            yield f"{name}: {'each ' * (len(columns) > 1)}{prior}"


def _meaning(model: Model, column: int) -> tuple[object, ...]:
    term = model.columns[column].term
    return model.formula(column), model.coefficient_unit(column), term.cause, term.transform, term.time_steps


def _joint_part(specification: Specification, columns: Sequence[int]) -> str:
    joint = specification.joint
    assert joint is not None
    places = list(map(specification.joint_columns.index, columns))
    names = ("means", "SDs") if joint.df == math.inf else ("locations", "scales")
    centers, spreads = (", ".join(map(rounded, each[places].tolist())) for each in (joint.location, joint.scales))
    return f"{joint_family(specification).replace(' prior', '')}; {names[0]} ≈ {centers}; {names[1]} ≈ {spreads}"


def smoothness(model: Model, smooth: Smooth) -> str:
    """What the prior gives for the two statements, as a clause."""
    term = model.terms[smooth.term]
    lower, _, upper = estimate_texts(smooth.trend)
    what = f"the hazard ratio for {smooth.move} lies between {lower} and {upper} along the straight-line trend"
    if basis := term.over_time:
        span = f"from {term.time_unit} {number(basis.ends[0])} to {term.time_unit} {number(basis.ends[1])}"
        span = "from the first interval to the last" if basis.name == "steps" else span
        what = f"the hazard ratio for {smooth.move} changes by a factor of {lower} to {upper} {span}"
    return (
        f"with probability {level_text(smooth.level)} each, {what}, and the curve lies within "
        f"{rounded(smooth.departure, 4)}-fold of that trend where it is least certain"
    )
