"""What is too large to decode, and how threads share the memory for what is not."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from feldpost.errors import UnreadableScanError
from feldpost.scans.raster import StoredPage

MAX_PIXELS = 1_000_000_000
MAX_SIDE = 200_000
MAX_PAGES = 2_000
MAX_FILE_BYTES = 16_000_000_000
MAX_MEMORY = 2_200_000_000

_SHARED_MEMORY = 800_000_000
# Over half, so that two giants never run together; under all, so that small scans go on beside one.
_LARGEST_CLAIM = 500_000_000
_claimed = 0
_memory_freed = threading.Condition()


def check_size(width: int, height: int) -> None:
    if min(width, height) < 1:
        raise ValueError(f"it claims {width} x {height} pixels")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise UnreadableScanError(
            f"The picture claims {width:,} x {height:,} pixels; the limit is {MAX_PIXELS // 10**6:,} "
            f"megapixels and {MAX_SIDE:,} a side. Save a smaller copy."
        )


@contextmanager
def room_for(page: StoredPage) -> Iterator[None]:
    """Refuse a page that is past a limit, or else wait until other threads leave the memory for it."""
    global _claimed
    check_size(*page.size)
    if page.memory > MAX_MEMORY:
        raise UnreadableScanError(
            f"Decoding its {page.size[0]:,} x {page.size[1]:,} pixels would take {page.memory / 1e9:.2f} GB "
            f"of memory; the limit is {MAX_MEMORY / 1e9:g} GB. Save a smaller copy, or a TIFF that is "
            "tiled or uncompressed."
        )
    claim = min(page.memory, _LARGEST_CLAIM)
    with _memory_freed:
        _memory_freed.wait_for(lambda: _claimed + claim <= _SHARED_MEMORY)
        _claimed += claim
    try:
        yield
    finally:
        with _memory_freed:
            _claimed -= claim
            _memory_freed.notify_all()
