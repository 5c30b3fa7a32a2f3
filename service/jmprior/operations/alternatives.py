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


def shows_prior(request: FittedRequest, alternatives: Sequence[Alternative]) -> bool:
    """Beside a fit or a package's default, the markers' terms may come without priors."""
    markers = [term for term in request.terms if term.feature != "covariate"] or request.terms
    alone = not alternatives and request.fitted is None
    return bool(request.joint_prior or alone or any(term.prior for term in markers))


def own_specification(request: FittedRequest, model: Model, alternatives: Sequence[Alternative]) -> Specification:
    """Where only the alternatives are shown, it has what priors there are, for `changes` to keep."""
    if request.fitted or shows_prior(request, alternatives):
        return request.build(model)
    return build_specification(model, [term.prior for term in request.terms], None, partial=True)


class Comparison(NamedTuple):
    """The request's own specification, and the contrasts and settings that it shares with all its alternatives."""

    request: FittedRequest
    # With the fit, if there is one. A report may have found its priors from studies or from beliefs.
    own: Specification
    contrasts: Contrasts
    coverages: list[float]
    # That of the data which a package would fit, where it was stated.
    time_unit: str | None
    widths: PlausibleWidths | None = None
    thresholds: Sequence[float] = ()

    @property
    def model(self) -> Model:
        return self.own.model

    def analyzed(self, candidate: Candidate) -> Case:
        name, path, specification, contrasts, notes, unknown = candidate
        with within(path):
            implied = implications(specification, contrasts, self.coverages, self.widths, self.thresholds)
        return Case(name, path, implied, notes, unknown)

    def case(self, name: str, specification: Specification) -> Case:
        """Of the request's own prior or fit."""
        return self.analyzed(Candidate(name, "", specification, self.contrasts))

    def cases(self, own_name: str, alternatives: Sequence[Alternative]) -> Iterator[Case]:
        """The request's prior and its fit, as far as it has them, and then the alternatives."""
        own = self.own
        cases = [self.case(own_name, own._replace(fit=None))] if shows_prior(self.request, alternatives) else []
        cases += [self.case(own.source.name, own)] if own.fit else []
        if len(set(names := [case.name for case in cases])) < len(names):
            raise Refusal("invalid_request", f"The fit is named {own_name!r}. Give the prior another name.", "name")
        yield from cases
        for place, alternative in enumerate(work.each(alternatives)):
            yield self.analyzed(self.candidate(alternative, place, names))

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
                sds: Sequence[float | None] = stated.term_sds or [None] * len(model.columns)
                specification, unknown, more = self._default(stated.default_of, model, contrasts, sds, updating)
                notes += more
            elif stated.changes:
                specification = self._changed(stated.changes, stated.joint_prior)
            elif stated.priors:
                specification = build_specification(model, stated.priors, None, "priors[{}]")
            else:
                priors = [term.prior for term in stated.terms] if stated.terms else [None] * len(model.terms)
                specification = build_specification(model, priors, stated.joint_prior, partial=updating)
        return Candidate(name, path, specification, contrasts, notes, unknown)

    def default(self, package: str, sds: Sequence[float | None], updating: bool = False) -> Candidate:
        """A package's default for the request's own terms, where no alternative asks for it."""
        specification, unknown, notes = self._default(package, self.model, self.contrasts, sds, updating)
        return Candidate(PACKAGE_DEFAULTS[package].name, "alternatives", specification, self.contrasts, notes, unknown)

    def _default(
        self, package: str, model: Model, contrasts: Contrasts, sds: Sequence[float | None], updating: bool
    ) -> Default:
        try:
            factors = package_factors(package, model, self.time_unit)
        except Refusal as refusal:
            # The package has no default for terms that it cannot fit, and advice about other targets does not apply.
            raise Refusal(refusal.code, refusal.reason, "default_of") from None
        needed = contrasts._replace(differences=contrasts.differences[:0]) if updating else contrasts
        found = default_priors(PACKAGE_DEFAULTS[package], model, needed, factors, sds)
        if not (updating and self.own.source.sampled):
            return found
        # A covariate whose prior is not stated stays as it was fitted, which is most often that default.
        unstated = set(range(len(self.model.columns))) - set(self.own.stated_columns)
        covariates = {column for column in unstated if not self.model.is_latent(column)}
        return found._replace(unknown=sorted({*found.unknown, *covariates}))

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
        request, model, own = self.request, self.model, self.own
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
