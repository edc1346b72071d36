"""The method of Google's RAPPOR decoder, on scikit-learn and SciPy. The original is in R.

A non-negative Lasso picks candidates when they number over 80% of the bits, and non-negative
least squares fits them. That is done five times, four of them with noise added, and a candidate is
reported when its mean is above two standard deviations. The original also bounds each bit and the
sum, which this leaves out, to its advantage in time.
"""

import json
import sys
import time
import warnings

import numpy as np
from scipy import optimize, sparse
from sklearn.linear_model import lasso_path

FITS = 5
MOST_PICKED = 500


def pick(design, shares):
    """The end of glmnet's default path, which stops once too many candidates are in."""
    target = shares - shares.mean()
    means = np.asarray(design.mean(axis=0)).ravel()
    centred = {"X_offset": means, "X_scale": np.ones(len(means))}
    largest = (design.T @ target).max() / len(target)
    weights = np.zeros(len(means))
    for alpha in largest * np.geomspace(1, 0.01 if len(means) > len(target) else 1e-4, 100):
        _, path, _ = lasso_path(
            design, target, alphas=[alpha], positive=True, coef_init=weights.copy(), **centred
        )
        if np.count_nonzero(path) > min(MOST_PICKED, 0.8 * len(target)):
            break
        weights = path[:, 0]
    return np.flatnonzero(weights)


def decode(counts, cells, one, zero):
    sizes, ones = counts[:, :1], counts[:, 1:]
    shares = ((ones / sizes - zero) / (one - zero)).ravel()
    rates = (ones / sizes).clip(zero, one)
    stderr = (np.sqrt(rates * (1 - rates) / sizes) / (one - zero)).ravel()
    columns = np.repeat(np.arange(len(cells)), cells.shape[1])
    places = (cells.ravel().astype(np.int32), columns.astype(np.int32))
    design = sparse.csc_matrix((np.ones(cells.size), places), (ones.size, len(cells))).sign()
    draws, fits = np.random.default_rng(0), np.zeros((FITS, len(cells)))
    for number, fit in enumerate(fits):
        noisy = draws.normal(shares, stderr) if number else shares
        picked = pick(design, noisy) if len(cells) > 0.8 * len(shares) else np.arange(len(cells))
        fit[picked] = optimize.nnls(design[:, picked].toarray(), noisy)[0]
    mean = fits.mean(axis=0)
    return np.where(mean > 2 * fits.std(axis=0, ddof=1), mean * sizes.sum(), 0)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    inputs = dict(np.load(sys.argv[1]))
    start = time.process_time()
    found = decode(**inputs)
    print(json.dumps({"seconds": time.process_time() - start, "counts": found.tolist()}))
