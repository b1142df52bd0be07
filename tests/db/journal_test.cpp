// How a database is locked on a network file system, and by a user who may only read it.

#include <SQLiteCpp/SQLiteCpp.h>

#include <thread>

#include "tests/tuner/planted_libraries.hpp"

namespace warptune::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// Notes each log that is opened.
constexpr const char* watch_logs = R"(
  int open64(const char* path, int flags, int mode) {
    if (strstr(path, "-wal") || strstr(path, "-shm")) note("log %s", path);
    return REAL(open64)(path, flags, mode);
  })";

class Journal : public ::testing::Test {
 protected:
  Journal() {
    box_.write("calls", "");
    box_.write("line__sim.csv", "x,time_ms\n1,3\n2,1\n3,2\n");
    tune(2);
  }

  void tune(int evaluations) const {
    box_.json({"tune", "line__sim.csv", "--evals", std::to_string(evaluations)});
  }

  size_t trials() const { return box_.json({"show", "line"})["trials"].array().size(); }

  Setting on_nfs() const {
    return preload(box_, watch_logs + std::string(R"(
      #include <linux/magic.h>
      #include <sys/vfs.h>
      int statfs(const char* path, struct statfs* system) {
        system->f_type = NFS_SUPER_MAGIC;
        return 0;
      })"));
  }

  /// File modes would not stop a test that runs as root.
  Setting without_write_access() const {
    return preload(box_, watch_logs + std::string(R"(
      int access(const char* path, int mode) { return mode & W_OK ? -1 : REAL(access)(path, mode); })"));
  }

  const Sandbox box_;
};

TEST_F(Journal, AFileThatIsCopiedToNfsLosesItsLogAtTheFirstWrite) {
  EXPECT_THAT(box_.query("PRAGMA journal_mode"), ElementsAre("wal"));
  const Setting nfs = on_nfs();
  EXPECT_EQ(trials(), 2U);
  EXPECT_THAT(noted(box_, "log"), IsEmpty());
  tune(3);
  EXPECT_THAT(noted(box_, "log"), ::testing::Not(IsEmpty()));
  EXPECT_THAT(box_.query("PRAGMA journal_mode"), ElementsAre("delete"));
  EXPECT_EQ(trials(), 3U);
}

TEST_F(Journal, AReaderWithoutWriteAccessMakesNoLogButSeesAWritersLog) {
  const Setting reader = without_write_access();
  EXPECT_EQ(trials(), 2U);
  EXPECT_THAT(noted(box_, "log"), IsEmpty());
  SQLite::Database writer(box_.path("test.db"), SQLite::OPEN_READWRITE);
  writer.exec("UPDATE studies SET workload = 'renamed'");
  EXPECT_THAT(box_.warptune({"list"}).out, HasSubstr("renamed"));
}

TEST_F(Journal, AReaderWithoutWriteAccessWaitsForAWritersLock) {
  box_.query("PRAGMA journal_mode = DELETE");
  const Setting reader = without_write_access();
  SQLite::Database writer(box_.path("test.db"), SQLite::OPEN_READWRITE);
  writer.exec("BEGIN EXCLUSIVE; UPDATE studies SET workload = 'renamed'");
  const std::jthread commit([&] {
    std::this_thread::sleep_for(Seconds(1));
    writer.exec("COMMIT");
  });
  EXPECT_THAT(box_.warptune({"list"}).out, HasSubstr("renamed"));
}

}  // namespace
}  // namespace warptune::test
