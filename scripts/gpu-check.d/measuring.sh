#!/usr/bin/env bash
# The parts of scripts/gpu-check that ask whether times, counters and verdicts can be trusted, and
# the one that keeps recordings.
# shellcheck disable=SC2154  # scripts/gpu-check sets the options.

part_timer() {
  needs cuda || return
  job timer figure "against events" "$bin/warptune-selfcheck" timer "$device" "$(amount full quick)"
}

# beside_nsight NAME OURS THEIRS TOLERANCE JUDGED_FROM
beside_nsight() {
  step "$1" awk -v name="$1" -v ours="$2" -v theirs="$3" -v most="$4" -v from="$5" \
    -v figures="$job.figures" 'BEGIN {
    if (theirs + 0 <= 0 || ours + 0 <= 0) { print "a value is missing"; exit 1 }
    printf "%s: ours %g, Nsight Compute %g: %+.2f%%\n", name, ours, theirs,
           100 * (ours / theirs - 1) >>figures
    exit theirs >= from && (ours / theirs - 1) ^ 2 > most ^ 2 }'
}

# against_nsight NAME NCU_OPTION TARGET OPTION...: Nsight Compute watches the timed runs of a search,
# so that its runs and ours start from the same state of the cache.
against_nsight() {
  local log=$work/${job##*/}.json bytes=dram__bytes.sum
  local variant=("${@:3}" --device "$device" --db "$log.db")
  ours() { sed -n "s/^ *\"$1\": \([^,]*\),\?$/\1/p" "$log"; }
  # The median of the rows for one metric. Other lines of the log have no columns.
  theirs() {
    awk -F '","' -v name="$1" 'NF > 2 && $(NF - 2) == name { gsub(/[",]/, "", $NF); print $NF }' \
      "$log.csv" | sort -g | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'
  }
  rm -f "$log".* "$job.figures"
  # shellcheck disable=SC2016  # For the inner shell.
  step "profile $1" bash -c 'set -o pipefail; "$@" --json | tee "$0"' "$log" \
    "$bin/warptune" profile "${variant[@]}"
  if [[ -z $(ours "$bytes") ]] || ! command -v ncu >/dev/null; then
    unmeasured "$1: needs ncu, and the right to read counters"
    return
  fi
  step "ncu $1" ncu --target-processes all --clock-control none --cache-control none "$2" \
    --launch-skip 2 --launch-count 3 --metrics "gpu__time_duration.sum,$bytes" --csv \
    --print-units base --log-file "$log.csv" \
    "$bin/warptune" tune "${variant[@]}" --evals 1 --cold --timer events
  beside_nsight "nanoseconds $1" "$(ours time_ms | awk '{ print $1 * 1e6 }')" \
    "$(theirs gpu__time_duration.sum)" 0.02 50000
  beside_nsight "DRAM bytes $1" "$(ours "$bytes")" "$(theirs "$bytes")" 0.1 1000000000
}

part_counters() {
  needs cuda || return
  local size
  # The largest has 131,072 short blocks.
  for size in $(amount "m=256,n=256 m=4096,n=8192 m=8192,n=16384" m=9,n=9); do
    job "$size" against_nsight "$size" --kernel-name=wt_kernel0 transpose --size "$size" \
      --config k0_tile_x=32,k0_tile_y=32
  done
  $quick || job graph against_nsight "1,000 launches" --graph-profiling=graph jacobi2d \
    --size n=512,steps=500 --config schedule=0,cooperative=0,graph=1
}

# write_spin FOLDER ROUNDS EDIT: a kernel whose time follows ROUNDS. Its text differs with EDIT, so
# that the statistics must judge it.
write_spin() {
  local file=spin.cl head='kernel void spin(global float* x) { int i = get_global_id(0);'
  [[ $device != cuda* ]] ||
    file=spin.cu head='__global__ void spin(float* x) { int i = blockIdx.x * 64 + threadIdx.x;'
  mkdir -p "$1"
  echo "$head int edit$3; float v = x[i];
    for (int r = 0; r < $2; ++r) v = v * v * 0.5f + 0.25f;
    x[i] = v; }" >"$1/$file"
  printf '%s\n' "source = '$file'" 'parameters.threads = [64]' 'arguments.x.length = 1024' \
    "kernel = { name = 'spin', block = 'threads', threads = 1024 }" >"$1/spin.toml"
}

# gate RUN PERCENT: compares a kernel with one that has PERCENT more rounds.
gate() {
  local rounds=1000
  [[ $device != cuda* ]] || rounds=100000
  rounds=$(amount "$rounds" 100)
  write_spin "$work/old" "$rounds" 0
  write_spin "$work/new" $((rounds * (100 + $2) / 100)) "$1"
  local against=(env -C "$work/new" "$bin/warptune" bench spin.toml --against ../old
    --device "$device" --processes "$(amount 5 1)" --most-processes "$(amount 20 1)"
    --label "run-$$-$1")
  if (($2 == 0)); then
    step "unchanged $1" "${against[@]}"
  else
    # shellcheck disable=SC2016  # For the inner shell.
    step "$2% slower" bash -c '"$@" | tee /dev/stderr | grep -q "^1 slower"' - "${against[@]}"
  fi
}

part_gate() {
  [[ $device != vulkan* ]] || { lacks "needs CUDA or OpenCL" && return; }
  local run percent=15
  # A CPU is too noisy for 3%.
  [[ $device != cuda* ]] || percent=3
  if $quick; then lacks "--quick plants no slowdown"; else job slower gate 100 "$percent"; fi
  for ((run = 1; run <= $(amount 20 1); ++run)); do job "$run" gate "$run" 0; done
}

# record TARGET SIZES
record() {
  step "$1 $2" "$bin/warptune" tune "$1" --size "$2" --device "$device" --time "$(amount 40s 2s)"
  step "record $1" "$bin/warptune" export "$1" --size "$2" -o "$out/recordings/$1.csv.gz"
}

part_tune() {
  local target
  for target in $(amount "gemm:m=4096,n=4096,k=1024 jacobi2d:n=4096,steps=4 transpose:m=8192,n=8192
      matvec:m=8192,n=8192 conv2d:m=4096,n=4096" transpose:m=50,n=50); do
    job "$target" record "${target%:*}" "${target##*:}"
  done
}
