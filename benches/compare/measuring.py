"""Puts servers under load in turn, and prints a table's rows."""

import http.client
import json
import os
import socket
from dataclasses import dataclass
from typing import Any

from messages import Exchange
from servers import Lab, Server

SECONDS = float(os.environ.get("SECONDS_EACH", "2"))
ROUNDS = int(os.environ.get("ROUNDS", "5"))
# Only the rows whose names hold this text are measured.
ONLY = os.environ.get("ONLY", "")
HEAD = "| Work | Connections | CPU, µs | Its range | A second | p50, ms | p99, ms | MiB |\n|---|" + "--:|" * 7


@dataclass
class Work:
    server: Server
    requests: list[Exchange]
    calls_per_request: int = 1
    # How many have been sent. A round goes on from there, so a long list is not cut to its start.
    sent: int = 0


@dataclass
class Figures:
    cpu: float
    rate: float
    p50: float
    p99: float
    mebibytes: float


measured: dict[tuple[str, int], Figures] = {}


def load(lab: Lab, work: Work, connections: int, seconds: float, rate: float | None = None) -> Figures:
    settings = {"port": work.server.port, "requests": work.requests, "start": work.sent}
    done = lab.rig("load", settings | {"connections": connections, "seconds": seconds, "rate": rate})[1]
    work.sent += done["calls"]
    calls, each = done["calls"] * work.calls_per_request, work.calls_per_request
    cpu = work.server.new_cpu_seconds() / calls * 1e6
    return Figures(cpu, calls / done["seconds"], done["p50"] / each, done["p99"] / each, work.server.mebibytes())


def measure(lab: Lab, rows: dict[str, Work], widths: tuple[int, ...] = (32,)) -> None:
    """Prints each row's round with the median CPU. The rows take turns, so that a slow minute slows them all."""
    rows = {name: work for name, work in rows.items() if ONLY in name}
    for work in rows.values():
        load(lab, work, max(widths), SECONDS / 2)
    for connections in widths:
        rounds = [{name: load(lab, work, connections, SECONDS) for name, work in rows.items()} for _ in range(ROUNDS)]
        for name in rows:
            ranked = sorted((each[name] for each in rounds), key=lambda figures: figures.cpu)
            own = measured[name, connections] = ranked[ROUNDS // 2]
            cpu = f"{own.cpu:,.0f} | {ranked[0].cpu:,.0f} to {ranked[-1].cpu:,.0f}"
            rest = f"{own.rate:,.0f} | {own.p50:.2f} | {own.p99:.2f} | {own.mebibytes:.0f}"
            print(f"| {name} | {connections} | {cpu} | {rest} |", flush=True)


def warm(lab: Lab, work: Work, connections: int = 4) -> Work:
    """Sends each request at least once, so that no round pays for loading an app."""
    while work.sent < len(work.requests):
        load(lab, work, connections, connections / 4)
    return work


def send(server: Server, request: Exchange) -> Any:
    """Sends one request outside any measurement, and returns its reply's JSON."""
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(request["sent"].encode())
        reply = http.client.HTTPResponse(connection)
        reply.begin()
        text = reply.read().decode()
    assert request["expected"] in text, text
    return json.loads(text)
