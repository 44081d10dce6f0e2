#!/bin/sh
# Adds an environment's key to the user's authorized_keys, or removes it. Runs as that user, and changes no other byte.
# $1: add or remove. $2: the key's line, as "type key crossplane-devenv:environment".
# $3: with "unless-shared", `remove` leaves a file on a network file system alone, since other hosts may read it too.
# `add` prints "added" and waits. Unless it then reads "keep", it takes the key out again, so that a command that fails,
# is killed or loses its connection leaves no key behind.
set -eu
umask 077
trap '' HUP PIPE

line=$2
folder=$HOME/.ssh
file=$folder/authorized_keys
if [ -L "$file" ]; then file=$(readlink -f "$file"); fi
draft=$file.devenv-$$

# Runs a function while no other copy of this script does. Some network file systems cannot lock a folder.
locked() (
  trap 'rm -f "$draft"' EXIT
  if has flock; then exec 9<"$HOME" && { flock 9 2>/dev/null || true; }; fi
  "$@"
)

# Replaces the file with a command's output. The rename keeps a full disk from cutting the file short.
rewrite() {
  if [ -e "$file" ]; then cp -p "$file" "$draft"; else : >"$draft"; fi
  read_only=
  if [ ! -w "$draft" ]; then chmod u+w "$draft" && read_only=yes; fi
  "$@" >"$draft"
  if [ -n "$read_only" ]; then chmod u-w "$draft"; fi
  mv -f "$draft" "$file"
  if has restorecon; then restorecon "$folder" "$file" 2>/dev/null || true; fi
}

# The key's first line, after its number and a colon.
find_key() { [ ! -e "$file" ] || grep -a -n -F -e "${line%%:*}:" "$file" | head -n 1; }

# Ours goes first, so that a last line with no newline needs none.
with_key() {
  printf '%s\n' "$line$1"
  if [ -e "$file" ]; then cat "$file"; fi
}

without_line() {
  if [ "$1" -gt 1 ]; then head -n "$(($1 - 1))" "$file"; fi
  tail -n "+$(($1 + 1))" "$file"
}

# Each line of ours notes what had to be created for the first, so that whichever goes last can remove that.
add_key() {
  if [ -n "$(find_key)" ]; then return; fi
  if [ ! -d "$folder" ]; then
    mkdir "$folder"
    note=" created=folder"
  elif [ ! -e "$file" ]; then
    note=" created=file"
  else
    note=$(sed -n 's/.* crossplane-devenv:[^ ]*\( created=[a-z]*\)$/\1/p' "$file" | head -n 1)
  fi
  rewrite with_key "$note"
  echo new
}

remove_key() {
  while found=$(find_key) && [ -n "$found" ]; do
    rewrite without_line "${found%%:*}"
    case $found in *" created="*) [ -s "$file" ] || rm -f "$file" ;; esac
    case $found in *" created=folder") rmdir "$folder" 2>/dev/null || true ;; esac
  done
}

if [ "$1" = remove ]; then
  case ${3-}:$(stat -f -c %T "$file" 2>/dev/null || true) in
    unless-shared:nfs* | unless-shared:fuse* | unless-shared:cifs | unless-shared:smb* | unless-shared:ceph) ;;
    *) locked remove_key ;;
  esac
  exit
fi

new=$(locked add_key)
echo added || true
read -r answer || true
if [ -n "$new" ] && [ "$answer" != keep ]; then locked remove_key; fi
