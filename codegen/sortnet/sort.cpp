#include "codegen/sortnet/sort.hpp"

#include <fmt/core.h>

#include <bit>

#include "codegen/sortnet/kernels.hpp"
#include "codegen/sortnet/printer.hpp"
#include "core/text.hpp"

namespace warptune::codegen::sortnet {
namespace {

/// Enough to fill a GPU. The host does not know how many segments a bin has.
constexpr int64_t most_blocks_for_a_bin = 2048;
constexpr int64_t most_teams = 128;
/// Positions run up to twice a row's length and a little more, from the start of the last row.
constexpr int64_t most_narrow_keys = int64_t{1} << 29;

/// Which buffers a pass reads and writes: the output, or the spare copy.
enum class Side : unsigned char { output, spare };

Step when(const Expr& condition, Plan then, Plan otherwise = {}) {
  return {Branch{condition, std::move(then), std::move(otherwise)}};
}

/// Builds the kernels that the plan launches, each once.
class Planner {
 public:
  Planner(const Shape& shape, const LengthRange& lengths, Module& module)
      : shape_(shape), lengths_(lengths), module_(module), tile_(shape.sort.capacity()) {}

  const std::vector<SortKernel>& kernels() const { return kernels_; }

  Plan plan() {
    if (shape_.kind.extent == Extent::ragged)
      return {when(both(lt(0, rows_), lt(0, total_)), segments())};
    return {when(lt(tile_, n_), tile_ < lengths_.most ? long_rows() : Plan{},
                 last_tile(n_, lengths_, 0, 1, Side::output))};
  }

 private:
  Plan long_rows() {
    switch (shape_.path) {
      case Path::network: return network();
      case Path::cluster: return {teams(rows_, {rows_, n_})};
      case Path::merge_path:
        return passes([&](int) { return path_merge(shape_); }, 1, rows_ * ceil_div(n_, tile_));
      case Path::rank: break;
    }
    return passes([&](int levels) { return rank_merge(shape_, 1 << levels); },
                  std::countr_zero(static_cast<unsigned>(shape_.fan_in)),
                  ceil_div(rows_ * n_, shape_.flip.threads));
  }

  template <typename Make>
  size_t number_of(const std::string& key, const Make& make) {
    const auto [entry, added] = numbers_.try_emplace(key, kernels_.size());
    if (added) {
      kernels_.push_back(make());
      module_.kernels.push_back(
          print_kernel(kernels_.back(), shape_, dialect_of(module_.language)));
    }
    return entry->second;
  }

  size_t number_of(const SortKernel& kernel) {
    return number_of(kernel.name, [&] { return kernel; });
  }

  /// `target` is where the kernel writes. If it has a source, that is the other side.
  Step launch(size_t kernel, const Expr& blocks, const std::vector<Expr>& integers,
              Side target = Side::output) const {
    Launch launch{kernel, {min(blocks, dialect_of(module_.language).grid_limit(0)), 1, 1}};
    for (const KernelParameter& parameter : module_.kernels[kernel].parameters) {
      if (!parameter.buffer) break;
      const std::vector<std::string> words = split(parameter.name, '_');
      std::string buffer = parameter.name;
      if (words[0] == "target" || words[0] == "source") {
        buffer =
            words[1] + ((words[0] == "target") == (target == Side::output) ? "_out" : "_spare");
      }
      launch.arguments.push_back({Passing::buffer, buffer});
    }
    append(launch.arguments, map_to_vector(integers, integer_argument));
    return {launch};
  }

  Step sort_tiles(const Tile& tile, const Expr& first, const Expr& count, const Expr& last,
                  Side side) {
    const size_t kernel =
        number_of(std::to_string(tile.capacity()), [&] { return block_sort(shape_, tile); });
    return launch(kernel, ceil_div(rows_ * count, tile.per_block), {rows_, n_, first, count, last},
                  side);
  }

  /// One tile of `length` items in each row, by the smallest class that holds them.
  Plan last_tile(const Expr& length, const LengthRange& range, const Expr& first, const Expr& last,
                 Side side) {
    Plan plan;
    int smaller = 0;
    for (const Tile& tile : shape_.classes) {
      if (smaller < range.most && range.least <= tile.capacity()) {
        plan.push_back(when(both(lt(smaller, length), le(length, tile.capacity())),
                            {sort_tiles(tile, first, 1, last, side)}));
      }
      smaller = tile.capacity();
    }
    return plan;
  }

