"""A process that keeps the models loaded, and that can be killed in the middle of anything.

Docking and RDKit spend long in compiled loops that hear no signal, so to cancel is to kill.
"""

import ctypes
import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import traceback
from contextlib import suppress
from typing import Any

import psutil

from zeodiff.parallel.processes import end_with
from zeodiff.progress import Watcher, watching
from zeodiff.web.problems import Problem, problem_of

_PR_SET_PDEATHSIG = 1
_DIED = Problem("The calculation stopped unexpectedly. The computer may have run out of memory.")


class Worker:
    """It runs one task at a time. The thread that starts it has to outlive it."""

    def __init__(self) -> None:
        start = f"from {__name__} import work; work({os.getpid()})"
        self._process = psutil.Popen(
            [sys.executable, "-P", "-c", start],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "MPLBACKEND": "agg"},
            start_new_session=True,  # Ctrl-C is for the server to answer
        )

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, task: str, arguments: dict[str, Any], report: Watcher) -> Any:
        """What the function named "module:name" returns, or else a `Problem`."""
        try:
            pickle.dump((task, arguments), self._process.stdin)
            self._process.stdin.flush()
            while True:
                is_last, message = pickle.load(self._process.stdout)
                if is_last:
                    return message
                report(*message)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            return _DIED

    def kill(self) -> None:
        """Safe from any thread. The worker's own workers go with it."""
        with suppress(psutil.Error):
            for process in [self._process, *self._process.children(recursive=True)]:
                with suppress(psutil.Error):
                    process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                pipe.close()


def work(server_pid: int) -> None:
    end_with(server_pid)
    if sys.platform == "linux":  # which can end it even in a loop that lets no other thread run
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not get among the replies

    def send(is_last: bool, message: Any) -> None:
        replies.write(pickle.dumps((is_last, message)))
        replies.flush()

    with suppress(EOFError, BrokenPipeError):
        while True:
            task, arguments = pickle.load(sys.stdin.buffer)
            send(True, attempt(task, arguments, lambda *progress: send(False, progress)))


def attempt(task: str, arguments: dict[str, Any], report: Watcher) -> Any:
    try:
        with watching(report):
            return pkgutil.resolve_name(task)(**arguments)
    except Exception as error:
        if problem := problem_of(error):
            return problem
        traceback.print_exc()
        return Problem(
            "Something went wrong inside zeodiff, through no fault of yours. Nothing was lost. "
            "The window that started the app has the details."
        )
