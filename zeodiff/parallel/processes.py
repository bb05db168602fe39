"""Worker processes that do not outlive their command."""

import os
import threading
import time
from contextlib import suppress

import psutil


def end_with(parent_pid: int) -> None:
    """End this process once that one has, or a killed command would keep its GPUs and cores."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
