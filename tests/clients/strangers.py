"""What a proxy may answer in the service's place, and a loopback server that answers so."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Like many real ones, this page has a doctype, an inline image, a request id and a security policy.
_PAGE = '<!doctype html><title>Sign in</title><svg></svg><p>Sign in to see "jmprior" and its "findings".'
_HTML = {"Content-Type": "text/html", "X-Request-ID": "0123456789abcdef", "Content-Security-Policy": "base-uri 'none'"}

STRANGERS = {
    "page": (200, _HTML, _PAGE),
    "untyped": (200, {}, _PAGE),
    "json": (200, {"Content-Type": "application/json"}, '{"status": "ok", "login": "/page"}'),
    "empty": (204, {}, ""),
    "redirect": (302, {"Location": "/page/"}, ""),
    "challenge": (401, _HTML, _PAGE),
    "problem": (401, {"Content-Type": "application/problem+json"}, '{"status": 401, "detail": "Sign in."}'),
}


class Stranger(BaseHTTPRequestHandler):
    """Answers as the first part of the path says."""

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, body = STRANGERS[self.path.split("/")[1]]
        self.send_response(status)
        for header in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
