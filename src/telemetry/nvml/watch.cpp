#include "telemetry/nvml/watch.hpp"

#include "telemetry/nvml/sensors.hpp"

namespace gpuinfo::nvml {

Watcher::Watcher(int ordinal, const StageSink& stage)
    : ordinal_(ordinal), stage_(stage), driver_(stage) {
  stage("nvmlInit_v2");
  driver_.nvmlInit_v2.must();
}

GpuReading Watcher::read(Depth depth) {
  Handle handle = nullptr;
  if (const int status = driver_.nvmlDeviceGetHandleByIndex_v2(ordinal_, &handle)) {
    Sensors unread =
        Sensors::without_values(driver_.nvmlDeviceGetHandleByIndex_v2.failure(status).absence());
    unread.lost = status == kGpuIsLost;
    return {unread};
  }
  Gpu gpu(driver_, handle, stage_);
  if (!events_ && driver_.nvmlEventSetCreate(&events_.emplace()) == 0)
    gpu.call(driver_.nvmlDeviceRegisterEvents, kXidEvent, *events_);
  GpuReading reading;
  read_sensors(gpu, reading.sensors, depth);
  reading.processes = gpu.compute_processes();
  stage_("nvmlEventSetWait_v2");
  for (EventData event{}; *events_ && reading.xids.size() < 16 &&
                          driver_.nvmlEventSetWait_v2(*events_, &event, 0) == 0;) {
    reading.xids.push_back(static_cast<int>(event.data));
  }
  return reading;
}

}  // namespace gpuinfo::nvml
