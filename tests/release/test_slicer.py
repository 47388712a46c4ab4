"""An installed library finds the slicer, though its `bin` is not in PATH."""

import pytest

from .support import ROOT, output

pytestmark = pytest.mark.unsanitized


def explain(prefix, flags, folder):
    output("cc", ROOT / "tests/release/explain.c", f"-I{prefix}/include", *flags, cwd=folder)
    return output(folder / "a.out", OCL_ICD_VENDORS="pocl.icd")


def test_a_shared_library_finds_it_in_a_prefix_that_was_moved(prefix, tmp_path):
    flags = f"-L{prefix}/lib/arch", f"-Wl,-rpath,{prefix}/lib/arch", "-lclfleet"
    assert "is split along" in explain(prefix, flags, tmp_path)


def test_a_static_library_finds_it_where_it_was_installed(library, prefix, tmp_path):
    others = "-lOpenCL", "-ljansson", "-lxxhash", "-lm"
    assert "is split along" in explain(library, [library / "lib/libclfleet.a", *others], tmp_path)
    # This one was moved, and nothing leads from the program to it.
    lost = explain(prefix, [prefix / "lib/arch/libclfleet.a", *others], tmp_path)
    assert "clfleet-slicer is missing: install" in lost
