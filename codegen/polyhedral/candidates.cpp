#include "codegen/polyhedral/candidates.hpp"

#include <isl/printer.h>
#include <isl/schedule.h>

#include <cmath>
#include <span>
#include <sstream>

#include "codegen/polyhedral/cost.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

constexpr std::string_view recipe_label = "# recipe: ";
constexpr double tie = 0.02;
/// The model is rough, so what it takes to be this much slower may still win.
constexpr double doubt = 1.5;
/// What it must take to be faster by, to pass over a trusted candidate.
constexpr double clear_gain = 1.05;
/// A second look at sizes this much smaller finds what wins where launches dominate.
constexpr int64_t small_problem = 32;

}  // namespace

std::string SavedSchedule::text() const {
  const std::vector<Folding> all = foldings();
  const auto folding = std::ranges::find(all, recipe.folding) - all.begin();
  if (recipe.splitting == Splitting::whole && folding == 0) return tree;
  return fmt::format("{}{} {}\n{}", recipe_label, name_of(recipe.splitting), folding, tree);
}

SavedSchedule SavedSchedule::parse(const std::string& text) {
  if (!text.starts_with(recipe_label)) return {{}, text};
  std::istringstream words(text.substr(recipe_label.size()));
  std::string name;
  size_t folding = SIZE_MAX;
  words >> name >> folding;
  const std::optional<Splitting> splitting = enum_named<Splitting>(name);
  if (!words || !splitting || folding >= foldings().size())
    throw InputError("--load-schedule: its first line is not one that --save-schedule writes");
  return {{*splitting, foldings()[folding]}, text.substr(text.find('\n') + 1)};
}

std::string to_yaml(const isl::schedule& schedule) {
  isl_printer* printer =
      isl_printer_set_yaml_style(isl_printer_to_str(schedule.ctx().get()), ISL_YAML_STYLE_BLOCK);
  printer = isl_printer_print_schedule(printer, schedule.get());
  const std::shared_ptr<char> text(isl_printer_get_str(printer), std::free);
  isl_printer_free(printer);
  return text ? text.get() : "";
}

std::string describe(const std::string& order, const Recipe& recipe) {
  std::vector<std::string> parts = {order};
  if (recipe.splitting == Splitting::pivots) parts.emplace_back("loops split at their pivots");
  if (recipe.splitting == Splitting::chunks) parts.emplace_back("reductions in chunks");
  if (recipe.folding.host_loops == 0) parts.emplace_back("no loop on the host");
  if (recipe.folding.host_loops == 1) parts.emplace_back("only outermost loops on the host");
  if (recipe.folding.merges) parts.emplace_back("neighbours merged");
  if (recipe.folding.overlaps) parts.emplace_back("steps in overlapped tiles");
  return join(parts);
}

std::vector<Folding> foldings() { return {{}, {.merges = true}, {1}, {0}, {.overlaps = true}}; }

std::string signature(const std::vector<Placement>& placements) {
  std::ostringstream text;
  for (const Placement& placement : placements) {
    if (placement.overlapped) text << "overlapped ";
    text << placement.host.size() << ' ' << placement.parallel << ' ' << placement.tiled.size();
    std::vector<isl::union_map> members = placement.host;
    append(members, placement.tiled);
    members.push_back(placement.inner);
    std::set<std::string> statements;
    joined(members, placement.instances).foreach_map([&](const isl::map& map) {
      std::ostringstream own;
      own << map.gist_domain(map.domain());
      statements.insert(own.str());
    });
    text << join({statements.begin(), statements.end()}) << '\n';
  }
  return text.str();
}

Nest shortlist(std::vector<Nest> candidates, size_t trusted) {
  if (candidates.size() == 1) return candidates[0];
  const auto times = [&](int64_t shrink, bool strict) {
    const Sizes sizes = typical_sizes(candidates[0], {}, shrink);
    std::vector<double> all = map_to_vector(
        candidates, [&](const Nest& nest) { return estimate(nest, sizes, strict).microseconds; });
    for (size_t i = 0; i < trusted; ++i) all[i] /= clear_gain;
    return all;
  };
  std::vector<size_t> kept;
  // Keeps the best of a range, unless one that is kept comes within `margin` of it.
  const auto keep_best = [&](const std::vector<double>& all, size_t first, size_t end,
                             double margin) {
    const std::span range(all.data() + first, end - first);
    const size_t best = first + (std::ranges::min_element(range) - range.begin());
    if (std::ranges::none_of(kept, [&](size_t other) {
          return other >= first && other < end && all[other] <= margin * all[best];
        }))
      kept.push_back(best);
  };
  const size_t count = candidates.size();
  const std::vector<double> usual = times(1, false);
  // The first must be valid whatever the rounding.
  keep_best(times(1, true), 0, count, 1);
  keep_best(usual, 0, count, doubt);
  keep_best(times(small_problem, false), 0, count, doubt);
  keep_best(usual, 0, trusted, HUGE_VAL);
  // One with another order has a chance unless it is expected to lose, or has the same kernels.
  const auto is_rival = [&](double time) {
    return time < doubt * usual[kept[0]] && std::abs(time / clear_gain / usual[kept[0]] - 1) > tie;
  };
  if (kept.size() == 1 && kept[0] < trusted) {
    const auto rival =
        std::find_if(usual.begin() + static_cast<ptrdiff_t>(trusted), usual.end(), is_rival);
    if (rival != usual.end()) kept.push_back(rival - usual.begin());
  }
  Nest nest = candidates[kept[0]];
  for (size_t i = 1; i < kept.size(); ++i) nest.alternatives.push_back(candidates[kept[i]]);
  return nest;
}

}  // namespace warptune::codegen::polyhedral