  Plan all_tiles(Side side) {
    if (!shape_.partial_blocks)
      return {sort_tiles(shape_.classes.back(), 0, ceil_div(n_, tile_), 0, side)};
    Plan plan = last_tile(n_ % tile_, {}, n_ / tile_, 0, side);
    plan.push_back(sort_tiles(shape_.classes.back(), 0, n_ / tile_, 0, side));
    return plan;
  }

  Step merge_runs(int scale, bool flip, int items, const Expr& stride, const Expr& first,
                  const Expr& runs) {
    const size_t kernel = number_of(global_merge(shape_, scale, flip, items));
    return launch(kernel, ceil_div(rows_ * runs * stride, kernels_[kernel].threads),
                  {rows_, n_, stride, first, runs});
  }

  /// A last run whose right part is short gets a kernel with fewer items.
  Plan flip_with_fraction(int scale, const Expr& span, const Expr& stride) {
    const int half = 1 << (scale - 1);
    const Expr right = n_ % span - span / 2;
    const Expr is_long = lt(stride * (half / 2), right);
    Plan plan = {merge_runs(scale, true, 2 * half, stride, 0, n_ / span + select(is_long, 1, 0))};
    for (int items = half / 2; items >= 1; items /= 2) {
      plan.push_back(when(both(lt(stride * (items / 2), right), le(right, stride * items)),
                          {merge_runs(scale, true, half + items, stride, n_ / span, 1)}));
    }
    return plan;
  }

  /// Takes as many of `steps` as the largest scale allows. The least scale may take more, which
  /// fall within tiles and do no harm.
  Plan merges(bool flip, const Expr& steps) {
    const MergeShape& merge = flip ? shape_.flip : shape_.half;
    const Expr span = Expr(tile_) << steps;
    Plan plan;
    for (int scale = merge.least; scale <= merge.most; ++scale) {
      const Expr stride = span / (1 << scale);
      plan.push_back(
          when(both(scale == merge.least ? 1 : le(scale, steps),
                    scale == merge.most ? 1 : le(steps, scale)),
               flip && shape_.fractional_merges
                   ? flip_with_fraction(scale, span, stride)
                   : Plan{merge_runs(scale, flip, 1 << scale, stride, 0, ceil_div(n_, span))}));
    }
    return plan;
  }

  /// Each level merges pairs of runs, which takes one more step across tiles than the level
  /// before: a flip merge takes the first few, half merges the rest, and a clean those within
  /// tiles.
  Plan network() {
    const Expr steps = Expr::name("steps");
    const Expr left = Expr::name("steps_left");
    Loop levels{"steps", 1, lt(Expr(tile_) << (steps - 1), n_), 1, merges(true, steps)};
    levels.body.push_back({Loop{"steps_left", steps - shape_.flip.most, lt(0, left),
                                -shape_.half.most, merges(false, left)}});
    levels.body.push_back(launch(number_of(block_clean(shape_)), rows_ * ceil_div(n_, tile_),
                                 {rows_, n_, le(n_, Expr(tile_) << steps)}));
    Plan plan = all_tiles(Side::output);
    plan.push_back({levels});
    return plan;
  }

  /// Each pass takes up to `most_levels` levels of pairwise merging, from one side to the other,
  /// and the last one writes the output. `merge` gives the kernel for a number of levels.
  Plan passes(const std::function<SortKernel(int)>& merge, int most_levels, const Expr& blocks) {
    Expr count = 0;
    for (int64_t run = tile_; run < lengths_.most; run *= 2) count = count + lt(run, n_);
    const Expr levels = Expr::name("levels");
    const Expr pass = Expr::name("pass");
    const Expr passes = ceil_div(levels, most_levels);
    const Expr left = passes - pass;
    // The passes share the levels evenly.
    const auto done_before = [&](const Expr& which) {
      return most_levels == 1 ? which : which * levels / passes;
    };
    Plan one_pass;
    for (int taken = 1; taken <= most_levels; ++taken) {
      const size_t kernel = number_of(merge(taken));
      const std::vector<Expr> integers = {rows_, n_, Expr(tile_) << done_before(pass), eq(left, 1)};
      one_pass.push_back(when(eq(done_before(pass + 1) - done_before(pass), taken),
                              {when(eq(left % 2, 1), {launch(kernel, blocks, integers)},
                                    {launch(kernel, blocks, integers, Side::spare)})}));
    }
    const Plan all = {when(eq(passes % 2, 0), all_tiles(Side::output), all_tiles(Side::spare)),
                      {Loop{"pass", 0, lt(0, left), 1, one_pass}}};
    // A loop of one turn, to name the count.
    return {{Loop{"levels", count, eq(levels, count), 1, all}}};
  }

