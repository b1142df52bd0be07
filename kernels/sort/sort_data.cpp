#include "kernels/sort/sort_data.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>
#include <utility>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/random.hpp"
#include "core/text.hpp"

namespace warptune::kernels {
namespace {

using codegen::sortnet::Payload;
using codegen::sortnet::SortKind;

template <typename Key>
using Bits = std::conditional_t<sizeof(Key) == 4, uint32_t, uint64_t>;

/// The documented order, written without the kernels' bit tricks: numbers by value, with -0 before
/// +0; then the positive NaNs by rising payload; then the negative ones by falling payload.
template <typename Key>
bool before(Key a, Key b) {
  if constexpr (std::is_floating_point_v<Key>) {
    if (std::isnan(a) != std::isnan(b)) return std::isnan(b);
    if (std::signbit(a) != std::signbit(b))
      return std::isnan(a) ? std::signbit(b) : std::signbit(a);
    if (std::isnan(a)) {
      const auto [x, y] = std::pair(std::bit_cast<Bits<Key>>(a), std::bit_cast<Bits<Key>>(b));
      return std::signbit(a) ? y < x : x < y;
    }
  }
  return a < b;
}

template <typename Key>
void fill_keys(std::span<Key> keys) {
  using Limits = std::numeric_limits<Key>;
  const std::vector<Key> special = {Limits::max(),
                                    Limits::lowest(),
                                    0,
                                    static_cast<Key>(-Key{0}),
                                    Limits::infinity(),
                                    static_cast<Key>(-Limits::infinity()),
                                    Limits::quiet_NaN(),
                                    static_cast<Key>(-Limits::quiet_NaN()),
                                    std::bit_cast<Key>(~Bits<Key>{0}),
                                    std::bit_cast<Key>(~Bits<Key>{0} >> 1)};
  Random random(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    switch (random.below(16)) {
      case 0: keys[i] = special[random.below(special.size())]; break;
      case 1: keys[i] = i > 0 ? keys[i - 1 - random.below(std::min<size_t>(i, 50))] : 0; break;
      default: keys[i] = std::bit_cast<Key>(static_cast<Bits<Key>>(random.bits()));
    }
  }
}

class Builder {
 public:
  Builder(const SortKind& kind, const Offsets& offsets)
      : kind_(kind), offsets_(offsets), count_(offsets.back()) {}

  template <typename Key>
  Dataset build() {
    const std::span keys(reinterpret_cast<Key*>(add("keys_in", kind_.key_word(), count_, true)),
                         count_);
    auto* sorted = reinterpret_cast<Key*>(add("keys_out", kind_.key_word(), count_, false));
    fill_keys(keys);
    char* values = kind_.payload == Payload::value
                       ? add("values_in", kind_.value_word(), count_, true)
                       : nullptr;
    char* moved = kind_.paired() ? add("values_out", kind_.value_word(), count_, false) : nullptr;
    const auto width = static_cast<size_t>(size_of(kind_.value));
    Random random(2);
    if (values != nullptr)
      std::generate_n(values, count_ * width, [&] { return static_cast<char>(random.bits()); });

    std::vector<uint32_t> order;
    for (size_t row = 0; row + 1 < offsets_.size(); ++row) {
      const size_t base = offsets_[row];
      order.resize(offsets_[row + 1] - base);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, [&](uint32_t a, uint32_t b) {
        return kind_.descending ? before(keys[base + b], keys[base + a])
                                : before(keys[base + a], keys[base + b]);
      });
      for (size_t i = 0; i < order.size(); ++i) {
        const size_t to = base + position(i, order.size());
        sorted[to] = keys[base + order[i]];
        if (moved == nullptr) continue;
        std::memcpy(moved + to * width,
                    values != nullptr ? values + (base + order[i]) * width
                                      : reinterpret_cast<char*>(&order[i]),
                    width);
      }
    }
    if (kind_.extent == codegen::sortnet::Extent::ragged) {
      std::ranges::copy(
          offsets_, reinterpret_cast<int32_t*>(add("offsets", Scalar::i32, offsets_.size(), true)));
    }
    return dataset_;
  }

