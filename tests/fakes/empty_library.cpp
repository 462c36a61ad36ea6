// A library that loads, and exports nothing that gpuinfo looks for.
extern "C" int unrelated_function() { return 0; }
