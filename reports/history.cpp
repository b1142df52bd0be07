#include "reports/history.hpp"

#include <algorithm>
#include <cmath>

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "reports/winner.hpp"

namespace warptune::reports {
namespace {

/// The chance of finding any shift in a whole suite that has none.
constexpr double risk = 0.01;

std::string describe(const History& history, const Shift& shift) {
  const auto label = [&](size_t i) { return history.series.revisions[i].label; };
  if (shift.is_drift())
    return fmt::format("drifted from {} to {}", label(shift.first), label(shift.last));
  return fmt::format("first {} {}, after {}", shift.change > 0 ? "bad" : "good", label(shift.first),
                     label(shift.first - 1));
}

}  // namespace

std::string format_change(double fraction) { return fmt::format("{:+.1f}%", 100 * fraction); }

bool History::accepted(const Shift& shift) const {
  return std::any_of(series.revisions.begin() + static_cast<ptrdiff_t>(shift.last),
                     series.revisions.end(), std::mem_fn(&db::Revision::accepted));
}

bool History::stands(const Shift& shift) const {
  double since = 1;
  for (const Shift& other : trend.shifts) since *= &other >= &shift ? 1 + other.change : 1;
  // Of a drift, only the part after the latest baseline counts.
  for (size_t i = shift.last; shift.is_drift() && i > shift.first; --i) {
    if (!series.revisions[i].accepted) continue;
    since /= std::pow(1 + shift.change, static_cast<double>(i - shift.first) /
                                            static_cast<double>(shift.last - shift.first));
    break;
  }
  return shift.change > 0 && since - 1 >= least_effect && !accepted(shift);
}

std::vector<History> analyse_histories(std::vector<db::Series> all, double least_effect) {
  std::vector<History> histories;
  for (db::Series& series : all) {
    std::vector<double> times =
        map_to_vector(series.revisions, [](const db::Revision& r) { return median(r.times_ms); });
    Trend trend = find_trend(times, least_effect, risk / static_cast<double>(all.size()));
    histories.push_back({std::move(series), std::move(times), std::move(trend), least_effect});
  }
  return histories;
}

Json history_json(const History& history) {
  const std::vector<db::Revision>& revisions = history.series.revisions;
  const BenchmarkKey& key = history.series.key;
  return Json::Object{
      {"name", key.name},
      {"device", key.device},
      {"timer", key.timer},
      {"cache", key.cache},
      {"labels", to_json(map_to_vector(revisions, std::mem_fn(&db::Revision::label)))},
      {"times_ms", to_json(history.times_ms)},
      {"changes", map_to_vector(history.trend.shifts, [&](const Shift& shift) {
         return Json(Json::Object{{"kind", shift.is_drift() ? "drift" : "step"},
                                  {"first", revisions[shift.first].label},
                                  {"last", revisions[shift.last].label},
                                  {"change", shift.change},
                                  {"accepted", history.accepted(shift)},
                                  {"stands", history.stands(shift)},
                                  {"text", describe(history, shift)}});
       })}};
}

std::string history_text(const std::vector<History>& histories) {
  std::vector<std::vector<std::string>> rows = {
      {"benchmark", "device", "labels", "latest", "change", "", ""}};
  for (const History& history : histories) {
    rows.push_back({history.series.key.name, history.series.key.device,
                    std::to_string(history.times_ms.size()), format_ms(history.times_ms.back()),
                    history.trend.shifts.empty() ? "none found" : "", "", ""});
    for (const Shift& shift : history.trend.shifts) {
      if (&shift != history.trend.shifts.data()) rows.emplace_back(rows[0].size());
      rows.back()[4] = format_change(shift.change);
      rows.back()[5] = describe(history, shift);
      rows.back()[6] = history.stands(shift)     ? "STANDS"
                       : history.accepted(shift) ? "accepted"
                       : shift.change > 0        ? "undone"
                                                 : "";
    }
  }
  return format_table(rows);
}

}  // namespace warptune::reports
