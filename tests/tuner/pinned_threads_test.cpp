#include "tuner/worker/pinned_threads.hpp"

#include <gtest/gtest.h>
#include <pthread.h>

#include <latch>
#include <thread>

namespace warptune::tuner {
namespace {

cpu_set_t cpus_of(pthread_t thread) {
  cpu_set_t cpus{};
  pthread_getaffinity_np(thread, sizeof cpus, &cpus);
  return cpus;
}

TEST(PinnedThreads, APoolIsSpreadOverTheAllowedCpusAndThenFreed) {
  const cpu_set_t allowed = cpus_of(pthread_self());
  std::latch done(1);
  std::vector<std::jthread> pool(CPU_COUNT(&allowed));
  for (std::jthread& thread : pool) thread = std::jthread([&] { done.wait(); });
  {
    const PinnedThreads pinned;
    cpu_set_t used{};
    for (std::jthread& thread : pool) {
      const cpu_set_t own = cpus_of(thread.native_handle());
      EXPECT_EQ(CPU_COUNT(&own), 1);
      CPU_OR(&used, &used, &own);
    }
    EXPECT_TRUE(CPU_EQUAL(&used, &allowed));
  }
  for (std::jthread& thread : pool) {
    const cpu_set_t own = cpus_of(thread.native_handle());
    EXPECT_TRUE(CPU_EQUAL(&own, &allowed));
  }
  done.count_down();
}

}  // namespace
}  // namespace warptune::tuner
