#!/usr/bin/env python3
"""Turns the output of `make bench-sql`, on stdin, into a bar chart in SVG."""

import math
import sys

COLOURS = {
    "application": "#1f4e79",
    "headline": "#2563a8",
    "everyday": "#2e8b6b",
    "computed": "#7a5aa6",
    "grouped": "#b04a6a",
    "pruned": "#2a8fa3",
    "indexed": "#8a7a1f",
    "joined": "#3d7a2a",
    "lookups": "#a0522d",
    "no_harm": "#8a8f98",
    "joins_no_harm": "#8a8f98",
    "worst_cases": "#b8743a",
}
WIDTH, LEFT, RIGHT, ROW, TOP = 760, 190, 60, 18, 34


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{words}</text>'


def chart(rows: list[list[str]]) -> list[str]:
    scale = (WIDTH - LEFT - RIGHT) / math.ceil(max(float(row[4]) for row in rows))
    shapes, y = [text(10, 20, "Stock PostgreSQL's time divided by heapscan's. The dashed line is 1.")], TOP
    for group, colour in COLOURS.items():
        ratios = {row[1]: float(row[4]) for row in rows if row[0] == group}
        if not ratios:
            continue
        shapes.append(text(10, y + 14, f"{group}: {ratios.pop('geometric mean'):.1f}x", 'font-weight="bold"'))
        for name, ratio in ratios.items():
            y += ROW
            shapes += [
                text(LEFT - 8, y + 13, name, 'text-anchor="end"'),
                f'<rect x="{LEFT}" y="{y + 2}" width="{ratio * scale:.0f}" height="{ROW - 4}" fill="{colour}"/>',
                text(LEFT + ratio * scale + 6, y + 13, f"{ratio:.1f}x"),
            ]
        y += ROW + 8
    return [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" style="font: 12px sans-serif">',
        '<rect width="100%" height="100%" fill="white"/>',
        *shapes,
        f'<path d="M{LEFT + scale:.0f} {TOP + ROW}V{y - 6}" stroke="black" stroke-dasharray="3"/>',
        "</svg>",
    ]


def main() -> None:
    rows = [row for line in sys.stdin if (row := line.rstrip("\n").split("\t"))[0] in COLOURS]
    if not rows:
        sys.exit("The input has no line of `make bench-sql`.")
    print("\n".join(chart(rows)))


if __name__ == "__main__":
    main()
