#include "reports/winner.hpp"

#include "core/serialize.hpp"
#include "core/text.hpp"

namespace warptune::reports {
namespace {

Json standing_json(const db::Standing& standing) {
  return Json::Object{{"config", to_json(standing.trial.config)},
                      {"time_ms", standing.time_ms},
                      {"low_ms", standing.low_ms},
                      {"high_ms", standing.high_ms},
                      {"resources", to_json(standing.trial.resources)},
                      {"measured", standing.trial.finished}};
}

std::string remarks(const db::Study& study, const db::Verdict& verdict) {
  const db::Standing& winner = verdict.winner;
  if (!verdict.confirmed) return "Provisional: no final has been held. Repeat `tune` to finish.\n";
  std::string text = fmt::format("The best time is between {} and {}", format_ms(winner.low_ms),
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
  for (const auto& [name, value] : verdict.winner.trial.config) {
    const auto usual = study.default_config.find(name);
    rows.push_back(
        {name, to_text(value), usual == study.default_config.end() ? "-" : to_text(usual->second)});
  }
  return fmt::format("{} ({}) on {}\n{}; timer {}; cache {}\n\n{}\n{}", key.workload.name,
                     to_text(key.problem), key.platform.model, key.platform.compiler,
                     key.platform.timer, name_of(key.cache), format_table(rows),
                     remarks(study, verdict));
}

Json key_json(const Key& key) {
  return Json::Object{{"workload", key.workload.name},       {"sizes", to_json(key.problem.sizes)},
                      {"cases", to_json(key.problem.cases)}, {"device", key.platform.model},
                      {"backend", key.platform.backend},     {"compiler", key.platform.compiler},
                      {"timer", key.platform.timer},         {"cache", name_of(key.cache)}};
}

Json winner_json(const db::Study& study, const db::Verdict& verdict) {
  Json json = standing_json(verdict.winner);
  json.add("confirmed", verdict.confirmed);
  json.add("ties", map_to_vector(verdict.ties, standing_json));
  json.add("default", Json::Object{{"config", to_json(study.default_config)},
                                   {"time_ms", to_json(verdict.default_ms)}});
  return json;
}

}  // namespace warptune::reports
