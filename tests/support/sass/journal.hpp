#pragma once

// What has been counted. All processes of a run append it to one file, which sass/run sums up.

#include "tests/support/sass/model.hpp"

namespace sass {

class Journal {
 public:
  /// Adds a launch whose blocks are on average like those of the profile.
  void add(const Launch& launch, const Profile& profile, const Estimate& time);
  /// Adds to one of the totals that belong to no kernel.
  void add(const std::string& total, double amount) { totals_[total] += amount; }
  /// Writes the sums and then a record of this kind, such as a mark or a fault.
  void note(const char* kind, const std::string& text);
  /// Writes the sums, and starts them again from zero.
  void flush();

 private:
  using Sums = std::map<std::string, double>;
  struct Entry {
    std::string identity, name;
    Sums least, most = {}, sums = {}, by_class = {}, bounds = {};
  };

  std::vector<Entry> kernels_;
  Sums totals_;
};

}  // namespace sass
