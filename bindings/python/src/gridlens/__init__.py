"""gridlens from Python: NumPy arrays and pandas frames in, and the same model files as C, C++, Go and the tool.

Each method makes the C call of its name, so `gridlens.h` is the reference for options and for the fields of records.
"""

from gridlens._native import Control, constant, get, text_of
from gridlens.codec import Codec, Decoder, Encoder, Footage, Frame, PacketReader, inspect_packet, read_archive
from gridlens.diagnoser import Diagnoser, Diagnosis, Evaluation
from gridlens.errors import (
    BadDataError,
    BufferTooSmallError,
    CancelledError,
    ClosedError,
    CorruptError,
    Error,
    InternalError,
    InvalidArgumentError,
    LimitExceededError,
    OutOfMemoryError,
    OutOfOrderError,
    UnsupportedError,
)
from gridlens.fhmm import FHMM, Details, Energy
from gridlens.iforest import IForest
from gridlens.monitor import Monitor, MonitorStream, Verdict
from gridlens.panel import Abnormal, Panel, Response
from gridlens.readings import resample, screen
from gridlens.stream import Samples, Stream

__version__ = text_of(get("version"))

__all__ = [
    "FHMM",
    "Abnormal",
    "BadDataError",
    "BufferTooSmallError",
    "CancelledError",
    "ClosedError",
    "Codec",
    "Control",
    "CorruptError",
    "Decoder",
    "Details",
    "Diagnoser",
    "Diagnosis",
    "Encoder",
    "Energy",
    "Error",
    "Evaluation",
    "Footage",
    "Frame",
    "IForest",
    "InternalError",
    "InvalidArgumentError",
    "LimitExceededError",
    "Monitor",
    "MonitorStream",
    "OutOfMemoryError",
    "OutOfOrderError",
    "PacketReader",
    "Panel",
    "Response",
    "Samples",
    "Stream",
    "UnsupportedError",
    "Verdict",
    "constant",
    "inspect_packet",
    "read_archive",
    "resample",
    "screen",
]
