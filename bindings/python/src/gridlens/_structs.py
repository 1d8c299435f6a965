"""The header's structs: options from keywords, and results as NumPy record arrays with the same field names."""

import functools
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gridlens._native import call, ffi, lib, text_of
from gridlens.errors import InvalidArgumentError

Option: TypeAlias = float | str
Records: TypeAlias = NDArray[np.void]
Record: TypeAlias = dict[str, Any]


@functools.cache
def choices(prefix: str) -> dict[str, int]:
    """The constants that start with `GRIDLENS_<prefix>_`, by the rest of their names in lower case."""
    start = f"GRIDLENS_{prefix.upper()}_"
    return {name.removeprefix(start).lower(): getattr(lib, name) for name in dir(lib) if name.startswith(start)}


def choice(what: str, word: str, *prefixes: str) -> int:
    """The constant that `word` names, under the first prefix that has any."""
    known = next(filter(None, map(choices, prefixes)), None)
    if not known:
        raise TypeError(f"{what} must be a number, and is {word!r}")
    if (number := known.get(word.replace("-", "_"))) is None:
        raise InvalidArgumentError(f"{what} is {word!r}, and must be one of {', '.join(known)}")
    return number


def word_for(prefix: str, number: int) -> str:
    return next(word for word, value in choices(prefix).items() if value == number)


def options_for(owner: str, keywords: Mapping[str, Option]) -> Any:
    """A `gridlens_<owner>_options` with the defaults, and then the keywords. A constant may be given as a word."""
    struct = ffi.new(f"gridlens_{owner}_options *")
    getattr(lib, f"gridlens_{owner}_options_init")(struct, ffi.sizeof(struct[0]))
    fields = [name for name, _ in ffi.typeof(struct[0]).fields if not name.startswith(("struct_size", "reserved"))]
    family = "codec" if owner == "encoder" else owner
    for name, value in keywords.items():
        if name not in fields:
            raise TypeError(f"there is no option {name!r}; the options are {', '.join(fields)}")
        number = choice(name, value, f"{family}_{name}", name) if isinstance(value, str) else value
        try:
            setattr(struct, name, number)
        except (OverflowError, TypeError) as error:
            raise InvalidArgumentError(f"the option {name} cannot be {value!r}: {error}") from None
    return struct


def dtype_of(c_type: Any) -> np.dtype[Any]:
    if c_type.kind == "struct":
        fields = {name: (dtype_of(field.type), field.offset) for name, field in c_type.fields}
        layout = {"names": list(fields), "formats": [kind for kind, _ in fields.values()]}
        return np.dtype(layout | {"offsets": [at for _, at in fields.values()], "itemsize": ffi.sizeof(c_type)})  # type: ignore[call-overload, no-any-return]
    if c_type.kind == "array":
        return np.dtype((dtype_of(c_type.item), c_type.length))
    return np.dtype(np.uintp if c_type.kind == "pointer" else c_type.cname.removesuffix("_t"))


@functools.cache
def struct_dtype(struct: str) -> np.dtype[np.void]:
    return dtype_of(ffi.typeof(f"gridlens_{struct}"))


def room_for(struct: str, count: int) -> tuple[Records, int, int]:
    """An array for a call to fill, with its length and the size of an element: the three arguments that C takes."""
    array = np.empty(count, struct_dtype(struct))
    return array, count, array.itemsize


def given_back(struct: str, array: Records) -> tuple[Records, int, int]:
    """As `room_for`, for results that go into another call."""
    if not isinstance(array, np.ndarray) or array.dtype != struct_dtype(struct) or array.ndim != 1:
        raise TypeError(f"expected an array of {struct} records, as gridlens gave them")
    return np.ascontiguousarray(array), len(array), array.itemsize


def with_texts(struct: str, array: Records) -> Records:
    """Turns the fields that point to static text into str."""
    texts = {name for name, field in ffi.typeof(f"gridlens_{struct}").fields if field.type.kind == "pointer"}
    if not texts:
        return array
    names = array.dtype.names or ()
    result = np.empty(len(array), [(name, object if name in texts else array.dtype[name]) for name in names])
    for name in names:
        column: NDArray[Any] = array[name]
        if name in texts:
            addresses, positions = np.unique(column, return_inverse=True)
            words = [text_of(ffi.cast("char *", int(address))) if address else "" for address in addresses]
            column = np.array(words, object)[positions]
        result[name] = column
    return result


def as_record(array: Records) -> Record:
    """The only element of an array, as a dict of Python numbers and lists."""
    return {name: array[name][0].tolist() for name in array.dtype.names or () if not name.startswith("reserved")}


def record_from(struct: str, name: str, *arguments: object) -> Record:
    """The struct that a call fills. `...` stands for it and its size."""
    array, _, size = room_for(struct, 1)
    at = next(index for index, argument in enumerate(arguments) if argument is ...)
    call(name, *arguments[:at], array, size, *arguments[at + 1 :])
    return as_record(array)


def list_from(struct: str, name: str, *arguments: object, after: tuple[object, ...] = ()) -> Records:
    """The result of a call that first tells the length of its list."""
    count = ffi.new("size_t *")
    call(name, *arguments, None, 0, struct_dtype(struct).itemsize, count, *after)
    room = room_for(struct, count[0])
    call(name, *arguments, *room, count, *after)
    return with_texts(struct, room[0])
