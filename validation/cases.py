"""Runs trials past the service and the oracle, and keeps what was found."""

import time
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from validation.checks import Check, compare, holds
from validation.judge import Contrast
from validation.oracle.precision import Json
from validation.service import Service
from validation.simulated_trials import Simulation, compare_with_survdiff
from validation.trial import Trial
from validation.with_r import Figures, compare_draws_with_r, compare_with_r, r_can_do

T = TypeVar("T")


@dataclass
class Case:
    """One request that was sent. A trial's variants share its number."""

    operation: str
    number: int
    request: Json
    seconds: float = 0
    # The problem document of a 422.
    refusal: Json | None = None
    # What went wrong, other than a figure: an answerable request refused, a crash, or an answer of the wrong shape.
    fault: str | None = None
    checks: list[Check] = field(default_factory=list)
    for_r: list[Contrast] = field(default_factory=list)
    draws_for_r: list[Figures] = field(default_factory=list)
    simulations: list[Simulation] = field(default_factory=list)
    # For a variant, the request whose answer it must agree with.
    original: Json | None = None

    def with_verdict(self, verdict: str) -> list[Check]:
        return [check for check in self.checks if check.verdict == verdict]

    @property
    def failed(self) -> bool:
        return bool(self.fault or self.with_verdict("miss"))


def passed(cases: list[Case]) -> bool:
    """Nothing was wrong, and that is not because some operation had nothing judged."""
    judged = {case.operation for case in cases if case.with_verdict("pass")}
    return bool(cases) and all(case.operation in judged and not case.failed for case in cases)


def gather(service: Service, operation: str, trials: Iterable[Trial]) -> list[Case]:
    cases: list[Case] = []
    for number, trial in enumerate(trials):
        cases.append(case := Case(operation, number, trial.request))
        try:
            if (answer := _asked(service, trial.operation or operation, case, trial)) is None:
                continue
            case.checks += trial.judge(answer)
            case.for_r = [contrast for contrast in trial.for_r(answer) if r_can_do(contrast)]
            case.draws_for_r = trial.draws_for_r(answer)
            case.simulations = trial.simulations(answer)
            for variant in trial.variants(answer):
                cases.append(case := Case(operation, number, variant.request, original=trial.request))
                if (
                    other := _asked(service, variant.operation or trial.operation or operation, case, trial)
                ) is not None:
                    case.checks += compare(variant.kind, variant.view(other), variant.want)
        except Exception:  # A crash, or an answer of the wrong shape, is a result to report with its request.
            case.fault = traceback.format_exc(limit=-2)
    return cases


def _asked(service: Service, operation: str, case: Case, trial: Trial) -> Json | None:
    """The answer, if there is one to judge."""
    started = time.perf_counter()
    status, answer = service(operation, case.request)
    case.seconds = time.perf_counter() - started
    if status == 422:
        case.refusal = answer
    elif status != 200:
        case.fault = f"status {status}: {answer}"
    if trial.refusal:
        code = answer.get("code", "an answer")
        case.checks.append(holds("refusal", "code", code == trial.refusal, f"got {code}, not {trial.refusal}"))
    elif case.refusal and not trial.excuses(answer):
        case.fault = f"refused as {answer['code']}: {answer.get('detail')}"
    return answer if status == 200 and not trial.refusal else None


def add_checks_by_r(cases: list[Case], count: int) -> str:
    """Show R the first `count` contrasts that it can do, and as many draws and designs, and return its version."""
    contrasts = [(case, contrast) for case in cases for contrast in case.for_r][:count]
    draws = [(case, figures) for case in cases for figures in case.draws_for_r][:count]
    designs = [(case, simulation) for case in cases for simulation in case.simulations][:count]
    versions = [_add_checks(compare_with_r, contrasts)] if contrasts else []
    versions += [_add_checks(compare_draws_with_r, draws)] if draws else []
    versions += [_add_checks(compare_with_survdiff, designs)] if designs else []
    return ", ".join(versions) or "R not run"


def _add_checks(ask: Callable[[list[T]], tuple[str, list[list[Check]]]], chosen: list[tuple[Case, T]]) -> str:
    version, compared = ask([question for _, question in chosen])
    for (case, _), checks in zip(chosen, compared, strict=True):
        case.checks += checks
    return version
