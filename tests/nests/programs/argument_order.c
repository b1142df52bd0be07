// An argument is read before the side effects of the functions that its callee calls.
// prints: 0 1 2 3 8 7
#include <stdio.h>

static int ticket;

static int take(void) { return ++ticket; }
static int take_through(void) { return take(); }
static int first_of(int x) { return take_through() > 0 ? x : -1; }
static int element(const int* at) { return take_through() > 0 ? *at : -1; }

static void run(int n, int* a, int* b, const int* table) {
#pragma scop
  for (int i = 0; i < n; i++) a[i] = first_of(ticket);
  for (int i = 0; i < n; i++) b[i] = element(&table[ticket & 7]);
#pragma endscop
}

int main(void) {
  int a[4], b[4];
  run(4, a, b, (int[]){0, 1, 2, 3, 4, 5, 6, 7});
  printf("%d %d %d %d %d %d\n", a[0], a[1], a[2], a[3], ticket, b[3]);
}
