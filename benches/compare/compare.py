"""Measures arc0 and its peers. `run` starts it."""

import json
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from chart import draw
from servers import BUILT, ON_MIMALLOC, Lab, Postgres, Server

SECONDS = float(os.environ.get("SECONDS_EACH", 2))
ROUNDS = int(os.environ.get("ROUNDS", 5))
USERS = 1_000
REVISION = "2026-07-28"
QUERIES = ["create an issue", "list the customer's invoices", "send a message to a channel", "upload a file", "find calendar events", "delete a user"]

Exchange = dict[str, str]


@dataclass
class Figures:
    cpu: float
    rate: float
    p50: float
    p99: float
    mebibytes: float


measured: dict[tuple[str, int], Figures] = {}


def mcp(key: str, method: str, params: dict[str, Any], expected: str) -> Exchange:
    meta = {"protocolVersion": REVISION, "clientCapabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    params = params | {"_meta": {f"io.modelcontextprotocol/{name}": value for name, value in meta.items()}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    headers = {
        "Host": "127.0.0.1",
        "Authorization": f"Bearer {key}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": REVISION,
        "Mcp-Method": method,
        "Content-Length": len(body),
    } | ({"Mcp-Name": params["name"]} if "name" in params else {})
    return {"sent": "POST /mcp HTTP/1.1\r\n" + "".join(f"{name}: {value}\r\n" for name, value in headers.items()) + "\r\n" + body, "expected": expected}


def at_root(server: Server, requests: list[Exchange]) -> tuple[Server, list[Exchange]]:
    return server, [request | {"sent": request["sent"].replace("/mcp", "/", 1)} for request in requests]


def load(lab: Lab, server: Server, requests: list[Exchange], connections: int, seconds: float, rate: float | None = None) -> Figures:
    done = lab.rig("load", {"port": server.port, "requests": requests, "connections": connections, "seconds": seconds, "rate": rate})[1]
    cpu = server.new_cpu_seconds() / done["calls"] * 1e6
    return Figures(cpu, done["calls"] / done["seconds"], done["p50"], done["p99"], server.mebibytes())


