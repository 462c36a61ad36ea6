# Fails early on a runner whose GPU is missing or faulty. gpuinfo must be on the job's PATH.
check-gpu:
  stage: build
  tags: [gpu]
  timeout: 5m
  script:
    - gpuinfo check --expect-gpus 1 --deadline 90s -o gpuinfo.html -o gpuinfo.xml -o gpuinfo.json
  artifacts:
    when: always
    paths: [gpuinfo.html, gpuinfo.xml, gpuinfo.json]
    reports:
      junit: gpuinfo.xml
