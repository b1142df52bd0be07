#include "codegen/sortnet/kernels.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/sortnet/tile_steps.hpp"
#include "core/text.hpp"

namespace warptune::codegen::sortnet {
namespace {

constexpr const char* shared_indices = "shared_indices";
/// A team's threads also hold a tile, so its merges stay small.
constexpr int largest_team_scale = 3;

/// A loop in which all threads of a block take the same number of turns, as barriers need. The
/// name `work` goes through the `count` pieces, and a little beyond; a block takes `each` at once.
For over_work(const Expr& count, int each, int threads) {
  const Expr first = var("first_work");
  For loop{"first_work", var("block") * each, lt(first, count), first + var("blocks") * each};
  add(loop.body, Let{"work", first + (each > 1 ? var("thread") / threads : 0)});
  return loop;
}

/// For work that is numbered row by row, `per_row` in each: names the row, and the `piece` in it.
For over_rows(const Expr& per_row, int each, int threads) {
  For loop = over_work(var("rows") * per_row, each, threads);
  add(loop.body, Let{"row", var("work") / per_row});
  add(loop.body, Let{"piece", var("work") - var("row") * per_row});
  add(loop.body, Let{"base", var("row") * var("n")});
  add(loop.body, Let{"size", select(lt(var("row"), var("rows")), var("n"), 0)});
  return loop;
}

Expr whole_tiles(const Shape& shape, const Expr& size) {
  return ceil_div(size, shape.sort.capacity());
}

Load from_target(const Register& item, const Expr& place) {
  return {{item}, Memory::target, var("start") + place};
}

/// The steps of `global_merge` for one thread, whose number in the row is `piece`.
void merge_piece(Operations& out, const Shape& shape, int scale, bool flip, int items) {
  const int all = 1 << scale;
  const Expr stride = var("stride");
  const Expr column = var("column");
  add(out, Let{"column", shape.sort.halves_evenly()
                             ? Expr::apply(Op::bit_and, {var("piece"), stride - 1})
                             : var("piece") % stride});
  add(out, Let{"run", (var("piece") - column + var("first_run") * stride) * all});
  std::vector<Expr> positions;
  for (int i = 0; i < items; ++i) {
    positions.push_back(flip && i >= all / 2 ? var("run") + stride * (i + 1) - column - 1
                                             : var("run") + stride * i + column);
  }
  merge_in_memory(out, Memory::target, positions, std::vector<Expr>(positions.size(), 1),
                  flip ? merge_network(all) : half_network(all, all));
}

/// Names the bounds of a segment. Offsets that decrease or leave the keys give an empty one.
void name_segment(Operations& out, const Expr& segment, const Expr& exists) {
  add(out, Read{"base", "offsets", segment});
  add(out, Read{"bound", "offsets", segment + 1});
  const Expr sound =
      both(le(0, var("base")), both(le(var("base"), var("bound")), le(var("bound"), var("total"))));
  add(out, Let{"size", select(both(exists, sound), var("bound") - var("base"), 0)});
}

/// Where a bin starts in `bins`, and its size.
void name_bin(Operations& out, size_t bin) {
  Expr first = 0;
  for (size_t before = 0; before < bin; ++before) {
    add(out, Read{fmt::format("count{}", before), "counts", before});
    first = first + var(fmt::format("count{}", before));
  }
  add(out, Let{"bin_start", first});
  add(out, Read{"bin_size", "counts", bin});
}

void name_binned_segment(Operations& out) {
  add(out, Read{"segment", "bins", var("bin_start") + min(var("work"), var("bin_size") - 1)});
  name_segment(out, var("segment"), lt(var("work"), var("bin_size")));
}

/// The tiles of a row, dealt out among the blocks of a team.
For over_team_tiles(const Shape& shape) {
  const int capacity = shape.sort.capacity();
  return {"start", var("member") * capacity, lt(var("start"), var("size")),
          var("start") + var("team_size") * capacity};
}

/// Where fewer than `scale` steps are left, the rest fall within tiles, and do no harm.
void team_merge(Operations& out, const Shape& shape, int scale, bool flip, const Expr& span) {
  Section section;
  const int threads = shape.sort.threads();
  add(section.body, Let{"stride", max(span / (1 << scale), shape.sort.capacity() >> scale)});
  add(section.body, Let{"first_run", 0});
  add(section.body,
      Let{"pieces", ceil_div(var("size"), var("stride") * (1 << scale)) * var("stride")});
  For pieces{"piece", var("member") * threads + var("thread"), lt(var("piece"), var("pieces")),
             var("piece") + var("team_size") * threads};
  merge_piece(pieces.body, shape, scale, flip, 1 << scale);
  add(section.body, std::move(pieces));
  add(out, std::move(section));
  add(out, Barrier{Reach::team});
}

/// Sorts the row at `base`, and returns the shared items that this takes.
int64_t team_row(Operations& out, const Shape& shape) {
  const int capacity = shape.sort.capacity();
  For sorting = over_team_tiles(shape);
  add(sorting.body, Let{"last", select(le(var("size"), capacity), 1, 0)});
  TileSteps sorter(shape, shape.sort, sorting.body);
  sorter.sort();
  add(out, std::move(sorting));

  const int largest = shape.sort.halves_evenly() ? largest_team_scale : 1;
  const int flip = std::min(shape.flip.most, largest);
  const int half = std::min(shape.half.most, largest);
  For levels{"span", 2 * capacity, lt(var("span") / 2, var("size")), var("span") * 2};
  add(levels.body, Barrier{Reach::team});
  team_merge(levels.body, shape, flip, true, var("span"));
  For halves{"unclean", var("span") / (1 << flip), lt(capacity, var("unclean")),
             var("unclean") / (1 << half)};
  team_merge(halves.body, shape, half, false, var("unclean"));
  add(levels.body, std::move(halves));
  For cleaning = over_team_tiles(shape);
  add(cleaning.body, Let{"last", select(le(var("size"), var("span")), 1, 0)});
  TileSteps cleaner(shape, shape.clean, cleaning.body);
  cleaner.clean(from_target);
  add(levels.body, std::move(cleaning));
  // The two kinds of tile lay out shared memory differently.
  add(levels.body, Barrier{});
  add(out, std::move(levels));
  return std::max(sorter.shared_items(), cleaner.shared_items());
}

/// Finds how many items of the left run come before each of the tile's two diagonals, and leaves
/// that in `shared_indices`. Equal keys take the left run first. In each round a diagonal's
/// threads probe it at even steps, and each whose probe lies before the answer adds one step.
void search_path(Operations& out, int probes, const std::function<Expr(const Expr&)>& diagonal_of) {
  const Expr side = var("side");
  const Expr diagonal = var("diagonal");
  const Expr leap = var("leap");
  const Expr probe = var("probe");
  add(out, Let{"side", var("thread") % 2});
  add(out, Let{"diagonal", diagonal_of(side)});
  add(out, Section{"",
                   lt(var("thread"), 2),
                   {{Write{shared_indices, side, max(0, diagonal - var("right"))}}}});
  add(out, Barrier{});
  For rounds{"leap", ceil_div(var("run"), probes), lt(0, leap),
             select(eq(leap, 1), 0, ceil_div(leap, probes))};
  add(rounds.body, Read{"low", shared_indices, side});
  add(rounds.body, Barrier{});
  add(rounds.body, Let{"probe", var("low") + (min(var("thread") / 2, probes - 1) + 1) * leap - 1});
  Section probing{"", both(lt(var("thread"), 2 * probes), lt(probe, min(diagonal, var("left"))))};
  add(probing.body, Peek{"ours", var("pair") + probe});
  add(probing.body, Peek{"theirs", var("pair") + var("left") + diagonal - probe - 1});
  add(probing.body,
      Section{"", le(var("ours"), var("theirs")), {{Count{"", shared_indices, side, leap}}}});
  add(rounds.body, std::move(probing));
  add(rounds.body, Barrier{});
  add(out, std::move(rounds));
}

}  // namespace

SortKernel block_sort(const Shape& shape, const Tile& tile) {
  SortKernel kernel{fmt::format("block_sort_{}", tile.capacity()),
                    tile.block_threads(),
                    {"rows", "n", "first_tile", "tiles", "last"}};
  For loop = over_rows(var("tiles"), tile.per_block, tile.threads());
  add(loop.body, Let{"start", (var("first_tile") + var("piece")) * shape.sort.capacity()});
  TileSteps steps(shape, tile, loop.body);
  steps.sort();
  kernel.shared_items = steps.shared_items();
  add(kernel.body, std::move(loop));
  return kernel;
}

SortKernel block_clean(const Shape& shape) {
  SortKernel kernel{"block_clean", shape.clean.threads(), {"rows", "n", "last"}};
  For loop = over_rows(whole_tiles(shape, var("n")), 1, 1);
  add(loop.body, Let{"start", var("piece") * shape.clean.capacity()});
  TileSteps steps(shape, shape.clean, loop.body);
  steps.clean(from_target);
  kernel.shared_items = steps.shared_items();
  add(kernel.body, std::move(loop));
  return kernel;
}

SortKernel global_merge(const Shape& shape, int scale, bool flip, int items) {
  const int threads = (flip ? shape.flip : shape.half).threads;
  SortKernel kernel{fmt::format("{}_merge_{}_of_{}", flip ? "flip" : "half", items, 1 << scale),
                    threads,
                    {"rows", "n", "stride", "first_run", "runs"}};
  For loop = over_rows(var("runs") * var("stride"), threads, 1);
  merge_piece(loop.body, shape, scale, flip, items);
  add(kernel.body, std::move(loop));
  return kernel;
}

// The tile's part of the left run, and its part of the right run backwards, are a bitonic sequence.
SortKernel path_merge(const Shape& shape) {
  SortKernel kernel{"path_merge", shape.clean.threads(), {"rows", "n", "run", "last"}};
  const int capacity = shape.clean.capacity();
  For loop = over_rows(whole_tiles(shape, var("n")), 1, 1);
  Operations& out = loop.body;
  add(out, Let{"start", var("piece") * capacity});
  add(out, Let{"pair", var("start") / (var("run") * 2) * (var("run") * 2)});
  add(out, Let{"left", min(var("run"), var("size") - var("pair"))});
  add(out, Let{"right", min(var("run"), var("size") - var("pair") - var("left"))});
  const Expr before = var("start") - var("pair");
  const auto diagonal = [&](const Expr& side) {
    return min(before + side * capacity, var("left") + var("right"));
  };
  Section search{"Find where the tile starts and ends in the left run."};
  search_path(search.body, std::min(shape.probes, shape.clean.threads() / 2), diagonal);
  add(out, std::move(search));
  add(out, Read{"left_first", shared_indices, 0});
  add(out, Read{"left_end", shared_indices, 1});
  add(out, Barrier{});
  add(out, Let{"from_left", var("left_end") - var("left_first")});
  add(out, Let{"from_right", diagonal(1) - before - var("from_left")});
  add(out, Let{"right_first", var("left") + before - var("left_first")});
  TileSteps steps(shape, shape.clean, out);
  steps.clean([&](const Register& item, const Expr& place) {
    const Expr in_left = lt(place, var("from_left"));
    const Expr back = Expr(capacity - 1) - place;
    return Load{{item},
                Memory::source,
                var("pair") + select(in_left, var("left_first") + place, var("right_first") + back),
                either(in_left, lt(back, var("from_right")))};
  });
  kernel.shared_items = steps.shared_items();
  kernel.shared_indices = 2;
  add(kernel.body, std::move(loop));
  return kernel;
}

// The searches advance together and have no branches, so that their loads overlap. One that starts
// at the row's end stays there, which is how a run is left out.
SortKernel rank_merge(const Shape& shape, int fan_in) {
  SortKernel kernel{
      fmt::format("rank_merge_{}", fan_in), shape.flip.threads, {"rows", "n", "run", "last"}};
  For loop = over_rows(var("n"), shape.flip.threads, 1);
  Section item{"", lt(0, var("size"))};
  Operations& out = item.body;
  const Expr run = var("run");
  const Expr own = var("own");
  add(out, Peek{"own", var("piece")});
  const Registers moved = declare(out, "k", 1);
  add(out, Load{moved, Memory::source, var("piece")});
  add(out, Let{"own_run", var("piece") / run % fan_in});
  add(out, Let{"group", (var("piece") / run - var("own_run")) * run});
  add(out, Let{"rank", var("piece") - var("own_run") * run});
  const Expr answers = var("answers");
  For halving{"answers", run + 1, lt(1, answers), answers - answers / 2};
  Operations advances;
  Expr found = var("rank");
  for (int other = 0; other + 1 < fan_in; ++other) {
    const auto named = [&](const char* what) { return fmt::format("{}{}", what, other); };
    const Expr at = var(named("at"));
    const Expr reach = var(named("reach"));
    // For a stable order, only the lesser keys of a later run precede the item.
    const Expr later = select(le(var("own_run"), other), 1, 0);
    const Expr first = min(var("group") + (later + other) * run, var("size"));
    add(out,
        Let{named("at"), select(both(le(var("own_run"), other), eq(own, 0)), var("size"), first)});
    add(out, Set{"rank", var("rank") - at});
    add(halving.body, Let{named("reach"), min(at + answers / 2, var("size"))});
    add(halving.body, Peek{named("theirs"), reach - 1});
    add(advances, Set{named("at"), select(le(var(named("theirs")), own - later), reach, at)});
    found = found + at;
  }
  append(halving.body, advances);
  add(out, std::move(halving));
  add(out, Set{"rank", found});
  add(out, Store{moved, Memory::result, var("rank")});
  add(loop.body, std::move(item));
  add(kernel.body, std::move(loop));
  return kernel;
}

SortKernel team_sort(const Shape& shape) {
  const bool ragged = shape.kind.extent == Extent::ragged;
  SortKernel kernel{"team_sort", shape.sort.threads(), {"rows", ragged ? "total" : "n"}};
  kernel.clustered = true;
  const Expr team = var("team_size");
  add(kernel.body, Let{"member", var("block") % team});
  if (ragged) name_bin(kernel.body, shape.classes.size());
  For rows{"work", var("block") / team, lt(var("work"), var(ragged ? "bin_size" : "rows")),
           var("work") + var("blocks") / team};
  if (ragged) {
    name_binned_segment(rows.body);
  } else {
    add(rows.body, Let{"base", var("work") * var("n")});
    add(rows.body, Let{"size", var("n")});
  }
  kernel.shared_items = team_row(rows.body, shape);
  add(kernel.body, std::move(rows));
  return kernel;
}

SortKernel clear_bins(const Shape& shape) {
  const Expr counts = 2 * (shape.classes.size() + 1);
  return {"clear_bins",
          binning_threads,
          {},
          {{Section{"", lt(var("thread"), counts), {{Write{"counts", var("thread"), 0}}}}}}};
}

// A block counts in shared memory first, so that it needs one global atomic for each bin.
SortKernel bin_segments(const Shape& shape, bool fill) {
  const auto bins = static_cast<int64_t>(shape.classes.size() + 1);
  SortKernel kernel{fill ? "fill_bins" : "count_bins", binning_threads, {"rows", "total"}};
  kernel.shared_indices = bins;
  const Expr thread = var("thread");
  const Expr has_keys = lt(0, var("size"));
  For loop = over_work(var("rows"), binning_threads, 1);
  Operations& out = loop.body;
  add(out, Section{"", lt(thread, bins), {{Write{shared_indices, thread, 0}}}});
  add(out, Barrier{});
  name_segment(out, min(var("work"), var("rows") - 1), lt(var("work"), var("rows")));
  Expr bin = 0;
  for (const Tile& tile : shape.classes) bin = bin + select(lt(tile.capacity(), var("size")), 1, 0);
  add(out, Let{"bin", bin});
  add(out, Let{"place", 0});
  add(out,
      Section{"",
              has_keys,
              {{Count{"arrived", shared_indices, var("bin"), 1}}, {Set{"place", var("arrived")}}}});
  add(out, Barrier{});
  Section publish{"", lt(thread, bins), {{Read{"here", shared_indices, thread}}}};
  add(publish.body,
      Count{fill ? "taken" : "", "counts", fill ? thread + bins : thread, var("here")});
  if (fill) {
    add(publish.body, For{"earlier",
                          0,
                          lt(var("earlier"), thread),
                          var("earlier") + 1,
                          false,
                          {{Read{"count", "counts", var("earlier")}},
                           {Set{"taken", var("taken") + var("count")}}}});
    add(publish.body, Write{shared_indices, thread, var("taken")});
  }
  add(out, std::move(publish));
  add(out, Barrier{});
  if (fill) {
    add(out, Section{"",
                     has_keys,
                     {{Read{"first", shared_indices, var("bin")}},
                      {Write{"bins", var("first") + var("place"), var("work")}}}});
    add(out, Barrier{});
  }
  add(kernel.body, std::move(loop));
  return kernel;
}

SortKernel bin_sort(const Shape& shape, size_t bin) {
  const Tile& tile = shape.classes[bin];
  SortKernel kernel{
      fmt::format("bin_sort_{}", tile.capacity()), tile.block_threads(), {"rows", "total"}};
  name_bin(kernel.body, bin);
  For loop = over_work(var("bin_size"), tile.per_block, tile.threads());
  name_binned_segment(loop.body);
  add(loop.body, Let{"start", 0});
  add(loop.body, Let{"last", 1});
  TileSteps steps(shape, tile, loop.body);
  steps.sort();
  kernel.shared_items = steps.shared_items();
  add(kernel.body, std::move(loop));
  return kernel;
}

}  // namespace warptune::codegen::sortnet
