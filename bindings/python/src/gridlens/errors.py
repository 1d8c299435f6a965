"""An exception for each status of the C API. Those that bad input causes are also a `ValueError`."""


class Error(Exception):
    """The base of all that gridlens raises, apart from `TypeError`."""


class InvalidArgumentError(Error, ValueError):
    """The call is wrong: a bad option, shape or name."""


class BadDataError(Error, ValueError):
    """The call is right, but its data cannot be used."""


class BufferTooSmallError(Error, ValueError):
    """An array is shorter than it must be."""


class CorruptError(Error, ValueError):
    """Stored bytes are cut, damaged or not ours."""


class UnsupportedError(Error):
    """A file or an option needs a later release."""


class LimitExceededError(Error, ValueError):
    """The input is past a stated limit, which the message names."""


class OutOfMemoryError(Error, MemoryError):
    """The system refused memory."""


class CancelledError(Error):
    """The call's `Control` was cancelled."""


class InternalError(Error):
    """A fault in gridlens itself, which was contained. Please report its message."""


class OutOfOrderError(Error, ValueError):
    """A reading or packet came after its turn."""


class ClosedError(Error, ValueError):
    """The object was closed."""
