#include "db/portable.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "db/sql.hpp"

namespace warptune::db {
namespace {

/// The logarithm of a config's slowdown in each study.
using Losses = std::vector<float>;
/// With the config as it is stored.
using Candidate = std::pair<const std::string, Losses>;

/// For a study in which the config has not passed. Serving one more outweighs any slowdown.
constexpr float unserved = 1e4;

Losses least_of(const std::vector<const Candidate*>& chosen, size_t studies) {
  Losses least(studies, unserved);
  for (const Candidate* candidate : chosen) {
    if (candidate != nullptr)
      std::ranges::transform(least, candidate->second, least.begin(), std::ranges::min);
  }
  return least;
}

/// Fills each place with the config that gains most beside the others, until none changes.
std::vector<const Candidate*> choose(const std::map<std::string, Losses>& candidates, size_t count,
                                     size_t studies) {
  std::vector<const Candidate*> chosen(std::min(count, studies));
  double total = unserved * static_cast<double>(studies);
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Candidate*& place : chosen) {
      const Candidate* best = std::exchange(place, nullptr);
      const Losses others = least_of(chosen, studies);
      for (const Candidate& candidate : candidates) {
        const double sum =
            std::inner_product(others.begin(), others.end(), candidate.second.begin(), 0.0,
                               std::plus(), std::ranges::min);
        if (sum >= total) continue;
        total = sum;
        best = &candidate;
        changed = true;
      }
      place = best;
    }
  }
  std::erase(chosen, nullptr);
  return chosen;
}

}  // namespace

Portable find_portable(const Database& database, const Query& query, size_t count) {
  const std::vector<Study> studies = current_studies(database, query);
  std::map<std::string, Losses> candidates;
  for (size_t i = 0; i < studies.size(); ++i) {
    const double least = database.leaders(studies[i].id, 1, Objective()).at(0).time_ms;
    database.sql().each(
        "SELECT config, time_ms FROM trials WHERE study = ? AND status = 'ok'",
        [&](Row& row) {
          Losses& losses =
              candidates.try_emplace(row.text(), studies.size(), unserved).first->second;
          losses[i] = static_cast<float>(std::log(row.real() / least));
        },
        studies[i].id);
  }
  const std::vector<const Candidate*> chosen = choose(candidates, count, studies.size());
  Portable portable;
  for (const Candidate* candidate : chosen)
    portable.configs.push_back(decode<Config>(candidate->first));
  double sum = 0;
  double served = 0;
  for (size_t i = 0; i < studies.size(); ++i) {
    const auto best = std::ranges::min_element(
        chosen, {}, [&](const Candidate* candidate) { return candidate->second[i]; });
    Portable::Use& use = portable.uses.emplace_back(Portable::Use{studies[i]});
    if ((*best)->second[i] == unserved) continue;
    use.config = best - chosen.begin();
    use.slowdown = std::exp((*best)->second[i]);
    sum += (*best)->second[i];
    ++served;
  }
  portable.slowdown = std::exp(sum / served);
  return portable;
}

}  // namespace warptune::db
