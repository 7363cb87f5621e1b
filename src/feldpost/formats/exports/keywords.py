"""Put themes into an XMP packet as keywords, and keep all else that it holds."""

from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from lxml import etree

from feldpost.collection.records import Record

SUGGESTED = "Suggested by feldpost"
"""The parent keyword of themes that no person has checked."""

_NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "feldpost": "urn:feldpost:xmp:1/",
}
_EMPTY = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
    f'<rdf:RDF xmlns:rdf="{_NAMESPACES["rdf"]}"/></x:xmpmeta><?xpacket end="w"?>'
).encode()
Element = Any
Keyword = tuple[str, ...]
"""From the top of a hierarchy down."""


class Field(NamedTuple):
    name: str
    array: str
    separator: str = ""
    look_alike: str = ""
    """Stands for the separator inside a name, where it would start a new level."""

    def text(self, keyword: Keyword) -> str:
        if not self.separator:
            return keyword[-1]
        return self.separator.join(part.replace(self.separator, self.look_alike) for part in keyword)

    def keyword(self, text: str) -> Keyword:
        return tuple(part.replace(self.look_alike, self.separator) for part in text.split(self.separator))


_FLAT = Field("dc:subject", "rdf:Bag")
_TREES = (
    Field("lr:hierarchicalSubject", "rdf:Bag", "|", "\u2223"),
    Field("digiKam:TagsList", "rdf:Seq", "/", "\u2215"),
)
_FIELDS = (_FLAT, *_TREES)


