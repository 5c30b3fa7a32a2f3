"""A prior shared by the terms that have none of their own."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from jmprior.analyses.elicitation.joint import JointDraft
from jmprior.core.arrays import Array
from jmprior.core.coefficients.elliptical import Elliptical, matrix_root
from jmprior.core.errors import Refusal, within
from jmprior.core.wording import counted
from jmprior.schemas import limits
from jmprior.schemas.base import NonNegative, Number, about
from jmprior.schemas.priors import Df
from jmprior.schemas.wire import Wire, tagged

_EACH = "each coefficient's"
_ELICITED = " Required, unless elicit is to solve for them."
_PRODUCT = "the product of the two coefficients' units"
Vector = Annotated[list[Number], Field(max_length=limits.COEFFICIENTS, fail_fast=True)]
Matrix = Annotated[list[Vector], Field(max_length=limits.COEFFICIENTS, fail_fast=True)]


def checked_array(
    values: Sequence[object],
    field: str,
    shape: tuple[int, ...],
    what: str = "the coefficients of the terms without a prior",
) -> Array:
    wanted = counted(shape[0], "number") if len(shape) == 1 else f"a {shape[0]} by {shape[1]} matrix, as a list of rows"
    rows_fit = all(not isinstance(row, list) or len(row) == shape[-1] for row in values)
    if len(values) != shape[0] or not rows_fit:
        raise Refusal("invalid_request", f"For {what}, {field} must be {wanted}.", field)
    return np.array(values, dtype=float)


def _centers(given: Vector | None, field: str, size: int) -> list[float | None]:
    return [None] * size if given is None else [*checked_array(given, field, (size,)).tolist()]


def _root(matrix: Matrix, field: str, size: int) -> Array:
    checked = checked_array(matrix, field, (size, size))
    with within(field):
        return matrix_root(checked)


class MultivariateNormalPrior(Wire):
    """A joint normal prior, which may be singular. Give covariance, or sd with correlation."""

    family: Annotated[Literal["multivariate_normal"], about("The family.")] = "multivariate_normal"
    mean: Annotated[Vector | None, about("The means." + _ELICITED, _EACH)] = None
    covariance: Annotated[Matrix | None, about("The covariance matrix.", _PRODUCT)] = None
    sd: Annotated[
        Annotated[list[NonNegative], Field(max_length=limits.COEFFICIENTS)] | None,
        about("The standard deviations.", _EACH),
    ] = None
    correlation: Annotated[Matrix | None, about("The correlation matrix; for two terms, one number.", "none")] = None

    def draft(self, size: int) -> JointDraft:
        """As much of the prior as was given."""
        mean = _centers(self.mean, "mean", size)
        if self.covariance is not None and (self.sd is not None or self.correlation is not None):
            raise Refusal("invalid_request", "Give either covariance, or sd with correlation.", "covariance")
        if (stated := self.correlation) is None:
            if self.sd is not None:
                raise Refusal("invalid_request", "With sd given, give correlation too.", "correlation")
            root = None if self.covariance is None else _root(self.covariance, "covariance", size)
            return JointDraft(math.inf, mean, root)
        if size == 2 and stated and len(stated) == len(stated[0]) == 1:
            stated = [[1.0, stated[0][0]], [stated[0][0], 1.0]]
        if not np.allclose(np.diag(checked_array(stated, "correlation", (size, size))), 1, rtol=0, atol=1e-9):
            raise Refusal("invalid_request", "A correlation matrix has 1 all along its diagonal.", "correlation")
        root = _root(stated, "correlation", size)
        if self.sd is None:
            return JointDraft(math.inf, mean, correlation_root=root)
        return JointDraft(math.inf, mean, checked_array(self.sd, "sd", (size,))[:, None] * root)

    @property
    def missing(self) -> list[str]:
        spread = "sd" if self.correlation else "covariance"
        return [name for name in ("mean", spread) if getattr(self, name) is None]


class MultivariateStudentTPrior(Wire):
    """A joint t prior, which may be singular. Even with a diagonal matrix, its terms are not independent."""

    family: Annotated[Literal["multivariate_student_t"], about("The family.")] = "multivariate_student_t"
    df: Df = None
    location: Annotated[Vector | None, about("The centers." + _ELICITED, _EACH)] = None
    scale_matrix: Annotated[Matrix | None, about("The scale matrix, which is not the covariance.", _PRODUCT)] = None

    def draft(self, size: int) -> JointDraft:
        """As much of the prior as was given."""
        if self.df is None:
            raise Refusal("invalid_request", "A multivariate_student_t prior needs df, even in elicit.", "df")
        location = _centers(self.location, "location", size)
        root = None if self.scale_matrix is None else _root(self.scale_matrix, "scale_matrix", size)
        return JointDraft(self.df, location, root)

    @property
    def missing(self) -> list[str]:
        return [name for name in ("location", "scale_matrix") if getattr(self, name) is None]


AnyJointPrior = MultivariateNormalPrior | MultivariateStudentTPrior
JOINT_FAMILIES: dict[str, type[AnyJointPrior]] = {
    "multivariate_normal": MultivariateNormalPrior,
    "multivariate_student_t": MultivariateStudentTPrior,
}
JointPriorSchema = Annotated[AnyJointPrior, Field(discriminator="family"), tagged("family", JOINT_FAMILIES)]


def joint_fields(joint: Elliptical, stated: AnyJointPrior | None = None) -> dict[str, Any]:
    """The prior as a request would state it. If it completes a `stated` one, what was given there stays as it was."""
    matrix = np.where(joint.correlation == 0, 0.0, joint.scale_matrix / 2 + joint.scale_matrix.T / 2).tolist()
    center = (joint.location + 0.0).tolist()
    fields = {
        "mean": center,
        "location": center,
        "covariance": matrix,
        "scale_matrix": matrix,
        "sd": joint.scales.tolist(),
    }
    if stated is None:
        stated = MultivariateNormalPrior() if joint.df == math.inf else MultivariateStudentTPrior(df=joint.df)
    return stated.model_dump() | {name: fields[name] for name in stated.missing}
