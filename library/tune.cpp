#include <dlfcn.h>

#include <span>

#include "core/error.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "library/errors.hpp"
#include "warptune/warptune.h"

namespace warptune::library {
namespace {

namespace fs = std::filesystem;

std::string program() {
  if (std::string named = environment_variable("WARPTUNE"); !named.empty()) return named;
  Dl_info library = {};
  dladdr(reinterpret_cast<void*>(&program), &library);
  const fs::path folder =
      fs::path(library.dli_fname == nullptr ? "" : library.dli_fname).parent_path();
  // As it is installed, and as it is built.
  for (const fs::path& path : {folder / "warptune/warptune", folder / "warptune"}) {
    if (fs::is_regular_file(path)) return path;
  }
  return "warptune";
}

}  // namespace
}  // namespace warptune::library

int warptune_tune(const warptune_file* files, size_t file_count, const char* const* options,
                  size_t option_count) {
  using namespace warptune;
  constexpr int environment_status = 3;
  return library::guarded(environment_status, [&] {
    if (file_count == 0) throw InputError("warptune_tune needs a TOML file");
    const TemporaryFolder folder;
    for (const warptune_file& file : std::span(files, file_count)) {
      if (contains(file.name, "/")) throw InputError("the name '{}' has a slash", file.name);
      write_file(folder / file.name, {static_cast<const char*>(file.bytes), file.size});
    }
    std::vector<std::string> command = {library::program(), "tune", folder / files[0].name};
    command.insert(command.end(), options, options + option_count);
    const Completed done = run_command(command, Seconds(1e9));
    if (done.status != 0) library::keep_error("warptune " + done.ending + ":\n" + done.err);
    return done.status < 0 ? environment_status : done.status;
  });
}
