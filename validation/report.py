"""The checked cases as Markdown, to be read in a terminal or filed."""

import json
import platform
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.metadata import version

from validation.cases import Case, passed
from validation.checks import Check

EXAMPLES = 3
REMARKS = 8


def report(cases: list[Case], subject: str, seed: int, r_version: str) -> Iterator[str]:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("mpmath", "numpy", "scipy"))
    slowest = max(cases, key=lambda case: case.seconds)
    yield f"# Validation of {subject}\n"
    yield f"- {len(cases)} requests from seed {seed}"
    yield f"- Python {platform.python_version()}, {libraries}, {r_version}, on {platform.platform()}"
    yield f"- Slowest answer: {slowest.seconds:.2f} s, in {slowest.operation} trial {slowest.number}\n"
    yield from _by_operation(cases)
    yield ""
    yield from _by_check(cases)
    if excused := [case for case in cases if case.refusal and not case.checks and not case.failed]:
        yield f"\n## Refused as the docs allow: {len(excused)}"
        for case in excused[:EXAMPLES]:
            yield from _shown(case, [str((case.refusal or {}).get("detail"))])
    if unjudged := [case for case in cases if _in_doubt(case)]:
        yield f"\n## Requests with a value that the oracle could not judge: {len(unjudged)}"
        for case in unjudged[:EXAMPLES]:
            yield from _shown(case, _remarks(_in_doubt(case)))
    if failed := [case for case in cases if case.failed]:
        yield f"\n## Answered wrongly, or not answered: {len(failed)}"
    for case in failed:
        yield from _shown(case, [case.fault] if case.fault else _remarks(case.with_verdict("miss")))
    yield f"\n{'PASSED' if passed(cases) else 'FAILED'}: {len(failed)} of {len(cases)} requests went wrong"


def _in_doubt(case: Case) -> list[Check]:
    return [check for check in case.with_verdict("unjudged") if check.kind not in ("error_estimate", "R quantile")]


def _remarks(checks: list[Check]) -> list[str]:
    more = [f"and {len(checks) - REMARKS} more"] if checks[REMARKS:] else []
    return [f"{check.kind} {check.figure}: {check.note}" for check in checks[:REMARKS]] + more


def _shown(case: Case, remarks: list[str]) -> Iterator[str]:
    yield f"\n{case.operation} trial {case.number}: `{json.dumps(case.request)}`"
    yield from (f"- {remark}" for remark in remarks)
    if case.original:
        yield f"- It restates `{json.dumps(case.original)}`"


def _by_operation(cases: list[Case]) -> Iterator[str]:
    groups = defaultdict(list)
    for case in cases:
        groups[case.operation].append(case)
    rows = []
    for operation, group in groups.items():
        verdicts = [check.verdict for case in group for check in case.checks]
        figures = (len(verdicts), verdicts.count("miss"), verdicts.count("unjudged"))
        refused = sum(bool(case.refusal) and not case.failed for case in group)
        rows.append((operation, len(group), *figures, refused, sum(bool(case.fault) for case in group)))
    return _table(("Operation", "Requests", "Figures", "Wrong", "Not judged", "Rightly refused", "Faults"), rows)


def _by_check(cases: list[Case]) -> Iterator[str]:
    groups = defaultdict(list)
    for case in cases:
        for check in case.checks:
            groups[case.operation, check.kind, check.route].append(check)
    rows = [(*key, *_summary(group)) for key, group in sorted(groups.items())]
    return _table(("Operation", "Check", "Route", "Figures", "Worst error", "Allowed", "Wrong", "Not judged"), rows)


def _summary(group: list[Check]) -> tuple[object, ...]:
    verdicts = [check.verdict for check in group]
    # The upper end of each interval, so that the oracle's own doubt counts against the service.
    worst = max((check.error.most for check in group if check.verdict != "unjudged"), default=None)
    allowed = f"{max(check.allowed for check in group):.2g}"
    return len(group), "none" if worst is None else f"{worst:.2g}", allowed, *map(verdicts.count, ("miss", "unjudged"))


def _table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> Iterator[str]:
    widths = [max(len(str(cell)) for cell in column) for column in zip(columns, *rows, strict=True)]
    for row in (columns, ["-" * width for width in widths], *rows):
        yield "| " + " | ".join(str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)) + " |"
