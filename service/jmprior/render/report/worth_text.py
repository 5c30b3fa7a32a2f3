"""A prior's worth in events, in words."""

import math

from jmprior.core.terms.model import Model
from jmprior.render.figures.wording import rounded
from jmprior.render.report.content import ColumnWorth
from jmprior.render.report.model_text import joined, symbol


def events_text(worth: ColumnWorth, measure: str) -> str:
    if worth.events is None:
        return "not computed"
    if (events := getattr(worth.events, measure)) is None:
        return "undefined"
    return rounded(events) + ("" if worth.column_sd or worth.measured or not 0 < events < math.inf else " / s²")


def _amount(worth: ColumnWorth) -> str:
    """Both measures where they differ, since neither is the right one."""
    measures = sorted(each for each in worth.events or () if each and each < math.inf)
    text = " to ".join(dict.fromkeys(rounded(each, 2) for each in measures))
    return text and f"{text} event{'' if text == '1' else 's'}"


def _of_cause(model: Model, column: int) -> str:
    return f" of {model.columns[column].term.cause or 'any cause'}" * bool(model.causes)


def sentence(model: Model, rows: list[ColumnWorth]) -> str:
    """For the protocol. It is empty where no worth is known."""
    amounts = [
        amount + _of_cause(model, worth.column) + f" for {symbol(model, worth.column)}" * (len(model.columns) > 1)
        for worth in rows
        if (worth.column_sd or worth.measured) and (amount := _amount(worth))
    ]
    text = f"In a large-sample approximation, the prior carries as much information as {joined(amounts)}"
    measure = ", by two measures" * any(" to " in amount for amount in amounts)
    return f"{text}{measure}." * bool(amounts)
