// What the lanes of a warp or sub-group do together, and atomics on global memory. Each lane's
// operand is a formula of its number, so every lane can work out alone what it must be given. That
// holds for sub-groups of any size, however OpenCL forms them.
#include "checked_classes.h"
#include "classes.h"

#if SM > 0
#define LANE ((uint)get_local_id(0) % 32)
#define LANES 32U
#elif SUBGROUPS
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif
#define LANE get_sub_group_local_id()
#define LANES get_sub_group_size()
#else
#define LANE 0U
#define LANES 1U
#endif

INLINE uint check_shuffles(uint key) {
  const uint lane = LANE, value = random_word(lane, key);
  uint wrong = 0, got;
#if SM > 0
  const uint source = (value >> 8) % 32, distance = key % 32;
#define SHUFFLE(mode, operand, last_lane, from)                                                \
  ASSEMBLY2("shfl.sync." mode ".b32 %[r], %[value], %[" #operand "], " last_lane ", -1;", got, \
            value, operand);                                                                   \
  wrong |= got ^ random_word(from, key)
  SHUFFLE("idx", source, "31", source);
  SHUFFLE("bfly", distance, "31", lane ^ distance);
  SHUFFLE("up", distance, "0", lane < distance ? lane : lane - distance);
  SHUFFLE("down", distance, "31", lane + distance > 31 ? lane : lane + distance);
#elif SUBGROUPS
  wrong = sub_group_broadcast(value, key % LANES) ^ random_word(key % LANES, key);
#endif
  return wrong;
}

