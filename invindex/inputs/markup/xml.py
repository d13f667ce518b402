"""Reads the records of an XML file as a stream. It fetches no DTD and no external entity.

It drives expat, the parser of xml.etree, by itself, since that gives each record's line.
"""

from __future__ import annotations

import re
from html.entities import html5
from typing import Collection, Iterable, Iterator, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from invindex.errors import InputError
from invindex.inputs.bytes.streams import BLOCK, peek
from invindex.inputs.bytes.text import MAX_LINE, UNREADABLE, is_like_ascii, marked_encoding
from invindex.inputs.documents import Source, read_text
from invindex.inputs.markup.charsets import XML_DECLARATION, codec_of
from invindex.inputs.markup.elements import MOST_ELEMENTS, MOST_TAGS, local_name
from invindex.inputs.report import Report, Unreadable
from invindex.settings import Settings

# Expat reads an unfinished tag again with each piece, so large pieces keep that quick.
PIECE = 1 << 18
STAND_IN = "\ufdd0"  # This carries UNREADABLE through expat. Unicode reserves it for such uses.
LIMITS_ENTITIES = expat.version_info >= (2, 4)  # Later releases stop an expansion without end.
# XML forbids these characters, also as references. Real dumps have them all the same.
FORBIDDEN = re.compile(
    r"[\x01-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#(?:x0*(?:[0-8bcef]|1[0-9a-f]|d[89a-f][0-9a-f]{2}|fff[ef])|0*(?:[0-8]|1[124-9]|2[0-9]|3[01]));",
    re.I,
)
UNFINISHED_REFERENCE = re.compile(r"&#?\w{0,10}\Z")
ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)([\w.:-]+;)")
# Expat drops an unknown entity from an attribute without a word, so this goes before each.
UNKNOWN = "\ufdd1"
DECLARED = re.compile(r"<!ENTITY\s+(\S+)")
# With this in its declaration, a file could use no entity of a DTD.
STANDALONE = re.compile(r"""\A(<\?xml[^>]*)standalone\s*=\s*["']yes["']""")
ADVICE = {
    expat.errors.XML_ERROR_NO_ELEMENTS: "is the file cut off?",
    expat.errors.XML_ERROR_UNCLOSED_TOKEN: "is the file cut off?",
    expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION: "is the file cut off?",
    expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT: "for records with no root, use --input trec",
}


