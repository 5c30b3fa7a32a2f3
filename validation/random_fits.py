"""Random fits in their wire form, with coefficients of about the size that a request's priors give them."""

from random import Random

import numpy as np
from scipy import signal

from validation.oracle import contrasts as oracle
from validation.oracle.precision import Array, Json
from validation.specifications import without

FORMS = ("draws", "draws", "draws", "covariance", "spreads")


def with_fit(rng: Random, request: Json, form: str, keeps_priors: bool = False) -> Json:
    """`form` is one of FORMS. At times the priors stay, which must change nothing."""
    terms, numbers = request["terms"], np.random.default_rng(rng.getrandbits(64))
    count = sum(oracle.widths(terms))
    default = all("name" in term for term in terms) and rng.random() < 0.4
    names: list[str | None] = [*oracle.coefficient_names(terms)] if default else [f"alpha[{i}]" for i in range(count)]
    if not default and count > 1 and rng.random() < 0.3:
        names[rng.randrange(count)] = None
    free = {name: _size(request, index) for index, name in enumerate(names) if name is not None}
    sizes = np.array(list(free.values()))
    # Coefficients share one factor, of either sign, that can hold 99% of their variance.
    shared = numbers.choice([-1, 1], (len(free), 1)) * rng.choice([0, 1, 10])
    root = np.hstack([np.eye(len(free)), shared]) / np.hypot(1, shared) * sizes[:, None] * rng.uniform(0.1, 1)
    center = numbers.normal(0, sizes)
    if form == "draws":
        fitted = {"draws": _table(rng, numbers, list(free), center, root)}
    else:
        first, spread = rng.choice([("mean", "sd"), ("estimate", "se")])
        second = {"covariance": root @ root.T} if form == "covariance" else {spread: np.linalg.norm(root, axis=1)}
        fitted = {key: value.tolist() for key, value in ({first: center} | second).items()}
    if not keeps_priors and rng.random() < 0.7:
        request = without(request, "joint_prior") | {"terms": [without(term, "prior") for term in terms]}
    return request | {"fitted": fitted | ({} if default else {"columns": names})}


def _size(request: Json, index: int) -> float:
    distribution = oracle.distribution_of(oracle.coefficient_of(request, index))
    return max(abs(distribution.quantile(p)) for p in (0.2, 0.8)) or 1


def _table(
    rng: Random, numbers: np.random.Generator, names: list[str], center: Array, root: Array
) -> Json | list[Json]:
    """Chains of a first-order autoregression, at times skewed or set apart, beside a column that is not to be read."""
    chains, length = rng.choice([(1, 100), (1, 401), (2, 250), (3, 167), (4, 100), (4, 250), (4, 500)])
    memory, skew = rng.choice([0, 0, 0.5, 0.9, -0.3]), rng.choice([0, 0.4, -0.8])
    shocks = numbers.normal(size=(root.shape[1], chains, length + 50)) * np.sqrt(1 - memory**2)
    z = signal.lfilter([1], [1, -memory], shocks)[:, :, 50:]
    z += numbers.normal(0, rng.choice([0, 0, 0, 0.3]), (len(z), chains, 1))
    values = center[:, None] + root @ (np.expm1(skew * z) / skew if skew else z).reshape(len(z), -1)
    columns = dict(zip(names, values, strict=True)) | {"note": np.full(chains * length, "kept")}
    if chains > 1:
        columns[rng.choice(["chain", ".chain", "chain__", "Chain"])] = np.repeat(np.arange(chains) + 1, length)
    # Chains follow each other, or take turns.
    places = np.arange(chains * length).reshape(chains, length)
    order = rng.choice([places, places.T]).ravel()
    table = {name: columns[name][order].tolist() for name in rng.sample(list(columns), len(columns))}
    return (
        table
        if rng.random() < 0.6
        else [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
    )
