"""The image codec beside x265, which runs in Debian's ffmpeg. Speeds are of one core, on the measured two thirds."""

import ctypes
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from harness import LIBRARY, TOOL, Buffer, Row, added_peak_bytes, call, control, data, seconds

Frames = list[np.ndarray[Any, Any]]

GREY8, GREY16, RGB8 = 1, 2, 3
# x265 cannot hold 16-bit samples, so it is the peer on these alone.
EIGHT_BIT = ("highway", "pedestrians", "site_timelapse")
STILL = ("pedestrians", "lepton_cat16")
INFO_BYTES = 312


class EncoderOptions(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_uint32) for name in ("struct_size", "max_error", "key_interval", "gate"))


def handle(name: str, *arguments: Any) -> ctypes.c_void_p:
    made = ctypes.c_void_p()
    call(name, *arguments, ctypes.byref(made))
    return made


MODEL = handle("codec_builtin")


def packets(frames: Frames, max_error: int = 0, threads: Any = None, gate: bool = False) -> Iterator[Buffer]:
    """Each packet lives until the next is asked for."""
    options = EncoderOptions(ctypes.sizeof(EncoderOptions), max_error, 120, gate)
    encoder, packet = handle("encoder_new", MODEL, options), Buffer()
    for frame in frames:
        height, width = frame.shape[:2]
        pixel_format = RGB8 if frame.ndim == 3 else GREY16 if frame.itemsize == 2 else GREY8
        call(
            "encoder_encode", encoder, frame, frame.nbytes, width, height, pixel_format, 0, 0, None, 0, packet, threads
        )
        yield packet
        LIBRARY.gridlens_buffer_free(ctypes.byref(packet))
    LIBRARY.gridlens_encoder_free(encoder)


def encode(frames: Frames, max_error: int = 0, threads: Any = None, gate: bool = False) -> int:
    return sum(packet.len for packet in packets(frames, max_error, threads, gate))


def decode(stream: list[bytes], frame: np.ndarray[Any, Any]) -> None:
    """Leaves the last frame in `frame`."""
    decoder, info = handle("decoder_new", MODEL, None), np.zeros(INFO_BYTES // 8, np.uint64)
    for packet in stream:
        call("decoder_decode", decoder, packet, len(packet), info, INFO_BYTES, None)
        call("decoder_pixels", decoder, frame, frame.nbytes, 0)
    LIBRARY.gridlens_decoder_free(decoder)


def read(name: str) -> Frames:
    paths = sorted(data(f"codec/{name}").glob("*.png"))
    return [np.array(Image.open(path)) for path in paths[len(paths) // 3 :]]


def x265(folder: Path, frames: Frames, *codec: str) -> None:
    height, width = frames[0].shape
    source = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", f"{width}x{height}", "-i", str(folder / "frames.raw")]
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-threads", "1", *source, *codec, str(folder / "out")], check=True)


def beside_x265(name: str) -> list[float]:
    """CPU seconds of x265 less ffmpeg's own start and copying, then of our library, our tool and our decoder."""
    frames = read(name)
    stream = [ctypes.string_at(packet.data, packet.len) for packet in packets(frames)]
    decoded = np.zeros_like(frames[0])
    lossless = "lossless=1:pools=none:frame-threads=1:log-level=error"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        np.stack(frames).tofile(folder / "frames.raw")
        (folder / "png").mkdir()
        for index, frame in enumerate(frames):
            Image.fromarray(frame).save(folder / "png" / f"{index}.png")
        tool = [str(TOOL), "codec", "encode", str(folder / "png"), "-o", str(folder / "archive"), "--threads", "1"]
        tool.append("--overwrite")  # or each repeat would first decode the archive of the one before
        peer, overhead, *ours = seconds(
            lambda: x265(
                folder, frames, "-c:v", "libx265", "-preset", "medium", "-x265-params", lossless, "-f", "hevc"
            ),
            lambda: x265(folder, frames, "-c:v", "rawvideo", "-f", "null"),
            lambda: encode(frames),
            lambda: subprocess.run(tool, check=True, capture_output=True),
            lambda: decode(stream, decoded),
            turns=2,
        )
    if not np.array_equal(decoded, frames[-1]):
        raise RuntimeError(f"{name} did not decode to its frames")
    return [peer - overhead, *ours, sum(frame.size for frame in frames) / 1e6]


def bounded_speedup(name: str) -> float:
    frames = read(name)
    lossless, bounded = seconds(lambda: encode(frames), lambda: encode(frames, 8), turns=3)
    return lossless / bounded


def tiled(frames: Frames, height: int, width: int) -> Frames:
    """Larger frames, made of copies of real ones."""
    rows, columns = np.ix_(np.arange(height) % frames[0].shape[0], np.arange(width) % frames[0].shape[1])
    return [np.ascontiguousarray(frame[rows, columns]) for frame in frames]


def peak_bytes(frames: Frames, repeats: int = 1) -> int:
    return added_peak_bytes(lambda: encode(frames * repeats))


def rows() -> Iterator[Row]:
    peer, library, tool, decoding, megapixels = map(sum, zip(*map(beside_x265, EIGHT_BIT), strict=True))
    speeds = f"{megapixels / library:.1f} against {megapixels / peer:.1f} Mpixel/s"
    yield Row("Codec: lossless encoding", peer / library, "times x265 lossless, preset medium", least=3, detail=speeds)
    yield Row("Codec: the same through the tool, from PNG", peer / tool, "times x265", least=2)
    yield Row("Codec: decoding", library / decoding, "times our encoding", least=0.9)
    speedups = {name: bounded_speedup(name) for name in STILL}
    detail = ", ".join(f"{name} {speedup:.2f}" for name, speedup in speedups.items())
    mean = float(np.exp(np.log(list(speedups.values())).mean()))
    yield Row("Codec: bound 8 on still scenes", mean, "times our lossless speed", least=1.5, detail=detail)

    highway, threads = read("highway")[:4], control(2)
    large, small = tiled(highway, 1080, 1920), tiled(highway, 360, 576)
    one, two = seconds(lambda: encode(large), lambda: encode(large, 0, threads), turns=3, clock=time.perf_counter)
    yield Row("Codec: 1920x1080 on two threads", one / two, "times one thread", least=1.7)
    tenfold, usual = seconds(lambda: encode(large), lambda: encode(small), turns=2)
    yield Row("Codec: ten times the pixels", tenfold / usual, "times the time", most=12)
    for kind, name in (("8-bit grey", "highway"), ("16-bit grey", "lepton_cat16"), ("colour", "trees_rgb")):
        per_pixel = peak_bytes(tiled(read(name)[:3], 1080, 1920)) / (1080 * 1920)
        yield Row(f"Codec: memory, 1920x1080 {kind}", per_pixel, "bytes a pixel", most=40)
    colour = tiled(read("trees_rgb")[:3], 1080, 1920)
    per_pixel = added_peak_bytes(lambda: encode(colour, 8, gate=True)) / (1080 * 1920)
    yield Row("Codec: memory, 1920x1080 colour with the gate", per_pixel, "bytes a pixel", most=40)
    yield Row("Codec: ten times the frames", peak_bytes(small, 20) / peak_bytes(small, 2), "times the memory", most=1.1)
