"""IIIF Presentation 3: a manifest for each card of the site, and a collection of them."""

import html
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from feldpost.formats.exports.edition import Edition
from feldpost.formats.site.page import PUBLIC_FIELDS, words
from feldpost.storage.outputs import Outputs

Json = dict[str, Any]
_CONTEXT = {"@context": "http://iiif.io/api/presentation/3/context.json"}
_STATEMENT = re.compile(r"https?(://(creativecommons\.org|rightsstatements\.org)/[\w./-]*[\w/])")


def write(
    outputs: Outputs,
    cards: Sequence[Json],
    sizes: Sequence[Sequence[tuple[int, int]]],
    uris: Mapping[str, str],
    edition: Edition,
) -> None:
    """`cards` are as the site's page gets them, and `sizes` those of each one's large pictures."""
    base, listed = edition.base_url, []

    def save(name: str, document: Json) -> None:
        outputs.write(
            name, json.dumps(_CONTEXT | document, ensure_ascii=False).encode(errors="replace"), durable=False
        )

    for card, own_sizes in zip(cards, sizes, strict=True):
        name = f"iiif/{card['id']}/manifest.json"
        head = {
            "id": base + name,
            "type": "Manifest",
            "label": {"none": [card["title"] or card["identifier"]]},
        }
        save(name, head | _description(card, uris, base) | {"items": _canvases(card, own_sizes, base)})
        listed.append(head)
    label = {"none": [edition.title]} if edition.title else _said("postcards")
    save(
        "iiif/collection.json",
        {"id": f"{base}iiif/collection.json", "type": "Collection", "label": label, "items": listed},
    )


def _description(card: Json, uris: Mapping[str, str], base: str) -> Json:
    themes = [_value(theme, uris[theme]) for theme in card["themes"]]
    pairs = [(_said(role), [_value(card[role])]) for role in ("identifier", *PUBLIC_FIELDS) if card[role]]
    pairs += [(_said("suggestedThemes" if card["suggested"] else "themes"), themes)] * bool(themes)
    pairs += [({"none": [heading]}, [_value(text)]) for heading, text in card["more"]]
    page = {"id": f"{base}index.html#card={card['id']}", "type": "Text", "format": "text/html"}
    description: Json = {
        "metadata": [{"label": label, "value": {"none": values}} for label, values in pairs],
        "homepage": [page | {"label": {"none": [card["identifier"]]}}],
        "thumbnail": [{"id": f"{base}small/{card['picture']}", "type": "Image", "format": "image/jpeg"}],
    }
    if card["rights"]:
        description["requiredStatement"] = {
            "label": _said("rights"),
            "value": {"none": [_value(card["rights"])]},
        }
        if statement := _STATEMENT.search(card["rights"]):
            description["rights"] = f"http{statement[1]}"  # The standard asks for this form.
    return description


def _canvases(card: Json, sizes: Sequence[tuple[int, int]], base: str) -> list[Json]:
    canvases = []
    for side, picture, (width, height) in zip(
        ("front", "back"), (card["picture"], card["back"]), sizes, strict=False
    ):
        canvas, size = f"{base}iiif/{card['id']}/{side}", {"width": width, "height": height}
        image = {"id": f"{base}large/{picture}", "type": "Image", "format": "image/jpeg", **size}
        painting = {
            "id": f"{canvas}/picture",
            "type": "Annotation",
            "motivation": "painting",
            "target": canvas,
        }
        page = {"id": f"{canvas}/page", "type": "AnnotationPage", "items": [painting | {"body": image}]}
        canvases.append({"id": canvas, "type": "Canvas", "label": _said(side), **size, "items": [page]})
    return canvases


def _said(key: str) -> dict[str, list[str]]:
    return {language: [said[key]] for language, said in words().items()}


def _value(text: str, uri: str = "") -> str:
    """A viewer takes a value that starts with `<` for HTML, and some take any that way."""
    if uri.startswith(("http://", "https://")):
        return f'<a href="{html.escape(uri)}">{html.escape(text)}</a>'
    return f"<span>{html.escape(text)}</span>" if "<" in text else text
