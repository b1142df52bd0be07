#!/usr/bin/env bash
# The parts of scripts/gpu-check that ask whether generated kernels are right.
# shellcheck disable=SC2154  # scripts/gpu-check sets the options.

# check TARGET VARIANTS OPTION...
check() {
  local name
  name="$(basename "$1") ${*:3}"
  job "$name" step "$name" "$bin/warptune" check "$1" --device "$device" --jobs "$cores_each" \
    --variants "${@:2}"
}

part_faults() { job faults step "a fault and a hang" "$bin/warptune-selfcheck" faults "$device"; }

part_nests() {
  local variants
  variants=$(amount 50 1)
  in_parallel
  check gemm "$variants" --size m=203,n=131,k=77
  check jacobi2d "$variants" --size n=203,steps=3
  check transpose "$variants" --size m=203,n=331
  check matvec "$variants" --size m=1031,n=203
  check conv2d "$variants" --size m=131,n=203
}

part_sorts() {
  local sort length segments
  in_parallel
  for sort in $(amount "u32 f32,index f64,u64" u32); do
    for length in $(amount "1 1023 100003 3000017" 5003); do
      check "sort:$sort" "$(amount 12 1)" --size "n=$length" --seed "$length"
    done
    for segments in equal ragged skewed; do
      check "segsort:$sort" "$(amount 6 1)" --size "rows=$(amount 5003 9),n=131" \
        --case "segments=$segments,order=descending"
    done
  done
}

part_programs() {
  local program
  in_parallel
  for program in "${programs[@]:0:$(amount 1000 1)}"; do check "$program" "$(amount 8 1)"; done
}

emit_and_compare() {
  local target=${device%%:*} compile=(cc -lOpenCL -lm)
  [[ $target != cuda ]] || compile=(nvcc "-arch=$(amount native sm_90)")
  step "tune heat" "$bin/warptune" tune "$example" --device "$device" --evals "$(amount 30 1)"
  step "emit heat" "$bin/warptune" emit "$example" --best --target "$target" -o "$work/heat"
  step "build it" "${compile[0]}" "$work"/heat/*.c* -o "$work/emitted" "${compile[@]:1}"
  step "build the original" cc "$root/examples/heat.c" -o "$work/original"
  # shellcheck disable=SC2016  # For the inner shell.
  step "compare them" bash -c 'diff <(WARPTUNE_VERBOSE=1 "$0" 2>&1) <("$1")' \
    "$work/emitted" "$work/original"
}

part_emit() {
  [[ $device != cuda* ]] || needs nvcc || return
  job heat emit_and_compare
}

# sanitized TOOL FINDINGS NAME COMMAND...: FINDINGS is `none` or `some`. A worker is killed when it
# is done, so only the tool's logs can tell. Each job has locks of its own, as nothing is timed.
sanitized() {
  local logs=$work/${job##*/}
  rm -rf "$logs" && mkdir "$logs"
  step "$1 runs $3" env "WARPTUNE_LOCKS=$logs" compute-sanitizer --tool "$1" \
    --target-processes all --log-file "$logs/%p.log" "${@:4}"
  # shellcheck disable=SC2016  # For the inner shell.
  step "$1 finds $2 in $3" bash -c 'found=none
    ! grep -h -m 5 -E "^=+ +(Invalid|Error|Warning|Barrier error|Program hit)" "$0"/*.log || found=some
    [[ $found == "$1" ]]' "$logs" "$2"
}

part_sanitizer() {
  needs cuda compute-sanitizer || return
  local tool kind words kinds=(
    "gemm --size m=67,n=36,k=40 --config k0_stages=2"
    "matvec --size m=67,n=333 --config k0_lanes=64"
    "transpose --size m=67,n=133"
    "conv2d --size m=37,n=70"
    "jacobi2d --size n=39,steps=2 --config schedule=0,cooperative=0,graph=1,dependent_launch=1"
    "jacobi2d --size n=39,steps=2 --config schedule=0,cooperative=1"
    "jacobi2d --size n=70,steps=3 --config schedule=1"
    "sort:u32 --size n=20011 --config path=rank"
    "sort:f32,index --size n=20011 --config path=merge_path"
    "sort:f64,u32 --size n=9001 --config path=network"
    "sort:i64 --size n=9001 --config path=cluster"
    "segsort:f32,index --size rows=50,n=77 --case segments=skewed")
  in_parallel
  job "planted stray" sanitized memcheck some "a planted stray write" \
    "$bin/warptune-selfcheck" plant "$device" fault
  job "planted race" sanitized racecheck some "a planted race" \
    "$bin/warptune-selfcheck" plant "$device" no_barrier
  for tool in memcheck racecheck; do
    for kind in "${kinds[@]:0:$(amount 100 1)}"; do
      read -ra words <<<"$kind"
      job "$tool $kind" sanitized "$tool" none "$kind" "$bin/warptune" check "${words[@]}" \
        --device "$device" --variants "$(amount 3 1)" --jobs 1
    done
  done
}

part_own() {
  needs cuda || return
  local tune=("$bin/warptune" tune --device "$device" --evals "$(amount 4 1)")
  local layout=$root/examples/layout/layout.toml
  in_parallel
  job energy step energy "${tune[@]}" transpose --size "$(amount m=8192,n=8192 m=9,n=9)" \
    --objective pareto
  $quick && lacks "--quick leaves the examples out" && return
  needs nvcc || return
  job template step "a template" "${tune[@]}" "$layout"
  job ptx step "as PTX from nvcc" "${tune[@]}" "$layout" --compiler nvcc --code ptx
  job injection step injection "${tune[@]}" "$root/examples/cub/block_sums.toml"
}
