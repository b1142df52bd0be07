#include "db/benchmarks.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "db/sql.hpp"

namespace warptune::db {
namespace {

std::vector<std::string> accepted_under(const Database& database, const std::string& label) {
  return database.sql().all(
      "SELECT name FROM accepted WHERE label = ? ORDER BY name",
      [](Row& row) { return row.text(); }, label);
}

}  // namespace

int64_t add_benchmarks(Database& database, const std::string& label,
                       const std::vector<BenchmarkResult>& results) {
  Sql& sql = database.sql();
  int64_t added = 0;
  sql.write([&] {
    const std::string moment = sql.moment();
    if (!results.empty()) sql.run("INSERT OR IGNORE INTO labels VALUES (?, ?)", label, moment);
    for (const BenchmarkResult& r : results) {
      if (sql.insert("INSERT OR IGNORE INTO benchmarks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                     label, r.key.name, r.key.device, r.key.timer, r.key.cache, r.session,
                     r.process, moment, encode(r.times_ms), r.error, encode(r.facts)))
        ++added;
    }
  });
  return added;
}

std::vector<std::string> labels(const Database& database) {
  return database.sql().all("SELECT name FROM labels ORDER BY started, rowid",
                            [](Row& row) { return row.text(); });
}

void require_label(const Database& database, const std::string& label) {
  const std::vector<std::string> known = labels(database);
  if (std::ranges::count(known, label) == 0)
    throw InputError("nothing is stored under the label '{}'{}", label, suggestion(label, known));
}

std::vector<BenchmarkResult> benchmarks_under(const Database& database, const std::string& label) {
  std::vector<BenchmarkResult> results = database.sql().all(
      "SELECT name, device, timer, cache, samples_ms, error, facts, session, process FROM "
      "benchmarks"
      " WHERE label = ? ORDER BY stored, rowid",
      [](Row& row) {
        return BenchmarkResult{{row.text(), row.text(), row.text(), row.text()},
                               row.json<std::vector<double>>(),
                               row.text(),
                               row.json<Facts>(),
                               row.text(),
                               row.integer()};
      },
      label);
  std::map<BenchmarkKey, std::pair<std::string, std::string>> latest;
  for (const BenchmarkResult& result : results)
    latest[result.key] = {result.session, result.code()};
  std::erase_if(results, [&](const BenchmarkResult& result) {
    const auto& [session, code] = latest.at(result.key);
    // Imported files say nothing of their code, and each is a session.
    return result.session != session &&
           (result.code() != code || (!result.error.empty() && !result.facts.empty()));
  });
  return results;
}

std::vector<Series> histories(const Database& database, size_t most,
                              const std::vector<std::string>& left_out) {
  std::vector<std::string> names = labels(database);
  std::erase_if(names,
                [&](const std::string& name) { return std::ranges::count(left_out, name) > 0; });
  names.erase(names.begin(), names.end() - static_cast<ptrdiff_t>(std::min(most, names.size())));
  std::map<BenchmarkKey, std::vector<Revision>> all;
  for (const std::string& label : names) {
    const std::vector<std::string> accepted = accepted_under(database, label);
    for (const BenchmarkResult& result : benchmarks_under(database, label)) {
      if (!result.error.empty() || result.times_ms.empty()) continue;
      std::vector<Revision>& revisions = all[result.key];
      if (revisions.empty() || revisions.back().label != label)
        revisions.push_back({label, {}, std::ranges::binary_search(accepted, result.key.name)});
      revisions.back().times_ms.push_back(median(result.times_ms));
    }
  }
  return map_to_vector(all, [](const auto& item) { return Series{item.first, item.second}; });
}

std::vector<std::string> accept(Database& database, const std::string& label,
                                const std::string& part) {
  require_label(database, label);
  std::vector<std::string> names;
  database.sql().write([&] {
    names = database.sql().all(
        "INSERT OR REPLACE INTO accepted SELECT DISTINCT label, name FROM benchmarks"
        " WHERE label = ? AND instr(name, ?) AND error = '' RETURNING name",
        [](Row& row) { return row.text(); }, label, part);
  });
  if (names.empty())
    throw InputError("no benchmark under '{}' has passed and has '{}' in its name", label, part);
  return names;
}

std::vector<BenchmarkResult> baselines(const Database& database) {
  std::map<BenchmarkKey, std::vector<BenchmarkResult>> latest;
  for (const std::string& label : labels(database)) {
    const std::vector<std::string> names = accepted_under(database, label);
    if (names.empty()) continue;
    decltype(latest) own;
    for (BenchmarkResult& result : benchmarks_under(database, label)) {
      if (std::ranges::binary_search(names, result.key.name)) own[result.key].push_back(result);
    }
    own.merge(latest);
    latest = std::move(own);
  }
  std::vector<BenchmarkResult> results;
  for (const auto& [key, own] : latest) append(results, own);
  return results;
}

}  // namespace warptune::db
