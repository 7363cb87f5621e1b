"""The script that MLflow runs to load a registered model."""

import base64
import binascii
import json
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from feldpost.models import saved
from feldpost.models.sorter import Sorter


class ServedSorter(PythonModel):
    """One row for each picture, with its first front. `cards` lists all the picture's cards as JSON."""

    _skip_type_hint_validation = True

    def load_context(self, context: Any) -> None:
        self.sorter: Sorter = saved.load(Path(context.artifacts["sorter"]))

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        pictures = list(map(_picture, model_input["image"]))
        cards: list[list[dict[str, Any]]] = [[] for _ in pictures]
        for verdict in self.sorter.sort(pictures):
            # A caller sent each of these as a picture, so one that is none has failed.
            row = verdict.row() | ({"status": "failed"} if verdict.status == "skipped" else {})
            cards[int(verdict.file)].append({name: row[name] for name in ("card", "page", *_FIELDS)})
        rows = [
            min(found, key=lambda card: card["side"] == "back") | {"cards": json.dumps(found)}
            for found in cards
        ]
        # As objects, so that a missing number is JSON's null and not NaN.
        return pd.DataFrame(rows, columns=[*_FIELDS[:-2], "cards", *_FIELDS[-2:]], dtype=object)


def _picture(image: Any) -> bytes:
    """MLflow decodes base64 in only two of its forms of request. No picture file is itself valid base64."""
    if not isinstance(image, str | bytes | bytearray):
        return b""
    content = image.encode(errors="replace") if isinstance(image, str) else bytes(image)
    try:
        return base64.b64decode(content.translate(None, b"\r\n"), validate=True)
    except binascii.Error:
        return content


_FIELDS = (
    "status",
    "theme",
    "confidence",
    "turn",
    "corners",
    "side",
    "message",
    "other_themes",
    "themes",
    "unsure_themes",
)

set_model(ServedSorter())
