"""The picture features by the usual tools. Tests hold ours to their output, benchmarks to their time."""

import ctypes
import ctypes.util
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from skimage.feature import local_binary_pattern
from sklearn.cluster import KMeans

VLFEAT = ctypes.util.find_library("vl")
VLFEAT_MISSING = "needs VLFeat (Debian's libvlfeat-dev)"
_QUARTER_WEIGHT = 2  # unit descriptors with no negative part are at most sqrt(2) apart


class _DsiftFilter(ctypes.Structure):
    """The head of `VlDsiftFilter`; its accessors are inline, so the library does not export them."""

    _fields_ = (
        ("size_and_steps", ctypes.c_int * 4),
        ("bounds", ctypes.c_int * 4),
        ("geometry", ctypes.c_int * 5),
        ("flat_window", ctypes.c_int),
        ("window_size", ctypes.c_double),
        ("count", ctypes.c_int),
        ("length", ctypes.c_int),
        ("frames", ctypes.POINTER(ctypes.c_double)),
        ("descriptors", ctypes.POINTER(ctypes.c_float)),
    )


@cache
def _vlfeat() -> ctypes.CDLL:
    library = ctypes.CDLL(VLFEAT)
    pointer, size, real = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_double
    library.vl_dsift_new_basic.restype = ctypes.POINTER(_DsiftFilter)
    library.vl_dsift_process.argtypes = (pointer, pointer)
    library.vl_imsmooth_f.argtypes = (pointer, size, pointer, size, size, size, real, real)
    return library


def vlfeat_phow(
    grey: np.ndarray, step: int = 5, bin_sizes: Sequence[int] = (4, 6, 8, 10)
) -> tuple[np.ndarray, np.ndarray]:
    """The steps of `vl_phow` on a float32 picture: centres as x, y (n, 2) and descriptors (n, 128)."""
    library, (height, width) = _vlfeat(), grey.shape
    centres, descriptors = [], []
    for bin_size in bin_sizes:
        blurred, sigma = np.empty_like(grey), bin_size / 6
        library.vl_imsmooth_f(
            blurred.ctypes.data, width, grey.ctypes.data, width, height, width, sigma, sigma
        )
        handle = library.vl_dsift_new_basic(width, height, step, bin_size)
        dsift = handle.contents
        dsift.bounds[0] = dsift.bounds[1] = int(1.5 * (max(bin_sizes) - bin_size))
        dsift.flat_window, dsift.window_size = 1, 1.5
        library.vl_dsift_process(handle, blurred.ctypes.data)
        frames = np.ctypeslib.as_array(dsift.frames, (dsift.count, 4))
        centres.append(frames[:, :2].copy())
        descriptors.append(
            np.ctypeslib.as_array(dsift.descriptors, (dsift.count, 128)) * (frames[:, 3:] >= 0.005)
        )
        library.vl_dsift_delete(handle)
    return np.concatenate(centres), np.concatenate(descriptors)


def spatial_kmeans(words: np.ndarray) -> KMeans:
    """One codebook over all quarters: each word with its quarter's column and row appended."""
    quarters = np.concatenate([np.full(len(share), n) for n, share in enumerate(np.array_split(words, 4))])
    centres = _with_place(words, np.column_stack([quarters % 2, quarters // 2]))
    kmeans = KMeans(len(words), init=centres, n_init=1, max_iter=1).fit(centres)
    kmeans.cluster_centers_ = centres
    return kmeans


def vlfeat_word_histogram(grey: np.ndarray, kmeans: KMeans) -> np.ndarray:
    centres, descriptors = vlfeat_phow(grey)
    nearest = kmeans.predict(_with_place(descriptors, centres >= np.array(grey.shape[::-1]) / 2))
    return np.sqrt(np.bincount(nearest, minlength=kmeans.n_clusters) / len(nearest))


def _with_place(descriptors: np.ndarray, places: np.ndarray) -> np.ndarray:
    return np.hstack([descriptors, _QUARTER_WEIGHT * places], dtype=np.float32)


@cache
def least_rotations() -> np.ndarray:
    """The 352 codes that scikit-image's `ror` can return for 12 points, in rising order."""
    words = (f"{code:012b}" for code in range(4096))
    return np.unique([min(int(word[shift:] + word[:shift], 2) for shift in range(12)) for word in words])


def skimage_codes(grey: np.ndarray) -> np.ndarray:
    return local_binary_pattern(grey, 12, 1, "ror")[1:-1, 1:-1].astype(int)


def skimage_lbp(grey: np.ndarray) -> np.ndarray:
    codes = skimage_codes(grey)
    rows, columns = (np.arange(1, 3) * length // 3 for length in codes.shape)
    tiles = [tile for band in np.split(codes, rows) for tile in np.split(band, columns, axis=1)]
    shares = [np.bincount(tile.ravel(), minlength=4096)[least_rotations()] / tile.size for tile in tiles]
    return np.concatenate([*shares, np.max(shares, axis=0)])


def numpy_gist(picture: np.ndarray, orientations: tuple[int, ...] = (12, 12, 4)) -> np.ndarray:
    """LEAR's colour GIST of a square picture whose side is a multiple of 4, by NumPy's FFT."""
    side = len(picture)
    logs = np.pad(np.log(1.0 + picture.transpose(2, 0, 1)), ((0, 0), (5, 5), (5, 5)), "symmetric")
    cycles = np.fft.fftfreq(side + 10) * (side + 10)
    low_pass = np.exp(-(cycles[:, None] ** 2 + cycles**2) * np.log(2) / 16)
    detail = logs - np.fft.ifft2(np.fft.fft2(logs) * low_pass).real
    contrast = np.sqrt(np.abs(np.fft.ifft2(np.fft.fft2(detail.mean(axis=0) ** 2) * low_pass)))
    spectra = np.fft.fft2((detail / (0.2 + contrast))[:, 5:-5, 5:-5])
    return np.ravel(
        [
            np.abs(np.fft.ifft2(spectrum * gains)).reshape(4, side // 4, 4, side // 4).mean(axis=(1, 3))
            for spectrum in spectra
            for gains in _gist_bank(side, orientations)
        ]
    )


@cache
def _gist_bank(side: int, orientations: tuple[int, ...]) -> list[np.ndarray]:
    frequencies = np.fft.fftfreq(side) + 1j * np.fft.fftfreq(side)[:, None]
    return [
        np.exp(
            -3.5 * (np.abs(frequencies) * 1.85**scale / 0.3 - 1) ** 2
            - np.pi * n**2 / 32 * np.angle(np.exp(1j * (np.angle(frequencies) + np.pi * j / n))) ** 2
        )
        for scale, n in enumerate(orientations)
        for j in range(n)
    ]


def opencv_windows(grey: np.ndarray, cascade: str, scale: float, threshold: int = 0) -> np.ndarray:
    """What OpenCV's own cascade finds: (n, 4) x, y, width, height."""
    return np.reshape(_opencv_cascade(cascade).detectMultiScale(grey, scale, threshold), (-1, 4)).astype(int)


@cache
def _opencv_cascade(name: str) -> cv2.CascadeClassifier:
    return cv2.CascadeClassifier(f"{cv2.data.haarcascades}haarcascade_frontalface_{name}.xml")
