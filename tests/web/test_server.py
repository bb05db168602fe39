import socket
import stat
from queue import SimpleQueue

import psutil
import pytest
import requests

import zeodiff
from zeodiff.cli.main import main


def test_it_listens_on_loopback_only_and_leaves_nothing_behind(tmp_path):
    before = set(psutil.Process().children())
    with zeodiff.serve(tmp_path / "new", port=0, open_browser=False) as server:
        listening = [c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"]
        assert [ip for ip, port in listening if port == server.port] == ["127.0.0.1"]
        with requests.Session() as browser:
            browser.trust_env, home = False, server.url.partition("?")[0]
            assert [browser.get(u).status_code for u in (home, server.url, home)] == [403, 200, 200]
    assert stat.S_IMODE(server.folder.stat().st_mode) == 0o700
    assert set(psutil.Process().children()) <= before
    socket.create_server(("127.0.0.1", server.port)).close()


def test_the_browser_gets_a_ticket_and_not_the_printed_key(tmp_path, monkeypatch):
    opened = SimpleQueue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    with zeodiff.serve(tmp_path, port=0) as server, requests.Session() as browser:
        browser.trust_env, address = False, opened.get(timeout=60)
        assert address != server.url and browser.get(address).status_code == 200


def test_a_port_in_use_gets_a_message(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(SystemExit, match=f"port {port} is in use"):
            main(["serve", str(tmp_path), "--port", str(port), "--no-browser"])


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "lab.csv").touch()
    with pytest.raises(zeodiff.InputError, match="is a file"):
        zeodiff.serve(tmp_path / "lab.csv", port=0, open_browser=False)
