"""What a table of hazard ratios must keep when its request is restated."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from random import Random

from validation.checks import Near
from validation.judge import EXACT_TARGET, TARGETS, spread_of
from validation.oracle.precision import Json
from validation.restating import in_other_units, reordered, resized, reversed_row
from validation.trial import Variant

NAMES = ("specification", "label", "cause", "at")


def contrast_variants(rng: Random, request: Json, answer: Json, table: str = "hazard_ratios") -> Iterator[Variant]:
    """For a request whose `contrasts` are labelled."""
    terms, rows, view = request["terms"], request["contrasts"], by_name(table)
    same = kept(answer[table])
    yield Variant("order", reordered(rng, request), view({table: same}), view)
    yield Variant("units", request | {"contrasts": [in_other_units(rng, terms, row) for row in rows]}, {table: same})
    yield Variant("reversal", request | {"contrasts": [*map(reversed_row, rows)]}, {table: kept(answer[table], -1)})
    if not any("from" in row for row in rows):
        times = rng.choice([0.125, 3, 10])
        bigger = request | {"contrasts": [resized(row, times) for row in rows]}
        yield Variant("size", bigger, {table: kept(answer[table], times)})


def by_name(table: str, names: Sequence[str] = (*NAMES, "level")) -> Callable[[Json], Json]:
    """A view of a table that does not depend on the order of its rows."""
    return lambda answer: {"/".join(str(row[key]) for key in names if key in row): row for row in answer[table]}


def kept(rows: list[Json], times: float = 1) -> list[Json]:
    """The rows' log-scale figures once every difference is multiplied by `times`. Both answers may err."""
    contrasts = defaultdict(list)
    for row in rows:
        contrasts[tuple(map(row.get, (*NAMES, "time")))].append(row)
    spreads = {id(row): spread_of(group) for group in contrasts.values() for row in group}
    return [_kept(row, times, spreads[id(row)]) for row in rows]


def _kept(row: Json, times: float, spread: float) -> Json:
    allowed = 2 * (EXACT_TARGET if row["method"] == "closed_form" else TARGETS["more terms"])
    ends = ("log_lower", "log_upper")
    sources = dict(zip(ends, ends[::-1] if times < 0 else ends, strict=True)) | {"log_median": "log_median"}
    want: Json = {key: row[key] for key in ("specification", "label", "cause", "level") if key in row}
    for name, source in (sources | {"log_mean": "log_mean", "log_sd": "log_sd"}).items():
        factor = abs(times) if name == "log_sd" else times
        floor = max(spread, (row["log_sd"] or 0) if name == "log_mean" else 0)
        want[name] = None if row[source] is None else Near(factor * row[source], times * floor, allowed)
    return want | ({"p_above_one": Near(row["p_above_one"], 1, allowed)} if times > 0 else {})
