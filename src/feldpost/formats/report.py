"""What a person should know about their labels before training."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

PROBLEMS_SHOWN = 15


def column_report(taken_for: Mapping[str, str]) -> str:
    width = max(map(len, taken_for), default=0)
    lines = "".join(f"  {heading:<{width}}  {use}\n" for heading, use in taken_for.items())
    return (
        lines
        and f"The sheet's columns, and what they are taken for (--column ROLE=HEADING changes it):\n{lines}\n"
    )


def label_report(
    labels: Iterable[Sequence[str]],
    themes: Iterable[str],
    problems: Sequence[str],
    several: bool,
    most: int | None = None,
) -> str:
    """Cards per theme, the themes that are too small to score, and up to `most` problems."""
    given = [themes_of_card for themes_of_card in labels if themes_of_card]
    counts = Counter(dict.fromkeys(themes, 0))
    counts.update(theme for themes_of_card in given for theme in themes_of_card)
    each = (
        f", {counts.total() / len(given):.1f} a card, each learned as a yes or no"
        if several and given
        else ""
    )
    lines = [f"{len(given)} labelled cards in {len(counts)} themes{each}" + (":" if counts else ".")]
    for theme, count in counts.most_common():
        remark = {
            0: "  (no example: only siglip can find it, by its words)",
            1: "  (too small to score)",
        }.get(count, "")
        lines.append(f"{count:>7}  {theme}{remark}")
    if problems:
        lines += [f"To check ({len(problems)}):", *(f"  - {problem}" for problem in problems[:most])]
    if most is not None and len(problems) > most:
        lines.append(f"  ... and {len(problems) - most} more, which training lists in reports/labels.txt.")
    return "\n".join(lines)
