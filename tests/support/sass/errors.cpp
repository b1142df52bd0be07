#include "tests/support/sass/errors.hpp"

#include <cstdarg>
#include <cstdlib>

namespace sass {

std::string format(const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  char* buffer = nullptr;
  if (vasprintf(&buffer, pattern, arguments) < 0) std::abort();
  va_end(arguments);
  std::string text = buffer;
  std::free(buffer);
  return text;
}

const char* name_of(Error error) {
  switch (error) {
    case Error::none: return "CUDA_SUCCESS";
    case Error::invalid_value: return "CUDA_ERROR_INVALID_VALUE";
    case Error::out_of_memory: return "CUDA_ERROR_OUT_OF_MEMORY";
    case Error::no_device: return "CUDA_ERROR_NO_DEVICE";
    case Error::invalid_image: return "CUDA_ERROR_INVALID_IMAGE";
    case Error::invalid_context: return "CUDA_ERROR_INVALID_CONTEXT";
    case Error::illegal_state: return "CUDA_ERROR_ILLEGAL_STATE";
    case Error::not_found: return "CUDA_ERROR_NOT_FOUND";
    case Error::not_ready: return "CUDA_ERROR_NOT_READY";
    case Error::illegal_address: return "CUDA_ERROR_ILLEGAL_ADDRESS";
    case Error::out_of_resources: return "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES";
    case Error::timeout: return "CUDA_ERROR_LAUNCH_TIMEOUT";
    case Error::illegal_instruction: return "CUDA_ERROR_ILLEGAL_INSTRUCTION";
    case Error::misaligned_address: return "CUDA_ERROR_MISALIGNED_ADDRESS";
    case Error::launch_failed: return "CUDA_ERROR_LAUNCH_FAILED";
    case Error::cooperative_launch_too_large: return "CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE";
    case Error::not_while_capturing: return "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED";
    case Error::invalid_cluster: return "CUDA_ERROR_INVALID_CLUSTER_SIZE";
  }
  return "CUDA_ERROR_UNKNOWN";
}

}  // namespace sass
