"""POST /v1/figures with the request of another operation, whose answer is then drawn."""

from typing import Annotated, Any

from pydantic import RootModel, StrictBool, ValidatorFunctionWrapHandler, model_validator

from jmprior.core.wording import listed, number
from jmprior.schemas.answers import PROBABILITY
from jmprior.schemas.arms import ArmsRequest
from jmprior.schemas.base import Level, OneOf, about
from jmprior.schemas.design import DesignRequest
from jmprior.schemas.elicit import ElicitRequest
from jmprior.schemas.figures import FIGURES, FiguresRequest, IntervalLevel, Sheet
from jmprior.schemas.hazard_ratios import Levels, SomeContrasts
from jmprior.schemas.synthesize import SynthesizeRequest
from jmprior.schemas.update import UpdateRequest
from jmprior.schemas.wire import Wire, advice_for, fixed_name, refuse, unboxed

_OF_A_PRIOR = ("density", "forest")
_OF_UPDATE = ("posterior_forest", "posterior_density", "tipping")
_OF_DESIGN = ("power", "success")
_OF_ARMS = ("power", "survival")


class SynthesizeFigure(Sheet, SynthesizeRequest):
    """A request to synthesize, and which figure to draw of its answer."""

    figure: Annotated[str, OneOf(_OF_A_PRIOR), about("The studies' forest, or the density of the resulting prior.")]


class ElicitFigure(Sheet, ElicitRequest):
    """A request to elicit, and which figure to draw of the prior, or of each expert's and their pool."""

    figure: Annotated[str, OneOf(_OF_A_PRIOR), about("Which figure.")]
    contrasts: Annotated[SomeContrasts, about("The contrasts that the statements are about, and that are drawn.")]
    level: IntervalLevel = 0.95


class _OneLevel(Wire):
    """An answer can have several levels, and a figure has one."""

    levels: Levels
    level: Annotated[Level | None, about("The level that is drawn. By default the first of levels.", PROBABILITY)] = (
        None
    )

    @property
    def drawn_level(self) -> float:
        return self.level or self.levels[0]

    @property
    def other_levels(self) -> list[str]:
        """A note for the figure, where levels were asked for that it leaves out."""
        stated = self.levels if self.levels != [0.95] else []
        others = [number(level) for level in dict.fromkeys(stated) if level != self.drawn_level]
        return [f"The request’s other levels are not drawn: {listed(others)}."] if others else []


class UpdateFigure(Sheet, _OneLevel, UpdateRequest):
    """A request to update, and which figure to draw of its answer. What only another figure needs is not used."""

    figure: Annotated[str, OneOf(_OF_UPDATE), about("Which figure.")]


class DesignFigure(Sheet, DesignRequest):
    """A request to design, and which figure to draw of its answer. What only another figure needs is not used."""

    figure: Annotated[str, OneOf(_OF_DESIGN), about("Against the events, or against the true effect.")]
    include_bias: Annotated[StrictBool, about("For success, true adds the bias of the posterior median.")] = False


class ArmsFigure(Sheet, _OneLevel, ArmsRequest):
    """A request to arms, and which figure to draw of its answer. What only another figure needs is not used."""

    figure: Annotated[str, OneOf(_OF_ARMS), about("The log-rank test's power, or survival and the hazard ratios.")]


_Figure = FiguresRequest | SynthesizeFigure | ElicitFigure | UpdateFigure | DesignFigure | ArmsFigure
# The figures of each operation, and the fields that only its request has.
_OPERATIONS: list[tuple[str, type[_Figure], tuple[str, ...], set[str]]] = [
    ("synthesize", SynthesizeFigure, _OF_A_PRIOR, {"heterogeneity", "robust_weight", "vague"}),
    ("elicit", ElicitFigure, _OF_A_PRIOR, {"beliefs", "chips", "stances", "studies", "smoothness", "experts"}),
    ("update", UpdateFigure, _OF_UPDATE, {"tipping"}),
    ("design", DesignFigure, _OF_DESIGN, {"success_probability", "pilot", "marker_known_exactly", "schedules"}),
    ("arms", ArmsFigure, _OF_ARMS, {"treatment"}),
]


def _kind_of(body: dict[str, Any]) -> type[_Figure]:
    """Told by the fields where they say, and otherwise by the figure's name."""
    figure, sent = fixed_name(unboxed(body.get("figure"))), {field for field, value in body.items() if value}
    named = isinstance(figure, str) and figure
    for operation, kind, figures, own in _OPERATIONS:
        if marks := sorted(own & sent):
            if named and figure not in figures:
                refuse(
                    f"With {marks[0]}, this is a request to {operation}. {advice_for(figure[:60], figures)}", "figure"
                )
            return kind
    if not named or figure in FIGURES:
        return FiguresRequest
    kinds = {name: kind for _, kind, figures, _ in reversed(_OPERATIONS) for name in figures}
    if figure not in kinds:
        refuse(f"Unknown name {figure[:60]!r}. {advice_for(figure[:60], dict.fromkeys([*FIGURES, *kinds]))}", "figure")
    return kinds[figure]


class AnyFigure(RootModel[_Figure]):
    """Terms with their priors or their fit, or the request of another operation; and which figure to draw."""

    @model_validator(mode="wrap")
    @classmethod
    def _as_one_kind(cls, body: Any, _: ValidatorFunctionWrapHandler) -> "AnyFigure":
        """Trying every kind in turn would give the errors of them all."""
        kind = _kind_of(body) if isinstance(body, dict) else FiguresRequest
        return cls.model_construct(kind.model_validate(body))
