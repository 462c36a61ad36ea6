// The classes of the `warp` and `sram` phases, for CHECK_EACH_ROUND, in a list for each kernel.
// Valid as OpenCL C and as C++.
#ifndef GPUINFO_CHECKED_CLASSES
#define GPUINFO_CHECKED_CLASSES

/// The words of the pool.
enum { kKeyWord, kZeroWord, kCellsWord, kLocalCellsWord, kPoolWords };

/// The bulk copy engine moves tiles of this shape, which have a cell for each item of a group.
enum { kTileRowWords = 64, kTileRows = 16, kTileCells = kTileRowWords * kTileRows / 4 };

/// With those that the kernel works in, these come to the most that a thread can have, and a group
/// of 256 fills the register file.
enum { kNvidiaRegisters = 240 };

// clang-format off
#define WARP_CLASSES(CLASS) \
  CLASS("shuffle", subgroups, check_shuffles(key)) \
  CLASS("vote", subgroups, check_votes(key)) \
  CLASS("match", sm_70, check_matches(key)) \
  CLASS("reduction", reductions, check_reductions(key)) \
  CLASS("barrier count", nvidia, check_barrier_count(key)) \
  CLASS("branch", nothing, check_branches(key, pool[kZeroWord])) \
  CLASS("global atomic", nothing, check_atomics(key, own_words))

#define REGISTER_CLASSES(CLASS) \
  CLASS("register file", nothing, check_registers(key, pool[kZeroWord]))

#define SHARED_CLASSES(CLASS) \
  CLASS("shared memory", nothing, check_shared(key, board, pool[kLocalCellsWord])) \
  CLASS("private memory", nothing, check_private(key, pool[kZeroWord])) \
  CLASS("generic address", nvidia, check_generic(key, board, own_cells)) \
  CLASS("matrix load", sm_75, check_matrix_load(key, board)) \
  CLASS("matrix store", sm_90, check_matrix_store(key, board)) \
  CLASS("asynchronous copy", sm_80, check_asynchronous_copy(key, board, own_cells)) \
  CLASS("bulk copy", bulk_copy, check_bulk_copy(key, board, own_cells, map_address))

#define CACHE_CLASSES(CLASS) \
  CLASS("L2 cache", nvidia, check_cache(key, own_cells, pool[kCellsWord], true)) \
  CLASS("L1 cache", nvidia, check_cache(~key, own_cells, pool[kCellsWord], false)) \
  CLASS("cache", other_vendor, check_cache(key, own_cells, pool[kCellsWord], false))
// clang-format on

#endif
