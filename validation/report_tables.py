"""A report's tables of sources, posteriors and trials, against the answers of the operations that they come from.

Each function takes the report's HTML and that answer, and gives a fault for each number that is not the answer's.
"""

import math
import re
from collections.abc import Iterator, Sequence

from validation.oracle.precision import Json
from validation.printed import NUMBER, PERCENT, shows, texts

# What a cell must show, in order. None is a null, for which it must show no number.
Cell = Sequence[float | None]


def _rows(page: str, table: str) -> list[list[str]]:
    """The cells of numbers, in each row of the body that has any."""
    found = re.findall(rf'(?s)<table[^>]* id="{table}">.*?</thead>(.*?)</table>', page)
    rows = (re.findall(r'(?s)<td class="number"[^>]*>.*?</td>', row) for body in found for row in body.split("</tr>"))
    return [texts("".join(row), "td") for row in rows if row]


def _numbers(text: str) -> list[str]:
    single = re.sub(r"\((\S+) only\)", r"(\1 to \1)", text)
    single = re.sub(r"^(\S+) only$", r"\1 to \1", single)
    return [share or number for share, number in re.findall(rf"{PERCENT}|{NUMBER}", single)]


def _is_shown(text: str, value: float) -> bool:
    if text.startswith("exp("):
        return value > 0 and _is_shown(text[4:-1], math.log(value))
    if text.endswith("%") and text[0] not in "<>":
        decimals = max(len(text[:-1].partition(".")[2]), 1)
        return abs(float(text[:-1]) - 100 * value) <= 0.5 * 10.0**-decimals + 1e-9
    return value == 0 if text == "0" else shows("", text, value).verdict == "pass"


def faults(page: str, table: str, wanted: Sequence[Sequence[Cell]]) -> Iterator[str]:
    rows = _rows(page, table)
    if list(map(len, rows)) != list(map(len, wanted)):
        yield f"{table}: rows of {list(map(len, rows))} cells, not {list(map(len, wanted))}"
        return
    for place, (row, cells) in enumerate(zip(rows, wanted, strict=True)):
        for text, cell in zip(row, cells, strict=True):
            printed, due = _numbers(text), [value for value in cell if value is not None]
            if len(due) < len(cell) and due:
                continue  # One end is beyond a double, and is printed by its log.
            if len(printed) != len(due) or not all(map(_is_shown, printed, due)):
                yield f"{table}, row {place + 1}: {text!r} for {cell}"


def _cells(row: Json, *cells: str) -> list[Cell]:
    """Each cell is named by its keys, as in "median lower upper"."""
    return [[row[key] for key in cell.split()] for cell in cells]


def _p_value(value: float | None) -> Cell:
    """It is printed with three decimals, or as <0.001."""
    return [value if value is None else max(round(value, 3), 0.001)]


def of_synthesize(page: str, answer: Json) -> Iterator[str]:
    studies, (new_study, mean, _) = answer["studies"], answer["pooled"]
    yield from faults(page, "studies", [_cells(row, "estimate", "se", "discount") for row in studies])
    own = [_cells(row, "estimate lower upper", "shrunk_median shrunk_lower shrunk_upper", "weight") for row in studies]
    yield from faults(page, "shrunk", own + [_cells(row, "median lower upper") for row in (mean, new_study)])
    if all(row["fold_range"] for row in answer["heterogeneity"]):
        spreads = [_cells(row, "p_below", "sd", "lower upper", "fold_range") for row in answer["heterogeneity"]]
        yield from faults(page, "heterogeneity", spreads)
    (error,) = re.findall(rf"by at most {NUMBER}", page)
    if not _is_shown(error, float(f"{answer['mixture_error']:.2g}")):
        yield f"the mixture's error: {error} for {answer['mixture_error']}"


def of_elicit(page: str, answer: Json) -> Iterator[str]:
    if all(row["hazard_ratio"] for row in answer["fit"]):
        yield from faults(
            page, "fit", [_cells(r, "hazard_ratio", "p_below", "achieved_p_below") for r in answer["fit"]]
        )
    experts = [_cells(row, "weight", "median lower upper", "p_above_one") for row in answer["experts"]]
    yield from faults(page, "experts", experts)
    sharpest = answer["disagreements"][:20]
    yield from faults(page, "disagreements", [_cells(row, "hazard_ratio", "p_beyond") for row in sharpest])


