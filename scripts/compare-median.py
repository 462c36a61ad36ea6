#!/usr/bin/env python3
"""Checks `bench median --save` against SciPy, and times the whole command beside CuPy.

Usage: compare-median.py PATH/TO/gpuinfo. It needs an NVIDIA GPU, SciPy, CuPy and 2 GiB in TMPDIR.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import ndimage

WITH_CUPY = """
import sys, time
import cupy, numpy
from cupyx.scipy import ndimage
start = time.perf_counter()
volume = cupy.asarray(numpy.load(sys.argv[1]))
numpy.save(sys.argv[2], ndimage.median_filter(volume, size=(1, 7, 7), mode="nearest").get())
print(time.perf_counter() - start)
"""


def timed(command: list[str]) -> tuple[float, str]:
    start = time.perf_counter()
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return time.perf_counter() - start, output


def median_command(gpuinfo: str, folder: Path, window: int, api: str) -> list[str]:
    files = ["--input", str(folder / "in.npy"), "--save", str(folder / "out.npy")]
    return [gpuinfo, "bench", "median", "-d", "0", "--api", api, "--window", str(window), "--json", "-q", *files]


def agrees_with_scipy(gpuinfo: str, folder: Path) -> bool:
    """The byte order, the axis order and the API take turns."""
    random = np.random.default_rng(1)
    right = True
    for turn, (kind, window) in enumerate((k, w) for k in ("f4", "u2", "i2", "u1") for w in (3, 7, 15)):
        shape = (203, 333) if turn % 5 == 0 else (5, 203, 333)
        if kind == "f4":
            array = random.normal(size=shape) * random.choice([1e-42, 1, 0, np.inf], size=shape)
        else:
            array = random.integers(np.iinfo(kind).min, np.iinfo(kind).max + 1, size=shape)
        array = array.astype("<>"[turn % 2] + kind, order="F" if turn % 4 > 1 else "C")
        np.save(folder / "in.npy", array)
        expected = ndimage.median_filter(array.astype(kind), size=(1, window, window)[-array.ndim :], mode="nearest")
        for api in ("cuda", "opencl") if window == 7 else ("cuda",):
            timed(median_command(gpuinfo, folder, window, api))
            same = np.array_equal(np.load(folder / "out.npy"), expected)
            print(f"{array.dtype.str} {shape} window {window} through {api}: {'equal' if same else 'DIFFERENT'}")
            right = right and same
    return right


def race_cupy(gpuinfo: str, folder: Path) -> bool:
    np.save(folder / "in.npy", np.random.default_rng(2).standard_normal((512, 512, 512), dtype="f4"))
    times: dict[str, list[float]] = {"gpuinfo": [], "its kernel": [], "CuPy": [], "CuPy after its imports": []}
    for _ in range(6):
        seconds, report = timed(median_command(gpuinfo, folder, 7, "cuda"))
        times["gpuinfo"].append(seconds)
        times["its kernel"].append(json.loads(report)["results"][0]["metrics"]["kernel_seconds"])
        seconds, inner = timed([sys.executable, "-c", WITH_CUPY, str(folder / "in.npy"), str(folder / "cupy.npy")])
        times["CuPy"].append(seconds)
        times["CuPy after its imports"].append(float(inner))
    for name, (first, *later) in times.items():
        print(f"{name}: {statistics.median(later):.4g} s, from {min(later):.4g} to {max(later):.4g}; first {first:.4g}")
    same = np.array_equal(np.load(folder / "out.npy"), np.load(folder / "cupy.npy"))
    print("The saved volumes are", "equal." if same else "DIFFERENT.")
    return bool(same)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not all([check(sys.argv[1], Path(scratch)) for check in (agrees_with_scipy, race_cupy)]))
