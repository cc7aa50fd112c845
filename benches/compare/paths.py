"""The parts that time each of arc0's interfaces and features beside a plain call."""

import json
import os
import statistics
import subprocess
import time
from typing import Any
from urllib.parse import urlsplit

import apps
from measuring import Work, measure, send
from messages import bearer, http, item, mcp, tool_call
from peers import USERS, called, called_in_meta_mode
from servers import BUILT, Lab, Postgres, Server

ADMIN = "/api/admin/v1/projects/default"
QUERIES = [
    "create an issue",
    "list the customer's invoices",
    "send a message to a channel",
    "upload a file",
    "find calendar events",
    "delete a user",
    "who is on call this week",
    "add a song to my playlist",
]


def regex_rules(count: int) -> str:
    """Rules that every action has to pass, half of them on its name and half on an argument."""
    subjects = ["action", "string(args.id)"]
    conditions = [f'{subjects[n % 2]}.matches("(?i)^(secret|private)[-_]\\\\w+{n}$")' for n in range(count)]
    return "".join(f"[[rules]]\ndecision = 'deny'\nwhen = '{condition}'\n" for condition in conditions)


def interfaces(lab: Lab) -> None:
    """One read of 1 KB by each way in, and with each thing that could make it cost more."""
    shop = [apps.shop(lab.upstream)]
    server, (tls_url, certificate) = lab.arc0_in_memory(shop, USERS), lab.upstream_over_tls()
    users, action = list(enumerate(server.keys)), "shop_get_item_0"
    rest = [
        http("POST", f"/api/agent/v1/capabilities/{action}", bearer(key), {"id": id}, item(id)) for id, key in users
    ]
    admin, rust = [], []
    for id, _ in users:
        call = {"action": action, "arguments": {"id": id}}
        route = f"{ADMIN}/users/user-{id}/agents/bench/calls"
        admin.append(http("POST", route, bearer(server.admin_key), call, item(id)))
        rust.append(http("POST", "/rust-calls", {}, call | {"user": f"user-{id}", "times": 100}, item(id)))
    rows = {
        "A plain call": called(server),
        "In `meta` mode": called_in_meta_mode(lab.arc0_in_memory(shop, USERS, tool_mode="meta")),
        "An OpenAPI operation": called(lab.arc0_in_memory([apps.document(lab, apps.shop_document(lab))], USERS)),
        "Through REST": Work(server, rest),
        "Through the management API": Work(server, admin),
        "Through the Rust API": Work(server, rust, calls_per_request=100),
        "With escapes in the reply": called(server, "shop_get_item_escaped"),
        "With TLS to the provider": called(
            lab.arc0_in_memory([apps.shop(tls_url)], USERS, root_certificate=certificate)
        ),
        "Under 20 rules with regular expressions": called(lab.arc0_in_memory(shop, USERS, rules=regex_rules(20))),
        "A write": called(server, "shop_mark_item"),
    }
    measure(lab, rows)


def writes(lab: Lab) -> None:
    shop = [apps.shop(lab.upstream)]
    servers = {"on SQLite": lab.arc0_serve(shop, USERS), "and PostgreSQL": lab.arc0_serve(shop, USERS, Postgres(lab))}
    measure(lab, {f"A write, arc0 serve {name}": called(own, "shop_mark_item") for name, own in servers.items()})


