"""What the publish stage last did. It lies beside the local store, so a clone without one publishes anew."""

from feldpost.storage.documents import Document
from feldpost.tracking.registry import Registry
from feldpost.tracking.store import Store


class Receipt(Document):
    store: str
    key: str
    version: int
    champion: int | None
    standing: str
    """Whether it became the champion, and why."""

    def holds_for(self, store: Store) -> bool:
        return self.store == store.identity and (not store.is_local or store.local_champion() is not None)

    def standing_in(self, store: Store) -> str:
        """The standing by now, since a promotion or another training may have changed it."""
        found = store.local_champion() if store.is_local else None
        champion = found[0] if found else Registry(store).champion()
        if champion == self.champion:
            return self.standing
        return f"This is version {self.version}. The champion is now version {champion}."
