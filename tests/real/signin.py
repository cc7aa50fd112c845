"""The official Python MCP client, given nothing but a URL. Usage: signin.py URL

It prints the page for a person to open, and then calls a tool for each line of JSON.
"""

import json
import sys

import anyio
import httpx2
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client


async def open_url(url: str) -> None:
    print(json.dumps({"open": url}), flush=True)


async def main(url: str) -> None:
    auth = BrowserAuth("<b>Python</b>", open_url=open_url, http_client_factory=lambda: httpx2.AsyncClient(trust_env=False))
    async with httpx2.AsyncClient(auth=auth, trust_env=False) as http:
        async with Client(streamable_http_client(url, http_client=http)) as client:
            print("{}", flush=True)
            while line := await anyio.to_thread.run_sync(sys.stdin.readline):
                result = await client.call_tool(json.loads(line)["tool"], {})
                print(result.model_dump_json(by_alias=True), flush=True)


anyio.run(main, sys.argv[1])
