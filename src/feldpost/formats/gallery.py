"""`index.html`: the sorted cards as thumbnails by theme, for a browser with no network."""

import hashlib
from collections import defaultdict
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from feldpost.models.verdict import Verdict
from feldpost.storage.outputs import Outputs


class Gallery:
    """Thumbnails are named by their content, so a new run never changes one that the last page shows."""

    FOLDER = "thumbnails"

    def __init__(self, outputs: Outputs) -> None:
        self.outputs = outputs
        self._cards: list[tuple[Verdict, str]] = []
        self._other_files: list[Verdict] = []

    def add(self, verdict: Verdict, thumbnail: bytes | None) -> None:
        if thumbnail is None:
            self._other_files.append(verdict)
            return
        name = f"{hashlib.sha256(thumbnail).hexdigest()[:24]}.jpg"
        self.outputs.write_once(f"{self.FOLDER}/{name}", thumbnail)
        self._cards.append((verdict, name))

    def page(self) -> str:
        by_theme = defaultdict(list)
        for card in sorted(
            self._cards, key=lambda card: (card[0].status != "ok", -(card[0].confidence or 0))
        ):
            for heading in card[0].headings:
                by_theme[heading].append(card)
        sections = sorted(
            by_theme.items(), key=lambda each: (not each[1][0][0].themes, -len(each[1]), each[0])
        )
        templates = Environment(
            loader=FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return templates.get_template("gallery.html").render(
            folder=self.FOLDER,
            sections=sections,
            theme_count=len({theme for verdict, _ in self._cards for theme in verdict.themes}),
            card_count=len(self._cards),
            doubtful=sum(verdict.status == "review" for verdict, _ in self._cards),
            other_files=sorted(self._other_files, key=lambda verdict: verdict.status),
        )
