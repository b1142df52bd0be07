// Helpers use globals whose names mean a parameter, a local, an enumerator and a macro in the
// region's function.
// prints: 1432 10 3
#include <stdio.h>

int scale = 100;
static int table[4] = {1, 2, 3, 4};
static struct {
  int offset;
} state = {1000};
static _Thread_local int calls;
static int bias = 20;

static int amplify(int x) { return x * scale + table[x - 1] + state.offset + bias; }
static void count(int x) { calls += x; }

#define bias 0

static int run(int n, int scale, int* table) {
  enum { state = 6 };
  const int calls = n - 1;
#pragma scop
  for (int i = 0; i < n; i++) {
    count(table[i]);
    table[i] = amplify(table[i]) + scale + state + bias;
  }
#pragma endscop
  return calls;
}

int main(void) {
  int a[4] = {1, 2, 3, 4};
  const int own = run(4, 2, a);
  printf("%d %d %d\n", a[3], calls, own);
}
