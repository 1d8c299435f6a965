"""What the Go binding adds to a batch call. go/main.go measures it."""

import json
import os
import subprocess
from collections.abc import Iterator

from harness import ROOT, STAGE, Row


def rows() -> Iterator[Row]:
    paths = {"PKG_CONFIG_PATH": str(STAGE / "lib" / "pkgconfig"), "LD_LIBRARY_PATH": str(STAGE / "lib")}
    # Go's cache does not see the header change, so -a builds everything again.
    command = ["go", "run", "-a", "."]
    lines = subprocess.check_output(command, cwd=ROOT / "benches" / "go", env=os.environ | paths, text=True)
    for times in map(json.loads, lines.splitlines()):
        detail = f"{1e3 * times['bare']:.1f} ms of CPU bare"
        yield Row(f"Go: {times['work']}", times["binding"] / times["bare"], "times bare cgo", most=1.05, detail=detail)
