"""A fitter's column names as terms, ready to post with the fit's draws or estimates.

Names are parsed and never evaluated. One that cannot be read for certain is refused, with what would settle it.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from pydantic import ValidationError

from jmprior.analyses.importing.assembly import reading
from jmprior.analyses.importing.sources import SOURCES, Imported, import_columns
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.terms.model import Model
from jmprior.core.wording import listed
from jmprior.operations import tables
from jmprior.schemas import limits
from jmprior.schemas.importing import ImportRequest, ImportResponse, term_fields
from jmprior.schemas.terms import Term, build_model


def import_fit(request: ImportRequest) -> ImportResponse:
    imported = import_columns(SOURCES[request.source], request.columns, request.build())
    terms, model = _as_posted(imported, request.columns)
    columns = [column for own in imported.terms for column in own.columns]
    return {
        "terms": [term.model_copy(update={"name": name}) for term, name in zip(terms, model.names, strict=True)],
        "columns": columns,
        "causes": model.causes or None,
        "imported": [
            {
                "column": column,
                "name": own.name,
                "cause": own.term.cause,
                "formula": model.formula(place),
                "unit": model.coefficient_unit(place),
            }
            for place, (column, own) in enumerate(zip(columns, model.columns, strict=True))
        ],
        "passed_over": [{"column": column, "reason": reason} for column, reason in imported.passed_over.items()],
        "findings": tables.finding_rows(
            [*_findings(imported, model, columns, request.columns), *_near_misses(request, model)]
        ),
    }


def _as_posted(imported: Imported, columns: Sequence[str]) -> tuple[list[Term], Model]:
    """The terms, held to every check that they will meet when posted. A refusal speaks of columns, not of terms."""
    if len(imported.terms) > limits.TERMS:
        message = f"The limit is {limits.TERMS} terms, and these columns make {len(imported.terms)}."
        raise Refusal("limit_exceeded", message, "columns")
    terms = []
    for own in imported.terms:
        with reading(own.origin, columns):
            try:
                terms.append(Term.model_validate(term_fields(own.term)))
            except ValidationError as error:
                first = error.errors()[0]
                raise Refusal("invalid_request", f"As a term's {first['loc'][0]}: {first['msg']}.") from None
    try:
        return terms, build_model(terms, imported.causes)
    except Refusal as refusal:
        place = re.compile(r"terms\[(\d+)\]")
        if not (own_place := place.match(refusal.path)):
            raise
        origins = {str(index): own.origin for index, own in enumerate(imported.terms)}
        with reading(origins[own_place[1]], columns):
            # Its advice is for someone who writes terms.
            message = place.sub(lambda found: repr(origins.get(found[1], found[0])), refusal.reason)
            raise Refusal(refusal.code, message) from None


def _findings(
    imported: Imported, model: Model, columns: Sequence[str | None], sent: Sequence[str]
) -> Iterator[Finding]:
    if list(filter(None, columns)) != [column for column in sent if column not in imported.passed_over]:
        message = "The coefficients' order is not that of the request. Order estimates as the answer's columns are."
        yield Finding("package_caveat", "warning", "columns", message)
    yield from (Finding("package_caveat", "info", "columns", caveat) for caveat in imported.caveats)
    if absent := [own.name for own, column in zip(model.columns, columns, strict=True) if column is None]:
        message = f"The terms need {listed(absent)}, which the fit lacks. A coefficient whose column is null is 0."
        yield Finding("package_caveat", "info", "columns", message)


def _near_misses(request: ImportRequest, model: Model) -> Iterator[Finding]:
    """A fact may be about a variable that no column has. But one that nearly names a covariate was meant for it."""
    names = {f"units[{place}].marker": row.marker for place, row in enumerate(request.units or ())}
    names |= {f"spreads[{place}].column": row.column for place, row in enumerate(request.spreads or ())}
    names |= {field: name for field in ("time_variable", "cause_variable") if (name := getattr(request, field))}
    known = {*names.values()}
    covariates = {term.marker.casefold(): term.marker for term in model.terms if term.covariate}
    covariates = {folded: marker for folded, marker in covariates.items() if marker not in known}
    if not (names and covariates):  # A Stan fit can have 100,000 columns, which need not be searched then.
        return
    used: set[str | None] = {*request.columns, *(term.marker for term in model.terms)}
    used |= {word for column in request.columns for word in re.findall(r"[\w.]+", column)}
    used |= {request.cause_variable} if any(term.cause for term in model.terms) else set()
    for path, name in names.items():
        if name in used:
            continue
        near = get_close_matches(name.casefold(), covariates, 1, 0.85)
        # A cause's column is its variable's name and then its level.
        near += [each for each in covariates if path == "cause_variable" and each.startswith(name.casefold())]
        if near:
            message = (
                f"No column has {name!r}, so {covariates[near[0]]} is read as a plain covariate without this fact."
            )
            yield Finding("package_caveat", "warning", path, f"{message} Check the spelling and the letter case.")
