// Replays a folder of recordings, and prints the mean fraction of the optimum that a strategy
// reaches at each budget.

#include <atomic>
#include <iostream>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "core/error.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "db/recording.hpp"
#include "tuner/search/strategy.hpp"

namespace {

using namespace warptune;
using namespace warptune::tuner;

constexpr const char* usage = R"(Usage: warptune-bench-search FOLDER [NAME=VALUE...]

  strategy=model   or genetic, local, random, exhaustive
  seeds=10         and first_seed=1
  evals=200        the table has this, and each of 25, 50, 100, ... below it
  jobs=1           trials under way at once
  warm=0           trials that the same strategy has first made on each other GPU of the kernel
  mislead=0        with 1, their times are inverted
  only=            the recordings whose file names contain this
  threads=all
)";

struct Settings {
  Method method;
  size_t evals, jobs, warm;
  bool mislead;
};

struct Subject {
  explicit Subject(const std::string& path)
      : recording(db::read_recording(path)), space(recording.space()) {
    for (const db::RecordedTrial& trial : recording.trials) {
      times[fingerprint(trial.point)] = trial.status == Status::ok ? trial.time_ms : 0;
      if (trial.status == Status::ok) optimum = std::min(optimum, trial.time_ms);
    }
  }

  db::Recording recording;
  Space space;
  std::unordered_map<uint64_t, double> times;
  double optimum = HUGE_VAL;
};

struct Outcome {
  History history;
  std::vector<double> proposal_ms;
  /// Where a search with no budget would have stopped; zero if it would have gone on.
  size_t converged = 0;
};

/// As `tune` does it: the default config first and alone.
Outcome search(const Subject& subject, const Settings& settings, size_t evals, uint64_t seed,
               std::vector<Precedent> precedents) {
  const auto strategy =
      make_strategy(subject.space, {settings.method, seed, std::move(precedents)});
  Outcome outcome;
  History& history = outcome.history;
  size_t settled = 0;
  const auto settle = [&] {
    const Point point = history.all()[settled].point;
    history.settle(settled++, {point, false, subject.times.at(fingerprint(point))});
  };
  while (history.size() < evals) {
    const auto start = Clock::now();
    const auto point = history.size() == 0 ? subject.space.point_of(subject.space.default_config())
                                           : strategy->propose(history);
    if (!point) break;
    outcome.proposal_ms.push_back(ms_since(start));
    history.add({*point, true});
    if (settled == 0 || history.size() - settled >= settings.jobs) settle();
    if (outcome.converged == 0 && has_converged(history)) outcome.converged = history.size();
  }
  while (settled < history.size()) settle();
  return outcome;
}

Precedent precedent_for(const Subject& subject, const Subject& other, const History& history,
                        bool mislead) {
  Precedent precedent;
  for (const Observation& observation : history.all()) {
    if (const auto point = subject.space.point_of(other.space.config_at(observation.point)))
      precedent.push_back(
          {*point, false,
           mislead && observation.passed() ? 1 / observation.cost : observation.cost});
  }
  return precedent;
}

double fraction_at(const Subject& subject, const History& history, size_t budget) {
  double fraction = 0;
  for (size_t i = 0; i < std::min(budget, history.size()); ++i) {
    if (history.all()[i].passed())
      fraction = std::max(fraction, subject.optimum / history.all()[i].cost);
  }
  return fraction;
}

/// An outcome for each subject, with one seed.
std::vector<Outcome> search_all(const std::vector<Subject>& subjects, const Settings& settings,
                                uint64_t seed) {
  constexpr uint64_t other_seeds = 1000;
  const auto earlier = map_to_vector(subjects, [&](const Subject& s) {
    return search(s, settings, settings.warm, seed + other_seeds, {});
  });
  return map_to_vector(subjects, [&](const Subject& subject) {
    std::vector<Precedent> precedents;
    for (size_t i = 0; settings.warm > 0 && i < subjects.size(); ++i) {
      if (&subjects[i] != &subject && subjects[i].recording.workload == subject.recording.workload)
        precedents.push_back(
            precedent_for(subject, subjects[i], earlier[i].history, settings.mislead));
    }
    return search(subject, settings, settings.evals, seed, precedents);
  });
}

