"""`recover` beside the decoder of the `ldpc` package: speed, memory, success and frame errors."""

import time

import numpy as np
import scipy.sparse as sp

import hyperweft as hw
from benchmarks.harness import SHARED, baselines, peak_bytes, race

P, Q = 0.1, 0.2
FRAMES = 300
# For each code, a chance of flipping a bit and a Gaussian noise level at which some frames fail.
CHANNELS = {
    "CCSDS_64_128": (0.06, 0.75),
    "WIMAX_288_576": (0.075, 0.84),
    "MACKAY_504_1008": (0.07, 0.83),
    "10GBPS-ETHERNET_1723_2048": (0.013, 0.53),
}


def run():
    speed()
    memory()
    success()
    frame_errors()


def hinted_problem(n, order, seed=0):
    count = int(1.3 * baselines().information_limit(n, order, P))
    return baselines().parities(n, order, P, Q, count, seed)


def speed(shapes=((10**5, 4), (10**4, 3), (10**4, 6), (10**3, 4))):
    """Both sides use one thread. Only `ldpc` is told the noise levels."""
    for n, order in shapes:
        truth, *data = hinted_problem(n, order, seed=7)
        race(
            f"n = {n:,}, m = {order}, 1.3 M* edges",
            lambda data=data: hw.recover(*data).labels,
            {"ldpc": lambda data=data: baselines().ldpc_recover(*data, P, Q)},
            lambda labels, truth=truth: f"{(labels != truth).sum()} wrong",
        )


def memory():
    truth, *data = hinted_problem(10**6, 4)
    results, start = [], time.perf_counter()
    peak = peak_bytes(lambda: results.append(hw.recover(*data)))
    print(
        f"n = 1,000,000, m = 4: {time.perf_counter() - start:.2f} s, {peak / 1e9:.2f} GB above an "
        f"input of {sum(array.nbytes for array in data) / 1e9:.2f} GB, "
        f"{(results[0].labels != truth).sum()} wrong"
    )


def success(trials=10):
    print(f"Trials of {trials} with every label right, noise levels not given")
    problems = {
        f"n = 10,000, m = {order}, 1.3 M*": [hinted_problem(10**4, order, s) for s in range(trials)]
        for order in (3, 4, 6)
    }
    for count in (100_000, 6000, 4000, 2000, 1500, 1200):
        drawn = (baselines().parities(200, 4, P, Q, count, seed) for seed in range(trials))
        problems[f"n = 200, m = 4, no hints, {count:,} edges"] = [each[:3] for each in drawn]
    for title, cases in problems.items():
        start, exact, certified = time.perf_counter(), 0, 0
        for truth, *data in cases:
            result = hw.recover(*data)
            agreement = result.labels @ truth[result.vertices]
            exact += (abs(agreement) if len(result.anchors) else agreement) == len(truth)
            certified += result.certified
        seconds = (time.perf_counter() - start) / trials
        print(f"  {title:<42}{exact:3} exact {certified:3} certified {seconds:7.3f} s", flush=True)


def frame_errors(frames=FRAMES):
    """Random codewords. `ldpc` is told the channel; we are told only that the checks are exact."""
    from ldpc import BpDecoder, mod2

    print(f"Wrong frames of {frames}: ldpc, hyperweft (of which not flagged as failed)")
    for name, (flip, sigma) in CHANNELS.items():
        code = hw.read_alist(SHARED / "data" / "formats" / "alist" / f"{name}.alist")
        checks = sp.csr_matrix(code.incidence.T, dtype=np.uint8)
        generator, signs = mod2.nullspace(checks).astype(int), np.ones(code.n_edges)
        decoder = BpDecoder(
            checks,
            error_rate=flip,
            max_iter=200,
            bp_method="product_sum",
            schedule="serial",
            input_vector_type="syndrome",
        )
        for channel in (f"flips {flip}", f"Gaussian {sigma}"):
            rng, theirs, ours, unflagged = np.random.default_rng(0), 0, 0, 0
            for _ in range(frames):
                word = 1 - 2 * (rng.integers(2, size=generator.shape[0]) @ generator % 2)
                if channel.startswith("flips"):
                    received = np.where(rng.random(len(word)) < flip, -word, word)
                else:
                    received = word + sigma * rng.standard_normal(len(word))
                    decoder.update_channel_probs(1 / (1 + np.exp(2 * abs(received) / sigma**2)))
                bits = (received < 0).astype(np.uint8)
                theirs += ((decoder.decode(checks @ bits % 2) ^ bits) != (word < 0)).any()
                result = hw.recover(code, signs, received, edge_noise=0)
                wrong = (result.labels != word).any()
                ours, unflagged = ours + wrong, unflagged + (wrong and not result.failed)
            print(f"  {name:<27}{channel:<15}{theirs:5}{ours:5} ({unflagged})", flush=True)
