"""A process for heavy requests. A library's pool would copy each answer in one step, which stalls the event loop."""

import os
import pickle
import signal
import sys
from subprocess import DEVNULL, PIPE, Popen

from jmprior.api.memory import tune_memory
from jmprior.operations.registry import Reply, execute


def start() -> Popen[bytes]:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return Popen([sys.executable, "-P", "-m", __name__], stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment)


def ask(process: Popen[bytes], name: str, body: bytes, work: int) -> Reply:
    """Blocks, so call it in a thread. The answer is read straight into place, without the interpreter's lock."""
    assert process.stdin
    assert process.stdout
    pickle.dump((name, body, work), process.stdin)
    process.stdin.flush()
    return Reply(*pickle.load(process.stdout))


if __name__ == "__main__":
    # Ctrl-C and service managers signal every process. This one finishes its request, and ends when its input does.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    tune_memory()
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    while True:
        pickle.dump(execute(*pickle.load(sys.stdin.buffer)), answers)
        answers.flush()
