// `compare` and `history`, on made-up results.

#include "reports/change_points.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/noisy_suite.hpp"

namespace warptune::test {
namespace {

using ::testing::Not;

TEST(Verdicts, CatchSmallSlowdownsAndRaiseFewFalseAlarms) {
  const Rates usual = simulate({}, test_runs(20));
  EXPECT_EQ(usual.false_alarms, 0);
  EXPECT_GT(usual.caught, 0.95);
  for (const Noise& noise : {Noise{0.05, 0.05}, Noise{0.05, 0.05, true}, Noise{0.002, 0.05}})
    EXPECT_LE(simulate(noise, test_runs(100), 30).false_alarms, 0.021);
}

/// The shifts in noise of 0.4% around `level`, as text.
std::string shifts_in(int count, const std::function<double(int)>& level, int seed = 1) {
  std::mt19937 random(seed);
  std::normal_distribution<double> noise(1, 0.004);
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = level(i) * noise(random);
  return join(
      map_to_vector(reports::find_trend(values, 0.02, 0.01).shifts, [](const reports::Shift& s) {
        return fmt::format("{}-{} {:+.0f}", s.first, s.last, 100 * s.change);
      }));
}

TEST(Trends, TellStepsFromDriftAndFromOutliers) {
  for (int seed = 0; seed < test_runs(20); ++seed) {
    EXPECT_EQ(
        shifts_in(100, [](int i) { return i == 0 || i == 40 || i == 99 ? 1.5 : 1; }, seed), "");
    EXPECT_EQ(shifts_in(
                  100, [](int i) { return i >= 30 && i < 70 ? 1.05 : 1; }, seed),
              "30-30 +5, 70-70 -5");
    EXPECT_EQ(shifts_in(
                  100, [](int i) { return std::pow(1.06, i / 99.0); }, seed),
              "0-99 +6")
        << seed;
    EXPECT_THAT(shifts_in(
                    9, [](int i) { return i >= 7 ? 1.2 : 1; }, seed),
                ::testing::StartsWith("7-7 +"))
        << seed;
  }
  EXPECT_EQ(shifts_in(100, [](int i) { return i >= 30 ? 1.01 : 1; }), "");
  EXPECT_EQ(shifts_in(1, [](int) { return 1; }), "");
}

class Compare : public ::testing::Test {
 protected:
  using Times = std::map<std::string, double>;

  /// Files of `count` processes, which differ by up to 0.3%.
  Words runs(const Times& times, int count = 5, const std::string& context = "{}") {
    Words files(count);
    for (std::string& file : files) {
      ++made_;
      const double noise = 1 + 0.001 * (made_ * 7 % 4) + 1e-6 * made_;
      const Json rows = map_to_vector(times, [&](const auto& item) {
        return Json(Json::Object{{"name", item.first},
                                 {"run_type", "iteration"},
                                 {"real_time", item.second * noise},
                                 {"time_unit", "us"}});
      });
      file = box_.write(
          fmt::format("{}.json", made_),
          fmt::format(R"({{"context": {}, "benchmarks": {}}})", context, rows.compact()));
    }
    return files;
  }

  static Words sides(const Words& base, const Words& next) {
    return Words{"compare", "--base"} + base + Words{"--new"} + next;
  }

  std::string verdicts(const Words& command, int status) const {
    return join(map_to_vector(
        box_.json(command, status)["benchmarks"].array(),
        [](const Json& one) { return one["name"].string() + " " + one["verdict"].string(); }));
  }

  void store(const std::string& label, const Times& times, int count = 1) {
    box_.json(Words{"import", "--label", label} + runs(times, count));
  }

