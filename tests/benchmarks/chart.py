"""Draws speeds against the best peer as an SVG of bars, on a logarithmic scale around 1."""

from math import ceil, floor, log2
from xml.sax.saxutils import escape

WIDTH, ROW, LEFT, RIGHT, TOP = 720, 16, 150, 50, 48
FASTER, SLOWER = "#2a7ab0", "#c8502a"


def draw(title: str, speeds: dict[str, float]) -> str:
    least, most = min(floor(log2(min(speeds.values()))), -1), max(ceil(log2(max(speeds.values()))), 1)
    height = TOP + ROW * (len(speeds) + 1)

    def place(speed: float) -> float:
        return round(LEFT + (log2(speed) - least) / (most - least) * (WIDTH - LEFT - RIGHT), 1)

    def text(x: float, y: int, anchor: str, words: str) -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [f'<rect width="{WIDTH}" height="{height}" fill="white"/>', text(WIDTH / 2, 18, "middle", title)]
    for tick in (2.0**power for power in range(least, most + 1)):
        parts.append(f'<path d="M{place(tick)} {TOP - 4}V{height - 10}" stroke="{"black" if tick == 1 else "#ddd"}"/>')
        parts.append(text(place(tick), TOP - 8, "middle", f"{tick:g}×"))
    for index, (name, speed) in enumerate(sorted(speeds.items(), key=lambda item: -item[1])):
        y, colour = TOP + ROW * index + ROW // 2, FASTER if speed >= 1 else SLOWER
        parts.append(f'<path d="M{place(1)} {y}H{place(speed)}" stroke="{colour}" stroke-width="{ROW - 4}"/>')
        parts.append(text(LEFT - 8, y + 4, "end", name))
        parts.append(text(place(max(speed, 1)) + 4, y + 4, "start", f"{speed:.2f}"))
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" '
    return "\n".join([opening + 'font-size="12">', *parts, "</svg>\n"])
