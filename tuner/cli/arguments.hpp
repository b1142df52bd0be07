#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/process.hpp"

namespace warptune::cli {

struct Option {
  /// The long name, then perhaps a comma and a letter; or only the comma and the letter.
  std::string name;
  /// What to call its value. Empty for a switch. One such as `A...` takes several words.
  std::string value;
  std::string help;
  bool repeatable = false;
};

class Arguments;

struct Command {
  std::string name;
  /// What to call the operand; in brackets if it may be left out; with `...` if there may be
  /// several; empty if there is none.
  std::string operand;
  std::string summary;
  std::string example;
  std::vector<Option> options;
  int (*run)(const Arguments&);
};

/// One command line, parsed. Options go by their long names. A value of the wrong form throws
/// InputError when it is asked for.
class Arguments {
 public:
  Arguments(const Command& command, std::vector<std::string> words);

  const std::vector<std::string>& words() const { return words_; }
  std::string operand() const { return text("operand"); }
  bool has(const std::string& name) const { return values_.contains(name); }
  std::string text(const std::string& name, const std::string& otherwise = "") const;
  std::vector<std::string> all(const std::string& name) const;
  /// The first of `choices` is the default.
  std::string choice(const std::string& name, const std::vector<std::string>& choices) const;
  std::optional<int64_t> integer(const std::string& name, int64_t least,
                                 int64_t most = INT64_MAX) const;
  /// Such as 90, 90s, 30m, 8h or 1h30m.
  std::optional<Seconds> duration(const std::string& name) const;

 private:
  std::vector<std::string> words_;
  std::map<std::string, std::vector<std::string>> values_;
};

/// Every command has these too.
std::vector<Option> standard_options();

std::string help_text(const Command& command);

}  // namespace warptune::cli
