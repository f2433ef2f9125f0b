"""`python -m experiments.ke DATA_FOLDER` redraws the experiments of Ke and Honorio (ICML 2023).

It prints every figure that it plots. The folder must hold networks/email-Eu-core.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import hyperweft as hw
from hyperweft.generators import complete_edges, noisy_parities, observations_needed, random_edges

FIGURES = Path(__file__).resolve().parents[1] / "docs" / "figures"
NOISES = np.arange(10) * 0.05
SHARES = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8, 1)
MULTIPLES = np.arange(6, 17) / 10
DEPARTMENTS = (4, 14)
# The paper shows its label propagation five true labels. Stage one is shown none.
SHOWN = {"exhaustive": 0, "relaxation": 0, "label-propagation": 5}
MARKERS = "os^"


def exact_up_to_sign(result, truth):
    return abs(result.labels @ truth[result.vertices]) == len(result.vertices)


def small_trial(method, noise, share, seed):
    """Ten vertices and a share of the 210 edges of order six."""
    rng = np.random.default_rng(seed)
    edges = rng.permutation(complete_edges(10, 6))[: round(share * 210)]
    truth = rng.choice([-1, 1], 10)
    drawn = noisy_parities(
        edges, noise, 0, hinted=SHOWN[method] / 10, labels=truth, random_state=rng
    )
    hints = {vertex: hint for vertex, hint in enumerate(drawn.hints) if hint}
    result = hw.recover(*drawn[:2], hints, method, certify=False, vertices=range(10))
    return exact_up_to_sign(result, truth)


def large_trial(order, multiple, seed, n=10_000):
    rng = np.random.default_rng(seed)
    count = round(multiple * observations_needed(n, order).threshold)
    *data, truth = noisy_parities(random_edges(n, order, count, random_state=rng), random_state=rng)
    return np.array_equal(hw.recover(*data, certify=False).labels, truth)


def draw(axes, title, x_label, xs, curves, trial, trials):
    """For each named curve and each x, the share of the trials that succeed."""
    print(f"{title}\n  {x_label:<22}" + "".join(f"{x:6.2f}" for x in xs))
    for (name, key), marker in zip(curves.items(), MARKERS, strict=True):
        rates = [np.mean([trial(key, x, seed) for seed in range(trials)]) for x in xs]
        print(f"  {name:<22}" + "".join(f"{rate:6.2f}" for rate in rates), flush=True)
        axes.plot(xs, rates, marker=marker, markersize=4, label=name)
    axes.set(title=title, xlabel=x_label, ylim=(-0.03, 1.03))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)


def connected_sets(adjacent, size):
    """Every connected set of `size` vertices, as sorted rows."""
    sets = np.arange(len(adjacent))[:, None]
    for _ in range(size - 1):
        reached = adjacent[sets].any(axis=1)
        np.put_along_axis(reached, sets, False, axis=1)
        rows, added = np.nonzero(reached)
        grown = np.sort(np.column_stack([sets[rows], added]), axis=1)
        shape = (len(adjacent),) * grown.shape[1]
        sets = np.column_stack(
            np.unravel_index(np.unique(np.ravel_multi_index(grown.T, shape)), shape)
        )
    return sets


def email(folder, trials):
    """The two largest departments, from 50,000 connected sets of four with p = 0.1 and no hints."""
    home = folder / "networks" / "email-Eu-core"
    departments = np.loadtxt(home / "labels.txt", int)
    senders, recipients = np.loadtxt(home / "edges.txt", int, delimiter=",").T
    adjacent = np.zeros((len(departments),) * 2, bool)
    adjacent[senders, recipients] = adjacent[recipients, senders] = True
    people = np.flatnonzero(np.isin(departments, DEPARTMENTS))
    truth = np.where(departments[people] == DEPARTMENTS[0], 1, -1)
    sets = connected_sets(adjacent[np.ix_(people, people)], 4)
    exact, seen = 0, []
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        edges = rng.choice(sets, 50_000, replace=False)
        signs = noisy_parities(edges, 0.1, labels=truth, random_state=rng).signs
        result = hw.recover(edges, signs, certify=False)
        exact += exact_up_to_sign(result, truth)
        seen.append(len(result.vertices))
    print(
        f"email-Eu-core: {len(people)} people, {len(sets):,} connected sets of four; "
        f"{min(seen)} to {max(seen)} people occur; exact up to sign in {exact} of {trials} trials"
    )


def main():
    parser = argparse.ArgumentParser(prog="experiments.ke", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--figures", type=Path, default=FIGURES, help="where to save the picture")
    parser.add_argument("--trials", type=int, default=40)
    options = parser.parse_args()

    email(options.data, options.trials)
    figure = Figure((12, 3.6), layout="constrained")
    left, middle, right = figure.subplots(1, 3, sharey=True)
    left.set_ylabel("share of trials with every label right")
    methods = {method: method for method in SHOWN}
    panels = [
        (left, "n = 10, m = 6, all 210 edges", "edge noise p", NOISES, methods,
         lambda method, noise, seed: small_trial(method, noise, 1, seed)),
        (middle, "n = 10, m = 6, p = 0.1", "share of edges kept", SHARES, methods,
         lambda method, share, seed: small_trial(method, 0.1, share, seed)),
        (right, "n = 10,000, p = 0.1, q = 0.2", "edges / M*", MULTIPLES,
         {f"m = {order}": order for order in (3, 4, 6)}, large_trial),
    ]  # fmt: skip
    for panel in panels:
        draw(*panel, options.trials)
    options.figures.mkdir(parents=True, exist_ok=True)
    figure.savefig(options.figures / "ke.png", dpi=110)


if __name__ == "__main__":
    main()
