#include <fmt/format.h>

#include "render/formats.hpp"
#include "render/markup.hpp"
#include "render/sections.hpp"
#include "report/peer_tests.hpp"

namespace gpuinfo {
namespace {

class Suite {
 public:
  explicit Suite(const Report& report) : report_(report) {}

  /// `outcome` is "failure", "error", "skipped" or empty.
  void add(const std::string& subject, const std::string& name, const std::string& outcome,
           const std::string& message, const Strings& lines) {
    ++counts_[outcome];
    ++tests_;
    Strings escaped;
    for (const std::string& line : lines) escaped.push_back(xml_escaped(line));
    cases_ += fmt::format("    <testcase classname=\"{}\" name=\"{}\">\n",
                          xml_escaped(subject.empty() ? "gpuinfo " + report_.command : subject),
                          xml_escaped(name));
    cases_ += outcome.empty()
                  ? fmt::format("      <system-out>{}</system-out>\n", join(escaped, "\n"))
                  : fmt::format("      <{0} message=\"{1}\">{2}</{0}>\n", outcome,
                                xml_escaped(message), join(escaped, "\n"));
    cases_ += "    </testcase>\n";
  }

  std::string text() {
    const std::string totals = fmt::format(
        R"(tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}")", tests_,
        counts_["failure"], counts_["error"], counts_["skipped"], report_.duration_seconds);
    return fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite name=\"gpuinfo "
        "{1}\" hostname=\"{2}\" timestamp=\"{3}\" {0}>\n{4}  </testsuite>\n</testsuites>\n",
        totals, xml_escaped(report_.command), xml_escaped(report_.host.node_name()),
        xml_escaped(report_.started_at), cases_);
  }

 private:
  const Report& report_;
  std::map<std::string, int> counts_;
  int tests_ = 0;
  std::string cases_;
};

}  // namespace

std::string render_junit(const Report& report) {
  Suite suite(report);
  const auto subject = [&report](std::optional<int> device, std::optional<Api> api) {
    return device ? device_title(report, device, api) : "";
  };
  const Verdict verdict = report.verdict();
  // A run that tested nothing must not look green.
  suite.add("", "verdict",
            verdict == Verdict::fail       ? "failure"
            : verdict == Verdict::untested ? "error"
                                           : "",
            report.summary(), {report.summary()});
  for (const Result& result : report.results) {
    Strings lines;
    for (const auto& [name, value] : result.metrics.items())
      lines.push_back(name + " = " + dump(value));
    suite.add(subject(result.device, result.api), result.key + to_peer(result.peer),
              result.status == Status::fail      ? "failure"
              : result.status == Status::skipped ? "skipped"
                                                 : "",
              result.reason.value_or(""), lines);
  }
  for (const Finding& finding : report.findings) {
    if (finding.severity == Severity::info) continue;
    Strings lines = {name_of(finding.severity) + ": " + finding.summary};
    lines.insert(lines.end(), finding.evidence.begin(), finding.evidence.end());
    std::ranges::copy(split(finding.fix.value_or(""), "\n"), std::back_inserter(lines));
    const std::string device = subject(finding.device, std::nullopt);
    suite.add(finding.host ? *finding.host + (device.empty() ? "" : ", " + device) : device,
              finding.name(), finding.severity == Severity::error ? "failure" : "", finding.summary,
              lines);
  }
  return suite.text();
}

}  // namespace gpuinfo
