"""The service reads arrays by position. Numbers that are labeled, in dicts or by pandas, are put in its order here."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

# From terms and causes to each coefficient's name, with its term's position. It costs a request.
Owners = Callable[[Sequence[Any], Sequence[str] | None], dict[str, int]]

_JOINT_ARRAYS = ("mean", "sd", "location", "covariance", "correlation", "scale_matrix")
_FITTED_ARRAYS = ("estimate", "mean", "se", "sd", "covariance")


def matched(request: Any, owners_of: Owners) -> Any:
    """The request, with whatever is named by coefficient in the service's order."""
    request = _matched_priors(request, request, "", owners_of)
    if isinstance(request.get("fitted"), Mapping) and request.get("terms"):
        request["fitted"] = _matched_fit(request["fitted"], request, owners_of)
    if isinstance(others := request.get("alternatives"), list | tuple):
        request["alternatives"] = [
            _matched_priors(other, request, f"alternatives[{place}].", owners_of) for place, other in enumerate(others)
        ]
    return request


def _matched_priors(part: Any, request: Mapping[str, Any], path: str, owners_of: Owners) -> Any:
    """`part` is the request or one of its alternatives."""
    if not isinstance(part, Mapping) or (part.get("joint_prior") is None and part.get("term_sds") is None):
        return part
    part = dict(part)
    prior = part["joint_prior"] if isinstance(part.get("joint_prior"), Mapping) else {}
    arrays = {field: _labeled(prior[field]) for field in _JOINT_ARRAYS if prior.get(field) is not None}
    sds = _labeled(part.get("term_sds"))
    is_named = any(isinstance(value, Mapping) for value in (sds, *arrays.values()))
    terms = (part.get("terms") or request["terms"]) if is_named else []
    owners = owners_of(terms, request.get("causes")) if is_named else {}
    if arrays:
        part["joint_prior"] = {
            **prior,
            **_arrays_in_order(arrays, _in_joint_prior(part, terms, owners), f"{path}joint_prior."),
        }
    if sds is not None:
        part["term_sds"] = _in_order(sds, list(owners), f"{path}term_sds")
    return part


def _in_joint_prior(part: Mapping[str, Any], terms: Sequence[Any], owners: Mapping[str, int]) -> list[str]:
    """The coefficients of the terms that have no prior of their own."""
    changed = [fields_of(change).get("term") for change in part.get("changes") or ()]
    own = {place for name, place in owners.items() if name in changed or name.removesuffix("[1]") in changed}
    # An alternative with neither terms nor changes replaces all of the request's priors.
    if changed or part.get("terms"):
        own |= {place for place, term in enumerate(terms) if fields_of(term).get("prior")}
    return [name for name, place in owners.items() if place not in own]


def _matched_fit(fitted: Mapping[str, Any], request: Mapping[str, Any], owners_of: Owners) -> Mapping[str, Any]:
    """A fit with its labeled numbers in the service's order. A None in `columns` stays: the fit lacks that one."""
    arrays = {field: _labeled(fitted[field]) for field in _FITTED_ARRAYS if fitted.get(field) is not None}
    draws, matrix = fitted.get("draws"), fitted.get("matrix")
    if matrix is not None and isinstance(draws, Sequence) and draws and all(isinstance(r, Mapping) for r in draws):
        draws = {label: [row.get(label) for row in draws] for label in draws[0]}
    has_columns = isinstance(draws, Mapping) or hasattr(draws, "columns")
    tables = [draws] if has_columns else [value for value in arrays.values() if isinstance(value, Mapping)]
    if not tables and not has_labels(matrix):
        return {**fitted, **arrays}
    names = list(owners_of(request["terms"], request.get("causes")))
    stated = fitted.get("columns")
    columns = names if stated is None else list(_in_order(stated, names, "fitted.columns"))
    labels = [column for column in columns if column is not None]
    if len(columns) != len(names) or not 0 < len(set(labels)) == len(labels):
        raise ValueError(f"fitted.columns: Name one column for each of {names}, each once.")
    sent = [None if column is None else name for name, column in zip(names, columns, strict=True)]
    if matrix is not None:
        # Stated columns say which order an unlabeled matrix follows.
        fitted = {**fitted, "matrix": _matrix_in_order(matrix, names, labels, tables if stated is None else [])}
    if has_columns:
        fitted = {**fitted, "draws": _draws_of(draws, labels, list(filter(None, sent)))}
    picked = {field: _picked(value, labels, f"fitted.{field}") for field, value in arrays.items()}
    beside = [list(matrix.columns)] if matrix is not None and has_labels(matrix) else []
    return {**fitted, **_arrays_in_order(picked, labels, "fitted.", beside), "columns": sent}


