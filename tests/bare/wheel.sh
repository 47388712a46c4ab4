#!/usr/bin/env bash
# The wheel needs only Python and a driver.
# shellcheck source=tests/bare/common.sh
. source/tests/bare/common.sh

apt_install python3-venv
as_user 'python3 -m venv env && env/bin/pip install --quiet /srv/dist/clfleet-*-manylinux_2_28_*.whl'
expect_absent gcc libc6-dev python3-dev
expect_no_build_paths /home/user/env/lib/*/site-packages/clfleet*
expect 'NoDeviceError.*apt install pocl-opencl-icd' \
    '! env/bin/python -c "import clfleet; clfleet.devices()"'
for licence in jansson xxhash; do
    expect '^Copyright' "grep -m 1 ^Copyright env/lib/*/*/clfleet-*/licenses/$licence.txt"
done

apt_install pocl-opencl-icd
expect_absent gcc ocl-icd-libopencl1 libjansson-dev libxxhash-dev
try_python

# PyOpenCL's wheel brings another loader into the process. Either may start the driver.
as_user 'env/bin/pip install --quiet pyopencl'
ours='import jobs; jobs.main()'
theirs='import pyopencl.array as a, pyopencl as cl; q = cl.CommandQueue(cl.create_some_context(False))'
theirs+='; assert a.arange(q, 100, dtype=int).get().sum() == 4950'
as_user "env/bin/python -c '$ours; $theirs'"
as_user "env/bin/python -c '$theirs; $ours'"