def features(lab: Lab) -> None:
    """Long results, files, triggers and the management API's lists, on SQLite."""
    server = lab.arc0_serve([apps.shop(lab.upstream)], 100)

    def for_each_user(tool: str, expected: str) -> Work:
        return Work(server, [tool_call(key, tool, {"id": 1}, expected) for key in server.keys])

    kept, pages, polls = for_each_user("shop_get_item_long", "resultId"), [], []
    for key, request in zip(server.keys, kept.requests, strict=True):
        result = json.loads(send(server, request)["result"]["content"][0]["text"])["resultId"]
        pages.append(tool_call(key, "read_result", {"resultId": result}, "A-1"))
        watched = {"action": "get_item_list", "arguments": {"id": 1}, "id": "line", "list": "lines"}
        poll = {"name": "shop.item_added", "arguments": watched}
        cursor = send(server, mcp(key, "events/poll", poll, "cursor"))["result"]["cursor"]
        polls.append(mcp(key, "events/poll", poll | {"cursor": cursor}, '"events":[]'))
    connections = http("GET", f"{ADMIN}/connections", bearer(server.admin_key), None, "conn_")
    rows = {
        "A page of a kept result": Work(server, pages),
        "A poll of a trigger's 20 items": Work(server, polls),
        "The management API's list of 100 connections": Work(server, [connections]),
        "A reply of 100 KB, which is kept": kept,
        "A download of 1 MiB, which is kept": for_each_user("shop_get_item_file", "file_"),
    }
    measure(lab, rows, (8,))


def pages(lab: Lab) -> None:
    rule = "[[rules]]\ndecision = 'ask'\nactions = ['shop_mark_item']\n"
    server = lab.arc0_in_memory([apps.shop(lab.upstream)], 10, rules=rule)
    link = {"app": "shop", "label": "second"}
    connect = send(server, http("POST", f"{ADMIN}/users/user-0/links", bearer(server.admin_key), link, "url"))["url"]
    held = send(server, tool_call(server.keys[0], "shop_mark_item", {"id": 1}, "approval_required"))
    approval = held["result"]["structuredContent"]["error"]["url"]

    def page(url: str) -> Work:
        browser = {"Cookie": "arc0_test_user=user-0", "Accept": "text/html", "Accept-Language": "de"}
        return Work(server, [http("GET", urlsplit(url).path, browser, None, "</html>")])

    urls = {
        "The connect page": connect,
        "An approval's page": approval,
        "The page of one's connections": "/connections",
    }
    measure(lab, {name: page(url) for name, url in urls.items()}, (8,))


def searches(server: Server, keys: list[str]) -> Work:
    asked = [tool_call(key, "search_actions", {"query": query}, "actions") for key in keys for query in QUERIES]
    return Work(server, asked)


def search(lab: Lab) -> None:
    documents = [apps.document(lab, path) for path in apps.vendor_documents()]
    by_words, with_model = lab.arc0_serve(documents, 2), lab.arc0_serve(documents, 2, has_model=True)
    # The command waits until every action has its vector, which the server then reads.
    command(with_model, "--user", "user-0", "search", "anything")
    rows = {
        "A search of the vendors' documents by words": searches(by_words, by_words.keys),
        "The same with the model": searches(with_model, with_model.keys),
    }
    measure(lab, rows, (1,))


def command(server: Server, *arguments: str) -> tuple[float, float]:
    """Runs `arc0` in a server's home, and returns its time and its CPU in milliseconds."""
    began = time.perf_counter()
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([BUILT / "arc0", *arguments], env=server.env, **quiet) as process:
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0, f"arc0 {' '.join(arguments)} failed"
    return (time.perf_counter() - began) * 1e3, (used.ru_utime + used.ru_stime) * 1e3


def start_up(lab: Lab) -> None:
    shop, documents = [apps.shop(lab.upstream)], [apps.document(lab, path) for path in apps.vendor_documents()]
    homes = {"one app": lab.arc0_serve(shop, 1), "the vendors' documents": lab.arc0_serve(shop + documents, 1)}
    lines = [["--version"], ["connections"], ["call", "shop_get_item_0", '{"id": 1}'], ["search", QUERIES[0]]]
    for name, server in homes.items():
        for line in lines:
            runs = [command(server, "--user", "user-0", *line) for _ in range(9)]
            took, cpu = (statistics.median(column) for column in zip(*runs, strict=True))
            print(f"`arc0 {line[0]}` in a home with {name}: {took:.0f} ms, and {cpu:.0f} ms of CPU", flush=True)
