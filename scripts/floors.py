"""Checks that imports run down the floors of docs/architecture.md, and that no files import each other in a loop."""

import graphlib
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

# Each crate's top-level modules by floor, from the ground up. Those on one floor do not import each other.
FLOORS: dict[str, list[set[str]]] = {
    "src": [{"base"}, {"learn"}, {"fhmm", "anomaly", "profile", "diagnosis", "codec"}, {"ffi"}],
    "crates/table/src": [{"limits", "terminal"}, {"source"}, {"cell"}, {"layout"}, {"shape"}, {"view"}],
    "crates/cli/src": [{"output"}, {"context", "report"}, {"sample"}, {"commands"}],
}
# The packages from the ground up, by folder. Each may depend only on those before it.
PACKAGES = {"gridlens": ".", "gridlens-c": "crates/c", "gridlens-table": "crates/table", "gridlens-cli": "crates/cli"}
Module = tuple[str, ...]

USE = r"^\s*(?:pub\S* )?use ([^;]+);"
RE_EXPORT = r"^\s*pub\S* use ([^;]+);"
# A path that is written out where it is needed, as in `crate::base::time::DAY_MS`.
INLINE_PATH = r"(?<!use )(?<!\(in )(?<!::)\b((?:crate|super)(?:::\w+)+)"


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
        if "tests" not in module:
            code = re.sub(r"//.*", "", re.split(r"#\[cfg\(test\)\]\nmod \w+ \{", file.read_text())[0])
            sources[module[:-1] if module[-1] in ("mod", "lib", "main") else module] = code

    def used(module: Module, pattern: str) -> Iterator[Module]:
        for tree in re.findall(pattern, sources[module], re.MULTILINE):
            for path in paths(tree):
                ups = path.count("super")
                if path[0] == "crate":
                    yield path[1:]
                elif ups or (*module, path[0]) in sources:
                    yield module[: len(module) - ups] + path[ups:]

    def home(path: Module) -> Module:
        module = max((path[:length] for length in range(len(path) + 1) if path[:length] in sources), key=len)
        origins = [origin for origin in used(module, RE_EXPORT) if origin[-1:] == path[len(module) :][:1]]
        return home(origins[0]) if origins else module

    return {
        module: {home(path) for pattern in (USE, INLINE_PATH) for path in used(module, pattern)} - {module}
        for module in sources
    }


def floor_faults(root: Path, floors: list[set[str]]) -> Iterator[str]:
    graph = imports(root)
    floor = {room: number for number, rooms in enumerate(floors) for room in rooms}
    if strays := {module[0] for module in graph if module} - floor.keys():
        yield f"{root}: no floor is given for {', '.join(sorted(strays))}"
        return
    for module, others in graph.items():
        for other in others:
            if module and other and module[0] != other[0] and floor[other[0]] >= floor[module[0]]:
                yield f"{root}: {'::'.join(module)} imports {'::'.join(other)}, which is not on a lower floor"
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as loop:
        yield f"{root}: a loop of imports: " + " <- ".join("::".join(module) for module in loop.args[1])


def package_faults() -> Iterator[str]:
    for number, (name, folder) in enumerate(PACKAGES.items()):
        manifest = tomllib.loads(Path(folder, "Cargo.toml").read_text())
        tables = [manifest, *manifest.get("target", {}).values()]
        needs = {need for table in tables for kind in table if kind.endswith("dependencies") for need in table[kind]}
        for above in list(PACKAGES)[number + 1 :]:
            if above in needs:
                yield f"{name} depends on {above}, which is above it"


def main() -> int:
    faults = [fault for root, floors in FLOORS.items() for fault in floor_faults(Path(root), floors)]
    faults += package_faults()
    print("\n".join(faults) or "all imports run down the floors")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
