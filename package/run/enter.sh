#!/bin/bash
# enter.sh FOLDER UID GID COMMAND...: in new user and mount namespaces, runs COMMAND with FOLDER/root as its root.
# FOLDER/fstab mounts this machine's folders there. It needs bash, because dash drops variables with a dot in their names.
set -eu
devenv_folder=$1 devenv_user=$2 devenv_group=$3 devenv_here=$PWD
shift 3

# The root is a copy, since removing FOLDER would otherwise take every mount from a daemon that outlives COMMAND.
cd "$devenv_folder/root"
mount --no-mtab --types tmpfs --options mode=755 devenv "$devenv_folder/root"
cp -RP --preserve=mode . "$devenv_folder/root"
# Otherwise FOLDER, seen from inside, would hold this machine's folders again, and removing it would remove them.
mount --no-mtab --make-unbindable "$devenv_folder/root"
mount --no-mtab --all --fstab "$devenv_folder/fstab"
mount --no-mtab --options remount,bind,ro "$devenv_folder/root"
cd "$devenv_folder/root"
PATH=$PATH:/usr/sbin:/sbin pivot_root . .host
cd "$devenv_here"

# A second user namespace makes it the user again. It ends if the command that started it is killed.
exec unshare --map-user="$devenv_user" --map-group="$devenv_group" -- setpriv --pdeathsig=TERM -- "$@"
