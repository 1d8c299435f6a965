"""The image codec beside x265 and FFV1, which run in Debian's ffmpeg, on one core and the measured two thirds.

Both sides start from PNG files. The time that ffmpeg takes to start is taken off the peers'. If GRIDLENS_1_0 names the
tool of release 1.0, that is timed too.
"""

import ctypes
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from harness import LIBRARY, TOOL, Buffer, Row, added_peak_bytes, call, control, data, seconds

Frames = list[np.ndarray[Any, Any]]
Work = Callable[[], object]

GREY8, GREY16, RGB8 = 1, 2, 3
BEST = 1
# x265 cannot hold 16-bit samples, so it is the peer on these alone. Those that were JPEG get the transform layer.
PLAIN, ONCE_JPEG = "site_timelapse", ("highway", "pedestrians")
STILL = ("pedestrians", "lepton_cat16")
QUANTISERS = (13, 22, 31)
HAS_AVX512 = "avx512_vbmi2" in Path("/proc/cpuinfo").read_text()


class EncoderOptions(ctypes.Structure):
    _fields_ = (
        *(
            (name, ctypes.c_uint32)
            for name in ("struct_size", "max_error", "key_interval", "gate", "kept_error", "preset")
        ),
        ("gate_threshold", ctypes.c_double),
        ("first_sequence", ctypes.c_uint64),
        ("max_rmse", ctypes.c_double),
    )


def handle(name: str, *arguments: Any) -> ctypes.c_void_p:
    made = ctypes.c_void_p()
    call(name, *arguments, ctypes.byref(made))
    return made


MODEL = handle("codec_builtin")


def encode(frames: Frames, threads: Any = None, **choices: float) -> None:
    options = EncoderOptions(struct_size=ctypes.sizeof(EncoderOptions), key_interval=300, gate_threshold=0.6, **choices)
    encoder, packet = handle("encoder_new", MODEL, options), Buffer()
    for frame in frames:
        height, width = frame.shape[:2]
        pixel_format = RGB8 if frame.ndim == 3 else GREY16 if frame.itemsize == 2 else GREY8
        call(
            "encoder_encode", encoder, frame, frame.nbytes, width, height, pixel_format, 0, 0, None, 0, packet, threads
        )
        LIBRARY.gridlens_buffer_free(ctypes.byref(packet))
    LIBRARY.gridlens_encoder_free(encoder)


