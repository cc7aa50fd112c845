"""The HTTP requests that a load sends, each with a text that its reply must hold."""

import json
from typing import Any

REVISION = "2026-07-28"

Exchange = dict[str, str]


def http(method: str, path: str, headers: dict[str, str], body: Any, expected: str) -> Exchange:
    text = "" if body is None else json.dumps(body)
    sized = {} if body is None else {"Content-Type": "application/json", "Content-Length": str(len(text))}
    lines = "".join(f"{name}: {value}\r\n" for name, value in ({"Host": "127.0.0.1"} | sized | headers).items())
    return {"sent": f"{method} {path} HTTP/1.1\r\n{lines}\r\n{text}", "expected": expected}


def bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"}


def mcp(key: str, method: str, params: dict[str, Any], expected: str, path: str = "/mcp") -> Exchange:
    meta = {"protocolVersion": REVISION, "clientCapabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    params = params | {"_meta": {f"io.modelcontextprotocol/{name}": value for name, value in meta.items()}}
    headers = bearer(key) | {
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": REVISION,
        "Mcp-Method": method,
    }
    if "name" in params:
        headers["Mcp-Name"] = params["name"]
    return http("POST", path, headers, {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, expected)


def tool_call(key: str, tool: str, arguments: dict[str, Any], expected: str, path: str = "/mcp") -> Exchange:
    return mcp(key, "tools/call", {"name": tool, "arguments": arguments}, expected, path)


def executed(key: str, action: str, arguments: dict[str, Any], expected: str) -> Exchange:
    """A call as an agent makes it in the default tool mode."""
    return tool_call(key, "execute_action", {"action": action, "arguments": arguments}, expected)


def item(id: int | str) -> str:
    """What the upstream's reply for this item holds."""
    return f"item-{id}-end"
