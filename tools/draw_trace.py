"""Draws a trace as an SVG picture. Usage: draw_trace.py TRACE.json PICTURE.svg"""

import json
import sys
from pathlib import Path
from xml.sax.saxutils import escape

COLOURS = {
    "upload": "#56b4e9",
    "clear": "#bbbbbb",
    "kernel": "#e69f00",
    "download": "#009e73",
    "copy": "#cc79a7",
}
LEFT, WIDTH, ROW = 130, 740, 20
TICKS = 5


def text(x: float, row: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{row * ROW + 14}" {style}>{escape(words)}</text>'


def box(x: float, row: float, width: float, colour: str) -> str:
    place = f'x="{x:.1f}" y="{row * ROW + 2}" width="{max(width, 0.5):.1f}" height="{ROW - 4}"'
    return f'<rect {place} fill="{colour}"/>'


def main() -> None:
    events = json.loads(Path(sys.argv[1]).read_text())["traceEvents"]
    names = {(e["pid"], e.get("tid", 0)): e["args"]["name"] for e in events if e["ph"] == "M"}
    spans = [event for event in events if event["ph"] == "X"]
    begin = min(span["ts"] for span in spans)
    length = max(span["ts"] + span["dur"] for span in spans) - begin
    busy = {span["pid"] for span in spans}
    rows = {track: row for row, track in enumerate(sorted(t for t in names if t[0] in busy))}

    parts = [
        text(16, row, names[track])
        if track[1]
        else text(4, row, names[track], 'font-weight="bold"')
        for track, row in rows.items()
    ]
    for span in spans:
        x, width = LEFT + (span["ts"] - begin) / length * WIDTH, span["dur"] / length * WIDTH
        parts.append(box(x, rows[span["pid"], span["tid"]], width, COLOURS[span["cat"]]))
    for tick in range(TICKS + 1):
        label = f"{length * tick / TICKS / 1e3:.3g} ms"
        parts.append(text(LEFT + WIDTH * tick / TICKS, len(rows), label, 'text-anchor="middle"'))
    for place, act in enumerate(act for act in COLOURS if any(s["cat"] == act for s in spans)):
        parts.append(box(LEFT + 110 * place, len(rows) + 1.5, 16, COLOURS[act]))
        parts.append(text(LEFT + 110 * place + 22, len(rows) + 1.5, act))
    size = f'width="{LEFT + WIDTH + 40}" height="{(len(rows) + 3) * ROW}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    page = f'<rect {size} fill="white"/>'
    Path(sys.argv[2]).write_text("\n".join([head, page, *parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
