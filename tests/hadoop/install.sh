#!/usr/bin/env bash
# Usage: install.sh [VERSION]
# Lays out Apache's Hadoop jars like a distribution, once, and prints that folder. Needs Java and Maven.
# Before 3.3 it also needs Java 8: it takes JAVA8_HOME, or installs one with micromamba.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
version=${1:-3.4.2}
home="${XDG_CACHE_HOME:-$HOME/.cache}/invindex-test/hadoop-$version"

if [ ! -d "$home" ]; then
  command -v mvn >/dev/null || { echo "Fetching Hadoop needs Java and Maven (mvn)." >&2; exit 1; }
  echo "Fetching Hadoop $version into $home" >&2
  mkdir -p "${home%/*}"
  partial=$(mktemp -d "$home.XXXXXX")
  trap 'rm -rf "$partial"' EXIT
  mkdir -p "$partial"/{bin,etc/hadoop,share/hadoop/tools/lib}
  cp "$here/pom.xml" "$partial"
  mvn -B -q -f "$partial/pom.xml" dependency:copy-dependencies \
    -Dhadoop.version="$version" -DoutputDirectory="$partial/lib" >&2
  mv "$partial"/lib/hadoop-streaming-*.jar "$partial/share/hadoop/tools/lib"
  # The test jar of HDFS holds the name node's web pages. The others only bring stray settings.
  find "$partial/lib" -name '*-tests.jar' ! -name 'hadoop-hdfs-*' -delete
  echo '<configuration/>' >"$partial/etc/hadoop/core-site.xml"
  chmod 755 "$partial"
  mv "$partial" "$home"
fi

# The releases that courses have get the Java that courses have. bin/hadoop reads this file.
if [[ $version =~ ^(2|3\.[0-2])\. && ! -f $home/etc/hadoop/hadoop-env.sh ]]; then
  java8=${JAVA8_HOME:-${home%/*}/java-8}
  if [ ! -x "$java8/bin/java" ]; then
    command -v micromamba >/dev/null || { echo "Hadoop $version needs Java 8: set JAVA8_HOME, or install micromamba." >&2; exit 1; }
    micromamba create -qy -p "$java8" -c conda-forge openjdk=8 >&2
  fi
  printf 'export JAVA_HOME=%q\n' "$java8" >"$home/etc/hadoop/hadoop-env.sh"
fi

cmp -s "$here/conf/common/log4j.properties" "$home/etc/hadoop/log4j.properties" ||
  cp "$here/conf/common/log4j.properties" "$home/etc/hadoop"
for name in hadoop hdfs mapred yarn; do
  cmp -s "$here/hadoop" "$home/bin/$name" || install -m 755 "$here/hadoop" "$home/bin/$name"
done
echo "$home"