void print_table(const std::vector<Subject>& subjects,
                 const std::vector<std::vector<Outcome>>& by_seed, size_t evals) {
  std::vector<size_t> budgets;
  for (size_t budget = 25; budget < evals; budget *= 2) budgets.push_back(budget);
  budgets.push_back(evals);
  const auto print_row = [&](const std::string& label, const auto& wanted, const auto& figure) {
    fmt::print("{:34}", label);
    for (const size_t budget : budgets) {
      double sum = 0;
      double count = 0;
      for (const std::vector<Outcome>& outcomes : by_seed) {
        for (size_t i = 0; i < subjects.size(); ++i) {
          if (wanted(subjects[i])) sum += figure(subjects[i], outcomes[i], budget), ++count;
        }
      }
      fmt::print("{:8.3f}", sum / count);
    }
    fmt::print("\n");
  };
  const auto fraction = [](const Subject& s, const Outcome& o, size_t budget) {
    return fraction_at(s, o.history, budget);
  };
  const auto all = [](const Subject&) { return true; };
  print_row("Evaluations", all, [](const Subject&, const Outcome&, size_t budget) {
    return static_cast<double>(budget);
  });
  for (const Subject& subject : subjects)
    print_row(
        subject.recording.workload + " " + subject.recording.device,
        [&](const Subject& s) { return &s == &subject; }, fraction);
  print_row("Mean", all, fraction);
  print_row("ms a proposal, over the last fifth", all,
            [](const Subject&, const Outcome& o, size_t budget) {
              const size_t end = std::min(budget, o.proposal_ms.size());
              double sum = 0;
              for (size_t i = end * 4 / 5; i < end; ++i) sum += o.proposal_ms[i];
              const size_t count = end - end * 4 / 5;
              return sum / static_cast<double>(count);
            });
  const auto stop = [](const Outcome& o, size_t budget) {
    return o.converged == 0 ? budget : std::min(o.converged, budget);
  };
  print_row(
      "If it stops by itself: evaluations", all,
      [&](const Subject&, const Outcome& o, size_t b) { return static_cast<double>(stop(o, b)); });
  print_row(
      "                       fraction", all,
      [&](const Subject& s, const Outcome& o, size_t b) { return fraction(s, o, stop(o, b)); });
}

void run(const std::string& folder, const Cases& given) {
  Cases options = {{"strategy", "model"},
                   {"seeds", "10"},
                   {"first_seed", "1"},
                   {"evals", "200"},
                   {"jobs", "1"},
                   {"warm", "0"},
                   {"mislead", "0"},
                   {"only", ""},
                   {"threads", std::to_string(std::thread::hardware_concurrency())}};
  for (const auto& [name, value] : given) {
    if (!options.contains(name)) throw InputError("unknown setting '{}'", name);
    options[name] = value;
  }
  const auto number = [&](const char* name) { return std::stoul(options[name]); };
  const std::optional<Method> method = enum_named<Method>(options["strategy"]);
  if (!method) throw InputError("unknown strategy '{}'", options["strategy"]);
  const Settings settings{*method, std::max(1UL, number("evals")), number("jobs"), number("warm"),
                          number("mislead") != 0};
  std::set<std::string> paths;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
    if (db::is_recording(path) && contains(path.filename().string(), options["only"]))
      paths.insert(path);
  }
  if (paths.empty()) throw InputError("{} has no recordings", folder);
  const std::vector<Subject> subjects(paths.begin(), paths.end());
  std::vector<std::vector<Outcome>> by_seed(number("seeds"));
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> threads(std::max(1UL, number("threads")));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&, first = number("first_seed")] {
      for (size_t i = next++; i < by_seed.size(); i = next++)
        by_seed[i] = search_all(subjects, settings, first + i);
    });
  }
  threads.clear();
  print_table(subjects, by_seed, settings.evals);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc < 2 || argv[1][0] == '-') throw InputError("a folder is missing");
    run(argv[1], parse_assignments(join({argv + 2, argv + argc}, ","), "setting"));
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n\n" << usage;
    return 2;
  }
}
