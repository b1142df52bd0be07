// Names that CUDA, OpenCL, isl or the generated code use. parallel: 2
#include "report.h"

struct pair {
  int new, local;
};

static void run(int min, int kernel, int global[min][kernel], struct pair* class, int half,
                int c0) {
#pragma scop
  for (int thread = 0; thread < min; thread++)
    for (int first0 = 0; first0 < kernel; first0++) {
      int this = class[thread].new, float4 = class[thread].local;
      {
        int this = half;
        float4 += this;
      }
      global[thread][first0] = this * float4 + c0;
    }
#pragma endscop
}

int main(void) {
  int global[5][40];
  struct pair class[5] = {{1, 2}, {3, 4}, {5, 6}, {7, 8}, {9, 10}};
  run(5, 40, global, class, 3, 4);
  SHOW(&global[0][0], 200);
}
