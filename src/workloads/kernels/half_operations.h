// The operations of the `half` phase, in the form of alu_operations.h. FP16 and BF16 work on both
// halves of their operands.
// clang-format off
CLASS("fp16 add", nothing,
  OP("add.rn.f16x2 %[r], %[a], %[b];", FP16(h + i))
  OP("sub.rn.f16x2 %[r], %[a], %[c];", FP16(h - j)))
CLASS("fp16 multiply", nothing,
  OP("mul.rn.f16x2 %[r], %[a], %[b];", FP16(h * i)))
CLASS("fp16 multiply-add", nothing,
  OP("fma.rn.f16x2 %[r], %[a], %[b], %[c];", FP16(fused(h, i, j))))
#if SM > 0 || defined(__cplusplus)
CLASS("fp16 compare", nvidia,
  OP("set.lt.f16x2.f16x2 %[r], %[a], %[b];", FP16(h < i)))
#endif
#if SM >= 80 || defined(__cplusplus)
CLASS("fp16 min and max", sm_80,
  OP("min.f16x2 %[r], %[a], %[b];", FP16(fmin(h, i)))
  OP("max.f16x2 %[r], %[b], %[c];", FP16(fmax(i, j))))
CLASS("fp16 packing", sm_80,
  OP("cvt.rn.f16x2.f32 %[r], %[p], %[q];", to_fp16(as_float(p)) << 16 | to_fp16(as_float(q))))
CLASS("bf16 multiply-add", sm_80,
  OP("fma.rn.bf16x2 %[r], %[x], %[y], %[z];", BF16(fused(h, i, j))))
CLASS("bf16 min and max", sm_80,
  OP("min.bf16x2 %[r], %[x], %[y];", BF16(fmin(h, i)))
  OP("max.bf16x2 %[r], %[y], %[z];", BF16(fmax(i, j))))
#endif
#if SM >= 90 || defined(__cplusplus)
CLASS("bf16 add", sm_90,
  OP("add.rn.bf16x2 %[r], %[x], %[y];", BF16(fused(h, 1, i))))
CLASS("bf16 multiply", sm_90,
  OP("mul.rn.bf16x2 %[r], %[x], %[y];", BF16(h * i)))
#endif
