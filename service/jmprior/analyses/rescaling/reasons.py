"""Why a new term is not the old one, in words that say what to change."""

import math

from jmprior.analyses.rescaling.knots import has_bases_of, kinds_agree, with_bases_of
from jmprior.core.errors import Refusal
from jmprior.core.terms.relations import feature_change
from jmprior.core.terms.term import Term
from jmprior.core.terms.transforms import Log, Square, Standardize


def require_within_reach(old: Term, new: Term) -> None:
    """Refuses the bases for which the algebra's failure does not show that the model is another."""
    if not (old.basis and new.basis) or old.quantity != new.quantity or old.cause != new.cause:
        return
    if old.basis.stepped and new.basis.stepped:
        with_bases_of(old, new, {"basis": None})  # Refuses steps that no linear change converts.
    if not (old.times or new.times or old.over_time) and has_bases_of(old, new):
        raise Refusal(
            "accuracy_not_reached",
            "Rounding hides whether this basis is the old one. If you typed its knots, leave them out. Otherwise some "
            "are very close together, or all but 0: keep the old terms, and state the contrasts in the new unit.",
        )


def drifting_area(old: list[Term], new: list[Term]) -> str | None:
    """The reason, if it is that a unit with another zero on the modeled scale adds a multiple of time to an area."""
    for before, after in zip(old, new, strict=False):
        change = feature_change(before, after) if before.quantity == after.quantity else None
        if change and math.isnan(change.offset) and (len(old) > 1 or not before.linear):
            return "The area gains an amount that grows with time. The baseline absorbs that only in a linear term."
    return None


def why_not_equivalent(old: Term, new: Term) -> str:
    if old.marker.casefold() != new.marker.casefold():
        return "It reads another marker. Describe the same terms, in the same order."
    if {old.feature.name, new.feature.name} == {"area", "average"}:
        return "An integral is a running mean times the time elapsed, which changes during follow-up."
    if old.quantity[1:] != new.quantity[1:]:
        return "Its feature, lag or window differs. A lag and a window are in the term's own time_unit."
    if not has_bases_of(old, new):
        pairs = ((old.basis, new.basis), (old.over_time, new.over_time))
        if all(kinds_agree(a, b) if a and b else a == b for a, b in pairs):
            return "Its basis spans other curves. Leave the knots out, and they are converted exactly."
        return "Its basis spans other curves. Keep the old one's kind and degree."
    if old.cause != new.cause:
        return "It is in another cause's hazard."
    if old.in_log_time and old.time_unit != new.time_unit:
        return "Another unit under log time adds a multiple of the constant part, which must be a term too."
    if old.times or new.times or (old.basis and old.over_time):
        return (
            "Recentering a factor of an interaction, or giving it another basis, adds a multiple of the other factor, "
            "which must be a term too."
        )
    if old.over_time and new.over_time and old.over_time.name != new.over_time.name:
        return "Another basis of time adds a multiple of the constant part, which must be a term too."
    old_steps, new_steps = (
        [type(step) for step in term.onto_scale + term.transform if type(step) is not Standardize]
        for term in (old, new)
    )
    if old_steps == new_steps and Log in old_steps:
        return "A constant added before a log, or a unit with another zero, changes the shape of the link."
    if old_steps == new_steps and Square in old_steps:
        return "Moving the center of a square adds a linear term. Put a linear term in both descriptions."
    return "The two links differ by more than a factor and a constant, as far as algebra can show."
