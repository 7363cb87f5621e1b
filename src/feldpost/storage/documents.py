"""Typed JSON files."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel

from feldpost.storage.atomic import write_atomically


class Document(BaseModel):
    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())

    def write(self, path: Path) -> None:
        write_atomically(path, self.model_dump_json(indent=1))
