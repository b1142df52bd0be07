#include "tuner/bench/session.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "reports/bottleneck.hpp"

namespace warptune::tuner {
namespace {

/// Benchmarks take turns in batches whose inputs fit into this share of the host's memory, and
/// whose files are few enough to hold open.
constexpr double memory_share = 0.25;
constexpr size_t most_in_batch = 32;

struct Entrant {
  size_t side;
  std::unique_ptr<Specimen> specimen;
  BenchmarkKey key;
  bool failed = false;
};

class Session {
 public:
  Session(size_t sides, Bench& bench, const SessionOptions& options)
      : runs(sides),
        bench_(bench),
        options_(options),
        name_(hash_hex(fmt::format("{} {} {}", host_name(), getpid(),
                                   std::chrono::system_clock::now().time_since_epoch().count()))) {}

  /// Returns the bytes that it holds.
  double enter(const Benchmark& benchmark, size_t side) {
    try {
      auto specimen = std::make_unique<Specimen>(benchmark, bench_, options_.strict);
      return batch_.emplace_back(Entrant{side, std::move(specimen)}).specimen->subject().bytes;
    } catch (const InputError& error) {
      if (options_.strict) throw;
      record(side, 0, [&] {
        return BenchmarkResult{
            key_of(benchmark, bench_), {}, error.what(), {{"config", to_text(benchmark.config)}}};
      });
    } catch (const TooLarge& error) {
      bench_.notify(fmt::format("{} is left out: {}", benchmark.workload, error.what()));
    }
    return 0;
  }

  bool full() const { return batch_.size() >= most_in_batch; }

  void run_batch(size_t suite_size) {
    size_t done = 0;
    std::optional<std::set<BenchmarkKey>> open;
    for (size_t goal = options_.processes; done < goal;) {
      for (; done < goal; ++done) take_turn(done, open);
      if (runs.size() == 1) break;
      open = undecided(suite_size);
      if (!open->empty()) goal = std::min(2 * goal, options_.most_processes);
    }
    add_counters();
    batch_.clear();
  }

  std::vector<GoogleRuns> runs;

 private:
  const BenchmarkResult& record(size_t side, size_t process,
                                const std::function<BenchmarkResult()>& measure) {
    return runs[side].run([&] {
      BenchmarkResult result = measure();
      result.session = name_;
      result.process = static_cast<int64_t>(process);
      return result;
    });
  }

  /// The sides go first in turn, so that a steady drift of the machine hits both alike.
  void take_turn(size_t process, const std::optional<std::set<BenchmarkKey>>& open) {
    for (size_t step = 0; step < runs.size(); ++step) {
      bench_.restart();
      for (Entrant& entrant : batch_) {
        if (entrant.side != (process + step) % runs.size() || entrant.failed ||
            (open && !open->contains(entrant.key)))
          continue;
        const BenchmarkResult& result =
            record(entrant.side, process, [&] { return entrant.specimen->measure(); });
        entrant.key = result.key;
        entrant.failed = !result.error.empty();
      }
    }
  }

  std::set<BenchmarkKey> undecided(size_t suite_size) const {
    std::set<BenchmarkKey> keys;
    std::map<BenchmarkKey, std::string> base_code;
    for (const BenchmarkResult& result : runs[0].results) base_code[result.key] = result.code();
    std::vector<BenchmarkResult> next = runs[1].results;
    std::erase_if(next,
                  [&](const BenchmarkResult& result) { return !base_code.contains(result.key); });
    if (next.empty()) return keys;
    for (const reports::Comparison& one :
         reports::compare(runs[0].results, next,
                          {.least_effect = options_.least_effect, .suite_size = suite_size})) {
      if (one.verdict == reports::Outcome::inconclusive) keys.insert(one.key);
    }
    for (const BenchmarkResult& result : next) {
      if (!result.code().empty() && result.code() == base_code.at(result.key))
        keys.erase(result.key);
    }
    return keys;
  }

  void add_counters() {
    for (const Entrant& entrant : batch_) {
      if (entrant.failed || refused_ || entrant.specimen->device().language != Language::cuda)
        continue;
      const Counted counted = entrant.specimen->profile({});
      if (!counted.problem.empty())
        bench_.notify(fmt::format("{} has no counters: {}", entrant.key.name, counted.problem));
      refused_ = contains(counted.problem, "cupti");
      for (BenchmarkResult& result : runs[entrant.side].results) {
        if (result.key == entrant.key) result.facts.merge(reports::counter_facts(counted.counters));
      }
    }
  }

  Bench& bench_;
  const SessionOptions& options_;
  std::string name_;
  std::vector<Entrant> batch_;
  /// A call of CUPTI has failed, as it would again.
  bool refused_ = false;
};

}  // namespace

std::vector<GoogleRuns> run_session(const std::vector<Benchmark>& suite,
                                    const std::vector<std::string>& roots, Bench& bench,
                                    const SessionOptions& options) {
  Session session(roots.size(), bench, options);
  double bytes = 0;
  for (size_t i = 0; i < suite.size(); ++i) {
    for (size_t side = 0; side < roots.size(); ++side) {
      Benchmark benchmark = suite[i];
      benchmark.origin = benchmark.origin.in_folder(roots[side]);
      if (side + 1 == roots.size() || !benchmark.origin.is_file() ||
          std::filesystem::exists(benchmark.origin.target))
        bytes += session.enter(benchmark, side);
    }
    if (i + 1 < suite.size() && !session.full() && bytes < memory_share * host_memory_bytes())
      continue;
    session.run_batch(suite.size());
    bench.notify(fmt::format("measured {} of {} benchmarks", i + 1, suite.size()));
    bytes = 0;
  }
  return std::move(session.runs);
}

}  // namespace warptune::tuner
