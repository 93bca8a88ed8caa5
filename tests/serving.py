"""The app's real server, for tests to talk to."""

import http.client
import json
import re
import subprocess
import time

from conftest import COMMAND

# Zoé's 24/20 passes up the best opening roll there is, and her 6-1 the next best. Her double is far too early.
# Any judge calls all three blunders.
BLUNDERS = """; [EventDate "2024.03.09"]
 5 point match

 Game 1
 Zoé : 0                        Bob : 0
  1) 31: 24/20                   42: 8/4 6/4
  2)  Doubles => 2                Drops
      Wins 1 point

 Game 2
 Zoé : 1                        Bob : 0
  1) 61: 8/2 6/5                 55: 13/3 13/3
  2) 22:
"""
OPENING_31 = "XGID=-b----E-C---eE---c-e----B-:0:0:1:31:0:0:0:0:10"


def until(condition, seconds=240):
    """Long enough for a first run to compile on a busy machine."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


class Server:
    def __init__(self, folder):
        self.folder, self.port = folder, 0
        self.start()

    def start(self):
        options = ["--port", str(self.port), "--no-browser", "--data", "data", "--agent", "expert"]
        with (self.folder / "errors.txt").open("a") as errors:
            pipes = {"stdout": subprocess.PIPE, "stderr": errors, "encoding": "utf-8"}
            self.process = subprocess.Popen([*COMMAND, "web", *options], cwd=self.folder, **pipes)
        self.address, port = re.search(r"(http://127\.0\.0\.1:(\d+))/", self.process.stdout.readline()).groups()
        self.port = int(port)

    def kill(self):
        """Its output ends only once the processes that it started have ended too."""
        self.process.kill()
        self.process.communicate(timeout=60)
        assert "Traceback" not in (errors := (self.folder / "errors.txt").read_text("utf-8")), errors

    def send(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=240)
        try:
            content = json.dumps(body) if isinstance(body, dict) else body
            connection.request(method, path, content, {name.replace("_", "-"): text for name, text in headers.items()})
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def __call__(self, path, body=None, status=200, method=None):
        found, content = self.send(method or ("GET" if body is None else "POST"), f"/api{path}", body)
        assert found == status, content
        return json.loads(content)

    def error(self, path, body=None, status=400):
        return self(path, body, status)["error"]

    def new_game(self, **rules):
        address = f"/games/{self('/games', {'opponent': 'pubeval', 'seed': 1} | rules)['id']}"
        return address, self(address, {"version": 1, "kind": "begin"})
