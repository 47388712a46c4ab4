#!/usr/bin/env bash
# Usage: deb.sh DIST
#
# Makes the Debian packages, and puts them in DIST. `./dev package` runs this in a copy of the
# sources.
set -euo pipefail
dist=$1

DEB_BUILD_OPTIONS="noautodbgsym terse" dpkg-buildpackage --build=binary --no-sign
lintian --allow-root --fail-on error,warning ../*.changes
rm -f "$dist"/{clfleet,libclfleet-dev}_*.deb
cp --verbose ../*.deb "$dist"
