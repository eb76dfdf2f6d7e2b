"""Text files as people save them: any byte order mark, UTF-16, any line ends."""

import codecs
import re
from typing import NamedTuple

from mpfs.errors import FileError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class Style(NamedTuple):
    """How a file was saved, so that it can be written back the same way."""

    mark: bytes = b""
    encoding: str = "utf-8"
    newline: str = "\n"

    def encode(self, text: str) -> bytes:
        """The bytes of a text from `decode`."""
        return self.encode_exact(text.replace("\n", self.newline))

    def encode_exact(self, text: str) -> bytes:
        """The bytes of a text from `decode_exact`, whose line ends stay as they are."""
        return self.mark + text.encode(self.encoding)


def decode(data: bytes, path: str) -> tuple[str, Style]:
    """The text, with `\\n` for every line end, and the style that restores the bytes."""
    text, style = decode_exact(data, path)
    return (re.sub(r"\r\n?", "\n", text) if "\r" in text else text), style


def decode_exact(data: bytes, path: str) -> tuple[str, Style]:
    """The text with its line ends as they are."""
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", "utf-8"))
    if not mark and len(data) > 1 and (data[0] == 0) != (data[1] == 0):
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    # A tool that does not know the mark keeps it as text, and may add its own.
    mark += mark if data.startswith(mark, len(mark)) else b""
    body = data[len(mark) :]
    try:
        text = body.decode(encoding)
    except UnicodeDecodeError as error:
        before = body[: error.start].decode(encoding, "replace")
        reason = f"is not {encoding.upper()} text; save it again with the encoding UTF-8"
        raise FileError(reason, path, line_at(before, len(before)), "encoding") from None
    first = re.search(r"\r\n?|\n", text) if "\r" in text else None
    return text, Style(mark, encoding, first[0] if first else "\n")


def line_at(text: str, index: int) -> int:
    """The number of the line that holds `index`, whatever the line ends."""
    return sum(text.count(end, 0, index) for end in "\r\n") - text.count("\r\n", 0, index) + 1
