#pragma once

#include <fmt/core.h>

#include <string>

namespace warptune::codegen {

/// Builds indented source text.
class Writer {
 public:
  /// Adds `text`, which may have several lines, at the current indentation.
  void text(std::string_view text);
  void blank() { text_ += '\n'; }
  /// Adds `head {` and indents.
  void open(std::string_view head = "");
  /// Adds `} else {`.
  void otherwise();
  void close(std::string_view tail = "");

  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text(fmt::format(format, std::forward<Args>(args)...));
  }

  /// Adds what `body` writes, within braces after `head`.
  template <typename Body>
  void block(std::string_view head, const Body& body) {
    open(head);
    body();
    close();
  }

  const std::string& str() const { return text_; }

 private:
  std::string text_;
  size_t depth_ = 0;
};

/// `text` as `//` lines of at most 100 columns, which nothing in it can end or continue.
std::string comment(std::string_view text);

/// `text` as C string literals, one for each line.
std::string string_literal(std::string_view text);

}  // namespace warptune::codegen
