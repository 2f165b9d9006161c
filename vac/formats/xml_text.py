"""XML and SVG, by expat. No external entity or DTD is ever opened."""

import re
from itertools import count
from typing import Any
from xml.parsers import expat

from ..limits import MIB
from .source import Cut, Fault, Source, TooLarge, require

# Expat's codes for no element, for an open token, character or CDATA section, and for expansion.
FAULTS = {3: Cut, 5: Cut, 6: Cut, 20: Cut, 43: TooLarge}
# From 2.4 on, expat stops when entities expand to 8 MiB and to 100 times the text read so far.
# Before 2.7, expat follows a chain of entities on the C stack.
MAX_NESTED_ENTITIES = 200 if "XML_BLAP_MAX_AMP" in dict(expat.features) else 0


def document(source: Source) -> None:
    if source.kind == "plist" and source.head(5) != b"<?xml":
        return  # It may also be binary, or in an older text format.
    try:
        _parse(source.stream, source)
    except (ValueError, LookupError):
        # Expat decodes no other encoding with several bytes to a character, such as Shift-JIS.
        declared = re.search(rb"encoding\W+([\w.-]+)", source.head(200))
        try:
            with source.open_text(declared and declared[1].decode()) as text:
                _parse(text, source)
        except (ValueError, LookupError):
            raise Fault("it declares an encoding that is not known", 1) from None


def _parse(stream: Any, source: Source) -> None:
    elements: list[str] = []  # Those that are open.
    nested_entities = count(1)

    def start(name: str, _: object) -> None:
        if not elements and source.kind == "svg":
            require(name.endswith("svg"), "its root element is not <svg>")
        elements.append(name)
        source.require_depth(len(elements))

    def entity(name: str, _: object, value: str | None, *others: object) -> None:
        if value and "&" in value and next(nested_entities) > MAX_NESTED_ENTITIES:
            raise TooLarge(f"more than {MAX_NESTED_ENTITIES} of its entities refer to others")

    parser = expat.ParserCreate()
    parser.EntityDeclHandler, parser.StartElementHandler = entity, start
    parser.EndElementHandler = lambda _: elements.pop()
    try:
        while chunk := stream.read(MIB):
            parser.Parse(chunk)
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        fault = FAULTS.get(error.code, Fault)
        raise fault(expat.ErrorString(error.code), error.lineno, error.offset + 1) from None
