#pragma once

#include <optional>
#include <string>

#include "core/process.hpp"

namespace warptune::tuner {

/// Shows on standard error how far a search is: a bar on a terminal, else occasional lines.
class Progress {
 public:
  /// `done` counts earlier runs' trials. Either bound may be missing.
  Progress(std::string title, size_t done, std::optional<size_t> total,
           std::optional<Seconds> time);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// `unit` follows the count.
  void update(size_t done, size_t failed, std::optional<double> best_ms,
              const std::string& unit = "");

 private:
  std::optional<Seconds> time_left(size_t done) const;

  std::string title_;
  size_t first_;
  std::optional<size_t> total_;
  std::optional<Seconds> time_;
  bool terminal_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_;
};

/// Such as "42s", "3m05s" or "8h00m".
std::string format_duration(Seconds duration);

}  // namespace warptune::tuner
