"""Code that fits a covering prior where a package cannot take the stated one, and then reweights the draws to it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from jmprior.analyses.covering.single import HELD_MASS, largest_ratio
from jmprior.analyses.covering.whole import Choice, Cover, Group, cover
from jmprior.core.coefficients.specification import Specification
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.wording import listed, number
from jmprior.render.export.columns import Menu, Offer, Package, PackageColumns, PackagePriors
from jmprior.render.export.layout import Script, caveat
from jmprior.render.export.named import named_components
from jmprior.render.export.r import data_lines
from jmprior.render.export.text import comment, comments
from jmprior.schemas.compare import Alternative
from jmprior.schemas.contrasts import ContrastRow, build_contrasts, usual_contrasts
from jmprior.schemas.export import PendingFit, PendingUpdate
from jmprior.schemas.terms import TermsRequest, as_request

# Above this ratio, a run of the usual length may not leave the effective draws that update asks for.
_COSTLY = 20


class Covered(NamedTuple):
    """`script` fits `cover` and ends with the call of `update`. Its findings say so."""

    script: Script
    cover: Cover
    fitted: TermsRequest
    update: PendingUpdate


def cover_for(package: Package, columns: PackageColumns, stated: Specification) -> Cover | None:
    """None where no prior is at fault. Refuses priors that reweighting cannot reach."""
    # With more columns than the model, the package's coefficients are tied to each other under any prior.
    if len(columns.all) != len(stated.model.columns):
        return None
    groups = [_group(menu, columns, stated) for menu in package.menus(columns) if menu.columns]
    found = cover(stated, groups, columns.matrix, columns.mixed)
    return found if found.bounds else None


def _group(menu: Menu, columns: PackageColumns, stated: Specification) -> Group:
    rows = [column.position for column in menu.columns]
    sources = np.flatnonzero(columns.matrix[rows].any(axis=0)).tolist()
    owners = [stated.model.columns[source].owner for source in sources]
    factors = {column.source: column.factor for column in menu.columns}
    priors = [named_components(stated.prior.marginal(each).moved(0.0, factors.get(each) or 1.0)) for each in sources]

    def choice(offer: Offer) -> Choice:
        refused = {
            owner
            for owner, (first, *others) in zip(owners, priors, strict=True)
            if others or not offer.takes(first) or (offer.alike and not first.same_as(priors[0][0]))
        }
        return Choice(() if offer.alike and refused else {*owners} - refused, offer.covers, offer.truncation)

    shared = all(offer.alike for offer in menu.offers)
    return Group(rows, sorted({*owners}), list(map(choice, menu.offers)), menu.correlated, shared)


def covered_script(
    package: Package,
    columns: PackageColumns,
    stated: Specification,
    request: TermsRequest,
    contrasts: Sequence[ContrastRow] | None,
) -> Covered | None:
    """For a prior that the package refuses. None where no cover would help."""
    if (found := cover_for(package, columns, stated)) is None:
        return None
    texts = stated.prior_texts()
    covered = {column: texts[column] for column in found.bounds}
    script = package.write(PackagePriors(columns, found.specification, covered))
    same_joint = not found.bounds.keys() & {*stated.joint_columns, *found.specification.joint_columns}
    fitted = as_request(request.terms, found.specification, request.joint_prior if same_joint else None)
    wanted = as_request(request.terms, stated, request.joint_prior)
    if wanted.joint_prior:
        alternative = Alternative(name="stated", terms=wanted.terms, joint_prior=wanted.joint_prior)
    else:
        alternative = Alternative(name="stated", priors=[term.prior for term in wanted.terms if term.prior])
    rows = list(contrasts or usual_contrasts(stated.model))
    build_contrasts(stated.model, rows)  # So that a faulty row is refused before the fit, not after it.
    update: PendingUpdate = {
        "name": "cover",
        "terms": fitted.terms,
        "joint_prior": fitted.joint_prior,
        "causes": fitted.causes,
        "alternatives": [alternative],
        "contrasts": rows,
        "fitted": _pending_fit(script),
    }
    findings = [*_findings(found, stated), *map(caveat, package.caveats)]
    lines = [
        *(line for finding in findings for line in [*comment(f"Caution: {finding.message}"), "#"]),
        *script.lines,
        "",
        *comments(["The draws above are under the cover. This reweights them to the stated prior."]),
        *package.draws(any(term.covariate and not term.times for term in stated.model.terms)),
        *data_lines("request <- ", _plain(update)),
        'request$fitted$draws <- draws[c(unlist(request$fitted$columns), ".chain")]',
        "reweighted <- do.call(jmprior::jm_update, request)",
        'print(subset(reweighted$hazard_ratios, specification == "stated"))',
    ]
    return Covered(script._replace(lines=lines, findings=[*findings, *script.findings]), found, fitted, update)


def _pending_fit(script: Script) -> PendingFit:
    """The draws are sent as the package reports them, so the request itself takes them back to the terms' units."""
    assert script.matrix is not None
    order = np.argsort(np.abs(script.matrix).argmax(axis=1), kind="stable")
    try:
        inverse = np.linalg.inv(script.matrix[order]) + 0.0
    except np.linalg.LinAlgError:
        raise Refusal("not_expressible", "These terms are linearly dependent. Leave one out.", "terms") from None
    plain = np.array_equal(inverse, np.eye(len(order)))
    return {"columns": [script.rows[row]["parameter"] for row in order], "matrix": None if plain else inverse.tolist()}


