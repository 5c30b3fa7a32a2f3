"""Findings about a fit: how well its draws mix, and contrasts far larger than subjects differ by."""

from collections.abc import Iterator

import numpy as np

from jmprior.core.coefficients.fits import Draws
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.findings import Finding
from jmprior.core.summaries import central
from jmprior.core.wording import listed, ratio_text

# The thresholds of Vehtari and others (2021).
HIGHEST_R_HAT, FEWEST_EFFECTIVE = 1.01, 400
# Subjects at the two ends of a normal population's central 95% differ by fewer SDs than this.
MANY_SDS = 4.0


def poor_mixing(draws: Draws) -> Iterator[Finding]:
    named = list(zip(draws.names, draws.mixing, strict=True))
    faults = []
    if apart := [f"{name}: {own.r_hat:.3f}" for name, own in named if own.r_hat > HIGHEST_R_HAT]:
        faults.append(f"The chains disagree, with R-hat above {HIGHEST_R_HAT} ({listed(apart)}).")
    if few := [f"{name}: {least:.0f}" for name, own in named if (least := min(own[1:])) < FEWEST_EFFECTIVE]:
        faults.append(f"The draws are worth fewer than {FEWEST_EFFECTIVE} independent ones ({listed(few)}).")
    if faults:
        message = f"{' '.join(faults)} Intervals may be off by more than error_estimate. Run the sampler for longer."
        yield Finding("poor_mixing", "warning", "fitted.draws", message)


def many_sds(specification: Specification, contrasts: Contrasts) -> Iterator[Finding]:
    """For each quantity with a reference SD, the contrast that moves it most, with the hazard ratio per SD."""
    model = specification.model
    for readers in model.readers.values():
        sizes = []
        for index, rows, move in contrasts.moves:
            if index in readers and move.delta is not None and (sd := model.terms[index].reference_sd):
                largest = np.abs(move.delta).argmax()
                sizes.append((abs(move.delta.item(largest)) / sd, int(rows[largest])))
        if not sizes or max(sizes)[0] <= MANY_SDS:
            continue
        (sds, row), columns = max(sizes), [column for term in readers for column in model.columns_of[term]]
        own = contrasts.differences[row : row + len(model.hazards), columns]
        row += int(own.any(axis=1).argmax())  # The first cause whose hazard it changes.
        term = model.terms[readers[0]]
        moves = f"{contrasts.title(row)!r} moves {term.read(term.marker)} by {sds:.3g} SDs"
        message = f"{moves}, which hardly any two subjects differ by."
        # Only a link that is straight on the SD's scale has one hazard ratio per SD.
        if all(model.terms[each].linear and model.terms[each].scale == term.scale for each in readers):
            per_sd = np.zeros((1, len(model.columns)))
            per_sd[0, columns] = contrasts.differences[row, columns] / sds
            lower, median, upper = map(
                ratio_text, specification.coefficients.project(per_sd).quantiles(central([0.95]))[0][0]
            )
            interval = f"95% {specification.source.interval} interval {lower} to {upper}"
            message += f" Per SD of that move, the hazard ratio is {median} ({interval})."
        yield Finding("extrapolation", "warning", contrasts.path(row), message)
