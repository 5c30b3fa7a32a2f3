"""What the R packages share: the names of the data's columns, and formulas in them."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from jmprior.analyses.bare_columns import PackageColumn, Variable
from jmprior.core.arrays import significant
from jmprior.core.findings import Finding
from jmprior.core.terms.steps import Step
from jmprior.render.export.bases import split_basis, thresholds
from jmprior.render.export.columns import PackageColumns, PackagePriors
from jmprior.render.export.expressions import Dialect, grouped
from jmprior.render.export.layout import Script, caveat
from jmprior.render.export.text import WIDTH, Names, comment, comments, indented, literal


def printed(value: float) -> str:
    """A number as R prints it: to 15 digits, and in scientific notation only where that is shorter."""
    rounded = significant(float(literal(value)), 15)
    fixed = f"{rounded:.0f}" if rounded.is_integer() else np.format_float_positional(rounded)
    return min(fixed, np.format_float_scientific(rounded, trim="-"), key=len)


# A fit names a coefficient by printing its term, so formulas are written just as R prints them.
R = Dialect("r", printed, slash="/")
_LONGEST_NAME = 500
_SPLINES = {
    "natural_spline": "splines::ns({})",
    "b_spline": "splines::bs({}, degree = {degree})",
    # What rms::rcs calls, without the options that can change its scale.
    "restricted_cubic": "Hmisc::rcspline.eval({}, inclx = TRUE)",
}
_RESERVED = {
    *("if", "else", "repeat", "while", "function", "for", "in", "next", "break", "TRUE", "FALSE", "NULL", "Inf"),
    *("NaN", "NA", "NA_integer_", "NA_real_", "NA_character_", "NA_complex_"),
}


def vector(values: Iterable[float]) -> str:
    return combined(map(literal, values))


def combined(items: Iterable[str]) -> str:
    texts = list(items)
    return texts[0] if len(texts) == 1 else f"c({', '.join(texts)})"


def data_lines(opening: str, value: Any, closing: str = "", width: int = WIDTH) -> list[str]:
    """JSON values as R's lists. Keys are field names; any other text is escaped, so that it stays text."""
    if isinstance(value, str):
        escaped = re.sub(r"[^ -~]|[\"'`\\]", lambda found: f"\\U{{{ord(found[0]):x}}}", value)
        return [f'{opening}"{escaped}"{closing}']
    if not isinstance(value, dict | list):
        return [f"{opening}{literal(value) if math.isfinite(value) else 'Inf' if value > 0 else '-Inf'}{closing}"]
    members = (
        [(f"{key} = ", own) for key, own in value.items()] if isinstance(value, dict) else [("", v) for v in value]
    )
    parts = [
        data_lines(key, own, "," * (place < len(members)), width - 2) for place, (key, own) in enumerate(members, 1)
    ]
    lines = [line for part in parts for line in part]
    if len(lines) == len(parts) and len(line := f"{opening}list({' '.join(lines)}){closing}") <= width:
        return [line]
    return [f"{opening}list(", *indented(lines), f"){closing}"]


def transformed(steps: tuple[Step, ...], name: str) -> str:
    """A column of the data after these steps. A basis is by R's own function, so a formula needs nothing defined."""
    before, column = split_basis(steps)
    level = R.expression(before, name)
    if column is None:
        return level
    basis = column.basis
    if basis.stepped:
        ends = thresholds(basis, computed=bool(before))[column.position - 1 : column.position + 1]
        sides = [f"{level} {sign} {printed(end)}" for sign, end in zip((">=", "<"), ends, strict=False)]
        return f"as.numeric({' & '.join(sides)})"
    numbers = {"knots": basis.knots, "Boundary.knots": basis.boundary}
    arguments = [level, *(f"{key} = {combined(map(printed, values))}" for key, values in numbers.items() if values)]
    return f"{_SPLINES[basis.name].format(', '.join(arguments), degree=basis.degree)}[, {column.position}]"


def deparsed(expressions: Iterable[str]) -> str:
    """The labels that R gives to these terms of a formula. R prints any with numbers itself, as `scipen` may be set."""
    texts = list(expressions)
    if all(re.fullmatch(r"[\w.()]+", text) for text in texts):
        return combined(f'"{text}"' for text in texts)
    return f"as.character(expression({', '.join(texts)}))"


