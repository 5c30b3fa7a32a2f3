"""A prior shared by the terms that have none of their own."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from jmprior.core.arrays import Array
from jmprior.core.errors import Refusal, within
from jmprior.core.priors import JointPrior, matrix_root
from jmprior.core.wording import counted
from jmprior.schemas import limits
from jmprior.schemas.base import NonNegative, Number, about
from jmprior.schemas.priors import Df
from jmprior.schemas.wire import Wire, tagged

_EACH = "each coefficient's"
_PRODUCT = "the product of the two coefficients' units"
Vector = Annotated[list[Number], Field(max_length=limits.TERMS, fail_fast=True)]
Matrix = Annotated[list[Vector], Field(max_length=limits.TERMS, fail_fast=True)]


def checked_array(
    values: Sequence[object] | None, field: str, shape: tuple[int, ...], what: str = "the terms without a prior"
) -> Array:
    wanted = counted(shape[0], "number") if len(shape) == 1 else f"a {shape[0]} by {shape[1]} matrix, as a list of rows"
    rows_fit = values is not None and all(not isinstance(row, list) or len(row) == shape[-1] for row in values)
    if values is None or len(values) != shape[0] or not rows_fit:
        raise Refusal("invalid_request", f"For {what}, {field} must be {wanted}.", field)
    return np.array(values, dtype=float)


class MultivariateNormalPrior(Wire):
    """A joint normal prior, which may be singular. Give covariance, or sd with correlation."""

    family: Annotated[Literal["multivariate_normal"], about("The family.")] = "multivariate_normal"
    mean: Annotated[Vector | None, about("The means. Required, unless elicit is to solve for them.", _EACH)] = None
    covariance: Annotated[Matrix | None, about("The covariance matrix.", _PRODUCT)] = None
    sd: Annotated[
        Annotated[list[NonNegative], Field(max_length=limits.TERMS)] | None, about("The standard deviations.", _EACH)
    ] = None
    correlation: Annotated[Matrix | None, about("The correlation matrix; for two terms, one number.", "none")] = None

    def build(self, size: int) -> JointPrior:
        mean = checked_array(self.mean, "mean", (size,))
        if (self.covariance is None) == (self.sd is None) or (self.sd is None) != (self.correlation is None):
            field = "correlation" if self.covariance is None and self.sd is not None else "covariance"
            raise Refusal("invalid_request", "Give either covariance, or sd with correlation.", field)
        if self.covariance is not None:
            covariance = checked_array(self.covariance, "covariance", (size, size))
            with within("covariance"):
                return JointPrior(math.inf, mean, matrix_root(covariance))
        stated = self.correlation
        if size == 2 and stated and len(stated) == len(stated[0]) == 1:
            stated = [[1.0, stated[0][0]], [stated[0][0], 1.0]]
        sd, correlation = checked_array(self.sd, "sd", (size,)), checked_array(stated, "correlation", (size, size))
        with within("correlation"):
            if not np.allclose(np.diag(correlation), 1, rtol=0, atol=1e-9):
                raise Refusal("invalid_request", "A correlation matrix has 1 all along its diagonal.")
            return JointPrior(math.inf, mean, sd[:, None] * matrix_root(correlation))


class MultivariateStudentTPrior(Wire):
    """A joint t prior, which may be singular. Even with a diagonal matrix, its terms are not independent."""

    family: Annotated[Literal["multivariate_student_t"], about("The family.")] = "multivariate_student_t"
    df: Df = None
    location: Annotated[Vector | None, about("The centers. Required, unless elicit is to solve for them.", _EACH)] = (
        None
    )
    scale_matrix: Annotated[Matrix | None, about("The scale matrix, which is not the covariance.", _PRODUCT)] = None

    def build(self, size: int) -> JointPrior:
        if self.df is None:
            raise Refusal("invalid_request", "A multivariate_student_t prior needs df.", "df")
        location = checked_array(self.location, "location", (size,))
        matrix = checked_array(self.scale_matrix, "scale_matrix", (size, size))
        with within("scale_matrix"):
            return JointPrior(self.df, location, matrix_root(matrix))


AnyJointPrior = MultivariateNormalPrior | MultivariateStudentTPrior
JOINT_FAMILIES: dict[str, type[AnyJointPrior]] = {
    "multivariate_normal": MultivariateNormalPrior,
    "multivariate_student_t": MultivariateStudentTPrior,
}
JointPriorSchema = Annotated[AnyJointPrior, Field(discriminator="family"), tagged("family", JOINT_FAMILIES)]


def joint_schema(df: float, location: Array, matrix: Array) -> AnyJointPrior:
    """The wire form of a joint normal (infinite `df`) or t."""
    centers, rows = (location + 0.0).tolist(), ((matrix + matrix.T) / 2 + 0.0).tolist()
    if df == math.inf:
        return MultivariateNormalPrior.model_construct(mean=centers, covariance=rows)
    return MultivariateStudentTPrior.model_construct(df=df, location=centers, scale_matrix=rows)
