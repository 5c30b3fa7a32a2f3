"""A term's `basis` and its `over_time`."""

from itertools import pairwise
from typing import Annotated, Any

from pydantic import Field

from jmprior.core.errors import Refusal
from jmprior.core.terms.bases import KINDS, SHORT_NAMES, Basis
from jmprior.core.wording import number
from jmprior.schemas import limits
from jmprior.schemas.base import NOT_BOOLEAN, Number, OneOf, about
from jmprior.schemas.wire import Wire

_UNIT = "that of what transform gives; in over_time, the term's time_unit"
_TAKES = {"natural_spline": ("knots", "boundary"), "b_spline": ("knots", "boundary", "degree"), "linear": (), "log": ()}
_FEWEST_KNOTS = {"restricted_cubic": 3, "steps": 1}
# Closer than this share of the width, or of their own size, two breaks leave too few digits between them.
_CLOSEST, _CLOSEST_BY_SIZE = 1e-6, 1e-9
TIME_KINDS = tuple(KINDS)


class BasisSchema(Wire):
    """The columns of R's splines::ns, splines::bs or rms::rcs, or an indicator for each interval from a knot on."""

    kind: Annotated[str, OneOf(SHORT_NAMES), about("The kind of basis.")]
    knots: Annotated[
        list[Number] | None,
        about("Ascending. For a spline with a boundary, only the inner ones.", _UNIT, max_length=limits.KNOTS),
    ] = None
    boundary: Annotated[
        list[Number] | None, about("The two boundary knots of a natural_spline or a b_spline.", _UNIT, max_length=2)
    ] = None
    degree: Annotated[
        Annotated[int, Field(ge=1, le=limits.SPLINE_DEGREE), NOT_BOOLEAN] | None,
        about("A b_spline's degree; 3 if left out.", "none"),
    ] = None

    @property
    def has_breaks(self) -> bool:
        return self.knots is not None or self.boundary is not None

    def build(self) -> Basis:
        takes = _TAKES.get(self.kind, ("knots",))
        for name in ("knots", "boundary", "degree"):
            if getattr(self, name) is not None and name not in takes:
                raise Refusal("invalid_request", f"The kind {self.kind} takes no {name}.", name)
        if not takes:
            return Basis(self.kind)
        if self.knots is None:
            message = "Give the knots that the model was, or will be, fitted with. An empty list means no inner knots."
            raise Refusal("invalid_request", message, "knots", "attr(basis, 'knots') has those that df = chose.")
        if len(self.knots) < (fewest := _FEWEST_KNOTS.get(self.kind, 0)):
            raise Refusal("invalid_request", f"The kind {self.kind} needs {fewest} or more knots.", "knots")
        boundary = self.boundary or []
        if "boundary" in takes and not (len(boundary) == 2 and boundary[0] < boundary[1]):
            message = "Give the two boundary knots, the lower first."
            raise Refusal("invalid_request", message, "boundary", "attr(basis, 'Boundary.knots') has them.")
        basis = Basis(self.kind, tuple(self.knots), tuple(boundary), self.degree or 3)
        for place, knot in enumerate(self.knots):
            if place and knot <= self.knots[place - 1]:
                message = f"Knots must ascend, with none repeated, and this follows {number(self.knots[place - 1])}."
                raise Refusal("invalid_request", message, f"knots[{place}]")
            if boundary and not boundary[0] < knot < boundary[1]:
                message = f"This must lie inside the boundary, {number(boundary[0])} to {number(boundary[1])}."
                raise Refusal("invalid_request", message, f"knots[{place}]")
        width = basis.breaks[-1] - basis.breaks[0]
        least = max(_CLOSEST * width, _CLOSEST_BY_SIZE * max(map(abs, basis.breaks)), 1e-30)
        if width > 1e30 or any(upper - lower < least for lower, upper in pairwise(basis.breaks)):
            message = "Two knots are too close together, or too far apart, for their columns to be computed."
            raise Refusal("limit_exceeded", message, "knots")
        return basis


class OverTimeSchema(BasisSchema):
    """Functions of follow-up time: any basis, time itself (linear), or its natural log."""

    kind: Annotated[str, OneOf(TIME_KINDS), about("The kind of function.")]


def basis_fields(basis: Basis) -> dict[str, Any]:
    """The basis as a request would state it."""
    fields = {"knots": list(basis.knots), "boundary": list(basis.boundary), "degree": basis.degree}
    return {"kind": basis.name, **{name: fields[name] for name in _TAKES.get(basis.name, ("knots",))}}
