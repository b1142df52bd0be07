// Neither the run that captures inputs nor `emit` changes a file of the user's.

#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

namespace fs = std::filesystem;
using ::testing::Not;

class UsersFiles : public ::testing::Test {
 protected:
  /// Writes a program that runs `start`, which sets `n`, and then its region.
  void write_program(const std::string& start) const {
    box_.write("p.c", R"(#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
int main(void) {
  static float a[1000];
  int n = 0;
)" + start + R"(
#pragma scop
  for (int i = 0; i < n; i++) a[i] += i;
#pragma endscop
})");
  }

  Completed capture() const {
    return box_.warptune({"emit", "p.c", "--target", "debug", "--json"});
  }
  static int64_t size_in(const Completed& done) {
    return Json::parse(done.out)["sizes"]["n"].integer();
  }
  std::string contents(const std::string& name) const { return read_file(box_.path(name)); }

  const Sandbox box_;
};

TEST_F(UsersFiles, SurviveAProgramThatSeesItsOwnChanges) {
  const Words names = {"emptied", "extended", "removed", "moved", "replaced", "by_child"};
  for (const std::string& name : names) box_.write(name, "12");
  write_program(R"(
  fclose(fopen("emptied", "w"));
  const int file = open("extended", O_WRONLY | O_APPEND);
  if (write(file, "3", 1) != 1 || remove("removed") || access("removed", F_OK) == 0) return 1;
  if (rename("moved", "replaced") || mkdir("made", 0777) || rename("extended", "made/size")) return 2;
  if (system("echo 0 > by_child; rm emptied; touch stray") < 0 || chdir("made")) return 3;
  if (fscanf(fopen("size", "r"), "%d", &n) != 1) return 4;)");
  const Completed done = capture();
  EXPECT_THAT(done.err, HasSubstr("running the `main` of p.c"));
  EXPECT_EQ(size_in(done), 123) << done.err;
  for (const std::string& name : names) EXPECT_EQ(contents(name), "12") << name;
  EXPECT_FALSE(fs::exists(box_.path("made")));
  EXPECT_FALSE(fs::exists(box_.path("stray")));
}

TEST_F(UsersFiles, AreReadAgainOnlyOnceTheyChangeOrAppear) {
  write_program(R"(
  FILE* file = fopen("first", "r");
  if (fscanf(file ? file : fopen("second", "r"), "%d", &n) != 1) return 1;)");
  box_.write("second", "10");
  EXPECT_EQ(size_in(capture()), 10);
  EXPECT_THAT(capture().err, Not(HasSubstr("running")));
  box_.write("second", "20");
  EXPECT_EQ(size_in(capture()), 20);
  box_.write("first", "30");
  EXPECT_EQ(size_in(capture()), 30);
}

TEST_F(UsersFiles, AProgramThatPrintsWithoutEndIsStopped) {
  write_program(R"(while (fwrite(a, sizeof a, 1, stdout) == 1) n = 1;)");
  const Completed done = capture();
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.err, HasSubstr("printed over 256 MiB"));
}

TEST_F(UsersFiles, TheProgramEndsWithAKilledTuner) {
  // The program kills the tuner, which is its parent. `cat` reads for as long as either lives.
  write_program(R"(
  extern int kill(pid_t, int);
  n = write(3, "started", 7);
  kill(getppid(), 9);
  sleep(5);
  n = write(3, " on", 3);)");
  const Completed done =
      box_.run({"TMPDIR=" + box_.path(""), "sh", "-c",
                built_path("warptune") + " emit p.c --target debug --json 3>&1 | cat"});
  EXPECT_EQ(done.out, "started") << done.err;
}

TEST_F(UsersFiles, EmitReplacesAndRemovesOnlyItsOwn) {
  write_program("n = 5;");
  const auto emit = [](const std::string& target) {
    return Words{"emit", "p.c", "--target", target, "-o", "out"};
  };
  box_.write("out/p_device.c", "mine");
  box_.expect_refusal(emit("c"), 2, "would overwrite out/p_device.c");
  EXPECT_FALSE(fs::exists(box_.path("out/p.c")));
  box_.json(emit("cuda"));
  EXPECT_EQ(contents("out/p_device.c"), "mine");
  fs::remove(box_.path("out/p_device.c"));
  box_.json(emit("c"));
  EXPECT_FALSE(fs::exists(box_.path("out/p_device.cu")));
  const std::string edited = contents("out/p_device.c") + "// Edited.\n";
  box_.write("out/p_device.c", edited);
  box_.expect_refusal(emit("opencl"), 2, "would overwrite");
  box_.json(emit("cuda"));
  EXPECT_EQ(contents("out/p_device.c"), edited);
  box_.write("notes", "mine");
  box_.expect_refusal(emit("cuda") + Words{"--save-schedule", "notes"}, 2, "not a schedule");
}

TEST_F(UsersFiles, NoOutputReplacesADatabase) {
  box_.query("create table kept (x)");
  fs::rename(box_.path("test.db"), box_.path("other.scop"));
  const std::string before = contents("other.scop");
  write_program("n = 5;");
  for (const Words& command : {Words{"report"}, Words{"export"}, Words{"extract", "p.c"}})
    box_.expect_refusal(command + Words{"-o", "other.scop"}, 2, "overwrite the database");
  EXPECT_EQ(contents("other.scop"), before);
}

}  // namespace
}  // namespace warptune::test
