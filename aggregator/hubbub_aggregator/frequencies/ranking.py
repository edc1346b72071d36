"""Learn from a list's order, where it tells common values from rare ones.

Lists often come ranked by some other source, or grouped by topic. The list is cut into stretches,
and each gets the whole list's prior, narrowed to the sizes of count that it turns out to hold.
"""

import numpy as np
from numpy.typing import NDArray

from hubbub_aggregator.frequencies.mixture import Floats, normal_density

SHORTEST_STRETCH = 16
# Further down a ranked list counts change more slowly, so each stretch is this part of its start.
GROWTH = 0.3
# A window covers sizes of count on the scale log(standard errors + OFFSET).
OFFSET = 0.02
CENTRE_STEP = 0.3
WIDTHS = np.array([0.2, 0.5, 1.2])
# The part of a stretch that may be of any size, wherever it stands in the list.
STRAYS = np.array([0.02, 0.2])
# The order is used when it adds this much log-likelihood.
ORDER_COST = 6.0
# Neighbours this much closer than their noise allows were sorted by these very reports.
SORTED_BY_NOISE = 0.8


def stretches_of(unbiased: Floats, stderr: float) -> NDArray[np.intp] | None:
    """Each value's stretch, or None where the order could only mislead."""
    size = len(unbiased)
    if size < 4 * SHORTEST_STRETCH:
        return None
    # The median gap between two draws of noise alone is 0.95 standard errors.
    step = size // 2000 + 1
    if np.median(np.abs(unbiased[1::step] - unbiased[:-1:step])) < SORTED_BY_NOISE * 0.95 * stderr:
        return None
    edges = [0]
    while (edge := edges[-1] + max(SHORTEST_STRETCH, int(GROWTH * edges[-1]))) < size:
        edges.append(edge)
    return np.repeat(np.arange(len(edges)), np.diff([*edges, size]))


def narrow(prior: Floats, grid: Floats, likelihood: Floats, seen: Floats) -> Floats | None:
    """A prior for each stretch, or None if the order tells nothing.

    `prior` is over `grid`, in standard errors. `seen[stretch, bin]` counts the values in each row
    of `likelihood[bin, grid]`. Windows are averaged by their evidence, so none chases noise.
    """
    scale = np.log(grid + OFFSET)
    centres = np.arange(scale[0], scale[-1] + CENTRE_STEP, CENTRE_STEP)
    shapes = normal_density(scale - centres[:, None], WIDTHS[:, None, None] ** 2)
    windows = prior * np.concatenate(shapes) + 1e-300
    windows /= windows.sum(axis=1, keepdims=True)
    options = np.vstack([prior, *((1 - strays) * windows + strays * prior for strays in STRAYS)])

    fit = seen @ np.log(likelihood @ options.T)
    fit -= fit[:, :1].copy()
    # Beforehand, a stretch is as likely to be like the whole list as to be narrower.
    fit[:, 1:] -= np.log(len(options) - 1)
    best = fit.max(axis=1, keepdims=True)
    chances = np.exp(np.maximum(fit - best, -300))
    evidence = chances.sum(axis=1, keepdims=True)
    if np.sum(best + np.log(evidence / 2)) < ORDER_COST:
        return None
    narrowed: Floats = (chances / evidence) @ options
    return narrowed
