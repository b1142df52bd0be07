#include "reports/comparison_formats.hpp"

#include <algorithm>
#include <set>

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "reports/history.hpp"
#include "reports/winner.hpp"

namespace warptune::reports {
namespace {

using Cells = std::vector<std::string>;

constexpr size_t most_markdown_bytes = 58'000;

std::map<Outcome, size_t> count_outcomes(const std::vector<Comparison>& all) {
  std::map<Outcome, size_t> counts;
  for (const Comparison& one : all) ++counts[one.verdict];
  return counts;
}

std::string summary_of(const std::vector<Comparison>& all) {
  return join(map_to_vector(count_outcomes(all), [](const auto& count) {
    return fmt::format("{} {}", count.second, name_of(count.first));
  }));
}

/// Names have their device, timer and cache state only where they need those to be unique.
std::vector<std::string> titles_of(const std::vector<Comparison>& all) {
  std::multiset<std::string_view> names;
  for (const Comparison& one : all) names.insert(one.key.name);
  return map_to_vector(all, [&](const Comparison& one) {
    const auto& [name, device, timer, cache] = one.key;
    return names.count(name) == 1 ? name
                                  : fmt::format("{} on {} ({} {})", name, device, timer, cache);
  });
}

std::string remarks_on(const Comparison& one) {
  Cells parts;
  if (!one.reason.empty()) parts.push_back(cause_in(one.reason));
  for (const auto& [what, before, after] : one.differences) {
    if (one.verdict != Outcome::same)
      parts.push_back(fmt::format("{}: {} -> {}", what, before, after));
  }
  return join(parts, "; ");
}

Cells headings() {
  return {"verdict", "benchmark", "base", "new", "change", "95% interval", "why"};
}

Cells cells_of(const Comparison& one, const std::string& title) {
  const auto time = [](const Comparison::Side& side) {
    return side.processes > 0 ? format_ms(side.time_ms) : "-";
  };
  const std::optional<double> change = one.change();
  return {name_of(one.verdict),
          title,
          time(one.base),
          time(one.next),
          change ? format_change(*change) : "-",
          one.interval
              ? format_change(one.interval->first) + " to " + format_change(one.interval->second)
              : "-",
          remarks_on(one)};
}

/// Control characters become spaces, and each of `special` is written by `escape`.
std::string escaped(std::string_view text, std::string_view special, const char* escape) {
  std::string result;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (special.find(c) != std::string_view::npos)
      result += fmt::format(fmt::runtime(escape), c, int{code});
    else
      result += code < ' ' || code == 0x7f ? ' ' : c;
  }
  return result;
}

std::string as_xml(std::string_view text) { return escaped(text, "<>&\"'", "&#{1};"); }

/// A code span is the one place where forges make no link, mention or emoji of a text.
std::string as_code(const std::string& text) {
  if (text.empty()) return "";
  std::string fence = "`";
  while (contains(text, fence)) fence += '`';
  return fmt::format("{0} {1} {0}", fence, escaped(replace_all(text, "\\|", "\\ |"), "|", "\\{0}"));
}

std::string markdown_row(const Cells& cells) { return "| " + join(cells, " | ") + " |\n"; }

}  // namespace

std::string comparison_text(const std::vector<Comparison>& all, const std::string& advice) {
  const Cells titles = titles_of(all);
  std::vector<Cells> rows = {headings()};
  for (size_t i = 0; i < all.size(); ++i)
    rows.push_back(map_to_vector(cells_of(all[i], titles[i]),
                                 [](const std::string& cell) { return escaped(cell, "", ""); }));
  return fmt::format("{}\n{}.\n{}{}", format_table(rows), summary_of(all), advice,
                     advice.empty() ? "" : "\n");
}

std::string comparison_markdown(const std::vector<Comparison>& all, const std::string& advice) {
  const Cells titles = titles_of(all);
  const std::string head = "\n" + markdown_row(headings()) + "|---|---|--:|--:|--:|---|---|\n";
  std::string text = fmt::format("### Benchmarks: {}\n", summary_of(all));
  bool folded = false;
  size_t shown = 0;
  for (; shown < all.size(); ++shown) {
    const bool fold = !folded && all[shown].verdict == Outcome::same;
    Cells cells = cells_of(all[shown], titles[shown]);
    if (all[shown].is_bad()) cells[0] = "**" + cells[0] + "**";
    cells[1] = as_code(cells[1]);
    cells.back() = as_code(cells.back());
    const std::string row = markdown_row(cells);
    if (text.size() + row.size() > most_markdown_bytes) break;
    if (fold) text += "\n<details><summary>Unchanged</summary>\n";
    text += (fold || shown == 0 ? head : "") + row;
    folded = folded || fold;
  }
  if (folded) text += "\n</details>\n";
  if (shown < all.size()) text += fmt::format("\n{} more are left out.\n", all.size() - shown);
  return text + (advice.empty() ? "" : "\n" + as_code(advice) + "\n");
}

std::string comparison_junit(const std::vector<Comparison>& all) {
  const Cells titles = titles_of(all);
  std::map<Outcome, size_t> counts = count_outcomes(all);
  std::string text = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"warptune\" "
      "tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n",
      all.size(), counts[Outcome::slower], counts[Outcome::failed],
      counts[Outcome::inconclusive] + counts[Outcome::removed]);
  const std::map<Outcome, std::string> elements = {{Outcome::slower, "failure"},
                                                   {Outcome::failed, "error"},
                                                   {Outcome::inconclusive, "skipped"},
                                                   {Outcome::removed, "skipped"}};
  for (size_t i = 0; i < all.size(); ++i) {
    const Cells cells = cells_of(all[i], titles[i]);
    const std::string message = as_xml(fmt::format("{}: {} -> {}, {} ({}) {}", cells[0], cells[2],
                                                   cells[3], cells[4], cells[5], cells[6]));
    text +=
        fmt::format("<testcase classname=\"warptune\" name=\"{}\" time=\"{:.9f}\">{}</testcase>\n",
                    as_xml(titles[i]), all[i].next.time_ms / 1000,
                    elements.contains(all[i].verdict)
                        ? fmt::format("<{} message=\"{}\"/>", elements.at(all[i].verdict), message)
                        : fmt::format("<system-out>{}</system-out>", message));
  }
  return text + "</testsuite>\n</testsuites>\n";
}

Json comparison_json(const std::vector<Comparison>& all) {
  Json counts = Json::Object{};
  for (const auto& [outcome, count] : count_outcomes(all)) counts.add(name_of(outcome), count);
  const auto time = [](const Comparison::Side& side) {
    return side.processes > 0 ? Json(side.time_ms) : Json();
  };
  Json json = Json::Object{{"verdicts", counts}};
  json.add(
      "benchmarks", map_to_vector(all, [&](const Comparison& one) {
        return Json(Json::Object{
            {"name", one.key.name},
            {"device", one.key.device},
            {"verdict", name_of(one.verdict)},
            {"base_ms", time(one.base)},
            {"new_ms", time(one.next)},
            {"base_processes", one.base.processes},
            {"new_processes", one.next.processes},
            {"change", to_json(one.change())},
            {"low", one.interval ? Json(one.interval->first) : Json()},
            {"high", one.interval ? Json(one.interval->second) : Json()},
            {"reason", one.reason},
            {"differences", map_to_vector(one.differences, [](const Comparison::Difference& d) {
               return Json(Json::Object{{"what", d.what}, {"base", d.before}, {"new", d.after}});
             })}});
      }));
  return json;
}

}  // namespace warptune::reports
