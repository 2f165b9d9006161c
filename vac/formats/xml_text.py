"""XML and SVG, by expat. No external entity or DTD is ever opened."""

from __future__ import annotations

from typing import IO, Any
from xml.parsers import expat

from ..limits import MIB
from .flaw import Fault, Kind
from .source import Source

ENDS_EARLY = {
    expat.errors.XML_ERROR_NO_ELEMENTS,
    expat.errors.XML_ERROR_UNCLOSED_TOKEN,
    expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    expat.errors.XML_ERROR_PARTIAL_CHAR,
}
# From 2.4 on, expat stops when entities expand to 8 MiB and to 100 times the text read so far.
LIMITS_EXPANSION = any(name == "XML_BLAP_MAX_AMP" for name, _ in expat.features)
EXPANDS_TOO_FAR = 43  # The error has no name in Python 3.10.
# Before 2.7, expat follows a chain of entities on the C stack.
MAX_NESTED_ENTITIES = 200 if LIMITS_EXPANSION else 0


def document(source: Source) -> None:
    _root_of(source)


def svg(source: Source) -> None:
    if _root_of(source).rpartition(":")[2] != "svg":
        raise Fault(Kind.INVALID, "its root element is not <svg>")


def if_xml(source: Source) -> None:
    """A property list may also be binary, or in an older text format."""
    if source.head(5) == b"<?xml":
        document(source)


def _root_of(source: Source) -> str:
    reading = Reading(source.limits.depth)
    try:
        return reading.root_of(source.stream)
    except (ValueError, LookupError):
        # Expat decodes no other encoding with several bytes to a character, such as Shift-JIS.
        declared = reading.encoding
    try:
        with source.open_text(declared) as text:
            return Reading(source.limits.depth).root_of(text)
    except (ValueError, LookupError):
        raise Fault(Kind.INVALID, "it declares an encoding that is not known", 1) from None


class Reading:
    """One pass of expat over a document."""

    def __init__(self, max_depth: int) -> None:
        self.encoding: str | None = None
        self._root = ""
        self._depth, self._max_depth = 0, max_depth
        self._nested_entities = 0

    def root_of(self, stream: IO[Any]) -> str:
        """Parse all of the stream, and return the name of the root element."""
        parser = expat.ParserCreate()
        parser.XmlDeclHandler = self._declaration
        parser.EntityDeclHandler = self._entity
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        try:
            while chunk := stream.read(MIB):
                parser.Parse(chunk, False)
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise self._fault(error) from None
        return self._root

    def _fault(self, error: expat.ExpatError) -> Fault:
        message, column = expat.ErrorString(error.code), error.offset + 1
        if error.code == EXPANDS_TOO_FAR:
            return Fault(Kind.TOO_LARGE, "its entities expand to more than 100 times its size")
        if message in ENDS_EARLY:
            return Fault(Kind.CUT, "it stops before its root element ends", error.lineno, column)
        return Fault(Kind.INVALID, message, error.lineno, column)

    def _declaration(self, version: str, encoding: str | None, standalone: int) -> None:
        self.encoding = encoding

    def _entity(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        self._nested_entities += "&" in (value or "")
        if self._nested_entities > MAX_NESTED_ENTITIES:
            what = f"more than {MAX_NESTED_ENTITIES} of its entities refer to others"
            raise Fault(Kind.TOO_LARGE, what)

    def _start(self, name: str, attributes: object) -> None:
        if not self._depth:
            self._root = name
        self._depth += 1
        if self._depth > self._max_depth:
            raise Fault(Kind.TOO_LARGE, f"it is nested more than {self._max_depth} levels deep")

    def _end(self, name: str) -> None:
        self._depth -= 1
