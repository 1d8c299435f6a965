"""Checks that a header keeps the ABI of each released one. Usage: abi.py HEADER RELEASED_HEADER...

A header may add functions, types and constants, append fields to a sized struct, and give a reserved field a name.
A struct is sized if the caller always tells the library how large it is: options start with `struct_size`, and
results are passed with their `sizeof`. Anything else that a release declared must stay as it was.

The C preprocessor reads the headers. Types are then compared by name, not by their layout on this machine, because
`size_t` and `uint64_t` are one type here and two on a 32-bit CPU.
"""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

# These change with every release. The major version changes only with the ABI.
RELEASE_NUMBERS = {"GRIDLENS_VERSION_MINOR", "GRIDLENS_VERSION_PATCH"}


class Member(NamedTuple):
    """A struct's field or a function's parameter."""

    name: str
    type: str

    def __str__(self) -> str:
        return f"`{self.name}` ({self.type})"


class Function(NamedTuple):
    returns: str
    parameters: list[Member]


@dataclass
class Header:
    constants: dict[str, str] = field(default_factory=dict)
    typedefs: dict[str, str] = field(default_factory=dict)
    structs: dict[str, list[Member]] = field(default_factory=dict)
    functions: dict[str, Function] = field(default_factory=dict)


class Unreadable(Exception):
    """The header holds something whose effect on the ABI cannot be judged."""


