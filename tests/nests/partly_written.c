// An array that is written only in part keeps the rest. parallel: 2
#include "report.h"

static void run(int n, int lower[n][n], int* even, int* chosen, const int* mask) {
#pragma scop
  for (int i = 1; i < n; i++)
    for (int j = 0; j < i; j++) lower[i][j] = i - j;
  for (int i = 0; i < n; i += 2) even[i] = -i;
  for (int i = 0; i < n; i++)
    if (mask[i]) chosen[i] = 99;
#pragma endscop
}

int main(void) {
  int lower[19][19], even[19], chosen[19], mask[19];
  FILL(&lower[0][0], 361, 50);
  FILL(even, 19, 50);
  FILL(chosen, 19, 50);
  FILL(mask, 19, 2);
  run(19, lower, even, chosen, mask);
  SHOW(&lower[0][0], 361);
  SHOW(even, 19);
  SHOW(chosen, 19);
}
