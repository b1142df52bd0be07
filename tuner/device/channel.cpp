#include "tuner/device/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include "core/scalar.hpp"

namespace warptune::tuner {
namespace {

constexpr int interrupt_check_ms = 50;
constexpr uint64_t longest_message = uint64_t{1} << 30;

/// Calls `move`, with the number of bytes moved so far, until it has moved them all.
template <typename Move>
Transfer pump(int socket, short event, size_t bytes, Deadline deadline, Move move) {
  for (size_t moved = 0; moved < bytes;) {
    const ssize_t count = move(moved);
    if (count > 0) {
      moved += static_cast<size_t>(count);
      continue;
    }
    if (count == 0 || (errno != EAGAIN && errno != EINTR)) return Transfer::closed;
    throw_if_interrupted();
    if (Clock::now() >= deadline) return Transfer::late;
    pollfd waiting = {socket, event, 0};
    poll(&waiting, 1, interrupt_check_ms);
  }
  return Transfer::done;
}

Transfer receive_bytes(int socket, char* data, size_t bytes, Deadline deadline) {
  return pump(socket, POLLIN, bytes, deadline,
              [&](size_t at) { return recv(socket, data + at, bytes - at, MSG_DONTWAIT); });
}

}  // namespace

Transfer send_message(int socket, const std::string& message, Deadline deadline) {
  const std::string frame = bytes_of(Scalar::u64, message.size()) + message;
  return pump(socket, POLLOUT, frame.size(), deadline, [&](size_t at) {
    return send(socket, &frame[at], frame.size() - at, MSG_DONTWAIT | MSG_NOSIGNAL);
  });
}

Transfer receive_message(int socket, std::string& message, Deadline deadline) {
  uint64_t length = 0;
  const Transfer head =
      receive_bytes(socket, reinterpret_cast<char*>(&length), sizeof length, deadline);
  if (head != Transfer::done) return head;
  if (length > longest_message) return Transfer::closed;
  message.resize(length);
  return receive_bytes(socket, message.data(), length, deadline);
}

}  // namespace warptune::tuner
