#!/bin/sh
# Installs the distribution's own Docker, and starts it now and at boot.
# $1: apt, dnf, zypper, apk or pacman; or none, to only start it. $2, $3: a proxy for it, and what not to send there.
# Exits with 75 while the package manager is locked.
set -eu

# Output goes to a file: if the connection is cut, the package manager must not die of a broken pipe half way.
log=$(mktemp)
trap 'rm -f "$log"' EXIT
trap '' HUP PIPE
quietly() {
  "$@" >"$log" 2>&1 </dev/null && return
  tail -n 20 "$log" >&2
  # A lock that cannot be made at all is reported in the same words as one that is held.
  if grep -qiE 'read-only file system|permission denied|no space left' "$log"; then exit 1; fi
  if grep -qiE '(not get|unable to|yum|transaction) lock|unable to acquire|(was|is|already) locked' "$log"; then exit 75; fi
  exit 1
}

manager=$1
if [ $# -gt 1 ]; then export http_proxy="$2" https_proxy="$2" no_proxy="$3" && proxied=yes; fi
case $manager in
apt)
  export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
  if [ -n "$(dpkg --audit)" ]; then quietly dpkg --configure --pending; fi
  # One broken third-party source must not stop us. If Docker's own is broken, the install says so.
  (quietly apt-get update) 2>/dev/null || [ $? -ne 75 ] || exit 75
  # Debian 13 has the client in a package of its own. Docker refuses to run under AppArmor without its tools.
  set -- --option Dpkg::Options::=--force-confold docker.io
  if apt-cache show docker-cli 2>/dev/null | grep -q '^Version'; then set -- "$@" docker-cli; fi
  if grep -qs Y /sys/module/apparmor/parameters/enabled; then set -- "$@" apparmor; fi
  quietly apt-get install --yes --no-install-recommends --no-remove "$@"
  ;;
dnf)
  has dnf || manager=yum
  # Left alone it would wait for a lock in silence. Listing fails alike for no network and for no such package.
  set -- "$manager" --assumeyes --setopt=exit_on_lock=True
  (quietly "$@" makecache) 2>/dev/null || [ $? -ne 75 ] || exit 75
  unreadable=$(grep -iE '^error|failed' "$log" | tail -n 1)
  # On Red Hat's family "docker" would bring Podman, so only a package of exactly that name will do.
  for package in docker-ce moby-engine docker ''; do
    if [ -n "$package" ] && "$@" --quiet list "$package" >/dev/null 2>&1; then break; fi
  done
  if [ -z "$package" ]; then
    echo "no enabled repository has Docker; add Docker's own${unreadable:+ ($unreadable)}" >&2
    exit 1
  fi
  quietly "$@" install "$package"
  ;;
zypper) quietly zypper --non-interactive install docker ;;
apk) quietly apk add --no-cache docker ;;
pacman)
  # Refreshing without upgrading can break Arch, so it is done only where there is no package list yet.
  pacman --sync --info docker >/dev/null 2>&1 || quietly pacman --sync --refresh
  quietly pacman --sync --needed --noconfirm docker
  ;;
esac
# A daemon that an init script starts would inherit them.
if [ "${proxied-}" ]; then unset http_proxy https_proxy no_proxy; fi

if [ "$manager" = none ] && docker version >/dev/null 2>&1; then exit 0; fi
if ! has dockerd && has snap && snap list docker >/dev/null 2>&1; then
  quietly snap start --enable docker
elif [ -d /run/systemd/system ]; then
  # systemd refuses to start a unit that has failed too often.
  systemctl reset-failed docker.service docker.socket >/dev/null 2>&1 || true
  # Enabling has systemd reload all its units, more than once, and logins wait meanwhile.
  [ "$(systemctl is-enabled docker 2>/dev/null)" = enabled ] || quietly systemctl enable docker
  quietly systemctl start docker
elif has rc-service; then
  quietly rc-update add docker default
  quietly rc-service docker start
elif ! docker version >/dev/null 2>&1; then
  quietly service docker start
  plain_init=yes
fi

tries=0
until docker version >/dev/null 2>"$log"; do
  tries=$((tries + 1))
  [ "$tries" -lt 300 ] || { cat "$log" >&2 && exit 1; }
  # An init script takes a daemon that is still shutting down for a running one.
  if [ "${plain_init-}" ] && [ $((tries % 15)) -eq 0 ]; then service docker start >/dev/null 2>&1 </dev/null || true; fi
  sleep 0.2
done
