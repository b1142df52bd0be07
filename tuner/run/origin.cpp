#include "tuner/run/origin.hpp"

namespace warptune::tuner {
namespace {

namespace fs = std::filesystem;

Origin with_paths(Origin origin, const std::function<fs::path(const fs::path&)>& change) {
  const auto visit = [&](std::string& path) { path = path.empty() ? "" : change(path).string(); };
  kernels::NestOptions& source = origin.source;
  if (origin.is_file()) visit(origin.target);
  for (std::string& path : source.include_folders) visit(path);
  for (std::string& path : source.other_sources) visit(path);
  for (std::string* path : {&source.compile_commands, &source.schedule_file, &source.offsets_file})
    visit(*path);
  return origin;
}

}  // namespace

Origin Origin::relative() const {
  return with_paths(*this, [](const fs::path& path) {
    const fs::path inner =
        fs::absolute(path).lexically_normal().lexically_relative(fs::current_path());
    return inner.empty() || *inner.begin() == ".." ? path : inner;
  });
}

Origin Origin::in_folder(const std::string& root) const {
  return with_paths(*this, [&](const fs::path& path) { return root / path; });
}

}  // namespace warptune::tuner
