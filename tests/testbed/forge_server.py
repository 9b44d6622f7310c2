"""git's own HTTP backend behind a password, and a stand-in for GitHub's "create a pull request".

Usage: forge_server.py ROOT TOKEN. It prints its port, logs each API call to ROOT/calls, and
answers with ROOT/reply.json where that exists.
"""

import base64
import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

ROOT, TOKEN = Path(sys.argv[1]), sys.argv[2]
OPEN: list[tuple[str, str, str]] = []


def has_branch(repository: str, branch: str) -> bool:
    return subprocess.call(["git", f"--git-dir={ROOT}/{repository}.git", "show-ref", "--quiet",
                            "--verify", f"refs/heads/{branch}"]) == 0


def invalid(**error: str) -> tuple[int, dict[str, Any]]:
    return 422, {"message": "Validation Failed", "errors": [{"resource": "PullRequest", **error}]}


def create_pull(repository: str, fields: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    owner, _, head = fields["head"].partition(":")
    if not has_branch(repository, fields["base"]):
        return invalid(field="base", code="invalid")
    if not has_branch(f"{owner}/{repository.split('/')[1]}", head):
        return invalid(field="head", code="invalid")
    if (repository, fields["head"], fields["base"]) in OPEN:
        return invalid(code="custom",
                       message=f"A pull request already exists for {fields['head']}.")
    OPEN.append((repository, fields["head"], fields["base"]))
    return 201, {"html_url": f"https://forge.example/{repository}/pull/{len(OPEN)}"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: Any) -> None:
        pass

    def reply(self, status: int, body: bytes, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def read_body(self) -> bytes:
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def serve_api(self, body: bytes) -> None:
        fields = json.loads(body)
        with (ROOT / "calls").open("a") as calls:
            print(json.dumps({"path": self.path, "headers": dict(self.headers), **fields}),
                  file=calls)
        headers: dict[str, str] = {}
        if (ROOT / "reply.json").exists():
            status, answer, headers = json.loads((ROOT / "reply.json").read_text())
        elif self.headers["Authorization"] != f"Bearer {TOKEN}":
            status, answer = 401, {"message": "Bad credentials"}
        else:
            status, answer = create_pull("/".join(self.path.split("/")[4:6]), fields)
        self.reply(status, json.dumps(answer).encode(), headers)

    def serve_git(self, body: bytes) -> None:
        given = base64.b64decode((self.headers["Authorization"] or "").partition(" ")[2])
        if TOKEN not in given.decode().split(":"):
            return self.reply(401, b"", {"WWW-Authenticate": 'Basic realm="forge"'})
        path, _, query = self.path.partition("?")
        output = subprocess.run(["git", "http-backend"], input=body, stdout=subprocess.PIPE, env={
            "PATH": os.environ["PATH"], "GIT_PROJECT_ROOT": str(ROOT), "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "tester", "REQUEST_METHOD": self.command, "PATH_INFO": path,
            "QUERY_STRING": query, "CONTENT_TYPE": self.headers["Content-Type"] or "",
            "HTTP_CONTENT_ENCODING": self.headers["Content-Encoding"] or "",
            "GIT_PROTOCOL": self.headers["Git-Protocol"] or ""}).stdout
        head, _, rest = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        self.reply(int(headers.pop("Status", "200")[:3]), rest, headers)

    def do_POST(self) -> None:
        (self.serve_api if self.path.startswith("/api/v3/") else self.serve_git)(self.read_body())

    do_GET = do_POST


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
