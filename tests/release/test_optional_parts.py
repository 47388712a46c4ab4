"""An optional part is built only if it can be."""

import json

import pytest

from .support import ROOT, output

pytestmark = pytest.mark.unsanitized


def test_an_mpi_with_no_header_is_left_out_unless_it_was_asked_for(tmp_path):
    """Its compiler wrapper answers as Debian's does without libopenmpi-dev."""
    wrapper = tmp_path / "mpicc"
    wrapper.write_text(
        "#!/bin/sh\n"
        'case "$1" in\n'
        f"  --showme:compile) echo -I{tmp_path} ;;\n"
        "  --showme:link) echo -lmpi ;;\n"
        "  --showme:version) echo 'mpicc: Open MPI 4.1.4 (Language: C)' ;;\n"
        "esac\n"
    )
    wrapper.chmod(0o755)
    (tmp_path / "ompi-c.pc").write_text("Name: gone\nDescription:\nVersion: 4\nRequires: absent\n")
    variables = {"MPICC": str(wrapper), "PKG_CONFIG_PATH": str(tmp_path)}

    def set_up(name, *options):
        return output("meson", "setup", tmp_path / name, ROOT, *options, **variables)

    assert "dependency MPI for c found: YES" in set_up("build")
    targets = json.loads((tmp_path / "build/meson-info/intro-targets.json").read_text())
    names = {target["name"] for target in targets}
    assert "clfleet" in names and not any("mpi" in name for name in names)
    with pytest.raises(AssertionError, match="install libopenmpi-dev"):
        set_up("other", "-Dmpi=enabled")
