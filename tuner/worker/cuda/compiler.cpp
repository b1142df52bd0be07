#include "tuner/worker/cuda/compiler.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace warptune::tuner::cuda {
namespace {

/// The number that stands before `unit` in `line`, or zero.
int64_t number_before(std::string_view line, std::string_view unit) {
  const size_t end = line.find(unit);
  if (end == std::string_view::npos || end == 0) return 0;
  const size_t begin = line.find_last_not_of("0123456789", end - 1) + 1;
  return begin == end ? 0 : std::stoll(std::string(line.substr(begin, end - begin)));
}

std::vector<Resources> parse_resources(const std::string& log) {
  std::vector<Resources> all;
  bool of_kernel = false;  // Properties are listed for the functions that a kernel calls, too.
  for (const std::string& line : split(log, '\n')) {
    const auto has = [&](std::string_view text) { return line.find(text) != std::string::npos; };
    if (has("Compiling entry function '")) all.push_back({split(line, '\'').at(1), 0, 0, 0, 0});
    if (all.empty()) continue;
    Resources& kernel = all.back();
    if (has("Function properties for ")) of_kernel = line.ends_with(" " + kernel.kernel);
    if (of_kernel && has(" bytes stack frame")) {
      kernel.local_bytes = number_before(line, " bytes stack frame");
      kernel.spill_bytes = number_before(line, " bytes spill stores");
    }
    if (has(": Used ")) {
      kernel.registers = number_before(line, " registers");
      kernel.shared_bytes = number_before(line, " bytes smem");
    }
  }
  return all;
}

/// Reads a declaration such as `.param .f32 name` or `.param .align 8 .b8 name[16]`.
Formal formal_in(const std::string& declaration) {
  Formal formal;
  for (const std::string& word : split(replace_all(declaration, "\t", " "), ' ')) {
    if (word.size() < 3 || word[0] != '.' ||
        word.find_first_not_of("0123456789", 2) != std::string::npos)
      continue;
    formal = {word[1] == 'f'   ? Takes::real
              : word[1] == 'b' ? Takes::unknown
                               : Takes::integer,
              std::stoll(word.substr(2)) / 8};
  }
  if (contains(declaration, "[")) formal.bytes *= number_before(declaration, "]");
  return formal;
}

std::vector<Formal> formals_of(const std::string& entry, const std::string& ptx) {
  // A declaration may come first, with its bracket on the next line.
  const size_t begin = ptx.find('(', ptx.find(".entry " + entry + "("));
  return map_to_vector(
      split(std::string_view(ptx).substr(begin + 1, ptx.find(')', begin) - begin - 1), ','),
      formal_in);
}

}  // namespace

std::vector<std::string> names_to_lower(const Program& program) {
  if (!program.user) return {};
  std::set<std::string> names;
  for (const Kernel& kernel : program.kernels) names.insert(kernel.name);
  for (const Symbol& symbol : program.user->symbols) names.insert(symbol.name);
  return {names.begin(), names.end()};
}

std::vector<std::string> options_of(const Program& program) {
  std::vector<std::string> options =
      program.user ? program.user->options : std::vector<std::string>{};
  if (std::ranges::none_of(options, [](const std::string& o) {
        return o.starts_with("-std") || o.starts_with("--std");
      }))
    options.insert(options.begin(), "--std=c++17");
  return options;
}

void describe_kernels(Compiled& compiled, const std::string& log, const std::string& ptx) {
  const std::vector<Resources> all = parse_resources(log);
  if (compiled.lowered.empty()) compiled.resources = all;
  for (const auto& [name, entry] : compiled.lowered) {
    if (const auto used = std::ranges::find(all, entry, &Resources::kernel); used != all.end())
      compiled.resources.emplace_back(*used).kernel = name;
    if (contains(ptx, ".entry " + entry + "(")) compiled.signatures[name] = formals_of(entry, ptx);
  }
}

}  // namespace warptune::tuner::cuda
