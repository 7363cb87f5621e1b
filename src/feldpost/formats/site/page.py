"""`index.html`, with its style, its script and the cards in it, so that it opens from a folder too."""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

PAGE = "index.html"
PUBLIC_FIELDS = ("title", "place", "date", "publisher", "description", "rights")
_HERE = Path(__file__).parent
_OUT_OF_HTML = str.maketrans({sign: f"\\u{ord(sign):04x}" for sign in "<>&"})


@cache
def words() -> dict[str, dict[str, str]]:
    """By language."""
    return json.loads((_HERE / "words.json").read_bytes())


def site_page(cards: Sequence[Mapping[str, Any]], about: Mapping[str, Any]) -> bytes:
    """The cards go in as one list for each field that any has, which is smaller and quicker to read."""
    names = [name for name in (cards[0] if cards else ()) if any(card[name] for card in cards)]
    columns = {name: [card[name] or 0 for card in cards] for name in names}
    data = {**about, "count": len(cards), "cards": columns, "words": words()}
    style, script = ((_HERE / name).read_text(encoding="utf-8") for name in ("site.css", "site.js"))
    template = Environment(loader=FileSystemLoader(_HERE), autoescape=True).get_template(PAGE)
    page = template.render(
        title=about["title"],
        style=style,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).translate(_OUT_OF_HTML),
    )
    return page.encode(errors="replace")
