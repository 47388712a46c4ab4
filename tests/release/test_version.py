"""The Debian packages have the version of what is in them."""

import pytest

from .support import ROOT, output

pytestmark = pytest.mark.unsanitized


def test_debians_changelog_starts_with_this_release(prefix):
    name, version = output(prefix / "bin/clfleet", "--version").split()
    assert (ROOT / "debian/changelog").read_text().startswith(f"{name} ({version}) ")
