"""The parts that compare arc0 with mcp-proxy, FastMCP and nginx."""

import apps
from measuring import Work, measure
from messages import executed, http, item, mcp, tool_call
from servers import SYSTEM_ALLOCATOR, Lab, Postgres, Server

USERS = 1_000


def called(server: Server, tool: str = "shop_get_item_0", path: str = "/mcp") -> Work:
    """Each user calls the tool by its own name."""
    keys = server.keys * max(1, USERS // len(server.keys))
    return Work(server, [tool_call(key, tool, {"id": id}, item(id), path) for id, key in enumerate(keys)])


def called_in_meta_mode(server: Server, action: str = "shop_get_item_0") -> Work:
    return Work(server, [executed(key, action, {"id": id}, item(id)) for id, key in enumerate(server.keys)])


def in_memory(lab: Lab, suffix: str = "", env: dict[str, str] | None = None) -> dict[str, Work]:
    return {
        f"arc0 in memory, HTTP API{suffix}": called(lab.arc0_in_memory([apps.shop(lab.upstream)], USERS, env)),
        f"arc0 in memory, MCP server{suffix}": called(lab.arc0_in_memory([apps.mcp_server(lab)], USERS, env)),
        f"mcp-proxy{suffix}": called(lab.mcp_proxy(10, env), path="/"),
    }


def calls(lab: Lab) -> None:
    """One call on each of arc0's stores and through each peer."""
    document = apps.shop_document(lab)
    shop = [apps.document(lab, document)]
    on_sqlite = lab.arc0_serve(shop, USERS, tool_mode="meta")
    on_postgres = lab.arc0_serve(shop, USERS, Postgres(lab), tool_mode="meta")
    passed_on = [tool_call("none", "shop_get_item_0", {"id": id}, item(id), f"/{id}") for id in range(USERS)]
    rows = in_memory(lab) | {
        "arc0 serve on SQLite": called_in_meta_mode(on_sqlite),
        "arc0 serve and PostgreSQL": called_in_meta_mode(on_postgres),
        "FastMCP": called(lab.fastmcp(document), "get_item_0"),
        "A bare proxy on axum and reqwest": Work(lab.bare_proxy(), passed_on),
        "nginx": Work(lab.nginx(), [http("GET", f"/api/{id}", {}, None, item(id)) for id in range(USERS)]),
    }
    measure(lab, rows, (32, 1))
    assert "shop_get_item_0" in (lab.folder / "audit.log").read_text(), "mcp-proxy keeps no audit log"


def allocator(lab: Lab) -> None:
    measure(lab, in_memory(lab, ", on glibc's allocator", SYSTEM_ALLOCATOR))


def listing(lab: Lab) -> None:
    def listed(server: Server, path: str) -> Work:
        return Work(server, [mcp(key, "tools/list", {}, "get_item_999", path) for key in server.keys])

    rows = {
        "arc0, a list of 1,000 tools": listed(lab.arc0_in_memory([apps.mcp_server(lab, 1_000)], 10), "/mcp"),
        "mcp-proxy, a list of 1,000 tools": listed(lab.mcp_proxy(1_000), "/"),
    }
    measure(lab, rows, (1,))


def loading(lab: Lab) -> None:
    servers = {
        "arc0": lab.arc0_in_memory([apps.document(lab, apps.stripe())], 1),
        "FastMCP": lab.fastmcp(apps.stripe()),
    }
    for name, server in servers.items():
        peak = server.mebibytes("VmHWM")
        print(f"{name} loads Stripe's document in {server.seconds_to_load:.2f} s, with a peak of {peak:.0f} MiB")
