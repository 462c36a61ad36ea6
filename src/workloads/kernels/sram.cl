// Patterns through the memories of a multiprocessor and through the caches. There are three
// kernels, because each wants all of something: the registers, the shared memory, or the L1 cache,
// which gives up its space to shared memory. A group owns pool[kCellsWord] cells of `scratch`.
#include "checked_classes.h"
#include "classes.h"

#define ITEM ((uint)get_local_id(0))
#define ITEMS ((uint)get_local_size(0))
#define FOR_BOTH_POLARITIES _Pragma("unroll 1") for (uint flip = 0; flip != ~1U; --flip)
#define CELL(cell) "r"(cell.x), "r"(cell.y), "r"(cell.z), "r"(cell.w)
#define NEW_CELL(cell) "=r"(cell.x), "=r"(cell.y), "=r"(cell.z), "=r"(cell.w)
#define SHARED_ADDRESS(pointer) "r"((uint)(ulong)(pointer))

/// It differs between groups, so that one that is given another's data notices.
INLINE uint own_word(uint cell, uint word, uint key) {
  return pattern_word(cell, word, kRandomPattern, key + get_group_id(0));
}

INLINE uint4 own_cell(uint cell, uint key) {
  return (uint4)(own_word(cell, 0, key), own_word(cell, 1, key), own_word(cell, 2, key),
                 own_word(cell, 3, key));
}

INLINE uint differing_bits(uint4 got, uint4 wanted) {
  const uint4 wrong = got ^ wanted;
  return wrong.x | wrong.y | wrong.z | wrong.w;
}

#if CUDA
#define REGISTERS kNvidiaRegisters
#endif

/// Inverts every register three times. The compiler cannot know that `zero` is, so it keeps them
/// all.
INLINE uint check_registers(uint key, uint zero) {
  const uint seed = random_word(get_global_id(0), key), ones = ~zero;
  uint held[REGISTERS], wrong = 0;
  UNROLLED for (uint i = 0; i < REGISTERS; ++i) held[i] = seed * (0x9e3779b1U * (2 * i + 1));
  _Pragma("unroll 1") for (uint pass = 0; pass < zero + 3; ++pass) {
    KEEP_ROLLED;
    UNROLLED for (uint i = 0; i < REGISTERS; ++i) {
#if SM > 0
      __asm__ volatile("mad.lo.u32 %0, %0, %1, %1;" : "+r"(held[i]) : "r"(ones));
#else
      held[i] = held[i] * ones + ones;
#endif
    }
  }
  UNROLLED for (uint i = 0; i < REGISTERS; ++i) wrong |=
      held[i] + (seed ^ zero) * (0x9e3779b1U * (2 * i + 1)) + 1;
  return wrong;
}

kernel void solve_registers(ROUND_PARAMETERS(uint)) { CHECK_EACH_ROUND(REGISTER_CLASSES); }

/// Each cell is read by another item than wrote it.
INLINE uint check_shared(uint key, local uint4* board, uint cells) {
  uint wrong = 0;
  FOR_BOTH_POLARITIES {
    for (uint at = ITEM; at < cells; at += ITEMS) board[at] = own_cell(at, key) ^ flip;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint at = cells - 1 - ITEM; at < cells; at -= ITEMS)
      wrong |= differing_bits(board[at], own_cell(at, key) ^ flip);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return wrong;
}

/// An array that is indexed at run time lies in memory, not in registers.
INLINE uint check_private(uint key, uint zero) {
  enum { kWords = 32 };
  uint words[kWords], wrong = 0;
  const uint start = key + ITEM;
  _Pragma("unroll 1") for (uint i = 0; i < kWords; ++i) words[(start + i) % kWords] =
      own_word(ITEM, i, key);
  _Pragma("unroll 1") for (uint i = 0; i < kWords; ++i) wrong |=
      words[(start + i + zero) % kWords] ^ own_word(ITEM, i, key);
  return wrong;
}

