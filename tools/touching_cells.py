"""Writes a sample image of 64 cells, 512 x 384, of which many touch. Each has a dim centre.
Usage: touching_cells.py PICTURE.tif"""

import sys

import numpy as np
import tifffile

WIDTH, HEIGHT, CELLS = 512, 384, 64


def main() -> None:
    # Its numbers are the same in every release of NumPy.
    random = np.random.RandomState(4)
    y, x = np.indices((HEIGHT, WIDTH))
    image, placed = np.zeros((HEIGHT, WIDTH)), list[tuple[complex, float]]()
    while len(placed) < CELLS:
        centre = complex(random.uniform(24, WIDTH - 24), random.uniform(24, HEIGHT - 24))
        radius = random.uniform(14, 20)
        gaps = [abs(centre - other) / (radius + its) for other, its in placed]
        # With one near neighbour at most, no ring of cells encloses a gap.
        if min(gaps, default=1) > 0.88 and sum(gap < 1.2 for gap in gaps) <= 1:
            placed.append((centre, radius))
            away = abs(x + 1j * y - centre) / radius
            image = np.maximum(image, ((away < 1) & (away > 0.25)) * random.uniform(1300, 1700))
    image += random.normal(1000, 250, image.shape)
    tifffile.imwrite(sys.argv[1], image.clip(0).astype(np.uint16))


if __name__ == "__main__":
    main()
