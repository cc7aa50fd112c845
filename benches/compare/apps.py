"""The apps that arc0 and its peers are given."""

import json
import os
from pathlib import Path
from typing import Any

from servers import Lab

App = dict[str, Any]

AUTH = """
[[auth]]
id = "key"
keys = [{ name = "key", label = "Key" }]
headers = { Authorization = "Bearer {key}" }
"""
ACTION = """
[[actions]]
name = "{name}"
description = "{description}"
method = "{method}"
path = "{folder}/{{id}}"
arguments.id.type = "integer"
"""
# An action of about the size that people write.
LONGER_ACTION = """
[[actions]]
name = "get_item_{number}"
description = "Reads one item of kind {number} in PROJECT by its id, with all of its lines."
method = "GET"
path = "/kinds/{number}/{{id}}"
arguments.id = {{ type = "integer", description = "The item's id." }}
arguments.view = {{ type = "string", description = "Which fields to give." }}
"""


def shop(base_url: str, actions: int = 10) -> App:
    """An app file with reads of 1 KB, a write, and one action for each of the upstream's other replies."""
    tables = [ACTION.format(name=f"get_item_{n}", description="Item.", method="GET", folder="") for n in range(actions)]
    tables.append(ACTION.format(name="mark_item", description="Mark.", method="POST", folder=""))
    for reply in ["escaped", "long", "file", "list"]:
        tables.append(ACTION.format(name=f"get_item_{reply}", description="Item.", method="GET", folder=f"/{reply}"))
    return app_file(base_url, "".join(tables))


def large_shop(base_url: str) -> App:
    """An app file of 200 KB."""
    tables = "".join(LONGER_ACTION.format(number=number) for number in range(200_000 // len(LONGER_ACTION)))
    return app_file(base_url, tables)


def app_file(base_url: str, tables: str) -> App:
    return {"file": f'id = "shop"\nname = "Shop"\nbase_url = "{base_url}/api"\n{AUTH}{tables}'}


def mcp_server(lab: Lab, tools: int = 10) -> App:
    return {"mcp": f"{lab.upstream}/mcp/{tools}"}


def document(lab: Lab, path: Path, id: str | None = None) -> App:
    return {"document": {"id": id or path.stem, "path": str(path), "base_url": f"{lab.upstream}/api"}}


def shop_document(lab: Lab, operations: int = 10) -> Path:
    parameters = [{"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}]
    read = {"parameters": parameters, "responses": {"200": {"description": "The item"}}}
    paths = {f"/items/{n}/{{id}}": {"get": read | {"operationId": f"get_item_{n}"}} for n in range(operations)}
    whole = {"openapi": "3.0.3", "info": {"title": "Shop", "version": "1"}, "paths": paths}
    return lab.write("shop.json", json.dumps(whole))


def vendor_documents() -> list[Path]:
    """The largest first."""
    paths = Path(os.environ["ARC0_TEST_DATA"], "openapi").resolve().iterdir()
    return sorted((path for path in paths if path.suffix in (".json", ".yaml")), key=lambda path: -path.stat().st_size)


def stripe() -> Path:
    return next(path for path in vendor_documents() if path.stem == "stripe")