class Packet:
    """An XMP document, with the keywords that feldpost added earlier taken out again."""

    def __init__(self, content: bytes = b"") -> None:
        """Raises ValueError, naming the cause, if `content` is not XMP that can be merged."""
        parser = etree.XMLParser(resolve_entities=False, no_network=True)
        try:
            self._tree = etree.fromstring(content if content.strip() else _EMPTY, parser).getroottree()
        except etree.XMLSyntaxError as error:
            raise ValueError(error.msg) from error
        self._rdf: Element = next(self._tree.iter(_tag("rdf:RDF")), None)
        if self._rdf is None or self._tree.docinfo.doctype:
            raise ValueError("it is XML but not XMP")
        self._as_read = self._state()
        self._earlier = self._take_out_ours()

    @property
    def changed(self) -> bool:
        return self._state() != self._as_read

    def absorb(self, other: "Packet") -> list[str]:
        """Take over `other`'s keywords and the fields that are missing here. Name the fields that differ."""
        for field in _FIELDS:
            self._add(field, other._texts(field))
        own = self._other_properties()
        differing = []
        for tag, element in other._other_properties().items():
            if tag not in own:
                self._new_description({}).append(deepcopy(element))
                self._as_read = None
            elif _values(own[tag]) != _values(element):
                differing.append(etree.QName(tag).localname)
        return differing

    def keep_dates_of(self, other: "Packet") -> None:
        self._earlier = other._earlier + self._earlier

    def set_themes(self, records: Iterable[Record]) -> None:
        # Immich shows only one of the fields, so each gets every keyword.
        for field, keywords in [(field, self._keywords()) for field in _FIELDS]:
            self._add(field, map(field.text, keywords))
        for record in sorted(records, key=lambda record: record.source == "model"):
            for theme in record.themes:
                keyword = (SUGGESTED, theme) if record.source == "model" else (theme,)
                added = [field.name for field in _FIELDS if self._add(field, [field.text(keyword)])]
                self._note(record, theme, added)

    def to_bytes(self) -> bytes:
        for description in self._find("rdf:Description[not(*) and count(@*) = count(@rdf:about)]"):
            self._rdf.remove(description)
        etree.indent(self._tree, " ")
        return etree.tostring(self._tree, encoding="utf-8") + b"\n"

    def _find(self, path: str) -> list[Element]:
        return self._rdf.xpath(path, namespaces=_NAMESPACES)

    def _texts(self, field: Field) -> list[str]:
        items = self._find(f"*/{field.name}/*/rdf:li | */{field.name}[not(*)]")
        if any(item.find("*") is not None for item in items):
            raise ValueError(f"{field.name} holds more than keywords")
        texts = [item.xpath("string()") for item in items] + self._find(f"*/@{field.name}")
        return [str(text) for text in texts if text.strip()]

    def _keywords(self) -> list[Keyword]:
        keywords = [field.keyword(text) for field in _TREES for text in self._texts(field)]
        in_a_tree = {part for keyword in keywords for part in keyword}
        return keywords + [(text,) for text in self._texts(_FLAT) if text not in in_a_tree]

    def _add(self, field: Field, texts: Iterable[str]) -> bool:
        present = self._texts(field)
        missing = [text for text in dict.fromkeys(texts) if text not in present]
        if missing and not self._find(f"*/{field.name}/*"):
            # Some programs write a lone keyword as plain text, which has to become a list.
            missing = present + missing
            for description in self._find("*"):
                description.attrib.pop(_tag(field.name), None)
                etree.strip_elements(description, _tag(field.name))
        for text in missing:
            _child(self._array(field.name, field.array), "rdf:li").text = text
        return bool(missing)

    def _array(self, name: str, kind: str) -> Element:
        if arrays := self._find(f"*/{name}/*"):
            return arrays[0]
        prefix = name.partition(":")[0]
        return _child(_child(self._new_description({prefix: _NAMESPACES[prefix]}), name), kind)

    def _new_description(self, namespaces: dict[str, str]) -> Element:
        about = {_tag("rdf:about"): next(iter(self._find("*/@rdf:about")), "")}
        return etree.SubElement(self._rdf, _tag("rdf:Description"), about, namespaces)

    def _note(self, record: Record, theme: str, added: list[str]) -> None:
        """Keep a theme's provenance, and which fields got the keyword from feldpost alone."""
        facts = {
            "Theme": theme,
            "Card": str(record.card),
            "Source": record.source,
            "Confidence": "" if record.model_confidence is None else f"{record.model_confidence:.3f}",
            "Model": record.model,
        }
        facts = {name: value for name, value in facts.items() if value}
        # Only a decision has a date of its own; anything else keeps that of its first hand-over.
        same = [note for note in self._earlier if facts.items() <= note.items() and record.source != "review"]
        facts |= {"Date": same[0].get("Date", "") if same else record.date, "AddedTo": " ".join(added)}
        item = _child(self._array("feldpost:Themes", "rdf:Bag"), "rdf:li")
        item.set(_tag("rdf:parseType"), "Resource")
        for name in filter(facts.get, facts):
            _child(item, f"feldpost:{name}").text = facts[name]

    def _notes(self) -> list[dict[str, str]]:
        """Other programs may have rewritten a note's elements as attributes."""
        return [dict(_named_values(item)) for item in self._find("*/feldpost:Themes/*/rdf:li")]

    def _take_out_ours(self) -> list[dict[str, str]]:
        notes = self._notes()
        doomed = self._find("*/feldpost:Themes")
        for field in _FIELDS:
            ours = {
                field.text((SUGGESTED, note["Theme"]) if note.get("Source") == "model" else (note["Theme"],))
                for note in notes
                if "Theme" in note and field.name in note.get("AddedTo", "").split()
            }
            doomed += [item for item in self._find(f"*/{field.name}/*/rdf:li") if item.text in ours]
        for element in doomed:
            element.getparent().remove(element)
        for field in _FIELDS:
            for emptied in self._find(f"*/{field.name}[* and not(*/*)]"):
                emptied.getparent().remove(emptied)
        return notes

    def _other_properties(self) -> dict[str, Element]:
        properties = {element.tag: element for element in self._find("*/*")}
        for value in self._find("*/@*[namespace-uri() != namespace-uri(..)]"):
            namespace = etree.QName(value.attrname).namespace
            prefix = {prefix: uri for prefix, uri in value.getparent().nsmap.items() if uri == namespace}
            properties[value.attrname] = etree.Element(value.attrname, nsmap=prefix)
            properties[value.attrname].text = value
        keyword_tags = {_tag(field.name) for field in _FIELDS}
        return {tag: element for tag, element in properties.items() if tag not in keyword_tags}

    def _state(self) -> Sequence[object] | None:
        return [self._notes(), *(set(self._texts(field)) for field in _FIELDS)]


def _tag(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{_NAMESPACES[prefix]}}}{local}"


def _child(parent: Element, name: str) -> Element:
    return etree.SubElement(parent, _tag(name))


def _named_values(element: Element) -> Iterator[tuple[str, str]]:
    for part in element.iter(etree.Element):
        for name, value in [*part.attrib.items(), (part.tag, (part.text or "").strip())]:
            if value and name != _tag("rdf:parseType"):
                yield etree.QName(name).localname, value


def _values(element: Element) -> list[tuple[str, str]]:
    return sorted(_named_values(element))
