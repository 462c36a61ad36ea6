#!/usr/bin/env python3
"""Measures each tensor format of `gpuinfo stress` beside cuBLAS, in TFLOP/s or Top/s.

Takes gpuinfo from the PATH, and needs PyTorch and a GPU with fp8. It runs for half a minute.
"""

import json
import subprocess
from collections.abc import Callable

import torch

SIDE = 8192


def products() -> dict[str, Callable[[], object]]:
    """For each phase, one product of random matrices in its format."""
    torch.backends.cuda.matmul.allow_tf32 = True
    values = torch.randn(SIDE, SIDE, device="cuda")
    one = torch.ones((), device="cuda")
    bf16, fp16, fp64 = values.bfloat16(), values.half(), values.double()
    fp8 = values.to(torch.float8_e4m3fn)
    int8 = (values * 16).to(torch.int8)
    return {
        "tensor": lambda: bf16 @ bf16.t(),
        "tensor-fp16": lambda: fp16 @ fp16.t(),
        "tensor-tf32": lambda: values @ values.t(),
        "tensor-fp8": lambda: torch._scaled_mm(fp8, fp8.t(), one, one, out_dtype=torch.bfloat16, use_fast_accum=True),
        "tensor-int8": lambda: torch._int_mm(int8, int8.t()),
        "tensor-fp64": lambda: fp64 @ fp64.t(),
    }


def cublas_rate(product: Callable[[], object], count: int = 10) -> float:
    """So few products end before the power limit lowers the clock, which favours cuBLAS."""
    product()
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    for _ in range(count):
        product()
    end.record()
    end.synchronize()
    return float(2 * SIDE**3 * count / start.elapsed_time(end) / 1e9)


def verified_rate(phase: str) -> float:
    command = ["gpuinfo", "stress", "-d", "cuda:0", "--phase", phase, "--duration", "2s", "--force", "--json"]
    results = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["results"]
    result = next(one for one in results if one["key"] == f"stress.{phase}")
    return float(result["metrics"]["operations_per_second"] / 1e12)


def main() -> None:
    for phase, product in products().items():
        theirs, ours = cublas_rate(product), verified_rate(phase)
        print(f"{phase:12} gpuinfo {ours:7.1f}  cuBLAS {theirs:7.1f}  ratio {ours / theirs:.2f}", flush=True)


if __name__ == "__main__":
    main()
