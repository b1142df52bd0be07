#pragma once

#include "db/database.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune::tuner {

Observation observe(Point point, const db::StoredTrial& trial, const Objective& objective);

/// The latest other study of the same problem on the same model: from before a change of the source
/// or of the toolchain.
std::optional<db::Study> predecessor_of(const db::Database& database, const db::Study& study);

/// What the database knows of the same workload on other devices, at other sizes or from older
/// source text, as points of `space`. The most alike come first.
std::vector<Precedent> find_precedents(const db::Database& database, const db::Study& study,
                                       const Space& space, const Objective& objective);

}  // namespace warptune::tuner
