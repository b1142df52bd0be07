void sum(float* total, const float* values, int n) {
  double exact = 0;
  for (int i = 0; i < n; ++i) exact += values[i];
  *total = (float)exact;
}