def _matrix_in_order(matrix: Any, names: Sequence[str], labels: Sequence[str], neighbors: Sequence[Any]) -> Any:
    """Its rows are the terms' coefficients, and its columns are the fit's."""
    if has_labels(matrix) and matrix.ndim == 2:
        if sorted(map(str, matrix.index)) != sorted(names) or sorted(map(str, matrix.columns)) != sorted(labels):
            raise ValueError(f"fitted.matrix: Label its rows {list(names)} and its columns {list(labels)}, or neither.")
        return matrix.loc[list(names), list(labels)].to_numpy()
    if isinstance(matrix := _labeled(matrix), Mapping):
        raise ValueError("fitted.matrix: This does not say which are its rows. Give a data frame or an array.")
    orders = [[labels.index(label) for label in table if label in labels] for table in neighbors]
    _require_same_in(orders, matrix, "fitted.matrix")
    return matrix


def keywords_of(answer: Mapping[str, Any], owners_of: Owners) -> dict[str, Any]:
    """The terms get fixed names too, because automatic ones such as x_hinge and x_hinge_2 depend on their order."""
    terms = [fields_of(term) for term in answer["terms"]]
    prior = fields_of(answer["joint_prior"] or {})
    fitted = fields_of(answer.get("fitted") or {})
    owners = owners_of(terms, answer["causes"]) if prior or fitted else {}
    names = [name for name, place in owners.items() if not terms[place]["prior"]]
    for name in owners if fitted else names:
        term = terms[owners[name]]
        expands = term["basis"] or term["over_time"] or term["times"]
        term["name"] = term["name"] or (name.removesuffix("[1]") if expands else name)
    for field in _JOINT_ARRAYS:
        # A lone correlation of two coefficients belongs to neither.
        if len(prior.get(field) or ()) == len(names) > 0:
            prior[field] = _by_name(prior[field], names)
    keywords = {"terms": terms, "joint_prior": prior or None, "causes": answer["causes"]}
    labels = list(filter(None, fitted.get("columns") or owners))
    for field in (*_FITTED_ARRAYS, "columns"):
        if fitted.get(field):
            fitted[field] = _by_name(fitted[field], list(owners) if field == "columns" else labels)
    return keywords | ({"fitted": fitted} if fitted else {})


def has_labels(value: Any) -> bool:
    """Whether it is a pandas series or frame whose labels are more than positions."""
    axes = (axis for axis in getattr(value, "axes", ()) if axis.dtype.kind not in "iuf")
    return any(isinstance(label, str) for axis in axes for label in axis)


def _labeled(value: Any) -> Any:
    """A pandas series or frame as a dict by its labels, unless these are only positions."""
    if hasattr(value, "axes"):
        if not has_labels(value):
            return value.to_numpy()
        if any(axis.has_duplicates for axis in value.axes):
            raise ValueError("A label is repeated, so the numbers cannot be matched to coefficients.")
        return value.to_dict()
    return value


def _in_order(value: Any, names: Sequence[str], path: str) -> Any:
    """A dict by coefficient, or a dict of such dicts, as lists in the order of `names`."""
    if not isinstance(value := _labeled(value), Mapping):
        return value
    if set(value) != set(names):
        raise ValueError(f"{path}: The names {list(value)} are not those of its coefficients, {list(names)}.")
    entries = [_labeled(value[name]) for name in names]
    if any(not isinstance(entry, Mapping | str) and hasattr(entry, "__len__") for entry in entries):
        raise ValueError(f"{path}: Name both the rows and the columns, or neither.")
    return [_in_order(entry, names, path) for entry in entries]


