#include "tuner/cli/lookup.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "db/recording.hpp"

namespace warptune::cli {

Options lookup_options() {
  Option device = device_option();
  device.help = "use the results of this device's model";
  Option database = database_option();
  database.help = "the database, or a file of winners (default: $WARPTUNE_DB, then warptune.db)";
  return combine({{database, gpu_option(), device}, problem_options()});
}

std::string workload_name(const std::string& operand) {
  const std::filesystem::path path = operand;
  if (db::is_recording(operand)) return db::recording_names(operand).first;
  return contains(" .c .scop .toml .json ", " " + lower_case(path.extension()) + " ")
             ? path.stem().string()
             : operand;
}

void hold_to(const kernels::Workload& workload, const Arguments& arguments, db::Query& query) {
  query.source = workload.id();
  query.workload = query.source->name;
  if (!arguments.has("objective") && !workload.preferences().objective.empty())
    query.objective = workload.preferences().objective;
}

void remark_on(const db::Answer& answer, const db::Query& query) {
  const Key& key = answer.study.key;
  if (!answer.exact_size)
    note("that size has not been tuned; the nearest with a valid winner is " +
         to_text(key.problem));
  if (!answer.exact_device)
    note("that device has no winner for it; the nearest is " + key.platform.model);
  if (key.workload.check == Check::none) note("these results are UNCHECKED");
  if (const auto changed = query.source ? std::vector<std::string>{} : changed_files(answer.recipe);
      !changed.empty())
    note(
        fmt::format("these results may be stale, as {} has changed since; name the file to be sure",
                    join(changed)));
  if (answer.alternatives.empty()) return;
  constexpr size_t most_shown = 5;
  auto others =
      map_to_vector(answer.alternatives, [](const Problem& problem) { return to_text(problem); });
  if (others.size() > most_shown) others.resize(most_shown), others.emplace_back("more");
  note(fmt::format("{} was tuned last; --size or --case selects {}", to_text(key.problem),
                   join(others, " or ")));
}

}  // namespace warptune::cli
