"""Checks that imports run down the floors of docs/architecture.md, and that no files import each other in a loop."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

FLOORS = {"base": 1, "learn": 2, "fhmm": 3, "anomaly": 3, "profile": 3, "diagnosis": 3, "codec": 3, "ffi": 4}
Module = tuple[str, ...]


def paths(tree: str) -> Iterator[Module]:
    """Spells out a `use` tree: `a::{b, c::d}` gives (a, b) and (a, c, d)."""
    prefixes: list[Module] = [()]
    path: Module = ()
    for token in re.findall(r"\w+|[{},]", re.sub(r"\s+as\s+\w+", "", tree) + ","):
        if token == "{":
            prefixes.append(prefixes[-1] + path)
        elif token in ",}":
            if path:
                yield prefixes[-1] + path
            if token == "}":
                prefixes.pop()
        path = () if token in "{,}" else (*path, token)


def imports(root: Path) -> dict[Module, set[Module]]:
    """Each file's imports, followed through re-exports to the file that defines them. Unit tests are left out."""
    sources = {}
    for file in root.rglob("*.rs"):
        module = file.relative_to(root).with_suffix("").parts
        if module[0] != "bin" and "tests" not in module:
            code = re.sub(r"//.*", "", re.split(r"#\[cfg\(test\)\]\nmod \w+ \{", file.read_text())[0])
            sources[module[:-1] if module[-1] in ("mod", "lib", "main") else module] = code

    def used(module: Module, keyword: str) -> Iterator[Module]:
        for tree in re.findall(rf"^\s*{keyword} ([^;]+);", sources[module], re.MULTILINE):
            for path in paths(tree):
                ups = path.count("super")
                if path[0] == "crate":
                    yield path[1:]
                elif ups or (*module, path[0]) in sources:
                    yield module[: len(module) - ups] + path[ups:]

    def home(path: Module) -> Module:
        module = max((path[:length] for length in range(len(path) + 1) if path[:length] in sources), key=len)
        origins = [origin for origin in used(module, r"pub\S* use") if origin[-1:] == path[len(module) :][:1]]
        return home(origins[0]) if origins else module

    return {module: {home(path) for path in used(module, r"(?:pub\S* )?use")} - {module} for module in sources}


def main() -> int:
    library = imports(Path("src"))
    faults = [
        f"{'::'.join(module)} imports {'::'.join(other)}, which is not on a lower floor"
        for module, others in library.items()
        for other in others
        if module and other and module[0] != other[0] and FLOORS[other[0]] >= FLOORS[module[0]]
    ]
    for graph in (library, imports(Path("src/bin/gridlens"))):
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as loop:
            faults.append("a loop of imports: " + " <- ".join("::".join(module) for module in loop.args[1]))
    print("\n".join(faults) or f"the imports of {len(library)} library files run down the floors")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
