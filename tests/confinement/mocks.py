"""Servers on the jail's loopback: a package registry, and a name server that gives its address for every name but one."""

import http.server
import io
import socket
import threading
import zipfile


def wheel():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("tiny.py", "VALUE = 42\n")
        files.writestr("tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n")
        files.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        files.writestr("tiny-1.0.dist-info/RECORD", "")
    return archive.getvalue()


PAGES = {
    "/": b"package\n",
    "/large": b"x" * 5_000_000,
    "/simple/tiny/": b'<a href="/tiny-1.0-py3-none-any.whl">tiny</a>',
    "/tiny-1.0-py3-none-any.whl": wheel(),
}


class Registry(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(PAGES[self.path])))
        self.end_headers()
        self.wfile.write(PAGES[self.path])

    def do_CONNECT(self):
        """As a proxy, it answers what comes through the tunnel itself."""
        self.server.requests.append(f"{self.path} {self.headers['Proxy-Authorization']}")
        self.send_response(200)
        self.end_headers()
        self.close_connection = False

    def log_message(self, *arguments):
        pass


def registry(address="127.0.0.1"):
    server = http.server.ThreadingHTTPServer((address, 0), Registry)
    server.requests = []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def name_server():
    """Returns the list of the queries that it has had."""
    server, queries = socket.socket(type=socket.SOCK_DGRAM), []
    server.bind(("127.0.0.1", 53))

    def serve():
        while True:
            query, client = server.recvfrom(512)
            queries.append(query)
            question = query[12 : query.index(b"\0", 12) + 5]
            answer = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4\x7f\0\0\1" if question.endswith(b"\0\1\0\1") and b"unresolved" not in question else b""
            server.sendto(query[:2] + b"\x81\x80\0\1\0" + bytes([bool(answer)]) + b"\0\0\0\0" + question + answer, client)

    threading.Thread(target=serve, daemon=True).start()
    return queries