def _require_same_in(orders: Sequence[list[int]], value: Any, path: str) -> None:
    """An array without names could be meant to follow any of its neighbors' orders."""
    if not all(order == sorted(order) or _is_unchanged(value, order) for order in orders):
        raise ValueError(f"{path}: This has no names, and its neighbors are named in another order.")


def _is_unchanged(value: Any, order: Sequence[int]) -> bool:
    """Whether a vector, or a matrix's rows and columns, would be the same in this order."""
    import numpy as np

    array = np.asarray(value, dtype=object)
    # One number, such as the correlation of two coefficients, has no order.
    if array.size == 1:
        return True
    return set(array.shape) == {len(order)} and bool((array[np.ix_(*[order] * array.ndim)] == array).all())


def _arrays_in_order(
    arrays: Mapping[str, Any], names: Sequence[str], path: str, beside: Sequence[list[str]] = ()
) -> dict[str, Any]:
    """Arrays over the same coefficients. One without names must not depend on which order it was meant to follow.

    `beside` has the labels of other neighbors, in their order.
    """
    ordered = {field: _in_order(value, names, path + field) for field, value in arrays.items()}
    labeled = [*beside, *(list(value) for value in arrays.values() if isinstance(value, Mapping))]
    orders = [[labels.index(name) for name in names] for labels in labeled]
    for field, value in arrays.items():
        if not isinstance(value, Mapping):
            _require_same_in(orders, value, path + field)
    return ordered


def _draws_of(table: Any, columns: Sequence[str], names: Sequence[str]) -> dict[str, Any]:
    """Only the coefficients' columns and the chain's: a sampler's table can have thousands more, of any type."""
    import numpy as np

    if hasattr(table, "axes"):
        if table.columns.has_duplicates:
            raise ValueError("fitted.draws: A label is repeated, so the columns cannot be matched to coefficients.")
        table = table.reset_index("chain") if "chain" in table.index.names and "chain" not in table else table
    if missing := [column for column in columns if column not in table]:
        raise ValueError(f"fitted.draws: No column is named {missing[0]!r}. Name each coefficient's in fitted.columns.")
    chain = [label for label in table if str(label).strip("._").lower() == "chain" and label not in columns]
    wanted = dict(zip(names, columns, strict=True)) | ({".chain": chain[0]} if chain else {})
    if ".log_weight" in table:  # For the service to refuse, since it counts each draw alike.
        wanted[".log_weight"] = ".log_weight"
    for column in (*columns, *chain[:1]):
        # Samplers differ in whether chains or draws come first, so neither is assumed.
        if len(shape := np.shape(table[column])) > 1:
            raise ValueError(
                f"fitted.draws: {column!r} has shape {shape}, and a column must have one dimension. Flatten each with "
                "ravel(), and give each draw's chain in a column named chain."
            )
    return {name: np.asarray(table[own]) if hasattr(table[own], "axes") else table[own] for name, own in wanted.items()}


def _picked(value: Any, columns: Sequence[str], path: str) -> Any:
    """The entries that a labeled vector or matrix has for `columns`, in the labels' order."""
    if not isinstance(value := _labeled(value), Mapping):
        return value
    if missing := [column for column in columns if column not in value]:
        raise ValueError(f"{path}: Nothing is labeled {missing[0]!r}. Name each coefficient's label in fitted.columns.")
    return {label: _picked(entry, columns, path) for label, entry in value.items() if label in columns}


def _by_name(array: Sequence[Any], names: Sequence[str]) -> dict[str, Any]:
    rows = (_by_name(row, names) if isinstance(row, list) else row for row in array)
    return dict(zip(names, rows, strict=True))


def fields_of(part: Any) -> dict[str, Any]:
    return part.model_dump() if isinstance(part, BaseModel) else dict(part)
