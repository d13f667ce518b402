#!/usr/bin/env bash
if grep -q $'\r' "$0"; then echo "invindex: run_streaming.sh has Windows line ends (CRLF): convert it with dos2unix" >&2; exit 2; fi # this comment swallows the CR
# Usage: bash run_streaming.sh [OPTIONS] INPUT... OUTPUT      (--help lists the options)
#
# invindex/launch/ checks the options and batches the input. With Hadoop it then calls back into
# submit(), below, for each pass. Without, it runs the same three scripts around `sort`.
set -euo pipefail

# Runs the streaming job that the JOB_ variables describe. The arguments are further generic
# options; they come after ours, so a user's -D wins.
submit() {
  local settings=(
    -D mapreduce.job.name=invindex
    -D mapreduce.input.fileinputformat.input.dir.recursive=true
    # Whatever the cluster's defaults, drop no line, ignore no failure, write text and _SUCCESS.
    -D mapreduce.input.linerecordreader.line.maxlength=2147483647
    -D stream.non.zero.exit.is.failure=true
    -D mapreduce.output.fileoutputformat.compress=false
    -D mapreduce.fileoutputcommitter.marksuccessfuljobs=true
    # A reducer that starts early only keeps a container from the maps.
    -D mapreduce.job.reduce.slowstart.completedmaps=1
    # The client otherwise sleeps for seconds between looks at the job.
    -D mapreduce.client.progressmonitor.pollinterval=100
    -D mapreduce.client.completion.pollinterval=100
  )
  local wiring=(
    -input "$JOB_INPUT"
    -output "$JOB_OUTPUT"
    -mapper "$JOB_MAPPER"
    -reducer "$JOB_REDUCER"
    -numReduceTasks "$JOB_REDUCERS"
    # Hadoop copies the list of inputs into each task's environment, which has a size limit.
    -cmdenv mapreduce_input_fileinputformat_inputdir=- -cmdenv mapred_input_dir=-
  )
  if [ "$JOB_FORMAT" = lines ]; then
    # Hadoop would add a tab to a line that has none, and cannot run a combiner in this mode.
    settings+=(-D stream.reduce.output=keyonlytext)
  elif [ -n "$JOB_COMBINER" ]; then
    wiring+=(-combiner "$JOB_COMBINER")
  fi
  if [ -n "$JOB_ROUTED" ]; then
    # A record's first field chooses its reducer, and its second is sorted on.
    settings+=(-D stream.num.map.output.key.fields=2 -D "mapreduce.partition.keypartitioner.options=-k1,1")
    wiring+=(-partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner)
  fi
  if [ "$JOB_FORMAT" = sequencefile ]; then
    wiring+=(-outputformat org.apache.hadoop.mapred.SequenceFileOutputFormat)
  fi
  if [ -n "$JOB_COMPRESS" ]; then
    settings+=(
      -D mapreduce.output.fileoutputformat.compress=true
      -D mapreduce.output.fileoutputformat.compress.type=BLOCK
      -D "mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.$JOB_COMPRESS"
    )
  fi

  local command=("$JOB_HADOOP" jar "$JOB_JAR" "${settings[@]}" "$@" -files "$JOB_FILES" "${wiring[@]}")
  if [ -n "$JOB_DRY_RUN" ]; then
    printf '%s\0' "${command[@]}"
  else
    exec "${command[@]}"
  fi
}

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

if [ "${1:-}" = --submit ] && [ -n "${JOB_JAR:-}" ]; then
  shift
  submit "$@"
elif command -v python3 >/dev/null; then
  package=$(own_folder)
  [ -f "$package/__main__.py" ] || package=$package/invindex # pip puts this script inside it
  exec python3 -X utf8 "$package/__main__.py" "$@"
else
  echo "invindex: python3 is not on the PATH; it needs Python 3.8 or later (on Windows, in WSL)" >&2
  exit 2
fi
