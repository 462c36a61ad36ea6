#include "commands/doctor/run.hpp"
#include "harness/job/device_session.hpp"
#include "workloads/launch_counter.hpp"

namespace gpuinfo {

void trial_job(const TestRequest<NoBody>& request, Channel& channel) {
  run_sessions(request, channel, [](DeviceSession& session) {
    session.run_test("doctor.kernel", "doctor.kernel", [&session](Result& result) {
      session.require_code(count_source());
      Context& context = session.context();
      session.channel().stage("kernel compilation and launch");
      prove_context(context);
      result.metrics = {{"operations_checked", 1}, {"errors", 0}};
    });
  });
}

}  // namespace gpuinfo
