#include "tests/support/simt/compile.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace simt {

std::string translate(const std::string& source, bool entries_wanted) {
  std::string text;
  std::string entries;
  for (size_t begin = 0; begin < source.size();) {
    const size_t end = std::min(source.find('\n', begin), source.size() - 1) + 1;
    std::string line = source.substr(begin, end - begin);
    begin = end;
    if (line.find("<<<") != std::string::npos) {
      line = "simt::launcher(" +
             warptune::replace_all(warptune::replace_all(line, "><<<", ">, "), ">>>", ")");
    }
    if (warptune::contains(line, "extern __shared__"))
      line = warptune::replace_all(warptune::replace_all(line, "extern ", ""), "[]", "[65536]");
    if (line.starts_with("extern \"C\" __global__") && entries_wanted) {
      const std::string name = warptune::split(warptune::split(line, ' ').back(), '(').front();
      entries += fmt::format(
          "extern \"C\" void simt_{0}(void* arguments) {{ simt::call_packed({0}, "
          "(void**)arguments); }}\n",
          name);
    }
    text += line;
  }
  return text + "\n" + entries;
}

std::vector<std::string> compiler_command(const std::string& source) {
  std::vector<std::string> command = {SIMT_COMPILER,       "-std=c++17",     "-w",
                                      "-ffp-contract=off", "-DSIMT_KERNELS", "-include",
                                      SIMT_HEADER};
  // Sorts need no mathematics, and compile several times as fast without it.
  if (source.find("sort_item") == std::string::npos) command.emplace_back("-DSIMT_MATH");
  return command;
}

std::vector<std::string> link_flags() {
  return {"-L" SIMT_FOLDER, "-Wl,-rpath," SIMT_FOLDER, "-lwarptune_simt"};
}

}  // namespace simt
