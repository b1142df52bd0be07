// Recordings, through the command line.

#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

class Replay : public ::testing::Test {
 protected:
  /// 900 configs, of which x=`centre`,y=9 takes 1 ms.
  std::string write_bowl(const std::string& name, int centre) const {
    std::string text = "x,y,time_ms,status\n";
    for (int i = 0; i < 900; ++i) {
      const auto [x, y] = std::div(i, 30);
      text += x == 29 ? fmt::format("{},{},,compile_error\n", x, y)
                      : fmt::format("{},{},{},ok\n", x, y,
                                    1 + ((x - centre) * (x - centre) + (y - 9) * (y - 9)) / 50.0);
    }
    return box_.write(name, text);
  }

  std::string summary(const std::string& name, const std::string& text) const {
    std::filesystem::remove(box_.path("test.db"));
    const Json tuned = box_.json({"tune", box_.write(name, text), "--evals", "99"});
    return fmt::format("{} {} {}", tuned["best"]["config"].compact(),
                       tuned["best"]["time_ms"].real(), tuned["statuses"].compact());
  }

  const Sandbox box_;
};

TEST_F(Replay, SearchesStoresAndResumes) {
  const std::string file = write_bowl("bowl__GPU_A.csv", 20);
  box_.json({"tune", file, "--evals", "11", "--db", "parts.db"});
  EXPECT_EQ(
      box_.json({"tune", file, "--evals", "30", "--db", "parts.db"})["new_evaluations"].integer(),
      19);
  const Json whole = box_.json({"tune", file, "--evals", "30"});
  EXPECT_EQ(whole["workload"].string() + " " + whole["device"].string(), "bowl GPU_A");
  EXPECT_EQ(box_.warptune({"export", "--db", "parts.db"}).out, box_.warptune({"export"}).out);
  EXPECT_LT(box_.json({"best", "bowl"})["time_ms"].real(), 1.05);
  const Completed open_ended = box_.warptune({"tune", file});
  EXPECT_THAT(open_ended.out, HasSubstr("Stopped, since the last 100 configs"));
  EXPECT_EQ(
      box_.json({"tune", file, "--evals", "5000", "--strategy", "local"})["evaluations"].integer(),
      900);
}

TEST_F(Replay, SeesOnlyTheRowsThatItHasPaidFor) {
  const std::string file = write_bowl("bowl.csv", 20);
  box_.json({"tune", file, "--evals", "20", "-j", "3"});
  const std::string paid = box_.warptune({"export"}).out;
  std::string changed = "x,y,time_ms,status\n";
  for (const std::string& row : split(read_file(file), '\n')) {
    const Words cells = split(row, ',');
    if (cells[0] != "x")
      changed += contains(paid, "\n" + cells[0] + "," + cells[1] + ",")
                     ? row + "\n"
                     : cells[0] + "," + cells[1] + ",0.001,ok\n";
  }
  box_.json(
      {"tune", box_.write("bowl.csv", changed), "--evals", "20", "-j", "3", "--db", "other.db"});
  EXPECT_EQ(box_.warptune({"export", "--db", "other.db"}).out, paid);
}

TEST_F(Replay, StartsFromOtherDevicesUnlessCold) {
  box_.json({"tune", write_bowl("bowl__A.csv", 20), "--evals", "40"});
  const Json cold = box_.json({"tune", write_bowl("bowl__B.csv", 21), "--evals", "3", "--cold"});
  const Json warm = box_.json({"tune", write_bowl("bowl__C.csv", 21), "--evals", "3"});
  EXPECT_EQ(cold["precedents"].integer(), 0);
  EXPECT_LT(warm["best"]["time_ms"].real(), 1.1);
  EXPECT_GT(cold["best"]["time_ms"].real(), 1.2);
  EXPECT_EQ(box_.json({"best", "bowl", "--gpu", "A"})["device"].string(), "A");
}

