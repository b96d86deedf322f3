"""Drawing each node's features from a seed and a hash of the path to the node."""

import numpy as np

from dtree_fp.data.arrays import Array, Bools, Ints, run_starts
from dtree_fp.data.folds import mixed
from dtree_fp.grow.frontier import Frontier
from dtree_fp.grow.job import Job

NEVER = np.iinfo(np.uint64).max


def path_hash(job: Job, path: tuple[int, ...]) -> Array | None:
    """The hash of one path, in an array; None if no feature is sampled."""
    if not any(lane.draws for lane in job.lanes):
        return None
    paths = np.zeros(1, np.uint64)
    for way in path:
        paths = extended(paths, np.array([way]))
    return paths


def extended(paths: Array, ways: Ints) -> Array:
    """The hashes of paths that go on to these children."""
    return mixed(paths + ways.astype(np.uint64))


def drawn_lanes(job: Job, frontier: Frontier, paths: Array) -> Bools:
    """Which ``[lane, node]`` pairs vary, and survive the samples that their lanes are under."""
    lowest, highest = (
        frontier.entries[:, at] >> 32 for at in (frontier.starts[:-1], frontier.starts[1:] - 1)
    )
    drawn: Bools = (lowest != highest)[job.features]
    nestings = {id(each): (depth, each) for lane in job.lanes for depth, each in enumerate(lane.draws)}
    for _, sample in sorted(nestings.values(), key=lambda pair: pair[0]):
        lanes = np.flatnonzero([any(each is sample for each in lane.draws) for lane in job.lanes])
        features, of_lane = np.unique(job.features[lanes], return_inverse=True)
        if sample.k < len(features):
            seed = mixed(np.array([int(sample.seed) % 2**64], np.uint64))
            lots = mixed(mixed(features.astype(np.uint64) ^ seed)[:, None] ^ paths)
            lots[~np.logical_or.reduceat(drawn[lanes], run_starts(of_lane))] = NEVER
            drawn[lanes] &= (lots <= np.partition(lots, sample.k - 1, axis=0)[sample.k - 1])[of_lane]
    return drawn
