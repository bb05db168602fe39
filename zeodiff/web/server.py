"""Starting and stopping the app."""

import errno
import logging
import os
import socket
import threading
import webbrowser
from pathlib import Path

from zeodiff.errors import InputError

HOST = "127.0.0.1"
DEFAULT_FOLDER = "~/zeodiff-campaigns"
USUAL_PORT = 8642


class Server:
    """The app, running in the background of this process until `stop` or the end of a `with`.

    Attributes
    ----------
    url
        The address to open. It holds the key, so keep it to yourself.
    folder
        Where the campaigns and the shelf are kept.
    """

    def __init__(self, folder: Path, listener: socket.socket) -> None:
        from waitress.server import create_server

        from zeodiff.web.app import create_app
        from zeodiff.web.guards import MAX_UPLOAD_BYTES, Keys
        from zeodiff.web.jobs import Jobs

        self.folder, self.port = folder, listener.getsockname()[1]
        self._keys, self.jobs = Keys(), Jobs()
        self.url = self._address(self._keys.printed)
        # Somewhat over the limit, the app explains it. Far over, the request is not even read.
        most_bytes = 5 * MAX_UPLOAD_BYTES
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._sockets: dict = {}
        self._http = create_server(
            create_app(folder, self.jobs, self._keys, self.port),
            map=self._sockets,
            sockets=[listener],
            threads=8,
            ident="zeodiff",
            max_request_body_size=most_bytes,
            outbuf_overflow=most_bytes,  # pages stay in memory, so a full disk can be reported
        )
        self._thread = threading.Thread(target=self._http.run, daemon=True)
        self._thread.start()
        self.jobs.warm_up()

    def _address(self, key: str) -> str:
        return f"http://{HOST}:{self.port}/?key={key}"

    def open_browser(self) -> None:
        # A browser that runs in the terminal would not return.
        address = self._address(self._keys.new_ticket())
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    def wait(self) -> None:
        """Block until the app is stopped."""
        while self._thread.is_alive():
            self._thread.join(0.5)  # an endless wait ignores Ctrl-C on Windows

    def stop(self) -> None:
        """End any job, and stop listening. Every entry is on disk already."""
        from waitress.wasyncore import close_all

        self.jobs.close()
        if self._thread.is_alive():
            self._http.task_dispatcher.shutdown()
            self._http.trigger.pull_trigger(lambda: close_all(self._sockets))
            self._thread.join()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<zeodiff is at {self.url}, with campaigns in {self.folder}>"


def serve(
    folder: str | Path = DEFAULT_FOLDER, port: int | None = None, open_browser: bool = True
) -> Server:
    """Start the app, which only this computer can reach, and only with the key in its `url`.

    It runs in the background, so a notebook carries on. A script calls `wait()` on the result.

    Parameters
    ----------
    folder
        Where campaigns and the shelf are kept. A new folder is readable by this account alone.
    port
        The port to listen on. The default is 8642, or any free one if that is taken.
    open_browser
        Whether to open the app in the default browser.

    Examples
    --------
    >>> with serve("campaigns", open_browser=False) as server:
    ...     print(server.url)
    http://127.0.0.1:.../?key=...
    """
    listener = _listen(port)
    try:
        server = Server(_private_folder(folder), listener)
    except BaseException:
        listener.close()
        raise
    if open_browser:
        server.open_browser()
    return server


def _private_folder(folder: str | Path) -> Path:
    path = Path(os.path.expanduser(folder)).resolve()  # noqa: PTH111 (pathlib raises for ~nobody)
    if path.exists() and not path.is_dir():
        raise InputError(f"{folder} is a file; campaigns are kept in a folder")
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def _listen(port: int | None) -> socket.socket:
    if port is not None and not 0 <= port <= 65535:
        raise InputError(f"a port is a number up to 65535, not {port}")
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((HOST, 0))
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"port {port} is in use, perhaps by another zeodiff. Stop that, or choose another"
            ) from None
        raise InputError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None
