"""Image compression. A frame is an array of uint8 or uint16 of shape (height, width), or of uint8 with 3 colours."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridlens._arrays import floats, shaped
from gridlens._native import Changing, Control, Model, buffer_from, call, constant, counted, get
from gridlens._structs import Option, Record, Records, as_record, options_for, record_from, room_for, word_for
from gridlens.errors import CorruptError

# Each format's sample, and the shape of a pixel.
FORMATS: dict[int, tuple[type, tuple[int, ...]]] = {
    constant("PIXELS_GREY8"): (np.uint8, ()),
    constant("PIXELS_GREY16"): (np.uint16, ()),
    constant("PIXELS_RGB8"): (np.uint8, (3,)),
}
READ_BYTES = 1 << 20


def frame_arguments(frame: ArrayLike) -> tuple[object, ...]:
    pixels = np.asarray(frame)
    for number, (sample, pixel_shape) in FORMATS.items():
        if pixels.dtype.type is sample and pixels.ndim >= 2 and pixels.shape[2:] == pixel_shape:
            pixels = shaped(pixels.astype(sample, copy=False), "the frame", pixels.shape)
            return pixels, pixels.nbytes, pixels.shape[1], pixels.shape[0], number, 0
    raise TypeError(
        f"a frame of {pixels.dtype} with the shape {pixels.shape} cannot be coded: "
        "it must be (height, width) of uint8 or uint16, or (height, width, 3) of uint8"
    )


def with_tag_as_bytes(info: Record) -> Record:
    info["tag"] = bytes(info["tag"][: info.pop("tag_len")])
    return info


def inspect_packet(packet: bytes) -> Record:
    """Checks a packet and gives its `gridlens_frame_info`, without decoding it."""
    return with_tag_as_bytes(record_from("frame_info", "packet_inspect", *counted(packet), ...))


class Footage(Changing):
    """Clips of consecutive frames, to fit or evaluate a model on."""

    _kind = "footage"

    def __init__(self, clips: Iterable[Iterable[ArrayLike]] = ()) -> None:
        self._open("footage_new", ...)
        for clip in clips:
            self.add_clip(clip)

    def add_clip(self, frames: Iterable[ArrayLike]) -> None:
        with self._alone():
            for index, frame in enumerate(frames):
                call("footage_add", self, *frame_arguments(frame), index == 0)


class Codec(Model):
    """The model that an encoder and its decoder must share. `Codec()` is the general one that every gridlens has."""

    _kind = "codec"

    def __init__(self) -> None:
        self._open("codec_builtin", ...)

    @classmethod
    def fit(cls, footage: Footage, *, control: Control | None = None, **options: Option) -> Self:
        """Fits a model to a site's cameras. `options` are the fields of `gridlens_codec_options`."""
        return cls._made_by("codec_fit", footage, options_for("codec", options), ..., control)

    @property
    def id(self) -> int:
        """The hash by which key packets name this model."""
        return int(get("codec_id", self))

    @property
    def preset(self) -> str | None:
        """The preset that the model was fitted for, if it has starting weights of its own."""
        number = get("codec_preset", self)
        return None if number < 0 else word_for("codec_preset", number)

    @property
    def gate_accuracy(self) -> float:
        return float(get("codec_gate_accuracy", self))

    def archive_header(self) -> bytes:
        """The bytes that start an archive. The rest of it is packets, end to end."""
        return buffer_from("codec_archive_header", self, ...)

    def evaluate(self, footage: Footage, *, control: Control | None = None, **options: Option) -> Record:
        """Codes all of `footage` with an encoder's options, and gives a `gridlens_codec_evaluation`."""
        settings = options_for("encoder", options)
        return record_from("codec_evaluation", "codec_evaluate", self, footage, settings, ..., control)

    def try_gate(self, footage: Footage, thresholds: ArrayLike, *, control: Control | None = None) -> Records:
        """A `gridlens_gate_trial` for each threshold."""
        tried = floats(thresholds, "thresholds", None)
        room = room_for("gate_trial", len(tried))
        call("codec_try_gate", self, footage, tried, len(tried), *room, control)
        return room[0]