 private:
  char* add(const std::string& name, Scalar type, size_t count, bool input) {
    const Mapping& memory =
        *dataset_.storage.emplace_back(std::make_shared<Mapping>(count * size_of(type)));
    dataset_.buffers[name] = {
        input ? memory.path() : "", input ? "" : memory.path(), size_of(type), {{0, type}}};
    return memory.bytes().data();
  }

  size_t position(size_t rank, size_t length) const {
    const auto rows = static_cast<size_t>(kind_.slab_rows());
    const size_t slab = rows * SortKind::slab_lanes;
    if (!kind_.slab_order || rank >= length / slab * slab) return rank;
    return rank / slab * slab + rank % rows * SortKind::slab_lanes + rank % slab / rows;
  }

  const SortKind& kind_;
  const Offsets& offsets_;
  size_t count_;
  Dataset dataset_;
};

/// Takes `4.0` and `4e+00` too, which is how NumPy and spreadsheets may save a 4.
std::optional<double> number_in(std::string_view word) {
  double number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  return error == std::errc{} && end == word.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

Offsets seeded_offsets(Lengths lengths, int64_t rows, int64_t mean) {
  Random random(3);
  std::vector<double> ends(static_cast<size_t>(rows));
  double sum = 0;
  for (double& end : ends) {
    // A Pareto tail, cut where one segment would outweigh all others.
    const double skewed = std::min(1 / (1 - random.fraction()) - 1, static_cast<double>(rows));
    end = sum += lengths == Lengths::skewed ? skewed * skewed / (1 + skewed) : random.fraction();
  }
  Offsets offsets = {0};
  for (int64_t row = 1; row <= rows; ++row) {
    const bool fixed = lengths == Lengths::equal || row == rows;
    offsets.push_back(static_cast<int32_t>(
        fixed ? row * mean : std::llround(ends[row - 1] / sum * static_cast<double>(rows * mean))));
  }
  return offsets;
}

Offsets read_offsets(const std::string& path) {
  std::string text = replace_all(replace_all(read_file(path), "\xef\xbb\xbf", ""), "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  std::ranges::replace_if(
      text, [](char c) { return c == ',' || c == ';' || c == '\t' || c == '"'; }, ' ');
  Offsets offsets;
  bool titled = false;
  for (size_t begin = 0, line = 1; begin < text.size(); ++line) {
    const size_t end = std::min(text.find('\n', begin), text.size());
    const std::vector<std::string> words =
        split(std::string_view(text).substr(begin, end - begin), ' ');
    begin = end + 1;
    if (words.empty() || words[0].starts_with('#')) continue;
    if (offsets.empty() && !number_in(words[0]) && !std::exchange(titled, true)) continue;
    for (const std::string& word : words) {
      const std::optional<double> offset = number_in(word);
      if (!offset || *offset != std::floor(*offset) || *offset > codegen::sortnet::max_keys) {
        throw InputError("{}:{}: '{}' is not a whole number up to {}", path, line, word,
                         codegen::sortnet::max_keys);
      }
      if (offsets.empty() && *offset != 0)
        throw InputError("{}:{}: the first offset is {}, but must be 0", path, line, *offset);
      if (!offsets.empty() && *offset < offsets.back()) {
        throw InputError("{}:{}: the offsets decrease, from {} to {}", path, line, offsets.back(),
                         *offset);
      }
      offsets.push_back(static_cast<int32_t>(*offset));
    }
  }
  if (offsets.size() < 2) throw InputError("{}: there must be at least two offsets", path);
  return offsets;
}

Dataset sort_dataset(const SortKind& kind, const Offsets& offsets, std::string id) {
  Builder builder(kind, offsets);
  Dataset dataset = with_type(kind.key, [&]<typename Key>(Key) {
    if constexpr (sizeof(Key) >= 4) return builder.build<Key>();
    return Dataset{};
  });
  dataset.id = std::move(id);
  return dataset;
}

}  // namespace warptune::kernels