def compile_c(path: Path, *flags: str) -> str:
    command = [*shlex.split(os.environ.get("CC", "cc")), "-std=c99", *flags, "-x", "c", str(path)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise Unreadable(f"it does not compile:\n{done.stderr}")
    return done.stdout


def own_lines(path: Path) -> Iterator[str]:
    """The preprocessed header with its macros' definitions, and without the system's headers."""
    is_own = False
    for line in compile_c(path, "-E", "-dD").splitlines():
        if marker := re.fullmatch(r'# \d+ "(.*)"([ \d]*)', line):
            # Flag 3 marks a system header, but also the expansion of one of its macros in ours.
            is_own = marker[1] == str(path) or not (marker[1].startswith("<") or "3" in marker[2])
        elif is_own:
            yield line


def spaced(code: str) -> str:
    """Code with one space between its tokens."""
    return " ".join(re.findall(r'"[^"]*"|[\w.]+|\S', code))


def split(code: str, separator: str) -> list[str]:
    """Splits spaced code at each separator that is outside brackets."""
    parts: list[list[str]] = [[]]
    depth = 0
    for token in code.split():
        depth += (token in ("(", "{", "[")) - (token in (")", "}", "]"))
        if token == separator and depth == 0:
            parts.append([])
        else:
            parts[-1].append(token)
    return [" ".join(part) for part in parts if part]


def member(code: str) -> Member:
    """Takes the name out of `const char * name`, `double name [ 7 ]` or `void ( * name ) ( int )`."""
    code = re.sub(r"\bstruct (?=gridlens_)", "", code)
    found = re.fullmatch(r"([^(]+\( \*) (\w+)( \).*)", code) or re.fullmatch(r"([\w *]+) (\w+)((?: \[ .* \])?)", code)
    # What has no such name, as a bit field or a bare type, is held to its whole text.
    return Member(found[2], found[1] + found[3]) if found else Member("", code)


def enumerators(body: str) -> Iterator[tuple[str, str]]:
    value = "- 1"
    for entry in split(body, ","):
        name, _, given = entry.partition(" = ")
        value = given or (str(int(value.replace(" ", "")) + 1) if re.fullmatch(r"(- )?\d+", value) else f"{value} + 1")
        yield name, value


def read(path: Path) -> Header:
    compile_c(path, "-fsyntax-only")
    header, code = Header(), []
    for line in own_lines(path):
        if macro := re.fullmatch(r"#define (\w+)(.*)", line):
            header.constants[macro[1]] = spaced(macro[2])
        elif macro := re.fullmatch(r"#undef (\w+)\s*", line):
            header.constants.pop(macro[1], None)
        elif line.lstrip().startswith("#"):
            raise Unreadable(f"`{line.strip()}` may change the layout of structs")
        else:
            code.append(line)

    for declaration in split(spaced("\n".join(code)), ";"):
        if found := re.fullmatch(r"(?:typedef )?(struct|enum)(?: (\w+))? \{ (.*) \}(?: (\w+))?", declaration):
            kind, tag, body, alias = found.groups()
            if kind == "enum":
                header.constants.update(enumerators(body))
            else:
                header.structs[alias or tag] = [member(part) for part in split(body, ";")]
            if alias:
                header.typedefs[alias] = tag or kind
        elif declaration.startswith("typedef ") and (typedef := member(declaration.removeprefix("typedef "))).name:
            header.typedefs[typedef.name] = typedef.type
        elif found := re.fullmatch(r"(?:extern )?([\w *]+) \( (.*) \)", declaration):
            name, returns = member(found[1])
            parameters = [member(part) for part in split(found[2], ",") if part != "void"]
            header.functions[name] = Function(returns, parameters)
        else:
            raise Unreadable(f"`{declaration}` is not a plain function, struct, enum or typedef")
    return header


def is_sized(struct: str, header: Header) -> bool:
    """Whether a program built with this header tells the library the struct's size wherever it passes one."""
    others = [part.type for fields in header.structs.values() for part in fields]
    others += [function.returns for function in header.functions.values()]
    if any(struct in other.split() for other in others):
        return False
    # Each parameter of this type, with the two after it: a result's size follows it, or follows its array's length.
    uses = [
        (parameter, function.parameters[at + 1 : at + 3])
        for function in header.functions.values()
        for at, parameter in enumerate(function.parameters)
        if struct in parameter.type.split()
    ]
    if not uses or any("*" not in parameter.type for parameter, _ in uses):
        return False
    return header.structs[struct][0].name == "struct_size" or all(
        any(after.type == "size_t" and after.name.endswith("_size") for after in following) for _, following in uses
    )


def struct_breaks(old: list[Member], new: list[Member], may_grow: bool) -> Iterator[str]:
    is_reserved_still = any(part.name == "reserved" for part in new)
    for number, (was, now) in enumerate(zip(old, new, strict=False), 1):
        takes_reserved = was.name == "reserved" and was.type == now.type and not is_reserved_still
        if was != now and not takes_reserved:
            # The fields after it have probably moved, which would only say the same again.
            yield f"field {number} was {was} and is now {now}"
            return
    if len(new) < len(old):
        yield f"field {old[len(new)]} was removed"
    elif len(new) > len(old) and not may_grow:
        yield f"field {new[len(old)]} was appended, but callers do not pass this struct's size"


def function_breaks(old: Function, new: Function) -> Iterator[str]:
    if old.returns != new.returns:
        yield f"it returned {old.returns} and now returns {new.returns}"
    if len(old.parameters) != len(new.parameters):
        yield f"it took {len(old.parameters)} parameters and now takes {len(new.parameters)}"
        return
    old_names = {parameter.name for parameter in old.parameters}
    for number, (was, now) in enumerate(zip(old.parameters, new.parameters, strict=True), 1):
        # A new name is harmless. An old name in a new place means that parameters were swapped.
        if was.type != now.type or (was.name != now.name and now.name in old_names):
            yield f"parameter {number} was {was} and is now {now}"


def breaks(old: Header, new: Header) -> Iterator[str]:
    """Each change that a program built with `old` could not survive."""
    for kind, was, now in (("constant", old.constants, new.constants), ("type", old.typedefs, new.typedefs)):
        for name, value in was.items():
            if name not in now:
                yield f"{kind} {name} was removed"
            elif now[name] != value and name not in RELEASE_NUMBERS:
                yield f"{kind} {name} was {value} and is now {now[name]}"
    for name, fields in old.structs.items():
        for fault in struct_breaks(fields, new.structs.get(name, []), is_sized(name, old)):
            yield f"struct {name}: {fault}"
    for name, function in old.functions.items():
        if name not in new.functions:
            yield f"function {name} was removed"
        else:
            yield from (f"function {name}: {fault}" for fault in function_breaks(function, new.functions[name]))


def main(paths: list[Path]) -> int:
    if len(paths) < 2:
        sys.exit("Usage: abi.py HEADER RELEASED_HEADER...")
    headers = []
    for path in paths:
        try:
            headers.append(read(path))
        except Unreadable as fault:
            sys.exit(f"{path}: {fault}")
    status = 0
    for path, released in zip(paths[1:], headers[1:], strict=True):
        if faults := list(breaks(released, headers[0])):
            print(f"{paths[0]} breaks the ABI of {path}:", *faults, sep="\n  ", file=sys.stderr)
            status = 1
        else:
            held = f"{len(released.functions)} functions, {len(released.structs)} structs"
            print(f"{paths[0]} keeps the ABI of {path}: {held} and {len(released.constants)} constants")
    return status


if __name__ == "__main__":
    sys.exit(main([Path(argument) for argument in sys.argv[1:]]))
