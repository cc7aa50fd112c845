"""A long, mixed load, to see that memory, open files and the database stay level."""

import itertools
import json
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import apps
from measuring import Work, load, send
from messages import bearer, executed, http, item, mcp, tool_call
from paths import ADMIN, QUERIES, command
from servers import Lab, Postgres, Server

MINUTES = int(os.environ.get("MINUTES", "60"))
USERS, REQUESTS_A_SECOND = 200, 300
HELD = "[[rules]]\ndecision = 'ask'\nactions = ['shop_get_item_1']\n"


def steady_load(server: Server) -> Work:
    """Mostly reads, with writes, searches, lists of tools, REST and the management API among them."""
    requests = [http("GET", f"{ADMIN}/connections", bearer(server.admin_key), None, "conn_")]
    for id, key in enumerate(server.keys):
        requests += 6 * [executed(key, "shop_get_item_0", {"id": id}, item(id))]
        requests += [
            executed(key, "shop_mark_item", {"id": id}, item(id)),
            tool_call(key, "search_actions", {"query": QUERIES[id % len(QUERIES)]}, "actions"),
            mcp(key, "tools/list", {}, "execute_action"),
            http("POST", "/api/agent/v1/capabilities/shop_get_item_escaped", bearer(key), {"id": id}, item(id)),
        ]
    random.Random(1).shuffle(requests)
    return Work(server, requests)


def visit(server: Server, user: str) -> None:
    """A new user connects, gets a long result, a file, a held call and a subscription, and is erased."""

    def admin(route: str, body: dict[str, Any], expected: str) -> Any:
        return send(server, http("POST", f"{ADMIN}/users/{user}/{route}", bearer(server.admin_key), body, expected))

    admin("connections", {"app": "shop", "keys": {"key": f"upstream-key-of-{user}"}}, "conn_")
    admin("links", {"app": "shop", "label": "second"}, "url")
    key = admin("endpoints", {"agent": "soak"}, "key")["key"]
    kept = send(server, executed(key, "shop_get_item_long", {"id": 1}, "resultId"))["result"]["content"][0]["text"]
    send(server, tool_call(key, "read_result", {"resultId": json.loads(kept)["resultId"]}, "A-1"))
    send(server, executed(key, "shop_get_item_file", {"id": 1}, "file_"))
    send(server, executed(key, "shop_get_item_1", {"id": 1}, "approval_required"))
    watched = {"action": "get_item_list", "arguments": {"id": 1}, "id": "line", "list": "lines"}
    send(server, mcp(key, "events/poll", {"name": "shop.item_added", "arguments": watched}, "cursor"))
    admin("erasure", {}, "stage")


def soak_on(lab: Lab, postgres: Postgres | None) -> None:
    server = lab.arc0_serve([apps.shop(lab.upstream)], USERS, postgres, tool_mode="meta", rules=HELD)
    command(server, "audit", "retention", "300s")
    work, visitors = steady_load(server), itertools.count()
    for minute in range(1, MINUTES + 1):
        with ThreadPoolExecutor() as pool:
            loading = pool.submit(load, lab, work, 32, 60, REQUESTS_A_SECOND)
            while not loading.done():
                visit(server, f"visitor-{next(visitors)}")
                time.sleep(2)
        if postgres:
            store, size = "PostgreSQL", int(postgres.sql("SELECT pg_database_size('postgres')"))
        else:
            store, size = "SQLite", sum(file.stat().st_size for file in Path(server.env["ARC0_HOME"]).glob("arc0.db*"))
        figures, files = loading.result(), len(os.listdir(f"/proc/{server.pids[0]}/fd"))
        used = f"{figures.mebibytes:.0f} MiB of memory, {files} open files, a database of {size / 2**20:.0f} MiB"
        print(f"{store}, minute {minute}: {used}, p99 {figures.p99:.1f} ms", flush=True)


def soak(lab: Lab) -> None:
    """Runs on SQLite and on PostgreSQL at once."""
    with Lab() as other, ThreadPoolExecutor() as pool:
        on_postgres = pool.submit(soak_on, other, Postgres(other))
        soak_on(lab, None)
        on_postgres.result()
