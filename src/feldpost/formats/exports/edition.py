"""What an export needs to know beside the cards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from feldpost.collection.labels import Column
from feldpost.collection.records import Record
from feldpost.collection.themes import theme_key


@dataclass(frozen=True)
class Edition:
    is_whole: bool = True
    """Unless every card was met, nothing of a card that is missing is removed."""
    columns: Sequence[Column] = ()
    """The sheet's own, in its order."""
    uris: Mapping[str, str] = field(default_factory=dict)
    """By a theme's key."""
    base_url: str = ""
    title: str = ""
    language: str = ""
    backs: bool = False
    public: Sequence[str] = ()
    """The headings of further columns that a site may show."""

    def uri_of(self, theme: str) -> str:
        return self.uris.get(theme_key(theme), "")

    def other_columns(self, record: Record) -> dict[str, str]:
        """By heading, those of the sheet's columns that have no role."""
        return {each.heading: record.column(each.heading) for each in self.columns if not each.role}
