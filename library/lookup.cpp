#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <forward_list>
#include <mutex>
#include <span>

#include "core/error.hpp"
#include "core/text.hpp"
#include "db/import.hpp"
#include "db/lookup.hpp"
#include "library/errors.hpp"
#include "warptune/warptune.h"

namespace warptune::library {
namespace {

constexpr size_t buckets = 16384;

struct Question {
  std::array<std::string_view, 3> texts;
  std::span<const warptune_size> sizes;

  size_t hash() const {
    size_t sum = 0;
    const auto mix = [&](size_t part) { sum = (sum ^ (sum >> 32) ^ part) * 0x9e3779b97f4a7c15; };
    for (const std::string_view text : texts) mix(std::hash<std::string_view>()(text));
    for (const warptune_size& size : sizes) mix(static_cast<size_t>(size.value));
    return sum >> 32;
  }

  bool operator==(const Question& other) const {
    return texts == other.texts &&
           std::ranges::equal(sizes, other.sizes,
                              [](const warptune_size& a, const warptune_size& b) {
                                return a.value == b.value && std::strcmp(a.name, b.name) == 0;
                              });
  }
};

/// A question and its answer, with all that they point at. It never changes once it is published.
class Memo {
 public:
  Memo(const Question& asked, const db::Database& database) {
    db::Query query{std::string(asked.texts[0]), {}, {}, std::string(asked.texts[1])};
    for (size_t i = 0; i < asked.texts.size(); ++i)
      question.texts[i] = keep(std::string(asked.texts[i]));
    for (const warptune_size& size : asked.sizes)
      sizes_.push_back({keep(size.name), query.problem.sizes[size.name] = size.value});
    question.sizes = sizes_;
    try {
      query.problem.cases = parse_assignments(asked.texts[2], "cases");
      fill(db::find_best(database, query));
    } catch (const db::NoMatch& error) {
      failure = keep(error.what());
    } catch (const InputError& error) {
      failure = keep(error.what());
    }
  }

  Question question;
  warptune_winner winner = {};
  const char* failure = nullptr;
  const Memo* next = nullptr;

 private:
  const char* keep(std::string text) { return texts_.emplace_front(std::move(text)).c_str(); }

  void fill(const db::Answer& answer) {
    const db::Standing& best = answer.verdict.winner;
    Config macros = answer.build.macros;
    std::erase_if(macros,
                  [&](const auto& macro) { return best.trial.config.contains(macro.first); });
    for (const Config* values : {&best.trial.config, static_cast<const Config*>(&macros)}) {
      for (const auto& [name, value] : *values) {
        const double real = std::holds_alternative<std::string>(value) ? 0 : real_of(value);
        const auto* integer = std::get_if<int64_t>(&value);
        values_.push_back(
            {keep(name), keep(spelling(value)),
             integer != nullptr ? *integer : static_cast<int64_t>(std::clamp(real, -9e18, 9e18)),
             real});
      }
    }
    flags_ =
        map_to_vector(answer.build.flags(), [&](const std::string& flag) { return keep(flag); });
    for (const auto& [label, name, block, grid, shared_bytes, count] : answer.build.launches)
      launches_.push_back({keep(name),
                           {block[0], block[1], block[2]},
                           {grid[0], grid[1], grid[2]},
                           shared_bytes,
                           count});
    winner = {keep(answer.match()),
              keep(name_of(answer.study.key.workload.check)),
              keep(answer.study.key.platform.model),
              best.time_ms,
              values_.data(),
              values_.size(),
              flags_.data(),
              flags_.size(),
              launches_.data(),
              launches_.size()};
  }

  std::forward_list<std::string> texts_;
  std::vector<warptune_size> sizes_;
  std::vector<warptune_value> values_;
  std::vector<const char*> flags_;
  std::vector<warptune_launch> launches_;
};

const Memo* find_in(const std::atomic<const Memo*>& bucket, const Question& question) {
  const Memo* memo = bucket.load(std::memory_order_acquire);
  while (memo != nullptr && memo->question != question) memo = memo->next;
  return memo;
}

}  // namespace
}  // namespace warptune::library

using namespace warptune;
using namespace warptune::library;

struct warptune_results {  // NOLINT(readability-identifier-naming): it is C's.
  db::Database database;
  /// For whoever adds a memo. Readers take none.
  std::mutex mutex;
  std::deque<Memo> memos;
  std::array<std::atomic<const Memo*>, buckets> table = {};
};

warptune_results* warptune_open(const char* path) {
  return guarded<warptune_results*>(
      nullptr, [&] { return new warptune_results{db::open_results(path == nullptr ? "" : path)}; });
}

void warptune_close(warptune_results* results) { delete results; }

const warptune_winner* warptune_find(warptune_results* results, const char* workload,
                                     const char* device, const char* cases,
                                     const warptune_size* sizes, size_t size_count) {
  return guarded<const warptune_winner*>(nullptr, [&]() -> const warptune_winner* {
    if (results == nullptr || workload == nullptr || *workload == '\0')
      throw InputError("warptune_find needs results and a workload");
    const Question question{
        {workload, device == nullptr ? "" : device, cases == nullptr ? "" : cases},
        {sizes, size_count}};
    std::atomic<const Memo*>& bucket = results->table[question.hash() % buckets];
    const Memo* memo = find_in(bucket, question);
    if (memo == nullptr) {
      const std::lock_guard lock(results->mutex);
      memo = find_in(bucket, question);
      if (memo == nullptr) {
        Memo& made = results->memos.emplace_back(question, results->database);
        made.next = bucket.load();
        bucket.store(memo = &made, std::memory_order_release);
      }
    }
    if (memo->failure == nullptr) return &memo->winner;
    last_error() = memo->failure;
    return nullptr;
  });
}

const warptune_value* warptune_get(const warptune_winner* winner, const char* name) {
  for (size_t i = 0; winner != nullptr && i < winner->value_count; ++i) {
    if (std::strcmp(winner->values[i].name, name) == 0) return &winner->values[i];
  }
  return nullptr;
}
