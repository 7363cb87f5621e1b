"""Whether a comma stands between two themes, or within one as in "World War, 1914-1918"."""

import re
from collections import Counter
from collections.abc import Iterable

from feldpost.collection.themes import theme_key, tidy

_BETWEEN = re.compile(r"[,|](?!\s*(?:ca\.? ?|c\. ?)?\d|[^(]*\))")
"""Not before a date, and not within brackets."""
_MOSTLY = 0.6


def with_semicolons(cells: Iterable[str], listed: Iterable[str]) -> dict[str, str]:
    """The cells in which commas plainly separate themes, each as it would be with `;`.

    That is plain where each part is a theme by itself. If it is so in most such cells, it holds for all.
    """
    distinct, known = set(filter(None, cells)), set(map(theme_key, listed))
    if any(";" in cell or "\n" in cell for cell in distinct):
        return {}
    parts = {cell: _parts(cell, known) for cell in distinct}
    alone = known | {theme_key(each[0]) for each in parts.values() if len(each) == 1}
    lists = {cell: each for cell, each in parts.items() if each[1:]}
    company = Counter(
        key for keys in {frozenset(map(theme_key, each)) for each in lists.values()} for key in keys
    )
    recurring = alone | {key for key, count in company.items() if count > 1}
    # In inverted headings, such as "Churches, Gothic", each part keeps its place and never stands alone.
    first, later = (
        {theme_key(part) for each in lists.values() for part in each[at]} for at in (slice(1), slice(1, None))
    )
    is_a_list = company.keys() & alone or first & later
    if not is_a_list or sum(
        set(map(theme_key, each)) <= recurring for each in lists.values()
    ) < _MOSTLY * len(lists):
        lists = {cell: each for cell, each in lists.items() if set(map(theme_key, each)) <= alone}
    return {cell: ";".join(each) for cell, each in lists.items()}


def _parts(cell: str, known: set[str]) -> list[str]:
    """A listed theme stays whole, whatever commas it has."""
    pieces, parts = _BETWEEN.split(cell), []
    while pieces:
        ends = range(len(pieces), 1, -1)
        end = next((end for end in ends if theme_key(",".join(pieces[:end])) in known), 1)
        parts.append(tidy(",".join(pieces[:end])))
        del pieces[:end]
    return list(filter(None, parts)) or [cell]
