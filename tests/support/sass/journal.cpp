#include "tests/support/sass/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>

#include "tests/support/sass/errors.hpp"
#include "tests/support/sass/machine.hpp"

namespace sass {
namespace {

constexpr const char* class_names[] = {"fp32",    "fp64",   "half",   "tensor", "alu",
                                       "shuffle", "shared", "global", "local",  "other"};

std::string quoted(const std::string& text) {
  std::string result = "\"";
  for (const unsigned char c : text)
    result += c < ' ' || c == '"' || c == '\\' ? format("\\u%04x", c)
                                               : std::string(1, static_cast<char>(c));
  return result + '"';
}

std::string object(const std::map<std::string, double>& numbers) {
  std::string members;
  for (const auto& [name, value] : numbers) {
    char digits[32];  // Unlike printf, to_chars ignores the program's locale.
    members += ",\"" + name +
               "\":" + std::string(digits, std::to_chars(digits, std::end(digits), value).ptr);
  }
  return "{" + members.erase(0, 1) + "}";
}

/// One write, so that the lines of several processes do not mix.
void append(const std::string& lines) {
  if (lines.empty()) return;
  const std::string path = std::string(environment("SASS_SCRATCH")) + "/journal";
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (write(file, lines.data(), lines.size()) != static_cast<ssize_t>(lines.size()))
    std::fprintf(stderr, "sass: cannot write to %s:\n%s", path.c_str(), lines.c_str());
  close(file);
}

}  // namespace

void Journal::add(const Launch& launch, const Profile& profile, const Estimate& time) {
  const Kernel& kernel = *launch.kernel;
  auto entry = std::ranges::find(kernels_, kernel.identity, &Entry::identity);
  if (entry == kernels_.end())
    entry =
        kernels_.insert(entry, {kernel.identity, kernel.name, {{"blocks_min", launch.blocks()}}});
  const Counts& counts = profile.counts;
  const double blocks = static_cast<double>(launch.blocks()), scale = blocks / profile.blocks;
  entry->least["blocks_min"] = std::min(entry->least["blocks_min"], blocks);
  for (const auto& [name, value] :
       Sums{{"blocks_max", blocks},
            {"threads", volume(launch.block)},
            {"registers", kernel.registers},
            {"shared_bytes", kernel.shared_end - kernel.shared_begin + launch.dynamic_shared_bytes},
            {"capped", profile.capped}})
    entry->most[name] = std::max(entry->most[name], value);
  for (const auto& [name, count] : named_counts) entry->sums[name] += scale * counts.*count;
  for (size_t i = 0; i < counts.by_class.size(); ++i)
    entry->by_class[class_names[i]] += scale * counts.by_class[i];
  entry->sums["launches"] += 1;
  entry->bounds[time.bound] += time.us;
}

void Journal::note(const char* kind, const std::string& text) {
  flush();
  append(format("{\"%s\":%s}\n", kind, quoted(text).c_str()));
}

void Journal::flush() {
  std::string lines;
  for (const Entry& entry : kernels_) {
    lines += "{\"kernel\":" + quoted(entry.identity) + ",\"name\":" + quoted(entry.name) +
             ",\"least\":" + object(entry.least) + ",\"most\":" + object(entry.most) +
             ",\"sums\":" + object(entry.sums) + ",\"by_class\":" + object(entry.by_class) +
             ",\"bounds\":" + object(entry.bounds) + "}\n";
  }
  if (!totals_.empty()) lines += "{\"totals\":" + object(totals_) + "}\n";
  append(lines);
  kernels_.clear();
  totals_.clear();
}

}  // namespace sass