TEST_F(Replay, SeeksTheBestOfAMetric) {
  const std::string file = box_.write("work.csv", "items,time_ms\n1,1\n2,1.5\n4,5\n");
  const Json tuned = box_.json(
      {"tune", file, "--metric", "items/s=items / time_ms * 1000", "--objective", "items/s"});
  EXPECT_EQ(tuned["best"]["config"]["items"].integer(), 2);
  EXPECT_NEAR(tuned["best"]["metrics"]["items/s"].real(), 1333.3, 0.1);
  EXPECT_EQ(box_.json({"best", "work"})["config"]["items"].integer(), 1);
  box_.expect_refusal({"tune", file, "--metric", "m=items", "--objective", "m"}, 2,
                      "change when time_ms");
  box_.expect_refusal({"tune", file, "--metric", "m=item / time_ms"}, 2, "unknown name 'item'");
}

TEST_F(Replay, ReadsEachFormatAsUsersSaveIt) {
  const std::string right = R"({"a":2,"kind":"y"} 0.5 {"launch_error":1,"ok":2})";
  const std::string clean = "a,kind,time_ms,status\n1,x,1.5,ok\n2,y,0.5,ok\n3,x,,runtime_error\n";
  for (const std::string& text :
       {clean, replace_all(clean, "\n", "\r\n"), replace_all(clean, "\n", "\r"),
        replace_all(clean, ",", "\t"),
        std::string("status,time_ms,kind,a\nok,1.5,x,1\nok,0.5,y,2\nruntime,,x,3"),
        "\xef\xbb\xbfMy results\n\n" + replace_all(clean, "\n", "\n,,,\n"),
        replace_all(replace_all(clean, ",", ";"), ".", ","),
        std::string("\"a\", kind ,Time_MS,STATUS\n1,\"x\",1.5,OK\n2,y,5e-1,Ok\n3,x,-1,ok")}) {
    EXPECT_EQ(summary("r.csv", text), right) << text;
  }
  const std::string cache = R"({"device_name": "G", "tune_params_keys": ["a", "kind"], "cache": {
"1,x": {"a": 1, "kind": "x", "time": 1.5}, "2,y": {"a": 2, "kind": "y", "time": 0.5, "times": [0.1, 0.9]},
"4,x": {"a": 4, "kind": "x", "time": "InvalidConfig"}, "3,x": {"a": 3, "kind": "x", "time": "RuntimeFailedConfig"})";
  EXPECT_EQ(summary("r.json", cache + "}}"), right);
  EXPECT_EQ(summary("r.json", cache + ","), right);
  EXPECT_EQ(
      summary(
          "r.json",
          R"({"results": [{"configuration": {"a": 1, "kind": "x"}, "invalidity": "correct", "times": {"runtimes": [1000, 2000]}},
{"configuration": {"kind": "y", "a": 2}, "invalidity": "correct", "measurements": [{"name": "time", "value": "500"}]},
{"configuration": {"a": 3, "kind": "x"}, "invalidity": "runtime"}], "metadata": {"timeunit": "microseconds"}})"),
      right);
  box_.output({"gzip", box_.write("packed.csv", clean)});
  EXPECT_EQ(summary("r.csv.gz", read_file(box_.path("packed.csv.gz"))), right);
}

TEST_F(Replay, NamesTheLineOfBadInput) {
  const std::map<std::string, std::string> causes = {
      {"a,status\n1,ok\n", "line 1: the column time_ms is missing"},
      {"a,b,time_ms\n1,2,3\n1,3\n", "line 3: has 2 cells"},
      {"a,time_ms\n1,3\n2,3\n\n1,4\n", "line 5: repeats the config of line 2"},
      {"a,time_ms\n1,0\n2,\n", "no row from line 2 to 3 is successful"},
      {"a,time_ms\n1,fast\n", "line 2: time_ms is 'fast'"},
      {"a,time_ms\n\"1,2\n", "line 2: a quote is never closed"},
      {"{\"results\": [\n{\"invalidity\": \"correct\"}]}",
       "line 2: the result has no 'configuration'"}};
  for (const auto& [text, cause] : causes)
    box_.expect_refusal({"tune", box_.write("bad.csv", text)}, 2, "bad.csv: " + cause);
  EXPECT_FALSE(std::filesystem::exists(box_.path("test.db")));
}

}  // namespace
}  // namespace warptune::test
