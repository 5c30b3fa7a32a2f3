"""Results as the rows of an answer."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from jmprior.analyses.implications import Implications
from jmprior.core.arrays import Array
from jmprior.core.coefficients.fits import Draws
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.moves import Converted
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.findings import Finding, in_order
from jmprior.core.summaries import Summaries
from jmprior.core.terms.model import Model, product_formula, product_unit
from jmprior.operations.columns import Column, Table
from jmprior.schemas import answers


def rows_of(**columns: Iterable[Any]) -> list[Any]:
    """A table from its columns. Figures that are not finite become null when the answer is written."""
    lists = [column.ravel().tolist() if isinstance(column, np.ndarray) else column for column in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def each_repeated(values: Sequence[Any], times: int) -> Sequence[Any]:
    return values if times == 1 else [value for value in values for _ in range(times)]


def summary_rows(key: str, keys: Sequence[Any], contrasts: Contrasts, summaries: Summaries) -> Table:
    """A row per contrast, cause and coverage. Each is led by its row's entry of `keys`, under the name `key`."""
    per_contrast = len(summaries.coverages)
    inexact = "draws" if summaries.source.sampled else "numerical"
    methods = [inexact if numerical else "closed_form" for numerical in summaries.numerical.tolist()]
    figures = summaries.columns.reshape(len(summaries.columns), -1)
    lower, median, upper, mean, log_lower, log_median, log_upper, log_mean, log_sd, p_above_one, error = figures
    return Table(
        {
            key: each_repeated(keys, per_contrast),
            "cause": each_repeated(contrasts.cause_column, per_contrast),
            "source": [summaries.source.name] * lower.size,
            "level": summaries.coverages * len(keys),
            "lower": lower,
            "median": median,
            "upper": upper,
            "mean": mean,
            "p_above_one": p_above_one,
            "log_lower": log_lower,
            "log_median": log_median,
            "log_upper": log_upper,
            "log_mean": log_mean,
            "log_sd": log_sd,
            "method": each_repeated(methods, per_contrast),
            "error_estimate": error,
        }
    )


def hazard_ratio_rows(implied: Implications | None) -> Sequence[Any]:
    return summary_rows("label", implied.contrasts.labels, implied.contrasts, implied.summaries) if implied else []


def probability_rows(implied: Implications) -> Sequence[Any]:
    return threshold_rows(implied.contrasts, implied.thresholds, implied.tails)


def threshold_rows(contrasts: Contrasts, thresholds: Sequence[float], tails: tuple[Array, Array]) -> Sequence[Any]:
    if not thresholds:
        return []
    labels, (below, above) = contrasts.labels, tails
    return Table(
        {
            "label": each_repeated(labels, len(thresholds)),
            "cause": each_repeated(contrasts.cause_column, len(thresholds)),
            "threshold": list(thresholds) * len(labels),
            "p_below": below.ravel(),
            "p_above": above.ravel(),
        }
    )


def by_specification(parts: Sequence[tuple[str, Sequence[Any]]]) -> Sequence[Any]:
    """Each specification's rows in turn, led by its name. Tables that are held by columns stay so."""
    held = [{"specification": [name] * len(rows), **rows.columns} for name, rows in parts if isinstance(rows, Table)]
    if len(held) < len(parts):
        return [{"specification": name, **row} for name, rows in parts for row in rows]
    return Table({name: _joined([columns[name] for columns in held]) for name in held[0]})


def _joined(pieces: Sequence[Column]) -> Column:
    return np.concatenate(pieces) if isinstance(pieces[0], np.ndarray) else list(chain.from_iterable(pieces))


def coefficient_rows(specification: Specification) -> list[answers.CoefficientRow]:
    model, fit = specification.model, specification.fit
    rows: list[Any] = []
    for column, prior in enumerate(specification.prior_texts()):
        factors = model.factors(column)
        row = {
            "name": model.columns[column].name,
            "cause": factors[0].cause,
            "formula": product_formula(factors),
            "unit": product_unit(factors),
            "prior": prior or None,
        }
        if fit:
            row["fitted"] = "no coefficient" if column in fit.absent else fit.describe(column)
            row |= fit.mixing[column]._asdict() if isinstance(fit, Draws) else {}
        rows.append(row)
    return rows


def conversion_rows(model: Model, conversions: Iterable[Converted]) -> list[answers.ConversionRow]:
    return [
        {"term": model.names[term], "source": source, "target": target, "factor": factor, "offset": offset}
        for term, source, target, factor, offset in conversions
    ]


def finding_rows(findings: Iterable[Finding]) -> list[answers.Finding]:
    return [
        {"code": code, "severity": severity, "path": path, "message": message}
        for code, severity, path, message in in_order(findings)
    ]


def explained(
    specification: Specification, conversions: Iterable[Converted], findings: Iterable[Finding]
) -> answers.Explained:
    """The tables with which most answers end."""
    return {
        "coefficients": coefficient_rows(specification),
        "conversions": conversion_rows(specification.model, conversions) if conversions else [],
        "findings": finding_rows(findings) if findings else [],
        "interpretation": answers.interpretations(answers.of_joint_model(specification))[specification.source.name],
    }
