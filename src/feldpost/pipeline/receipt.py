"""What the publish stage last did. It lies beside the local store, so a clone without one publishes anew."""

from feldpost.storage.documents import Document


class Receipt(Document):
    store: str
    key: str
    version: int
    standing: str
    """Whether it became the champion, and why."""
