"""A fitted model's coefficients, which stand beside its terms."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field, WithJsonSchema

from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.coefficients.elliptical import Elliptical, matrix_root
from jmprior.core.coefficients.fits import Draws, Fit, NormalFit
from jmprior.core.coefficients.protocol import ESTIMATE, POSTERIOR
from jmprior.core.coefficients.specification import Specification
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.model import Model
from jmprior.core.wording import counted, listed, suggestion
from jmprior.schemas import limits
from jmprior.schemas.base import NonNegative, about
from jmprior.schemas.joint_priors import Matrix, Vector, checked_array
from jmprior.schemas.terms import TermsRequest, build_specification
from jmprior.schemas.wire import Wire, unboxed

_EACH = "each coefficient's"
# Checked by hand, since most columns of a fitter's table are never read, and may hold anything.
_TABLE = WithJsonSchema(
    {
        "anyOf": [
            {"type": "object", "additionalProperties": {"type": "array", "items": {}}},
            {"type": "array", "items": {"type": "object", "additionalProperties": True}},
            {"type": "null"},
        ]
    }
)
_Spreads = Annotated[list[NonNegative], Field(max_length=limits.COEFFICIENTS)]
ColumnName = Annotated[str, Field(min_length=1, max_length=limits.COLUMN_NAME)]


class Fitted(Wire):
    """Posterior draws; a posterior's mean with sd or covariance; or an estimate with se or covariance."""

    draws: Annotated[
        Any, _TABLE, about("An object of columns, or a table of rows, in the order drawn. A chain column is read too.")
    ] = None
    columns: Annotated[
        list[ColumnName | None] | None,
        about(
            "The column of each coefficient, in order, or null for one that is 0. Defaults to their names.",
            max_length=limits.COEFFICIENTS,
        ),
    ] = None
    mean: Annotated[Vector | None, about("The posterior means, in the coefficients' order.", _EACH)] = None
    sd: Annotated[_Spreads | None, about("The posterior standard deviations.", _EACH)] = None
    estimate: Annotated[Vector | None, about("The maximum likelihood estimates, in that order.", _EACH)] = None
    se: Annotated[_Spreads | None, about("The estimates' standard errors.", _EACH)] = None
    covariance: Annotated[Matrix | None, about("In place of sd or se.", "the product of two coefficients'")] = None
    matrix: Annotated[
        Matrix | None,
        about(
            "Where the fit is in other units than the terms: their coefficients are this matrix times its columns.",
            "a coefficient's, per its column's",
            exclude=True,
        ),
    ] = None

    def build(self, model: Model) -> Fit:
        own = [column.name for column in model.columns]
        stated = self.columns or own
        names = [name for name in stated if name is not None]
        if len(stated) != len(own) or len(set(names)) < len(names) or not names:
            message = f"Name {counted(len(own), 'column')}, each once: in order, those of {listed(own)}."
            raise Refusal("invalid_request", message, "columns")
        fit = self._fit(names)
        if self.matrix is not None:
            if len(names) < len(own):
                raise Refusal("invalid_request", "With a matrix, no column can be null.", "columns")
            try:
                return fit.mapped(checked_array(self.matrix, "matrix", (len(own),) * 2, "the coefficients"), own)
            except Refusal as refusal:  # A fit names its fields from the request's top, and the caller adds that too.
                refusal.path = refusal.path.removeprefix("fitted.")
                raise
        if len(names) == len(own):
            return fit
        places = [place for place, name in enumerate(stated) if name is not None]
        fit = fit.mapped(np.eye(len(own))[:, places], [a or b for a, b in zip(stated, own, strict=True)])
        fit.absent = [
            column
            for term, columns in zip(model.terms, model.columns_of, strict=True)
            if term.covariate and not term.times and all(stated[each] is None for each in columns)
            for column in columns
            if not model.is_split(column, places)
        ]
        return fit

    def _fit(self, names: list[str]) -> Fit:
        given = [name for name, value in self if name not in ("columns", "matrix") and value is not None]
        match given:
            case ["draws"]:
                with within("draws"):
                    return _draws(self.draws, names)
            case ["mean", "sd" | "covariance"] | ["estimate", "se" | "covariance"]:
                return self._normal(given[0], given[1], names)
        message = "Give draws; or mean with sd or covariance; or estimate with se or covariance."
        raise Refusal("invalid_request", f"{message} This has {listed(given) or 'none'}.", given[-1] if given else "")

    def _normal(self, center: str, spread: str, names: list[str]) -> NormalFit:
        what, correlated = f"the coefficients ({listed(names)})", spread == "covariance"
        location = checked_array(getattr(self, center), center, (len(names),), what)
        spreads = checked_array(getattr(self, spread), spread, (len(names),) * (1 + correlated), what)
        with within(spread):
            root = matrix_root(spreads) if correlated else np.diag(spreads)
        return NormalFit(
            POSTERIOR if center == "mean" else ESTIMATE, Elliptical(math.inf, location, root), correlated, names
        )


