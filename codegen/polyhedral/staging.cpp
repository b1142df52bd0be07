#include "codegen/polyhedral/staging.hpp"

#include "codegen/polyhedral/addressing.hpp"
#include "codegen/polyhedral/names.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

constexpr int64_t most_unrolled_copies = 16;
constexpr int64_t least_asynchronous_bytes = 4;

}  // namespace

std::string staging_declarations(Language language) {
  if (language != Language::cuda) return "";
  return R"(// Starts a copy from global to shared memory, which wt_await_copies completes.
template <int bytes, typename T>
static __device__ __forceinline__ void wt_copy_async(T *to, const T *from) {
#if __CUDA_ARCH__ >= 800
  const unsigned near = (unsigned)__cvta_generic_to_shared(to);
  const unsigned long long far = __cvta_generic_to_global(from);
  if (bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(near), "l"(far) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(near), "l"(far), "n"(bytes) : "memory");
  }
#else
  if (bytes == 16) {
    *(uint4 *)to = *(const uint4 *)from;
  } else {
    *to = *from;
  }
#endif
}

__device__ inline void wt_await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}
)";
}

std::vector<Expr> Stager::box(const SharedGroup& group, bool padded) const {
  const std::vector<Expr> tile(writer_.config.tile.begin(), writer_.config.tile.end());
  return padded ? shared_extents(writer_.nest, writer_.kernel, group, tile,
                                 writer_.config.vector ? 1 : 0)
                : box_extents(group, tile);
}

int64_t Stager::element_bytes(const SharedGroup& group) const {
  return bytes_of_element(writer_.nest, group);
}

bool Stager::is_prefetched(const SharedGroup& group) const {
  return writer_.config.prefetch && can_prefetch(writer_.kernel, group);
}

std::string Stager::declaration(const SharedGroup& group) const {
  const bool aligned = writer_.config.vector && writer_.dialect.language() == Language::cuda;
  return fmt::format("{}{} shared_{}{}{}", aligned ? "__align__(16) " : "",
                     writer_.element_type(group), group.name, is_prefetched(group) ? "[2]" : "",
                     brackets(map_to_vector(box(group, true), c_text)));
}

CText Stager::element(const SharedGroup& group, const std::vector<CText>& subscripts) const {
  std::vector<std::string> offsets;
  if (is_prefetched(group)) offsets.emplace_back(stage_name);
  for (size_t d = 0; d < subscripts.size(); ++d)
    offsets.push_back(minus(subscripts[d], group.sides[d].corner).text);
  return {"shared_" + group.name + brackets(offsets)};
}

void Stager::scale(const SharedGroup& group) {
  for_each_item(box(group, false), true,
                [&](const std::vector<Expr>& position, const Expr& inside) {
                  std::vector<std::string> offsets = map_to_vector(position, c_text);
                  if (is_prefetched(group)) offsets.insert(offsets.begin(), stage_name);
                  writer_.guarded(inside, [&] {
                    out_.line("shared_{}{} *= {};", group.name, brackets(offsets),
                              writer_.nest.variable(group.factor).name);
                  });
                });
}

void Stager::await() {
  if (writer_.dialect.language() == Language::cuda) out_.text("wt_await_copies();");
}

void Stager::copy(const SharedGroup& group, const Expr& condition, bool inwards) {
  const Array& array = writer_.nest.arrays[group.array];
  const int64_t run = vector_bytes / element_bytes(group);
  Expr aligned = 0;
  // Buffers start on a boundary. Where the box and the rows do too, no vector straddles an edge.
  if (writer_.config.vector && group.within_array &&
      (!group.strided || is_read_along_rows(writer_.kernel, group)) &&
      array.folded < array.extents.size() && (box(group, false).back() % run).constant() == 0) {
    const auto divides = [&](const Expr& count) {
      return eq(Expr::apply(Op::bit_and, {count, run - 1}), 0);
    };
    aligned = both(divides(array.extents.back()),
                   divides(group.sides.back().corner - array.origins.back()));
  }
  const bool unrolled = writer_.config.unroll_copies;
  if (aligned.constant())
    return copy_in_runs(group, condition, inwards, aligned.constant() != 0 ? run : 1, unrolled);
  writer_.guarded(aligned, [&] {
    copy_in_runs(group, condition, inwards, run, unrolled);
    out_.otherwise();
    copy_in_runs(group, condition, inwards, 1, false);
  });
}

/// The block's threads go through a box in the order of memory.
void Stager::for_each_item(const std::vector<Expr>& extents, bool unrolled, const Visit& visit) {
  const int64_t threads = writer_.config.thread_count();
  Expr items = 1;
  for (const Expr& extent : extents) items = items * extent;
  const int64_t turns = ceil_div(items, threads).evaluate({});
  out_.line("#pragma unroll {}", unrolled ? std::min(turns, most_unrolled_copies) : 1);
  out_.block(fmt::format("for (int turn = 0; turn < {}; ++turn)", turns), [&] {
    out_.line("const index_t item = thread + turn * {};", threads);
    const Expr item = Expr::name("item");
    Expr stride = items;
    std::vector<Expr> position;
    for (size_t d = 0; d < extents.size(); ++d) {
      stride = stride / extents[d];
      position.push_back(d == 0 ? item / stride : item / stride % extents[d]);
    }
    visit(position, (items % threads).constant() == 0 ? 1 : lt(item, items));
  });
}

void Stager::copy_in_runs(const SharedGroup& group, const Expr& condition, bool inwards,
                          int64_t run, bool unrolled) {
  const Array& array = writer_.nest.arrays[group.array];
  std::vector<Expr> extents = box(group, false);
  extents.back() = extents.back() / run;
  for_each_item(extents, unrolled, [&](std::vector<Expr> near, Expr inside) {
    near.back() = near.back() * run;
    std::vector<Expr> far;
    for (size_t d = 0; d < extents.size(); ++d) {
      far.push_back(Expr::name(subscript_name(d)));
      out_.line("const index_t {} = {};", subscript_name(d),
                c_text(group.sides[d].corner + near[d]));
      if (group.within_array && d >= array.folded) inside = both(inside, array.holds(d, far[d]));
    }
    writer_.guarded(both(inside, condition), [&] { move(group, near, far, inwards, run); });
  });
}

void Stager::move(const SharedGroup& group, std::vector<Expr> near, std::vector<Expr> far,
                  bool inwards, int64_t run) {
  if (is_prefetched(group)) near.insert(near.begin(), 1 - Expr::name(stage_name));
  const int64_t bytes = run * element_bytes(group);
  const bool cuda = writer_.dialect.language() == Language::cuda;
  for (int64_t i = 0; i < run; ++i) {
    const std::string copy = "shared_" + group.name + brackets(map_to_vector(near, c_text));
    const std::string original =
        writer_.in_global(group.array, map_to_vector(far, to_c), !inwards).text;
    if (cuda && is_prefetched(group) && bytes >= least_asynchronous_bytes)
      return out_.line("wt_copy_async<{}>(&{}, &{});", bytes, copy, original);
    if (cuda && run > 1) return out_.line("*(uint4 *)&{} = *(const uint4 *)&{};", copy, original);
    out_.line("{} = {};", inwards ? copy : original, inwards ? original : copy);
    near.back() = near.back() + 1;
    far.back() = far.back() + 1;
  }
}

}  // namespace warptune::codegen::polyhedral
