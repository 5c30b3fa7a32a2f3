"""The request as JSON that is short to read, and that gives the same report when it is posted again."""

import hashlib
import json
from typing import Any

from jmprior.core.coefficients.fits import Draws
from jmprior.schemas.fitted import fitted_fields
from jmprior.schemas.report import ReportRequest

_WIDTH = 104
# These have defaults in their own schemas, but are what picks the schema.
_TAGS = ("family", "kind")
# Draws times coefficients: about 2 MB at full precision, which a browser opens and a mail server passes.
MOST_SAVED_DRAWS = 100_000


def request_fields(request: ReportRequest, draws: Draws | None) -> dict[str, Any]:
    """Without the fields that have their default, and without subjects' values unless they were asked for."""
    private = set() if request.include_values else {"values"}
    private |= {"fitted"} if draws else set()
    fields = _with_tags(request.model_dump(exclude=private, exclude_defaults=True), request.model_dump(exclude=private))
    fields |= {each.path: {} for each in request.sent_empty()}  # The report has a note on each.
    if draws:
        fields["fitted"] = _saved(draws)
    return {
        key: fields[key] for key in sorted(fields, key=lambda key: key in ("rationale", "values")) if fields[key] != ""
    }


def _saved(draws: Draws) -> dict[str, Any]:
    """Only the columns that were read. Too many are left out whole: thinned or rounded, they give other numbers.

    Their names stay, so that the request is refused until the draws are put back.
    """
    fields: dict[str, Any] = {"columns": (whole := fitted_fields(draws)).columns}
    if draws.values.size <= MOST_SAVED_DRAWS:
        # As tuples, which `as_json` keeps on one line each.
        fields["draws"] = {name: tuple(column.tolist()) for name, column in whole.draws.items()}
    return fields


def checksum(draws: Draws) -> str:
    return hashlib.sha256(draws.pooled.astype("<f8").tobytes()).hexdigest()


def _with_tags(lean: Any, full: Any) -> Any:
    if isinstance(lean, list):
        return [_with_tags(*pair) for pair in zip(lean, full, strict=True)]
    if isinstance(lean, dict) and lean != full:
        kept = {key: _with_tags(lean.get(key, own), own) for key, own in full.items() if key in lean or key in _TAGS}
        # An empty object would be read as an absent one, so it keeps one field: the first that is not null.
        return kept or dict([max(full.items(), key=lambda item: item[1] is not None)])
    return lean


def as_json(value: Any, indent: int = 0, taken: int = 0) -> str:
    """Whatever fits on a line stays on one."""
    # A list of rows is not tried on one line: that would write a long table twice.
    rows = isinstance(value, list) and len(value) > _WIDTH
    if not rows:
        line = json.dumps(value, ensure_ascii=False)
        if not line.isprintable():
            line = "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in line)
        if not isinstance(value, dict | list) or indent + taken + len(line) <= _WIDTH:
            return line
    inner = indent + 2
    if isinstance(value, dict):
        items = [f"{as_json(key)}: {as_json(item, inner, len(key) + 4)}" for key, item in value.items()]
    else:
        items = [as_json(item, inner) for item in value]
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    return f"{opening}\n{' ' * inner}" + f",\n{' ' * inner}".join(items) + f"\n{' ' * indent}{closing}"
