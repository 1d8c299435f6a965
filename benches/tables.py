"""Reading tables: the tool beside pandas.read_csv, on simulated files.

No command only reads. So reading is timed on a copy whose last row is faulty: the command parses and stores every row
before it, and stops there. The whole command, analysis and output included, is timed too. Tags and Green Button XML are
converted after their last row, so they are timed through `gridlens inspect`.
"""

import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness import TOOL, Row, seconds

QUICK_FIT = ["--preset", "single", "--rounds", 1]


def command(*words: object) -> list[str]:
    return [str(TOOL), *map(str, words), "--threads", "1"]


def run(*words: object) -> None:
    subprocess.run(command(*words), check=True, capture_output=True)


def peak_bytes(*words: object) -> int:
    """The command's own peak memory. What the kernel reports at its exit would include this process's."""
    peak_kb = 0
    with subprocess.Popen(command(*words), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak_kb = int(found[1])
            time.sleep(0.002)
    if process.returncode:
        raise RuntimeError(f"{words} failed")
    return 1024 * peak_kb


def beside_pandas(work: str, path: Path, words: list[object], **options: Any) -> Row:
    text, faulty = path.read_text(), path.with_suffix(".faulty")
    faulty.write_text(text.rstrip() + "oops\n")

    def read() -> None:
        done = subprocess.run(command(*words, faulty, "-o", "/dev/null"), capture_output=True, text=True)
        if f"line {n_lines}," not in done.stderr:
            raise RuntimeError(f"the tool did not stop at the last row: {done.stderr}")

    n_lines = text.count("\n")
    ours, whole, theirs = seconds(
        read, lambda: run(*words, path, "-o", "/dev/null"), lambda: pd.read_csv(path, **options)
    )
    detail = f"{len(text) / 1e6:.0f} MB; the whole command takes {whole / theirs:.1f} times as long as pandas' reading"
    return Row(work, theirs / ours, "times pandas", least=1, detail=detail)


def growth(work: str, words: list[object], table: pd.DataFrame, path: Path) -> Row:
    peaks = []
    for part in (table[: len(table) // 10], table):
        part.to_csv(path, index=False)
        peaks.append(peak_bytes(*words, path, "-o", "/dev/null"))
    detail = f"{peaks[1] / 1e6:.0f} MB for {len(table):,} rows"
    return Row(f"{work}, ten times the rows", peaks[1] / peaks[0], "times the memory", most=1.5, detail=detail)


def inspected(path: Path, *words: object) -> Callable[[], None]:
    return lambda: run("inspect", path, *words)


def scaling(work: str, words: list[object], paths: list[Path]) -> Iterator[Row]:
    """A streaming command on two files, of which the second has ten times the rows."""
    runs = [partial(run, *words, path, "-o", "/dev/null") for path in paths]
    few, many = seconds(*runs, turns=3)
    yield Row(f"{work}, ten times the rows", many / few, "times the time", most=12)
    peaks = [peak_bytes(*words, path, "-o", "/dev/null") for path in paths]
    detail = f"{peaks[1] / 1e6:.0f} MB for a file of {paths[1].stat().st_size / 1e6:.0f} MB"
    yield Row(f"{work}, ten times the rows", peaks[1] / peaks[0], "times the memory", most=1.5, detail=detail)


def features(folder: Path, random: np.random.Generator) -> Iterator[Row]:
    path, fit = folder / "rows.csv", ["iforest", "fit", "--trees", 1]
    table = pd.DataFrame(random.normal(50, 20, (400_000, 10)).round(4)).add_prefix("x")
    table.to_csv(path, index=False)
    yield beside_pandas("Reading features", path, fit)
    table.round().astype(int).to_csv(path, index=False)
    yield beside_pandas("Reading whole numbers", path, fit)
    table.assign(state=random.choice(["normal", "hot"], len(table)))[["state", *table]].to_csv(path, index=False)
    yield beside_pandas("Reading labelled rows", path, ["diagnose", "fit", "--label", "state", *QUICK_FIT])
    table.to_csv(path, index=False, sep=";", decimal=",")
    yield beside_pandas("Reading semicolons and decimal commas", path, fit, sep=";", decimal=",")
    run("iforest", "fit", path, "-o", folder / "forest")
    yield growth("Scoring", ["iforest", "score", folder / "forest"], table, path)


def meter(folder: Path, random: np.random.Generator) -> Iterator[Row]:
    path, times = folder / "meter.csv", pd.date_range("2024-01-01", periods=1_000_000, freq="s")
    fridge = 120.0 * (np.arange(len(times)) % 3600 < 1200)
    table = pd.DataFrame({"timestamp": times, "mains": (fridge + random.normal(200, 5, len(times))).round(1)})
    table.assign(fridge=fridge)[::60].to_csv(path, index=False)
    run("fhmm", "fit", path, "--method", "edges", "-o", folder / "home")
    decode = ["fhmm", "decode", folder / "home"]
    yield growth("Decoding", decode, table, path)
    yield beside_pandas("Reading a meter with ISO times", path, decode, parse_dates=["timestamp"])
    table.assign(timestamp=1_704_067_200 + table.index).to_csv(path, index=False)
    yield beside_pandas("Reading a meter with Unix times", path, decode)


def sites(folder: Path, random: np.random.Generator) -> Iterator[Row]:
    path, times = folder / "load.csv", pd.date_range("2024-01-01", periods=60 * 24, freq="h", name="timestamp")
    table = pd.DataFrame(random.uniform(50, 900, (len(times), 1000)).round(1), times).add_prefix("site")
    judge = ["profile", "response", "--from", "2024-02-29", "--to", "2024-02-29", "--required-cut", 0.5]
    table.to_csv(path)
    yield beside_pandas("Reading site loads, wide", path, judge, parse_dates=["timestamp"])
    table.melt(var_name="site", value_name="kw", ignore_index=False).to_csv(path)
    yield beside_pandas("Reading site loads, long", path, judge, parse_dates=["timestamp"])


def tags(folder: Path, random: np.random.Generator) -> Iterator[Row]:
    times = pd.date_range("2024-01-01", periods=250_000, freq="min", name="DateTime")
    wide = pd.DataFrame(random.normal(50, 20, (len(times), 8)).round(2), times).add_prefix("TX1.SIGNAL_")
    paths = [folder / "few tags.csv", folder / "tags.csv"]
    for path, part in zip(paths, (wide[: len(wide) // 10], wide), strict=True):
        long = part.melt(var_name="TagName", value_name="Value", ignore_index=False)
        long.assign(Quality=random.choice(["Good", "Bad"], len(long), p=[0.99, 0.01])).to_csv(path)
    ours, theirs = seconds(
        inspected(paths[1], "--as", "features"),
        lambda: pd.read_csv(paths[1], parse_dates=["DateTime"]),
    )
    yield Row("Reading a long table of tags", theirs / ours, "times pandas", least=1, detail="pandas leaves it long")
    run("iforest", "fit", paths[0], "--trees", 10, "-o", folder / "forest")
    yield from scaling("Scoring tags", ["iforest", "score", folder / "forest"], paths)


def feed(watt_hours: list[int]) -> str:
    """Green Button XML with a reading every five minutes, and a block for each day."""

    def entry(own: str, related: list[str], resource: str) -> str:
        links = "".join(f'<link rel="related" href="{link}"/>' for link in related)
        return f'<entry><link rel="self" href="{own}"/>{links}<content>{resource}</content></entry>\n'

    def block(first: int) -> str:
        readings = (
            f"<IntervalReading><timePeriod><duration>300</duration><start>{1_704_067_200 + 300 * at}</start>"
            f"</timePeriod><value>{value}</value></IntervalReading>\n"
            for at, value in enumerate(watt_hours[first : first + 288], first)
        )
        own = f"UsagePoint/1/MeterReading/1/IntervalBlock/{first}"
        return entry(own, [], f"<IntervalBlock>{''.join(readings)}</IntervalBlock>")

    about = [
        entry("UsagePoint/1", [], "<UsagePoint/>"),
        entry("UsagePoint/1/MeterReading/1", ["ReadingType/1"], "<MeterReading/>"),
        entry("ReadingType/1", [], "<ReadingType><flowDirection>1</flowDirection><uom>72</uom></ReadingType>"),
    ]
    return f"<feed>{''.join([*about, *map(block, range(0, len(watt_hours), 288))])}</feed>\n"


def green_button(folder: Path, random: np.random.Generator) -> Iterator[Row]:
    times = pd.date_range("2024-01-01", periods=1_000_000, freq="5min", name="timestamp")
    fridge = 10 * (np.arange(len(times)) % 144 < 48)
    table = pd.DataFrame({"mains_wh": fridge + random.integers(15, 18, len(times)), "fridge_wh": fridge}, times)
    paths = [folder / "few.xml", folder / "feed.xml"]
    for path, n_rows in zip(paths, (len(table) // 10, len(table)), strict=True):
        path.write_text(feed(table["mains_wh"][:n_rows].tolist()))
    # `read_csv` cannot read XML. This is the quickest way that pandas has.
    ours, theirs = seconds(
        inspected(paths[0], "--as", "sites"),
        lambda: pd.read_xml(paths[0], iterparse={"IntervalReading": ["start", "value"]}),
        turns=3,
    )
    yield Row("Reading Green Button XML", theirs / ours, "times pandas", least=1, detail="beside read_xml, with lxml")
    table[:5000].to_csv(folder / "home.csv")
    # The decoder takes up to 70 MB at once. Hourly samples keep that from hiding what the reader holds.
    run("fhmm", "fit", folder / "home.csv", "--method", "edges", "--period", "1h", "-o", folder / "home")
    yield from scaling("Decoding Green Button XML", ["fhmm", "decode", folder / "home"], paths)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for part in (features, meter, sites, tags, green_button):
            yield from part(Path(folder), np.random.default_rng(0))
