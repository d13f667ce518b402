#!/usr/bin/env bash
if grep -q $'\r' "$0"; then echo "invindex: run_streaming.sh has Windows line ends (CRLF): convert it with dos2unix" >&2; exit 2; fi # This comment hides this line's own \r from bash.
# Usage: bash run_streaming.sh [--as-written] INPUT OUTPUT
#
# Builds the inverted index of the files in INPUT, as OUTPUT/part-00000. The job in this file runs on
# Hadoop if there is one, and else through a sort pipe. If the invindex folder is beside this script,
# its program does the same work more quickly, and has options (see --help). To run the job in this
# file anyway, give --as-written. If you edit the job, that program notices, and runs your job.
set -euo pipefail # Stop if a command fails, also inside a pipe, or if a variable is not set.

# ---- 1. The job on Hadoop ----
run_on_hadoop() {
  # Each task is a Java program that starts our script. These options are for that Java. By default
  # it reserves 1 GB for its classes, and a small cluster kills a task that reserves so much.
  local java_options="-XX:CompressedClassSpaceSize=64m"
  java_options+=" -XX:+IgnoreUnrecognizedVMOptions" # An old Java does not know the first option.
  java_options+=" -Djava.net.preferIPv4Stack=true"  # This is Hadoop's usual option: use IPv4.
  java_options+=" -Dfile.encoding=UTF-8"            # With LC_ALL, this keeps the é in café.txt.
  # The first -D reads sub-folders too. The second is so large that no file is cut into splits, so
  # each goes whole to one mapper. The others give our options and our locale to the tasks.
  hadoop jar "$jar" \
    -D mapreduce.input.fileinputformat.input.dir.recursive=true \
    -D mapreduce.input.fileinputformat.split.minsize=9223372036854775807 \
    -D "mapreduce.admin.map.child.java.opts=$java_options" \
    -D "mapreduce.admin.reduce.child.java.opts=$java_options" \
    -D "mapreduce.map.env.LC_ALL=$LC_ALL" \
    -files mapper.py,combiner.py,reducer.py,stopwords.txt \
    -input "$input" \
    -output "$unfinished" \
    -mapper mapper.py \
    -combiner combiner.py \
    -reducer reducer.py \
    -numReduceTasks 1
}

# Hadoop cannot send a file from a path with a space. It cannot start a script that has no #! line,
# or the line ends or first three bytes that Windows may write. So the job runs on corrected copies.
copy_scripts() {
  local script
  cp "$here/stopwords.txt" .
  for script in mapper.py combiner.py reducer.py; do
    tr -d '\r' <"$here/$script" | sed $'1s/^\xef\xbb\xbf//' >corrected
    if [ "$(head -c 2 corrected)" != '#!' ]; then
      echo '#!/usr/bin/env python3' >"$script"
    fi
    cat corrected >>"$script"
    chmod +x "$script"
  done
}

build_on_hadoop() {
  jar=$(find_jar)
  # If Hadoop can see our temporary folder, it uses the local disk, not HDFS. Give it full paths.
  if hadoop fs -test -e "$work"; then
    input=$(absolute "$input")
    output=$(absolute "$output")
  fi
  if hadoop fs -test -e "$output"; then
    fail "OUTPUT $output exists: choose another, or delete it"
  fi
  listing=$(hadoop fs -ls -R "$input") || fail "cannot list $input: has it been put on Hadoop?"
  # Hadoop does not say which files it skips. This finds a . or _ after the last / of a line.
  if skipped=$(echo "$listing" | grep '/[._][^/]*$'); then
    printf 'Skipped, as their names start with . or _:\n%s\n' "$skipped" >&2
  fi

  unfinished=$output.unfinished-$RANDOM$RANDOM # It becomes OUTPUT only if the job succeeds.
  trap 'hadoop fs -rm -r -f -skipTrash "$unfinished" >/dev/null; rm -rf "$work"' EXIT # See main.
  run_on_hadoop
  hadoop fs -mv "$unfinished" "$output"
}

find_jar() {
  local home folder path
  if [ -n "${HADOOP_STREAMING_JAR:-}" ]; then # ${X:-y} gives X, or y if X is empty or not set.
    path=$(absolute "$HADOOP_STREAMING_JAR")
    [ -f "$path" ] || fail "HADOOP_STREAMING_JAR names $path, which is not a file"
    echo "$path"
    return
  fi
  home=${HADOOP_HOME:-$(real_folder "$(command -v hadoop)")/..}
  # Apache, Homebrew, EMR, Dataproc, Cloudera and Hortonworks keep it in these folders.
  for folder in "$home/share/hadoop/tools/lib" "$home/libexec/share/hadoop/tools/lib" "$home" \
    /usr/lib/hadoop /usr/lib/hadoop-mapreduce /opt/cloudera/parcels/CDH/lib/hadoop-mapreduce \
    /usr/hdp/current/hadoop-mapreduce-client; do
    for path in "$folder"/hadoop-streaming*.jar; do
      if [[ -f $path && $path != *-sources.jar ]]; then # That jar has only the source code.
        echo "$path"
        return
      fi
    done
  done
  fail "there is no hadoop-streaming jar in $home: set HADOOP_STREAMING_JAR to its path"
}

