// The launches of the latest call, and the arguments that it had.
template <int count>
struct wt_graph {
  cudaGraphExec_t instance;
  unsigned long long arguments[count];
};

template <typename T>
static inline unsigned long long wt_bits(T value) {
  unsigned long long bits = 0;
  for (size_t i = 0; i < sizeof value; ++i) bits = bits << 8 | ((const unsigned char*)&value)[i];
  return bits;
}

template <typename Enqueue, typename... Arguments>
static cudaError_t wt_record(cudaGraphExec_t* instance, Enqueue enqueue, Arguments... arguments) {
  cudaStream_t stream;
  WT_TRY(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  cudaGraph_t graph = 0;
  cudaError_t error = cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  if (error == cudaSuccess) {
    error = enqueue(stream, arguments...);
    const cudaError_t ended = cudaStreamEndCapture(stream, &graph);
    if (error == cudaSuccess) error = ended;
  }
  if (error == cudaSuccess) error = cudaGraphInstantiateWithFlags(instance, graph, 0);
  if (graph) cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
  return error;
}

// Records the launches anew unless the arguments are those of the latest call.
template <int count, typename Enqueue, typename... Arguments>
static cudaError_t wt_replay(wt_graph<count>* kept, Enqueue enqueue, cudaStream_t stream,
                             Arguments... arguments) {
  const wt_graph<count> wanted = {0, {wt_bits(arguments)...}};
  bool same = kept->instance != 0;
  for (int i = 0; i < count; ++i) same = same && kept->arguments[i] == wanted.arguments[i];
  if (!same) {
    if (kept->instance) cudaGraphExecDestroy(kept->instance);
    *kept = wanted;
    WT_TRY(wt_record(&kept->instance, enqueue, arguments...));
  }
  return cudaGraphLaunch(kept->instance, stream);
}
