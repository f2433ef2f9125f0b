"""`decode` beside `ldpc` and PyMatching: time for a syndrome, and wrong answers, on the same shots.

Slow decoders get only the first shots, and our errors are counted again on those. Runs on one
thread are timed by the processor's clock, which other work on the machine disturbs less.
"""

import time
from functools import partial

import numpy as np
import scipy.sparse as sp

import hyperweft as hw
from benchmarks.harness import SHARED, baselines

NOISE = 0.007
# For each distance: the shots in all, those for BP-LSD, and those for BP-OSD.
SURFACE = {3: (20_000, 20_000, 20_000), 5: (10_000, 10_000, 5000), 7: (5000, 5000, 3000)}
FLIPS = {
    "CCSDS_64_128": 0.05,
    "WIMAX_288_576": 0.065,
    "MACKAY_504_1008": 0.065,
    "10GBPS-ETHERNET_1723_2048": 0.012,
}


def run(share=1.0):
    for distance in SURFACE:
        surface(distance, share)
    bicycle(share)
    for name in FLIPS:
        classical(name, share)


def compare(title, checks, priors, observables, syndromes, flips, peers):
    """`peers` maps a name to a count of shots and a function from syndromes to flips."""

    def ours(threads, shots):
        with hw.use_threads(threads):
            return hw.decode(checks, shots, priors).errors

    def timed(decoder, shots, clock=time.process_time):
        start = clock()
        return decoder(shots), (clock() - start) / len(shots)

    def wrong(found):
        """Of errors, or of the flips that they cause."""
        if found.shape[1] == checks.shape[1]:
            found = (sp.csr_array(observables, dtype=np.uint8) @ found.T).T % 2
        return (found != flips[: len(found)]).any(axis=1)

    ours(None, syndromes[:64])
    errors, alone = timed(partial(ours, 1), syndromes)
    together = timed(partial(ours, None), syndromes, time.perf_counter)[1]
    ours_wrong = wrong(errors)
    print(f"{title}: {checks.shape[0]:,} checks, {checks.shape[1]:,} bits, {len(flips):,} shots")
    print(f"  hyperweft {1e6 * alone:10.1f} µs; on all threads {1e6 * together:.1f} µs", end="")
    print(f"; wrong {ours_wrong.mean():.2%}")
    singly = timed(lambda shots: [ours(1, each) for each in shots], syndromes[:200])[1]
    print(f"  one a call{1e6 * singly:10.1f} µs")
    for name, (count, decoder) in peers.items():
        found, seconds = timed(decoder, syndromes[: max(int(count), 1)])
        counts = f"{wrong(found).sum()} wrong to our {ours_wrong[: len(found)].sum()}"
        ratios = f"{seconds / alone:7.2f}× {seconds / together:7.2f}×"
        print(
            f"  {name:<10}{1e6 * seconds:10.1f} µs {ratios}; {counts} of {len(found):,}", flush=True
        )


def ldpc_peers(checks, priors, lsd_shots, osd_shots):
    from ldpc import BpLsdDecoder

    checks = sp.csr_matrix(checks, dtype=np.uint8)
    lsd = BpLsdDecoder(
        checks, error_channel=list(priors), max_iter=5, bp_method="ms", ms_scaling_factor=0.625
    )
    return {
        "BP-LSD": (lsd_shots, partial(one_by_one, lsd)),
        "BP-OSD": (osd_shots, partial(baselines().ldpc_decode, checks, priors)),
    }


def one_by_one(decoder, syndromes):
    return np.array([decoder.decode(each) for each in syndromes])


def surface(distance, share=1.0):
    import pymatching
    import stim

    shots, *counts = SURFACE[distance]
    checks, priors, *rest = baselines().surface_code(distance, shots, NOISE)
    kinds = "after_clifford_depolarization", "before_round_data_depolarization"
    kinds += "before_measure_flip_probability", "after_reset_flip_probability"
    circuit = stim.Circuit.generated(
        "surface_code:rotated_memory_z",
        distance=distance,
        rounds=distance,
        **dict.fromkeys(kinds, NOISE),
    )
    model = circuit.detector_error_model(decompose_errors=True)
    peers = ldpc_peers(checks, priors, *(share * count for count in counts))
    for name, correlated in (("PyMatching", False), ("correlated", True)):
        matching = pymatching.Matching(model, enable_correlations=correlated)
        peers[name] = shots, partial(matching.decode_batch, enable_correlations=correlated)
    compare(f"Surface code, distance {distance}", checks, priors, *rest, peers)


def bicycle(share=1.0, flip=0.05, shots=10_000):
    """The [[144, 12, 12]] code of Bravyi and others (2024), with bits flipped independently."""
    from ldpc import mod2

    def term(i, j):
        return np.kron(np.roll(np.eye(12, dtype=int), i, 1), np.roll(np.eye(6, dtype=int), j, 1))

    a, b = term(3, 0) + term(0, 1) + term(0, 2), term(0, 3) + term(1, 0) + term(2, 0)
    checks, stabilisers = np.hstack([a, b]), np.hstack([b.T, a.T])
    # What is left of an error is harmless if it meets every check of the stabilisers' own span.
    observables = mod2.nullspace(sp.csr_matrix(stabilisers, dtype=np.uint8))
    priors = np.full(144, flip)
    peers = ldpc_peers(checks, priors, share * shots, share * shots)
    drawn = flipped(checks, observables, flip, shots)
    compare(
        f"Bivariate bicycle code, {flip:.0%} flipped", checks, priors, observables, *drawn, peers
    )


def classical(name, share=1.0, shots=2000):
    from ldpc import BpDecoder

    code, flip = hw.read_alist(SHARED / "data/formats/alist" / f"{name}.alist"), FLIPS[name]
    checks, priors = sp.csr_matrix(code.incidence.T, dtype=np.uint8), np.full(code.n_vertices, flip)
    peers = ldpc_peers(checks, priors, share * shots / 4, share * shots / 8)
    serial = BpDecoder(checks, error_rate=flip, max_iter=100, bp_method="ps", schedule="serial")
    peers["BP"] = share * shots, partial(one_by_one, serial)
    every_bit = sp.eye_array(code.n_vertices)
    drawn = flipped(checks, every_bit, flip, shots)
    compare(f"{name}, {flip:.1%} flipped", checks, priors, every_bit, *drawn, peers)


def flipped(checks, observables, flip, shots):
    errors = (np.random.default_rng(0).random((checks.shape[1], shots)) < flip).astype(np.uint8)
    return (np.ascontiguousarray((m @ errors).T % 2, np.uint8) for m in (checks, observables))
