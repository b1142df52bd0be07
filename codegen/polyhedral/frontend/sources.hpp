#pragma once

#include <map>

#include "codegen/polyhedral/frontend/unit.hpp"

namespace warptune::codegen::polyhedral::frontend {

/// The compiler's options for the request's files: its own, after those of a compilation database.
/// Unless one is named, a `compile_commands.json` is sought in the file's folder, the folders above
/// it, and their `build` folders.
std::vector<std::string> compiler_flags(const ParseRequest& request);

/// The `-D` and `-U` among `flags`, as preprocessor lines.
std::string defines_text(const std::vector<std::string>& flags);

/// Gathers a program's own files, so that they compile in one folder of any machine.
class SourceCollector {
 public:
  void add(const Unit& unit);
  void add_edit(const Unit& unit, CXFile file, const Edit& edit);
  const std::vector<SourceFile>& files() const { return files_; }

 private:
  size_t add_file(const Unit& unit, CXFile file, bool compiled);

  std::vector<SourceFile> files_;
  std::map<std::string, size_t> by_path_;
};

}  // namespace warptune::codegen::polyhedral::frontend
