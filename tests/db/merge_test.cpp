#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

using ::testing::ElementsAre;

/// All that a database holds, with no ids.
Words contents(const Sandbox& box) {
  return box.query(
             "SELECT device, config, status, time_ms, finished, started FROM trials t JOIN studies "
             "s ON s.id = t.study JOIN runs r ON r.id = run ORDER BY 1, 2") +
         box.query(
             "SELECT config, purpose, samples_ms, started FROM measurements m JOIN trials t ON "
             "t.id = trial JOIN runs r ON r.id = m.run ORDER BY 1, 2, 3, 4") +
         Words{box.json({"best", "line", "--gpu", "A"}).compact()};
}

TEST(Merge, IsIdempotentAndIndependentOfOrder) {
  const Sandbox box;
  const std::string rows = "x,half,time_ms\n1,0,5\n2,0,1\n3,1,4\n4,1,6\n";
  box.json({"tune", box.write("line__A.csv", rows), "--config", "half=0", "--db", "a.db"});
  std::filesystem::copy_file(box.path("a.db"), box.path("older.db"));
  box.json({"tune", box.write("line__B.csv", rows), "--db", "a.db"});
  // This final is later, but the faster config was not in it.
  box.json({"tune", "line__A.csv", "--config", "half=1", "--db", "b.db"});
  EXPECT_EQ(box.json({"merge", "a.db", "b.db", "older.db"})["new_trials"].integer(), 8);
  const Words merged = contents(box);
  EXPECT_EQ(box.json({"best", "line", "--gpu", "A"})["config"]["x"].integer(), 2);
  EXPECT_EQ(box.json({"merge", "b.db", "a.db", "test.db"})["new_trials"].integer(), 0);
  EXPECT_EQ(contents(box), merged);
  std::filesystem::remove(box.path("test.db"));
  for (const char* source : {"older.db", "b.db", "a.db"}) box.json({"merge", source});
  EXPECT_EQ(contents(box), merged);
  EXPECT_THAT(box.query("PRAGMA foreign_key_check"), ElementsAre());
}

TEST(Merge, TakesAnOldFormatAndRefusesAStrangerBeforeItWrites) {
  const Sandbox box;
  const std::string old = read_file(source_path("tests/formats/version1.db"));
  box.write("old.db", old);
  box.expect_refusal({"merge", "old.db", box.write("text.db", "no database")}, 2,
                     "text.db: not a warptune database");
  EXPECT_FALSE(std::filesystem::exists(box.path("test.db")));
  EXPECT_EQ(box.json({"merge", "old.db"})["new_trials"].integer(), 3);
  EXPECT_EQ(box.json({"best", "scale"}).compact(),
            box.json({"best", "scale", "--db", "old.db"}).compact());
  EXPECT_EQ(read_file(box.path("old.db")), old);
}

}  // namespace
}  // namespace warptune::test
