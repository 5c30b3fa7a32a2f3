"""import: the imported terms, with a fit, must give the hazard ratios that the columns' own values do."""

from collections.abc import Iterator
from random import Random

from validation.checks import Check, Near, compare
from validation.oracle.precision import Json, mp
from validation.random_formulas import Column, formula
from validation.random_priors import log_uniform, rounded
from validation.restating import shuffled
from validation.specifications import returned
from validation.trial import Trial, Variant


def trial(rng: Random) -> Trial:
    made = formula(rng)
    names = shuffled(rng, [column.name for column in made.columns] + made.others)
    request = made.request | {"columns": names}
    spread = {
        "sd": log_uniform(rng, 0.5, 2),
        "lower": rounded(rng.uniform(0.5, 1)),
        "upper": rounded(rng.uniform(5, 6)),
    }
    # A spread is used only if its name is of no particular cause.
    styles = {"rstanarm": "Event|age", "inlajoint": None if "causes" in request else "age_S1", "jmpost": None}
    age = styles.get(request["source"], "age")
    request |= {"spreads": [spread | {"column": age}]} if age else {}
    known = {"reference_sd": spread["sd"], "range": {end: spread[end] for end in ("lower", "upper")}} if age else {}
    want = {
        "causes": {column.name: column.cause for column in made.columns},
        "columns": sorted(column.name for column in made.columns),
        "passed_over": sorted(made.others),
        "age": known,
    }
    # Each column has its own estimate and error, so that two which were swapped would show.
    fit = {column.name: (rounded(rng.gauss(0, 0.1)), log_uniform(rng, 0.01, 0.1)) for column in made.columns}

    def judge(answer: Json) -> Iterator[Check]:
        yield from compare("reading", _reading(answer), want)

    def variants(answer: Json) -> Iterator[Variant]:
        yield Variant("order", request | {"columns": shuffled(rng, names)}, want, _reading)
        estimates, errors = zip(*(fit[name] for name in answer["columns"] if name), strict=True)
        covariance = [[error**2 * (i == j) for j in range(len(errors))] for i, error in enumerate(errors)]
        when = {"time": made.time, "time_unit": request["time_unit"]} if made.time else {}
        asked = returned(answer) | {
            "fitted": {"estimate": list(estimates), "covariance": covariance, "columns": answer["columns"]},
            "contrasts": [row | when | {"label": "A"} for row in made.rows],
        }
        rows = [_hazard_ratio(made.columns, fit, cause) for cause in request.get("causes", [None])]
        yield Variant("hazard ratio", asked, {"hazard_ratios": rows}, operation="hazard-ratios")

    return Trial(request, judge, variants)


def _reading(answer: Json) -> Json:
    return {
        "causes": {row["column"]: row["cause"] for row in answer["imported"]},
        "columns": sorted(filter(None, answer["columns"])),
        "passed_over": sorted(row["column"] for row in answer["passed_over"]),
        "age": next(term for term in answer["terms"] if term["marker"] == "age"),
    }


def _hazard_ratio(columns: list[Column], fit: dict[str, tuple[float, float]], cause: str | None) -> Json:
    """log HR = Σ estimate × (B's column − A's), with independent errors."""
    moved = [(column.b - column.a, *fit[column.name]) for column in columns if column.cause in (None, cause)]
    error = mp.norm([difference * se for difference, _, se in moved])
    median = mp.fsum(difference * estimate for difference, estimate, _ in moved)
    return {"cause": cause, "log_median": Near(median, error), "log_sd": error}
