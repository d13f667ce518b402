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
for file in "$here"/conf/{common,"$kind"}/*; do
  text=$(<"$file")
  text=${text//@STATE@/"$state"}
  printf '%s\n' "${text//@HOME@/"$HADOOP_HOME"}" >"$HADOOP_CONF_DIR/${file##*/}"
done

start() {
  HADOOP_OPTS="$java_options -Xmx1g -Dyarn.log.dir=$state/logs" \
    setsid "$1" "$2" </dev/null >"$state/$2.log" 2>&1 &
  daemons+=($!)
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
start hdfs namenode
start hdfs datanode
start yarn resourcemanager
start yarn nodemanager
await datanode 'Successfully sent block report'
await nodemanager 'Registered with ResourceManager'
if [ "$kind" = course ]; then
  # The daemons are one user's, and jobs are another's. Without Kerberos, a name is all that takes.
  hadoop fs -D fs.permissions.umask-mode=000 -mkdir -p /tmp/hadoop-yarn/staging/history/done_intermediate /user/student
  hadoop fs -chown student / /user/student
  hadoop fs -chmod 1777 /tmp/hadoop-yarn/staging/history/done_intermediate
  export HADOOP_USER_NAME=student
fi
"$@"
