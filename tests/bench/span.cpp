// Preloaded into a CUDA program, times it from its first launch until its last one has ended, which
// is when it first waits for a stream or copies back. It writes the milliseconds to $SPAN_FILE and
// ends the program. Events do the timing, since tracing would charge a program for each of its
// launches.
//
// As in the tuner, the cache is flushed first. The recording of a graph counts. Programs take turns
// with the GPU through a lock on the file $SPAN_LOCK. One that outlasts `limit` is stopped, and its
// time gets a `+`.

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace {

constexpr std::chrono::milliseconds limit{5000};
constexpr size_t flushed_bytes = size_t{256} << 20;

cudaEvent_t start = nullptr;
cudaEvent_t end = nullptr;

void require(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "span: %s\n", cudaGetErrorString(error));
  _exit(3);
}

[[noreturn]] void report(double ms, const char* mark) {
  const int file = open(std::getenv("SPAN_FILE"), O_WRONLY);
  _exit(dprintf(file, "%.4f%s\n", ms, mark) > 0 ? 0 : 3);
}

void begin_span() {
  if (start != nullptr) return;
  void* filler = nullptr;
  require(cudaEventCreate(&start));
  require(cudaEventCreate(&end));
  require(cudaMalloc(&filler, flushed_bytes));
  flock(open(std::getenv("SPAN_LOCK"), O_RDONLY), LOCK_EX);
  std::thread([] {
    std::this_thread::sleep_for(limit);
    report(limit.count(), "+");
  }).detach();
  // This also keeps the device busy while the first launch is on its way.
  require(cudaMemsetAsync(filler, 0, flushed_bytes));
  require(cudaEventRecord(start));
}

void end_span() {
  if (start == nullptr) return;
  float ms = 0;
  require(cudaGetLastError());
  require(cudaEventRecord(end));
  require(cudaEventSynchronize(end));
  require(cudaEventElapsedTime(&ms, start, end));
  report(ms, "");
}

}  // namespace

#define INTERPOSE(name, first, parameters, arguments)                                    \
  extern "C" cudaError_t name parameters {                                               \
    static const auto real = reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name)); \
    first;                                                                               \
    return real arguments;                                                               \
  }

INTERPOSE(cudaLaunchKernel, begin_span(),
          (const void* kernel, dim3 grid, dim3 block, void** values, size_t shared,
           cudaStream_t stream),
          (kernel, grid, block, values, shared, stream))
// From CUDA 13 on, this is what `<<<>>>` calls.
INTERPOSE(__cudaLaunchKernel, begin_span(),
          (void* kernel, dim3 grid, dim3 block, void** values, size_t shared, cudaStream_t stream),
          (kernel, grid, block, values, shared, stream))
INTERPOSE(cudaLaunchKernelExC, begin_span(),
          (const cudaLaunchConfig_t* config, const void* kernel, void** values),
          (config, kernel, values))
INTERPOSE(cudaStreamBeginCapture, begin_span(), (cudaStream_t stream, cudaStreamCaptureMode mode),
          (stream, mode))
INTERPOSE(cudaStreamSynchronize, end_span(), (cudaStream_t stream), (stream))
INTERPOSE(cudaMemcpy, if (kind == cudaMemcpyDeviceToHost) end_span(),
          (void* to, const void* from, size_t bytes, cudaMemcpyKind kind), (to, from, bytes, kind))