/// Half of the lanes point into shared memory and half into global, with the same instruction.
INLINE uint check_generic(uint key, local uint4* board, global uint4* cells) {
  const uint value = own_word(ITEM, 0, key);
  uint got = value;
#if SM > 0
  __asm__ volatile(
      "{.reg .pred p; .reg .b64 s, g; setp.lt.s32 p, %1, 0; cvt.u64.u32 s, %2; cvta.shared.u64 s, "
      "s;"
      "cvta.global.u64 g, %3; selp.b64 g, s, g, p; st.volatile.u32 [g], %1; ld.volatile.u32 %0, "
      "[g];}"
      : "=r"(got)
      : "r"(value), SHARED_ADDRESS(board + ITEM), "l"(cells + ITEM)
      : "memory");
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
  return got ^ value;
}

/// A warp's 32 cells are the rows of four 8x8 matrices. A lane holds one word of each.
INLINE uint4 own_fragments(uint key) {
  const uint row = ITEM / 32 * 32 + ITEM % 32 / 4, word = ITEM % 4;
  return (uint4)(own_word(row, word, key), own_word(row + 8, word, key),
                 own_word(row + 16, word, key), own_word(row + 24, word, key));
}

INLINE uint check_matrix_load(uint key, local uint4* board) {
  uint4 got = 0;
#if SM >= 75
  board[ITEM] = own_cell(ITEM, key);
  barrier(CLK_LOCAL_MEM_FENCE);
  __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : NEW_CELL(got)
                   : SHARED_ADDRESS(board + ITEM)
                   : "memory");
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  return differing_bits(got, own_fragments(key));
}

INLINE uint check_matrix_store(uint key, local uint4* board) {
  uint wrong = 0;
#if SM >= 90
  const uint4 fragments = own_fragments(~key);
  __asm__ volatile(
      "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::SHARED_ADDRESS(board +
                                                                                          ITEM),
      CELL(fragments)
      : "memory");
  barrier(CLK_LOCAL_MEM_FENCE);
  wrong = differing_bits(board[ITEM], own_cell(ITEM, ~key));
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  return wrong;
}

INLINE uint check_asynchronous_copy(uint key, local uint4* board, global uint4* cells) {
  uint wrong = 0;
#if SM >= 80
  cells[ITEM] = own_cell(ITEM, key);
  barrier(CLK_GLOBAL_MEM_FENCE);
  __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;\ncp.async.wait_all;" ::SHARED_ADDRESS(
                       board + ITEM),
                   "l"(cells + ITEM)
                   : "memory");
  barrier(CLK_LOCAL_MEM_FENCE);
  wrong = differing_bits(board[ITEMS - 1 - ITEM], own_cell(ITEMS - 1 - ITEM, key));
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
  return wrong;
}