def measure(lab: Lab, rows: dict[str, tuple[Server, list[Exchange]]], widths: tuple[int, ...] = (1, 32)) -> None:
    """After a warm-up, each row's round with the median CPU. The rows take turns, so that a slow minute slows all."""
    for row in rows.values():
        load(lab, *row, max(widths), SECONDS / 2)
    for connections in widths:
        rounds = [{name: load(lab, *row, connections, SECONDS) for name, row in rows.items()} for _ in range(ROUNDS)]
        for name in rows:
            ranked = sorted((each[name] for each in rounds), key=lambda figures: figures.cpu)
            own = measured[name, connections] = ranked[ROUNDS // 2]
            cpu = f"{own.cpu:,.0f} | {ranked[0].cpu:,.0f} to {ranked[-1].cpu:,.0f}"
            print(f"| {name} | {connections} | {cpu} | {own.rate:,.0f} | {own.p50:.2f} | {own.p99:.2f} | {own.mebibytes:.0f} |", flush=True)


def called(server: Server, tool: str = "shop_get_item_0") -> tuple[Server, list[Exchange]]:
    keys = server.keys * (USERS // len(server.keys))
    return server, [mcp(key, "tools/call", {"name": tool, "arguments": {"id": id}}, f"item-{id}-end") for id, key in enumerate(keys)]


def documents() -> list[Path]:
    return sorted(path for path in Path(os.environ["ARC0_TEST_DATA"], "openapi").resolve().iterdir() if path.suffix in (".json", ".yaml"))


def stripe() -> Path:
    return next(path for path in documents() if path.stem == "stripe")


def in_memory(lab: Lab, suffix: str, env: dict[str, str]) -> dict[str, tuple[Server, list[Exchange]]]:
    return {
        f"arc0 in memory, HTTP API{suffix}": called(lab.arc0_in_memory([lab.api(10)], USERS, env)),
        f"arc0 in memory, MCP server{suffix}": called(lab.arc0_in_memory([{"mcp": f"{lab.upstream}/mcp/10"}], USERS, env)),
        f"mcp-proxy, MCP server{suffix}": at_root(*called(lab.mcp_proxy(10, env))),
    }


def calls(lab: Lab) -> None:
    plain = [{"sent": f"GET /api/{id} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", "expected": f"item-{id}-end"} for id in range(USERS)]
    unlogged = {"mcp-proxy, no audit entries": at_root(*called(lab.mcp_proxy(10, writes_audit=False)))}
    measure(lab, {"nginx, a plain proxy": (lab.nginx(), plain)} | in_memory(lab, "", {}) | unlogged)
    assert "shop_get_item_0" in (lab.folder / "audit.log").read_text(), "mcp-proxy keeps no audit log"


def allocator(lab: Lab) -> None:
    rows = in_memory(lab, ", on mimalloc", ON_MIMALLOC)
    assert all("mimalloc" in Path(f"/proc/{server.pids[0]}/maps").read_text() for server, _ in rows.values())
    measure(lab, rows, (32,))


def stores(lab: Lab) -> None:
    ours = {"arc0 on SQLite": lab.arc0_serve([lab.api(10)], USERS), "arc0 and PostgreSQL": lab.arc0_serve([lab.api(10)], USERS, Postgres(lab))}
    reads = {f"{name}, HTTP API": called(server) for name, server in ours.items()}
    measure(lab, reads | {"FastMCP, HTTP API": called(lab.fastmcp(lab.items_document(10)), "get_item_0")})
    measure(lab, {f"{name}, a write": called(server, "shop_mark_item") for name, server in ours.items()}, (32,))


def listing(lab: Lab) -> None:
    def listed(server: Server) -> tuple[Server, list[Exchange]]:
        return server, [mcp(key, "tools/list", {}, "get_item_999") for key in server.keys]

    ours = listed(lab.arc0_in_memory([{"mcp": f"{lab.upstream}/mcp/1000"}], 10))
    measure(lab, {"arc0, list of 1,000 tools": ours, "mcp-proxy, list of 1,000 tools": at_root(*listed(lab.mcp_proxy(1_000)))}, (1,))


def search(lab: Lab) -> None:
    server = lab.arc0_in_memory([lab.document(path) for path in documents()], 10)
    requests = [mcp(key, "tools/call", {"name": "search_actions", "arguments": {"query": query}}, "inputSchema") for key in server.keys for query in QUERIES]
    measure(lab, {"arc0, search of all the documents": (server, requests)}, (32,))


def loading(lab: Lab) -> None:
    for name, start in [("arc0", lambda: lab.arc0_in_memory([lab.document(stripe())], 1)), ("FastMCP", lambda: lab.fastmcp(stripe()))]:
        server = start()
        print(f"{name} loads Stripe's document in {server.seconds_to_load:.2f} s, with a peak of {server.mebibytes('VmHWM'):.0f} MiB", flush=True)


def scale(lab: Lab) -> None:
    servers = {actions: lab.arc0_in_memory([lab.document(lab.items_document(actions))], USERS) for actions in (10, 10_000)}
    measure(lab, {f"arc0 in memory, {actions:,} actions": called(server) for actions, server in servers.items()}, (32,))
    small, postgres = Postgres(lab), Postgres(lab)
    rows = {f"arc0 and PostgreSQL, {count:,} connections": called(lab.arc0_serve([lab.api(10)], USERS, own)) for count, own in [(1_000, small), (1_000_000, postgres)]}
    # Copies of the real ones, under ids that fall among theirs. They are never opened.
    postgres.sql("""
        INSERT INTO arc0.arc0_records SELECT kind, project, 'conn_' || left(md5(id || copy), 24), version, body,
            ARRAY(SELECT lookup || '#' || copy FROM unnest(lookups) lookup), NULL
            FROM arc0.arc0_records, generate_series(1, 999) copy WHERE kind = 'connection';
        INSERT INTO arc0.arc0_lookups SELECT kind, project, unnest(lookups) AS lookup, id FROM arc0.arc0_records
            WHERE kind = 'connection' ORDER BY lookup ON CONFLICT DO NOTHING
    """)
    small.settle()
    postgres.settle()
    measure(lab, rows, (32,))
    each = "SELECT ({}) / count(*) FROM arc0.arc0_{}"
    size = "pg_total_relation_size('arc0.arc0_{}')".format
    connection, entry = postgres.sql(each.format(f"{size('records')} + {size('lookups')}", "records")), postgres.sql(each.format(size("audit"), "audit"))
    print(f"With their indexes, a record takes {connection} bytes and an audit entry {entry}")


def crowd(lab: Lab) -> None:
    server = lab.arc0_serve([lab.document(stripe())], 10_000)
    call = {"name": "stripe_GetCustomersCustomer"}
    requests = [mcp(key, "tools/call", call | {"arguments": {"customer": f"c{id}"}}, f"item-c{id}-end") for id, key in enumerate(server.keys)]
    with ThreadPoolExecutor() as pool:
        running, sizes = pool.submit(load, lab, server, requests, 32, 601, 500), []
        while not wait([running], 60).done:
            sizes.append(f"{server.mebibytes():.0f}")
    print(f"10,000 users make {running.result().rate:.0f} calls a second to Stripe's app. MiB at each minute: {', '.join(sizes)}")


def beside(item: int) -> Figures:
    """Others' calls while one user asks for `item` 256 times and then ten times a second, the default limit."""
    with Lab() as lab:
        server, requests = called(lab.arc0_serve([lab.api(10)], USERS))
        request = mcp(server.keys[0], "tools/call", {"name": "shop_get_item_0", "arguments": {"id": item}}, "")["sent"].encode()
        load(lab, server, requests, 32, 1)
        with ThreadPoolExecutor() as pool, ExitStack() as sockets:
            others, burst = pool.submit(load, lab, server, requests[1:], 32, 20, 500), 256
            while not wait([others], 0.1).done:
                for _ in range(burst):
                    sockets.enter_context(socket.create_connection(("127.0.0.1", server.port))).sendall(request)
                burst = 1
        return replace(others.result(), mebibytes=server.mebibytes("VmHWM"))


def neighbours(_: Lab) -> None:
    """For each way to misbehave, the round with the median p99."""
    items = {"behaves": 0, "hangs": -1, "drips": -2, "never stops": -3}
    rounds = [{name: beside(item) for name, item in items.items()} for _ in range(ROUNDS)]
    for name in items:
        ranked = sorted((each[name] for each in rounds), key=lambda figures: figures.p99)
        own, spread = ranked[ROUNDS // 2], f"{ranked[0].p99:.1f} to {ranked[-1].p99:.1f}"
        print(f"Beside a provider that {name}: p50 {own.p50:.1f} ms, p99 {own.p99:.1f} ms ({spread}), a peak of {own.mebibytes:.0f} MiB", flush=True)


PARTS = {"calls": calls, "allocator": allocator, "stores": stores, "list": listing, "search": search, "loading": loading, "scale": scale, "neighbours": neighbours, "crowd": crowd}

if __name__ == "__main__":
    if {"search", "loading", "crowd"} & set(sys.argv[1:] or PARTS) and "ARC0_TEST_DATA" not in os.environ:
        sys.exit("Set ARC0_TEST_DATA, or name only parts that need no documents: calls allocator stores list scale neighbours")
    print("| Work | Connections | CPU a call, µs | Its range | Calls a second | p50, ms | p99, ms | MiB |\n|---|--:|--:|--:|--:|--:|--:|--:|")
    for part in sys.argv[1:] or PARTS:
        with Lab() as lab:
            PARTS[part](lab)
    bars = {name: figures.cpu for (name, connections), figures in measured.items() if connections == 32 and (name, 1) in measured}
    if bars:
        (BUILT.parent / "performance.svg").write_text(draw(bars))
