#include <sstream>

#include "db/connection.hpp"
#include "db/csv_export.hpp"
#include "db/lookup.hpp"
#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

using ::testing::ElementsAre;
using ::testing::ThrowsMessage;

class Store : public ::testing::Test {
 protected:
  static Key key(int64_t n, const std::string& model = "NVIDIA H100",
                 const std::string& type = "float") {
    return {{"work", "nest", "hash", 1},
            {{{"n", n}}, {{"type", type}}},
            {model, 1, 1, "cuda", "nvrtc", "sm_90", "cupti"}};
  }

  /// Stores one correct trial, with the value `label`, and a wrong one.
  void store(const Key& key, const Value& label, double time_ms) const {
    db::Database database(path_, true);
    const db::Run run =
        database.begin_run({0, key, {{"x", label}}}, {{{"x", {label, "wrong"}, label}}}, {}, {});
    database.add_trial(
        run, {.config = {{"x", "wrong"}}, .status = Status::wrong, .time_ms = time_ms / 2});
    database.add_trial(run,
                       {.config = {{"x", label}}, .measurement = {{time_ms}}, .time_ms = time_ms});
  }

  std::string best(const Problem& problem, const std::string& gpu = "") const {
    const db::Answer answer =
        db::find_best(db::Database(path_, false), {"work", std::nullopt, problem, gpu});
    return to_text(answer.verdict.winner.trial.config) + " " + answer.match();
  }

  const Sandbox box_;
  const std::string path_ = box_.path("test.db");
};

TEST_F(Store, FallsBackToANearSizeOrDeviceButNeverToAnotherCase) {
  store(key(100), "small", 1);
  store(key(10'000), "large", 9);
  store(key(100, "NVIDIA H100", "half"), "half", 0.5);
  EXPECT_EQ(best({{{"n", 100}}, {{"type", "float"}}}), "x=small exact");
  EXPECT_EQ(best({{{"n", 3000}}, {{"type", "float"}}}, "h100"), "x=large nearest size");
  EXPECT_EQ(best({{{"n", 10'000}}, {{"type", "half"}}}, "A100"), "x=half nearest size and device");
  EXPECT_THROW(best({{}, {{"type", "double"}}}), db::NoMatch);
}

TEST_F(Store, ListsTheDevicesWhereItCannotChoose) {
  store(key(100), "h", 1);
  store(key(100, "NVIDIA A100"), "a", 2);
  EXPECT_THAT([&] { best({}); },
              ThrowsMessage<InputError>(HasSubstr("NVIDIA A100\n  NVIDIA H100")));
  EXPECT_EQ(best({}, "a100"), "x=a exact");
}

TEST_F(Store, NeverRanksOneTimerAgainstAnother) {
  Key events = key(100);
  events.platform.timer = "events";
  store(events, "events", 0.1);
  store(key(100), "cupti", 1);
  EXPECT_EQ(best({}), "x=cupti exact");
}

TEST_F(Store, RefusesATimeThatIsNoTime) {
  for (const double time : {0.0, -1.0, double{NAN}, double{INFINITY}}) {
    EXPECT_THROW(store(key(1), "x", time), EnvironmentError) << time;
  }
  EXPECT_THROW(best({}), db::NoMatch);
}

TEST_F(Store, ExportsTextAsText) {
  store(key(1), "=1+1,\"x\"", 2.5);
  const db::Database database(path_, false);
  std::ostringstream out;
  db::export_csv(database, database.studies(""), out);
  EXPECT_EQ(out.str(), "x,time_ms,status\nwrong,,wrong\n\"'=1+1,\"\"x\"\"\",2.5,ok\n");
}

TEST_F(Store, LeavesAloneWhatIsNotItsOwn) {
  const auto expect_refused = [&](const std::string& cause) {
    const std::string before = read_file(path_);
    EXPECT_THAT([&] { db::Database(path_, true); }, ThrowsMessage<InputError>(HasSubstr(cause)));
    EXPECT_EQ(read_file(path_), before);
    std::filesystem::remove(path_);
  };
  for (const std::string text : {"x", "a,b\n1,2\n"}) {
    box_.write("test.db", text);
    expect_refused("not a warptune database");
  }
  box_.query("CREATE TABLE theirs (x)");
  expect_refused("not one of warptune");
  store(key(1), "x", 1);
  box_.query("PRAGMA user_version = 99");
  expect_refused("format version 99");
}

TEST_F(Store, MigratesWhollyOrNotAtAll) {
  store(key(1), "x", 1);
  const Words version = box_.query("PRAGMA user_version");
  const Words good =
      db::migrations() + Words{"ALTER TABLE trials ADD COLUMN note TEXT DEFAULT 'new'"};
  EXPECT_THROW(db::connect(path_, true, good + Words{"no statement"}), EnvironmentError);
  EXPECT_EQ(db::connect(path_, false, good)->execAndGet("SELECT note FROM trials").getString(),
            "new");
  EXPECT_EQ(box_.query("PRAGMA user_version"), version);
  db::connect(path_, true, good);
  EXPECT_THAT(box_.query("SELECT note FROM trials"), ElementsAre("new", "new"));
}

TEST(ReleasedFormats, StillOpen) {
  const Sandbox box;
  const OnStage on(Stage::oclgrind);
  box.write("test.db", read_file(source_path("tests/formats/version1.db")));
  const Json best = box.json({"best", "scale"});
  EXPECT_EQ(best["sizes"].compact(), R"({"n":50})");
  EXPECT_TRUE(best["confirmed"].boolean());
  EXPECT_EQ(split(box.warptune({"export"}).out, '\n').size(), 4U);
  box.expect_correct(Stage::oclgrind, source_path("tests/formats/version1.scop"), 2);
}

TEST(ReleasedFormats, TheSecondOpensWhole) {
  const Sandbox box;
  box.write("test.db", read_file(source_path("tests/formats/version2.db")));
  const Json job = box.json({"status"})["jobs"].array().at(0);
  EXPECT_EQ(job["best"]["config"]["k0_tile_x"].integer(), 256);
  EXPECT_THAT(box.warptune({"history"}).out, HasSubstr("transpose/m=9,n=9"));
  EXPECT_EQ(box.warptune({"merge", "test.db", "--db", "all.db"}).status, 0);
  std::filesystem::rename(box.path("all.db"), box.path("test.db"));
  const std::map<std::string, std::string> rows = {
      {"results", "2"},    {"measurements", "20"}, {"winners", "1"}, {"jobs", "1"},
      {"benchmarks", "2"}, {"accepted", "1"},      {"profiles", "1"}};
  for (const auto& [table, count] : rows)
    EXPECT_THAT(box.query("SELECT count(*) FROM " + table), ::testing::ElementsAre(count)) << table;
}

}  // namespace
}  // namespace warptune::test
