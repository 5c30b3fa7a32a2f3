import argparse
import os
import platform

from benchmarks import arms, clients, decision_rule, information, load, operations, rivals, synthesis, updating

SECTIONS = {
    "peers": rivals.report,
    "elicitation": rivals.report_elicitation,
    "rule": decision_rule.report,
    "information": information.report,
    "synthesis": synthesis.report,
    "arms": arms.report,
    "operations": operations.report,
    "growth": operations.report_growth,
    "updating": updating.report,
    "clients": clients.report,
    "interfaces": clients.report_by_operation,
    "batch": load.report_batch,
    "start": load.report_start,
    "load": load.report_under_load,
}
ON_REQUEST = {"soak": load.report_soak}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("sections", nargs="*", help=f"of {', '.join([*SECTIONS, *ON_REQUEST])}; by default all but soak")
chosen = parser.parse_args().sections or SECTIONS
print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {platform.machine()}")
for name in chosen:
    print(f"\n## {name}\n", flush=True)
    (SECTIONS | ON_REQUEST)[name]()
