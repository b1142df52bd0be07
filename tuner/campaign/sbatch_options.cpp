#include "tuner/campaign/sbatch_options.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace warptune::tuner {
namespace {

using Words = std::vector<std::string>;

const Words gpu_requests = {"--gpus",          "-G",     "--gpus-per-node", "--gpus-per-socket",
                            "--gpus-per-task", "--gres", "--tres-per-task"};
const Words only_for_tuning = {
    "--gres-flags",  "--gpu-bind",       "--gpu-freq",  "--tres-bind",  "--cpus-per-gpu",
    "--mem-per-gpu", "--ntasks-per-gpu", "--exclusive", "--dependency", "-d"};

/// One option, which may be spelled `--gpus=1`, `--gpus 1`, `-G1` or `-G 1`.
struct Option {
  std::string name;
  std::string value;
  Words words;

  bool is_among(const Words& names) const { return std::ranges::count(names, name) > 0; }
};

std::vector<Option> parse(const Words& words) {
  std::vector<Option> options;
  for (const std::string& word : words) {
    if (word.starts_with('-') || options.empty()) {
      const bool is_long = word.starts_with("--");
      const std::string name = word.substr(0, is_long ? word.find('=') : 2);
      options.push_back(
          {name, word.substr(std::min(word.size(), name.size() + (is_long ? 1 : 0)))});
    } else {
      options.back().value = word;
    }
    options.back().words.push_back(word);
  }
  return options;
}

}  // namespace

std::optional<std::string> sbatch_option(const Words& words, const Words& names) {
  std::optional<std::string> value;
  for (const Option& option : parse(words)) {
    if (option.is_among(names)) value = option.value;
  }
  return value;
}

bool asks_for_gpus(const Words& words) { return sbatch_option(words, gpu_requests).has_value(); }

Words options_for_merging(const Words& words) {
  Words kept;
  for (const Option& option : parse(words)) {
    if (!option.is_among(gpu_requests) && !option.is_among(only_for_tuning))
      append(kept, option.words);
  }
  return kept;
}

}  // namespace warptune::tuner