def fitted_fields(fit: Fit) -> Fitted:
    """The fit as a request would state it."""
    columns = [None if place in fit.absent else name for place, name in enumerate(fit.names)]
    if fit.absent:
        present = [name for name in columns if name]
        fields = fitted_fields(fit.mapped(np.delete(np.eye(len(columns)), list(fit.absent), axis=0), present))
        return fields.model_copy(update={"columns": columns})
    if isinstance(fit, Draws):
        chain = {"chain": np.arange(fit.count) // fit.values.shape[2] + 1} if fit.chains > 1 else {}
        return Fitted(draws={**chain, **dict(zip(fit.names, fit.pooled, strict=True))}, columns=list(fit.names))
    (center, spread), joint = fit.fields, fit.joint
    spreads = {"covariance": joint.scale_matrix.tolist()} if fit.correlated else {spread: joint.scales.tolist()}
    return Fitted.model_validate({center: joint.location.tolist(), **spreads})


def _draws(table: Any, names: list[str]) -> Draws:
    as_rows = type(table) is list and set(map(type, table)) == {dict}
    if not as_rows and type(table) is not dict:
        message = "Give an object of named columns, or rows that are objects. Draws are matched by name."
        raise Refusal("invalid_request", message, r_hint="Send as.data.frame() of a matrix.")
    known = table[0] if as_rows else table
    if ".log_weight" in known:
        raise Refusal("invalid_request", "These draws are weighted, and each counts alike here. Resample them first.")
    if missing := [name for name in names if name not in known]:
        message = f"No column is named {missing[0]!r}. Name each coefficient's column in fitted.columns."
        raise Refusal("invalid_request", f"{message} {suggestion(missing[0], list(known)[:1000])}")
    # Chains are numbered under chain, Chain, .chain or chain__.
    chain = [name for name in known if name.strip("._").lower() == "chain" and name not in names][:1]
    columns = {name: [row.get(name) for row in table] if as_rows else table[name] for name in names + chain}
    count = _length(columns)
    work.spend(work.Cost.CELL * 4 * count * len(columns))
    values = np.array([_numbers(name, columns[name]) for name in names])
    return Draws(_by_chain(values, columns[chain[0]]) if chain else values[:, None], names)


def _length(columns: Mapping[str, Any]) -> int:
    lengths = {name: len(own) if type(own) is list else 1 for name, own in columns.items()}
    (first, count), *_ = lengths.items()
    for name, length in lengths.items():
        if length != count:
            message = f"Columns must be equally long: {first!r} has {count:,} values, and {name!r} has {length:,}."
            raise Refusal("invalid_request", message)
    if count < limits.FEWEST_DRAWS:
        message = f"Give at least {limits.FEWEST_DRAWS} draws; this has {count}. For a summary, give mean and sd."
        raise Refusal("invalid_request", message)
    return count


def _numbers(name: str, column: list[Any]) -> Array:
    if not set(map(type, column)) <= {float}:
        column = [_number(unboxed(value)) for value in column]
    values = np.array(column)
    if (bad := ~(np.abs(values) <= limits.MAGNITUDE)).any():
        message = f"Draw {bad.argmax() + 1:,} of {name!r} is missing, is not a number, or is beyond 1e100."
        raise Refusal("invalid_request", f"{message} Every draw needs a number for every coefficient.")
    return values


def _number(value: Any) -> float:
    return float(value) if type(value) in (int, float) and abs(value) <= limits.MAGNITUDE else math.nan


def _by_chain(values: Array, labels: list[Any]) -> Array:
    """Each chain's draws stay in their order, however the chains are interleaved."""
    if not set(map(type, labels)) <= {int, float, str}:
        labels = list(map(unboxed, labels))
        if not set(map(type, labels)) <= {int, float, str}:
            raise Refusal("invalid_request", "Every draw needs its chain, as a number or a name.")
    places: dict[object, int] = {}
    chains = np.array([places.setdefault(label, len(places)) for label in labels])
    lengths = np.bincount(chains)
    if lengths.min() < lengths.max() or lengths[0] < limits.SHORTEST_CHAIN:
        raise Refusal(
            "invalid_request",
            f"Chains must be equally long, with at least {limits.SHORTEST_CHAIN} draws each; these have "
            f"{listed(map(str, lengths.tolist()))}. Trim them, or leave the chain column out.",
        )
    return values[:, chains.argsort(kind="stable")].reshape(len(values), lengths.size, -1)


class FittedRequest(TermsRequest):
    """Terms, with their priors, their fit, or both."""

    fitted: Annotated[
        Fitted | None, about("The fitted coefficients, which the answer then describes. Priors are then optional.")
    ] = None

    def prior(self, model: Model) -> Specification:
        """Beside a fit, some terms may lack a prior, as a fit's covariates often do."""
        priors = [term.prior for term in self.terms]
        return build_specification(model, priors, self.joint_prior, partial=self.fitted is not None)

    def build(self, model: Model | None = None) -> Specification:
        prior = self.prior(model or self.model())
        if self.fitted is None:
            return prior
        with within("fitted"):
            return prior._replace(fit=self.fitted.build(prior.model))
