#!/usr/bin/env bash
# The parts of scripts/gpu-check that time our code beside others'.
# shellcheck disable=SC2154  # scripts/gpu-check sets the options.

nest_bench=("$bench/nest_bench" "$bin" "$device")
nvcc_options=(-O3 -std=c++17 "-arch=$(amount native sm_90)")

# search TARGET OPTION...
search() {
  ((search == 0)) || job "tune $*" step "tune $*" "$bin/warptune" tune "$@" --device "$device" \
    --jobs "$((2 * cores_each))" --time "${search}s"
}

# build_sort_bench TYPES KEY PAIRS
build_sort_bench() {
  local who emit tuned=$((search > 0))
  for who in untuned $( ((tuned == 0)) || echo tuned); do
    emit=("$bin/warptune" emit -o "$work")
    [[ $who == untuned ]] || emit+=(--best)
    step "emit $who arrays" "${emit[@]}" "sort:$1" --name "${who}_array"
    step "emit $who rows" "${emit[@]}" "segsort:$1" --case segments=equal --name "${who}_rows"
    step "emit $who segments" "${emit[@]}" "segsort:$1" --case segments=skewed --name "${who}_ragged"
  done
  # nvcc splits a linker argument at its spaces, which these paths may have, so it gets none.
  cd "$work" || return
  [[ ! -d $root/bin ]] || cp "$root"/lib/libbenchmark* .
  # shellcheck disable=SC2016  # For the inner shell.
  step "compile" bash -c 'printf "%s\0" "$0"/sort_{bench,rivals}.cu *tuned_*.cu |
    xargs -0 -n 1 -P "$(nproc)" nvcc -c "$@"' "$bench" "${nvcc_options[@]}" "-DKEY=$2" \
    "-DPAIRS=$3" "-DTUNED=$tuned" -Xcompiler -fopenmp -I "$bench"
  step "build" nvcc "${nvcc_options[@]}" ./*.o -o bench -L . -lbenchmark -lgomp
}

# beside_cub TYPES KEY PAIRS. Most lengths that are timed are not among those that are tuned.
beside_cub() {
  needs cuda nvcc || return
  local size
  at_once $(($(nproc) / cores_each))
  for size in $(amount "10000 40000 120000 400000 1500000 8000000" 3000); do
    search "sort:$1" --size "n=$size"
  done
  for size in $(amount "32 128 512 1024 2048 4096" 32); do
    search "segsort:$1" --size "rows=$(($(amount 8000000 320) / size)),n=$size"
  done
  search "segsort:$1" --size "rows=$(amount 40000 9),n=100" --case segments=skewed
  at_once 1
  job build build_sort_bench "$@"
  job time figure "time" env "LD_LIBRARY_PATH=$work:${LD_LIBRARY_PATH:-}" "${nest_bench[@]}" \
    on_device "$work/bench" "$(amount full quick)" "--benchmark_out=$out/$part.json"
}

part_cub() { beside_cub u32 uint32_t 0; }
part_cub_pairs() { beside_cub u32,u32 uint32_t 1; }
part_cub_64() { beside_cub u64 uint64_t 0; }

# each_ceiling FUNCTION: calls it with a target, its sizes, and a share of what ceilings.cu times.
# Against a copy of the matrix, matvec moves half as much, and the two sweeps of jacobi2d twice.
each_ceiling() {
  local n real
  n=$(amount 8192 40)
  for real in $(amount "float double" ""); do "$1" "$work/product_$real.scop" m=4096,n=4096,k=4096 1 "$real" 4096; done
  "$1" matvec "m=$n,n=$n" 0.5 copy $((n * n))
  "$1" transpose "m=$n,n=$n" 1 copy $((n * n))
  "$1" jacobi2d "n=$n,steps=1" 2 copy $((n * n))
  "$1" conv2d "m=$n,n=$n" 1 copy $((n * n))
}

tune_for_ceiling() {
  job "tune ${1##*/}" step "tune ${1##*/}" "${nest_bench[@]}" tune "$1" "$2" "$search" \
    "$work/${1##*/}.json"
}

compare_with_ceiling() {
  job "${1##*/}" figure "${1##*/}" "${nest_bench[@]}" ceiling "$work/${1##*/}.json" "$3" \
    "$work/ceilings" "${@:4}"
}

part_ceilings() {
  needs cuda nvcc || return
  ! $quick || lacks "--quick leaves the matrix products out"
  local real
  for real in float double; do
    cp "$bench/product_$real.scop" "$work" 2>/dev/null ||
      "$bin/warptune" extract "$bench/product.c" "-DREAL=$real" -o "$work/product_$real.scop"
  done
  in_parallel
  job build step "build" nvcc "${nvcc_options[@]}" "$bench/ceilings.cu" -o "$work/ceilings" -lcublas
  each_ceiling tune_for_ceiling
  at_once 1
  each_ceiling compare_with_ceiling
}

# time_program NAME WHO EXECUTABLE
time_program() {
  [[ -x $3 ]] || { unmeasured "$2 has no $1" && return; }
  # shellcheck disable=SC2016  # For the inner shell.
  step "time $1 of $2" bash -c 'ms=$("${@:2}") && echo "$1 $ms" | tee "$0"' \
    "$work/$1.$2.time" "$1 $2" "${nest_bench[@]}" time "$work/span.so" "$3"
}

part_peers() {
  needs cuda nvcc || return
  [[ -d $nest_folder ]] || { lacks "needs --programs FOLDER" && return; }
  local file files=() name names=() peer sides=(untuned)
  for file in "$nest_folder"/*.c "$nest_folder"/*.scop; do [[ ! -f $file ]] || files+=("$file"); done
  ((search == 0)) || sides+=(tuned)
  at_once "$(nproc)"
  job span step "build the timer" nvcc -O2 -cudart shared -shared -Xcompiler -fPIC \
    "$bench/span.cpp" -o "$work/span.so"
  for file in "${files[@]}"; do
    name=$(basename "${file%.*}") names+=("$name")
    job "build $name" step "build $name" "${nest_bench[@]}" programs "$file" "$search" \
      "$work/$name" "${nvcc_options[@]}"
  done
  # The timer lets one program at a time use the GPU, while the others prepare their inputs.
  at_once "$(nproc)"
  for name in "${names[@]}"; do
    for peer in "${sides[@]}"; do
      job "$name $peer" time_program "$name" "$peer" "$work/$name/$peer/program"
    done
    for peer in "${peers[@]}"; do
      job "$name ${peer%%=*}" time_program "$name" "${peer%%=*}" "${peer#*=}/$name"
    done
  done
  at_once 1
  # shellcheck disable=SC2016  # For the inner shell.
  job table figure "table" bash -c 'cat "$0"/*.time >"$1" && "${@:2}" table "$1"' "$work" \
    "$out/peers.txt" "${nest_bench[@]}"
}

part_race() {
  if [[ $device == vulkan* ]] || ! "$python" -c 'import kernel_tuner' 2>/dev/null; then
    lacks "needs --python with Kernel Tuner, and CUDA or OpenCL"
    return
  fi
  job race figure "beside Kernel Tuner" "$python" "$bench/beside_kernel_tuner.py" \
    --warptune "$bin/warptune" race --device "${device%%:*}" \
    --side "$([[ $device == cuda* ]] && amount 2048 64 || echo 512)" \
    --seeds "$(amount 3 1)" --seconds "$(amount 25 2)"
}
