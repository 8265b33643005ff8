"""A text file, gzipped or not, as blocks of whole lines."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from trimtab import DataError

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
PIECE, EXAMINED = 2**18, 2**26  # bytes; a later one that does not fit is an error
BLOCK, HEAD_BLOCK = 2**21, 2**14
LONGEST_LINE, LONGEST_QUOTE = 16_000_000, 2_000_000  # characters


class TextFile:
    """Every line of a block ends in "\\n", whatever the file has; only its last may have none."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        with self._open() as (raw, stream):
            pieces = enumerate(islice(iter(lambda: stream.read(PIECE), b""), EXAMINED // PIECE))
            telling = b"".join(piece for at, piece in pieces if not (at and piece.isascii()))
            self.size = stream.tell() * path.stat().st_size / max(raw.tell(), 1)
        self.notices: list[str] = []
        self.encoding = encoding or self._detect(telling)

    def blocks(self, first_line: int = 1, size: int | None = None) -> Iterator[str]:
        """The text from a line on, cut where no double quote is open."""
        with self._open() as (_, stream), io.TextIOWrapper(stream, self.encoding) as text:
            lines = iter(lambda: self._line(text), "")
            for _ in islice(lines, first_line - 1):
                pass
            while block := text.read(size or BLOCK):
                if len(block) == max(size or BLOCK, HEAD_BLOCK) and block.isspace():
                    raise DataError(
                        f"{self.path.name} has a run of blank lines, of {len(block):,} characters "
                        "or more, which is past the limit. Delete them."
                    )
                parts = [block, "" if block.endswith("\n") else next(lines, "")]
                quotes, extra = sum(part.count('"') for part in parts if '"' in part), 0
                while quotes % 2 and extra < LONGEST_QUOTE and (line := next(lines, "")):
                    parts.append(line)
                    quotes, extra = quotes + line.count('"'), extra + len(line)
                yield "".join(parts).removeprefix("\ufeff")

    def head(self, first_line: int = 1, lines: int = 20) -> str:
        """The first few thousand characters, and at least this many lines."""
        head = ""
        for block in self.blocks(first_line, HEAD_BLOCK):
            head += block
            if head.count("\n") >= lines and head.strip():
                break
        return head

    def extent(self, head: str, columns: int) -> tuple[int, float]:
        """About how many lines it has, and how many bytes its cells and their values take."""
        lines = round(self.size * (head.count("\n") + 1) / (len(head) + 1))
        return lines, self.size + 12 * columns * lines

    def _line(self, text: io.TextIOWrapper) -> str:
        if len(line := text.readline(LONGEST_LINE)) == LONGEST_LINE:
            raise DataError(
                f"{self.path.name} has a line of over {LONGEST_LINE:,} characters, which is the "
                "limit. Check that it is a table, or save it as Parquet."
            )
        return line

    def _detect(self, content: bytes) -> str:
        import chardet

        examined = HEAD_BLOCK if content.isascii() else len(content)
        found = chardet.detect(content, max_bytes=examined, include_encodings=ENCODINGS)
        if found["encoding"] is None:
            raise DataError(
                f"{self.path.name} holds control characters or binary data, so it does not look "
                "like a table. The formats are delimited text, xlsx, Parquet, ARFF and KEEL. If "
                "it is text, name its --encoding, such as utf-8."
            )
        encoding = codecs.lookup(found["encoding"]).name.replace("ascii", "utf-8")
        if not encoding.startswith("utf") and (letter := re.search(rb"[\x80-\xff]", content)):
            around = content[max(letter.start() - 20, 0) : letter.end() + 20].decode(
                encoding, "replace"
            )
            word = re.findall(r"\w*[^\0-\x7f][^\s,;|\"]*", around)[0]
            self.notices.append(
                f"{self.path.name} is not Unicode. Read as {encoding}, it holds {word!r}. "
                "If that is garbled, name its --encoding, such as cp1251 or gbk."
            )
        return encoding

    @contextmanager
    def _open(self) -> Iterator[tuple[BinaryIO, BinaryIO | gzip.GzipFile]]:
        """The file, and its content."""
        name = self.path.name
        try:
            with self.path.open("rb") as raw:
                yield raw, gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            message = f"{name} is a truncated or damaged gzip file ({error}). Copy it again."
            raise DataError(message) from None
        except (UnicodeError, LookupError) as error:
            raise DataError(
                f"{name} is not whole {self.encoding} text ({error}). If it is not truncated, "
                "name its --encoding, such as cp1252."
            ) from None
