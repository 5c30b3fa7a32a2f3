"""Runs requests past the service and the oracle, and keeps what was found."""

import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from validation.judge import Check, Contrast, contrasts_in, judge
from validation.oracle.precision import Json
from validation.service import Service
from validation.with_r import compare_with_r, r_can_do


@dataclass
class Case:
    number: int
    request: Json
    seconds: float = 0
    # Why there is no answer to judge: the problem document of a 422, or a description of anything else.
    refusal: Json | None = None
    failure: str | None = None
    contrasts: list[Contrast] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)

    def with_verdict(self, verdict: str) -> list[Check]:
        return [check for check in self.checks if check.verdict == verdict]


@dataclass
class Evidence:
    cases: list[Case] = field(default_factory=list)
    oracle_methods: Counter[str] = field(default_factory=Counter)
    r_version: str = "R not run"

    @property
    def failed(self) -> list[Case]:
        return [case for case in self.cases if case.failure or case.with_verdict("miss")]

    @property
    def refused(self) -> dict[str, list[Case]]:
        by_code = defaultdict(list)
        for case in self.cases:
            if case.refusal:
                by_code[case.refusal["code"]].append(case)
        return by_code

    @property
    def passed(self) -> bool:
        """Nothing was wrong, and that is not because nothing was answered."""
        return not self.failed and any(case.with_verdict("pass") for case in self.cases)


def gather(service: Service, requests: Iterable[Json], r_count: int = 0) -> Evidence:
    """Judge every request, and show R the first `r_count` contrasts that it can do."""
    evidence = Evidence()
    for number, request in enumerate(requests):
        case = _asked(service, Case(number, request))
        evidence.cases.append(case)
        for contrast in case.contrasts:
            method, checks = judge(contrast)
            evidence.oracle_methods[method] += 1
            case.checks += checks
    for_r = [(case, contrast) for case in evidence.cases for contrast in case.contrasts if r_can_do(contrast)][:r_count]
    if for_r:
        evidence.r_version, compared = compare_with_r([contrast for _, contrast in for_r])
        for (case, _), checks in zip(for_r, compared, strict=True):
            case.checks += checks
    return evidence


def _asked(service: Service, case: Case) -> Case:
    started = time.perf_counter()
    try:
        status, answer = service(case.request)
        case.seconds = time.perf_counter() - started
        if status == 200:
            case.contrasts = contrasts_in(case.request, answer)
        elif status == 422:
            case.refusal = answer
        else:
            case.failure = f"status {status}: {answer}"
    except Exception:  # A crash, or an answer of the wrong shape, is a result to report with its request.
        case.failure = traceback.format_exc(limit=-2)
    return case
