"""Draw the README's picture: customers.csv goes in, and clusters with their profile come out."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

import hyperweft as hw
from hyperweft.report.colours import COLOURS

HERE = Path(__file__).parent
INK, MUTED, LINE = "#1d2430", "#5d6878", "#e1e5ea"

table = pd.read_csv(HERE / "customers.csv").drop(columns="segment")
result = hw.cluster(table)

figure = Figure((13, 4.4))
sheet, chart, key = (
    figure.add_axes((left, 0.03, width, 0.83))
    for left, width in ((0.012, 0.235), (0.29, 0.25), (0.56, 0.43))
)
titles = "Your table", f"{result.n_clusters} clusters, found unaided", "What each is like"
for ax, title in zip((sheet, chart, key), titles, strict=True):
    ax.set_axis_off()
    ax.set_title(title, loc="left", size=14, weight="bold", color=INK, pad=12)

shown = table[["age", "basket", "channel", "payment"]].head(10)
for line, cells in enumerate([shown.columns, *shown.itertuples(index=False)]):
    y, style = 0.96 - line * 0.082, {"color": INK if line else MUTED, "va": "center", "size": 10.5}
    for x, cell in zip((0, 0.15, 0.4, 0.67), cells, strict=True):
        sheet.text(x, y, f"{cell:.2f}" if isinstance(cell, float) else cell, **style)
    sheet.axhline(y - 0.041, color=LINE, linewidth=1)
sheet.text(0, 0.04, "{} rows, {} columns".format(*table.shape), color=MUTED, size=10.5)
figure.text(0.27, 0.45, "→", size=30, color=MUTED, ha="center", va="center")

result.plot(chart)

profile, count = result.profile(), result.n_clusters
typical = [
    (c, profile.xs(c)[n].idxmax())
    for c, n in (("visits", 0), ("payment", 1), ("delivery", 2), ("time", 3))
]
lines = [("(size)", "rows"), ("age", "median"), ("basket", "median"), *typical]
key.set(xlim=(-1.95, count + 0.3), ylim=(len(lines) - 0.5, -2.1))
middle = {"ha": "center", "va": "center", "size": 10.5, "color": INK}
for number, name in enumerate(result.names):
    ring = {"boxstyle": "circle,pad=0.25", "fc": "white", "ec": COLOURS[number], "lw": 2}
    key.text(number, -1.7, number, bbox=ring, **middle)
    key.text(number, -0.95, name.replace(", ", ",\n"), **middle | {"size": 8.5})
key.text(count - 0.1, -0.8, "overall", **middle | {"size": 9, "color": MUTED})
for y, (column, value) in enumerate(lines):
    *cells, overall = profile.xs((column, value))
    title = {"rows": "rows", "median": f"{column}, median"}.get(value, f"{column}: {value}")
    key.text(-1.95, y, title, va="center", size=10, color=INK)
    spell = ("{:.0f}" if value in ("rows", "median") else "{:.0%}").format
    key.text(count - 0.1, y, spell(overall), **middle | {"color": MUTED})
    for x, cell in enumerate(cells):
        lead = (table[column] < cell).mean() * 2 - 1 if value == "median" else cell - overall
        shade = "#e69f00" if lead > 0 else "#56aae9"
        key.barh(y, 1, 1, x - 0.5, color=shade, alpha=0.75 * abs(lead) if y else 0, linewidth=0)
        key.text(x, y, spell(cell), **middle)

path = HERE.parent / "docs" / "figures" / "overview.png"
figure.savefig(path, dpi=150)
Image.open(path).convert("RGB").quantize().save(path, optimize=True)  # Keeps the file small.
