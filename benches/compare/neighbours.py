"""What other users' calls take while one user's provider misbehaves."""

import socket
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import replace

import apps
from measuring import ROUNDS, Figures, Work, load
from messages import tool_call
from peers import USERS, called
from servers import Lab


def beside(item: int) -> Figures:
    """Others' calls while one user asks for `item` 256 times and then ten times a second, the default limit."""
    with Lab() as lab:
        work = called(lab.arc0_serve([apps.shop(lab.upstream)], USERS))
        server = work.server
        request = tool_call(server.keys[0], "shop_get_item_0", {"id": item}, "")["sent"].encode()
        load(lab, work, 32, 1)
        with ThreadPoolExecutor() as pool, ExitStack() as sockets:
            others, burst = pool.submit(load, lab, Work(server, work.requests[1:]), 32, 20, 500), 256
            while not wait([others], 0.1).done:
                for _ in range(burst):
                    sockets.enter_context(socket.create_connection(("127.0.0.1", server.port))).sendall(request)
                burst = 1
        return replace(others.result(), mebibytes=server.mebibytes("VmHWM"))


def neighbours(_: Lab) -> None:
    """For each way to misbehave, prints the round with the median p99."""
    items = {"behaves": 0, "hangs": -1, "drips": -2, "never stops": -3}
    rounds = [{name: beside(item) for name, item in items.items()} for _ in range(ROUNDS)]
    for name in items:
        ranked = sorted((each[name] for each in rounds), key=lambda figures: figures.p99)
        own, spread = ranked[ROUNDS // 2], f"{ranked[0].p99:.1f} to {ranked[-1].p99:.1f}"
        times = f"p50 {own.p50:.1f} ms, p99 {own.p99:.1f} ms ({spread})"
        print(f"Beside a provider that {name}: {times}, a peak of {own.mebibytes:.0f} MiB", flush=True)
