#!/usr/bin/env bash
# Runs the parts of scripts/gpu-check as jobs. A job is some steps that are done together or not at
# all: its verdicts are kept in $out/jobs once it has finished, and a later round passes over it.
# shellcheck disable=SC2154  # scripts/gpu-check sets the options.

verdict_files=()
unfinished=()
# Each of several jobs at once compiles on this many cores.
cores_each=4

# amount FULL QUICK
amount() { if $quick; then echo "$2"; else echo "$1"; fi; }

seconds_left() { echo $((round_start + limit - SECONDS)); }

# at_once COUNT: waits for the running jobs, and lets that many of the following ones run together.
at_once() {
  wait
  width=$(($1 > 1 ? $1 : 1))
}

# For jobs that mostly compile, and time only through warptune, which locks the card while it does.
in_parallel() { at_once $((2 * $(nproc) / cores_each)); }

verdict() { printf '%-10s %-10s %s\n' "$1" "$part" "$2" >>"$job.open"; }
unmeasured() { verdict unmeasured "$1"; }

# step NAME COMMAND...: one verdict of a job. When the round ends first, the job is left for the next
# round, unless it has had most of this one.
step() {
  local name=$1 left
  left=$(seconds_left)
  shift
  echo "== $part: $name"
  if timeout --kill-after 5 "$((left > 0 ? left : 1))" "$@"; then
    verdict ok "$name"
  elif (($(seconds_left) <= 0 && SECONDS - job_start < 300)); then
    exit 1
  else
    verdict FAILED "$name" && return 1
  fi
}

# figure NAME COMMAND...: a step whose output the report repeats.
figure() {
  # shellcheck disable=SC2016  # For the inner shell.
  step "$1" bash -c 'set -o pipefail; "$@" | tee "$0"' "$job.figures" "${@:2}"
}

# job NAME FUNCTION ARGUMENT...
job() {
  local job=$out/jobs/$part.${1//[^[:alnum:]]/_}
  verdict_files+=("$job.verdicts")
  [[ ! -f $job.verdicts ]] || return 0
  while (($(jobs -pr | wc -l) >= width)); do wait -n; done
  (($(seconds_left) > 0)) || return 0
  local job_start=$SECONDS
  {
    : >"$job.open"
    ("${@:2}" || true) >"$job.log" 2>&1 && mv "$job.open" "$job.verdicts"
    tee -a "$out/$part.log" <"$job.log"
  } &
}

# needs WHAT...: `cuda` or programs. If one is missing, the part is reported as unmeasured.
needs() {
  local what
  for what; do
    if [[ $what == cuda ]]; then [[ $device == cuda* ]]; else command -v "$what" >/dev/null; fi ||
      { lacks "needs $what" && return 1; }
  done
}

# lacks REASON: is not remembered, so that a later round can do what this one cannot.
lacks() {
  local job=$out/jobs/$part.lacking
  : >"$job.open"
  unmeasured "$1"
  verdict_files+=("$job.open")
}

run_part() {
  local first=${#verdict_files[@]} file work=$out/work/$part
  mkdir -p "$work"
  at_once 1
  "part_$part"
  wait
  for file in "${verdict_files[@]:first}"; do
    [[ -f $file ]] || { unfinished+=("$part") && return; }
  done
  touch "$out/jobs/$part.finished"
}

report() {
  local file
  echo
  for file in "${verdict_files[@]}"; do
    [[ ! -f $file ]] || cat "$file"
  done | tee "$out/summary.txt"
  for file in "${verdict_files[@]}"; do
    [[ ! -f $file || ! -s ${file%.*}.figures ]] || { echo && cat "${file%.*}.figures"; }
  done | tee "$out/figures.txt"
  ((${#unfinished[@]} == 0)) || echo "Repeat the command to go on with: ${unfinished[*]}"
  ! grep -q ^FAILED "$out/summary.txt"
}
