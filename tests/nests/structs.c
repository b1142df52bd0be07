// Arrays of structs; members that do not depend on each other. parallel: 1
#include "report.h"

typedef struct {
  char tag;
  struct vector {
    double x, y;
  } position, velocity;
  float history[3];
  const char* name;
} particle;

static struct vector difference(struct vector a, struct vector b) {
  struct vector d = {a.x - b.x, a.y - b.y};
  return d;
}

static void run(int n, particle* p, particle* saved) {
#pragma scop
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      struct vector d = difference(p[j].position, p[i].position);
      p[i].velocity.x += d.x * p[j].tag;
      (p + i)->velocity.y += d.y;
    }
    p[i].history[p[i].tag % 3] = 7;
  }
  for (int i = 0; i < n; i++) saved[i] = p[i];
#pragma endscop
}

int main(void) {
  particle *p = NEW(particle, 21), *saved = NEW(particle, 21);
  for (int i = 0; i < 21; i++)
    p[i] = (particle){i, {next_random() % 9, next_random() % 7}, {1, 2}, {0}, "p"};
  run(21, p, saved);
  for (int i = 0; i < 21; i++) {
    printf("%s %g %g\n", saved[i].name, saved[i].velocity.x, p[i].velocity.y);
    SHOW(saved[i].history, 3);
  }
}