class Frame:
    """The user's data. A column keeps its marker's name, if R and `respell` let it."""

    def __init__(self, columns: PackageColumns, respell: Callable[[str], str] = str) -> None:
        self.columns, self.layout = columns, columns.layout
        kept: dict[str, Variable] = {}
        for variable in [*self.layout.markers, *self.layout.variables]:
            name = variable.marker
            valid = re.fullmatch(r"[A-Za-z][A-Za-z0-9._]*", name) and name not in _RESERVED
            if valid and (variable.covariate or respell(name) == name):
                kept.setdefault(name, variable)
        names = Names({*_RESERVED, *kept})
        self.names = {
            variable: variable.marker
            if kept.get(variable.marker) == variable
            else names.new(respell(Names().new(variable.marker)))
            for variable in self.layout.variables
        }
        self.time = names.new("time")
        # The column that is 1 in each cause's rows of the event data.
        self.causes = {cause: names.new(respell(Names().new(f"cause_{cause}"))) for cause in self.layout.causes}

    def response(self, marker: Variable) -> str:
        """The left side of the marker's formula. In a GLMM the link does the transforming."""
        steps = () if marker in self.layout.families else self.layout.variables[marker].onto_scale
        return R.expression(steps, self.names[marker])

    def families(self, spellings: Mapping[str, str]) -> dict[Variable, str]:
        """The package's spelling of each GLMM's family. Refuses a family that it lacks."""
        for index, family in enumerate(self.layout.families.values()):
            if family not in spellings:
                self.columns.refuse(f"has no {family} GLMM.", f"glmms[{index}].family")
        return {marker: spellings[family] for marker, family in self.layout.families.items()}

    def covariate(self, column: PackageColumn) -> str:
        """The product of the column's covariates, function of time and cause, as one term of a formula."""
        factors = [(steps, self.names[read.variable]) for read, steps in column.covariates]
        if column.time is not None:
            factors.append((column.time, self.time))
        if column.cause:
            factors.append(((), self.causes[column.cause]))
        texts = [transformed(steps, name) for steps, name in factors]
        if len(texts) == 1 and not factors[0][0]:
            return texts[0]
        text = f"I({texts[0] if len(texts) == 1 else ' * '.join(map(grouped, texts))})"
        if len(text) > _LONGEST_NAME:
            reason = f"R breaks a name of over {_LONGEST_NAME} characters into lines. Use fewer or rounder knots."
            self.columns.refuse_term(column, reason)
        return text

    def script(
        self,
        priors: PackagePriors,
        needs: Sequence[str],
        labels: Mapping[PackageColumn, str],
        body: Sequence[str],
        caveats: Sequence[Finding] = (),
    ) -> Script:
        """`needs` are the objects that the user supplies; `labels` names the coefficients, in the package's order."""
        columns, caveats = self.columns, [*caveats, *self.layout.basis_caveats()]
        if self.layout.model.varies_over_time:
            body = [f'stopifnot(identical(time_var, "{self.time}"))', *body]
        rows = {column: columns.row(column, label) for column, label in labels.items()}
        lines = [
            *comments([*self.layout.preamble(columns.package), *self._data_notes()]),
            "#",
            *comments(["Define these first:", *(f"- {need}" for need in needs)]),
            "#",
            *comments(["The coefficients, in order:"]),
            *comments(f"- {priors.note(column, row)}" for column, row in rows.items()),
            *(line for finding in caveats for line in ["#", *comment(f"Caution: {finding.message}")]),
            "",
            f"library({columns.package})",
            "",
            *body,
        ]
        moved = [
            Finding("prior_moved", "info", self.layout.path(column.source), change)
            for column in columns.all
            if (change := columns.change(column))
        ]
        matrix = columns.matrix[[column.position for column in rows]]
        return Script(lines, list(rows.values()), [*caveats, *moved, *self._renamings()], matrix)

    def _data_notes(self) -> Iterator[str]:
        for variable, term in self.layout.variables.items():
            name = self.names[variable]
            what = "a numeric covariate" if variable.covariate else "a marker"
            note = f"{name} is {what if name == term.marker else f'{term.marker}, {what}'}"
            note += f" in {term.unit}." if term.unit else "."
            if not variable.covariate:
                note += f" {self.layout.model_note(variable, name, self.response(variable))}"
            yield note
        if self.layout.model.varies_over_time:
            yield f"The longitudinal models must call their time column {self.time}, since the terms name it."

    def _renamings(self) -> Iterator[Finding]:
        for variable, term in self.layout.variables.items():
            if (name := self.names[variable]) != term.marker:
                yield caveat(
                    f"The code calls {term.marker!r} {name}, since {self.columns.package} cannot use that name here. "
                    "Give the column that name, or send the column's own name as marker.",
                    f"{self.layout.path([each.variable for each in self.layout.inputs].index(variable))}.marker",
                )
