"""What docs/writing-kernels.md says of a tree without its last barriers."""

from pathlib import Path

import numpy as np
import pytest

TREES = Path(__file__).resolve().parents[2] / "bench/advice_trees.cl"


@pytest.mark.unsanitized
@pytest.mark.parametrize("name, is_racy", [("fixed_size", False), ("racy", True)])
def test_oclgrind_finds_the_race_in_a_tree_that_drops_barriers(clfleet, oclgrind, name, is_racy):
    np.save("ones.npy", np.ones(1024, "u4"))
    arrays = "--in src=ones.npy --out dst=sums.npy"
    result = clfleet("run", f"{TREES}:{name}", "--global=1024", *arrays.split())
    assert ("data race at local memory" in result.stderr) == is_racy
    assert list(np.load("sums.npy") == 256) == [not is_racy] * 4
