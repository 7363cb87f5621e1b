"""Put themes into an XMP packet as keywords, and keep all else that it holds."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from lxml import etree

from feldpost.collection.records import Record
from feldpost.collection.themes import tidy

SUGGESTED = "Suggested by feldpost"
"""The parent keyword of themes that no person has checked."""

_NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "feldpost": "urn:feldpost:xmp:1/",
}
_EMPTY = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
    f'<rdf:RDF xmlns:rdf="{_NAMESPACES["rdf"]}"/></x:xmpmeta><?xpacket end="w"?>'
).encode()
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
Element = Any
Keyword = tuple[str, ...]
"""From the top of a hierarchy down."""


class Field(NamedTuple):
    name: str
    array: str
    separator: str
    look_alikes: dict[str, str]
    """Each stands for a sign inside a name at which some program would split it."""

    def text(self, keyword: Keyword) -> str:
        parts = keyword if self.separator else keyword[-1:]
        return self.separator.join(part.translate(str.maketrans(self.look_alikes)) for part in parts)

    def keyword(self, text: str) -> Keyword:
        signs = str.maketrans({alike: sign for sign, alike in self.look_alikes.items()})
        return tuple(
            part.translate(signs) for part in (text.split(self.separator) if self.separator else [text])
        )

    def usual(self, text: str) -> str:
        """As feldpost would write that keyword here."""
        return self.text(self.keyword(text))


# darktable splits the first two at commas; digiKam and Immich read the third.
_FLAT = Field("dc:subject", "rdf:Bag", "", {",": "\u201a"})
_LIGHTROOM = Field("lr:hierarchicalSubject", "rdf:Bag", "|", {"|": "\u2223", ",": "\u201a"})
_TAGS = Field("digiKam:TagsList", "rdf:Seq", "/", {"/": "\u2215"})
_TREES = (_LIGHTROOM, _TAGS)
_FIELDS = (_FLAT, *_TREES)
_TEXTS = {
    "title": ("dc:title", "rdf:Alt"),
    "rights": ("dc:rights", "rdf:Alt"),
    "description": ("dc:description", "rdf:Alt"),
    "publisher": ("dc:publisher", "rdf:Bag"),
    "place": ("photoshop:City", ""),
}
_MEMORY = ("feldpost:Copied", "feldpost:Removed", "feldpost:Texts")
"""The others' keywords that were put into every field; those since removed; the texts that are feldpost's."""


class Embedded(NamedTuple):
    """What a scan holds in itself."""

    keywords: Sequence[Keyword] = ()
    roles: Collection[str] = ()
    """Those of the texts that it has, which a sidecar's would hide."""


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
        self._removed = self._removed_since()
        self._earlier = self._take_out_ours()
        self.left_out: list[str] = []
        """The themes that were not written, since someone has removed them in another program."""

    @property
    def changed(self) -> bool:
        return self._state() != self._as_read

    def absorb(self, other: "Packet") -> list[str]:
        """Take over `other`'s keywords and the fields that are missing here. Name the fields that differ."""
        for field in _FIELDS:
            self._add(field, other._texts(field))
        self._removed |= other._removed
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

    def describe(
        self,
        records: Sequence[Record],
        embedded: Embedded = Embedded(),  # noqa: B008  (it is immutable)
        uri_of: Callable[[str], str] = lambda _: "",
    ) -> None:
        """Add the cards' themes and texts, and the keywords that their scan holds in itself."""
        self._drop(self._removed)
        # Immich shows only one of the fields, so each gets every keyword.
        own = self.keywords()
        known = {part for keyword in own for part in keyword}
        carried = [
            each
            for each in embedded.keywords
            if each not in self._removed and (each[1:] or each[0] not in known)
        ]
        others = [*dict.fromkeys([*own, *carried])]
        for field in _FIELDS:
            self._add(field, map(field.text, others))
        for record in sorted(records, key=lambda record: record.source == "model"):
            for theme in record.themes:
                keyword = (SUGGESTED, theme) if record.source == "model" else (theme,)
                if keyword in self._removed:
                    self.left_out.append(theme)
                    continue
                added = [field.name for field in _FIELDS if self._add(field, [field.text(keyword)])]
                self._note(record, theme, added, uri_of(theme))
        listed = ([*map(_TAGS.text, each)] for each in (others, sorted(self._removed)))
        for name, texts in zip(
            _MEMORY, (*listed, self._add_texts(records, {*self.roles(), *embedded.roles})), strict=True
        ):
            for text in texts:
                _child(self._array(name, "rdf:Bag"), "rdf:li").text = text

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

    def keywords(self) -> list[Keyword]:
        keywords = [field.keyword(text) for field in _TREES for text in self._texts(field)]
        in_a_tree = {part for keyword in keywords for part in keyword}
        return keywords + [
            each for each in map(_FLAT.keyword, self._texts(_FLAT)) if each[0] not in in_a_tree
        ]

    def roles(self) -> set[str]:
        """Those of the texts that it has."""
        return {role for role, (name, _) in _TEXTS.items() if self._find(f"*/{name} | */@{name}")}

    def _remembered(self, name: str) -> list[str]:
        return [*map(str, self._find(f"*/{name}/*/rdf:li/text()"))]

    def _removed_since(self) -> set[Keyword]:
        """Immich changes only the tag list and darktable only the other two, so the rest are stale copies."""
        present = {field.name: {*map(field.keyword, self._texts(field))} for field in _FIELDS}
        copied, removed = ({*map(_TAGS.keyword, self._remembered(name))} for name in _MEMORY[:2])
        copied |= {_keyword_of(note) for note in self._notes() if _TAGS.name in note.get("AddedTo", "")}

        def is_in_the_others(keyword: Keyword) -> bool:
            return keyword in present[_LIGHTROOM.name] or keyword[-1:] in present[_FLAT.name]

        gone = {each for each in copied if each not in present[_TAGS.name] or not is_in_the_others(each)}
        return gone | {
            each for each in removed if each not in present[_TAGS.name] and not is_in_the_others(each)
        }

    def _drop(self, keywords: set[Keyword]) -> None:
        """A flat keyword stays while another keyword still has that name."""
        for field in _TREES:
            self._remove(item for item in self._items(field) if field.keyword(item.text or "") in keywords)
        needed = {part for field in _TREES for text in self._texts(field) for part in field.keyword(text)}
        stale = {part for keyword in keywords for part in keyword} - needed
        self._remove(item for item in self._items(_FLAT) if _FLAT.keyword(item.text or "")[0] in stale)

    def _items(self, field: Field) -> list[Element]:
        return self._find(f"*/{field.name}/*/rdf:li")

    def _remove(self, elements: Iterable[Element]) -> None:
        for element in list(elements):
            element.getparent().remove(element)
        for field in _FIELDS:
            for emptied in self._find(f"*/{field.name}[* and not(*/*)]"):
                emptied.getparent().remove(emptied)

    def _add_texts(self, records: Sequence[Record], present: set[str]) -> list[str]:
        """Those that all the scan's cards share and the sidecar lacks. Returns what to remember of them."""
        added = []
        for role, (name, array) in _TEXTS.items():
            texts = {tidy(record.fields.get(role, "")) for record in records if record.side != "back"}
            if len(texts) == 1 and (text := texts.pop()) and role not in present:
                prefix = name.partition(":")[0]
                element = _child(self._new_description({prefix: _NAMESPACES[prefix]}), name)
                item = _child(_child(element, array), "rdf:li") if array else element
                item.text = text
                item.attrib.update({_LANGUAGE: "x-default"} if array == "rdf:Alt" else {})
                added.append(f"{name}={text}")
        return added

    def _add(self, field: Field, texts: Iterable[str]) -> bool:
        present = self._texts(field)
        known = {*map(field.usual, present)}
        missing = [text for text in dict.fromkeys(texts) if field.usual(text) not in known]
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

    def _note(self, record: Record, theme: str, added: list[str], uri: str) -> None:
        """Keep a theme's provenance, and which fields got the keyword from feldpost alone."""
        facts = {
            "Theme": theme,
            "Card": str(record.card),
            "Source": record.source,
            "Confidence": "" if record.model_confidence is None else f"{record.model_confidence:.3f}",
            "Model": record.model,
            "URI": uri,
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
        notes, doomed = (
            self._notes(),
            self._find(" | ".join(f"*/{name}" for name in ("feldpost:Themes", *_MEMORY))),
        )
        for field in _FIELDS:
            added = (note for note in notes if field.name in note.get("AddedTo", "").split())
            ours = {field.text(_keyword_of(note)) for note in added}
            doomed += [item for item in self._items(field) if field.usual(item.text or "") in ours]
        texts = self._remembered(_MEMORY[2])
        for name, _ in _TEXTS.values():  # Unless someone has changed it since.
            doomed += [
                each for each in self._find(f"*/{name}") if f"{name}={tidy(each.xpath('string()'))}" in texts
            ]
        self._remove(doomed)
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
        return [
            self._notes(),
            *(set(self._texts(field)) for field in _FIELDS),
            *({*self._remembered(name)} for name in _MEMORY),
        ]


def _keyword_of(note: dict[str, str]) -> Keyword:
    theme = note.get("Theme", "")
    return (SUGGESTED, theme) if note.get("Source") == "model" else (theme,)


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
