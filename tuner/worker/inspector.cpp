#include "tuner/worker/inspector.hpp"

#include <algorithm>

namespace warptune::tuner {
namespace {

constexpr int64_t block = 128;
constexpr int64_t blocks = 512;
constexpr size_t result_bytes = 4 * block * blocks;
/// The device computes the bound in single precision, so it is given a slightly smaller one.
constexpr double caution = 0.999;

constexpr std::string_view cuda_head = R"(
#define uint unsigned
#define AT(buffer, i) buffer[i]
#define FLOAT(x) __uint_as_float(x)
#define DOUBLE(low, high) __hiloint2double(high, low)
#define THREAD (blockIdx.x * 128 + threadIdx.x)
extern "C" __global__ void inspect(
    uint* a, uint* b, uint* results, uint count, uint mode, float tolerance, float base))";

constexpr std::string_view opencl_head = R"(
#define AT(buffer, i) buffer[i]
#define FLOAT(x) as_float(x)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define DOUBLE(low, high) as_double(upsample(high, low))
#endif
#define THREAD ((uint)get_global_id(0))
kernel void inspect(global uint* a, global uint* b, global uint* results, uint count, uint mode,
                    float tolerance, float base))";

constexpr std::string_view glsl_head = R"(#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require
#define AT(words, i) words.at[i]
#define FLOAT(x) uintBitsToFloat(x)
#define fabs abs
#define THREAD gl_GlobalInvocationID.x
layout(local_size_x = 128) in;
layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(push_constant, scalar) uniform Arguments {
  Words a; Words b; Words results; uint count; uint mode; float tolerance; float base;
};
void main())";

constexpr std::string_view body = R"( {
  uint result = 0u;
  for (uint i = THREAD; i < count; i += 65536u) {
    uint x = AT(a, i), y = AT(b, i);
    if (mode == 0u) {
      result = (result ^ x) * 2654435761u;
      result ^= result >> 15;
    } else if (mode == 1u) {
      AT(a, i) = ~y;
    } else if (x != y) {
      bool close = mode == 3u && fabs(FLOAT(x) - FLOAT(y)) < base + tolerance * fabs(FLOAT(y));
#ifdef DOUBLE
      if (mode == 4u) {
        double got = DOUBLE(AT(a, i & ~1u), AT(a, i | 1u));
        double want = DOUBLE(AT(b, i & ~1u), AT(b, i | 1u));
        close = fabs(got - want) < base + tolerance * fabs(want);
      }
#endif
      if (!close) result = 1u;
    }
  }
  AT(results, THREAD) = result;
}
)";

}  // namespace

Inspector::Inspector(Backend& backend, Language language)
    : results_(backend.allocate(result_bytes, 0)) {
  const std::string_view head = language == Language::cuda     ? cuda_head
                                : language == Language::opencl ? opencl_head
                                                               : glsl_head;
  const Program program{std::string(head) + std::string(body), {{"inspect", {block, 1, 1}}}};
  kernel_ = backend.load(program, backend.compile(program));
}

std::string Inspector::run(Mode mode, Memory& a, Memory& b, size_t bytes, double tolerance,
                           double base) {
  std::vector<std::string> arguments = {a.argument(),
                                        b.argument(),
                                        results_->argument(),
                                        bytes_of(Scalar::u32, bytes / 4),
                                        bytes_of(Scalar::u32, int{mode}),
                                        bytes_of(Scalar::f32, caution * tolerance),
                                        bytes_of(Scalar::f32, caution * base)};
  kernel_->begin_run(Timing::none);
  kernel_->launch(0, {blocks, 1, 1}, arguments);
  kernel_->end_run();
  std::string results(result_bytes, '\0');
  results_->read(0, results);
  return results;
}

std::string Inspector::checksum(Memory& memory, size_t bytes) {
  return run(sum, memory, memory, bytes);
}

void Inspector::write_complement(Memory& target, Memory& source, size_t bytes) {
  run(complement, target, source, bytes);
}

bool Inspector::surely_passes(Memory& actual, Memory& expected, size_t bytes,
                              const BufferData& layout) {
  constexpr double largest = 1e30;
  double tolerance = largest;
  double base = largest;
  for (const Field& field : layout.fields) {
    tolerance = std::min(tolerance, field.tolerance);
    base = std::min(base, field.absolute + field.tolerance * field.floor);
  }
  const auto all_are = [&](Scalar type) {
    return !layout.norm && !layout.total && layout.element_bytes % size_of(type) == 0 &&
           std::ranges::all_of(layout.fields, [&](const Field& f) {
             return f.type == type && f.offset % size_of(type) == 0;
           });
  };
  const Mode mode = all_are(Scalar::f32) ? floats : all_are(Scalar::f64) ? doubles : equal;
  return run(mode, actual, expected, bytes, tolerance, base).find_first_not_of('\0') ==
         std::string::npos;
}

}  // namespace warptune::tuner
