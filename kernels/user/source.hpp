#pragma once

#include <set>

#include "core/files.hpp"
#include "kernels/user/spec.hpp"

namespace warptune::kernels::user {

/// Source files, and the headers of their own project that they may include.
class Source {
 public:
  static constexpr size_t max_headers = 20'000;

  Source(const std::vector<std::filesystem::path>& files,
         const std::vector<std::filesystem::path>& include_folders);

  /// The files one after another, with `#line` directives.
  const std::string& text() const { return text_; }
  /// The same with its quoted includes written out, so that it stands alone.
  std::string flattened() const;

  /// The files, then the headers.
  const std::vector<File>& files() const { return files_; }
  /// Those given, after the folders of the files themselves.
  const std::vector<std::filesystem::path>& folders() const { return folders_; }
  const std::string& hash() const { return hash_; }

  /// Whether a macro of this name could change the code.
  bool may_use(const std::string& name) const;

  /// Whether a `__constant__` declaration has this name.
  bool declares_constant(const std::string& name) const { return constants_.contains(name); }

  /// The compiler reads the headers anew for each variant. Throws InputError if one has changed.
  void require_unchanged() const;

 private:
  std::optional<std::filesystem::path> resolve(const std::string& line,
                                               const std::filesystem::path& includer) const;
  void flatten(const File& file, std::vector<std::string>& open, std::string& out) const;

  std::vector<std::filesystem::path> folders_;
  std::vector<File> files_;
  size_t own_ = 0;
  std::vector<std::filesystem::file_time_type> times_;
  std::string text_;
  std::string hash_;
  std::set<std::string> words_;
  std::set<std::string> constants_;
};

/// With line feeds only.
std::string read_source(const std::filesystem::path& path);

/// The words, numbers and punctuation of C, without comments and strings. Each line of the
/// preprocessor is one token.
std::vector<std::string> tokens_of(std::string_view text);

bool is_word(const std::string& token);

}  // namespace warptune::kernels::user
