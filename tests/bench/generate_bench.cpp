// How long a further variant of an analysed workload takes to generate, over random configs.
//
// Usage: warptune-bench-generate [benchmark options] [-I FOLDER] [TARGET...]

#include <benchmark/benchmark.h>

#include <iostream>

#include "core/process.hpp"
#include "core/random.hpp"
#include "core/text.hpp"
#include "kernels/nest/builtins.hpp"
#include "kernels/workload.hpp"

namespace {

using namespace warptune;

void generate(benchmark::State& state, const std::string& target,
              const kernels::NestOptions& options) {
  const auto workload = kernels::open_workload(target, options, [](const std::string&) {});
  const Problem problem = workload->resolve({}, kernels::Need::sizes);
  const Space space(workload->space(problem, {}));
  Random random(1);
  double slowest_ms = 0;
  while (state.KeepRunning()) {
    const Config config = space.sample(random);
    const auto start = Clock::now();
    benchmark::DoNotOptimize(workload->generate(problem, config, Language::cuda));
    const double ms = ms_since(start);
    state.SetIterationTime(ms / 1000);
    slowest_ms = std::max(slowest_ms, ms);
  }
  state.counters["slowest_ms"] = slowest_ms;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    benchmark::Initialize(&argc, argv);
    kernels::NestOptions options;
    std::vector<std::string> targets;
    for (int i = 1; i < argc; ++i) {
      const bool folder = argv[i] == std::string("-I") && i + 1 < argc;
      if (folder) ++i;
      (folder ? options.include_folders : targets).emplace_back(argv[i]);
    }
    if (targets.empty()) {
      targets = map_to_vector(kernels::builtins(), std::mem_fn(&kernels::Builtin::name));
      append(targets, {"sort:u32", "sort:u64"});
    }
    for (const std::string& target : targets) {
      benchmark::RegisterBenchmark(std::filesystem::path(target).stem().c_str(), generate, target,
                                   options)
          ->UseManualTime()
          ->Iterations(200)
          ->Unit(benchmark::kMillisecond);
    }
    benchmark::RunSpecifiedBenchmarks();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