def of_update(page: str, answer: Json) -> Iterator[str]:
    """For an update at the report's one level."""
    names = list(dict.fromkeys(row["specification"] for row in answer["conflict"]))
    count, drawn = len(answer["conflict"]) // len(names), bool(answer["reweighting"])
    conflict = [
        [[math.exp(row["log_estimate"])], [row["standard_error"]], _p_value(row["p_value"])]
        + [[float(f"{row['error_estimate']:.2g}")]] * drawn
        for row in answer["conflict"][:count]
        if row["p_value"] is not None and row["standard_error"]
    ]
    yield from faults(page, "conflict", conflict)
    posteriors = []
    for place in (case * count + ratio for ratio in range(count) for case in range(len(names))):
        row, p_value = answer["hazard_ratios"][place], _p_value(answer["conflict"][place]["p_value"])
        refit = row["p_above_one"] is None
        posteriors.append([*([[None]] if refit else _cells(row, "median lower upper", "p_above_one")), p_value])
    yield from faults(page, "posteriors", posteriors)
    own = [row for row in answer["components"] if row["specification"] == names[0]]
    yield from faults(page, "components", [_cells(row, "prior_weight", "posterior_weight") for row in own])
    weighed = [
        [[row["pareto_k"] and round(row["pareto_k"], 2)], [row["effective_draws"] and round(row["effective_draws"])]]
        for row in answer["reweighting"] * bool(names[1:])
    ]
    yield from faults(page, "reweighting", weighed)
    for point in answer["tipping_points"]:
        if f"{point['value']:.3g}" not in page.partition('<p id="tipping">')[2].partition("</p>")[0]:
            yield f"the tipping point {point['value']} is not stated"


def _stated(page: str, pattern: str, *wanted: float | None) -> Iterator[str]:
    printed = [float(text.replace(",", "")) for text in re.findall(NUMBER, " ".join(re.findall(pattern, page)))]
    if printed != [value for value in wanted if value is not None] and max(filter(None, wanted), default=0) < 1e7:
        yield f"{pattern}: {printed} for {wanted}"


def of_design(page: str, answer: Json) -> Iterator[str]:
    """For a design with a contrast that moves its coefficient alone, and with the bias."""
    sizes, trial, effect = answer["design"], bool(answer["schedules"]), answer["effect_coefficient"] is not None
    ruled = any(row["bayes_assurance"] is not None for row in sizes)
    test = ["events", *["subjects"] * trial, "standard_error", "assurance", *["power"] * effect]
    yield from faults(page, "test", [_cells(row, *test) for row in sizes])
    rule = ["events", "critical_estimate", "critical_hazard_ratio", "type_one_error", *["bayes_power"] * effect]
    rule += ["bayes_assurance", "p_claim_given_success", "calibrated_success_probability"]
    # Where the prior decides the result, there is no critical estimate, and so no hazard ratio of it.
    decisions = [row | {"critical_hazard_ratio": None} if row["critical_estimate"] is None else row for row in sizes]
    yield from faults(page, "rule", [_cells(row, *rule) for row in decisions if ruled])
    yield from _stated(page, r"level of [\d.]+% needs ([^<]*)", answer["events_needed"], answer["subjects_needed"])
    yield from _stated(page, r"this rule takes ([^<]*)", answer["bayes_events_needed"], answer["bayes_subjects_needed"])

    # The first table of effects has the first two or three numbers of events.
    count = len(answer["by_effect"]) // max(len(sizes), 1)
    measures, effects = ["power", *["bayes_power"] * ruled, "bias"], []
    for place in range(min(count, 41)):
        rows = answer["by_effect"][place::count][: 2 if ruled else 3]
        own = [cell for row in rows for cell in _cells(row, *measures)]
        effects.append(_cells(rows[0], "true_coefficient", "true_hazard_ratio") + own)
    yield from faults(page, "by-effect", effects)

    columns = ["visits_per_subject", "standard_error_one_event", "relative_information"]
    if answer["events_needed"]:
        columns += ["events_needed subjects_needed", *["bayes_events_needed bayes_subjects_needed"] * ruled]
    yield from faults(page, "schedules", [_cells(row, *columns) for row in answer["schedules"]])
    columns = ["standard_error", *["power"] * effect, "assurance"]
    columns += ["type_one_error", *["bayes_power"] * effect, "bayes_assurance"] * ruled
    compared = [row for place in range(len(sizes)) for row in answer["by_schedule"][place :: len(sizes)]]
    yield from faults(page, "by-schedule", [_cells(row, *columns) for row in compared])


def of_arms(page: str, answer: Json) -> Iterator[str]:
    """For a comparison at the report's one level, and at times that the request names."""
    over_time = [
        [
            *_cells(marginal, "time", "survival_control", "survival_treated"),
            *_cells(conditional, "median lower upper"),
            *_cells(marginal, "hazard_ratio"),
        ]
        for marginal, conditional in zip(answer["marginal"], answer["hazard_ratios"], strict=True)
    ]
    yield from faults(page, "arms-over-time", over_time)
    sizes = [_cells(row, "events", "subjects", "power", "assurance") for row in answer["design"]]
    yield from faults(page, "log-rank", sizes)
    yield from _stated(page, r"prior medians needs ([^<]*) in both", answer["events_needed"], answer["subjects_needed"])
