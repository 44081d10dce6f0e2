#!/bin/sh
# Installed as kubectl_complete-devenv, which kubectl calls to complete the plugin's arguments.
exec kubectl-devenv __complete "$@"
