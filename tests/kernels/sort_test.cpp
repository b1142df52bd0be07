// Every type and mode of the sorts against std::stable_sort.

#include "codegen/sortnet/shape.hpp"
#include "core/serialize.hpp"
#include "tests/support/harness.hpp"
#include "tuner/device/discovery.hpp"
#include "tuner/run/device_evaluator.hpp"
#include "tuner/worker/cuda/compiler.hpp"

namespace warptune::test {
namespace {

std::unique_ptr<kernels::Workload> open(const std::string& target) {
  return kernels::open_workload(target, {}, [](const std::string&) {});
}

class SortOn : public ::testing::TestWithParam<Stage> {
 protected:
  void expect_sorted(const std::string& target, const Problem& asked, const Config& fixed) {
    const auto workload = open(target);
    const Problem problem = workload->resolve(asked, kernels::Need::data);
    const Config config =
        Space(fix(workload->space(problem, device_.info().limits), fixed)).default_config();
    const Trial trial =
        tuner::DeviceEvaluator(*workload, device_, {{{problem, workload->dataset(problem)}}},
                               std::nullopt)
            .verify(0, config)
            .trial;
    EXPECT_EQ(name_of(trial.status), "ok")
        << target << " " << to_text(problem) << " --config " << to_text(config) << "\n"
        << trial.log;
  }

  /// A slab of 32 keys and a tile of 128, so that all boundaries are near.
  static Config small_shape() {
    return {{"lanes", 8},     {"warps", 4},      {"keys_per_thread", 4},
            {"sort_rows", 2}, {"flip_scale", 2}, {"half_scale", 1}};
  }

