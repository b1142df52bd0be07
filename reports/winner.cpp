#include "reports/winner.hpp"

#include <span>

#include "core/serialize.hpp"
#include "core/text.hpp"

namespace warptune::reports {
namespace {

std::map<std::string, double> figures_of(const db::Study& study, const Config& config,
                                         double time_ms, double energy_j) {
  std::map<std::string, double> figures;
  for (const auto& [name, formula] : study.metrics) {
    if (const std::optional<double> value = metric_value(formula, config, time_ms, energy_j))
      figures[name] = *value;
  }
  return figures;
}

Json standing_json(const db::Study& study, const db::Standing& standing) {
  Json json = Json::Object{{"config", to_json(standing.trial.config)},
                           {"time_ms", standing.time_ms},
                           {"low_ms", standing.low_ms},
                           {"high_ms", standing.high_ms},
                           {"resources", to_json(standing.trial.resources)},
                           {"measured", standing.trial.finished}};
  if (standing.energy_j > 0) json.add("energy_j", standing.energy_j);
  if (!study.metrics.empty())
    json.add("metrics", to_json(figures_of(study, standing.trial.config, standing.time_ms,
                                           standing.energy_j)));
  return json;
}

std::string format_joules(double joules) {
  return joules < 0.9995 ? fmt::format("{:.3g} mJ", joules * 1000)
                         : fmt::format("{:.4g} J", joules);
}

std::string front_table(const std::vector<db::StoredTrial>& front) {
  if (front.empty()) return "";
  return "\nNone is both faster and thriftier than these:\n" +
         format_table(map_to_vector(front, [](const db::StoredTrial& trial) {
           return std::vector{format_ms(trial.time_ms), format_joules(trial.energy_j),
                              to_text(trial.config)};
         }));
}

std::string remarks(const db::Study& study, const db::Verdict& verdict) {
  const db::Standing& winner = verdict.winner;
  if (!verdict.confirmed && study.key.workload.check == Check::recording)
    return "Ranked by the recorded times.\n";
  if (!verdict.confirmed) return "Provisional: no final has been held. Repeat `tune` to finish.\n";
  std::string text = fmt::format("The winner's time is between {} and {}", format_ms(winner.low_ms),
                                 format_ms(winner.high_ms));
  if (winner.trial.config == study.default_config) {
    text += "; it is the default's";
  } else if (verdict.default_ms) {
    text += fmt::format(", {:.2f}x as fast as the default", *verdict.default_ms / winner.time_ms);
  }
  text += ".\n";
  for (const db::Standing& tie : verdict.ties) {
    text += fmt::format("Tied, at {}: {}\n", format_ms(tie.time_ms),
                        tie.trial.config == study.default_config ? "the default config"
                                                                 : to_text(tie.trial.config));
  }
  return text;
}

}  // namespace

std::string format_ms(double ms) {
  if (ms < 0.9995) return fmt::format("{:.3g} us", ms * 1000);
  return ms < 999.5 ? fmt::format("{:.3g} ms", ms) : fmt::format("{:.2f} s", ms / 1000);
}

std::string format_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) line += fmt::format("  {:{}}", row[i], widths[i]);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string winner_table(const db::Study& study, const db::Verdict& verdict) {
  const Key& key = study.key;
  std::vector<std::vector<std::string>> rows = {
      {"", "best", "default"},
      {"time", format_ms(verdict.winner.time_ms),
       verdict.default_ms ? format_ms(*verdict.default_ms) : "-"}};
  const db::Standing& winner = verdict.winner;
  if (winner.energy_j > 0) rows.push_back({"energy", format_joules(winner.energy_j), ""});
  const auto usual_figures = verdict.default_ms
                                 ? figures_of(study, study.default_config, *verdict.default_ms, 0)
                                 : std::map<std::string, double>{};
  for (const auto& [name, value] :
       figures_of(study, winner.trial.config, winner.time_ms, winner.energy_j))
    rows.push_back(
        {name, fmt::format("{:.5g}", value),
         usual_figures.contains(name) ? fmt::format("{:.5g}", usual_figures.at(name)) : ""});
  for (const auto& [name, value] : winner.trial.config) {
    const auto usual = study.default_config.find(name);
    rows.push_back(
        {name, to_text(value), usual == study.default_config.end() ? "-" : to_text(usual->second)});
  }
  return fmt::format(
      "{} on {}\n{}; timer {}; cache {}{}\n\n{}\n{}{}{}", title_of(key.workload.name, key.problem),
      key.platform.model, key.platform.compiler, key.platform.timer, name_of(key.cache),
      verdict.objective == "time" ? "" : "; objective " + verdict.objective, format_table(rows),
      remarks(study, verdict), check_remark(key.workload.check), front_table(verdict.front));
}

std::string title_of(const std::string& workload, const Problem& problem) {
  return problem == Problem{} ? workload : fmt::format("{} ({})", workload, to_text(problem));
}

std::string check_remark(Check check) {
  if (check == Check::none) return "UNCHECKED: no variant's results were compared with anything.\n";
  return check == Check::default_
             ? "There is no reference, so variants were held against the default config.\n"
             : "";
}

std::string failures_table(const std::vector<db::Failures>& failures, size_t most) {
  return format_table(map_to_vector(
      std::span(failures).first(std::min(most, failures.size())), [](const db::Failures& alike) {
        return std::vector{std::to_string(alike.count), name_of(alike.status), alike.cause};
      }));
}

Json failures_json(const db::Failures& failures) {
  return Json::Object{{"status", name_of(failures.status)},
                      {"cause", failures.cause},
                      {"count", failures.count},
                      {"config", to_json(failures.config)}};
}

Json key_json(const Key& key) {
  return Json::Object{{"workload", key.workload.name},
                      {"sizes", to_json(key.problem.sizes)},
                      {"cases", to_json(key.problem.cases)},
                      {"device", key.platform.model},
                      {"backend", key.platform.backend},
                      {"compiler", key.platform.compiler},
                      {"timer", key.platform.timer},
                      {"cache", name_of(key.cache)},
                      {"checked_by", name_of(key.workload.check)}};
}

Json winner_json(const db::Study& study, const db::Verdict& verdict) {
  Json json = standing_json(study, verdict.winner);
  json.add("objective", verdict.objective);
  json.add("confirmed", verdict.confirmed);
  json.add("ties", map_to_vector(verdict.ties, [&](const db::Standing& tie) {
             return standing_json(study, tie);
           }));
  if (verdict.objective == "pareto") {
    json.add("front", map_to_vector(verdict.front, [](const db::StoredTrial& trial) {
               return Json(Json::Object{{"config", to_json(trial.config)},
                                        {"time_ms", trial.time_ms},
                                        {"energy_j", trial.energy_j}});
             }));
  }
  json.add("default", Json::Object{{"config", to_json(study.default_config)},
                                   {"time_ms", to_json(verdict.default_ms)}});
  return json;
}

}  // namespace warptune::reports
