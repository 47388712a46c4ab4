#!/usr/bin/env bash
# Usage: run.sh DIST
#
# Runs deb.sh, wheel.sh and git.sh, each in its own bare Debian 12, on the packages in DIST.
# `./dev package check` runs this in a copy of the sources.
set -euo pipefail
dist=$1
as_root=()
((EUID == 0)) || as_root=(sudo)

if ! ls "$dist"/clfleet-*.whl "$dist"/clfleet_*.deb; then
    echo "Make the packages first, with ./dev package" >&2
    exit 1
fi
systems=$(mktemp --directory)
trap '"${as_root[@]}" rm -rf --one-file-system "$systems"' EXIT

# With no mirror of Debian 12 among this machine's sources, debootstrap takes its own.
# shellcheck disable=SC2016 # It is apt that expands the field.
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed 1q)
"${as_root[@]}" unshare --mount debootstrap --variant=minbase bookworm "$systems/base" ${mirror:+"$mirror"} |
    tail -n 1

# Only this machine's pip knows its index and certificates, so it fetches what pip will ask for.
pip download --quiet --dest ../wheels --python-version 3.11 --only-binary :all: \
    cffi meson meson-python ninja numpy patchelf pyopencl

# The mounts are in a namespace of their own, and end with the script that runs in it.
for way in deb wheel git; do
    echo "== $way"
    root=$systems/$way
    "${as_root[@]}" cp --archive "$systems/base" "$root"
    "${as_root[@]}" cp --recursive . "$root/srv/source"
    "${as_root[@]}" cp --recursive "$dist" ../wheels "$root/srv"
    "${as_root[@]}" unshare --mount --pid --kill-child --root "$root" --wd /srv \
        /usr/bin/env --ignore-environment PATH=/usr/sbin:/usr/bin http_proxy="${http_proxy:-}" \
        "source/tests/bare/$way.sh"
    "${as_root[@]}" rm -rf --one-file-system "$root"
done
echo "All three ways of installing work."
