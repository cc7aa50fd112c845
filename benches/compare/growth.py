"""The parts that show how a call's cost changes as apps, projects, rules and connections grow."""

import os
import random

import apps
from measuring import Work, measure, warm
from messages import item, mcp, tool_call
from paths import regex_rules, searches
from peers import USERS, called
from servers import Lab, Postgres

CONNECTIONS = int(os.environ.get("CONNECTIONS", "1000000"))
ACCOUNTS_EACH = 10


def actions(lab: Lab) -> None:
    def calls_among(count: int) -> Work:
        return called(lab.arc0_in_memory([apps.document(lab, apps.shop_document(lab, count))], USERS))

    measure(lab, {f"A call among {count:,} actions": calls_among(count) for count in (10, 10_000)})


def large_apps(lab: Lab) -> None:
    """The ten largest documents, each under many ids. One user has connected every app, and another only the first."""
    largest, rows = apps.vendor_documents()[:10], {}
    for count in (10, 200):
        copies = [apps.document(lab, largest[number % len(largest)], f"app{number}") for number in range(count)]
        server = lab.arc0_serve(copies, 2, apps_of_others=1)
        rows[f"A search of {count} large apps"] = warm(lab, searches(server, server.keys[:1]))
        rows[f"A search of one of {count} large apps"] = warm(lab, searches(server, server.keys[1:]))
    measure(lab, rows, (1,))


def projects(lab: Lab) -> None:
    def calls_in(count: int) -> Work:
        return warm(lab, called(lab.arc0_serve([apps.large_shop(lab.upstream)], 1_000 // count, projects=count)))

    measure(lab, {f"A call in one of {count:,} projects": calls_in(count) for count in (10, 1_000)})


def rules(lab: Lab) -> None:
    def listed(count: int) -> Work:
        server = lab.arc0_in_memory([apps.shop(lab.upstream, 90)], 10, rules=regex_rules(count))
        return Work(server, [mcp(key, "tools/list", {}, "get_item_89") for key in server.keys])

    measure(lab, {f"A list of 100 tools under {count} regular expressions": listed(count) for count in (0, 20)}, (1,))


def connections(lab: Lab) -> None:
    """Each user has ten accounts, and each call picks a user and an account at random."""

    def at_random(count: int) -> Work:
        postgres = Postgres(lab)
        server = lab.arc0_serve_copied([apps.shop(lab.upstream)], count // ACCOUNTS_EACH, ACCOUNTS_EACH, postgres)
        each = "SELECT (pg_total_relation_size('arc0.arc0_records') + pg_total_relation_size('arc0.arc0_lookups'))"
        print(f"With their indexes, {count:,} connections take {int(postgres.sql(each)) // count:,} bytes each")
        dice, tools = (
            random.Random(1),
            ["shop_get_item_0"] + [f"shop__a{n}__get_item_0" for n in range(1, ACCOUNTS_EACH)],
        )
        picks = [(dice.choice(server.keys), dice.choice(tools)) for _ in range(min(count, 200_000))]
        return Work(server, [tool_call(key, tool, {"id": 1}, item(1)) for key, tool in picks])

    rows = {f"A call on one of {count:,} connections": at_random(count) for count in (1_000, CONNECTIONS)}
    measure(lab, {f"{name}, from the start": work for name, work in rows.items()})
    # A key's first call in five minutes also writes the time of its use. Above, that is nearly each call on the million.
    for work in rows.values():
        warm(lab, called(work.server), 32)
    measure(lab, {f"{name}, once each key has been used": work for name, work in rows.items()})
