"""Generates a test card, and runs each step on it with the command, for docs/filters.md.

Run it from the project's root, after `./dev build`, with a Python that has NumPy."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

COMMAND = Path("build/clfleet").resolve()
FOLDER = Path("docs/steps").resolve()
PICTURES = {
    "gaussian": "gaussian=2",
    "box": "box=1,9",
    "median": "median=3",
    "erode": "erode=3",
    "dilate": "dilate=3",
    "convolve": "convolve=emboss.npy",
    "sobel": "sobel",
    "gain": "gain=-1,255",
    "gamma": "gamma=0.45",
    "threshold": "threshold=110",
    "otsu": "threshold=otsu",
    "chain": "median=3 gaussian=1 sobel threshold=60",
}
EMBOSS = [[2, 1, 0], [1, 1, -1], [0, -1, -2]]


def make_card() -> NDArray[np.uint8]:
    """Coloured shapes and ever thinner bars on a ramp, with specks of black and white."""
    y, x = np.mgrid[:96, :144]
    card = np.repeat((20 + x // 2)[..., None], 3, axis=2).astype(np.uint8)
    card[np.hypot(y - 32, x - 28) < 20] = 250, 210, 60
    card[abs(np.hypot(y - 32, x - 74) - 16) < 4] = 70, 200, 230
    card[abs(y - 32) + abs(x - 118) < 20] = 230, 110, 120
    for width in range(1, 9):
        left = 136 - 7 * width - width * (width + 1)
        card[64:86, left : left + width] = 220
    specks = np.random.default_rng(1).random(x.shape)
    card[specks < 0.005], card[specks > 0.995] = 0, 255
    return card


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:

        def draw(source: Path | str, name: str, line: str) -> None:
            arguments = [COMMAND, "filter", source, FOLDER / f"{name}.png", *line.split()]
            subprocess.run([*map(str, arguments)], cwd=scratch, check=True)

        np.save(Path(scratch, "card.npy"), make_card())
        np.save(Path(scratch, "emboss.npy"), EMBOSS)
        draw("card.npy", "colour", "--type=u8 --channels-last")
        draw(FOLDER / "colour.png", "grey", "--gray")
        for name, line in PICTURES.items():
            draw(FOLDER / "grey.png", name, line)


if __name__ == "__main__":
    main()
