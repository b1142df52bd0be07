#pragma once

// The C++17 face of warptune.h. Failures are thrown as std::runtime_error.

#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "warptune/warptune.h"

namespace warptune {

/// Valid for as long as the Results that it came from.
class Winner {
 public:
  explicit Winner(const warptune_winner* winner) : winner_(winner) {}

  explicit operator bool() const { return winner_ != nullptr; }
  const warptune_winner* operator->() const {
    if (winner_ == nullptr) throw std::runtime_error(warptune_error());
    return winner_;
  }

  /// A parameter or a macro.
  const warptune_value& operator[](const char* name) const {
    const warptune_value* value = warptune_get(operator->(), name);
    if (value == nullptr) throw std::runtime_error(std::string("the winner has no value ") + name);
    return *value;
  }

  std::vector<std::string> flags() const {
    return {(*this)->flags, (*this)->flags + (*this)->flag_count};
  }

 private:
  const warptune_winner* winner_;
};

class Results {
 public:
  explicit Results(const std::string& path)
      : results_(warptune_open(path.c_str()), warptune_close) {
    if (!results_) throw std::runtime_error(warptune_error());
  }

  Winner find(const char* workload, std::initializer_list<warptune_size> sizes = {},
              const char* device = nullptr, const char* cases = nullptr) const {
    return Winner(
        warptune_find(results_.get(), workload, device, cases, sizes.begin(), sizes.size()));
  }

 private:
  std::unique_ptr<warptune_results, void (*)(warptune_results*)> results_;
};

/// Tunes a kernel on the program's own source text and buffers. Each step stands for a key of the
/// TOML file. Kernels run in another process, so the buffers are copied and never changed; they
/// must live until `tune` returns.
class Job {
 public:
  /// `language` is "cuda" or "opencl".
  Job(std::string workload, const std::string& language, std::string source)
      : file_(std::move(workload) + ".toml"),
        source_(std::move(source)),
        toml_("source = 'source'\nlanguage = " + literal(language) + "\n") {}

  Job& size(const std::string& name, int64_t value) {
    return set("sizes." + literal(name), std::to_string(value));
  }

  Job& parameter(const std::string& name, const std::vector<int64_t>& values) {
    std::string list;
    for (const int64_t value : values) list += std::to_string(value) + ", ";
    return set("parameters." + literal(name), "[" + list + "]");
  }

  Job& constraint(const std::string& expression) {
    constraints_ += literal(expression) + ", ";
    return *this;
  }

  /// An argument that is passed by value.
  Job& value(const std::string& name, const std::string& expression) {
    return set(argument(name, "value"), literal(expression));
  }

  /// What a buffer holds at the start. `data` has `data()` and `size()`.
  template <typename Container>
  Job& input(const std::string& name, const Container& data) {
    return set(argument(name, "file"), add(data));
  }

  /// A buffer of so many elements, which is held against the default config's.
  Job& output(const std::string& name, const std::string& length) {
    return set(argument(name, "length"), literal(length));
  }

  /// What an input or an output must hold at the end.
  template <typename Container>
  Job& answer(const std::string& name, const Container& data) {
    return set(argument(name, "answer"), add(data));
  }

  /// `block` and `threads` are expressions, each a number or a list.
  Job& launch(const std::string& kernel, const std::string& block, const std::string& threads) {
    kernels_ += "{ name = " + literal(kernel) + ", block = " + literal(block) +
                ", threads = " + literal(threads) + " }, ";
    return *this;
  }

  /// Any other key, with its value in TOML, as in `set("check.relative", "1e-3")`.
  Job& set(const std::string& key, const std::string& toml) {
    toml_ += key + " = " + toml + "\n";
    return *this;
  }

  /// `options` are those of `warptune tune`. Returns the database, in which to find the winner.
  Results tune(const std::string& database, const std::vector<std::string>& options = {}) const {
    const std::string toml =
        toml_ + "constraints = [" + constraints_ + "]\nkernel = [" + kernels_ + "]\n";
    std::vector<warptune_file> files = {{file_.c_str(), toml.data(), toml.size()},
                                        {"source", source_.data(), source_.size()}};
    for (const Data& data : data_) files.push_back({data.name.c_str(), data.bytes, data.size});
    std::vector<const char*> words = {"--db", database.c_str()};
    for (const std::string& option : options) words.push_back(option.c_str());
    if (warptune_tune(files.data(), files.size(), words.data(), words.size()) != 0)
      throw std::runtime_error(warptune_error());
    return Results(database);
  }

 private:
  struct Data {
    std::string name;
    const void* bytes;
    size_t size;
  };

  static std::string literal(const std::string& text) {
    std::string result = "\"";
    for (const char c : text)
      result += c == '\n' ? "\\n" : std::string(c == '"' || c == '\\' ? "\\" : "") + c;
    return result + "\"";
  }

  static std::string argument(const std::string& name, const char* key) {
    return "arguments." + literal(name) + "." + key;
  }

  template <typename Container>
  std::string add(const Container& data) {
    data_.push_back(
        {"data" + std::to_string(data_.size()), data.data(), data.size() * sizeof *data.data()});
    return literal(data_.back().name);
  }

  std::string file_;
  std::string source_;
  std::string toml_;
  std::string constraints_;
  std::string kernels_;
  std::vector<Data> data_;
};

}  // namespace warptune
