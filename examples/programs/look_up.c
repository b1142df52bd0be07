/* Asks for the stencil's winner as a running program would, when it has learnt its sizes.
     warptune tune ../stencil/stencil.toml && look_up warptune.db 1000 3000 */
#include <stdio.h>
#include <stdlib.h>
#include <warptune/warptune.h>

int main(int argc, char** argv) {
  if (argc != 4) return fputs("usage: look_up DATABASE WIDTH HEIGHT\n", stderr), 2;
  warptune_results* results = warptune_open(argv[1]);
  if (results == NULL) return fprintf(stderr, "%s\n", warptune_error()), 2;

  const warptune_size sizes[] = {{"width", atoll(argv[2])}, {"height", atoll(argv[3])}};
  const warptune_winner* winner = warptune_find(results, "stencil", NULL, "real=float", sizes, 2);
  if (winner == NULL) {
    fprintf(stderr, "%s\n", warptune_error());
    warptune_close(results);
    return 1;
  }
  printf("%s; build with", winner->match);
  for (size_t i = 0; i < winner->flag_count; ++i) printf(" %s", winner->flags[i]);
  const warptune_launch* launch = &winner->launches[0];
  printf("\nlaunch %s on %lld x %lld blocks of %lld x %lld\n", launch->kernel,
         (long long)launch->grid[0], (long long)launch->grid[1], (long long)launch->block[0],
         (long long)launch->block[1]);
  warptune_close(results);
  return 0;
}