  const Sandbox box_;
  int made_ = 0;
};

TEST_F(Compare, GivesEachVerdictTheWorstFirst) {
  const Words command = sides(runs({{"a", 10}, {"b", 10}, {"c", 10}, {"d", 10}, {"e", 10}}),
                              runs({{"a", 10.1}, {"b", 11}, {"c", 9}, {"e", 0}, {"f", 1}}));
  EXPECT_EQ(verdicts(command, 1), "e failed, b slower, c faster, f added, d removed, a same");
  const Json slower = box_.json(command, 1)["benchmarks"].array().at(1);
  EXPECT_LT(slower["low"].real(), 0.1);
  EXPECT_GT(slower["high"].real(), 0.1);
  EXPECT_LT(slower["high"].real() - slower["low"].real(), 0.01);
  EXPECT_EQ(
      verdicts(sides(runs({{"b", 10}}), runs({{"b", 11}})) + Words{"--least-effect", "15%"}, 0),
      "b same");
  EXPECT_FALSE(std::filesystem::exists(box_.path("test.db")));
}

TEST_F(Compare, OneProcessSettlesNothingWithoutAHistory) {
  const Words command = sides(runs({{"a", 10}}, 1), runs({{"a", 15}}));
  EXPECT_EQ(verdicts(command, 0), "a inconclusive");
  EXPECT_THAT(box_.warptune(command).out, HasSubstr("give 5 on each side"));
  for (int i = 0; i < 8; ++i)
    store(fmt::format("r{}", i), {{"a", 10}, {"wild", i % 3 == 0 ? 14 : i % 3 == 1 ? 8 : 11}});
  store("last", {{"a", 10.5}, {"wild", 15}});
  EXPECT_EQ(verdicts(sides({"r7"}, {"last"}), 1), "a slower, wild inconclusive");
}

TEST_F(Compare, RefusesWhatCannotBeCompared) {
  const Words base = runs({{"a", 10}});
  box_.expect_refusal(sides(base, runs({{"b", 10}})), 2, "no benchmark in common");
  box_.expect_refusal(sides(base, runs({})), 2, "the new side has no benchmarks");
  box_.expect_refusal(sides(base, {base[0], "./1.json"}), 2, "given twice");
  box_.expect_refusal(sides(base, {"none.json"}), 2, "none.json: no such file");
  box_.expect_refusal(sides(base, {box_.write("cut.json", "{\"benchmarks\": [\n{\"na")}), 2,
                      "cut.json: line 2");
  const Words elsewhere = sides(base, runs({{"a", 20}}, 5, R"({"num_cpus": 64})"));
  box_.expect_refusal(elsewhere, 2, "on 64 CPUs in the new; --across");
  EXPECT_EQ(verdicts(elsewhere + Words{"--across"}, 1), "a slower");
  store("main", {{"a", 10}});
  box_.expect_refusal(sides({"mian"}, base), 2, "did you mean 'main'?");
}

TEST_F(Compare, ReadsOddAndOldFiles) {
  const std::string odd = box_.write("odd.json",
                                     "\xef\xbb\xbf"
                                     R"({"benchmarks": [
{"name": "units", "real_time": 0.01, "time_unit": "ms", "rate": NaN}, {"name": "units", "real_time": 10000, "time_unit": "ns"},
{"name": "sum_mean", "real_time": 7000}, {"name": "sum_median", "real_time": 5000}, {"name": "sum_stddev", "real_time": NaN},
{"name": "broken", "error_occurred": true, "error_message": "no luck", "real_time": 0}]})");
  const Json::Array found =
      box_.json(sides(runs({{"units", 10}, {"sum", 5}}), {odd}), 1)["benchmarks"].array();
  EXPECT_EQ(found.at(0)["reason"].string(), "error: no luck");
  for (const int i : {1, 2}) EXPECT_NEAR(found.at(i)["change"].real(), 0, 0.005);
  const std::string now = box_.write(
      "now.json",
      R"({"devices": [{"id": 0, "name": "G"}], "benchmarks": [{"name": "copy", "states": [
{"name": "N=1", "device": 0, "summaries": [{"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "0.003"}]}]}]}]})");
  const std::string then = box_.write(
      "then.json",
      R"json({"devices": [{"id": 0, "name": "G"}], "benchmarks": [{"name": "copy", "states":
{"N=1": {"device": 0, "summaries": {"Average GPU Time (Cold)": {"value": {"value": 0.002}}}}}}]})json");
  EXPECT_NEAR(box_.json(sides({then}, {now}))["benchmarks"].array().at(0)["change"].real(), 0.5,
              1e-9);
}

TEST_F(Compare, NamesStayTextInEachFormat) {
  const std::string name = "f<a&b>|`x` \"@all\"\n\x01]]>";
  const Words command = sides(runs({{name, 10}, {"calm", 1}}), runs({{name, 12}, {"calm", 1}}));
  box_.write("out.xml", box_.warptune(command + Words{"--format", "junit"}).out);
  EXPECT_EQ(box_.output({"xmllint", "--xpath", "string(//testcase[failure]/@name)", "out.xml"}),
            "f<a&b>|`x` \"@all\"  ]]>\n");
  EXPECT_THAT(box_.warptune(command + Words{"--format", "markdown"}).out,
              HasSubstr("| **slower** | `` f<a&b>\\|`x` \"@all\"  ]]> `` | 10 us | 12 us |"));
  EXPECT_THAT(box_.warptune(command).out, Not(HasSubstr("\x01")));
}

TEST_F(Compare, HistoryNamesTheFirstBadLabelUntilItIsAccepted) {
  for (int i = 0; i < 12; ++i)
    store(fmt::format("r{}", i), {{"a", i < 6 ? 10 : 11}, {"b", i >= 4 && i < 8 ? 13 : 10}}, 3);
  const Completed history = box_.warptune({"history"});
  EXPECT_EQ(history.status, 1);
  EXPECT_THAT(history.out, ::testing::ContainsRegex("first bad r6, after r5 +STANDS"));
  EXPECT_THAT(history.out, ::testing::ContainsRegex("first bad r4, after r3 +undone"));
  box_.json({"history", "b"}, 0);
  box_.expect_refusal({"compare", "--new", "r11"}, 2, "no baseline");
  box_.json({"history", "--accept", "r1"});
  EXPECT_EQ(verdicts({"compare", "--new", "r11"}, 1), "a slower, b same");
  box_.json({"history", "a", "--accept", "r6"});
  EXPECT_EQ(verdicts({"compare", "--new", "r11"}, 0), "a same, b same");
  const std::string accepted = box_.json({"history"}, 0).compact();
  for (int i = 0; i < 2; ++i) box_.json({"merge", "test.db", "--db", "merged.db"});
  EXPECT_EQ(box_.json({"history", "--db", "merged.db"}).compact(), accepted);
  EXPECT_EQ(box_.json({"import", "--label", "r0", "1.json"})["new_results"].integer(), 0);
}

}  // namespace
}  // namespace warptune::test
