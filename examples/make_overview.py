"""Draw the README's picture: customers.csv goes in, and clusters come out."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

import hyperweft as hw
from hyperweft.report.groups import colour

HERE = Path(__file__).parent
INK, MUTED, LINE = "#1d2430", "#5d6878", "#e1e5ea"

table = pd.read_csv(HERE / "customers.csv").drop(columns="segment")
result = hw.cluster(table)

figure = Figure((12, 4.4))
sheet, chart, key = (
    figure.add_axes((left, 0.03, width, 0.83))
    for left, width in ((0.015, 0.27), (0.35, 0.35), (0.735, 0.25))
)
titles = "Your table", f"{result.n_clusters} clusters, found unaided", "What sets each apart"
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
figure.text(0.318, 0.45, "→", size=30, color=MUTED, ha="center", va="center")

result.plot(chart)

key.set(xlim=(0, 1), ylim=(result.n_clusters, 0))
for number, traits in enumerate(hw.metrics.traits(result.data, result.labels)):
    heading = f"Cluster {number} · {result.sizes[number]} rows"
    key.text(0, number + 0.18, heading, color=colour(number), weight="bold", size=11)
    for line, ((column, value), inside, _) in enumerate(traits):
        y = number + 0.36 + 0.2 * line
        key.text(0, y, f"{column}: {value}", color=INK, va="center", size=10.5)
        key.barh(y, 0.22 * inside, 0.09, 0.64, color=colour(number))
        key.text(1, y, f"{inside:.0%}", color=MUTED, ha="right", va="center", size=10.5)

path = HERE.parent / "docs" / "figures" / "overview.png"
figure.savefig(path, dpi=150)
Image.open(path).convert("RGB").quantize().save(path, optimize=True)  # Keeps the file small.
