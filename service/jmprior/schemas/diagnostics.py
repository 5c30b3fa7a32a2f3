"""POST /v1/diagnostics."""

from collections.abc import Sequence
from typing import Annotated, Literal, NotRequired

import numpy as np
from pydantic import BeforeValidator, Field, with_config
from typing_extensions import TypedDict

from jmprior.analyses import diagnostics as analysis
from jmprior.core.checks.data import Values
from jmprior.core.errors import Refusal
from jmprior.schemas import limits
from jmprior.schemas.answers import PROBABILITY, Explained, HazardRatioRow
from jmprior.schemas.base import FeatureName, Label, Number, about
from jmprior.schemas.contrasts import ContrastTable, Marker
from jmprior.schemas.fitted import FittedRequest
from jmprior.schemas.hazard_ratios import Judged
from jmprior.schemas.trial import Populations, build_populations
from jmprior.schemas.wire import ROW, as_table, fixed_name


@with_config(ROW)
class ValueRow(TypedDict):
    """A fitted latent value, from a time at which the subject was at risk."""

    marker: NotRequired[Marker]
    feature: NotRequired[Annotated[FeatureName, about("What the value is of, if not of the marker itself.")]]
    subject: NotRequired[Annotated[Label, about("Whose it is.")]]
    time: NotRequired[Annotated[Number, about("When.", "any; first_time is in the same")]]
    value: Annotated[Number, about("The fitted value.", "the marker's, on the modeled scale")]


class Longitudinal(Judged):
    """What a longitudinal fit says about where the markers lie."""

    values: Annotated[
        Annotated[list[ValueRow], Field(fail_fast=True, max_length=limits.ROWS_IN), as_table(ValueRow)] | None,
        about("Fitted latent values."),
    ] = None
    values_are: Annotated[
        Literal["latent", "observed"], BeforeValidator(fixed_name), about("Say observed if they are measurements.")
    ] = "latent"
    populations: Annotated[Populations, about("A mixed model for each marker.", default_factory=list)]

    def longitudinal(self, private: bool = False) -> analysis.Longitudinal:
        rows = self.values or []
        subjects = [row.get("subject") for row in rows]
        number_of = {name: number for number, name in enumerate(dict.fromkeys(subjects))}
        if None in number_of and len(number_of) > 1:
            path = f"values[{subjects.index(None)}].subject"
            raise Refusal("invalid_request", "Other rows name their subject; name this one's.", path)
        values = Values(
            np.array([row["value"] for row in rows]),
            np.array([number_of[name] for name in subjects], dtype=np.intp),
            np.array([row.get("time", np.nan) for row in rows]),
            None if None in number_of else list(map(str, number_of)),
            private,
        )
        rows_of: dict[tuple[str | None, str | None], list[int]] = {}
        for place, row in enumerate(rows):
            rows_of.setdefault((row.get("marker"), row.get("feature")), []).append(place)
        populations = build_populations(self.populations)
        return analysis.Longitudinal(values, rows_of, self.values_are == "observed", populations)


class DiagnosticsRequest(Longitudinal, FittedRequest):
    """Terms, and whatever is known before the joint model is fitted."""

    contrasts: Annotated[ContrastTable | None, about("Meaningful contrasts, by which the priors are judged.")] = None


class DomainRow(TypedDict):
    """One term's link, against the values and the population."""

    name: Annotated[str, about("The term's name.")]
    domain: Annotated[str, about("Where the link is defined.")]
    n_values: Annotated[int, about("How many values were checked.", "count")]
    n_outside: Annotated[int, about("How many lie outside the domain.", "count")]
    n_subjects_outside: Annotated[int | None, about("How many subjects have one; null if none are named.", "count")]
    first_time: Annotated[float | None, about("The earliest time of one; null if there is none.", "that of time")]
    p_outside: Annotated[
        float | None, about("The share of subjects who leave the domain; null without a population.", PROBABILITY)
    ]


class SubjectRow(TypedDict):
    """A subject with values outside one term's domain."""

    name: Annotated[str, about("The term's name.")]
    subject: Annotated[str, about("The subject.")]
    n_outside: Annotated[int, about("How many of their values lie outside.", "count")]
    first_time: Annotated[float | None, about("The earliest time of one.", "that of time")]


class DiagnosticsResponse(Explained):
    """What can be checked before fitting. A sound specification has no warning and no error."""

    domain: Annotated[list[DomainRow], about("A row per term.")]
    subjects_outside: Annotated[list[SubjectRow], about("A row per term and affected subject, earliest first.")]
    hazard_ratios: Annotated[Sequence[HazardRatioRow], about("The 95% intervals by which the priors were judged.")]
