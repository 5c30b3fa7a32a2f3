"""A target's code for the stated prior or, on request, for a cover of it. export and the report share this."""

from collections.abc import Sequence

from jmprior.core import work
from jmprior.core.coefficients.specification import Specification
from jmprior.core.errors import Refusal
from jmprior.render.export import script_for
from jmprior.render.export.covers import Covered, cover_for, covered_script
from jmprior.render.export.layout import Script
from jmprior.schemas.contrasts import ContrastRow
from jmprior.schemas.export import DataSettings, ExportRequest
from jmprior.schemas.report import ReportRequest

_OFFER = " Or send cover: true, to fit a prior that this package takes and reweight the draws to the stated one."
# A refusal must be quick. Where trying the cover would take more than this, it is offered untried.
_WORK_FOR_AN_OFFER = 10_000_000


def script_or_cover(
    target: str, request: ExportRequest | ReportRequest, stated: Specification, contrasts: Sequence[ContrastRow] | None
) -> tuple[Script, Covered | None]:
    """`contrasts` are those that the reweighting is to report."""
    try:
        return script_for(target, stated, request), None
    except Refusal as refusal:
        if refusal.code != "not_expressible":
            raise
        if not request.cover:
            refusal.message += _OFFER * _cover_would_help(target, request, stated)
        elif covered := covered_script(target, request, stated, request, contrasts):
            return covered.script, covered
        raise


def _cover_would_help(target: str, data: DataSettings, stated: Specification) -> bool:
    with work.Budget(_WORK_FOR_AN_OFFER):
        try:
            cover = cover_for(target, stated, data)
            return bool(cover and script_for(target, cover.specification, data))
        except Refusal:
            return False
        except work.OverBudget:
            return True
