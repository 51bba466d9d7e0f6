"""Uploads MEBIBYTES to HOST:PORT, through a tunnel if there is a proxy, and prints the bytes a second."""
import base64
import http.client
import os
import sys
import time
from urllib.parse import unquote, urlsplit

host, port, mebibytes = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
size = mebibytes * 2**20
first_hop = urlsplit(os.environ.get('http_proxy', f'http://{host}:{port}'))
client = http.client.HTTPConnection(first_hop.hostname, first_hop.port)
if 'http_proxy' in os.environ:
    login = base64.b64encode(unquote(f'{first_hop.username}:{first_hop.password}').encode()).decode()
    client.set_tunnel(host, port, {'Proxy-Authorization': f'Basic {login}'})
start = time.perf_counter()
client.request('PUT', '/', [bytes(2**20)] * mebibytes, {'Content-Length': size})
assert client.getresponse().status == 200
print(size / (time.perf_counter() - start))
