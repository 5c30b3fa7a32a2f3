"""A fitting package's own columns for a model, and the priors moved onto them."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from jmprior.analyses.bare_columns import PackageColumn, bare_columns
from jmprior.core.arrays import Array
from jmprior.core.coefficients.specification import Specification
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.errors import Refusal
from jmprior.core.terms.model import product_formula, product_unit
from jmprior.core.terms.term import FEATURES, Term
from jmprior.core.wording import listed, number
from jmprior.render.export.layout import Layout, Script
from jmprior.render.export.named import Named, named_components
from jmprior.schemas.export import ExportedRow

_GENERAL = "The targets jags, nimble and pymc take any term and prior, and stan nearly any."
NO_TIME = "Its coefficients are constant over time. jmbayes2 takes a marker's over_time."


class PackageColumns:
    """The plan of an export. It depends on the model alone."""

    def __init__(self, layout: Layout, package: str, bare_covariates: bool = False) -> None:
        self.layout, self.package = layout, package
        if not layout.markers:
            self.refuse("fits joint models, so it needs a term that is not a covariate.", "terms")
        causes = list(map(layout.cause, range(len(layout.factors))))
        bare = bare_columns(layout.model, layout.factors, layout.times, causes, bare_covariates)
        self.all, self.matrix, self.offsets, self.mixed = bare
        # Those that read a marker, and those of covariates alone.
        self.latent = [column for column in self.all if column.markers]
        self.of_covariates = [column for column in self.all if not column.markers]

    @property
    def mixing(self) -> str:
        names = listed(self.layout.model.columns[source].name for source in self.mixed)
        return f"Multiplying out {names} into the bare terms that {self.package} has mixes their coefficients."

    def refuse(self, reason: str, path: str) -> NoReturn:
        raise Refusal("not_expressible", f"{self.package} {reason}", path, advice=_GENERAL)

    def refuse_term(self, column: PackageColumn, accepted: str, field: str = "") -> NoReturn:
        formula, path = self.layout.model.formula(column.source), self.layout.path(column.source)
        self.refuse(f"cannot fit {formula}. {accepted}", path + field)

    def require_one_hazard(self) -> None:
        if self.layout.causes:
            named = [index for index, term in enumerate(self.layout.model.terms) if term.cause]
            reason = "fits one event, not competing risks. jmbayes2 and inlajoint fit those."
            self.refuse(reason, f"terms[{named[0]}].cause" if named else "causes")

    def require_constant(self, columns: Iterable[PackageColumn], reason: str) -> None:
        """Refuses the first of these columns that has a function of time."""
        for column in columns:
            if column.time is not None:
                self.refuse_term(column, reason, ".over_time")

    def row(self, column: PackageColumn, parameter: str) -> ExportedRow:
        terms = [self.layout.as_term(*factor) for factor in column.product]
        name, stated, *_ = self.layout.model.columns[column.source]
        if (steps := stated.time_steps) is not None:
            # Knots and a log stay in the term's own unit of time, which may not be the data's.
            unit = stated.time_unit if steps else self.layout.time_unit
            terms.append(Term("t", unit, stated.substance, FEATURES["covariate"], transform=steps))
        return {
            "name": name,
            "parameter": parameter,
            "formula": product_formula(terms),
            "unit": product_unit(terms),
            "factor": column.factor,
        }

    def change(self, column: PackageColumn) -> str:
        """How the column differs from the stated term, in words. Empty if it does not."""
        if column.factor is None:
            return f"{self.mixing} The prior is moved to those terms, and implies the same hazard ratios."
        offset = self.offsets[column.source]
        if column.factor == 1 and not offset:
            return ""
        fitted = self.row(column, "")
        outcome = (
            "The coefficient and its prior are unchanged"
            if column.factor == 1
            else f"Its coefficient, {fitted['unit']}, is {number(column.factor)} times the stated one, and the prior "
            "is moved to match"
        )
        absorbed = f"; the baseline hazard absorbs a {'constant' if column.time is None else 'function of time'}"
        return (
            f"{self.package} fits {fitted['formula']} in place of {self.layout.model.formula(column.source)}. {outcome}"
            f"{absorbed if offset else ''}. Leave the data as they are."
        )


class Offer(NamedTuple):
    """Priors that a package takes side by side, and the families among them that it fits exactly enough to cover."""

    families: Sequence[str]
    covers: Sequence[str] = ()
    truncation: bool = False
    # The least share of an untruncated family that bounds may keep.
    least_mass: float = 0.0
    # Every column must have the same prior, or the same cover.
    alike: bool = False

    def takes(self, prior: Named) -> bool:
        fits = prior.family in self.families and (prior.direct if self.truncation else prior.plain)
        return fits and math.exp(prior.log_mass) >= self.least_mass


NORMALS = Offer(["normal"], ["normal"])


class Menu(NamedTuple):
    """Columns whose priors must all come from one of these offers."""

    columns: Sequence[PackageColumn]
    offers: Sequence[Offer] = (NORMALS,)
    correlated: bool = False


class PackagePriors:
    """The prior on each of a package's columns. `covered` has the stated prior of any that a cover replaces."""

    def __init__(self, columns: PackageColumns, specification: Specification, covered: Mapping[int, str]) -> None:
        self.columns, self.covered = columns, covered
        self._specification, self._texts = specification, specification.prior_texts()
        coefficients, joint_columns = specification.prior, specification.joint_columns
        if specification.joint and specification.joint.df < math.inf and len(joint_columns) > 1:
            columns.refuse("has no multivariate t prior. Give each term a prior of its own.", "joint_prior")
        for source in columns.mixed:
            if (own := coefficients.elliptical([source])) is None or own.df < math.inf:
                columns.refuse(
                    f"cannot take this prior on {specification.model.formula(source)}. {columns.mixing} Only a normal "
                    "prior keeps its family then. State the prior for uncentered terms.",
                    specification.prior_path(source),
                )
        # Only the members of a joint prior, and coefficients that mix, can be correlated in the package's columns.
        self._correlation = np.eye(len(columns.all))
        if members := sorted({*columns.mixed, *(joint_columns if len(joint_columns) > 1 else ())}):
            normal = coefficients.elliptical(members)
            assert normal is not None
            self._normal = normal.mapped(columns.matrix[:, members])
            self._correlation = self._normal.correlation

    def distribution(self, column: PackageColumn) -> Mixture:
        if column.factor is None:
            return self._normal.marginal(column.position)
        return self._specification.prior.marginal(column.source).moved(0.0, column.factor)

    def named(self, column: PackageColumn, families: Sequence[str], accepted: str, truncation: bool = False) -> Named:
        """The column's prior, which must be of one of these families."""
        first, *others = named_components(self.distribution(column))
        if others or not Offer(families, truncation=truncation).takes(first):
            self.refuse(column, accepted)
        return first

    def correlation(self, rows: Sequence[PackageColumn], columns: Sequence[PackageColumn]) -> Array:
        return self._correlation[[row.position for row in rows]][:, [column.position for column in columns]]

    def require_independent(self) -> None:
        if dependent := [each for each in self.columns.all if np.count_nonzero(self._correlation[each.position]) > 1]:
            self.refuse_dependence(dependent, "It takes independent priors only; jmbayes2 takes correlated normals.")

    def refuse(self, column: PackageColumn, accepted: str) -> NoReturn:
        name = self._specification.model.columns[column.source].name
        path = self._specification.prior_path(column.source)
        self.columns.refuse(f"cannot give {name} the prior {self._texts[column.source]}. {accepted}", path)

    def refuse_dependence(self, columns: Sequence[PackageColumn], accepted: str) -> NoReturn:
        if mixed := [column.source for column in columns if column.factor is None]:
            reason = f"cannot take the dependent prior that results from centering. {self.columns.mixing} {accepted}"
            self.columns.refuse(reason, f"{self.columns.layout.path(mixed[-1])}.transform")
        self.columns.refuse(f"cannot take this joint prior. {accepted}", "joint_prior")

    def note(self, column: PackageColumn, row: ExportedRow) -> str:
        """What the code says about a coefficient."""
        stated = f"Stated prior: {self._texts[column.source]}"
        if covered := self.covered.get(column.source):
            stated = f"Stated prior: {covered}. Fitted in its place, the cover: {self._texts[column.source]}"
        if change := self.columns.change(column):
            stated = f"{stated}, {self._specification.model.coefficient_unit(column.source)}. {change}"
        meaning = f"{self.columns.layout.hazard_ratio(column.source)} {row['unit']}"
        return f"{row['parameter']}: {meaning}. {stated.removesuffix('.')}."


class Package(NamedTuple):
    plan: Callable[[Layout], PackageColumns]
    write: Callable[[PackagePriors], Script]
    # For a cover: the priors that it takes; R lines that put a fit's draws and their `.chain` in a data frame `draws`,
    # given whether those of covariates are needed; and what to know of those draws.
    menus: Callable[[PackageColumns], list[Menu]]
    draws: Callable[[bool], list[str]]
    caveats: Sequence[str] = ()
    language: str = "r"
