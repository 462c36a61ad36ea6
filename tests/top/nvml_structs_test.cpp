#include "support/catch.hpp"
#include "telemetry/nvml/api.hpp"

#ifdef NVML_HEADER_DIR
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#endif

namespace gpuinfo::test {

TEST_CASE("the declarations for processes and GPM agree with nvml.h", "[top]") {
#ifdef NVML_HEADER_DIR
  using namespace nvml;
  CHECK(offsetof(ProcessInfo, used) == offsetof(nvmlProcessInfo_t, usedGpuMemory));
  CHECK(offsetof(ProcessSample, multiprocessors) ==
        offsetof(nvmlProcessUtilizationSample_t, smUtil));
  CHECK(offsetof(GpmQuery, metrics) == offsetof(nvmlGpmMetricsGet_t, metrics));
  CHECK(offsetof(GpmMetric, value) == offsetof(nvmlGpmMetric_t, value));
  CHECK(sizeof(GpmMetric) == sizeof(nvmlGpmMetric_t));
  CHECK(kGpmQueryVersion == NVML_GPM_METRICS_GET_VERSION);
  CHECK(std::vector{kGpmSm, kGpmTensor, kGpmDram, kGpmPcieTx, kGpmPcieRx, kGpmNvlinkRx,
                    kGpmNvlinkTx} ==
        std::vector<unsigned>{
            NVML_GPM_METRIC_SM_UTIL, NVML_GPM_METRIC_ANY_TENSOR_UTIL, NVML_GPM_METRIC_DRAM_BW_UTIL,
            NVML_GPM_METRIC_PCIE_TX_PER_SEC, NVML_GPM_METRIC_PCIE_RX_PER_SEC,
            NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC, NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC});
#else
  SKIP_UNLESS(false, "nvml.h of CUDA 13.2 or later is not installed");
#endif
}

}  // namespace gpuinfo::test
