#!/usr/bin/env python3
"""Prints the licence notices of the crates that are linked into the driver and the command.

notices.py [TARGET]
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
NOTICE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
RULE = "=" * 120
HEADING = """\
FerroCL is built with the Rust standard library (MIT OR Apache-2.0, copyright The Rust Project Contributors),
and with these crates. The files that they come with follow, each text once.
"""


def cargo(*arguments: str) -> str:
    command = ["cargo", *arguments, "--locked", "--color=never"]
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def linked_crates(target: str) -> list[dict[str, Any]]:
    """Build scripts and procedural macros leave no code of their own in a binary."""
    roots = ["--package=ferrocl-cli", "--package=ferrocl-icd"]
    tree = cargo("tree", *roots, f"--target={target}", "--edges=normal,no-proc-macro", "--prefix=none")
    linked = set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))
    crates = json.loads(cargo("metadata", "--format-version=1", f"--filter-platform={target}"))["packages"]
    return [crate for crate in crates if crate["source"] and (crate["name"], crate["version"]) in linked]


def notices(target: str) -> str:
    rows: list[str] = []
    users: dict[str, list[str]] = defaultdict(list)
    for crate in linked_crates(target):
        name, authors = f"{crate['name']} {crate['version']}", ", ".join(crate["authors"])
        rows.append(f"{name}: {crate['license']}" + (f", by {authors}" if authors else ""))
        for file in sorted(Path(crate["manifest_path"]).parent.iterdir()):
            if NOTICE_FILE.match(file.name) and file.is_file():
                users[file.read_text(encoding="utf-8", errors="replace").strip()].append(name)
    texts = ["\n".join([RULE, *names, "", text, ""]) for text, names in users.items()]
    return "\n".join([HEADING, *rows, "", *texts])


if __name__ == "__main__":
    sys.stdout.buffer.write(notices(sys.argv[1] if len(sys.argv) > 1 else "host-tuple").encode())
