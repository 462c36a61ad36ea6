// The operations of the `alu` phase, on the operands of operands.h. The kernel and the host each
// include this list in a loop of their own. OP gives an instruction as PTX, for NVIDIA's GPUs, and
// as an expression, for other devices and for the host's answer. OP64 has a result of 64 bits.
// NVIDIA_OP is left out on other devices, where OpenCL lacks it or does not fix its result.
// clang-format off
CLASS("integer add", nothing,
  OP("add.u32 %[r], %[a], %[b];", a + b)
  OP("add.u32 %[r], %[b], 0x3779b1;", b + 0x3779b1)
  OP("sub.u32 %[r], %[a], %[c];", a - c)
  OP("{.reg .b32 t; shl.b32 t, %[a], 5; add.u32 %[r], t, %[b];}", (a << 5) + b)
  OP("{.reg .b32 t; add.cc.u32 t, %[a], %[b]; addc.u32 %[r], %[b], %[c];}", b + c + (a + b < a)))
CLASS("integer multiply", nothing,
  OP("mul.lo.u32 %[r], %[a], %[b];", a * b)
  OP("mul.hi.u32 %[r], %[a], %[b];", mul_hi(a, b))
  OP("mul.hi.s32 %[r], %[a], %[c];", mul_hi((int)a, (int)c))
  OP("mad.lo.u32 %[r], %[a], %[c], %[b];", a * c + b))
CLASS("integer divide", nothing,
  OP("div.u32 %[r], %[a], %[c];", a / c)
  OP("{.reg .b32 t; shr.u32 t, %[b], 1; rem.u32 %[r], t, %[c];}", (b >> 1) % c))
CLASS("integer compare", nothing,
  OP("set.lt.u32.s32 %[r], %[a], %[b];", (int)a < (int)b ? ~0U : 0)
  OP("set.ge.u32.u32 %[r], %[a], %[c];", a >= c ? ~0U : 0)
  OP("set.eq.u32.u32 %[r], %[a], %[b];", a == b ? ~0U : 0))
CLASS("integer min and max", nothing,
  OP("min.s32 %[r], %[a], %[b];", min((int)a, (int)b))
  OP("max.u32 %[r], %[a], %[c];", max(a, c))
  OP("{.reg .b32 t; add.s32 t, %[b], %[c]; max.s32 %[r], t, %[a];}", max((int)(b + c), (int)a)))
CLASS("logic", nothing,
  OP("and.b32 %[r], %[a], %[b];", a & b)
  OP("or.b32 %[r], %[a], %[c];", a | c)
  OP("lop3.b32 %[r], %[a], %[b], %[c], 0x96;", a ^ b ^ c)
  OP("lop3.b32 %[r], %[a], %[b], %[c], 0xe8;", (a & b) | (a & c) | (b & c)))
CLASS("shift", nothing,
  OP("shf.l.wrap.b32 %[r], %[a], %[b], %[c];", ((ulong)b << 32 | a) << (c & 31) >> 32)
  OP("shf.r.wrap.b32 %[r], %[a], %[c], %[b];", ((ulong)c << 32 | a) >> (b & 31))
  OP("{.reg .b32 t; and.b32 t, %[b], 31; shr.s32 %[r], %[a], t;}", (int)a >> (b & 31)))
CLASS("byte permute", nothing,
  OP("{.reg .b32 t; and.b32 t, %[c], 0x7777; prmt.b32 %[r], %[a], %[b], t;}", permute_bytes(a, b, c))
  OP("prmt.b32 %[r], %[b], %[c], 0x2561;", permute_bytes(b, c, 0x2561)))
CLASS("bit count", nothing,
  OP("popc.b32 %[r], %[a];", popcount(a))
  OP("clz.b32 %[r], %[c];", clz(c))
  NVIDIA_OP("brev.b32 %[r], %[b];", reverse_bits(b)))
