#!/usr/bin/env bash
# Usage: wheel.sh DIST
#
# Makes the manylinux wheel, and puts it in DIST. `./dev package` runs this in a copy of the sources.
set -euo pipefail
dist=$1
GLIBC=2.28

# Zig's clang carries the headers and symbols of every glibc, so no old system is needed to build
# for one. The system's folders supply only what it lacks: OpenCL, Jansson, xxHash and Python.
zig=$(python3 -c 'import ziglang; print(*ziglang.__path__)')
export PATH=$zig:$PATH ZIG_GLOBAL_CACHE_DIR=$PWD/../zig
CC="zig cc -target $(uname -m)-linux-gnu.$GLIBC" \
    CFLAGS="-g0 -idirafter /usr/include -idirafter /usr/include/$(gcc -print-multiarch)" LDFLAGS=-s \
    python3 -m build --wheel --outdir ../linked --config-setting setup-args=-Dsystem_loader=false

# This copies in Jansson and xxHash, and tags the wheel with the oldest glibc that all of it allows.
auditwheel repair --wheel-dir ../repaired ../linked/*.whl

wheel unpack --dest ../unpacked ../repaired/*.whl

# A module may leave symbols undefined, so a function that this glibc lacks still links. It then has
# no version, and auditwheel overlooks it. Only Python's and xxHash's rightly have none.
nm --dynamic --undefined-only ../unpacked/*/clfleet/*.so >../undefined
if grep ' U [^@]*$' ../undefined | grep --invert-match --extended-regexp ' U (_?Py|XXH)'; then
    echo "glibc $GLIBC lacks those functions." >&2
    exit 1
fi

licences=$(echo ../unpacked/*/*.dist-info)/licenses
install -D --mode=644 /usr/share/doc/libjansson4/copyright "$licences/jansson.txt"
install -D --mode=644 /usr/share/doc/libxxhash0/copyright "$licences/xxhash.txt"
install -D --mode=644 "$zig/LICENSE" "$licences/zig-runtime.txt"
rm -f "$dist"/clfleet-*.whl
wheel pack --dest-dir "$dist" ../unpacked/*
