"""Makes one package's calls, and prints a checksum of each result: digests.py PACKAGE"""

import sys
import zlib
from collections import Counter
from typing import Any

import corpus
import numpy as np

# On plain PoCL 3, OpenCV's Laplacian crashes, and pyclesperanto 0.25 reads its centroids into an
# array that is too small for them.
FAULTY = {"Laplacian", "centroids_of_labels"}


def digest(result: Any) -> int:
    if isinstance(result, list | tuple | dict):
        parts = result.values() if isinstance(result, dict) else result
        return digest(np.array([*map(digest, parts)]))
    # These two are OpenCV's key points and matches.
    if hasattr(result, "pt"):
        return digest(np.array([*result.pt, result.response]))
    if hasattr(result, "trainIdx"):
        return digest(np.array([result.queryIdx, result.trainIdx, result.distance]))
    # Each package's array on a device has this method.
    array = np.ascontiguousarray(result.get() if hasattr(result, "get") else result)
    if array.dtype == object:
        raise TypeError(f"{result!r} has no bytes to compare")
    return zlib.crc32(array.data)


if __name__ == "__main__":
    seen: Counter[str] = Counter()
    for name, call in corpus.calls_of(sys.argv[1]):
        seen[name] += 1
        if name not in FAULTY:
            print(f"{name} #{seen[name]}\t{digest(call())}", flush=True)
