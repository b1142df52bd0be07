#pragma once

#include "db/database.hpp"

namespace warptune::db {

/// The case under which a weighted mean over several problems is stored.
constexpr const char* mean_case = "over";

/// No stored result answers the question: exit status 1.
class NoMatch : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Query {
  std::string workload;
  /// If set, only results from this very source count. Otherwise those from the latest.
  std::optional<WorkloadId> source;
  /// Sizes and cases that are left out match any.
  Problem problem;
  /// A part of the device's model name, in any letter case.
  std::string gpu;
  /// The devices of this machine, best first. Asked only where several have results.
  std::function<std::vector<Platform>()> present_devices;
  /// Where none of those has results, take the device that was tuned last, and do not ask.
  bool any_device = false;
  std::string objective = "time";
};

/// The best config of one study.
struct Verdict {
  Standing winner;
  /// False while no final has been held, so that the winner rests on the search's times alone.
  bool confirmed = false;
  std::vector<Standing> ties;
  std::optional<double> default_ms;
  std::string objective = "time";
  /// For the objective `pareto`: the trials that none beats in both time and energy, fastest first.
  std::vector<StoredTrial> front;
};

struct Answer {
  Study study;
  Verdict verdict;
  bool exact_size = true;
  bool exact_device = true;
  /// The other problems that fit the query as well.
  std::vector<Problem> alternatives;
  /// Those asked for, and the study's own for the rest; and the winner worked out for them.
  Sizes sizes;
  Recipe recipe;
  Build build;

  /// "exact", or which fall-back was taken.
  std::string match() const;
};

std::optional<Verdict> verdict_of(const Database& database, const Study& study,
                                  const std::string& objective = "time");

/// The sum of the sizes' ratios, as logarithms. Infinite if one that is asked for is not stored.
double distance(const Sizes& stored, const Sizes& asked);

/// Falls back to the nearest size whose winner is valid at the size asked for, then to the nearest
/// device, and never to another case or source.
Answer find_best(const Database& database, const Query& query);

/// The winner of each size and device that has the source and the cases of `answer`.
std::vector<Answer> find_all_winners(const Database& database, const Query& query,
                                     const Answer& answer);

/// The latest of each size and model that fit `query` exactly, of one source and one set of cases.
std::vector<Study> current_studies(const Database& database, const Query& query);

/// Of the studies of one workload, problem and model that have results, only the latest.
std::vector<Study> freshest(std::vector<Study> studies);

/// How a later study of the same problem on the same model differs in its source; empty if none
/// does.
std::string why_stale(const Database& database, const Study& study);

/// Only the letters and digits, in lower case.
std::string simplified(const std::string& model);

/// The studies that fit `query` exactly, from any source text.
std::vector<Study> find_studies(const Database& database, const Query& query);

}  // namespace warptune::db
