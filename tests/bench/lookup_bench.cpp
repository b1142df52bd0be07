// The cost of a repeated look-up through the library, and how often it allocates.
//   warptune-bench-lookup DATABASE WORKLOAD DEVICE [SIZE=VALUE...]

#include <benchmark/benchmark.h>

#include <cstdlib>
#include <iostream>

#include "core/text.hpp"
#include "core/value.hpp"
#include "warptune/warptune.h"

namespace {

thread_local int64_t allocations = 0;

}  // namespace

// The library's own `new` resolves to this one too.
[[gnu::noinline]] void* operator new(size_t bytes) {
  ++allocations;
  void* memory = malloc(bytes);
  return memory != nullptr ? memory : throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept { free(memory); }

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc < 4) throw std::runtime_error("usage: DATABASE WORKLOAD DEVICE [SIZE=VALUE...]");
  const auto given =
      warptune::parse_assignments(warptune::join({argv + 4, argv + argc}, ","), "sizes");
  std::vector<warptune_size> sizes;
  for (const auto& [name, value] : given) sizes.push_back({name.c_str(), std::stoll(value)});
  warptune_results* results = warptune_open(argv[1]);
  const auto find = [&] {
    return warptune_find(results, argv[2], argv[3], nullptr, sizes.data(), sizes.size());
  };
  if (results == nullptr || find() == nullptr) throw std::runtime_error(warptune_error());
  benchmark::RegisterBenchmark("repeated", [&](benchmark::State& state) {
    int64_t made = 0;
    while (state.KeepRunning()) {
      const int64_t before = allocations;
      benchmark::DoNotOptimize(find());
      made += allocations - before;
    }
    state.counters["allocations"] = static_cast<double>(made);
  })->ThreadRange(1, 2);
  benchmark::RunSpecifiedBenchmarks();
  warptune_close(results);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
