#include "tuner/run/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>

#include "reports/winner.hpp"

namespace warptune::tuner {
namespace {

constexpr size_t bar_width = 20;
constexpr Seconds redraw_pause{0.05};
constexpr Seconds line_pause{10};

size_t terminal_columns() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

std::string format_duration(Seconds duration) {
  const int64_t seconds = std::llround(std::min(duration.count(), 1e15));
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3600) return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  return fmt::format("{}h{:02}m", seconds / 3600, seconds / 60 % 60);
}

Progress::Progress(std::string title, size_t done, std::optional<size_t> total,
                   std::optional<Seconds> time)
    : title_(std::move(title)),
      first_(done),
      total_(total),
      time_(time),
      terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (terminal_) std::fputs("\r\033[K", stderr);
}

std::optional<Seconds> Progress::time_left(size_t done) const {
  const Seconds elapsed = Clock::now() - start_;
  std::optional<Seconds> left;
  if (time_) left = std::max(Seconds(0), *time_ - elapsed);
  if (total_ && done > first_) {
    const Seconds by_count = elapsed * static_cast<double>(*total_ - std::min(done, *total_)) /
                             static_cast<double>(done - first_);
    left = std::min(left.value_or(by_count), by_count);
  }
  return left;
}

void Progress::update(size_t done, size_t failed, std::optional<double> best_ms,
                      const std::string& unit) {
  const auto now = Clock::now();
  if (done != total_ && now - shown_ < (terminal_ ? redraw_pause : line_pause)) return;
  shown_ = now;
  const std::optional<Seconds> left = time_left(done);
  std::string text = total_ ? fmt::format("{}/{}", done, *total_) : fmt::format("{}", done);
  text += unit;
  if (failed > 0) text += fmt::format(", {} failed", failed);
  if (best_ms) text += ", best " + reports::format_ms(*best_ms);
  if (left) text += ", " + format_duration(*left) + " left";
  if (!terminal_) {
    fmt::print(stderr, "{}: {}\n", title_, text);
    return;
  }
  const Seconds elapsed = now - start_;
  const auto filled = static_cast<size_t>(left ? bar_width * (elapsed / (elapsed + *left)) : 0);
  const std::string line =
      fmt::format("{} [{:{}}] {}", title_, std::string(filled, '#'), bar_width, text);
  fmt::print(stderr, "\r\033[K{}", line.substr(0, terminal_columns() - 1));
}

}  // namespace warptune::tuner
