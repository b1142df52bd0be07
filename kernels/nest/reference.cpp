#include "kernels/nest/reference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>

#include "core/text.hpp"
#include "kernels/nest/reference_program.hpp"

namespace warptune::kernels {
namespace {

using polyhedral::Array;
using polyhedral::Nest;

/// A double has digits to spare: an error in the logic is still far above this.
constexpr double double_unit = 0x1p-42;
/// In units of the type's precision. OpenCL lets library functions be off by up to 16.
constexpr double base_error = 32;
/// Rounding errors add up like a random walk.
constexpr double error_per_root_of_length = 8;
/// A device may fuse other operations than the host does, so the probe must pass with room.
constexpr double probe_margin = 4;

/// The precision of the coarsest real type that the region computes in, which limits all its
/// results.
std::optional<double> epsilon_of(const Nest& nest) {
  const auto uses = [&](Scalar type) {
    return polyhedral::contains(nest.region->body, [&](const polyhedral::Node& node) {
      return node.kind < polyhedral::Kind::block && node.kind != polyhedral::Kind::real &&
             node.type == polyhedral::Type{type};
    });
  };
  if (uses(Scalar::f32)) return std::numeric_limits<float>::epsilon();
  if (uses(Scalar::f64)) return double_unit;
  return std::nullopt;
}

bool has_nan(const BufferData& data, std::span<const char> bytes) {
  for (const Field& field : data.fields) {
    for (size_t at = 0; is_real(field.type) && at < bytes.size();
         at += static_cast<size_t>(data.element_bytes)) {
      if (std::isnan(read_number(field, &bytes[at]))) return true;
    }
  }
  return false;
}

void set_tolerances(BufferData& data, const Nest& nest, const Sizes& sizes,
                    std::span<const char> expected) {
  const auto stride = static_cast<size_t>(data.element_bytes);
  const double elements =
      std::max<double>(1, static_cast<double>(expected.size()) / static_cast<double>(stride));
  const double length = std::max(1.0, count_instances(nest, sizes) / elements);
  for (Field& field : data.fields) {
    if (!is_real(field.type)) continue;
    field.tolerance =
        epsilon_of(nest).value_or(0) * (base_error + error_per_root_of_length * std::sqrt(length));
    field.floor = typical_magnitude(field, stride, expected);
  }
}

bool reorders(const polyhedral::Code& code) {
  return code.is_spread(false) != code.is_spread(true) ||
         std::ranges::any_of(code.children, reorders);
}

bool may_reorder(const Nest& nest) {
  return nest.reorders || std::ranges::any_of(nest.alternatives, may_reorder) ||
         std::ranges::any_of(nest.kernels, reorders, &polyhedral::KernelPlan::team_body);
}

std::string instability_of(BufferData data, const Mapping& expected, const Mapping& fused) {
  for (Field& field : data.fields) field.tolerance /= probe_margin;
  return find_mismatch(data, expected.bytes(), fused.bytes());
}

}  // namespace

double count_instances(const Nest& nest, const Sizes& sizes) {
  double most = 0;
  for (const std::vector<Expr>& box : nest.boxes) {
    double volume = 1;
    for (const Expr& side : box)
      volume *= static_cast<double>(std::max<int64_t>(0, side.evaluate(sizes)));
    most = std::max(most, volume);
  }
  return most;
}

Reference make_reference(const Source& source, const Inputs& inputs, bool probe) {
  probe = probe && std::ranges::any_of(
                       source.nests, [](const Nest& nest) { return epsilon_of(nest).has_value(); });
  std::map<Rounding, std::shared_future<Contents>> probes;
  const auto start = [&](Rounding rounding) {
    probes[rounding] = std::async(std::launch::async, [&source, &inputs, rounding] {
      return run_original(source, inputs, rounding);
    });
  };
  if (probe) start(Rounding::fused);
  if (probe && std::ranges::any_of(source.nests, may_reorder)) start(Rounding::reordered);
  const Contents results = run_original(source, inputs, Rounding::exact);

  Reference reference;
  Dataset& dataset = reference.dataset;
  dataset.id = source.hash + inputs.id;
  for (const Nest& nest : source.nests) {
    for (const int64_t datum : nest.data) {
      const std::span<char> bytes = inputs.contents.at(nest.variable(datum).name)->bytes();
      dataset.data[nest.variable(datum).name] = {bytes.begin(), bytes.end()};
    }
    for (const Array& array : nest.arrays) {
      if (array.temporary || !array.in_memory) continue;
      const std::string& name = nest.name(array);
      const polyhedral::Type& type = nest.variable(array.variable).type;
      dataset.storage.push_back(inputs.contents.at(name));
      BufferData& data =
          dataset.buffers[name] = {dataset.storage.back()->path(), "", source.scop.bytes_of(type),
                                   fields_of(source.scop, type)};
      if (!results.contains(name)) continue;
      const Mapping& expected = *dataset.storage.emplace_back(results.at(name));
      data.expected = expected.path();
      // What the region leaves in a variable that nothing reads need not be computed.
      if (!nest.variable(array.variable).read_later) data.fields.clear();
      set_tolerances(data, nest, inputs.sizes, expected.bytes());
      reference.meaningful = reference.meaningful && !has_nan(data, expected.bytes());
      for (const auto& [rounding, other] : probes) {
        const std::string moved = instability_of(data, expected, *other.get().at(name));
        if (!reference.instability.empty() || moved.empty()) continue;
        reference.instability = fmt::format(
            "with {} alone, in {}, {}",
            rounding == Rounding::fused ? "fused multiply-adds" : "reordered sums", name, moved);
      }
    }
  }
  return reference;
}

}  // namespace warptune::kernels
