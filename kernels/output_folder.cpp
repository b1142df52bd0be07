#include "kernels/output_folder.hpp"

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::kernels {
namespace {

namespace fs = std::filesystem;

constexpr const char* list_extension = ".warptune";

/// Each is a hash, a space and a file's name.
using Lines = std::set<std::string>;

Lines lines_of(const fs::path& list) {
  if (hash_of_file(list).empty()) return {};
  const std::vector<std::string> lines = split(read_file(list), '\n');
  return {lines.begin(), lines.end()};
}

std::string text_of(const Lines& lines) {
  return join(std::vector(lines.begin(), lines.end()), "\n") + "\n";
}

std::string line_for(const fs::path& folder, const std::string& name) {
  return hash_of_file(folder / name) + " " + name;
}

/// What the lists of other labels hold. Two programs in one folder may share a header.
Lines listed_beside(const fs::path& list) {
  Lines lines;
  std::error_code missing;
  for (const fs::path& other : fs::directory_iterator(list.parent_path(), missing)) {
    if (other.extension() == list_extension && other.filename() != list.filename())
      lines.merge(lines_of(other));
  }
  return lines;
}

/// Earlier versions kept no list, but named themselves at the top of what they generated, and left
/// a stamp in a folder that was made for a build. Their copies of headers have no such sign.
bool is_from_earlier_version(const fs::path& folder, const std::vector<File>& files,
                             const Lines& listed) {
  constexpr size_t heading_bytes = 400;
  return std::ranges::any_of(files, [&](const File& file) {
    const fs::path path = folder / file.path;
    if (hash_of_file(path).empty() || listed.contains(line_for(folder, file.path))) return false;
    return file.path.ends_with(".stamp") ||
           contains(read_file(path).substr(0, heading_bytes), "enerated by warptune");
  });
}

}  // namespace

void replace_emitted_files(const fs::path& folder, const std::string& label,
                           const std::vector<File>& files) {
  const fs::path list = fs::absolute(folder / ("." + label + list_extension));
  const Lines before = lines_of(list);
  const Lines others = listed_beside(list);
  const bool inherited = !fs::exists(list) && is_from_earlier_version(folder, files, others);
  Lines after;
  std::vector<const File*> changed;
  for (const File& file : files) {
    const std::string wanted = hash_hex(file.text) + " " + file.path;
    const std::string found = line_for(folder, file.path);
    const bool listed = inherited || before.contains(found) || others.contains(found);
    // A file that happens to be right already is not ours for that, and a build need not see it
    // change.
    if (found != wanted || listed) after.insert(wanted);
    if (found == wanted) continue;
    std::error_code missing;
    if (fs::exists(fs::symlink_status(folder / file.path, missing)) && !listed) {
      throw InputError(
          "-o {}: that would overwrite {}, which is not as warptune wrote it; move it away, or "
          "name "
          "another folder",
          folder.string(), (folder / file.path).string());
    }
    changed.push_back(&file);
  }
  if (changed.empty() && after == before) return;
  // If this is cut short, the old files and the new are both known to be ours.
  Lines both = before;
  both.insert(after.begin(), after.end());
  write_file(list, text_of(both));
  for (const File* file : changed) write_file(folder / file->path, file->text);
  for (const std::string& line : before) {
    const std::string name = line.substr(line.find(' ') + 1);
    if (!contains(name, "/") && !after.contains(line) && !others.contains(line) &&
        line_for(folder, name) == line)
      fs::remove(folder / name);
  }
  write_file(list, text_of(after));
}

}  // namespace warptune::kernels
