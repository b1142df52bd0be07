// `import` and `export`.

#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

using ::testing::ElementsAre;

class Transfer : public ::testing::Test {
 protected:
  std::string exported(const std::string& database, const Words& options = {}) const {
    return box_.output(Words{built_path("warptune"), "export", "--db", database} + options);
  }

  const Sandbox box_;
  const std::string cache_ =
      R"({"device_name": "Card 9", "kernel_name": "blur", "problem_size": [64, 32],
"tune_params_keys": ["a", "kind"], "objective": "time", "cache": {
"1,x": {"a": 1, "kind": "x", "time": 1.5, "times": [1.4, 1.6]},
"2,y": {"a": 2, "kind": "y", "time": 0.5},
"3,x": {"a": 3, "kind": "x", "time": "CompilationFailedConfig"})";
};

TEST_F(Transfer, ReadsCachesWholeOrAsAKilledRunLeavesThem) {
  for (const std::string ending : {"}}", "}\n}", "\n}\n}\n", ",", ",\n", "", "\r\n"}) {
    std::filesystem::remove(box_.path("test.db"));
    box_.write("blur.json", cache_ + ending);
    EXPECT_EQ(box_.json({"import", "blur.json"})["new_trials"].integer(), 3) << ending;
    const Json best = box_.json({"best", "blur"});
    EXPECT_EQ(best["config"].compact() + best["device"].string(), R"({"a":2,"kind":"y"}Card 9)");
  }
}

TEST_F(Transfer, ImportingTwiceAddsNothing) {
  box_.write("blur.json", cache_ + "}}");
  box_.json({"import", "blur.json"});
  const std::string counts =
      "SELECT (SELECT count(*) FROM studies), (SELECT count(*) FROM runs), (SELECT count(*) FROM "
      "trials), (SELECT count(*) FROM measurements)";
  const Words before = box_.query(counts);
  box_.output({"gzip", "blur.json"});
  EXPECT_EQ(box_.json({"import", "blur.json.gz"})["new_trials"].integer(), 0);
  EXPECT_EQ(box_.query(counts), before);
}

TEST_F(Transfer, ADamagedFileNamesThePlaceAndStoresNothingOfItself) {
  box_.write("good__A.csv", "a,time_ms\n1,2\n");
  box_.write("cut.json", cache_.substr(0, cache_.size() - 20));
  box_.expect_refusal({"import", "good__A.csv", "cut.json"}, 2, "cut.json: line 5");
  box_.output(
      {"sh", "-c", "(echo a,time_ms; seq -f %g,1 9999) | gzip | head -c 9000 > cut.csv.gz"});
  box_.expect_refusal({"import", "cut.csv.gz"}, 2, "cut.csv.gz");
  box_.write("deep.json", "{\"results\": " + std::string(100000, '['));
  box_.expect_refusal({"import", "deep.json"}, 2, "deep");
  EXPECT_THAT(box_.query("SELECT workload FROM results"), ElementsAre("good"));
}

TEST_F(Transfer, TimesThatCannotBeNeverWin) {
  box_.write("odd.csv", "a,time_ms\n1,0\n2,-3\n3,nan\n4,inf\n5,7\n");
  box_.json({"import", "odd.csv"});
  EXPECT_EQ(box_.json({"best", "odd"})["config"]["a"].integer(), 5);
}

TEST_F(Transfer, ExportThenImportKeepsEveryTrial) {
  const OnStage on(Stage::oclgrind);
  for (const std::string size : {"m=8,n=9", "m=12,n=5"})
    box_.json({"tune", "transpose", "--size", size, "--evals", "3", "--device", "opencl"});
  box_.json({"import", box_.write("blur.json", cache_ + "}}")});
  box_.json({"export", "--format", "t4", "-o", "all.json.gz"});
  EXPECT_EQ(box_.json({"import", "all.json.gz", "--db", "t4.db"})["new_trials"].integer(), 9);
  EXPECT_EQ(exported("t4.db"), exported("test.db"));
  EXPECT_EQ(exported("t4.db", {"--format", "t4"}), exported("test.db", {"--format", "t4"}));
  EXPECT_EQ(box_.json({"import", "all.json.gz"})["new_trials"].integer(), 0);

  box_.json({"export", "-o", "all.csv"});
  EXPECT_EQ(box_.json({"import", "all.csv", "--db", "csv.db"})["new_trials"].integer(), 9);
  const std::string rows =
      "SELECT workload, device, sizes, config, status, time_ms FROM results ORDER BY 1, 3, 4";
  const Words original = box_.query(rows);
  std::filesystem::rename(box_.path("csv.db"), box_.path("test.db"));
  EXPECT_EQ(box_.query(rows), original);
}

TEST_F(Transfer, TextNeverBecomesAFormulaAndComesBackAsItWas) {
  box_.write("f.json", R"({"results": [
{"configuration": {"kind": "=1+1", "n": -4}, "invalidity": "correct", "times": {"runtimes": [1]}},
{"configuration": {"kind": "@x,\"y", "n": 2}, "invalidity": "correct", "times": {"runtimes": [2]}}]})");
  box_.json({"import", "f.json"});
  EXPECT_THAT(exported("test.db"), HasSubstr("'=1+1,-4,"));
  box_.json({"export", "-o", "f.csv"});
  box_.json({"import", "f.csv", "--db", "again.db"});
  EXPECT_EQ(box_.json({"best", "f", "--db", "again.db", "--top", "2"})["top"].compact(),
            box_.json({"best", "f", "--top", "2"})["top"].compact());
}

TEST_F(Transfer, AFileOfWinnersAnswersAsTheDatabaseDoes) {
  box_.json({"import", box_.write("blur.json", cache_ + "}}")});
  EXPECT_EQ(box_.json({"export", "--format", "winners", "-o", "w.json"})["rows"].integer(), 1);
  EXPECT_EQ(box_.json({"best", "blur", "--db", "w.json"})["config"].compact(),
            R"({"a":2,"kind":"y"})");
  const std::string before = read_file(box_.path("w.json"));
  box_.expect_refusal({"import", "blur.json", "--db", "w.json"}, 2, "w.json");
  EXPECT_EQ(read_file(box_.path("w.json")), before);
}

}  // namespace
}  // namespace warptune::test
