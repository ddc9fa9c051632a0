"""A file's bytes, within the limits on size."""

import codecs
import difflib
import gzip
import io
import zlib
from pathlib import Path

from conv_envs.engine.settings import GENERATORS
from conv_envs.validation import InputError, require_memory

MAX_BYTES = 4 * 2**30  # after unpacking
MAX_NODES = 50_000_000
MAX_DEPTH = 100  # of nested GML lists or XML elements
MAX_RATIO = 100  # of unpacked to packed size, for files that unpack to more than ALLOWANCE
ALLOWANCE = 16 * 2**20


def read_bytes(path: Path) -> bytes:
    """The file's content, gunzipped and without a byte-order mark."""
    try:
        if not path.is_file():
            raise _not_a_file(path)
        check_size(path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"can't be read ({error.strerror})") from None
    return (_gunzip(data) if data.startswith(b"\x1f\x8b") else data).removeprefix(codecs.BOM_UTF8)


def _not_a_file(path: Path) -> InputError:
    if path.exists():
        return InputError("this is a folder or a device, not a network file")
    names = list(GENERATORS)
    if path.parent.is_dir():
        names += [str(other) for other in path.parent.iterdir() if other.is_file()]
    nearest = difflib.get_close_matches(str(path).lower(), GENERATORS, n=1)
    nearest = nearest or difflib.get_close_matches(str(path), names, n=1, cutoff=0.9)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"no such file.{hint} A network is a file or one of {', '.join(GENERATORS)}")


def _gunzip(packed: bytes) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(packed)) as stream:
            while unpacked.write(stream.read(2**22)):
                check_size(unpacked.tell(), len(packed))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"the gzip data is damaged or cut short ({error})") from None
    return unpacked.getvalue()


def check_size(size: int, packed_size: int = MAX_BYTES) -> None:
    if size > MAX_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_BYTES / 2**30:g} GiB")
    if size > max(ALLOWANCE, MAX_RATIO * packed_size):
        raise InputError(
            f"it unpacks to over {MAX_RATIO} times its size, which is the limit past "
            f"{ALLOWANCE >> 20} MiB. If you trust it, unpack it or save it uncompressed"
        )
    require_memory(5 * size, "reading it")


def check_nodes(count: int) -> None:
    if count > MAX_NODES:
        raise InputError(f"{count:,} nodes is more than the limit of {MAX_NODES:,}")
    require_memory(40 * count, f"a network of {count:,} nodes")


def check_text(data: bytes) -> None:
    advice = "Save it as UTF-8 text (in Excel, 'CSV UTF-8')"
    if b"\0" in data:
        raise InputError(f"this is binary data or UTF-16 text. {advice}")
    try:
        if not data.isascii():
            data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is in another encoding than UTF-8. {advice}") from None


def text_lines(data: bytes) -> io.TextIOWrapper:
    """Lines that end in LF, whatever they ended in."""
    check_text(data)
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")


def not_read(kind: str) -> InputError:
    return InputError(
        f"this is {kind}, which can't be read. Unpack or convert it to a CSV edge list or "
        "matrix, GraphML, GEXF, GML, Pajek, Matrix Market or node-link JSON"
    )
