"""A target's code for the stated prior or, on request, for a cover of it. export and the report share this."""

from collections.abc import Sequence

from jmprior.core import work
from jmprior.core.coefficients.specification import Specification
from jmprior.core.errors import Refusal
from jmprior.render.export import TARGETS
from jmprior.render.export.columns import Package, PackageColumns, PackagePriors
from jmprior.render.export.covers import Covered, cover_for, covered_script
from jmprior.render.export.layout import Layout, Script
from jmprior.schemas.contrasts import ContrastRow
from jmprior.schemas.export import ExportRequest
from jmprior.schemas.report import ReportRequest

_OFFER = " Or send cover: true, to fit a prior that this package takes and reweight the draws to the stated one."
# A refusal must be quick. Where trying the cover would take more than this, it is offered untried.
_WORK_FOR_AN_OFFER = 10_000_000


def script_or_cover(
    name: str, request: ExportRequest | ReportRequest, stated: Specification, contrasts: Sequence[ContrastRow] | None
) -> tuple[Script, Covered | None]:
    """`contrasts` are those that the reweighting is to report."""
    target, layout = TARGETS[name], Layout(stated.model, request.time_unit, request.glmms or [])
    if not isinstance(target, Package):
        return target.write(layout, stated), None
    columns = target.plan(layout)
    try:
        return target.write(PackagePriors(columns, stated, {})), None
    except Refusal as refusal:
        if refusal.code != "not_expressible":
            raise
        if request.cover and (covered := covered_script(target, columns, stated, request, contrasts)):
            return covered.script, covered
        if not request.cover and _cover_would_help(target, columns, stated):
            refusal.message += _OFFER
        raise


def _cover_would_help(package: Package, columns: PackageColumns, stated: Specification) -> bool:
    with work.Budget(_WORK_FOR_AN_OFFER):
        try:
            cover = cover_for(package, columns, stated)
            return bool(cover and package.write(PackagePriors(columns, cover.specification, {})))
        except Refusal:
            return False
        except work.OverBudget:
            return True
