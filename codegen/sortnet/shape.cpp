#include "codegen/sortnet/shape.hpp"

#include "codegen/module.hpp"

namespace warptune::codegen::sortnet {

SpaceDefinition sort_space(Scalar key, const Limits& limits) {
  constexpr int64_t warp_size = 32;
  const int64_t keys = 64 / size_of(key);
  SpaceDefinition space{{
      integer_parameter("lanes", powers_of_two(4, warp_size), warp_size),
      integer_parameter("warps", powers_of_two(1, 32), 8),
      integer_parameter("keys_per_thread", powers_of_two(2, 32), keys),
      integer_parameter("shared_rows", powers_of_two(2, 32), keys),
      integer_parameter("flip_scale", {1, 2, 3, 4, 5}, 3),
      integer_parameter("half_scale", {1, 2, 3, 4, 5}, 3),
      integer_parameter("merge_threads", powers_of_two(warp_size, 512), 128),
  }};
  const Expr threads = Expr::name("lanes") * Expr::name("warps");
  const Expr rows = Expr::name("shared_rows");
  space.constraints = {
      // Shuffles name all the lanes of a hardware warp.
      le(warp_size, threads),
      le(max(threads, Expr::name("merge_threads")), limits.threads_per_block),
      le(rows, Expr::name("keys_per_thread")),
      // One more key in each row of a slab avoids bank conflicts in the transpose.
      le((threads + Expr::name("warps")) * rows * size_of(key), limits.shared_bytes),
  };
  add_register_limit(space, "registers", threads, limits);
  return space;
}

Shape shape_of(const Config& config, Language language) {
  const auto value = [&](const char* name) { return static_cast<int>(integer_of(config, name)); };
  return {value("lanes"),         value("keys_per_thread"), value("warps"),
          value("shared_rows"),   value("flip_scale"),      value("half_scale"),
          value("merge_threads"), value("registers"),       language == Language::cuda};
}

}  // namespace warptune::codegen::sortnet
