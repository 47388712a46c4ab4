#!/usr/bin/env bash
# Usage: without_gpu.sh FOLDER PRODUCT COMMAND...
#
# Runs a command whose only OpenCL device is one of Intel's GPUs, such as cfl (Coffee Lake) or tgllp
# (Tiger Lake), on a machine that has none. The driver is Intel's own, in the mode where it writes a
# command stream for a simulator: it compiles, allocates and enqueues as usual, but runs no kernel.
#
# The distribution's packages are unpacked into FOLDER. Nothing is installed.
set -euo pipefail
folder=$(realpath --canonicalize-missing "$1") product=$2
shift 2

if ! command -v apt-get >/dev/null || [[ $(dpkg --print-architecture) != amd64 ]]; then
    echo "Intel's driver is fetched with apt, and is only for amd64." >&2
    exit 77 # Meson's status for a test that is skipped.
fi

# The driver, and whatever it needs that this machine lacks.
packages() {
    echo intel-opencl-icd
    apt-get --simulate --no-install-recommends install intel-opencl-icd | awk '/^Inst / { print $2 }'
}

unpack() {
    packages | sort --unique | xargs apt-get -qq download
    for package in *.deb; do
        dpkg-deb --extract "$package" .
        rm "$package"
    done
    touch unpacked
}

mkdir -p "$folder"
(
    cd "$folder"
    flock 9
    [[ -f unpacked ]] || unpack
) 9>"$folder/lock"

libraries=$folder/usr/lib/x86_64-linux-gnu
export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export OCL_ICD_VENDORS=$libraries/intel-opencl/libigdrcl.so
unset OCL_ICD_FILENAMES

# The first lets the driver read the others. Receiver 1 writes the stream, which nobody needs.
export NEOReadDebugKeys=1
export ProductFamilyOverride=$product
export SetCommandStreamReceiver=1
export AUBDumpCaptureFileName=/dev/null
exec "$@"
