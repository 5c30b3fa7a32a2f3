"""A request's alternatives, each built and set against the request's own contrasts. Three operations share this."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jmprior.analyses.implications import Case, implications
from jmprior.analyses.package_defaults import PACKAGE_DEFAULTS, default_priors
from jmprior.core import work
from jmprior.core.checks.hazard_ratios import PlausibleWidths
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts, under_other_terms
from jmprior.core.errors import Refusal, within
from jmprior.core.findings import Finding
from jmprior.core.terms.model import Model
from jmprior.render.export import package_factors
from jmprior.schemas.compare import Alternative
from jmprior.schemas.fitted import FittedRequest
from jmprior.schemas.terms import build_model, build_specification, with_substances_of


class Comparison(NamedTuple):
    """What all the cases share."""

    request: FittedRequest
    model: Model
    contrasts: Contrasts
    coverages: list[float]
    # That of the data which a package would fit, where it was stated.
    time_unit: str | None
    widths: PlausibleWidths | None = None
    thresholds: Sequence[float] = ()

    def case(self, name: str, path: str, specification: Specification) -> Case:
        return Case(
            name, path, implications(specification, self.contrasts, self.coverages, self.widths, self.thresholds)
        )

    def default(self, name: str, path: str, package: str, column_sds: Sequence[float | None]) -> Case:
        try:
            factors = package_factors(package, self.model, self.time_unit)
        except Refusal as refusal:
            # The package has no default for terms that it cannot fit, and advice about other targets does not apply.
            raise Refusal(refusal.code, refusal.message.partition(" The targets ")[0], "default_of") from None
        specification, unknown, notes = default_priors(
            PACKAGE_DEFAULTS[package], self.model, self.contrasts, factors, column_sds
        )
        return self.case(name, path, specification)._replace(notes=notes, unknown=unknown)

    def shows_prior(self, alternatives: Sequence[Alternative]) -> bool:
        """Beside a fit or a package's default, the markers' terms may come without priors."""
        terms = self.request.terms
        markers = [term for term in terms if term.feature != "covariate"] or terms
        alone = not alternatives and self.request.fitted is None
        return bool(self.request.joint_prior or alone or any(term.prior for term in markers))

    def own_cases(self, own_name: str, alternatives: Sequence[Alternative]) -> list[Case]:
        """The request's prior and then its fit, as far as it has them. A fit is named for its source."""
        cases, shows_prior = [], self.shows_prior(alternatives)
        if shows_prior or self.request.fitted:
            own = self.request.build(self.model)
            cases += [self.case(own_name, "", own._replace(fit=None))] if shows_prior else []
            cases += [self.case(own.source.name, "", own)] if own.fit else []
        if len({case.name for case in cases}) < len(cases):
            raise Refusal("invalid_request", f"The fit is named {own_name!r}. Give the prior another name.", "name")
        return cases

    def cases(self, own_name: str, alternatives: Sequence[Alternative]) -> Iterator[Case]:
        yield from (own := self.own_cases(own_name, alternatives))
        names = [case.name for case in own]
        for place, alternative in enumerate(work.each(alternatives)):
            yield self.alternative(alternative, place, names)

    def alternative(self, stated: Alternative, place: int, names: list[str]) -> Case:
        """`names` are those that are taken, to which this adds its own."""
        with within(path := f"alternatives[{place}]"):
            package = PACKAGE_DEFAULTS[stated.default_of] if stated.default_of else None
            if (
                name := stated.name or (f"{package.title} default" if package else f"alternative {place + 1}")
            ) in names:
                raise Refusal("invalid_request", f"Another specification is named {name!r} too.", "name")
            names.append(name)
            given = [field for field in ("priors", "joint_prior", "default_of") if getattr(stated, field) is not None]
            if len(given) > 1 or not (given or stated.terms):
                message = "Give terms with their priors, or one of priors, joint_prior and default_of."
                raise Refusal("invalid_request", message, given[-1] if given else "")
            model, contrasts, notes = self._model_and_contrasts(stated)
            for field, count in (("priors", len(model.terms)), ("term_sds", len(model.columns))):
                if len(getattr(stated, field) or range(count)) != count:
                    raise Refusal(
                        "invalid_request",
                        f"Give {count}: one for each {'term' if field == 'priors' else 'coefficient'}, in order.",
                        field,
                    )
            own = self._replace(model=model, contrasts=contrasts)
            if stated.default_of:
                case = own.default(name, path, stated.default_of, stated.term_sds or [None] * len(model.columns))
            elif stated.priors:
                case = own.case(name, path, build_specification(model, stated.priors, None, "priors[{}]"))
            else:
                priors = [term.prior for term in stated.terms] if stated.terms else [None] * len(model.terms)
                case = own.case(name, path, build_specification(model, priors, stated.joint_prior))
        return case._replace(notes=[*notes, *case.notes])

    def _model_and_contrasts(self, stated: Alternative) -> tuple[Model, Contrasts, list[Finding]]:
        if stated.terms is None:
            return self.model, self.contrasts, []
        model = build_model(with_substances_of(stated.terms, self.request.terms), self.model.causes)
        if model.causes != self.model.causes:
            message = "These terms have causes, and the request's do not. List them in the request's causes."
            raise Refusal("invalid_request", message, "terms")
        with within("terms"):
            contrasts, unread = under_other_terms(self.contrasts, model)
        said = (f"These terms do not read that {term.feature.name} of {term.marker}" for term in unread)
        notes = [
            Finding("quantity_unread", "warning", "terms", f"{each}, so moving it changes nothing.") for each in said
        ]
        return model, contrasts, notes
