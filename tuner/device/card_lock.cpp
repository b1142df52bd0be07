#include "tuner/device/card_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <thread>

#include "core/process.hpp"
#include "core/text.hpp"

namespace warptune::tuner {
namespace {

/// Another user's file in /tmp can be opened, but not with O_CREAT.
Descriptor open_shared(const std::string& path) {
  constexpr int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  constexpr mode_t readable = 0444;
  Descriptor file(open(path.c_str(), flags));
  if (file.get() < 0) {
    file = Descriptor(open(path.c_str(), flags | O_CREAT | O_EXCL, readable));
    if (file.get() >= 0) fchmod(file.get(), readable);
  }
  if (file.get() < 0) file = Descriptor(open(path.c_str(), flags));
  if (file.get() < 0)
    throw_system_error("opening " + path + " (WARPTUNE_LOCKS names another folder)");
  return file;
}

Descriptor locked(const std::string& path) {
  Descriptor file = open_shared(path);
  while (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw_system_error("locking " + path);
    throw_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return file;
}

}  // namespace

Descriptor lock_card(const DeviceInfo& device) {
  const std::string folder = environment_variable("WARPTUNE_LOCKS");
  const std::string card = !device.card.empty() ? device.card
                           : device.cpu         ? "cpu"
                                                : device.platform.model + device.name();
  const std::string stem = (folder.empty() ? "/tmp" : folder) + "/warptune-" + identifier(card);
  // Whoever waits for the card holds the queue, so its last holder cannot take it again first.
  const Descriptor queue = locked(stem + ".queue");
  return locked(stem + ".lock");
}

}  // namespace warptune::tuner
