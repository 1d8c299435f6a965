"""What the benchmarks share: the C library, the data, timing, and the rows of the result.

A benchmark module has a `rows()` that yields `Row`s. Each runs in a process of its own, with the peers held to one
thread. Every figure is a ratio of two measurements that took turns in that process, or a size.
"""

import ctypes
import os
import resource
import shlex
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
STAGE = ROOT / "build" / "stage"
TOOL = STAGE / "bin" / "gridlens"
LIBRARY = ctypes.CDLL(str(STAGE / "lib" / "libgridlens.so.1"))


class Skipped(Exception):
    """The rest of a module's rows cannot be measured on this machine."""


class Error(ctypes.Structure):
    _fields_ = (("code", ctypes.c_int32), ("message", ctypes.c_char * 252))


class Buffer(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("len", ctypes.c_size_t))


@dataclass
class Row:
    """A figure, its unit (such as "times hmmlearn") and its target, if it has one."""

    work: str
    figure: float
    unit: str
    least: float | None = None
    most: float | None = None
    detail: str = ""

    def met(self) -> bool:
        return (self.least is None or self.figure >= self.least) and (self.most is None or self.figure <= self.most)

    def __str__(self) -> str:
        bounds = (("at least", self.least), ("at most", self.most))
        target = ", ".join(f"{words} {bound:.3g}" for words, bound in bounds if bound is not None)
        figure = f"{self.figure:,.0f}" if self.figure >= 100 else f"{self.figure:.3g}"
        return f"| {self.work} | {figure} {self.unit} | {target}{'' if self.met() else ': MISSED'} | {self.detail} |"


def data(relative: str) -> Path:
    """A path under GRIDLENS_DATA."""
    if not os.environ.get("GRIDLENS_DATA"):
        raise Skipped(f"GRIDLENS_DATA is not set, and {relative} is needed")
    return Path(os.environ["GRIDLENS_DATA"]) / relative


def argument(value: Any) -> Any:
    """Arrays and structs go by pointer, and a list of str as C strings. An int fills a whole 64-bit register."""
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise ValueError("the C API takes contiguous, row-major arrays")
        return ctypes.c_void_p(value.ctypes.data)
    if isinstance(value, ctypes.Structure):
        return ctypes.byref(value)
    if isinstance(value, list):
        return (ctypes.c_char_p * len(value))(*(name.encode() for name in value))
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, int):
        return ctypes.c_int64(value)
    return ctypes.c_double(value) if isinstance(value, float) else value


def call(name: str, *arguments: Any) -> None:
    """Calls `gridlens_<name>` with an error appended, and raises its message."""
    error = Error()
    if getattr(LIBRARY, f"gridlens_{name}")(*map(argument, arguments), ctypes.byref(error)):
        raise RuntimeError(f"gridlens_{name}: {error.message.decode()}")


def control(threads: int) -> ctypes.c_void_p:
    """A control that lives as long as the benchmark."""
    handle = ctypes.c_void_p()
    call("control_new", threads, ctypes.byref(handle))
    return handle


def cpu_seconds() -> float:
    """The CPU time of this process and of the children that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds(*works: Callable[[], object], turns: int = 5, clock: Callable[[], float] = cpu_seconds) -> list[float]:
    """The best time of each work, as they take turns. Pass `clock=time.perf_counter` to compare thread counts."""
    best = [float("inf")] * len(works)
    for _ in range(turns):
        for index, work in enumerate(works):
            start = clock()
            work()
            best[index] = min(best[index], clock() - start)
    return best


def added_peak_bytes(work: Callable[[], object]) -> int:
    """How far resident memory rises during `work`. Write to outputs beforehand, or they are counted too."""

    def status(field: str) -> int:
        lines = Path("/proc/self/status").read_text().splitlines()
        return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(field))

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    work()
    return status("VmHWM") - before


def compiled(source: str, *flags: str) -> ctypes.CDLL:
    """Builds a C file of this folder against gridlens, for loops in which Python's cost per call would hide ours."""
    output = ROOT / "build" / f"bench-{Path(source).stem}.so"
    command = [*shlex.split(os.environ.get("CC", "cc")), "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    command += [str(ROOT / "benches" / source), f"-I{STAGE}/include", f"-L{STAGE}/lib", "-lgridlens", *flags]
    subprocess.run([*command, "-o", str(output)], check=True)
    return ctypes.CDLL(str(output))
