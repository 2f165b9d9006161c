"""XML and SVG, by expat. No external entity or DTD is ever opened."""

import re
from typing import IO, Any
from xml.parsers import expat

from ..limits import MIB
from .source import Cut, Fault, Source, TooLarge

# Expat's codes for no element, for an open token, character or CDATA section, and for expansion.
FAULTS = {3: Cut, 5: Cut, 6: Cut, 20: Cut, 43: TooLarge}
# From 2.4 on, expat stops when entities expand to 8 MiB and to 100 times the text read so far.
LIMITS_EXPANSION = any(name == "XML_BLAP_MAX_AMP" for name, _ in expat.features)
# Before 2.7, expat follows a chain of entities on the C stack.
MAX_NESTED_ENTITIES = 200 if LIMITS_EXPANSION else 0


def document(source: Source) -> None:
    if source.kind == "plist" and source.head(5) != b"<?xml":
        return  # It may also be binary, or in an older text format.
    try:
        root = Reading(source.limits.depth).root_of(source.stream)
    except (ValueError, LookupError):
        # Expat decodes no other encoding with several bytes to a character, such as Shift-JIS.
        declared = re.search(rb"encoding\W+([\w.-]+)", source.head(200))
        try:
            with source.open_text(declared and declared[1].decode()) as text:
                root = Reading(source.limits.depth).root_of(text)
        except (ValueError, LookupError):
            raise Fault("it declares an encoding that is not known", 1) from None
    if source.kind == "svg" and root.rpartition(":")[2] != "svg":
        raise Fault("its root element is not <svg>")


class Reading:
    """One pass of expat over a document."""

    def __init__(self, max_depth: int) -> None:
        self._root, self._depth, self._max_depth, self._nested_entities = "", 0, max_depth, 0

    def root_of(self, stream: IO[Any]) -> str:
        """Parse all of the stream, and return the name of the root element."""
        parser = expat.ParserCreate()
        parser.EntityDeclHandler = self._entity
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        try:
            while chunk := stream.read(MIB):
                parser.Parse(chunk, False)
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            fault = FAULTS.get(error.code, Fault)
            raise fault(expat.ErrorString(error.code), error.lineno, error.offset + 1) from None
        return self._root

    def _entity(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        self._nested_entities += "&" in (value or "")
        if self._nested_entities > MAX_NESTED_ENTITIES:
            what = f"more than {MAX_NESTED_ENTITIES} of its entities refer to others"
            raise TooLarge(what)

    def _start(self, name: str, attributes: object) -> None:
        self._root = self._root or name
        self._depth += 1
        if self._depth > self._max_depth:
            raise TooLarge(f"it is nested more than {self._max_depth} levels deep")

    def _end(self, name: str) -> None:
        self._depth -= 1
