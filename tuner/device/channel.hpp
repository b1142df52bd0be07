#pragma once

#include <string>

#include "core/process.hpp"

namespace warptune::tuner {

enum class Transfer : unsigned char { done, closed, late };

/// Messages on a stream socket, each preceded by its length.
Transfer send_message(int socket, const std::string& message, Deadline deadline);
Transfer receive_message(int socket, std::string& message, Deadline deadline);

}  // namespace warptune::tuner
