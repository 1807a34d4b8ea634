"""A text file as chunks of UTF-8, however it was compressed or encoded."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.limits import MAX_ROW_BYTES
from shiftaudit.tables.readers.base import decoding

_ENCODING_REMEDY = "Give the one it was saved in, as in --encoding cp1252 or --encoding utf-16."


@dataclass(frozen=True, slots=True)
class TextFile:
    name: str
    #: A path, or the content itself.
    content: Path | bytes
    compression: str | None = None
    encoding: str | None = None

    def chunks(self, size: int) -> Iterator[bytes]:
        """The text, without its byte order mark. A chunk may end anywhere."""
        chunks = self._transcoded(size) if self.encoding else self._stored(size)
        yield next(chunks, b"").removeprefix(codecs.BOM_UTF8)
        yield from chunks

    def text_of(self, chunk: bytes, first_line: int) -> str:
        """Whole lines as text."""
        try:
            text = chunk.decode()
        except UnicodeDecodeError as error:
            raise self._undecodable(first_line + line_ends(chunk[: error.start])) from None
        if (null := chunk.find(b"\0")) >= 0:
            raise InputError(
                f"{self.name}, line {first_line + line_ends(chunk[:null])}: there is a NUL byte, "
                "so the file is damaged or not UTF-8. Save it again, or try --encoding utf-16-le."
            )
        return text

    def overlong(self, line: int) -> InputError:
        return InputError(
            f"{self.name}, line {line}: the row is longer than the limit of "
            f"{MAX_ROW_BYTES // 2**20} MB. Look for a quote that is never closed, "
            "or leave out the column with such long cells."
        )

    def _stored(self, size: int) -> Iterator[bytes]:
        with decoding(self.name, self.compression or "text"):
            content = self.content
            raw = pa.OSFile(str(content)) if isinstance(content, Path) else pa.BufferReader(content)
            with pa.input_stream(raw, compression=self.compression) as stream:
                while chunk := stream.read(size):
                    yield chunk

    def _transcoded(self, size: int) -> Iterator[bytes]:
        line = 1
        try:
            for text in codecs.iterdecode(self._stored(size), self.encoding or "utf-8"):
                line += text.count("\n")
                yield text.encode()
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object.count(b"\n", 0, error.start)
            raise self._undecodable(line) from None

    def _undecodable(self, line: int) -> InputError:
        encoding = self.encoding or "UTF-8"
        return InputError(
            f"{self.name}, line {line}: this is not text in the {encoding} encoding. "
            f"{_ENCODING_REMEDY}"
        )


def line_ends(text: bytes) -> int:
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")


def is_clean_text(chunk: bytes) -> bool:
    """Whether `text_of` would take it, found without knowing which line it starts on."""
    try:
        return b"\0" not in chunk and (chunk.isascii() or bool(chunk.decode()))
    except UnicodeDecodeError:
        return False
