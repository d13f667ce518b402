#!/usr/bin/env bash
# Usage: with-hadoop.sh [--yarn] COMMAND...
# Runs COMMAND with a real Hadoop on its PATH: the local job runner or, with --yarn, a throwaway
# HDFS and YARN cluster (Linux). HADOOP_VERSION picks another release; 3.1.3, 2.10.2 and 2.7.7
# are set up as courses have them. With --yarn, WITH_S3=yes adds S3, as a moto server, and
# HIDE_FROM_WORKERS=FOLDER:FOLDER gives two node managers that cannot see those folders.
# HEARTBEAT_MS=100, in place of Hadoop's 1000, saves each small job about ten seconds of waiting.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
[ $# -gt 0 ] || { sed -n '2,7s/^# //p' "$0" >&2; exit 2; }

HADOOP_HOME=$(bash "$here/install.sh" "${HADOOP_VERSION:-}")
export HADOOP_HOME HADOOP_CONF_DIR="$HADOOP_HOME/etc/hadoop" PATH="$HADOOP_HOME/bin:$PATH"
[ "$1" = --yarn ] || exec "$@"
shift
if [ -n "${WITH_S3:-}" ]; then
  HADOOP_CLASSPATH="$(bash "$here/install-s3.sh")/*"
  export HADOOP_CLASSPATH AWS_EC2_METADATA_DISABLED=true
fi

# YARN runs whatever it is sent and cannot keep every port on loopback, so it gets a network of its own.
isolate=(unshare --net)
[ "$(id -u)" = 0 ] || isolate+=(--map-root-user)
exec "${isolate[@]}" bash "$here/cluster.sh" "$@"
