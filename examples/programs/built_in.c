/* The build has put the stencil's winner into this program: see CMakeLists.txt. */
#include <stdio.h>
#include <string.h>

#include "stencil_config.h"

/* For clCreateProgramWithSource, with the winner's macros defined. */
extern const char stencil_source[];

int main(void) {
  stencil_config config;
  if (!stencil_select(NULL, /* height */ 600, /* width */ 800, &config)) return 1;
  printf("rows=%d; %lld x %lld blocks; %zu bytes of source\n", STENCIL_rows,
         config.launches[0].grid[0], config.launches[0].grid[1], strlen(stencil_source));
  return 0;
}
