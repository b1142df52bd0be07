#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/process.hpp"
#include "core/serialize.hpp"

namespace warptune::tuner {

enum class Transfer : unsigned char { done, closed, late };

/// Messages on a stream socket, each preceded by its length.
Transfer send_message(int socket, const std::string& message, Deadline deadline);
Transfer receive_message(int socket, std::string& message, Deadline deadline);

/// Sends `value` as JSON, and after it its long fields as they are: escaping those is slow.
template <typename T>
Transfer send_value(int socket, T value, Deadline deadline) {
  std::vector<std::string> messages(1);
  for (std::string* field : value.long_fields()) messages.push_back(std::exchange(*field, {}));
  messages[0] = encode(value);
  for (const std::string& message : messages) {
    const Transfer transfer = send_message(socket, message, deadline);
    if (transfer != Transfer::done) return transfer;
  }
  return Transfer::done;
}

template <typename T>
Transfer receive_value(int socket, T& value, Deadline deadline) {
  std::string json;
  Transfer transfer = receive_message(socket, json, deadline);
  if (transfer == Transfer::done) value = decode<T>(json);
  for (std::string* field : value.long_fields()) {
    if (transfer == Transfer::done) transfer = receive_message(socket, *field, deadline);
  }
  return transfer;
}

}  // namespace warptune::tuner