class XmlRecords:
    """Builds each element that has one of some names, unless it is inside another."""

    def __init__(self, names: Collection[str], report: Report) -> None:
        self.names = names
        self.report = report
        self.others: dict[str, None] = {}  # These tags were seen outside the records.
        self.finished: list[tuple[int, Element]] = []
        # These are about the record that is being built.
        self.builder = TreeBuilder()
        self.depth = 0
        self.line = 0
        self.elements = 0
        self.size = 0

        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = self.end
        self.parser.CharacterDataHandler = self.add_text
        self.parser.EntityDeclHandler = self.check_entity
        self.parser.SkippedEntityHandler = self.add_undeclared_entity
        self.parser.ExternalEntityRefHandler = self.read_external_entity
        self.parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
        self.parser.UseForeignDTD(True)
        self.wanted_entities: Iterable[str] = html5
        self.declared: set[str] = set()  # The file itself defines these.

    def read(self, source: Source, settings: Settings) -> Iterator[tuple[int, Element]]:
        """Yield each record with its line."""
        unparsed = 0
        is_empty = True
        for piece in in_pieces(read_text(with_encoding(source), settings, self.report)):
            if is_empty:
                piece = STANDALONE.sub(r"\1", piece)
                if len(piece) < PIECE // 2:  # It is all of a small file, which needs few entities.
                    self.wanted_entities = html5.keys() & ENTITY.findall(piece)
            is_empty = is_empty and piece.isspace()
            before = self.parser.CurrentByteIndex
            self.parse(self.prepared(piece), is_last=False)
            unparsed = unparsed + len(piece) if self.parser.CurrentByteIndex == before else 0
            if unparsed > MAX_LINE:
                line = self.parser.CurrentLineNumber
                raise InputError(f"line {line}: a tag or comment has over {MAX_LINE:,} characters")
            yield from self.take()
        if not is_empty:
            self.parse("", is_last=True)
            yield from self.take()

    def prepared(self, piece: str) -> str:
        self.declared.update(f"{name};" for name in DECLARED.findall(piece))
        piece = ENTITY.sub(self.marked_if_unknown, piece)
        return FORBIDDEN.sub(" ", piece).replace(UNREADABLE, STAND_IN)

    def marked_if_unknown(self, entity: re.Match[str]) -> str:
        is_known = entity[1] in html5 or entity[1] in self.declared
        return entity[0] if is_known else UNKNOWN + entity[0]

    def take(self) -> list[tuple[int, Element]]:
        finished = self.finished
        self.finished = []
        return finished

    def parse(self, text: str, is_last: bool) -> None:
        try:
            self.parser.Parse(text, is_last)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            place = f"line {error.lineno}, column {error.offset + 1}"
            if "amplification" in cause:
                raise InputError(f"{place}: an entity expands past the limit ({cause})") from None
            if not (self.others or self.line):
                raise Unreadable(f"it is not XML ({place}: {cause})") from None
            advice = ADVICE.get(cause, "--input trec reads markup that is not well formed")
            raise InputError(f"{place}: it is not well-formed XML ({cause}); {advice}") from None

    def start(self, name: str, attributes: dict[str, str]) -> None:
        name = local_name(name)
        if not self.depth:
            if name.casefold() not in self.names:
                if len(self.others) < MOST_TAGS:
                    self.others[name] = None
                return
            self.builder = TreeBuilder()
            self.line = self.parser.CurrentLineNumber
            self.elements = 0
            self.size = 0
        self.depth += 1
        self.elements += 1
        if attributes:
            self.size += sum(map(len, attributes.values()))
            for key, value in attributes.items():
                if UNKNOWN in value:
                    self.count_entities(f"in @{key}", value.count(UNKNOWN))
                attributes[key] = value.replace(STAND_IN, UNREADABLE).replace(UNKNOWN, " ")
        if self.elements > MOST_ELEMENTS or self.size > MAX_LINE:
            self.refuse_record()
        self.builder.start(name, attributes)

    def end(self, name: str) -> None:
        if not self.depth:
            return
        self.depth -= 1
        element = self.builder.end(local_name(name))
        if not self.depth:
            self.finished.append((self.line, element))

    def add_text(self, text: str) -> None:
        if self.depth:
            self.size += len(text)
            if self.size > MAX_LINE:
                self.refuse_record()
            self.builder.data(text.replace(STAND_IN, UNREADABLE).replace(UNKNOWN, ""))

    def refuse_record(self) -> NoReturn:
        raise InputError(
            f"line {self.line}: a record has over {MAX_LINE:,} characters or {MOST_ELEMENTS:,}"
            " elements, the limit: with --input xml, name a smaller --record"
        )

    def check_entity(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if not LIMITS_ENTITIES and re.search("[&%]", value or ""):
            raise InputError(
                f"line {self.parser.CurrentLineNumber}: the entity '{name}' holds another, and this"
                " Python could expand that without end: name a newer one with --python"
            )

    def add_undeclared_entity(self, name: str, is_parameter: bool) -> None:
        if not is_parameter:
            self.skip_entity(f"&{name};")

    def read_external_entity(
        self, context: str | None, base: str | None, location: str | None, public_id: str | None
    ) -> int:
        """HTML's entities stand in for any DTD, since most have the same, as DBLP's does."""
        if context is None:
            dtd = self.parser.ExternalEntityParserCreate(None)
            dtd.EntityDeclHandler = None
            dtd.Parse(declarations(self.wanted_entities), True)
            self.wanted_entities = ()
        else:
            self.skip_entity(location or "")
        return 1  # Expat then goes on.

    def skip_entity(self, what: str) -> None:
        self.add_text(" ")
        self.count_entities(what, 1)

    def count_entities(self, what: str, count: int) -> None:
        line = self.parser.CurrentLineNumber
        self.report.skip(self.report.here("UNKNOWN_ENTITIES", what, line), count)


def declarations(entities: Iterable[str]) -> str:
    lines = []
    for name in entities:
        if ENTITY.fullmatch(f"&{name}"):
            value = "".join(f"&#38;#{ord(character)};" for character in html5[name])
            lines.append(f'<!ENTITY {name[:-1]} "{value}">')
    return "".join(lines)


def with_encoding(source: Source) -> Source:
    """A file that declares none has the job's encoding. A converter always writes UTF-8."""
    head, blocks = peek(source.blocks, BLOCK)
    encoding = source.encoding or marked_encoding(head)
    if not encoding and (declared := XML_DECLARATION.match(head)):
        label = declared[1].decode()
        encoding = codec_of(label)
        if not encoding and "ascii" not in label.lower():
            raise Unreadable(f"it declares the encoding {label}, which Python does not have")
        if encoding and not is_like_ascii(encoding):  # Windows programs write this over UTF-8.
            encoding = None
    return source._replace(blocks=blocks, encoding=encoding)


def in_pieces(text: Iterable[str]) -> Iterator[str]:
    piece = ""
    for block in text:
        piece += block
        if len(piece) >= PIECE:
            unfinished = UNFINISHED_REFERENCE.search(piece, len(piece) - 12)
            end = unfinished.start() if unfinished else len(piece)
            yield piece[:end]
            piece = piece[end:]
    if piece:
        yield piece
