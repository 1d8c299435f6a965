"""Site profiling at 10,000 and 100,000 simulated sites, with 90 days of hourly load."""

import ctypes
from collections.abc import Iterator

import numpy as np

from harness import LIBRARY, Row, added_peak_bytes, call, cpu_seconds

HOURS = 90 * 24
HOUR_MS = 3_600_000
MONDAY_MS, LAST_DAY = 1_609_718_400_000, 20210403
PATTERNS = 500


def measure(n_sites: int) -> tuple[float, float, int]:
    """The seconds that filling a panel and both analyses of its last day take, and the peak bytes of it all."""
    random, hours = np.random.default_rng(0), np.arange(HOURS)
    shifts = np.where((hours // 24 % 7 < 5) & (hours % 24 >= 8) & (hours % 24 < 20), 0.7, 0.2)
    patterns = shifts * random.lognormal(0, 0.1, (PATTERNS, HOURS))
    times_ms, marks = MONDAY_MS + hours * HOUR_MS, []

    def work() -> None:
        panel, response, abnormal = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
        marks.append(cpu_seconds())
        call("panel_new", ctypes.byref(panel))
        for site in range(n_sites):
            capacity_kw = 50.0 + site % 1500
            kw = capacity_kw * (patterns[site % PATTERNS] + patterns[site // PATTERNS]) / 2
            call("panel_add_site", panel, f"s{site}", f"industry {site % 23}", f"region {site % 31}", capacity_kw)
            call("panel_add_load", panel, f"s{site}", times_ms, None, kw, HOURS, HOUR_MS)
        call("panel_add_order", panel, None, LAST_DAY, LAST_DAY, 0.5)
        marks.append(cpu_seconds())
        call("panel_response", panel, LAST_DAY, LAST_DAY, None, ctypes.byref(response), None)
        call("panel_abnormal", panel, LAST_DAY, LAST_DAY, None, ctypes.byref(abnormal), None)
        marks.append(cpu_seconds())
        LIBRARY.gridlens_response_free(response)
        LIBRARY.gridlens_abnormal_free(abnormal)
        LIBRARY.gridlens_panel_free(panel)

    peak_bytes = added_peak_bytes(work)
    return marks[1] - marks[0], marks[2] - marks[1], peak_bytes


def rows() -> Iterator[Row]:
    (_, small, _), (filling, large, peak_bytes) = measure(10_000), measure(100_000)
    detail = f"{large:.1f} against {small:.1f} s; filling the larger panel from Python takes {filling:.1f} s"
    yield Row("Both analyses for one day, 100,000 sites against 10,000", large / small, "times", most=12, detail=detail)
    load_bytes = 100_000 * HOURS * 8
    detail = f"{peak_bytes / 1e6:,.0f} MB with the panel's own copy, against {load_bytes / 1e6:,.0f} MB of doubles"
    yield Row("Their peak memory", peak_bytes / load_bytes, "times the load", most=2, detail=detail)
