# shellcheck shell=bash
# What the checks inside a bare system share. They start as root in /srv, which has `dist`, a copy of
# the `source`, and the `wheels` of other projects.
set -euo pipefail
mount --types proc proc /proc
mount --types sysfs --read-only sysfs /sys
ln --symbolic --force --no-dereference /proc/self/fd /dev/fd
export DEBIAN_FRONTEND=noninteractive PIP_NO_INDEX=1 PIP_FIND_LINKS=/srv/wheels
chmod --recursive a+rX /srv
useradd --create-home user
apt-get -qq update
exec 3>&1 # Shows commands, even while their output is captured.

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# quietly COMMAND...: shows the output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || fail "$output"
}

apt_install() {
    quietly apt-get -qq install --no-install-recommends "$@"
}

# as_user COMMAND: runs a line of shell in an ordinary user's home.
as_user() {
    echo "\$ $1" >&3
    runuser --user user -- bash -euo pipefail -c "cd; $1"
}

# expect PATTERN COMMAND: the user's command succeeds, and prints a line that matches.
expect() {
    local output
    output=$(as_user "$2" 2>&1) || fail "$output"
    echo "$output"
    grep --quiet --extended-regexp -- "$1" <<<"$output" || fail "no line matches $1"
}

expect_absent() {
    local package
    for package in "$@"; do
        [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>&1) != installed ]] ||
            fail "$package is installed"
    done
}

# The packages were built in a temporary folder, by tools in the checkout's .venv.
expect_no_build_paths() {
    ! grep --recursive --files-with-matches --extended-regexp '/tmp/tmp\.|build-env-|\.venv/' "$@" ||
        fail "those files name a folder of the machine that built them"
}

# The jobs of the Python package, in the user's `env`.
try_python() {
    cp source/tests/bare/jobs.py source/examples/minimum.py /home/user
    awk '/^```python/ { inside = 1; next } /^```/ && inside { exit } inside' source/README.md \
        >/home/user/readme.py
    grep --quiet clfleet /home/user/readme.py || fail "the README has no Python"
    rm -rf source
    as_user 'env/bin/python -Werror jobs.py'
    as_user 'env/bin/python -Werror readme.py'
    expect '^0\.0$' 'env/bin/python -Werror minimum.py'
}
