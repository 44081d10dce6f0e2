#!/bin/sh
# Runs the script on standard input as another user, so that root never writes where that user's links lead.
# $1: the user. The rest are the script's arguments.
set -eu

user=$1
shift
exec su -s /bin/sh -- "$user" -s -- "$@"
