"""Draws the pictures of docs/cells.md, by running its Python. It needs the package."""

import contextlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from clfleet import ndimage

ROOT = Path(__file__).resolve().parent.parent


def grey(values: np.ndarray) -> np.ndarray:
    """In few levels, so that noise makes a small file."""
    levels = np.rint(values / values.max() * 15).astype(np.uint8) * 17
    return np.stack([levels] * 3, -1)


def coloured(labels: np.ndarray) -> np.ndarray:
    colours = np.random.RandomState(0).randint(60, 256, (labels.max() + 1, 3)).astype(np.uint8)
    colours[0] = 0
    return np.asarray(colours[labels])


def main() -> None:
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/cells.md").read_text(), re.S)
    names: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        subprocess.run([sys.executable, ROOT / "tools/touching_cells.py", "slide.tif"], check=True)
        exec("".join(blocks), names)
    hills = grey(names["distance"])
    hills[ndimage.maximum_filter(names["peaks"], 5)] = 255, 0, 0
    pictures = {
        "slide": grey(names["slide"]),
        "labels": coloured(ndimage.label(names["mask"])[0]),
        "distance": hills,
        "cells": coloured(names["cells"]),
    }
    for name, pixels in pictures.items():
        Image.fromarray(pixels).quantize().save(ROOT / f"docs/cells/{name}.png", optimize=True)


if __name__ == "__main__":
    main()
