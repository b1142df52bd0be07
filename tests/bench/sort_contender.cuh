// What the two halves of the benchmark of sorts share. KEY is the keys' type, and PAIRS is 0 or 1.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>

using Key = KEY;
using Value = uint32_t;

struct Arrays {
  const Key* keys_in;
  Key* keys_out;
  const Value* values_in;
  Value* values_out;
  const int* offsets;
  int rows;
  int length;
  int total;
};

/// Takes temporary memory as CUB does.
using Sort = std::function<cudaError_t(void*, size_t&, const Arrays&, cudaStream_t)>;
using Contenders = std::map<std::string, Sort>;

#define CONTENDER(...) \
  [](void* temporary, size_t& bytes, const Arrays& d, cudaStream_t stream) { return __VA_ARGS__; }

#if PAIRS
#define ARRAYS(d) (d).keys_in, (d).keys_out, (d).values_in, (d).values_out
#else
#define ARRAYS(d) (d).keys_in, (d).keys_out
#endif

/// CUB's ways to sort `rows` segments: of `length` keys each, or if `ragged` of any lengths.
Contenders rivals_for(int rows, int length, bool ragged);
