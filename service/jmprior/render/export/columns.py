"""Terms as the columns that a fitting package has, with the prior moved onto them.

Packages do not standardize a latent feature or choose a log's base. Multiplied out, such a term is a constant, which
the baseline hazard absorbs, plus multiples of bare columns. One multiple rescales any prior. Several mix the
coefficients, which keeps only a normal prior in its family.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from jmprior.core.arrays import Array, without_residue
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.symmetric import NORMAL, POINT
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.priors import JointPrior
from jmprior.core.transforms import Abs, Exp, Log, Power, Standardize, Step
from jmprior.core.wording import listed, number
from jmprior.render.export.components import Component, components
from jmprior.render.export.study import Input, Study
from jmprior.schemas.export import ExportedRow

_GENERAL = "The targets jags, nimble and pymc take any term and prior, and stan nearly any."


class Factor(NamedTuple):
    read: Input
    steps: tuple[Step, ...] = ()


# A product of factors, markers before covariates. The empty product is the constant.
Product = tuple[Factor, ...]
Polynomial = dict[Product, float]


class Column(NamedTuple):
    position: int
    product: Product
    # The term that it stands for, and its coefficient over that term's: None where coefficients mix.
    term: int
    factor: float | None
    prior: Mixture

    @property
    def markers(self) -> Product:
        return tuple(factor for factor in self.product if not factor.read.variable.covariate)

    @property
    def covariates(self) -> Product:
        return self.product[len(self.markers) :]


class Columns:
    """A covariate keeps its transform, which an R formula can state, unless the package needs `bare_covariates`."""

    def __init__(self, study: Study, package: str, bare_covariates: bool = False) -> None:
        self.study, self.package = study, package
        if not study.markers:
            self.refuse("fits joint models, so it needs a term that is not a covariate.", "terms")
        self._terms = [_term(study, index, bare_covariates) for index in range(len(study.inputs))]
        products = list(dict.fromkeys(product for term in self._terms for product in term if product))
        matrix = np.array([[term.get(product, 0.0) for term in self._terms] for product in products])
        if not (np.isfinite(matrix).all() and matrix.any(axis=0).all() and matrix.any(axis=1).all()):
            self.refuse("would need these terms rescaled by a factor beyond a double.", "terms")
        used = matrix != 0
        self._mixed = (used.sum(axis=0) > 1) | used[used.sum(axis=1) > 1].any(axis=0)
        joint = self._normal_part(matrix)
        self.all: list[Column] = []
        for position, product in enumerate(products):
            term = int(min(np.flatnonzero(used[position]), key=lambda term: used[:, term].sum()))
            factor = None if self._mixed[term] else float(matrix[position, term])
            prior = joint.marginal(position) if factor is None else study.priors.marginal(term).moved(0.0, factor)
            self.all.append(Column(position, product, term, factor, prior))
        lengths = np.hypot.reduce(joint.root, axis=1)
        directions = joint.root / np.where(lengths, lengths, 1.0)[:, None]
        self._correlation = without_residue(directions @ directions.T, np.array(100.0))
        np.fill_diagonal(self._correlation, 1.0)

    def _normal_part(self, matrix: Array) -> JointPrior:
        """The prior that the jointly distributed and the mixed terms put on the columns."""
        priors, size = self.study.priors, matrix.shape[1]
        mean, root, members = np.zeros(size), np.zeros((size, size)), priors.joint_terms
        if priors.joint is not None:
            if priors.joint.df < math.inf and len(members) > 1:
                self.refuse("has no multivariate t prior. Give each term a prior of its own.", "joint_prior")
            mean[members], root[np.ix_(members, members)] = priors.joint.location, priors.joint.root
        for term in np.flatnonzero(self._mixed).tolist():
            (base, shift, scale, _), *others = priors.marginal(term).pieces
            if others or base not in (NORMAL, POINT):
                self.refuse(
                    f"cannot take this prior on {self.study.model.formula(term)}. {self._mixing} Only a normal prior "
                    "keeps its family then. State the prior for uncentered, distinct terms.",
                    self._prior_path(term),
                )
            if term not in members:
                mean[term], root[term, term] = shift, scale if base is NORMAL else 0.0
        location = without_residue(matrix @ mean, abs(matrix) @ abs(mean))
        return JointPrior(math.inf, location, without_residue(matrix @ root, abs(matrix) @ abs(root)))

    @property
    def _mixing(self) -> str:
        names = listed(name for name, mixed in zip(self.study.model.names, self._mixed, strict=True) if mixed)
        return f"Multiplying out {names} into the bare terms that {self.package} has mixes their coefficients."

    def _prior_path(self, term: int) -> str:
        return "joint_prior" if term in self.study.priors.joint_terms else f"terms[{term}].prior"

    def refuse(self, reason: str, path: str) -> NoReturn:
        raise Refusal("not_expressible", f"{self.package} {reason} {_GENERAL}", path)

    def refuse_term(self, column: Column, accepted: str) -> NoReturn:
        self.refuse(f"cannot fit {self.study.model.formula(column.term)}. {accepted}", f"terms[{column.term}]")

    def refuse_prior(self, column: Column, accepted: str) -> NoReturn:
        text, name = self.study.prior_texts[column.term], self.study.model.names[column.term]
        self.refuse(f"cannot give {name} the prior {text}. {accepted}", self._prior_path(column.term))

    def refuse_dependence(self, columns: Sequence[Column], accepted: str) -> NoReturn:
        if mixed := [column.term for column in columns if column.factor is None]:
            reason = f"cannot take the dependent prior that results from centering. {self._mixing} {accepted}"
            self.refuse(reason, f"terms[{mixed[-1]}].transform")
        self.refuse(f"cannot take this joint prior. {accepted}", "joint_prior")

    def correlation(self, rows: Sequence[Column], columns: Sequence[Column]) -> Array:
        return self._correlation[np.ix_([row.position for row in rows], [column.position for column in columns])]

    def require_independent(self) -> None:
        if dependent := [column for column in self.all if np.count_nonzero(self._correlation[column.position]) > 1]:
            self.refuse_dependence(dependent, "It takes independent priors only; jmbayes2 takes correlated normals.")

    def component(self, column: Column, families: Sequence[str], accepted: str, truncation: bool = False) -> Component:
        """The column's prior, which must be of one of these families."""
        first, *others = components(column.prior)
        if others or first.family not in families or not (first.direct if truncation else first.plain):
            self.refuse_prior(column, accepted)
        return first

    def row(self, column: Column, parameter: str) -> ExportedRow:
        terms = [self.study.as_term(*factor) for factor in column.product]
        return {
            "name": self.study.model.names[column.term],
            "parameter": parameter,
            "formula": " × ".join(
                f"({term.formula})" if len(terms) > 1 and " " in term.formula else term.formula for term in terms
            ),
            "unit": "per " + " × ".join(term.term_unit for term in terms),
            "factor": column.factor,
        }

    def notes(self, column: Column, parameter: str) -> list[str]:
        """What the code says about a coefficient."""
        model, term = self.study.model, column.term
        stated = f"Stated prior: {self.study.prior_texts[term]}"
        if move := self._move(column):
            stated = f"{stated}, {model.coefficient_unit(term)}. {move}"
        return [f"{parameter}: log hazard ratio {self.row(column, parameter)['unit']}. {stated.removesuffix('.')}."]

    def moves(self) -> Iterator[Finding]:
        for column in self.all:
            if move := self._move(column):
                yield Finding("prior_moved", "info", f"terms[{column.term}]", move)

    def _move(self, column: Column) -> str:
        if column.factor is None:
            return f"{self._mixing} The prior is moved to those terms, and implies the same hazard ratios."
        offset = self._terms[column.term].get((), 0.0)
        if column.factor == 1 and not offset:
            return ""
        fitted = self.row(column, "")
        outcome = (
            "The coefficient and its prior are unchanged"
            if column.factor == 1
            else f"Its coefficient, {fitted['unit']}, is {number(column.factor)} times the stated one, and the prior "
            "is moved to match"
        )
        return (
            f"{self.package} fits {fitted['formula']} in place of {self.study.model.formula(column.term)}. {outcome}"
            f"{'; the baseline hazard absorbs a constant' if offset else ''}. Leave the data as they are."
        )


