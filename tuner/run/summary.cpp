#include "tuner/run/summary.hpp"

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "reports/winner.hpp"

namespace warptune::tuner {

Json result_json(const TuneResult& result) {
  Json json = reports::key_json(result.study.key);
  json.add("evaluations", result.tally.evaluations);
  json.add("new_evaluations", result.tally.new_evaluations);
  json.add("statuses", to_json(result.statuses));
  json.add("failures", map_to_vector(result.failures, reports::failures_json));
  json.add("stopped", to_json(result.tally.stop));
  json.add("interrupted", result.tally.stop == Stop::interrupted);
  json.add("precedents", result.precedents);
  json.add("timed_runs", result.timed_runs);
  json.add("same_binary", result.twins);
  json.add("repeated", result.tally.repeated);
  json.add("spent_ms", to_json(result.spent_ms));
  json.add("best", result.verdict ? reports::winner_json(result.study, *result.verdict) : Json());
  return json;
}

std::string result_text(const TuneResult& result) {
  constexpr size_t most_causes = 3;
  const Tuning::Tally& tally = result.tally;
  const auto counts = map_to_vector(result.statuses, [](const auto& status) {
    return fmt::format("{} {}", status.second, replace_all(status.first, "_", " "));
  });
  std::string text = result.verdict ? reports::winner_table(result.study, *result.verdict) : "";
  text += fmt::format("{} configs tried ({} in this run){}{}.\n", tally.evaluations,
                      tally.new_evaluations, counts.empty() ? "" : ": ", join(counts));
  if (result.study.key.workload.check != Check::recording)
    text += reports::failures_table(result.failures, most_causes);
  if (result.precedents > 0)
    text +=
        fmt::format("The search started from the results of {} other sizes, devices or versions.\n",
                    result.precedents);
  if (tally.stop == Stop::space) text += "Every config has been tried.\n";
  if (tally.stop == Stop::failures) text += "Stopped early, since every variant has failed.\n";
  if (tally.stop == Stop::converged)
    text += fmt::format(
        "Stopped, since the last {} configs gained under 1% and more are unlikely to. --evals or "
        "--time goes on.\n",
        tally.since_gain);
  return text;
}

}  // namespace warptune::tuner
