// warptune-scop: parses a C file with libclang and prints a .scop file. It is a process of its own
// because drivers load another LLVM, and because GPU hosts often have no clang.
//
// Usage: warptune-scop FILE.c, or warptune-scop --request JSON. Each line on standard error is a
// note, or with exit status 2 an error.

#include <iostream>

#include "codegen/polyhedral/frontend/regions.hpp"
#include "codegen/polyhedral/frontend/sources.hpp"
#include "core/serialize.hpp"

namespace warptune::codegen::polyhedral::frontend {
namespace {

Scop parse(const ParseRequest& request, std::vector<std::string>& notes) {
  const std::vector<std::string> flags = compiler_flags(request);
  const Unit unit(request.file, flags);
  Scop scop{.defines = defines_text(flags)};
  TypeTable types(scop.records);
  const Regions found = find_regions(unit, request.functions, types, notes);
  scop.regions = found.regions;
  SourceCollector sources;
  sources.add(unit);
  for (const auto& [file, edit] : found.edits) sources.add_edit(unit, file, edit);
  for (const std::string& other : request.other_sources) sources.add(Unit(other, flags));
  scop.files = sources.files();
  return scop;
}

int run(const std::vector<std::string>& words) {
  if (words.size() != 2 && (words.size() != 3 || words[1] != "--request")) {
    throw InputError("usage: warptune-scop FILE.c; or use `warptune extract`");
  }
  std::vector<std::string> notes;
  std::cout << write_scop(
      parse(words.size() == 2 ? ParseRequest{words[1]} : decode<ParseRequest>(words[2]), notes));
  for (const std::string& note : notes) std::cerr << note << '\n';
  return std::cout.flush() ? 0 : 3;
}

}  // namespace
}  // namespace warptune::codegen::polyhedral::frontend

int main(int argc, char** argv) {
  try {
    return warptune::codegen::polyhedral::frontend::run({argv, argv + argc});
  } catch (const warptune::InputError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 3;
  }
}
