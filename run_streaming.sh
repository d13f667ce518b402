#!/usr/bin/env bash
if grep -q $'\r' "$0"; then echo "invindex: run_streaming.sh has Windows line ends (CRLF): convert it with dos2unix" >&2; exit 2; fi # this comment swallows the CR
# Usage: bash run_streaming.sh [OPTIONS] INPUT... OUTPUT      (--help lists the options)
set -euo pipefail

# Prints the folder that really holds this script.
own_folder() {
  local path=$0 target
  while target=$(readlink "$path"); do
    case $target in
      /*) path=$target ;;
      *) path=$(dirname "$path")/$target ;;
    esac
  done
  (CDPATH='' cd "$(dirname "$path")" && pwd -P)
}

if command -v python3 >/dev/null; then
  package=$(own_folder)
  [ -f "$package/__main__.py" ] || package=$package/invindex # pip puts this script inside it
  exec python3 -X utf8 "$package/__main__.py" "$@"
else
  echo "invindex: python3 is not on the PATH; it needs Python 3.8 or later (on Windows, in WSL)" >&2
  exit 2
fi