  const Sandbox box_;
  const OnStage on_{GetParam()};
  tuner::Device device_{tuner::find_device(on_.device()), 1};
};

// CI takes every eleventh combination. With WARPTUNE_TEST_RUNS=11 it is all of them.
TEST_P(SortOn, EveryTypeAndPathAtEachBoundary) {
  const std::vector<std::pair<std::string, std::string>> kinds = {
      {"sort:u32", "ascending"},       {"sort:i32,u64", "descending"},
      {"sort:f32,index", "ascending"}, {"sort:u64,f32", "ascending"},
      {"sort:i64", "descending"},      {"sort:f64,index", "descending"},
      {"segsort:f32", "descending"},   {"segsort:f64,i64", "ascending"}};
  int turn = 0;
  for (const auto& [target, order] : kinds) {
    for (const std::string& path : names_of<codegen::sortnet::Path>()) {
      for (const int64_t length : {0, 1, 2, 31, 32, 33, 127, 128, 129, 255, 257, 511, 513, 2049}) {
        if (turn++ % 11 >= test_runs(1)) continue;
        Problem problem{{{"n", length}}, {{"order", order}}};
        if (target.starts_with("seg")) problem.sizes["rows"] = 5;
        Config config = small_shape();
        config.insert({{"path", path},
                       {"fan_in", 4},
                       {"cluster", 2},
                       {"partial_blocks", length % 2},
                       {"fractional_merges", length % 2}});
        expect_sorted(target, problem, config);
      }
    }
  }
}

TEST_P(SortOn, RaggedSegmentsOfEveryLength) {
  std::string offsets = "0";
  for (int total = 0, length = 0; length <= 600; length += length < 132 ? 1 : 127)
    offsets += fmt::format("\n{}", total += length);
  const std::string file = box_.write("offsets.txt", offsets);
  const Words targets = {"segsort:f32,index", "segsort:i64",     "segsort:u32",
                         "segsort:f64,u32",   "segsort:i32,f64", "segsort:u64"};
  for (int i = 0; i < std::min(test_runs(2), 6); ++i) {
    box_.expect_correct(GetParam(), targets[i], 1,
                        {"--offsets", file, "--config", to_text(small_shape()), "--case",
                         i % 2 == 0 ? "order=ascending" : "order=descending"});
  }
}

TEST_P(SortOn, AnyNumberOfWarpsAndKeys) {
  for (const auto& [path, warps, keys] :
       {std::tuple{"network", 3, 6}, {"merge_path", 5, 12}, {"cluster", 7, 2}}) {
    expect_sorted("sort:u32", {{{"n", 5003}}},
                  {{"path", path},
                   {"warps", warps},
                   {"keys_per_thread", keys},
                   {"merging_warps_multiple", 2}});
  }
}

TEST_P(SortOn, FourLanes) {
  expect_sorted("sort:u32", {{{"n", 2048}}},
                {{"lanes", 4}, {"warps", 32}, {"keys_per_thread", 16}, {"transpose", 0}});
}

TEST_P(SortOn, SlabOrder) {
  expect_sorted("segsort:u32", {{{"rows", 3}, {"n", 1100}}, {{"layout", "slab"}}}, {});
  expect_sorted("sort:u32,u32", {{{"n", 1300}}, {{"layout", "slab"}}},
                {{"path", "network"}, {"warps", 2}});
}

TEST_P(SortOn, WhatUsersHaveHit) {
  expect_sorted("segsort:u32", {{{"rows", 501}, {"n", 128}}}, {});
  expect_sorted("segsort:f32,index",
                {{{"rows", GetParam() == Stage::sass ? 32 : 512}, {"n", 2048}}}, {});
  expect_sorted("segsort:f32", {{{"rows", 1}, {"n", 120'000}}}, {});
  expect_sorted("segsort:u32", {{{"rows", 20'000}, {"n", 3}}, {{"segments", "skewed"}}},
                small_shape());
}

INSTANTIATE_TEST_SUITE_P(, SortOn, ::testing::Values(Stage::pocl, Stage::lavapipe, Stage::sass),
                         [](const auto& info) { return name_of(info.param); });

TEST(Sort, RaggedSegmentsAreFreeOfRaces) {
  Sandbox().expect_correct(Stage::oclgrind, "segsort:f32,index", test_runs(2),
                           {"--size", "rows=40,n=20", "--case", "segments=skewed", "--config",
                            "lanes=8,warps=4,keys_per_thread=2"});
}

TEST(Sort, DefaultsDoNotSpill) {
  const auto nvrtc = tuner::cuda::open_nvrtc(14);
  for (const std::string types : {"u32", "f32,u32", "i64", "f64,u64"}) {
    for (const Problem& asked :
         {Problem{{{"n", 128}}}, Problem{{{"n", 50'000}}}, Problem{{{"n", 1'000'000}}},
          Problem{{}, {{"segments", "skewed"}}}}) {
      const auto workload = open("segsort:" + types);
      const Problem problem = workload->resolve(asked, kernels::Need::sizes);
      const Program program = workload->generate(
          problem, Space(workload->space(problem, {})).default_config(), Language::cuda);
      for (const Resources& used : nvrtc->compile(program, "sm_90").resources) {
        EXPECT_EQ(used.spill_bytes + used.local_bytes, 0)
            << types << " " << to_text(problem) << " " << used.kernel;
      }
    }
  }
}

TEST(Sort, NeedsAtMostOneCopyOfScratch) {
  for (const std::string& path : names_of<codegen::sortnet::Path>()) {
    const auto workload = open("sort:f32,u64");
    const Problem problem = workload->resolve({{{"n", 1'000'000}}}, kernels::Need::sizes);
    const Program program = workload->generate(
        problem, Space(fix(workload->space(problem, {}), {{"path", path}})).default_config(),
        Language::cuda);
    int64_t scratch = 0;
    for (const Buffer& buffer : program.buffers)
      scratch += buffer.role == Role::scratch ? buffer.bytes.evaluate(program.sizes) : 0;
    EXPECT_EQ(scratch, path == "network" || path == "cluster" ? 0 : 12'000'000) << path;
    EXPECT_EQ(count_launches(program) == 1, path == "cluster");
  }
}

TEST(Sort, ListsItsOperationsWithCounts) {
  const Completed listed = Sandbox().warptune({"emit", "sort:u32", "--target", "debug", "--config",
                                               "lanes=32,warps=1,keys_per_thread=2,transpose=0"});
  // Five flips and ten halves across lanes, for each of two keys.
  EXPECT_THAT(listed.out,
              ::testing::ContainsRegex("counts of block_sort_64: 6 compare-exchange, 2 global "
                                       "load, 2 global store, 30 keep, 30 shuffle"));
}

TEST(Sort, BadInputIsRefusedBeforeAnyLaunch) {
  const Sandbox box;
  const auto expect_refusal = [&](const Words& arguments, int status, const std::string& cause) {
    const Completed done = box.warptune(Words{"tune"} + arguments);
    EXPECT_EQ(done.status, status) << join(arguments, " ");
    EXPECT_THAT(done.err, HasSubstr(cause));
  };
  expect_refusal({"sort:f16"}, 2, "unknown type 'f16'");
  expect_refusal({"sort:u32,u32,u32"}, 2, "name a key type");
  expect_refusal({"sort:u32", "--case", "order=up"}, 2, "ascending, descending");
  expect_refusal({"sort:u32", "--config", "lanes=4,warps=3"}, 2, "lanes * warps % 32 == 0");
  expect_refusal({"segsort:u32", "--size", "rows=100000,n=100000"}, 2, "2147483647 keys in all");
  expect_refusal({"sort:f64,f64", "--size", "n=2000000000", "--device", "vulkan"}, 2,
                 "64-bit indices");
  expect_refusal({"sort:f64,f64", "--size", "n=400000000", "--device", "vulkan"}, 3,
                 "use a smaller --size");
  expect_refusal({"segsort:u32", "--offsets", box.write("down.txt", "0\n9\n4\n")}, 2,
                 "down.txt:3: the offsets decrease, from 9 to 4");
  expect_refusal({"segsort:u32", "--offsets", box.write("late.txt", "3 9")}, 2, "must be 0");
  expect_refusal({"segsort:u32", "--offsets", box.write("real.txt", "0 1.5")}, 2,
                 "'1.5' is not a whole number");
  EXPECT_FALSE(std::filesystem::exists(box.path("test.db")));
}

TEST(Sort, OffsetsReadTheSameHoweverTheyAreSaved) {
  const Sandbox box;
  const auto cases = [&](const std::string& text) {
    return box
        .json({"emit", "segsort:u32", "--offsets", box.write("offsets.csv", text), "--target",
               "debug"})["cases"]
        .compact();
  };
  const std::string clean = cases("0\n4\n4\n90\n");
  for (const std::string text :
       {"\xef\xbb\xbfOffset\r\n0\r\n4\r\n\r\n4\r\n90", "0, 4; 4\t90",
        "# saved by\n# NumPy\n0.000e+00\n4.000e+00\n4.0\n9.000e+01\n", "\"0\"\r\"4\"\r4\r90\r"})
    EXPECT_EQ(cases(text), clean);
  EXPECT_NE(cases("0 4 5 90"), clean);
}

}  // namespace
}  // namespace warptune::test
