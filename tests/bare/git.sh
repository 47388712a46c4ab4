#!/usr/bin/env bash
# pip builds the package from a git URL, with the packages that the manual names and no others.
# shellcheck source=tests/bare/common.sh
. source/tests/bare/common.sh

read -ra packages < <(sed --quiet --null-data --regexp-extended \
    's/\\\n//g; s/.*\nsudo apt install (git [^\n]*).*/\1\n/p' source/docs/install.md)
apt_install "${packages[@]}"
as_user 'cp -r /srv/source repository && cd repository && git init --quiet && git add . &&
    git -c user.name=test -c user.email=test@localhost commit --quiet --message All'
as_user 'python3 -m venv env && env/bin/pip install --quiet git+file:///home/user/repository'
rm -rf /home/user/repository
try_python
