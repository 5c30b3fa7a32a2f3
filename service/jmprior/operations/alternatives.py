"""The specifications of a comparison, each built and set against the same contrasts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jmprior.core.addresses import MODELED, Address
from jmprior.core.contrasts import Contrasts, RowGroup, in_table, read_contrasts
from jmprior.core.errors import Refusal, within
from jmprior.core.findings import Finding
from jmprior.core.model import Model
from jmprior.core.package_defaults import PACKAGE_DEFAULTS
from jmprior.core.readings import Reading
from jmprior.core.units import DAYS_PER
from jmprior.core.wording import counted
from jmprior.render.export import TARGETS
from jmprior.render.export.columns import Columns
from jmprior.render.export.study import Study
from jmprior.schemas.compare import Alternative, CompareRequest
from jmprior.schemas.contrasts import build_contrasts, row_groups
from jmprior.schemas.priors import NormalPrior
from jmprior.schemas.terms import Built, Specification, Term, build_model


class Compared(NamedTuple):
    name: str
    # Where the request holds it; empty for the request's own specification.
    path: str
    specification: Specification
    built: Built
    contrasts: Contrasts
    findings: list[Finding]


def compared(request: CompareRequest) -> Iterator[Compared]:
    model = build_model(request.terms)
    contrasts = build_contrasts(model, request.contrasts)
    names = []
    # Beside a package's default, the markers' terms may come without priors, and are then only described.
    markers = [term for term in request.terms if term.feature != "covariate"] or request.terms
    if request.joint_prior or not request.alternatives or any(term.prior for term in markers):
        names.append(request.name)
        yield Compared(request.name, "", request, request.build(), contrasts, [])
    readings = [
        (group, Reading(model, group.address, group.numbers))
        for group in row_groups(request.contrasts, set().union(*request.contrasts))
    ]
    for place, alternative in enumerate(request.alternatives):
        with within(path := f"alternatives[{place}]"):
            default = f"{PACKAGE_DEFAULTS[alternative.default_of].title} default" if alternative.default_of else None
            if (name := alternative.name or default or f"alternative {place + 1}") in names:
                raise Refusal("invalid_request", f"Another specification is named {name!r} too.", "name")
            names.append(name)
            specification = _specification(request.terms, alternative)
            try:
                built = specification.build()
            except Refusal as refusal:
                if alternative.priors:
                    refusal.path = refusal.path.replace("terms[", "priors[").replace("].prior", "]", 1)
                raise
            own, found = (
                (contrasts, [])
                if alternative.terms is None
                else _same_contrasts(built.model, request, readings, contrasts)
            )
        yield Compared(name, path, specification, built, own, found)


def _specification(stated: list[Term], alternative: Alternative) -> Specification:
    given = [field for field in ("priors", "joint_prior", "default_of") if getattr(alternative, field) is not None]
    if len(given) > 1 or not (given or alternative.terms):
        raise Refusal("invalid_request", "Give terms with their priors, or one of priors, joint_prior and default_of.")
    namesakes = {term.marker.casefold(): term for term in stated}
    terms = [
        term.with_substance_of(namesakes.get(term.marker.casefold(), term)) for term in alternative.terms or stated
    ]
    for field in ("priors", "term_sds"):
        if (values := getattr(alternative, field)) is not None and len(values) != len(terms):
            raise Refusal("invalid_request", f"Give one for each term, in order: {counted(len(terms), 'term')}.", field)
    if alternative.default_of:
        return _package_default(terms, alternative.default_of, alternative.term_sds)
    if alternative.priors or alternative.terms is None:
        terms = _with_priors(terms, alternative.priors or [None] * len(terms))
    return Specification.model_construct(terms=terms, joint_prior=alternative.joint_prior)


def _with_priors(terms: Sequence[Term], priors: Sequence[object]) -> list[Term]:
    return [term.model_copy(update={"prior": prior}) for term, prior in zip(terms, priors, strict=True)]


def _centered(sd: float) -> NormalPrior:
    return NormalPrior.model_construct(mean=0.0, sd=sd)


def _study(terms: list[Term]) -> Study:
    return Study(*Specification.model_construct(terms=terms, joint_prior=None).build(), [""] * len(terms), None)


def _package_default(terms: list[Term], package: str, term_sds: list[float] | None) -> Specification:
    """Covariates keep their priors: a package treats them apart from the association."""
    default = PACKAGE_DEFAULTS[package]

    def with_sds(sds: Sequence[float]) -> list[Term]:
        pairs = zip(terms, sds, strict=True)
        return _with_priors(terms, [term.prior if term.feature == "covariate" else _centered(sd) for term, sd in pairs])

    sds = [1.0] * len(terms)
    unit = _study(with_sds(sds))
    for column in Columns(unit, default.title).all:
        index, feature = column.term, terms[column.term].feature
        if column.factor is None:
            message = (
                f"{default.title} puts its default on uncentered, distinct terms. Give the alternative such terms."
            )
            raise Refusal("not_expressible", message, "default_of")
        if feature == "covariate":
            continue
        if default.per_term_sd:
            with within("term_sds"):
                sds[index] = default.sd / (term_sds[index] if term_sds else unit.model.term_sd(index))
        else:
            random_effect = default.random_effect_sd if feature.startswith("random_") else None
            sds[index] = (random_effect or default.sd) / abs(column.factor)
    # A package has a default only for terms that it can fit, which is what writing its code checks.
    own, partners = with_sds(sds), {term.times for term in terms}
    fitted = [
        term.model_copy(update={"prior": _centered(1.0)}) if term.feature == "covariate" else term
        for term, name in zip(own, unit.model.names, strict=True)
        if term.feature != "covariate" or name in partners
    ]
    TARGETS[package].write(_study(fitted))
    return Specification.model_construct(terms=own, joint_prior=None)


def _same_contrasts(
    model: Model, request: CompareRequest, readings: Sequence[tuple[RowGroup, Reading]], stated: Contrasts
) -> tuple[Contrasts, list[Finding]]:
    """The request's contrasts under other terms. A row's units are settled by the request's own terms first."""
    groups, found = [], []
    for group, reading in readings:
        home, unit, time_unit, numbers = reading.portable()
        quantity = home.quantity._replace(marker=home.marker.casefold())
        others = [term for term in model.terms if term.quantity._replace(marker=term.marker.casefold()) == quantity]
        if not others:
            message = (
                f"These terms do not read that {home.feature.name} of {home.marker}, so moving it changes nothing."
            )
            found.append(Finding("quantity_unread", "warning", "terms", message))
            continue
        if unit == MODELED and any(term.modeled_scale != home.modeled_scale for term in others):
            message = f"A contrast is in {home.modeled_unit}, which these terms do not share. Use levels or a ratio."
            raise Refusal("ambiguous_unit", message, "terms")
        time_unit = time_unit or others[0].time_unit
        lag, window = (span and span / DAYS_PER[time_unit or "day"] for span in quantity[2:])
        groups.append(
            RowGroup(group.rows, Address(home.marker, home.feature.name, lag, window, unit, time_unit), numbers)
        )
    if not groups:
        raise Refusal(
            "invalid_request", "These terms read nothing that the contrasts move. Check their markers.", "terms"
        )
    labels = [row.get("label") for row in request.contrasts]
    try:
        own = read_contrasts(model, groups, labels, in_table("contrasts"), internal=True)
    except Refusal as refusal:
        raise Refusal(refusal.code, f"Under these terms, {refusal}", "terms") from None
    return own._replace(labels=stated.labels), found
