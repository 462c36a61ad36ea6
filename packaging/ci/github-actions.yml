# Fails early on a runner whose GPU is missing or faulty. gpuinfo must be on the runner's PATH.
name: GPU tests
on: push
jobs:
  gpu:
    runs-on: [self-hosted, gpu]
    steps:
      - name: Check the GPU
        timeout-minutes: 2
        run: gpuinfo check --expect-gpus 1 --deadline 90s -o gpuinfo.html -o gpuinfo.md -o gpuinfo.xml -o gpuinfo.json
      - name: Show the report in the job's summary
        if: always()
        run: if [ -f gpuinfo.md ]; then cat gpuinfo.md >> "$GITHUB_STEP_SUMMARY"; fi
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: gpuinfo
          path: gpuinfo.*