/// A tile comes in twice, as plain bytes and through the tensor map. One copy goes out to the
/// group's second tile, and the other is added to it.
INLINE uint check_bulk_copy(uint key, local uint4* board, global uint4* cells, ulong map) {
  uint wrong = 0;
#if SM >= 90 && CUDA
  enum { kBytes = kTileCells * 16, kMostWaits = 100000 };
  const uint4 cell = own_cell(ITEM, ~key);
  const uint row = get_group_id(0) * 2 * kTileRows;
#define BULK(text)                                                                           \
  __asm__ volatile(                                                                          \
      text::[first] SHARED_ADDRESS(board), [second] SHARED_ADDRESS(board + kTileCells),      \
      [done] SHARED_ADDRESS(board + 2 * kTileCells), [cells] "l"(cells), [map] "l"(map),     \
      [in] "r"(row), [out] "r"(row + kTileRows), [bytes] "n"(kBytes), [both] "n"(2 * kBytes) \
      : "memory")
  cells[ITEM] = cell;
  if (ITEM == 0) BULK("mbarrier.init.shared.b64 [%[done]], 1;");
  BULK("fence.proxy.async;");
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (ITEM == 0) {
    BULK(
        "mbarrier.arrive.expect_tx.shared.b64 _, [%[done]], %[both];\n"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [%[first]], [%[cells]], %[bytes], [%[done]];\n"
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [%[second]], [%[map], {0, %[in]}], [%[done]];");
  }
  // A copy that never arrives is a wrong result, not a hang.
  uint arrived = 0;
  _Pragma("unroll 1") for (uint waits = 0; !arrived && waits < kMostWaits; ++waits) {
    __asm__ volatile(
        "{.reg .pred p; nanosleep.u32 100; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; "
        "selp.u32 %0, 1, 0, p;}"
        : "=r"(arrived)
        : SHARED_ADDRESS(board + 2 * kTileCells)
        : "memory");
  }
  wrong =
      !arrived | differing_bits(board[ITEM], cell) | differing_bits(board[kTileCells + ITEM], cell);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (ITEM == 0) {
    BULK(
        "mbarrier.inval.shared.b64 [%[done]];\n"
        "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%[map], {0, %[out]}], [%[first]];\n"
        "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;\n"
        "cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group"
        " [%[map], {0, %[out]}], [%[second]];\n"
        "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;\nfence.proxy.async;");
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  uint4 sum;
  __asm__ volatile("ld.volatile.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                   : NEW_CELL(sum)
                   : "l"(cells + kTileCells + ITEM)
                   : "memory");
  wrong |= differing_bits(sum, cell + cell);
#endif
  return wrong;
}

#if CUDA
__asm__(".extern .shared .align 128 .b8 dynamic_shared[];");
#endif
#if SM >= 90 && CUDA
typedef struct __attribute__((aligned(64))) {
  ulong opaque[16];
} tensor_map_t;
#define MAP_PARAMETER , tensor_map_t map
#else
#define MAP_PARAMETER
#endif

kernel void solve_shared(ROUND_PARAMETERS(uint), global uint4* scratch MAP_PARAMETER) {
  global uint4* own_cells = scratch + get_group_id(0) * pool[kCellsWord];
  ulong map_address = 0;
#if CUDA
  local uint4* board;
  __asm__("mov.u64 %0, dynamic_shared;" : "=l"(board));
#else
  local uint4 board[LOCAL_CELLS];
#endif
#if SM >= 90 && CUDA
  // The engine must read the parameter itself, where `&map` would give a copy.
  __asm__("mov.b64 %0, solve_shared_param_4;\ncvta.param.u64 %0, %0;" : "=l"(map_address));
#endif
  CHECK_EACH_ROUND(SHARED_CLASSES);
}

/// Reads a window twice, so that the second time it comes from the cache, and moves on until the
/// windows have been through all of the cache.
INLINE uint check_cache(uint key, global uint4* cells, uint count, bool past_l1) {
  const uint window = 4 * ITEMS;
  uint wrong = 0;
  FOR_BOTH_POLARITIES {
    for (uint at = ITEM; at < count; at += ITEMS) cells[at] = own_cell(at, key) ^ flip;
    barrier(CLK_GLOBAL_MEM_FENCE);
    _Pragma("unroll 1") for (uint pass = 0; pass < 2 * count / window; ++pass) {
      UNROLLED for (uint i = 0; i < 4; ++i) {
        const uint at = pass / 2 * window + (i * ITEMS + ITEM + pass * 32) % window;
        uint4 got;
#if SM > 0
#define LOAD(where)                                                     \
  __asm__ volatile("ld.global." where ".v4.u32 {%0, %1, %2, %3}, [%4];" \
                   : NEW_CELL(got)                                      \
                   : "l"(cells + at)                                    \
                   : "memory")
        if (past_l1) LOAD("cg");
        if (!past_l1) LOAD("ca");
#else
        got = cells[at];
#endif
        wrong |= differing_bits(got, own_cell(at, key) ^ flip);
      }
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
  return wrong;
}

kernel void solve_caches(ROUND_PARAMETERS(uint), global uint4* scratch) {
  global uint4* own_cells = scratch + get_group_id(0) * pool[kCellsWord];
  CHECK_EACH_ROUND(CACHE_CLASSES);
}
