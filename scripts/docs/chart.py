"""Draws docs/races.svg from the table of races in docs/performance.md."""

import re
from html import escape

from scripts import ROOT

DOCS = ROOT / "docs"
# A row is a race, tokend's speed, the fastest rival, its speed, and the ratio.
ROW = re.compile(r"^\| ([^|]+) \| [^|]+ \| ([^|]+) \| [^|]+ \| ([\d.]+)× \|", re.MULTILINE)
LEFT, WIDTH, BARS, STEP, TOP = 250, 860, 400, 24, 52


def main() -> None:
    section = (DOCS / "performance.md").read_text().split("\n## ")[1]
    races = [(race, rival, float(ratio)) for race, rival, ratio in ROW.findall(section)]
    scale, bottom = BARS / max(ratio for *_, ratio in races), TOP + STEP * len(races)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 32}" font-family="sans-serif"'
        ' font-size="13" fill="#1f2328">',
        '<rect width="100%" height="100%" rx="8" fill="#fff"/>',
        '<text x="20" y="30" font-size="15" font-weight="bold">'
        "Work per CPU second: tokend over HTTP against the fastest library</text>",
    ]
    for index, (race, rival, ratio) in enumerate(races):
        y, length = TOP + STEP * index, ratio * scale
        parts += [
            f'<text x="{LEFT - 10}" y="{y + 13}" text-anchor="end">{escape(race)}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="17" rx="2" fill="#2f6fdd"/>',
            f'<text x="{LEFT + length + 8:.0f}" y="{y + 13}"><tspan font-weight="bold">{ratio:.1f}×</tspan>'
            f' <tspan fill="#656d76">{escape(rival)}</tspan></text>',
        ]
    parts += [
        f'<path d="M{LEFT + scale:.0f} {TOP - 6}V{bottom}" stroke="#1f2328" stroke-dasharray="3 3"/>',
        f'<text x="{LEFT + scale:.0f}" y="{bottom + 16}" text-anchor="middle" fill="#656d76">the library</text>',
        "</svg>",
    ]
    (DOCS / "races.svg").write_text("\n".join(parts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
