"""The same terms, priors and contrasts in another order, unit, size or direction."""

import math
from random import Random
from typing import TypeVar

from validation.oracle.contrasts import (
    DAYS,
    KINETIC,
    TIME_POWERS,
    UNITS,
    is_level,
    marker_factor,
    reads,
    spans,
    time_factor,
)
from validation.oracle.precision import Json
from validation.random_priors import POSITIVE

# The power of the coefficient's unit in each parameter's.
POWERS = dict.fromkeys(("mean", "location", "value", "lower", "upper"), 1)
SPREADS = {"sd": 1, "scale": 1, "variance": 2, "precision": -2, "rate": -1}
T = TypeVar("T")


def shuffled(rng: Random, items: list[T]) -> list[T]:
    """In another order, if there is one."""
    order = rng.sample(range(len(items)), len(items))
    return [items[index] for index in (order[::-1] if order == sorted(order) else order)]


def reordered(rng: Random, request: Json) -> Json:
    """Permute the terms, with whatever is listed by term, and the rows of every table."""
    tables = ("contrasts", "beliefs", "stances", "studies", "values", "populations", "trajectories")
    order = shuffled(rng, list(range(len(request["terms"]))))
    return _by_term(request, order, spans(request["terms"])) | {
        name: shuffled(rng, request[name]) for name in tables if name in request
    }


def _by_term(request: Json, order: list[int], columns: list[range]) -> Json:
    lists = ("terms", "to", "priors", "term_sds")
    result = request | {name: [request[name][index] for index in order] for name in lists if name in request}
    if "alternatives" in request:
        result["alternatives"] = [
            other if "terms" in other else _by_term(other, order, columns) for other in request["alternatives"]
        ]
    if "joint_prior" in request:
        shared = [i for i in order if "terms" not in request or "prior" not in request["terms"][i]]
        covered = [column for index in shared for column in columns[index]]
        result["joint_prior"] = _permuted(request["joint_prior"], covered)
    if fitted := request.get("fitted"):
        places = [column for index in order for column in columns[index]]
        names = fitted.get("columns", places)
        vectors = {key: value for key, value in fitted.items() if key not in ("draws", "columns")}
        result["fitted"] = fitted | _permuted(vectors, [place for place in places if names[place] is not None])
        result["fitted"] |= {"columns": [names[place] for place in places]} if "columns" in fitted else {}
    return result


def _permuted(fields: Json, columns: list[int]) -> Json:
    """Vectors and matrices that list these columns in ascending order, listing them in this one."""
    places = [sorted(columns).index(column) for column in columns]

    def permuted(value: object) -> object:
        return [permuted(value[place]) for place in places] if isinstance(value, list) else value

    return {key: permuted(value) for key, value in fields.items()}


def reader(terms: list[Json], row: Json) -> Json:
    return next(term for term in terms if reads(term, row))


def with_units(terms: list[Json], row: Json) -> Json:
    """The row, stating the units that it would take from its term."""
    term = reader(terms, row)
    return {key: term[key] for key in ("unit", "time_unit") if key in term} | row


def in_other_units(rng: Random, terms: list[Json], row: Json) -> Json:
    """The same move in another marker unit and time unit, where it has them."""
    term, units = reader(terms, row), {}
    if row.get("unit") == "sd":
        return row
    converts = is_level(term) or ("modeled_as" not in term and term["feature"] not in KINETIC)
    if with_units(terms, row).get("unit") in UNITS and converts:
        units["unit"] = rng.choice([unit for unit in UNITS if unit != term["unit"]])
    power = TIME_POWERS.get(term.get("feature", "value"), 0)
    if (power and "ratio" not in row) or "time" in row:
        units["time_unit"] = rng.choice([unit for unit in DAYS if unit != term["time_unit"]])
    stated = with_units(terms, row)
    factor = marker_factor(stated, units) * time_factor(stated, units) ** power
    when = {"time": float(row["time"] * time_factor(stated, units))} if "time" in row else {}
    return row | units | when | {key: float(row[key] * factor) for key in ("from", "to", "by") if key in row}


def reversed_row(row: Json) -> Json:
    """From subject B to subject A."""
    if "from" not in row:
        return resized(row, -1)
    end = row["to"] if "to" in row else row["from"] * row.get("ratio", 1) + row.get("by", 0)
    if "by" in row:  # A tiny move would lose its digits as the difference of two levels.
        return resized(row, -1) | {"from": end}
    return {key: value for key, value in row.items() if key != "ratio"} | {"from": end, "to": row["from"]}


def resized(row: Json, times: float) -> Json:
    """A row without a start, moving `times` as far."""
    return row | ({"by": row["by"] * times} if "by" in row else {"ratio": row["ratio"] ** times})


def scaled(prior: Json, factor: float) -> Json:
    """The prior of factor × the coefficient."""
    result = prior | {key: prior[key] * factor for key in POWERS if key in prior}
    result |= {key: prior[key] * abs(factor) ** power for key, power in SPREADS.items() if key in prior}
    if "meanlog" in prior:
        result["meanlog"] += math.log(abs(factor))
    if "components" in prior:
        result["components"] = [scaled(component, factor) for component in prior["components"]]
    if factor < 0:
        result = {{"lower": "upper", "upper": "lower"}.get(key, key): value for key, value in result.items()}
        if prior["family"] in POSITIVE:
            result["direction"] = "positive" if prior.get("direction") == "negative" else "negative"
    return result
