// Inputs for a file that is no program.

#include <algorithm>
#include <cstring>

#include "core/random.hpp"
#include "core/text.hpp"
#include "kernels/nest/inputs.hpp"

namespace warptune::kernels {
namespace {

using polyhedral::Array;
using polyhedral::Nest;

constexpr uint64_t small_integers = 16;

/// Half the least extent, which leaves room for an offset in a subscript. Lengths that
/// follow from the indices do not count.
uint64_t index_bound(const Nest& nest, const Sizes& sizes) {
  std::vector<int64_t> lengths;
  for (const Array& array : nest.arrays) {
    const bool inspected =
        std::ranges::count(nest.inspections, array.variable, &polyhedral::Inspection::variable) > 0;
    if (array.temporary || inspected) continue;
    for (const Expr& extent : array.extents) lengths.push_back(extent.evaluate(sizes));
  }
  std::erase_if(lengths, [](int64_t length) { return length <= 0; });
  return lengths.empty()
             ? small_integers
             : static_cast<uint64_t>(std::max<int64_t>(1, std::ranges::min(lengths) / 2));
}

void fill(std::span<char> bytes, size_t stride, const Field& field, uint64_t least, uint64_t bound,
          Random& random) {
  with_type(field.type, [&]<typename Number>(Number) {
    const uint64_t limit =
        field.type == Scalar::boolean
            ? 2
            : std::min(bound, sizeof(Number) < 4 ? uint64_t{1} << (8 * sizeof(Number) - 1) : bound);
    for (auto at = static_cast<size_t>(field.offset); at < bytes.size(); at += stride) {
      const auto number = std::is_floating_point_v<Number>
                              ? static_cast<Number>(0.25 + random.fraction())
                              : static_cast<Number>(least + random.below(limit - least));
      std::memcpy(&bytes[at], &number, sizeof number);
    }
  });
}

void copy_table(const polyhedral::Variable& variable, std::span<char> bytes) {
  const Scalar type = variable.type.scalar;
  std::string all;
  for (const polyhedral::Node& item : variable.table) {
    all += item.kind == polyhedral::Kind::real
               ? bytes_of(type, std::strtod(item.text.c_str(), nullptr))
               : bytes_of(type, item.value);
  }
  std::copy_n(all.begin(), std::min(all.size(), bytes.size()), bytes.begin());
}

}  // namespace

int64_t buffer_bytes(const Source& source, const Nest& nest, const Array& array,
                     const Sizes& sizes) {
  if (!array.in_memory || nest.has_work.evaluate(sizes) == 0) return 0;
  return max(array.elements() * source.scop.bytes_of(nest.variable(array.variable).type), 0)
      .evaluate(sizes);
}

std::vector<Field> fields_of(const polyhedral::Scop& scop, const polyhedral::Type& type) {
  if (type.record == polyhedral::none) return {{0, type.scalar}};
  std::vector<Field> fields;
  for (const polyhedral::Member& member : scop.records[type.record].members) {
    int64_t count = 1;
    for (const int64_t extent : member.extents) count *= extent;
    for (int64_t i = 0; i < count; ++i) {
      for (Field field : fields_of(scop, member.type)) {
        field.offset += member.offset + i * scop.bytes_of(member.type);
        fields.push_back(field);
      }
    }
  }
  return fields;
}

Inputs seeded_inputs(const Source& source, const Sizes& sizes) {
  Inputs inputs{sizes, {}, "seeded " + to_text(Problem{sizes})};
  uint64_t seed = 0;
  for (const Nest& nest : source.nests) {
    const auto add = [&](int64_t index, int64_t bytes, uint64_t least, uint64_t bound) {
      const polyhedral::Variable& variable = nest.variable(index);
      const auto contents = inputs.contents[variable.name] = std::make_shared<Mapping>(bytes);
      if (!variable.table.empty()) return copy_table(variable, contents->bytes());
      for (const Field& field : fields_of(source.scop, variable.type)) {
        // With a seed of its own, an array starts the same whatever the lengths are.
        Random random(++seed);
        fill(contents->bytes(), source.scop.bytes_of(variable.type), field, least, bound, random);
      }
    };
    // A lone integer may well be a divisor, and a lone flag is best left on.
    for (const int64_t datum : nest.data)
      add(datum, source.scop.bytes_of(nest.variable(datum).type), 1, small_integers / 2);
    for (const Array& array : nest.arrays) {
      if (array.temporary) continue;
      const uint64_t bound = array.extents.empty() ? 1 : index_bound(nest, sizes);
      add(array.variable, buffer_bytes(source, nest, array, sizes), 0,
          array.steers ? bound : small_integers);
    }
  }
  return inputs;
}

}  // namespace warptune::kernels
