"""A proxy on loopback that injects faults."""

import http.client
import http.server
import socket
import struct
import threading


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def forward(self, body):
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.upstream)
        headers = {key: value for key, value in self.headers.items() if key != "Expect"}
        upstream.request(self.command, self.path, body or None, headers)
        response = upstream.getresponse()
        answer = response.status, response.getheaders(), response.read()
        upstream.close()
        return answer

    def reply(self, status, headers, body, fault=None):
        self.send_response_only(status)
        for key, value in headers:
            if key.lower() not in ("transfer-encoding", "connection") and (
                key.lower() != "content-length" or self.command == "HEAD"
            ):
                self.send_header(key, value)
        if fault != "unsized" and self.command != "HEAD":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        is_cut = fault in ("short", "unsized")
        self.wfile.write(body[: len(body) // 2] if is_cut else body)
        self.close_connection = is_cut

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, self.headers.get("Range")))
        fault = self.server.choose(self)
        if isinstance(fault, int):
            self.reply(fault, [("Content-Length", "0")], b"")
        elif isinstance(fault, bytes):
            self.reply(200, [], fault)
        elif fault == "reset":
            self.reset()
        elif fault == "silence":
            self.rfile.read(1)
            self.close_connection = True
        elif fault == "lost":
            self.forward(body)
            self.reset()
        else:
            self.reply(*self.forward(body), fault)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve


class Proxy(http.server.ThreadingHTTPServer):
    """`choose` gets each request, and gives its fault: None, a status, a body, or a word above."""

    def __init__(self, upstream, choose):
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream = upstream
        self.choose = choose
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, *_):
        """A client that gives up closes its connection."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def in_turn(*faults, when=lambda request: True):
    left = list(faults)
    return lambda request: left.pop(0) if left and when(request) else None
