#!/usr/bin/env python3
"""Measures `gpuinfo top` beside nvidia-smi, on an idle GPU and beside PyTorch jobs.

Takes gpuinfo and nvidia-smi from the PATH, and needs PyTorch. It runs for about a minute.
"""

import contextlib
import json
import os
import pty
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

JOB = """
import sys, time, torch
a = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
step = {"product": lambda: a @ a, "spin": lambda: torch.cuda._sleep(10**8), "rest": lambda: time.sleep(0.1)}
step[sys.argv[1]]()
print(flush=True)
end = time.time() + 120
while time.time() < end:
    step[sys.argv[1]]()
    torch.cuda.synchronize()
"""


def output_of(command: str) -> str:
    return subprocess.run(command.split(), check=True, capture_output=True, text=True).stdout


@contextlib.contextmanager
def jobs(*kinds: str) -> Iterator[None]:
    started = [subprocess.Popen([sys.executable, "-c", JOB, kind], stdout=subprocess.PIPE) for kind in kinds]
    try:
        for job in started:
            assert job.stdout and job.stdout.readline(), "the job did not start"
        time.sleep(1.2)
        yield
    finally:
        for job in started:
            job.terminate()
            job.wait()


def compare_times(setting: str) -> None:
    times: dict[str, list[float]] = {"gpuinfo top --once": [], "nvidia-smi": [], "nvidia-smi -L": []}
    for _ in range(11):
        for command, samples in times.items():
            time.sleep(0.03)  # A worker may still be releasing the driver.
            start = time.perf_counter()
            output_of(command)
            samples.append(time.perf_counter() - start)
    print(setting, {command: f"{statistics.median(samples) * 1e3:.1f} ms" for command, samples in times.items()})


def describe_activity(setting: str) -> None:
    gpu = json.loads(output_of("gpuinfo top --once -v --json"))["devices"][0]
    print(setting, "utilisation", gpu["utilization_ratio"], gpu["usage"]["activity"])


def compare_processes() -> None:
    listed = output_of("nvidia-smi --query-compute-apps=pid,used_memory --format=csv,noheader,nounits")
    theirs = sorted(
        (int(pid), Path("/proc", pid).owner(), int(mebibytes))
        for pid, mebibytes in (line.split(", ") for line in listed.splitlines())
    )
    gpus = json.loads(output_of("gpuinfo top --once --json"))["devices"]
    ours = sorted((one["pid"], one["user"], one["memory_bytes"] >> 20) for gpu in gpus for one in gpu["processes"])
    print("nvidia-smi", theirs, "gpuinfo", ours)
    assert ours and ours == theirs


def usage_of(pid: int) -> tuple[float, list[int]]:
    """The CPU seconds of a process and its workers together, and the resident KiB of each."""
    pids = [str(pid), *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    fields = [Path("/proc", one, "stat").read_text().rpartition(")")[2].split() for one in pids]
    ticks = sum(int(one[11]) + int(one[12]) for one in fields)
    return ticks / os.sysconf("SC_CLK_TCK"), [int(one[21]) * os.sysconf("SC_PAGE_SIZE") // 1024 for one in fields]


def measure_watching(seconds: float = 20) -> None:
    ours, theirs = pty.openpty()
    top = subprocess.Popen(["gpuinfo", "top"], stdin=theirs, stdout=theirs, env={**os.environ, "TERM": "xterm"})
    threading.Thread(target=lambda: all(iter(lambda: os.read(ours, 65536), b"")), daemon=True).start()
    time.sleep(1.5)
    before, _ = usage_of(top.pid)
    time.sleep(seconds)
    print(f"watching: {(usage_of(top.pid)[0] - before) / seconds:.2%} of a core")
    os.write(ours, b"q")
    top.wait()


def measure_growth() -> None:
    with subprocess.Popen("gpuinfo top --json --interval 1ms".split(), stdout=subprocess.PIPE) as top:
        assert top.stdout
        for frame in range(1, 10_101):
            assert top.stdout.readline()
            if frame in (100, 5_100, 10_100):
                print(f"frame {frame}: resident KiB {usage_of(top.pid)[1]}")
        top.terminate()


def main() -> None:
    compare_times("idle:")
    with jobs("spin"):
        describe_activity("one spinning thread:")
    with jobs("product", "rest"):
        describe_activity("matrix product:")
        compare_processes()
        compare_times("beside jobs:")
        measure_watching()
        measure_growth()


if __name__ == "__main__":
    main()
