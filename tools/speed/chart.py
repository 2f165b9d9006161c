"""The README's chart."""

from __future__ import annotations

from .timing import duration
from .writers import BARE, PEER

WIDTH, LEFT, FULL_BAR, BAR, GAP, TOP = 760, 250, 400, 18, 14, 48
COLOURS = {"vac": "#1a7f64", BARE: "#c3c8cf"}
OTHER = "#7d8590"
TITLE = "Time to write a Markdown file with one line changed, without a ledger"


def draw(times: dict[str, dict[str, float]]) -> str:
    """A group of bars for each case, each group scaled to the peer's time."""
    scale = FULL_BAR / max(max(row.values()) / row[PEER] for row in times.values())
    parts, y = [f'<text x="16" y="28" font-weight="bold" font-size="15">{TITLE}</text>'], TOP
    for size, row in times.items():
        parts.append(f'<text x="16" y="{y + BAR - 5}" font-weight="bold">{size}</text>')
        for who, taken in row.items():
            length, line, colour = (
                round(scale * taken / row[PEER]),
                y + BAR - 5,
                COLOURS.get(who, OTHER),
            )
            parts += [
                f'<text x="{LEFT - 8}" y="{line}" text-anchor="end">{who}</text>',
                f'<rect x="{LEFT}" y="{y}" width="{length}" height="{BAR - 3}" fill="{colour}"/>',
                f'<text x="{LEFT + length + 6}" y="{line}">{duration(taken)}</text>',
            ]
            y += BAR
        y += GAP
    style = 'font-family="sans-serif" font-size="13" fill="#1f2328"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" {style}>'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
