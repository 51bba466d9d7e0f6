"""Listens on HOST:PORT, and discards each upload of whole mebibytes."""
import http.server
import socketserver
import sys


class Discard(http.server.BaseHTTPRequestHandler):
    def do_PUT(self):
        chunk = bytearray(2**20)
        for _ in range(int(self.headers['Content-Length']) // len(chunk)):
            assert self.rfile.readinto(chunk) == len(chunk)
        self.send_response(200)
        self.end_headers()


socketserver.TCPServer((sys.argv[1], int(sys.argv[2])), Discard).serve_forever()
