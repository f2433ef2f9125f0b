"""Write customers.csv: a made-up shop's customers, drawn from four segments."""

import csv
from pathlib import Path

import numpy as np

VALUES = {
    "channel": ["app", "web", "store", "phone"],
    "payment": ["wallet", "credit card", "cash", "invoice"],
    "department": ["electronics", "groceries", "garden", "office"],
    "visits": ["monthly", "weekly", "daily", "quarterly"],
    "time": ["night", "weekend", "morning", "office hours"],
    "delivery": ["locker", "home", "carried", "freight"],
}
# Each segment favours one value of each column, and has a size, a usual age and a usual basket.
SEGMENTS = [("student", 130, 22, 35), ("family", 210, 40, 110), ("retired", 100, 71, 25)]
SEGMENTS += [("business", 60, 46, 480)]

rng = np.random.default_rng(0)
rows = []
for number, (segment, size, age, basket) in enumerate(SEGMENTS):
    for _ in range(size):
        picks = [
            each[number if rng.random() < 0.6 else rng.integers(4)] for each in VALUES.values()
        ]
        region = rng.choice(["north", "south", "east", "west"])
        amounts = max(18, round(rng.normal(age, age / 7))), f"{basket * rng.lognormal(0, 0.4):.2f}"
        rows.append([*amounts, region, *picks, segment])

with Path(__file__).with_name("customers.csv").open("w", newline="") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["customer", "age", "basket", "region", *VALUES, "segment"])
    writer.writerows([f"C{i:04}", *rows[row]] for i, row in enumerate(rng.permutation(len(rows))))
