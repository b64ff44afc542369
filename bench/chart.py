"""Draws ratios as bars, in SVG."""

from __future__ import annotations

import math
from html import escape

COLOURS = ["#2166ac", "#e08214"]
LEFT, TOP, BAR, DOUBLING = 200, 50, 11, 110


def place(ratio: float) -> int:
    return round(LEFT + DOUBLING * math.log2(ratio))


def text(x: int, y: int, words: str, colour: str = "#222") -> str:
    return f'<text x="{x}" y="{y}" fill="{colour}">{escape(words)}</text>'


def draw(rows: dict[str, dict[str, float]], columns: list[str]) -> str:
    """The scale is logarithmic, and a bar to the left of 1 is a loss."""
    step = BAR * (len(columns) + 1)
    bottom = TOP + step * len(rows)
    parts = [text(10, 18, "How many times as fast, on one thread, as:")]
    for index, column in enumerate(columns):
        parts.append(text(290 + 90 * index, 18, column.split(",")[0], COLOURS[index]))
    for ratio in (1, 2, 4, 8, 16):
        parts.append(f'<path d="M{place(ratio)} {TOP - 6}V{bottom}" stroke="#ccc"/>')
        parts.append(text(place(ratio) - 4, TOP - 10, str(ratio)))
    for line, (name, row) in enumerate(rows.items()):
        parts.append(text(10, TOP + step * line + BAR + 4, name))
        for index, column in enumerate(columns):
            if math.isfinite(row[column]):
                y = TOP + step * line + BAR * index
                end = place(row[column])
                outline = f"M{LEFT} {y}H{end}v{BAR - 1}H{LEFT}z"
                parts.append(f'<path d="{outline}" fill="{COLOURS[index]}"/>')
                parts.append(text(max(end, LEFT) + 4, y + BAR - 1, f"{row[column]:.2f}"))
    size = f'width="700" height="{bottom + 6}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
