"""Copies the licence files of every crate that the libraries and the tool link. Usage: licences.py FOLDER"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

NOTICES = ("licen", "copying", "copyright", "notice", "unlicense")


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def linked(package: str) -> set[tuple[str, str]]:
    tree = output("cargo", "tree", "--locked", "-e", "normal,no-proc-macro", "--prefix", "none", "-p", package)
    return {(name, version.removeprefix("v")) for name, version, *_ in map(str.split, tree.splitlines())}


def main(folder: Path) -> None:
    host = output("rustc", "--print", "host-tuple").strip()
    metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", host))
    in_tool, in_library = linked("gridlens-cli"), linked("gridlens")
    index = ["| Crate | Licence | Linked into |", "|---|---|---|", "| Rust's std | MIT OR Apache-2.0 | both |"]
    for package in metadata["packages"]:
        crate = package["name"], package["version"]
        if crate not in in_tool or package["source"] is None:
            continue
        notices = [
            path for path in Path(package["manifest_path"]).parent.iterdir() if path.name.lower().startswith(NOTICES)
        ]
        if not notices:
            sys.exit(f"{crate[0]} ships no licence file")
        target = folder / "-".join(crate)
        target.mkdir(parents=True)
        for path in notices:
            (shutil.copytree if path.is_dir() else shutil.copy)(path, target / path.name)
        index.append(f"| {target.name} | {package['license']} | {'both' if crate in in_library else 'the tool'} |")
    (folder / "README.md").write_text("\n".join(index) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