CLASS("select", nothing,
  OP("{.reg .pred s; setp.lt.u32 s, %[a], %[c]; selp.u32 %[r], %[b], %[c], s;}", a < c ? b : c)
  OP("slct.f32.f32 %[r], %[x], %[y], %[p];", as_float(p) >= 0 ? x : y)
  OP("{.reg .pred s, t, w; setp.lt.u32 s, %[a], %[b]; setp.lt.u32 t, %[b], %[c];"
     "setp.lt.u32 w, %[x], %[y]; xor.pred s, s, t; xor.pred s, s, w; selp.u32 %[r], %[a], %[z], s;}",
     (a < b) ^ (b < c) ^ (x < y) ? a : z)
  OP("{.reg .pred s<4>; .reg .b32 t;"
     "and.b32 t, %[a], 2; setp.ne.u32 s0, t, 0; and.b32 t, %[a], 4; setp.ne.u32 s1, t, 0;"
     "and.b32 t, %[a], 8; setp.ne.u32 s2, t, 0; and.b32 t, %[a], 16; setp.ne.u32 s3, t, 0;"
     "selp.u32 t, %[b], %[c], s0; selp.u32 t, %[x], t, s1; selp.u32 t, %[y], t, s2;"
     "selp.u32 %[r], %[z], t, s3;}",
     a & 16 ? z : a & 8 ? y : a & 4 ? x : a & 2 ? b : c))
// `s` is the same for a whole warp, so NVIDIA's GPUs may work on it in a data path of their own.
CLASS("uniform arithmetic", nothing,
  OP("{.reg .b32 t, w; mad.lo.u32 t, %[s], %[s], 0x632be59b; shr.u32 w, t, 7;"
     "lop3.b32 t, t, w, %[s], 0x96; prmt.b32 %[r], t, %[s], 0x1504;}",
     permute_bytes((s * s + 0x632be59b) ^ (s * s + 0x632be59b) >> 7 ^ s, s, 0x1504))
  OP("{.reg .pred w; .reg .b32 t; shl.b32 t, %[s], 3; add.u32 t, t, %[s];"
     "setp.lt.u32 w, t, 0x7f4a7c15; selp.u32 %[r], t, %[s], w;}", s * 9 < 0x7f4a7c15 ? s * 9 : s))
CLASS("fp32 add", nothing,
  OP("add.rn.f32 %[r], %[x], %[y];", as_uint(as_float(x) + as_float(y)))
  OP("sub.rn.f32 %[r], %[p], %[q];", as_uint(as_float(p) - as_float(q))))
CLASS("fp32 multiply", nothing,
  OP("mul.rn.f32 %[r], %[x], %[y];", as_uint(as_float(x) * as_float(y)))
  OP("mul.rn.f32 %[r], %[p], %[q];", as_uint(as_float(p) * as_float(q)))
  NVIDIA_OP("fma.rn.f32 %[r], %[x], %[y], %[z];", as_uint(fma(as_float(x), as_float(y), as_float(z)))))
CLASS("fp32 compare", nothing,
  OP("set.lt.u32.f32 %[r], %[x], %[y];", as_float(x) < as_float(y) ? ~0U : 0)
  OP("set.eq.u32.f32 %[r], %[x], %[y];", as_float(x) == as_float(y) ? ~0U : 0)
  OP("set.ge.f32.f32 %[r], %[p], %[q];", as_uint(as_float(p) >= as_float(q) ? 1.0F : 0.0F))
  NVIDIA_OP("set.ltu.u32.f32 %[r], %[a], %[b];", as_float(a) >= as_float(b) ? 0 : ~0U))
CLASS("fp32 min and max", nothing,
  OP("min.f32 %[r], %[x], %[y];", as_uint(fmin(as_float(x), as_float(y))))
  OP("max.f32 %[r], %[y], %[z];", as_uint(fmax(as_float(y), as_float(z)))))
CLASS("fp32 divide", exact_division,
  OP("div.rn.f32 %[r], %[x], %[y];", as_uint(as_float(x) / as_float(y))))
CLASS("fp32 square root", exact_division,
  OP("{.reg .b32 t; abs.f32 t, %[x]; sqrt.rn.f32 %[r], t;}", as_uint(sqrt(fabs(as_float(x))))))
