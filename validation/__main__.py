"""Compare the service's answers to random requests with an independent oracle and with R."""

import argparse
import sys
from importlib.metadata import version

import httpx

from validation.evidence import gather
from validation.report import report
from validation.service import in_process, over_http
from validation.specifications import specifications


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m validation", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--count", type=int, default=4000, help="how many requests")
    parser.add_argument("--seed", type=int, default=1, help="which requests")
    parser.add_argument("--url", help="a running service to ask, instead of the installed package")
    parser.add_argument("--r-count", type=int, default=400, help="how many contrasts R checks too; 0 needs no R")
    options = parser.parse_args(arguments)
    if options.count < 1 or options.r_count < 0:
        parser.error("--count must be positive, and --r-count not negative")

    requests = specifications(options.count, options.seed)
    if options.url:
        with httpx.Client(base_url=options.url, timeout=120) as client:
            subject = f"{options.url} {client.get('/healthz').raise_for_status().text}"
            evidence = gather(over_http(client), requests, options.r_count)
    else:
        subject = f"jmprior {version('jmprior')}"
        evidence = gather(in_process, requests, options.r_count)
    print(*report(evidence, subject, options.seed), sep="\n")
    return 0 if evidence.passed else 1


if __name__ == "__main__":
    sys.exit(main())