class Encoder(Changing):
    """One camera's stream of packets. `options` are the fields of `gridlens_encoder_options`, such as `max_error`."""

    _kind = "encoder"

    def __init__(self, model: Codec | None = None, **options: Option) -> None:
        self._open("encoder_new", model or Codec(), options_for("encoder", options), ...)

    def encode(self, frame: ArrayLike, time_ms: int = 0, tag: bytes = b"", *, control: Control | None = None) -> bytes:
        """Turns a frame into one packet, to send or to append to an archive."""
        return buffer_from("encoder_encode", self, *frame_arguments(frame), time_ms, *counted(tag), ..., control)

    def attach(self, data: bytes) -> None:
        """Sets bytes that go with every frame from now on, such as a calibration."""
        call("encoder_attach", self, *counted(data))

    def request_key(self) -> None:
        """Makes the next frame a key frame."""
        call("encoder_request_key", self)


class Frame(NamedTuple):
    """A decoded picture, and its `gridlens_frame_info`."""

    pixels: NDArray[Any]
    info: Record


class Decoder(Changing):
    """Follows one stream of packets, from any key packet on. `options` are those of `gridlens_decoder_options`."""

    _kind = "decoder"
    _last_shape = (0, 0)

    def __init__(self, model: Codec | None = None, **options: Option) -> None:
        self._open("decoder_new", model or Codec(), options_for("decoder", options), ...)

    def decode(self, packet: bytes, *, control: Control | None = None) -> Frame:
        with self._alone():
            info = record_from("frame_info", "decoder_decode", self, *counted(packet), ..., control)
            sample, pixel_shape = FORMATS[info["format"]]
            self._last_shape = info["height"], info["width"]
            pixels: NDArray[Any] = np.empty(self._last_shape + pixel_shape, sample)
            call("decoder_pixels", self, pixels, pixels.nbytes, 0)
        return Frame(pixels, with_tag_as_bytes(info))

    def dropped(self) -> NDArray[np.bool_]:
        """Where the last frame was copied from the one before."""
        with self._alone():
            mask = np.empty(self._last_shape, np.bool_)
            call("decoder_dropped", self, mask, mask.size)
        return mask

    def attachment(self) -> bytes:
        """What `Encoder.attach` gave the last frame."""
        return buffer_from("decoder_attachment", self, ...)


class PacketReader(Changing):
    """Finds the whole packets in an archive or in the bytes from a link, and steps over damage."""

    _kind = "reader"

    def __init__(self) -> None:
        self._open("reader_new", ...)

    def feed(self, data: bytes) -> None:
        call("reader_feed", self, *counted(data))

    def finish(self) -> None:
        """Says that no more bytes will come, so that a packet that was cut short is not waited for."""
        call("reader_finish", self)

    def __iter__(self) -> Iterator[tuple[bytes, Record]]:
        """Takes the packets in the bytes so far, each with its `gridlens_reader_entry`."""
        entry, _, size = room_for("reader_entry", 1)
        while packet := buffer_from("reader_next", self, ..., entry, size):
            yield packet, as_record(entry)

    def model(self) -> Codec:
        """The model that the archive carries, or the general one. Ask once the first packet has come."""
        return Codec._made_by("reader_model", self, ...)

    @property
    def whole_bytes(self) -> int:
        """Where the last whole packet so far ends."""
        return int(get("reader_whole_bytes", self))


def read_archive(file: BinaryIO, model: Codec | None = None, *, control: Control | None = None) -> Iterator[Frame]:
    """Decodes an archive frame by frame. Damage raises `CorruptError`; to step over it, use a `PacketReader`."""
    reader, decoder, n_bytes = PacketReader(), None, 0
    while True:
        data = file.read(READ_BYTES)
        n_bytes += len(data)
        reader.feed(data)
        if not data:
            reader.finish()
        for packet, entry in reader:
            if entry["skipped_bytes"] or entry["missing_frames"]:
                raise CorruptError(f"frames are damaged or missing before byte {entry['offset']}")
            decoder = decoder or Decoder(model or reader.model())
            yield decoder.decode(packet, control=control)
        if not data:
            break
    if reader.whole_bytes != n_bytes:
        raise CorruptError(f"the archive is cut or damaged after byte {reader.whole_bytes}")
