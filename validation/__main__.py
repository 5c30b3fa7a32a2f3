"""Compare the service's answers to random requests with an independent oracle, with R and with each other."""

import argparse
import sys
from importlib.metadata import version

import httpx

from validation.cases import Case, add_checks_by_r, gather, passed
from validation.operations import SUITES, trials
from validation.report import report
from validation.service import Service, in_process, over_http


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m validation", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--operation", nargs="+", choices=SUITES, default=list(SUITES), help="which to check")
    parser.add_argument("--count", type=int, help="how many trials of each operation, instead of its own number")
    parser.add_argument("--seed", type=int, default=1, help="which trials")
    parser.add_argument("--url", help="a running service to ask, instead of the installed package")
    parser.add_argument("--r-count", type=int, default=400, help="how many contrasts R checks too; 0 needs no R")
    options = parser.parse_args(arguments)
    if (options.count is not None and options.count < 1) or options.r_count < 0:
        parser.error("--count must be positive, and --r-count not negative")

    def run(service: Service) -> list[Case]:
        names = options.operation
        return [case for name in names for case in gather(service, name, trials(name, options.seed, options.count))]

    if options.url:
        with httpx.Client(base_url=options.url, timeout=120) as client:
            subject = f"{options.url} {client.get('/healthz').raise_for_status().text}"
            cases = run(over_http(client))
    else:
        subject, cases = f"jmprior {version('jmprior')}", run(in_process)
    r_version = add_checks_by_r(cases, options.r_count)
    print(*report(cases, subject, options.seed, r_version), sep="\n")
    return 0 if passed(cases) else 1


if __name__ == "__main__":
    sys.exit(main())