def read(name: str) -> Frames:
    paths = sorted(data(f"codec/{name}").glob("*.png"))
    return [np.array(Image.open(path)) for path in paths[len(paths) // 3 :]]


def command(*words: object) -> Callable[[], bytes]:
    return lambda: subprocess.run(list(map(str, words)), check=True, capture_output=True).stdout


class Sequence:
    """A sequence as PNG files, and the commands that are timed on it."""

    def __init__(self, name: str, scratch: Path) -> None:
        self.name, self.frames, self.folder = name, read(name), scratch / name
        self.megapixels = sum(frame.size for frame in self.frames) / 1e6
        self.archive, self.stream = self.folder / "archive", self.folder / "stream.nut"
        self.decoded = self.folder
        (self.folder / "png").mkdir(parents=True)
        for index, frame in enumerate(self.frames):
            Image.fromarray(frame).save(self.folder / "png" / f"{index}.png")

    def ffmpeg(self, *options: object) -> Work:
        source = ("-threads", 1, "-color_range", "pc", "-i", self.folder / "png" / "%d.png")
        return command("ffmpeg", "-v", "error", "-y", *source, "-threads", 1, *options, self.stream)

    def x265(self, setting: str) -> Work:
        parameters = f"{setting}:pools=none:frame-threads=1:log-level=error"
        return self.ffmpeg("-c:v", "libx265", "-preset", "medium", "-tune", "psnr", "-x265-params", parameters)

    def ours(self, *options: object, tool: object = TOOL) -> Work:
        def work() -> None:
            self.archive.unlink(missing_ok=True)
            command(tool, "codec", "encode", self.folder / "png", "-o", self.archive, "--threads", 1, *options)()

        return work

    def decode(self) -> Work:
        """Each run writes new files, as each run of an encoder does."""

        def work() -> None:
            self.decoded = Path(tempfile.mkdtemp(dir=self.folder))
            command(TOOL, "codec", "decode", self.archive, "-o", self.decoded, "--threads", 1)()

        return work

    def times(self, peers: list[Work], ours: list[Work], turns: int = 3) -> list[float]:
        """The CPU seconds of each, in that order."""
        start, *others = seconds(self.ffmpeg("-frames:v", 1, "-c:v", "rawvideo"), *peers, *ours, turns=turns)
        return [own - start * (index < len(peers)) for index, own in enumerate(others)]

    def rmse_of(self, peer: Work) -> float:
        peer()
        raw = command("ffmpeg", "-v", "error", "-i", self.stream, "-vf", "extractplanes=y", "-f", "rawvideo", "-")()
        errors = np.frombuffer(raw, np.uint8) - np.ravel(self.frames).astype(float)
        return float(np.sqrt(np.square(errors).mean()))


def total_row(work: str, unit: str, least: float | None, times: dict[Sequence, tuple[float, float]]) -> Row:
    """The sum of the first times over that of the second, with each sequence's own ratio and our speed on it."""
    detail = ", ".join(
        f"{sequence.name} {theirs / ours:.2f} ({sequence.megapixels / ours:.1f} Mpixel/s)"
        for sequence, (theirs, ours) in times.items()
    )
    theirs, ours = map(sum, zip(*times.values(), strict=True))
    return Row(f"Codec: {work}", theirs / ours, unit, least=least, detail=detail)


def lossless_rows(plain: Sequence, once_jpeg: list[Sequence]) -> Iterator[Row]:
    fast, best, decoding, unit = {}, {}, {}, "times x265 lossless"
    for sequence in (plain, *once_jpeg):
        ours = [sequence.ours("--preset", "best"), sequence.ours(), sequence.decode()]
        peer, slow, quick, back = sequence.times([sequence.x265("lossless=1")], ours)
        fast[sequence], best[sequence], decoding[sequence] = (peer, quick), (peer, slow), (quick, back)
        last = Image.open(sequence.decoded / f"{len(sequence.frames) - 1}.png")
        if not np.array_equal(last, sequence.frames[-1]):
            raise RuntimeError(f"{sequence.name} did not decode to its frames")
    yield total_row("lossless, no transform", unit, 7 if HAS_AVX512 else None, {plain: fast.pop(plain)})
    peer, own = plain.times([plain.ffmpeg("-c:v", "ffv1")], [plain.ours()], turns=40)
    yield total_row("the same", "times FFV1", 1 if HAS_AVX512 else None, {plain: (peer, own)})
    if released := os.environ.get("GRIDLENS_1_0"):
        peer, own = plain.times([], [plain.ours(tool=released), plain.ours()])
        yield total_row("the same", "times release 1.0", 1, {plain: (peer, own)})
    yield total_row("lossless, with the transform", unit, 2, fast)
    yield total_row("lossless, preset best", unit, 1 / 3, best)
    yield total_row("lossless decoding", "times our encoding", 1, decoding)


def lossy_rows(sequences: list[Sequence]) -> Iterator[Row]:
    decoding = {}
    for quantiser in QUANTISERS:
        encoding = {}
        for sequence in sequences:
            x265 = sequence.x265(f"qp={quantiser}:bframes=0:keyint=600")
            peer, own, back = sequence.times(
                [x265], [sequence.ours("--lossy", sequence.rmse_of(x265)), sequence.decode()]
            )
            encoding[sequence] = (peer, own)
            if quantiser == QUANTISERS[1]:
                decoding[sequence] = (own, back)
        yield total_row(f"lossy, at the RMSE of QP {quantiser}", "times x265", 2, encoding)
    yield total_row(f"lossy decoding, at the RMSE of QP {QUANTISERS[1]}", "times our encoding", 1, decoding)


def bounded_speedup(name: str) -> float:
    frames = read(name)
    lossless, bounded = seconds(lambda: encode(frames), lambda: encode(frames, max_error=8), turns=15)
    return lossless / bounded


def tiled(frames: Frames, height: int, width: int) -> Frames:
    """Larger frames, made of copies of real ones."""
    rows, columns = np.ix_(np.arange(height) % frames[0].shape[0], np.arange(width) % frames[0].shape[1])
    return [np.ascontiguousarray(frame[rows, columns]) for frame in frames]


def peak_bytes(frames: Frames, **choices: float) -> int:
    return added_peak_bytes(lambda: encode(frames, **choices))


def memory_rows() -> Iterator[Row]:
    cases: list[tuple[str, str, dict[str, float]]] = [
        ("8-bit grey with the transform", "highway", {}),
        ("16-bit grey", "lepton_cat16", {}),
        ("colour", "trees_rgb", {}),
        ("colour with the gate", "trees_rgb", {"max_error": 8, "gate": 1}),
        ("lossy under a bound", "highway", {"max_error": 3, "max_rmse": 1.3}),
        ("8-bit grey with the transform, preset best", "highway", {"preset": BEST}),
    ]
    for kind, name, choices in cases:
        frames = tiled(read(name)[:4], 1080, 1920)
        per_sample, most = peak_bytes(frames, **choices) / frames[0].size, None if "preset" in choices else 64
        yield Row(f"Codec: memory, 1920x1080 {kind}", per_sample, "bytes a sample", most=most)
    small = tiled(read("highway")[:8], 360, 576)
    yield Row("Codec: 40 times the frames", peak_bytes(small * 40) / peak_bytes(small), "times the memory", most=1.1)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        plain, *once_jpeg = (Sequence(name, Path(scratch)) for name in (PLAIN, *ONCE_JPEG))
        yield from lossless_rows(plain, once_jpeg)
        yield from lossy_rows([plain, *once_jpeg])
    speedups = {name: bounded_speedup(name) for name in STILL}
    detail = ", ".join(f"{name} {speedup:.2f}" for name, speedup in speedups.items())
    mean = float(np.exp(np.log(list(speedups.values())).mean()))
    yield Row("Codec: bound 8 on still scenes", mean, "times our lossless speed", least=1.5, detail=detail)

    highway, threads = read("highway")[:8], control(2)
    large, small = tiled(highway, 1080, 1920), tiled(highway, 360, 576)
    # In a few frames, the time to start a stream would count for too much.
    longer = tiled(read("highway")[:24], 1080, 1920)
    one, two = seconds(lambda: encode(longer), lambda: encode(longer, threads), clock=time.perf_counter)
    yield Row("Codec: 1920x1080 on two threads", one / two, "times one thread", least=1.7)
    tenfold, usual = seconds(lambda: encode(large), lambda: encode(small), turns=2)
    yield Row("Codec: ten times the pixels", tenfold / usual, "times the time", most=12)
    yield from memory_rows()