#define VOTE(instruction, yes, got) \
  ASSEMBLY("{.reg .pred p; setp.ne.u32 p, %[" #yes "], 0;" instruction "}", got, yes)
#define VOTE_ALL_OR_ANY(mode, yes, got) \
  VOTE("vote.sync." mode ".pred p, p, -1; selp.u32 %[r], 1, 0, p;", yes, got)

INLINE uint check_votes(uint key) {
  // Half of the time, no lane is the chosen one.
  const uint chosen = key % (2 * LANES), is_chosen = LANE == chosen, is_other = !is_chosen;
  uint some = 0, all_others = 0, ballot = key, elected = 1;
#if SM > 0
  const uint own_bit = key >> LANE & 1;
  VOTE("vote.sync.ballot.b32 %[r], p, -1;", own_bit, ballot);
  VOTE_ALL_OR_ANY("any", is_chosen, some);
  VOTE_ALL_OR_ANY("all", is_other, all_others);
#elif SUBGROUPS
  some = sub_group_any(is_chosen) != 0;
  all_others = sub_group_all(is_other) != 0;
#endif
#if SM >= 90
  ASSEMBLY(
      "{.reg .pred p; elect.sync _|p, -1; vote.sync.ballot.b32 %[r], p, -1; popc.b32 %[r], %[r];}",
      elected, key);
#endif
  return (ballot ^ key) | (elected ^ 1) | (some ^ (chosen < LANES)) |
         (all_others ^ (chosen >= LANES));
}

INLINE uint check_matches(uint key) {
  const uint own_bit = key >> LANE & 1, value = key ^ own_bit << key % 32;
  uint alike = 0;
#if SM >= 70
  ASSEMBLY("match.any.sync.b32 %[r], %[value], -1;", alike, value);
#endif
  return alike ^ (own_bit ? key : ~key);
}

INLINE uint check_reductions(uint key) {
  const uint lanes = LANES, step = mix_bits(key), term = key + LANE * step;
  const uint peak = LANE == key % lanes ? key : key / 2, pit = ~peak;
  uint sum = 0, largest = 0, smallest = 0;
#if SM >= 80
  ASSEMBLY("redux.sync.add.u32 %[r], %[term], -1;", sum, term);
  ASSEMBLY("redux.sync.max.u32 %[r], %[peak], -1;", largest, peak);
  ASSEMBLY("redux.sync.min.u32 %[r], %[pit], -1;", smallest, pit);
#elif SM == 0 && SUBGROUPS
  sum = sub_group_reduce_add(term);
  largest = sub_group_reduce_max(peak);
  smallest = sub_group_reduce_min(pit);
#endif
  return (sum ^ (lanes * key + lanes * (lanes - 1) / 2 * step)) | (largest ^ key) |
         (smallest ^ ~key);
}

INLINE uint check_barrier_count(uint key) {
  const uint wanted = key % get_local_size(0), counted = get_local_id(0) < wanted;
  uint count = 0;
#if SM > 0
  VOTE("bar.red.popc.u32 %[r], 0, p;", counted, count);
#endif
  return count ^ wanted;
}

/// Lanes leave two nested loops at different times, after a number of steps that is known.
INLINE uint check_branches(uint key, uint zero) {
  const uint bits = random_word(get_global_id(0), key);
  const uint rows = bits % 4 + 1, columns = (bits >> 8) % 4 + 1, limit = (bits >> 16) % 16 + 1;
  uint steps = 0;
  _Pragma("unroll 1") for (uint row = 0; row < rows; ++row) {
    _Pragma("unroll 1") for (uint column = 0; column < columns; ++column) {
      steps = steps * (zero + 1) + 1;
      if (steps == limit) goto done;
    }
    steps ^= zero;
  }
  steps += 100;
done:
#if SM > 0
  ASSEMBLY2("add.u32 %[r], %[steps], %[zero];", steps, steps, zero);
#endif
  return steps ^ (limit <= rows * columns ? limit : rows * columns + 100);
}

#if SM > 0
#define ATOMIC(ptx, function, cell, operand)           \
  __asm__ volatile("atom.global." ptx " %0, [%1], %2;" \
                   : "=r"(old)                         \
                   : "l"(cell), "r"(operand)           \
                   : "memory")
#else
#define ATOMIC(ptx, function, cell, operand) old = function(cell, operand)
#endif

/// Each item takes a word of its own through every operation, and all add to the group's first.
INLINE uint check_atomics(uint key, volatile global uint* words) {
  const uint item = get_local_id(0), size = get_local_size(0);
  volatile global uint* own = words + 4 * item + 1;
  uint old, wrong = 0, operand = random_word(get_global_id(0), key), held = operand;
  ATOMIC("exch.b32", atomic_xchg, own, held);
#define STEP(ptx, function, result)    \
  operand = mix_bits(operand);         \
  ATOMIC(ptx, function, own, operand); \
  wrong |= old ^ held;                 \
  held = result
  STEP("add.u32", atomic_add, held + operand);
  STEP("and.b32", atomic_and, held & operand);
  STEP("xor.b32", atomic_xor, held ^ operand);
  STEP("min.u32", atomic_min, min(held, operand));
  STEP("or.b32", atomic_or, held | operand);
  STEP("max.u32", atomic_max, max(held, operand));
  const uint guess = held ^ (operand & 1);
#if SM > 0
  __asm__ volatile("atom.global.cas.b32 %0, [%1], %2, %3;"
                   : "=r"(old)
                   : "l"(own), "r"(guess), "r"(key)
                   : "memory");
#else
  old = atomic_cmpxchg(own, guess, key);
#endif
  wrong |= old ^ held;
  if (guess == held) held = key;
  STEP("exch.b32", atomic_xchg, operand);

  if (item == 0) ATOMIC("exch.b32", atomic_xchg, words, 0U);
  barrier(CLK_GLOBAL_MEM_FENCE);
#if SM > 0
  __asm__ volatile("red.global.add.u32 [%0], %1;\nmembar.gl;" ::"l"(words), "r"(key + item)
                   : "memory");
#else
  atomic_add(words, key + item);
#endif
  barrier(CLK_GLOBAL_MEM_FENCE);
  ATOMIC("or.b32", atomic_or, words, 0U);
  barrier(CLK_GLOBAL_MEM_FENCE);
  return wrong | (old ^ (size * key + size * (size - 1) / 2));
}

kernel void solve(ROUND_PARAMETERS(uint), global uint* scratch) {
  volatile global uint* own_words = scratch + get_group_id(0) * pool[kCellsWord] * 4;
  CHECK_EACH_ROUND(WARP_CLASSES);
}
