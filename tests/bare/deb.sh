#!/usr/bin/env bash
# The Debian packages bring what they need, change nothing for other programs, and leave nothing.
# shellcheck source=tests/bare/common.sh
. source/tests/bare/common.sh

examples=/usr/share/doc/clfleet/examples
stencil="clfleet run $examples/stencil.cl --global 1024,768 --in src=in.npy"

# The picture is stripes of two values, so that its statistics are known.
{
    printf 'P5 1024 768 255\n'
    printf '\1\1\1\1\145\145\145\145%.0s' $(seq $((1024 * 768 / 8)))
} >/home/user/stripes.pgm
rm -rf source

echo "-- With no driver"
apt_install ./dist/clfleet_*.deb
expect 'apt install pocl-opencl-icd' '! clfleet devices'
[[ ! -e /etc/OpenCL/vendors ]] || fail "a platform was registered"

echo "-- With no clang or libvips"
apt_install pocl-opencl-icd clinfo
expect_absent gcc libvips42
chmod a-x /usr/bin/clang-15 # PoCL's package brings it.
as_user 'clfleet filter stripes.pgm in.npy --type f32'
expect 'clang is missing.*apt install' "$stencil --out dst=whole.npy"
expect 'needs libvips' 'echo GIF89a >a.gif; ! clfleet stats a.gif'
chmod a+x /usr/bin/clang-15

echo "-- The main jobs"
as_user 'clfleet filter stripes.pgm mask.png median=3 gaussian=1 threshold=50'
expect '"mean": 127\.5' 'clfleet stats mask.png --json'
expect 'is split along' "$stencil --out dst=split.npy --tile 100 --explain"
as_user 'cmp whole.npy split.npy'
[[ $(clinfo --list) != *clfleet* ]] || fail "other programs see the platform"
expect 'Platform #0: clfleet' 'clfleet exec -- clinfo --list'

echo "-- The manual page and completion"
apt_install bash-completion man-db
expect '^NAME' 'man clfleet | sed 5q; man --where clfleet'
expect '-F _clfleet' 'set +eu; . /usr/share/bash-completion/bash_completion
    _completion_loader clfleet; complete -p clfleet'

echo "-- Programs"
apt_install ./dist/libclfleet-dev_*.deb cmake gcc make pkgconf
as_user "cc $examples/plain.c -lOpenCL -o plain && ./plain >alone.txt"
expect '"split": [1-9]' 'clfleet exec --tile 256 --report report.json -- ./plain >under.txt; cat report.json'
as_user 'diff alone.txt under.txt'
expect ' 0\.0099' "cc $examples/blur.c -o blur \$(pkg-config --cflags --libs clfleet) && ./blur"
as_user "cmake -S $examples/cmake -B build >/dev/null && cmake --build build >/dev/null"
expect ' 0\.0099' build/blur
expect ' 0\.0099' build/blur-static
expect_no_build_paths /usr/bin/clfleet* /usr/lib/*/{libclfleet*,pkgconfig/clfleet.pc}

echo "-- Removal"
quietly apt-get -qq remove clfleet
left=$(find /etc /usr /var/lib -path /var/lib/dpkg -prune -o -iname '*clfleet*' -print)
[[ -z $left ]] || fail "these are left: $left"
