"""The evidence as Markdown, to be read in a terminal or filed."""

import json
import platform
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import version

from validation.evidence import Case, Evidence
from validation.judge import Check

COLUMNS = ("Figure", "Method", "Sum of", "Checked", "Worst error", "Allowed", "Missed", "Not judged")
EXAMPLES = 3


def report(evidence: Evidence, subject: str, seed: int) -> Iterator[str]:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("mpmath", "numpy", "scipy"))
    slowest = max(evidence.cases, key=lambda case: case.seconds)
    yield f"# Validation of {subject}\n"
    yield f"- {len(evidence.cases)} requests from seed {seed}"
    yield f"- Python {platform.python_version()}, {libraries}, {evidence.r_version}, on {platform.platform()}"
    yield "- Contrasts by the oracle's method: " + ", ".join(
        f"{m} {n}" for m, n in evidence.oracle_methods.most_common()
    )
    yield f"- Slowest answer: {slowest.seconds:.2f} s, to request {slowest.number}\n"
    yield from _table([check for case in evidence.cases for check in case.checks])
    for code, cases in evidence.refused.items():
        yield f"\n## Refused as {code}: {len(cases)}"
        for case in cases[:EXAMPLES]:
            yield from _shown(case, [str((case.refusal or {}).get("detail"))])
    if unjudged := [case for case in evidence.cases if _in_doubt(case)]:
        yield f"\n## Requests with a value that the oracle could not judge: {len(unjudged)}"
        for case in unjudged[:EXAMPLES]:
            yield from _shown(case, _remarks(_in_doubt(case)))
    if evidence.failed:
        yield f"\n## Answered wrongly: {len(evidence.failed)}"
    for case in evidence.failed:
        yield from _shown(case, [case.failure] if case.failure else _remarks(case.with_verdict("miss")))
    refusals = sum(map(len, evidence.refused.values()))
    yield f"\n{'PASSED' if evidence.passed else 'FAILED'}: {len(evidence.failed)} wrong, {refusals} refused"


def _in_doubt(case: Case) -> list[Check]:
    return [check for check in case.with_verdict("unjudged") if check.kind in ("quantile", "probability", "moment")]


def _remarks(checks: list[Check]) -> list[str]:
    return [f"{check.kind} {check.figure}: {check.note}" for check in checks]


def _shown(case: Case, remarks: list[str]) -> Iterator[str]:
    yield f"\nRequest {case.number}: `{json.dumps(case.request)}`"
    yield from (f"- {remark}" for remark in remarks)


def _table(checks: list[Check]) -> Iterator[str]:
    groups = defaultdict(list)
    for check in checks:
        groups[check.kind, check.route.method, check.route.size].append(check)
    rows = [(*key, *_summary(group)) for key, group in sorted(groups.items(), key=lambda item: _order(item[1][0]))]
    widths = [max(map(len, column)) for column in zip(COLUMNS, *rows, strict=True)]
    for row in (COLUMNS, ["-" * width for width in widths], *rows):
        yield "| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |"


def _order(check: Check) -> tuple[int, str, int]:
    kinds = ("quantile", "R quantile", "error_estimate", "probability", "moment", "consistency")
    return kinds.index(check.kind), check.route.method, ("one term", "two terms", "more terms").index(check.route.size)


def _summary(group: list[Check]) -> list[str]:
    verdicts = [check.verdict for check in group]
    # The upper end of each interval, so that the oracle's own doubt counts against the service.
    worst = max((check.error.most for check in group if check.verdict != "unjudged"), default=None)
    return [
        str(len(group)),
        "none" if worst is None else f"{worst:.2g}",
        f"{max(check.allowed for check in group):g}",
        str(verdicts.count("miss")),
        str(verdicts.count("unjudged")),
    ]
