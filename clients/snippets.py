"""Writes the manual's TypeScript and Python blocks to files, for `clients/check` to check their types.

Usage: snippets.py CLONE FOLDER
"""

import re
import sys
from pathlib import Path

# What the blocks leave to the reader's own program.
TYPESCRIPT_GLOBALS = """
declare const Arc0: typeof import("@arc0/client").Arc0, verifyWebhook: typeof import("@arc0/client").verifyWebhook;
declare const arc0: InstanceType<typeof Arc0>, project: ReturnType<typeof arc0.project>;
declare const user: ReturnType<typeof project.user>, url: string, key: string;
declare const session: { project: string; user: string }, query: { arc0_challenge: string }, request: Request;
declare const button: HTMLButtonElement, redirect: (url: string) => Response, show: (outcome: unknown) => void;
"""
PYTHON_GLOBALS = 'key = ""\n'

clone, folder = map(Path, sys.argv[1:])
folder.mkdir()
(folder / "globals.d.ts").write_text(TYPESCRIPT_GLOBALS)
for page in [clone / "README.md", *clone.glob("docs/*.md")]:
    blocks = re.findall(r"^```(ts|python)\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)
    for number, (language, code) in enumerate(blocks):
        name = f"{page.stem.replace('-', '_')}_{number}"
        if language == "python":
            (folder / f"{name}.py").write_text(PYTHON_GLOBALS + code)
        elif re.search(r"^return ", code, re.MULTILINE):
            (folder / f"{name}.ts").write_text(f"export async function route() {{\n{code}}}\n")
        else:
            (folder / f"{name}.ts").write_text(f"{code}export {{}};\n")
