"""Lay thumbnails over one another, many pairs at once.

Inverse compositional Lucas-Kanade with an affine warp (Baker and Matthews, 2004). A warp is a 3 x 3 matrix
from the first picture to the second, in coordinates that run from -1 to 1 at any size.
"""

from functools import cache

import cv2
import numpy as np

BATCH_PIXELS = 2**17
"""Pixels in one batch of pairs: it fits the processor's cache, and OpenCV's limit of 32,767 rows."""


@cache
def blurring(side: int, out_side: int, sigma: float) -> np.ndarray:
    """The matrix of a Gaussian blur that also resamples; `sigma` is in output pixels."""
    distances = (np.arange(side) + 0.5) * out_side / side - (np.arange(out_side)[:, None] + 0.5)
    weights = np.exp(-0.5 * (distances / sigma) ** 2)
    weights[weights < 1e-6] = 0  # denormal numbers are slow
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def blurred(pictures: np.ndarray, sigma: float, out_side: int | None = None) -> np.ndarray:
    count, side, _ = pictures.shape
    matrix = blurring(side, out_side or side, sigma)
    return matrix @ (pictures.reshape(-1, side) @ matrix.T).reshape(count, side, -1)


def detail(thumbnails: np.ndarray, side: int) -> np.ndarray:
    """The finest band at this size: what is left when shading and paper tone are taken away."""
    smooth = blurred(thumbnails.astype(np.float32), 0.6, side)
    return smooth - blurred(smooth, 1.5)


def evened(details: np.ndarray) -> np.ndarray:
    """Equal contrast everywhere, so that neither a tone curve nor one black edge decides a match."""
    energy = blurred(details**2, 2.0)
    return details / np.sqrt(energy + 0.1 * energy.mean(axis=(1, 2), keepdims=True) + 0.01)


@cache
def _grid(side: int) -> np.ndarray:
    """Rows x, y and 1 for every pixel's centre."""
    y, x = (np.indices((side, side)).reshape(2, -1) + 0.5) * 2 / side - 1
    return np.stack([x, y, np.ones_like(x)]).astype(np.float32)


def laid_over(pictures: np.ndarray, warps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pictures as seen through their warps, and where both are clear of the card's uncertain edge."""
    count, side, _ = pictures.shape
    grid, clear = _grid(side), 1 - max(0.1, 2 / side)
    x, y = warps[:, 0] @ grid, warps[:, 1] @ grid
    shared = (np.maximum(np.abs(x), np.abs(y)) < clear) & (np.abs(grid[:2]).max(axis=0) < clear)
    half = side / 2
    rows = y * half + (np.arange(count, dtype=np.float32)[:, None] * side + half - 0.5)
    seen = cv2.remap(pictures.reshape(-1, side), x * half + (half - 0.5), rows, cv2.INTER_LINEAR)
    return (seen * shared).reshape(pictures.shape), shared.reshape(pictures.shape).astype(np.float32)


def aligned(
    first: np.ndarray, second: np.ndarray, warps: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Better warps, and the correlation of each pair before the last step."""
    count, side, _ = first.shape
    grid = _grid(side)
    moments = (grid[:, None] * grid).reshape(9, -1).T
    slopes = np.stack([_slope(first, 1, 0), _slope(first, 0, 1)]) * (side / 2)
    # The Hessian, of rows (axis, term) and like columns, leaves out the card's edge but not the warp's.
    slopes *= laid_over(first[:1], np.eye(3, dtype=np.float32)[None])[1].reshape(-1)
    hessian = ((slopes[:, None] * slopes) @ moments).reshape(2, 2, count, 3, 3)
    hessian = hessian.transpose(2, 0, 3, 1, 4).reshape(count, 6, 6)
    inverse = np.linalg.inv(hessian + np.eye(6, dtype=np.float32) * side**2 * 0.1)
    for _ in range(steps):
        seen, shared = laid_over(second, warps)
        fixed = first * shared
        error = (seen - fixed).reshape(count, -1)
        gradient = ((slopes * error) @ grid.T).transpose(1, 0, 2).reshape(count, 6, 1)
        # For a small step, its inverse is its negative.
        warps = warps - warps[:, :, :2] @ (inverse @ gradient).reshape(count, 2, 3)
    return warps, _sum(seen, fixed) / np.sqrt(_sum(seen, seen) * _sum(fixed, fixed) + 1e-6)


def _slope(pictures: np.ndarray, across: int, down: int) -> np.ndarray:
    stacked = pictures.reshape(-1, pictures.shape[2])
    return cv2.Sobel(stacked, cv2.CV_32F, across, down, ksize=1, scale=0.5).reshape(len(pictures), -1)


def _sum(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("nyx,nyx->n", first, second)