CLASS("integer conversion", nothing,
  OP("cvt.rn.f32.s32 %[r], %[a];", as_uint((float)(int)a))
  OP("cvt.rn.f32.u32 %[r], %[c];", as_uint((float)c))
  OP("cvt.rzi.s32.f32 %[r], %[p];", (int)as_float(p))
  OP("cvt.rni.s32.f32 %[r], %[q];", (int)rint(as_float(q)))
  NVIDIA_OP("cvt.rn.f32.s64 %[r], %[u];", as_uint((float)(long)u))
  NVIDIA_OP("cvt.rmi.f32.f32 %[r], %[p];", as_uint(floor(as_float(p))))
  NVIDIA_OP("cvt.rni.f32.f32 %[r], %[q];", as_uint(rint(as_float(q)))))
// The masks keep infinities and NaNs out.
CLASS("fp16 conversion", denormals,
  OP("{.reg .b16 h; cvt.rn.f16.f32 h, %[p]; cvt.u32.u16 %[r], h;}", to_fp16(as_float(p)))
  OP("{.reg .b16 h; cvt.u16.u32 h, %[a]; and.b16 h, h, 0xfbff; cvt.f32.f16 %[r], h;}",
     as_uint(from_fp16(a & 0xfbff))))
#if SM >= 80 || defined(__cplusplus)
CLASS("bf16 conversion", sm_80,
  OP("cvt.rn.bf16x2.f32 %[r], %[x], %[p];", encode(kBf16, as_float(x)) << 16 | encode(kBf16, as_float(p))))
CLASS("tf32 conversion", sm_80,
  OP("{.reg .b32 t; cvt.rna.tf32.f32 t, %[q]; and.b32 %[r], t, 0xffffe000;}", (q + 0x1000) & 0xffffe000))
#endif
#if SM >= 89 || defined(__cplusplus)
CLASS("fp8 conversion", sm_89,
  OP("{.reg .b16 h; cvt.rn.satfinite.e4m3x2.f32 h, %[p], %[q]; cvt.u32.u16 %[r], h;}",
     encode(kE4m3, as_float(p)) << 8 | encode(kE4m3, as_float(q)))
  OP("{.reg .b16 h; cvt.rn.satfinite.e5m2x2.f32 h, %[p], %[q]; cvt.u32.u16 %[r], h;}",
     encode(kE5m2, as_float(p)) << 8 | encode(kE5m2, as_float(q)))
  OP("{.reg .b16 h; cvt.u16.u32 h, %[a]; and.b16 h, h, 0xf7f7; cvt.rn.f16x2.e4m3x2 %[r], h;}",
     encode(kFp16, decode(kE4m3, a >> 8 & 0xf7)) << 16 | encode(kFp16, decode(kE4m3, a & 0xf7))))
#endif
#if FP64 || defined(__cplusplus)
CLASS("fp64 arithmetic", fp64,
  OP64("add.rn.f64 %[r], %[u], %[v];", as_ulong(as_double(u) + as_double(v)))
  OP64("mul.rn.f64 %[r], %[u], %[v];", as_ulong(as_double(u) * as_double(v)))
  OP64("min.f64 %[r], %[u], %[v];", as_ulong(fmin(as_double(u), as_double(v))))
  OP("set.gt.u32.f64 %[r], %[u], %[v];", as_double(u) > as_double(v) ? ~0U : 0)
  if (EXACT_DIVISION) {
    OP64("div.rn.f64 %[r], %[u], %[v];", as_ulong(as_double(u) / as_double(v)))
    OP64("{.reg .b64 t; abs.f64 t, %[u]; sqrt.rn.f64 %[r], t;}", as_ulong(sqrt(fabs(as_double(u)))))
  })
CLASS("fp64 conversion", fp64,
  OP64("cvt.f64.f32 %[r], %[x];", as_ulong((double)as_float(x)))
  OP64("cvt.rn.f64.s32 %[r], %[a];", as_ulong((double)(int)a))
  OP("cvt.rn.f32.f64 %[r], %[v];", as_uint((float)as_double(v))))
#endif