# ---- 2. The same job without Hadoop ----
run_locally() {
  map_all "$input" | LC_ALL=C sort | python3 reducer.py
}

# Starts a mapper for each file at or below a path, as Hadoop does.
map_all() {
  local path
  if [ -f "$1" ]; then
    map_file "$1"
  elif [ -d "$1" ]; then
    for path in "$1"/*; do
      case ${path##*/} in # This is what follows the last /.
        .* | _*) echo "Skipped, as its name starts with . or _: $path" >&2 ;;
        *) map_all "$path" ;;
      esac
    done
  else
    fail "$1 is neither a file nor a folder"
  fi
}

map_file() {
  export mapreduce_map_input_file=file:$1 # Set the two variables as Hadoop would.
  export mapreduce_input_fileinputformat_inputdir=file:${input//,/\\,} # Replace each , with \,
  # 2> >(...) sends the mapper's messages to grep, which hides those that are meant for Hadoop.
  unpack "$1" | python3 mapper.py 2> >(grep -v '^reporter:' >&2) | LC_ALL=C sort | python3 combiner.py
}

unpack() {
  case $1 in
    *.gz) gzip -dc "$1" ;;
    *.bz2) bzip2 -dc "$1" ;;
    *) cat "$1" ;;
  esac
}

build_locally() {
  if [[ $input == *://* || $output == *://* ]]; then
    fail "a URI needs Hadoop, and there is no hadoop command on the PATH or in HADOOP_HOME/bin"
  fi
  echo "There is no hadoop command, so the job runs through a sort pipe" >&2
  input=$(absolute "$input")
  output=$(absolute "$output")
  if [ -e "$output" ] || [ -L "$output" ]; then
    fail "OUTPUT $output exists: choose another, or delete it"
  fi
  shopt -s dotglob nullglob # Now * matches hidden names too, and gives nothing in an empty folder.
  run_locally >part-00000

  unfinished=$output.unfinished-$RANDOM$RANDOM
  trap 'rm -rf "$unfinished" "$work"' EXIT # See main.
  mkdir -p "$unfinished"
  mv part-00000 "$unfinished"
  touch "$unfinished/_SUCCESS" # Hadoop marks a finished output in the same way.
  mv "$unfinished" "$output"
}

# ---- 3. Helpers, and main ----
fail() {
  echo "invindex: $1" >&2
  exit 1
}

absolute() {
  case $1 in
    /* | *://*) echo "$1" ;;
    *) echo "$start/$1" ;;
  esac
}

# Prints the folder that really holds a file, which may be a link. -I ignores the user's modules.
real_folder() {
  python3 -I -c 'import os, sys; print(os.path.dirname(os.path.realpath(sys.argv[1])))' "$1"
}

# Starts __main__.py of the invindex folder, if there is one. After `pip install`, this script is in
# that folder too. --script tells the program who has started it. -X utf8 allows any file name.
hand_over() {
  for program in "$here/invindex/__main__.py" "$here/__main__.py"; do
    if [ -f "$program" ]; then
      exec python3 -X utf8 "$program" --script run_streaming.sh "$0" "$@" # exec never returns.
    fi
  done
}

main() {
  command -v python3 >/dev/null || fail "python3 is not on the PATH; it needs Python 3.8 or later"
  start=$PWD
  here=$(absolute "$(dirname "$0")")
  if [ -L "$0" ]; then
    here=$(real_folder "$0")
  fi
  if [ "${1:-}" = --as-written ]; then
    shift
  else
    hand_over "$@"
  fi
  if [[ $# != 2 || $1 != [!-]* || $2 != [!-]* ]]; then # [!-]* is a word that does not start with -.
    fail "give only INPUT and OUTPUT: options need the invindex folder, and no --as-written"
  fi
  input=$1
  output=${2%/} # Remove a / at the end.
  if [ -n "${HADOOP_HOME:-}" ]; then
    HADOOP_HOME=$(absolute "$HADOOP_HOME")
    PATH=$HADOOP_HOME/bin:$PATH
  fi
  # Unless the locale is UTF-8, Java skips or renames a file such as café.txt.
  if [[ $(locale -a) =~ C\.(UTF-8|utf8) ]]; then
    export LC_ALL=C.UTF-8
  else
    export LC_ALL=en_US.UTF-8
  fi
  work=$(mktemp -d /tmp/invindex-XXXXXXXX)
  trap 'rm -rf "$work"' EXIT # This runs when the script ends. A later trap replaces it.
  cd "$work"
  copy_scripts
  if command -v hadoop >/dev/null; then
    build_on_hadoop
  else
    build_locally
  fi
  echo "The index is in $output" >&2
}

main "$@"
