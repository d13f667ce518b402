#!/usr/bin/env bash
# Usage: bash tests/run.sh [--all] [PYTEST OPTIONS]
# Sets up .venv and runs the quick tier, which uses the real Hadoop jar where Java and Maven are.
# --all adds the clusters, the big corpora, a browser, and every other job on the jar.
set -euo pipefail
cd "$(dirname "$0")/.."
tier="not slow" requirements=tests/requirements.txt
if [ "${1:-}" = --all ]; then
  tier='' requirements=tests/requirements-all.txt
  shift
fi
[ -x .venv/bin/pip ] || python3 -m venv .venv
.venv/bin/pip install -q -r "$requirements"
# In the order of their folders the clusters start early, and short files fill in at the end.
PATH="$PWD/.venv/bin:$PATH" exec python3 -m pytest -m "$tier" -n 2 --dist loadfile --no-loadscope-reorder "$@"
