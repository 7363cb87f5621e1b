"""A sheet of face boxes, which the postcard paper's table 4 is scored against."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from feldpost.errors import FeldpostError
from feldpost.formats.matching import ScanNames
from feldpost.formats.sheets import read_sheet

_CORNERS = ("x1", "y1", "x2", "y2")


def read_boxes(path: Path, files: Sequence[str]) -> dict[str, np.ndarray]:
    """Each named scan's (n, 4) boxes in its own pixels. A row with no numbers names a scan with no face."""
    rows = read_sheet(path, ["file", *_CORNERS])
    matches = ScanNames(files).find_all({row["file"] for row in rows})
    boxes: defaultdict[str, list[float]] = defaultdict(list)
    for row in rows:
        if len(matches[row["file"]]) != 1:
            raise FeldpostError(f"{path}, {row.place}: {row['file']!r} matches no scan, or several.")
        cells = [row[name].replace(",", ".") for name in _CORNERS]
        try:
            boxes[matches[row["file"]][0]] += map(float, cells) if any(cells) else []
        except ValueError:
            raise FeldpostError(f"{path}, {row.place}: x1, y1, x2 and y2 must be four numbers.") from None
    if not any(boxes.values()):
        raise FeldpostError(f"{path} holds no box.")
    return {file: np.reshape(numbers, (-1, 4)) for file, numbers in boxes.items()}
