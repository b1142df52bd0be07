#include "kernels/user/source.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace warptune::kernels::user {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_source_bytes = size_t{64} << 20;

bool in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// The end of the comment or the string that starts at `at`; `at` itself if none does.
size_t end_of_aside(std::string_view text, size_t at) {
  const auto past = [&](std::string_view end) {
    return std::min(text.find(end, at + 2), text.size() - end.size()) + end.size();
  };
  if (text.substr(at, 2) == "//") return std::min(text.find('\n', at), text.size());
  if (text.substr(at, 2) == "/*") return past("*/");
  if (text[at] != '"' && text[at] != '\'') return at;
  size_t end = at + 1;
  while (end < text.size() && text[end] != text[at] && text[end] != '\n')
    end += text[end] == '\\' ? 2 : 1;
  return std::min(end + (text.substr(std::min(end, text.size()), 1) == "\n" ? 0 : 1), text.size());
}

std::string directive_at(std::string_view text, size_t& at) {
  std::string line;
  while (at < text.size() && text[at] != '\n') {
    const size_t end = text.substr(at, 2) == "\\\n" ? at + 2 : end_of_aside(text, at);
    line += end == at ? text.substr(at, 1) : text[at] == '"' ? text.substr(at, end - at) : " ";
    at = std::max(end, at + 1);
  }
  return line;
}

std::string line_directive(const std::string& path) {
  return fmt::format(
      "#line 1 \"{}\"\n",
      replace_all(replace_all(replace_all(fs::path(path).filename(), "\\", "_"), "\"", "_"), "\n",
                  "_"));
}

}  // namespace

bool is_word(const std::string& token) {
  return in_word(token[0]) && std::isdigit(static_cast<unsigned char>(token[0])) == 0;
}

std::string read_source(const fs::path& path) {
  return replace_all(replace_all(read_text(path, max_source_bytes), "\r\n", "\n"), "\r", "\n");
}

std::vector<std::string> tokens_of(std::string_view text) {
  std::vector<std::string> tokens;
  for (size_t at = 0; at < text.size();) {
    size_t end = end_of_aside(text, at);
    if (end > at || std::isspace(static_cast<unsigned char>(text[at])) != 0 || text[at] == '\\') {
      at = std::max(end, at + 1);
    } else if (text[at] == '#') {
      tokens.push_back(directive_at(text, at));
    } else {
      const bool number = std::isdigit(static_cast<unsigned char>(text[at])) != 0;
      while (end < text.size() && (in_word(text[end]) || (number && text[end] == '.'))) ++end;
      end = std::max(end, at + (text.substr(at, 2) == "::" ? 2 : 1));
      tokens.emplace_back(text.substr(at, end - at));
      at = end;
    }
  }
  return tokens;
}

Source::Source(const std::vector<fs::path>& files, const std::vector<fs::path>& include_folders)
    : own_(files.size()) {
  std::set<std::string> seen;
  for (const fs::path& path : files) {
    files_.push_back({fs::weakly_canonical(path), read_source(path)});
    text_ += line_directive(path) + files_.back().text + "\n";
    const fs::path folder = fs::absolute(path).parent_path();
    if (std::ranges::count(folders_, folder) == 0) folders_.push_back(folder);
  }
  append(folders_, include_folders);
  std::string hashes;
  for (size_t i = 0; i < files_.size(); ++i) {
    times_.push_back(fs::last_write_time(files_[i].path));
    hashes += hash_hex(files_[i].text);
    for (bool constant = false; const std::string& token : tokens_of(files_[i].text)) {
      constant = token == "__constant__" || (constant && token != ";");
      if (constant) constants_.insert(token);
      if (token[0] != '#') {
        words_.insert(token);
        continue;
      }
      // A pasted name, or a header that a macro names, could be anything.
      if (contains(token, "##") ||
          (contains(token, "include ") && token.find_first_of("\"<") == std::string::npos))
        words_.insert("##");
      for (std::string& word : tokens_of(replace_all(token, "#", " ")))
        words_.insert(std::move(word));
      const std::optional<fs::path> header = resolve(token, files_[i].path);
      if (!header || !seen.insert(*header).second) continue;
      if (seen.size() > max_headers)
        throw InputError("{}: includes over {} headers", files[0].string(), max_headers);
      files_.push_back({*header, read_source(*header)});
    }
  }
  hash_ = hash_hex(hashes);
}

std::optional<fs::path> Source::resolve(const std::string& line, const fs::path& includer) const {
  const size_t open = line.find_first_of("\"<");
  if (open == std::string::npos ||
      tokens_of(line.substr(1, open - 1)) != std::vector<std::string>{"include"})
    return std::nullopt;
  const std::string name = line.substr(open + 1, line.find_first_of("\">", open + 1) - open - 1);
  std::vector<fs::path> folders = folders_;
  if (line[open] == '"') folders.insert(folders.begin(), includer.parent_path());
  for (const fs::path& folder : folders) {
    if (std::error_code missing; fs::is_regular_file(folder / name, missing))
      return fs::weakly_canonical(folder / name);
  }
  return std::nullopt;
}

bool Source::may_use(const std::string& name) const {
  return words_.contains(name) || words_.contains("##");
}

void Source::require_unchanged() const {
  for (size_t i = own_; i < files_.size(); ++i) {
    std::error_code missing;
    if (fs::last_write_time(files_[i].path, missing) != times_[i] &&
        read_source(files_[i].path) != files_[i].text)
      throw InputError("{} has changed during the run; start again to tune the new text",
                       files_[i].path);
  }
}

void Source::flatten(const File& file, std::vector<std::string>& open, std::string& out) const {
  if (out.size() > max_source_bytes)
    throw InputError("{}: with its headers it has over {} MiB", files_[0].path,
                     max_source_bytes >> 20);
  // A header that includes itself has a guard, which would leave nothing of it.
  if (std::ranges::count(open, file.path) > 0) return;
  open.push_back(file.path);
  bool guarded = false;
  for (size_t begin = 0; begin < file.text.size();) {
    const size_t end = std::min(file.text.find('\n', begin), file.text.size());
    const std::string line = file.text.substr(begin, end - begin);
    const std::string directive(trim(line).starts_with('#') ? trim(line) : "#");
    begin = end + 1;
    const std::optional<fs::path> header =
        contains(directive, "\"") ? resolve(directive, file.path) : std::nullopt;
    if (const auto found = std::ranges::find(files_, header.value_or("").string(), &File::path);
        found != files_.end()) {
      flatten(*found, open, out);
    } else if (!guarded &&
               tokens_of(directive.substr(1)) == std::vector<std::string>{"pragma", "once"}) {
      guarded = true;
      out += fmt::format("#ifndef ONCE_{0:.8}\n#define ONCE_{0:.8}\n", hash_hex(file.text));
    } else {
      out += line + "\n";
    }
  }
  if (guarded) out += "#endif\n";
  open.pop_back();
}

std::string Source::flattened() const {
  std::string out;
  std::vector<std::string> open;
  for (size_t i = 0; i < own_; ++i) flatten(files_[i], open, out);
  return out;
}

}  // namespace warptune::kernels::user
