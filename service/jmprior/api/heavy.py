"""A process for heavy requests. A library's pool would copy each answer in one step, which stalls the event loop."""

import os
import pickle
import signal
import sys
from subprocess import DEVNULL, PIPE, Popen

from jmprior.api.memory import Cleaner, tune_memory
from jmprior.api.query import Query
from jmprior.operations.registry import execute
from jmprior.operations.replies import Reply

# With the usual 64 KiB, the two processes would take turns sixty times over an answer of 10,000 rows.
_PIPE_BYTES = 2**20


def python_module(name: str) -> tuple[list[str], dict[str, str]]:
    """The command and the environment that run a module with this process's Python and its imports."""
    return [sys.executable, "-P", "-m", name], os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}


def start() -> Popen[bytes]:
    command, environment = python_module(__name__)
    return Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment, pipesize=_PIPE_BYTES)


def ask(process: Popen[bytes], name: str, body: bytes, work: int, seconds: float, query: Query) -> Reply:
    """Blocks, so call it in a thread. The answer is read straight into place, without the interpreter's lock."""
    assert process.stdin
    assert process.stdout
    pickle.dump((name, body, work, seconds, query.form, query.others), process.stdin)
    process.stdin.flush()
    return Reply(*pickle.load(process.stdout))


if __name__ == "__main__":
    # Ctrl-C and service managers signal every process. This one finishes its request, and ends when its input does.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    tune_memory()
    cleaner = Cleaner()
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    while True:
        pickle.dump(execute(*pickle.load(sys.stdin.buffer)), answers)
        answers.flush()
        cleaner.after_request()