def _plain(value: Any) -> Any:
    """As JSON values, without the fields that are left at their defaults."""
    if isinstance(value, list):
        return list(map(_plain, value))
    if hasattr(value, "model_dump"):
        return _plain(value.model_dump())
    if isinstance(value, dict):
        defaults = {"transform": [], "modeled_as": "identity", "modeled_shift": 0}
        return {key: _plain(own) for key, own in value.items() if own is not None and own != defaults.get(key)}
    return value


def _findings(found: Cover, stated: Specification) -> Iterator[Finding]:
    columns, ratio = stated.model.columns, largest_ratio(found.log_ratio)
    yield Finding(
        "prior_covered",
        "warning",
        "cover",
        f"The fit is NOT under the stated prior of {listed(columns[column].name for column in found.bounds)}, but "
        "under a cover for it. Report nothing from the fit itself: its summaries and predictions are the cover's. "
        "Reweight its draws with update, and read the rows of the specification named stated. That costs effective "
        "draws, most of all where the data conflict with the prior, so run longer chains than usual.",
    )
    if ratio > _COSTLY:
        yield Finding(
            "cover_limited",
            "warning",
            "cover",
            f"The stated prior is up to {ratio:,.3g} times as dense as the cover, so where the data say little, as few "
            f"as one draw in {ratio:,.3g} may count. Run long chains. If update finds too few effective draws, use "
            "the target stan.",
        )
    limited: dict[str, list[int]] = {}
    for column, bound in found.bounds.items():
        if not bound.everywhere:
            limited.setdefault(stated.prior_path(column), []).append(column)
    for path, own in limited.items():
        bound, names = found.bounds[own[0]], listed(columns[column].name for column in own)
        if path == "joint_prior" and len(stated.joint_columns) > 1:
            where = f"within the central ellipsoid that holds {HELD_MASS:.0%} of their prior"
        else:
            where = f"from {bound.lower:.4g} to {bound.upper:.4g}"
            where += "".join(f", and not next to {number(pole)}, where the density is infinite" for pole in bound.poles)
        yield Finding(
            "cover_limited",
            "warning",
            path,
            f"The cover of {names} bounds the weights only {where}. If the posterior reaches beyond that, reweighting "
            "can fail. update checks for it, and then gives refit_needed in place of figures.",
        )
