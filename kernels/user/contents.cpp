#include "kernels/user/contents.hpp"

#include <algorithm>
#include <cstring>

#include "core/files.hpp"
#include "core/random.hpp"
#include "core/text.hpp"
#include "kernels/user/npy.hpp"

namespace warptune::kernels::user {
namespace {

constexpr double usual_integer_bound = 100;

/// A file of elements: their very bytes, or numbers to convert.
class DataFile {
 public:
  DataFile(const Text& name, const Element& element, const Scope& scope)
      : element_(element), fields_(element.fields()) {
    const std::string given = scope.expand(name);
    const std::filesystem::path path = scope.spec().folder() / given;
    place_ = name.place + ": " + given;
    at_place(place_, [&] {
      if (!std::filesystem::is_regular_file(path)) throw InputError("no such file");
      const std::span<const char> bytes = mapping_.emplace(path).bytes();
      const std::optional<NpyArray> parsed = parse_npy(bytes);
      if (!parsed && path.extension() == ".npy") throw InputError("not one of NumPy's files");
      array_ = parsed.value_or(NpyArray{.bytes = bytes});
      const bool same = array_.type && !array_.big_endian &&
                        std::ssize(fields_) * size_of(*array_.type) == element.bytes &&
                        std::ranges::all_of(
                            fields_, [&](const Field& field) { return field.type == array_.type; });
      if (same || element.kind == Element::Kind::opaque) array_.type.reset();
      if (std::ssize(array_.bytes) % stride() != 0)
        throw InputError("its {} bytes are no whole number of elements of {}", array_.bytes.size(),
                         stride());
    });
  }

  int64_t elements() const { return std::ssize(array_.bytes) / stride(); }

  void require_size(int64_t bytes) const {
    if (elements() * element_.bytes != bytes)
      throw InputError("{}: has {} elements, where {} are needed", place_, elements(),
                       bytes / element_.bytes);
  }

  void read(std::span<char> bytes) const {
    require_size(std::ssize(bytes));
    at_place(place_, [&] {
      if (!array_.type) return void(std::ranges::copy(array_.bytes, bytes.begin()));
      const int64_t width = size_of(*array_.type);
      const char* from = array_.bytes.data();
      for (int64_t at = 0; at < std::ssize(bytes); at += element_.bytes) {
        for (const Field& field : fields_) {
          convert(std::exchange(from, from + width), field.type, &bytes[at + field.offset]);
        }
      }
    });
  }

 private:
  int64_t stride() const {
    return array_.type ? size_of(*array_.type) * std::ssize(fields_) : element_.bytes;
  }

  void convert(const char* from, Scalar type, char* to) const {
    const Scalar held = array_.type.value();
    std::array<char, 8> number = {};
    array_.big_endian ? std::reverse_copy(from, from + size_of(held), number.data())
                      : std::copy_n(from, size_of(held), number.data());
    if (held == type) return void(std::copy_n(number.data(), size_of(type), to));
    const double real = load_number(held, number.data());
    const bool wide = held == Scalar::i64 || (held == Scalar::u64 && real < 0x1p63);
    store_value(type, wide ? Value(std::bit_cast<int64_t>(number)) : Value(real), to);
  }

  const Element& element_;
  std::vector<Field> fields_;
  std::string place_;
  std::optional<Mapping> mapping_;
  NpyArray array_;
};

void fill_by_formula(std::span<char> bytes, const Element& element, const Term& value) {
  std::vector<std::pair<Field, BoundExpr>> parts;
  bool constant = true;
  for (const auto& [leaf, expr] : leaves_of(element, value)) {
    for (const std::string& name : expr.names()) {
      if (name != "i")
        throw InputError(
            "a buffer's contents cannot depend on the parameter '{}'; make them in a [before] "
            "kernel",
            name);
    }
    for (const Field& field : leaf.fields())
      parts.emplace_back(Field{leaf.offset + field.offset, field.type}, BoundExpr(expr, {"i"}));
    constant = constant && expr.names().empty();
  }
  const int64_t count = std::ssize(bytes) / element.bytes;
  std::vector<Value> index(1);
  for (int64_t i = 0; i < (constant ? std::min<int64_t>(count, 1) : count); ++i) {
    index[0] = i;
    for (const auto& [field, expr] : parts)
      store_value(field.type, expr.value(index), &bytes[i * element.bytes + field.offset]);
  }
  for (auto done = static_cast<size_t>(element.bytes); constant && done < bytes.size(); done *= 2)
    std::memcpy(&bytes[done], bytes.data(), std::min(done, bytes.size() - done));
}

void fill_at_random(std::span<char> bytes, const Element& element, const std::optional<Term>& shape,
                    Random random) {
  const bool normal = shape && shape->expr;
  std::optional<std::pair<double, double>> bounds;
  if (shape && !normal) {
    if (shape->items.size() != 2) throw InputError("random is \"normal\", or a list of two bounds");
    bounds = {real_of(shape->items[0].constant()), real_of(shape->items[1].constant())};
  }
  for (const Field& field : element.fields()) {
    const double usual = is_real(field.type)                     ? 1
                         : field.type == Scalar::boolean         ? 2
                         : element.kind == Element::Kind::opaque ? 256
                                                                 : usual_integer_bound;
    const auto [low, high] = bounds.value_or(std::pair(0.0, usual));
    for (int64_t at = field.offset; at < std::ssize(bytes); at += element.bytes) {
      double number = random.fraction();
      number = normal ? std::sqrt(-2 * std::log1p(-number)) * std::cos(2 * M_PI * random.fraction())
                      : low + (high - low) * number;
      store_number(field.type, is_real(field.type) ? number : std::floor(number), &bytes[at]);
    }
  }
}

}  // namespace

int64_t elements_in_file(const Text& file, const Element& element, const Scope& scope) {
  return DataFile(file, element, scope).elements();
}

void fill(std::span<char> bytes, const Element& element, const Contents& contents,
          const std::string& name, const Scope& scope) {
  if (!contents.file.empty()) return DataFile(contents.file, element, scope).read(bytes);
  if (!contents.value.empty()) {
    const Term value = scope.term(contents.value, {"i"});
    return at_place(contents.value.place, [&] { fill_by_formula(bytes, element, value); });
  }
  const auto shape =
      contents.random.empty() ? std::nullopt : std::optional(scope.term(contents.random));
  const uint64_t seed = contents.seed ? static_cast<uint64_t>(*contents.seed)
                                      : std::stoull(hash_hex(name).substr(0, 16), nullptr, 16);
  at_place(contents.random.place, [&] { fill_at_random(bytes, element, shape, Random(seed)); });
}

void validate_contents(int64_t bytes, const Element& element, const Contents& contents,
                       const Scope& scope) {
  if (!contents.file.empty()) return DataFile(contents.file, element, scope).require_size(bytes);
  std::string first(static_cast<size_t>(std::min(bytes, element.bytes)), '\0');
  fill(first, element, contents, "", scope);
}

}  // namespace warptune::kernels::user
