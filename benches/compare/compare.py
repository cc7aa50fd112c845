"""Measures arc0 and its peers. `run` starts it, and names the parts."""

import os
import sys

import growth
import paths
import peers
from chart import draw
from measuring import HEAD, measured
from neighbours import neighbours
from servers import BUILT, Lab
from soak import soak

PARTS = {
    "calls": peers.calls,
    "allocator": peers.allocator,
    "list": peers.listing,
    "interfaces": paths.interfaces,
    "writes": paths.writes,
    "features": paths.features,
    "pages": paths.pages,
    "actions": growth.actions,
    "projects": growth.projects,
    "rules": growth.rules,
    "connections": growth.connections,
    "neighbours": neighbours,
}
WITH_DOCUMENTS = {
    "loading": peers.loading,
    "search": paths.search,
    "start-up": paths.start_up,
    "large-apps": growth.large_apps,
}


def main() -> None:
    parts = PARTS | (WITH_DOCUMENTS if "ARC0_TEST_DATA" in os.environ else {})
    # The soak takes an hour, so it runs only when it is named.
    names, parts = sys.argv[1:] or list(parts), parts | {"soak": soak}
    if unknown := [name for name in names if name not in parts]:
        sys.exit(
            f"No part {unknown[0]}. There are {', '.join(parts)}. {', '.join(WITH_DOCUMENTS)} need ARC0_TEST_DATA."
        )
    print(HEAD)
    for name in names:
        with Lab() as lab:
            parts[name](lab)
    bars = {name: figures.cpu for (name, width), figures in measured.items() if width == 32 and (name, 1) in measured}
    if bars:
        (BUILT.parent / "performance.svg").write_text(draw(bars))


if __name__ == "__main__":
    main()
