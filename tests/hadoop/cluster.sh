#!/usr/bin/env bash
# Starts HDFS and YARN, runs its arguments, then stops and deletes the cluster.
# with-hadoop.sh --yarn calls it inside a new network namespace.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
if [ -n "$(ip -o link show up)" ]; then
  echo "cluster.sh needs a new network namespace: use with-hadoop.sh --yarn" >&2
  exit 1
fi
ip link set lo up

state=$(mktemp -d)
daemons=()
stop() {
  [ ${#daemons[@]} -eq 0 ] || kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$state"
}
trap stop EXIT

export HADOOP_CONF_DIR="$state/conf" LANG=C.UTF-8
export JAVA_HOME=${JAVA_HOME:-$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")}
kind=modern java_options=--add-opens=java.base/java.lang=ALL-UNNAMED
if [ -f "$HADOOP_HOME/etc/hadoop/hadoop-env.sh" ]; then # an old release, on Java 8
  kind=course java_options=
fi
mkdir "$HADOOP_CONF_DIR"
for file in "$here"/conf/{common,"$kind"}/* ${WITH_S3:+"$here"/conf/s3/*}; do
  text=$(<"$file")
  text=${text//@STATE@/"$state"}
  text=${text//@HEARTBEAT@/"${HEARTBEAT_MS:-1000}"}
  printf '%s\n' "${text//@HOME@/"$HADOOP_HOME"}" >"$HADOOP_CONF_DIR/${file##*/}"
done

# Usage: start NAME COMMAND...
start() {
  HADOOP_OPTS="$java_options -Xmx1g -Dyarn.log.dir=$state/logs" \
    setsid "${@:2}" </dev/null >"$state/$1.log" 2>&1 &
  daemons+=($!)
}

# Starts node manager number $1 as on a machine of its own: with its own ports, with a disk that
# only it can see, and with empty folders in place of those that are to be hidden.
start_worker() {
  local disk="$state/worker$1" hidden
  IFS=: read -r -a hidden <<<"$HIDE_FROM_WORKERS"
  mkdir "$disk"
  # shellcheck disable=SC2016
  local hide='cd /; while [ "$1" != -- ]; do mount -t tmpfs none "$1"; shift; done; exec "${@:2}"'
  start "nodemanager$1" unshare --mount bash -ec "$hide" - "$disk" "${hidden[@]}" -- \
    yarn nodemanager \
    -D "yarn.nodemanager.local-dirs=$disk" \
    -D "yarn.nodemanager.localizer.address=127.0.0.1:81${1}0" \
    -D "yarn.nodemanager.webapp.address=127.0.0.1:81${1}2" \
    -D "mapreduce.shuffle.port=1357$1" \
    -D yarn.nodemanager.resource.memory-mb=3072
}

await() {
  for _ in $(seq 180); do
    grep -qs "$2" "$state/$1.log" && return
    sleep 1
  done
  tail -n 20 "$state/$1.log" >&2
  echo "The $1 did not start." >&2
  exit 1
}

echo "Starting HDFS and YARN" >&2
hdfs namenode -format -nonInteractive </dev/null >"$state/format.log" 2>&1
start namenode hdfs namenode
start datanode hdfs datanode
start resourcemanager yarn resourcemanager
if [ -n "${WITH_S3:-}" ]; then
  start s3 moto_server --host 127.0.0.1 --port 5000
  await s3 'Running on'
fi
if [ -n "${HIDE_FROM_WORKERS:-}" ]; then
  start_worker 1
  start_worker 2
  await nodemanager1 'Registered with ResourceManager'
  await nodemanager2 'Registered with ResourceManager'
else
  start nodemanager yarn nodemanager
  await nodemanager 'Registered with ResourceManager'
fi
await datanode 'Successfully sent block report'
if [ "$kind" = course ]; then
  # The daemons are one user's, and jobs are another's. Without Kerberos, a name is all that takes.
  hadoop fs -D fs.permissions.umask-mode=000 -mkdir -p /tmp/hadoop-yarn/staging/history/done_intermediate /user/student
  hadoop fs -chown student / /user/student
  hadoop fs -chmod 1777 /tmp/hadoop-yarn/staging/history/done_intermediate
  export HADOOP_USER_NAME=student
fi
"$@"
