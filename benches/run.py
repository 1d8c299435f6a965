"""Runs gridlens beside its peers and prints a Markdown table. Usage: run.py [MODULE...]"""

import importlib
import multiprocessing
import os
import sys
from pathlib import Path


def measure(module: str) -> None:
    # Imported only here, after the thread counts are set.
    from harness import Skipped

    met = True
    try:
        for row in importlib.import_module(module).rows():
            print(row, flush=True)
            met &= row.met()
    except Skipped as reason:
        print(f"| {module} | skipped | | {reason} |", flush=True)
    sys.exit(0 if met else 1)


def main() -> int:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    sources = sorted(Path(__file__).parent.glob("*.py"))
    modules = sys.argv[1:] or [path.stem for path in sources if "\ndef rows(" in path.read_text()]
    print("| Work | Measured | Target | Detail |\n|---|---|---|---|", flush=True)
    failed = False
    for module in modules:
        process = multiprocessing.get_context("spawn").Process(target=measure, args=(module,))
        process.start()
        process.join()
        failed |= process.exitcode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
