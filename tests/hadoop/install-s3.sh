#!/usr/bin/env bash
# Fetches Hadoop's S3A connector and Amazon's SDK (650 MB), once, and prints their folder.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
folder="$(bash "$here/install.sh" 3.4.2)-s3"

if [ ! -d "$folder" ]; then
  echo "Fetching the S3A connector into $folder" >&2
  partial=$(mktemp -d "$folder.XXXXXX")
  trap 'rm -rf "$partial"' EXIT
  for artifact in \
    org.apache.hadoop:hadoop-aws:3.4.2 \
    software.amazon.awssdk:bundle:2.29.52 \
    software.amazon.s3.analyticsaccelerator:analyticsaccelerator-s3:1.2.1; do
    (cd "$partial" && mvn -B -q dependency:copy -Dartifact="$artifact" -DoutputDirectory="$partial" >&2)
  done
  chmod 755 "$partial"
  mv "$partial" "$folder"
fi
echo "$folder"
