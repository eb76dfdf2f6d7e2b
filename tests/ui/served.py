"""A real `mpfs ui`, and plain HTTP requests to it."""

import contextlib
import html
import http.client
import re
import subprocess
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit


class Reply(NamedTuple):
    status: int
    text: str
    headers: http.client.HTTPMessage

    def field(self, name):
        return html.unescape(re.search(rf'name="{name}" value="([^"]*)"', self.text)[1])


class Served:
    def __init__(self, address):
        assert address.startswith("http://127.0.0.1:"), "mpfs ui printed no address"
        self.address, self.url = address, urlsplit(address)
        self.origin = f"http://{self.url.netloc}"
        self.cookie = ""
        self.cookie = self.get(f"/?{self.url.query}").headers["Set-Cookie"].partition(";")[0]

    def get(self, path, body=None, **headers):
        sent = {"Cookie": self.cookie, "Origin": body and self.origin} | headers
        with contextlib.closing(http.client.HTTPConnection(self.url.netloc, timeout=60)) as link:
            link.request(
                "POST" if body else "GET", path, body, {n: v for n, v in sent.items() if v}
            )
            reply = link.getresponse()
            if reply.status == 303:
                return self.get(reply.headers["Location"])
            return Reply(reply.status, reply.read().decode(), reply.headers)

    def post(self, path, **form):
        return self.get(path, urlencode(form, doseq=True))


@contextlib.contextmanager
def serving(repo, *options):
    command = ["mpfs", "ui", "--no-open", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=repo.path, **pipes) as process:
        try:
            yield Served(process.stdout.readline().strip())
        finally:
            process.kill()
        assert "Traceback" not in (said := process.stderr.read()), said
