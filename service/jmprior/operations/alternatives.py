"""A request's alternatives, each built and set against the request's own contrasts. Several operations share this."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jmprior.analyses.implications import Case, implications
from jmprior.analyses.package_defaults import PACKAGE_DEFAULTS, Default, default_priors
from jmprior.analyses.updating.outcomes import Candidate
from jmprior.core import work
from jmprior.core.checks.hazard_ratios import PlausibleWidths
from jmprior.core.coefficients.priors import Prior
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts, under_other_terms
from jmprior.core.errors import Refusal, within
from jmprior.core.findings import Finding
from jmprior.core.terms.model import Model
from jmprior.core.wording import listed
from jmprior.render.export import package_factors
from jmprior.schemas.compare import Alternative, Change
from jmprior.schemas.fitted import FittedRequest
from jmprior.schemas.joint_priors import AnyJointPrior
from jmprior.schemas.terms import build_model, build_specification, with_joint_prior, with_substances_of


class Comparison(NamedTuple):
    """The model, the contrasts and the settings that the request's own prior and all its alternatives share."""

    request: FittedRequest
    model: Model
    contrasts: Contrasts
    coverages: list[float]
    # That of the data which a package would fit, where it was stated.
    time_unit: str | None
    widths: PlausibleWidths | None = None
    thresholds: Sequence[float] = ()
    # The request's own priors, once they are built. A report may have found them from studies or from beliefs.
    own: Specification | None = None

    def analyzed(self, candidate: Candidate) -> Case:
        name, path, specification, contrasts, notes, unknown = candidate
        with within(path):
            implied = implications(specification, contrasts, self.coverages, self.widths, self.thresholds)
        return Case(name, path, implied, notes, unknown)

    def case(self, name: str, specification: Specification) -> Case:
        """Of the request's own prior or fit."""
        return self.analyzed(Candidate(name, "", specification, self.contrasts))

    def shows_prior(self, alternatives: Sequence[Alternative]) -> bool:
        """Beside a fit or a package's default, the markers' terms may come without priors."""
        terms = self.request.terms
        markers = [term for term in terms if term.feature != "covariate"] or terms
        alone = not alternatives and self.request.fitted is None
        return bool(self.request.joint_prior or alone or any(term.prior for term in markers))

    def cases(self, own_name: str, alternatives: Sequence[Alternative]) -> Iterator[Case]:
        """The request's prior and its fit, as far as it has them, and then the alternatives."""
        shows_prior = self.shows_prior(alternatives)
        own = self.request.build(self.model) if shows_prior or self.request.fitted else None
        cases = [self.case(own_name, own._replace(fit=None))] if own and shows_prior else []
        cases += [self.case(own.source.name, own)] if own and own.fit else []
        if len(set(names := [case.name for case in cases])) < len(names):
            raise Refusal("invalid_request", f"The fit is named {own_name!r}. Give the prior another name.", "name")
        yield from cases
        for place, alternative in enumerate(work.each(alternatives)):
            yield self.analyzed(self._replace(own=own).candidate(alternative, place, names))

    def candidate(self, stated: Alternative, place: int, names: list[str], updating: bool = False) -> Candidate:
        """An alternative as it is built. `names` are those that are taken, to which this adds its own.

        For `updating`, a term may lack a prior, or have a default that is unknown.
        """
        with within(path := f"alternatives[{place}]"):
            if (name := stated.shown_name(place)) in names:
                raise Refusal("invalid_request", f"Another specification is named {name!r} too.", "name")
            names.append(name)
            _require_one_kind(stated)
            model, contrasts, notes = self._model_and_contrasts(stated)
            for field, count in (("priors", len(model.terms)), ("term_sds", len(model.columns))):
                if len(getattr(stated, field) or range(count)) != count:
                    each = "term, in order. To change only some, use changes" if field == "priors" else None
                    message = f"Give {count}: one for each {each or 'coefficient, in order'}."
                    raise Refusal("invalid_request", message, field)
            unknown: list[int] = []
            if stated.default_of:
                needed = contrasts._replace(differences=contrasts.differences[:0]) if updating else contrasts
                sds: Sequence[float | None] = stated.term_sds or [None] * len(model.columns)
                specification, unknown, more = self._default(stated.default_of, model, needed, sds)
                notes += more
            elif stated.changes:
                specification = self._changed(stated.changes, stated.joint_prior)
            elif stated.priors:
                specification = build_specification(model, stated.priors, None, "priors[{}]")
            else:
                priors = [term.prior for term in stated.terms] if stated.terms else [None] * len(model.terms)
                specification = build_specification(model, priors, stated.joint_prior, partial=updating)
        return Candidate(name, path, specification, contrasts, notes, unknown)

    def _default(self, package: str, model: Model, contrasts: Contrasts, sds: Sequence[float | None]) -> Default:
        try:
            factors = package_factors(package, model, self.time_unit)
        except Refusal as refusal:
            # The package has no default for terms that it cannot fit, and advice about other targets does not apply.
            raise Refusal(refusal.code, refusal.reason, "default_of") from None
        return default_priors(PACKAGE_DEFAULTS[package], model, contrasts, factors, sds)

    def _changed(self, changes: Sequence[Change], joint: AnyJointPrior | None) -> Specification:
        """The request's priors with these changes. `joint` takes the place of the request's joint prior."""
        changed: dict[int, Prior] = {}
        for place, change in enumerate(changes):
            with within(f"changes[{place}]"):
                with within("term"):
                    if (index := self.model.named(change.term)) in changed:
                        raise Refusal("invalid_request", f"{self.model.names[index]} is changed twice.")
                with within("prior"):
                    changed[index] = change.prior.build_whole(self.model, index)
        request, model = self.request, self.model
        own = self.own or build_specification(
            model, [term.prior for term in request.terms], request.joint_prior, partial=True
        )
        priors = [changed.get(index, prior) for index, prior in enumerate(own.priors)]
        if joint:
            return with_joint_prior(model, priors, joint)
        lacking = [name for name, prior in zip(model.names, priors, strict=True) if not prior]
        if lacking and not (own.joint or request.fitted):
            message = f"The request has no prior to keep for {listed(lacking)}. Give it one, there or here."
            raise Refusal("invalid_request", message, "changes")
        return own.with_priors(changed, partial=True)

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


def _require_one_kind(stated: Alternative) -> None:
    given = [field for field in ("priors", "joint_prior", "default_of") if getattr(stated, field) is not None]
    if stated.changes:
        if others := [field for field in ("terms", "priors", "default_of") if getattr(stated, field) is not None]:
            message = f"changes keeps the request's terms and their other priors, so it cannot go with {others[0]}."
            raise Refusal("invalid_request", message, others[0])
    elif len(given) > 1 or not (given or stated.terms):
        message = "Give terms with their priors, or one of changes, priors, joint_prior and default_of."
        raise Refusal("invalid_request", message, given[-1] if given else "")
    if stated.term_sds and not stated.default_of:
        raise Refusal("invalid_request", "term_sds scale a package's default, so they need default_of.", "term_sds")
