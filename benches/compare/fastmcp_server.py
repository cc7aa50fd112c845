"""FastMCP over an OpenAPI document. Usage: fastmcp_server.py DOCUMENT BASE_URL PORT"""

import json
import sys
import time

import httpx2
import yaml
from fastmcp import FastMCP

document, base_url, port = sys.argv[1:]
began = time.monotonic()
with open(document, "rb") as file:
    spec = json.load(file) if document.endswith(".json") else yaml.load(file, yaml.CSafeLoader)
client = httpx2.AsyncClient(base_url=base_url, headers={"Authorization": "Bearer upstream-key"}, trust_env=False)
server = FastMCP.from_openapi(spec, client=client)
print(json.dumps({"seconds": time.monotonic() - began}), flush=True)
server.run(
    "http",
    host="127.0.0.1",
    port=int(port),
    stateless_http=True,
    json_response=True,
    log_level="warning",
    show_banner=False,
)
