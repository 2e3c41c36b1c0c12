"""Numbers and lists as a paper prints them."""

from collections.abc import Iterable

import numpy as np

MISSING = "–"


def number(value: float, decimals: int | None = None) -> str:
    """With a true minus sign, and by default about three significant digits."""
    if not np.isfinite(value):
        return MISSING
    if decimals is None:
        decimals = 0 if abs(value) >= 100 or value == 0 else 1 if abs(value) >= 10 else 2 if abs(value) >= 1 else 3
    return f"{round(value, decimals) + 0.0:,.{decimals}f}".replace("-", "−")


def span(values: Iterable[float], decimals: int) -> str:
    """The lowest to the highest, or the one value if they read the same."""
    known = [value for value in values if np.isfinite(value)] or [np.nan]
    return " to ".join(dict.fromkeys([number(min(known), decimals), number(max(known), decimals)]))


def with_interval(value: float, low: float, high: float, decimals: int | None = None) -> str:
    """By default with as many decimals as the interval's width earns."""
    if not np.isfinite(low + high):
        return number(value, decimals)
    decimals = decimals_for(high - low) if decimals is None else decimals
    return f"{number(value, decimals)} [{number(low, decimals)}, {number(high, decimals)}]"


def decimals_for(width: float) -> int:
    """Enough to show an interval's width to two digits."""
    return int(np.clip(1 - np.floor(np.log10(width)), 0, 4)) if width > 0 else 2


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, 3)


def p_clause(p: float) -> str:
    return f"p {'' if p < 0.001 else '= '}{p_value(p)}"


def percent(share: float, decimals: int = 1) -> str:
    return f"{number(100 * share, decimals)}%" if np.isfinite(share) else MISSING


def listing(parts: Iterable[str], last_word: str = "and") -> str:
    *first, last = list(parts) or [""]
    return f"{', '.join(first)} {last_word} {last}" if first else last


def in_sentence(name: str) -> str:
    """A label without its capital, unless it is an abbreviation."""
    return name if name[:2].isupper() else name[:1].lower() + name[1:]