def _term(study: Study, index: int, bare_covariates: bool) -> Polynomial:
    parts = [index, study.model.partners[index]] if index in study.model.partners else [index]
    factors = [Factor(study.inputs[part], study.steps[part]) for part in parts]
    expanded: list[Polynomial] = [
        {(factor,): 1.0} if factor.read.variable.covariate and not bare_covariates else _multiplied_out(factor)
        for factor in factors
    ]
    first, *rest = expanded
    if not rest:
        return first
    total: Polynomial = defaultdict(float)
    for left, left_multiple in first.items():
        for right, right_multiple in rest[0].items():
            total[_product(study, left + right)] += left_multiple * right_multiple
    return {product: multiple for product, multiple in total.items() if multiple}


def _product(study: Study, factors: Product) -> Product:
    exponents = [_exponent(factor) for factor in factors]
    if len(factors) == 2 and factors[0].read == factors[1].read and all(exponents):
        return _power(factors[0].read, sum(exponents))
    return tuple(sorted(factors, key=lambda f: (f.read.variable.covariate, study.inputs.index(f.read), repr(f.steps))))


def _exponent(factor: Factor) -> float:
    """That of a positive whole power, or else 0."""
    match factor.steps:
        case ():
            return 1.0
        case (Power(exponent) as power,) if power.whole and exponent > 0:
            return exponent
    return 0.0


def _power(read: Input, exponent: float) -> Product:
    return () if exponent == 0 else (Factor(read, () if exponent == 1 else (Power(exponent),)),)


def _multiplied_out(factor: Factor) -> Polynomial:
    """A factor that does not reduce is left whole, for the package to refuse."""
    read, linear = factor.read, _power(factor.read, 1)
    total: Polynomial = {linear: 1.0, (): 0.0}
    for step in factor.steps:
        slope, offset = np.float64(total.get(linear, 0.0)), np.float64(total[()])
        match step:
            case Standardize(center, scale):
                total = {product: multiple / scale for product, multiple in {**total, (): offset - center}.items()}
            case Power(1):
                pass
            case _ if total.keys() != {linear, ()}:
                return {(factor,): 1.0}
            case Power(exponent) if not offset:
                total = {_power(read, exponent): slope**exponent, (): 0.0}
            case Power(2 | 3 | 4 as exponent):
                n = int(exponent)
                total = {_power(read, k): math.comb(n, k) * slope**k * offset ** (n - k) for k in range(n + 1)}
            case Log(reference, base) if not offset:
                total = {(Factor(read, (Log(),)),): 1 / math.log(base), (): np.log(slope / reference) / math.log(base)}
            case Exp() if slope == 1:
                total = {(Factor(read, (step,)),): np.exp(offset), (): 0.0}
            case _ if not offset and (slope == 1 or isinstance(step, Abs)):
                total = {(Factor(read, (step,)),): slope, (): 0.0}
            case _:
                return {(factor,): 1.0}
    return {product: float(multiple) for product, multiple in total.items() if product or multiple}
