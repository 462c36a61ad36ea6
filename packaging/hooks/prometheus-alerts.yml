# Alerts on the file that gpuinfo-metrics.service writes. List this file under rule_files in
# prometheus.yml. The durations assume the timer's interval of five minutes.
groups:
  - name: gpuinfo
    rules:
      - alert: GpuNeedsRepair
        expr: gpuinfo_finding_actions{command="check", action=~"reset|reboot|replace"} > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} needs the action {{ $labels.action }} for {{ $labels.id }}"
          description: "Drain the node. Run `gpuinfo doctor` on it for the evidence and the fix."

      - alert: GpuCheckFailed
        expr: |
          gpuinfo_status{command="check", status="fail"} == 1
            unless on (instance) gpuinfo_finding_actions{command="check", action=~"reset|reboot|replace"}
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} fails gpuinfo check"

      - alert: GpuCheckWarns
        expr: gpuinfo_status{command="check", status="warn"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "gpuinfo check has warned about {{ $labels.instance }} for 15 minutes"

      - alert: GpuHealthUnknown
        expr: gpuinfo_status{command="check", status="untested"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "gpuinfo check has tested nothing on {{ $labels.instance }} for 15 minutes"

      - alert: GpuCheckStale
        expr: time() - gpuinfo_start_time_seconds{command="check"} > 20 * 60
        labels:
          severity: warning
        annotations:
          summary: "gpuinfo check has not run on {{ $labels.instance }} for 20 minutes"

      # A single run sees only error totals, which healthy links have too. These two alerts watch the increase.
      - alert: GpuNvlinkErrorsRising
        expr: |
          increase(gpuinfo_result_nvlink_recoveries{command="check"}[30m]) > 0
            or increase(gpuinfo_result_nvlink_failed_recoveries{command="check"}[30m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "An NVLink of device {{ $labels.device }} on {{ $labels.instance }} had to recover"

      - alert: GpuPcieErrorsRising
        expr: |
          increase(gpuinfo_result_pcie_uncorrected_errors{command="check"}[30m]) > 0
            or rate(gpuinfo_result_pcie_replays{command="check"}[30m]) * 60 > 31
        labels:
          severity: warning
        annotations:
          summary: "The PCIe link of device {{ $labels.device }} on {{ $labels.instance }} has errors"

      - alert: GpuNvlinkLost
        expr: |
          gpuinfo_result_nvlinks_up{command="check"}
            < max_over_time(gpuinfo_result_nvlinks_up{command="check"}[1d])
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Device {{ $labels.device }} on {{ $labels.instance }} has fewer NVLinks up than before"
