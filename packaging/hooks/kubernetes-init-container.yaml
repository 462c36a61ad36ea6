# A pod whose work starts only on GPUs that have just passed. The init container must ask for as many
# GPUs as the main container, so that the kubelet gives both the same GPUs. Use any image that has the
# tarball's binary as /usr/local/bin/gpuinfo.
apiVersion: v1
kind: Pod
metadata:
  name: training
spec:
  restartPolicy: Never
  initContainers:
    - name: gpuinfo
      image: IMAGE-WITH-GPUINFO
      command: [/usr/local/bin/gpuinfo, check]
      args:
        - --expect-gpus=8
        - --fail-on=reset,reboot,replace
        - --deadline=2m
        - --format=line
      # `kubectl describe pod` then shows the cause.
      terminationMessagePolicy: FallbackToLogsOnError
      env:
        # NVIDIA's runtime mounts libcuda and NVML only for these capabilities.
        - name: NVIDIA_DRIVER_CAPABILITIES
          value: compute,utility
      resources:
        limits:
          nvidia.com/gpu: 8
  containers:
    - name: work
      image: IMAGE-OF-THE-WORK
      resources:
        limits:
          nvidia.com/gpu: 8
