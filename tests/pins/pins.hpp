#pragma once

// The files in this folder that tests hold the generators to, and that scripts/pin writes anew.

#include "tests/support/harness.hpp"

namespace warptune::test {

/// Lines of the form `VALUES : KEY`, after a heading of comments.
class PinFile {
 public:
  struct Line {
    Words values;
    std::string key;
  };

  explicit PinFile(const std::string& name) : path_(source_path("tests/pins/" + name)) {
    for (const std::string& line : split(read_file(path_), '\n')) {
      if (line.starts_with('#')) {
        heading_ += line + "\n";
      } else {
        const size_t colon = line.find(": ");
        lines.push_back({split(line.substr(0, colon), ' '), line.substr(colon + 2)});
      }
    }
  }

  /// Whether scripts/pin runs the tests, which then write what they find.
  static bool pinning() { return !environment_variable("WARPTUNE_PIN").empty(); }

  void save() const {
    std::string text = heading_;
    for (const Line& line : lines) text += join(line.values, " ") + " : " + line.key + "\n";
    write_file(path_, text);
  }

  std::vector<Line> lines;

 private:
  std::string path_;
  std::string heading_;
};

}  // namespace warptune::test
