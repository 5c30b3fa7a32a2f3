"""GET /v1/catalog and GET /healthz."""

from typing import Annotated, Literal

from typing_extensions import TypedDict

from jmprior.schemas.base import about

Name = Annotated[str, about("The name to send.")]


class FamilyRow(TypedDict):
    """A family of priors."""

    name: Name
    parameters: Annotated[list[str], about("Its parameters.")]
    one_sided: Annotated[bool, about("Whether it has positive support, and so takes a direction.")]


class FeatureRow(TypedDict):
    """Something that the hazard can read from a trajectory."""

    name: Name
    description: Annotated[str, about("What it is.")]
    time_power: Annotated[int, about("Its unit is the marker's times the time unit to this power.", "none")]
    natural: Annotated[bool, about("Whether contrasts state it in the marker's natural unit on every scale.")]
    kinetic: Annotated[bool, about("Whether it is a Stein-Fojo parameter, whose unit has only time in it.")]
    takes_lag: Annotated[bool, about("Whether it can have a lag.")]
    takes_window: Annotated[bool, about("Whether it can have a window.")]


class TransformRow(TypedDict):
    """A kind of transform step."""

    kind: Name
    parameters: Annotated[list[str], about("Its parameters.")]
    required: Annotated[list[str], about("Those that have no default.")]


class UnitRow(TypedDict):
    """A unit that conversions know. Prefixes, multiples and quotients of these are read too."""

    symbol: Name
    kind: Annotated[str, about("What it measures.")]
    spellings: Annotated[list[str], about("Other ways to write it.")]


class TimeUnitRow(TypedDict):
    """A unit of time."""

    name: Name
    days: Annotated[float, about("Its length.", "day")]


class AnalyteRow(TypedDict):
    """A substance that conversions know."""

    name: Name
    molar_mass: Annotated[float | None, about("Its molar mass.", "g/mol")]
    valence: Annotated[int | None, about("Its charge.", "equivalents per mole")]
    synonyms: Annotated[list[str], about("Other names for it.")]


class FindingCodeRow(TypedDict):
    """A kind of finding."""

    code: Annotated[str, about("The code.")]
    meaning: Annotated[str, about("What it says.")]


class LimitRow(TypedDict):
    """A default limit on one request."""

    name: Annotated[str, about("What is limited.")]
    value: Annotated[float, about("The limit.", "as the name says")]


class Catalog(TypedDict):
    """The names that requests can use."""

    families: Annotated[list[FamilyRow], about("The families of a term's prior.")]
    joint_families: Annotated[list[FamilyRow], about("The families of joint_prior.")]
    features: Annotated[list[FeatureRow], about("The values of feature.")]
    scales: Annotated[list[str], about("The values of modeled_as.")]
    transforms: Annotated[list[TransformRow], about("The kinds of transform step.")]
    bases: Annotated[list[str], about("The kinds of basis.")]
    time_functions: Annotated[list[str], about("The kinds of over_time.")]
    units: Annotated[list[UnitRow], about("The units that convert. Any other is a label that equals only itself.")]
    time_units: Annotated[list[TimeUnitRow], about("The values of time_unit.")]
    analytes: Annotated[list[AnalyteRow], about("The values of analyte.")]
    export_targets: Annotated[list[str], about("The values of export's target.")]
    package_defaults: Annotated[list[str], about("The values of an alternative's default_of.")]
    finding_codes: Annotated[list[FindingCodeRow], about("The codes of findings.")]
    error_codes: Annotated[list[str], about("The codes of a 422 answer.")]
    limits: Annotated[list[LimitRow], about("The limits on one request.")]


class Health(TypedDict):
    """The service is up."""

    status: Annotated[Literal["ok"], about("Always ok.")]
    versions: Annotated[dict[str, str], about("The versions of jmprior, Python and the libraries behind its numbers.")]