  Step teams(const Expr& rows, const std::vector<Expr>& integers) {
    const bool clusters = module_.language == Language::cuda;
    return launch(number_of(team_sort(shape_)),
                  clusters ? min(rows, most_teams) * shape_.cluster : rows, integers);
  }

  /// A bin has no more segments than its shortest length goes into the total.
  Plan segments() {
    const std::vector<Expr> sizes = {rows_, total_};
    const Expr binning = min(ceil_div(rows_, binning_threads), most_blocks_for_a_bin);
    Plan plan = {launch(number_of(clear_bins(shape_)), 1, {}),
                 launch(number_of(bin_segments(shape_, false)), binning, sizes),
                 launch(number_of(bin_segments(shape_, true)), binning, sizes),
                 teams(min(min(rows_, total_ / (tile_ + 1)), most_blocks_for_a_bin), sizes)};
    for (size_t bin = shape_.classes.size(); bin-- > 0;) {
      const Expr most =
          min(rows_, total_ / (bin == 0 ? 1 : shape_.classes[bin - 1].capacity() + 1));
      plan.push_back(
          launch(number_of(bin_sort(shape_, bin)),
                 min(ceil_div(most, shape_.classes[bin].per_block), most_blocks_for_a_bin), sizes));
    }
    return plan;
  }

  const Shape& shape_;
  LengthRange lengths_;
  Module& module_;
  int tile_;
  std::vector<SortKernel> kernels_;
  std::map<std::string, size_t> numbers_;
  const Expr rows_ = Expr::name("rows");
  const Expr n_ = Expr::name("n");
  const Expr total_ = Expr::name("total");
};

std::vector<Buffer> buffers_of(const Shape& shape, const Expr& keys) {
  const SortKind& kind = shape.kind;
  std::vector<Buffer> buffers = {{"keys_in", Role::input, keys * size_of(kind.key)},
                                 {"keys_out", Role::output, keys * size_of(kind.key)}};
  if (kind.payload == Payload::value)
    buffers.push_back({"values_in", Role::input, keys * size_of(kind.value)});
  if (kind.paired()) buffers.push_back({"values_out", Role::output, keys * size_of(kind.value)});
  const Expr rows = Expr::name("rows");
  if (kind.extent == Extent::ragged) {
    append(buffers, {{"offsets", Role::input, (rows + 1) * 4},
                     {"bins", Role::scratch, rows * 4},
                     {"counts", Role::scratch, (shape.classes.size() + 1) * 8}});
  } else if (shape.path == Path::merge_path || shape.path == Path::rank) {
    const Expr spare = select(lt(shape.sort.capacity(), Expr::name("n")), keys, 0);
    buffers.push_back({"keys_spare", Role::scratch, spare * size_of(kind.key)});
    if (kind.paired())
      buffers.push_back({"values_spare", Role::scratch, spare * size_of(kind.value)});
  }
  return buffers;
}

}  // namespace

std::vector<std::string> size_names(const SortKind& kind) {
  return {"rows", kind.extent == Extent::ragged ? "total" : "n"};
}

Module generate_sort(const SortKind& kind, const Config& config, Language language,
                     const LengthRange& lengths) {
  const Shape shape = shape_of(kind, config);
  Module module{language,
                fmt::format("A stable sort of {} keys, {}", name_of(kind.key),
                            kind.descending ? "descending" : "ascending"),
                config};
  module.declarations = print_declarations(shape, dialect_of(language));
  const Expr keys =
      kind.extent == Extent::ragged ? Expr::name("total") : Expr::name("rows") * Expr::name("n");
  module.buffers = buffers_of(shape, keys);
  module.plan = Planner(shape, lengths, module).plan();
  apply_dependent_launch(module);
  if (kind.extent != Extent::array || lengths.most > most_narrow_keys)
    module.narrow = le(max(keys, Expr::name("rows")), most_narrow_keys);
  return module;
}

std::string list_sort(const SortKind& kind, const Config& config) {
  const Shape shape = shape_of(kind, config);
  Module module;
  Planner planner(shape, {}, module);
  planner.plan();
  return join(map_to_vector(planner.kernels(), print_listing), "\n");
}

}  // namespace warptune::codegen::sortnet
