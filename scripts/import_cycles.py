#!/usr/bin/env python3
"""Fails if imports form a cycle among the top-level modules of a crate.

    import_cycles.py [CRATE_FOLDER...]

It reads the source, and builds nothing. An import is any path that starts with `crate` or `super`, and a name that the
crate's root passes on counts for the module that it comes from. Modules named `tests` may import anything.
"""

import re
import sys
import tomllib
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Names = tuple[str, ...]

NOT_CODE = re.compile(r"""//[^\n]*|/\*.*?\*/|\b[bc]?r(\#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.DOTALL)
TOKEN = re.compile(r"\w+|::|\S")
EXPORTED_MACRO = re.compile(r"#\[macro_export\].*?macro_rules! (\w+)", re.DOTALL)


def read_code(file: Path) -> str:
    return NOT_CODE.sub(" ", file.read_text())


def read_tree(tokens: list[str], at: int, prefix: Names, leaves: list[tuple[Names, str]]) -> int:
    """Adds each path of a tree such as `a::{b, c::d as e}` with the name that it binds, and says where it ends."""
    if tokens[at] == "{":
        at += 1
        while tokens[at] != "}":
            at = read_tree(tokens, at, prefix, leaves)
            at += tokens[at] == ","
        return at + 1
    path = prefix if tokens[at] == "self" else (*prefix, tokens[at])
    if tokens[at + 1] == "::":
        return read_tree(tokens, at + 2, path, leaves)
    is_renamed = tokens[at + 1] == "as"
    leaves.append((path, tokens[at + 2] if is_renamed else path[-1]))
    return at + (3 if is_renamed else 1)


def imports(file: Path, module: Names) -> Iterator[tuple[Names, Names, str]]:
    """For each import: the module that it is in, its path from the crate's root, and the name that it binds."""
    tokens = TOKEN.findall(read_code(file))
    modules = [module]
    at = 0
    while at < len(tokens):
        token, here = tokens[at], modules[-1]
        is_in_root_use = not here and at > 0 and tokens[at - 1] == "use"
        if is_in_root_use or (token in ("crate", "super") and tokens[at + 1] == "::"):
            leaves: list[tuple[Names, str]] = []
            at = read_tree(tokens, at, (), leaves)
            for path, name in leaves:
                start = () if path[0] == "crate" else here[: len(here) - path.count("super")]
                yield here, (*start, *(part for part in path if part not in ("crate", "super"))), name
            continue
        if token == "{":
            modules.append((*here, tokens[at - 1]) if tokens[at - 2] == "mod" else here)
        elif token == "}":
            modules.pop()
        at += 1


def module_of(file: Path, root: Path) -> Names:
    parts = () if file == root else file.relative_to(root.parent).with_suffix("").parts
    return parts[:-1] if parts[-1:] == ("mod",) else parts


def find_cycle(root: Path) -> list[str]:
    """The steps of one cycle in the crate with this `lib.rs` or `main.rs`, or none."""
    top_level = set(re.findall(r"\bmod (\w+)", read_code(root)))
    modules = {file: module_of(file, root) for file in sorted(root.parent.rglob("*.rs"))}
    modules = {file: module for file, module in modules.items() if not module or module[0] in top_level}
    found = [(file, *each) for file, module in modules.items() for each in imports(file, module)]

    # The modules behind each name in the root. Those under `*` may be behind any other name.
    origins = {name: {name} for name in top_level}
    for _, here, path, name in found:
        if not here and path[0] in top_level:
            origins.setdefault(name, set()).add(path[0])
    for file, module in modules.items():
        origins.update({name: set(module[:1]) for name in EXPORTED_MACRO.findall(read_code(file))})

    edges: dict[str, dict[str, Path]] = {}
    for file, here, path, _ in found:
        if here and path and "tests" not in here:
            for target in sorted(origins.get(path[0], origins.get("*", set())) - {here[0]}):
                edges.setdefault(here[0], {}).setdefault(target, file)
    try:
        TopologicalSorter(edges).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        return [f"`{user}` imports `{used}` in {edges[user][used]}" for user, used in zip(cycle, cycle[1:])]
    return []


def main() -> None:
    workspace = Path(__file__).parent.parent
    members = tomllib.loads((workspace / "Cargo.toml").read_text())["workspace"]["members"]
    folders = [Path(folder) for folder in sys.argv[1:]] or [workspace / member for member in members]
    complaints = []
    for folder in folders:
        roots = sorted(file for file in (folder / "src").rglob("*.rs") if file.name in ("lib.rs", "main.rs"))
        if not roots:
            complaints.append(f"{folder} holds no crate")
        for root in roots:
            if cycle := find_cycle(root):
                complaints.append("\n  ".join([f"{root} has a cycle:", *cycle]))
    sys.exit("\n".join(complaints) or None)


if __name__ == "__main__":
    main()
