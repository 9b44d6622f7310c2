"""Hugging Face's two endpoints on loopback, serving the folder FOLDER/OWNER/NAME.

Files beside those folders set its mood: `cut` ends each download after that many bytes, `spoil`
changes a byte, `whole` ignores ranges, `token` is demanded. Requests are noted in `requests`.
"""

import hashlib
import http.server
import json
import re
import sys
import urllib.parse
from pathlib import Path

FOLDER = Path(sys.argv[1])
COMMIT = "c0ffee" * 6 + "0123"


def mood(name: str) -> str:
    return (FOLDER / name).read_text() if (FOLDER / name).exists() else ""


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self, status: int, body: bytes = b"", sent: int | None = None,
               **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content_Length": str(len(body)), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body[:sent])

    def list_files(self, repository: Path) -> None:
        files = [{"rfilename": str(file.relative_to(repository)),
                  "lfs": {"size": file.stat().st_size,
                          "sha256": hashlib.sha256(file.read_bytes()).hexdigest()}}
                 for file in sorted(repository.rglob("*")) if file.is_file()]
        self.answer(200, json.dumps({"sha": COMMIT, "siblings": files}).encode())

    def send_file(self, file: Path) -> None:
        body = file.read_bytes()
        if mood("spoil"):
            body = body[:-1] + b"?"
        cut = int(mood("cut")) if mood("cut") else None
        if not self.headers["Range"] or mood("whole"):
            return self.answer(200, body, cut)
        start = int(self.headers["Range"].strip("bytes=-"))
        self.answer(206, body[start:], cut,
                    Content_Range=f"bytes {start}-{len(body) - 1}/{len(body)}")

    def do_GET(self) -> None:
        path = urllib.parse.unquote(self.path)
        with open(FOLDER / "requests", "a") as log:
            print(path, self.headers["Range"] or "", file=log)
        listing = re.fullmatch(r"/api/models/(.*)\?blobs=true", path)
        if mood("token") and self.headers["Authorization"] != f"Bearer {mood('token')}":
            self.answer(401)
        elif listing and (FOLDER / listing[1]).is_dir():
            self.list_files(FOLDER / listing[1])
        elif f"/resolve/{COMMIT}/" in path:
            self.answer(302, Location="/store" + self.path.replace(f"/resolve/{COMMIT}", ""))
        elif path.startswith("/store/"):
            self.send_file(FOLDER / path.removeprefix("/store/"))
        else:
            self.answer(401)


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
