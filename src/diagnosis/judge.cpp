#include "diagnosis/judge.hpp"

#include <algorithm>

#include "base/sort.hpp"
#include "diagnosis/check_results.hpp"
#include "diagnosis/counters.hpp"
#include "diagnosis/coverage.hpp"
#include "diagnosis/fixes.hpp"
#include "diagnosis/health.hpp"
#include "diagnosis/leftovers.hpp"
#include "diagnosis/listing.hpp"
#include "diagnosis/logged_faults.hpp"
#include "diagnosis/peer_faults.hpp"
#include "diagnosis/peer_paths.hpp"
#include "diagnosis/programs/verdict.hpp"
#include "diagnosis/reach.hpp"
#include "diagnosis/settings.hpp"
#include "diagnosis/slow_devices.hpp"
#include "diagnosis/toolchain_rows.hpp"

namespace gpuinfo {
namespace {

Scope scope_for(const Snapshot& snapshot, const Policy& policy) {
  Scope scope = scope_of(snapshot, policy.selection);
  if (policy.purpose != Purpose::diagnose || !policy.selection.selectors.empty()) return scope;
  // `doctor` also reports on hidden GPUs, which only NVML lists.
  for (const PhysicalDevice& known : snapshot.devices) {
    if (known.visibility == Visibility::hidden && !scope.judges(known))
      scope.judged.push_back(&known);
  }
  return scope;
}

/// The drivers and NVML devices that had not responded when the run was cut short.
Strings unanswered(const Snapshot& snapshot) {
  Strings names;
  if (!snapshot.incomplete) return names;
  for (const ApiDevice& seen : snapshot.nvml().devices) {
    if (seen.sensors.processes.is_fault()) names.push_back(seen.id());  // It is read last.
  }
  for (const DriverProbe* probe : {&snapshot.cuda(), &snapshot.nvml(), &snapshot.loader()}) {
    if (probe->path && probe->outcome.kind == WorkerOutcome::Kind::stopped &&
        probe->devices.empty())
      names.push_back(probe->library());
  }
  return names;
}

/// Builds one report from the evidence. A finding's severity is decided once, when it is added.
class Judgement {
 public:
  Judgement(const Snapshot& snapshot, const TestResults& tests, const Policy& policy)
      : snapshot_(snapshot),
        tests_(tests),
        policy_(policy),
        scope_(scope_for(snapshot, policy)),
        report_(report_of_platforms(snapshot)) {}

  Report run() {
    report_.host = snapshot_.host;
    add_devices();
    add_hardware();
    whole_stack() ? add_causes() : add_driver_failures();
    add_tests();
    if (const auto note = selection_note()) report_.notes.insert(report_.notes.begin(), *note);
    if (whole_stack()) add_checks();
    sort_by_subject(report_.results);
    return std::move(report_);
  }

 private:
  bool whole_stack() const { return policy_.purpose <= Purpose::check; }
  bool in_scope(std::optional<int> device) const {
    return !device || scope_.judges(snapshot_.devices.at(*device));
  }

  /// Applies --ignore and --fail-on. Returns how severe the finding is for the checks.
  Severity add(Finding finding) {
    if (finding.device)
      finding.pci_address = snapshot_.devices.at(*finding.device).device.pci_address;
    const auto same = [&finding](const Finding& other) {
      return other.says_the_same(finding) && other.pci_address == finding.pci_address &&
             (finding.device || other.evidence == finding.evidence);
    };
    const bool ignored = policy_.ignored.contains(finding.id) && finding.severity != Severity::info;
    if (ignored) {
      finding.severity = Severity::info;
      finding.evidence.emplace_back("ignored on request");
    } else if (finding.severity != Severity::error &&
               (policy_.failing_ids.contains(finding.id) ||
                policy_.failing_actions.contains(finding.action))) {
      finding.raise_to(Severity::error);
      finding.evidence.emplace_back("made an error by --fail-on");
    }
    // The snapshot, the monitor and the kernel log can each report the same fault.
    const auto earlier = std::ranges::find_if(report_.findings, same);
    if (earlier == report_.findings.end()) {
      report_.findings.push_back(finding);
    } else if (finding.severity > earlier->severity) {
      *earlier = finding;
    }
    return faults_.emplace_back(finding).severity = ignored ? Severity::warning : finding.severity;
  }

  void add_all(const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) add(finding);
  }

  void add_devices() {
    const bool doctor = policy_.purpose == Purpose::diagnose;
    for (const PhysicalDevice& known : snapshot_.devices) {
      if (doctor ? scope_.judges(known) : std::ranges::count(scope_.selected, &known) > 0)
        report_.devices.push_back(known.device);
    }
    if (const Strings awaited = unanswered(snapshot_); !awaited.empty())
      report_.notes.push_back(
          {"The run ended before these drivers or GPUs responded: " + join(awaited, ", ") + "."});
  }

  bool any_test_ran() const {
    return std::ranges::any_of(
        results_, [](const Result& result) { return result.status != Status::skipped; });
  }

  /// What to do next if nothing was selected, or that the CPU was used instead of a GPU.
  std::optional<Note> selection_note() const {
    const Selection& selection = policy_.selection;
    const bool doctor = policy_.purpose == Purpose::diagnose;
    if (snapshot_.incomplete || (doctor && snapshot_.devices.empty())) return std::nullopt;
    // `check` applies all of doctor's rules, so doctor would only repeat a fault that it found.
    const bool cause_known = whole_stack() && report_.leading_finding();
    if (snapshot_.devices.empty() && cause_known) return std::nullopt;
    if (selection.why_nothing_matches(snapshot_)) return what_exists(snapshot_);
    if (scope_.problem && !doctor)
      return Note{(cause_known ? "" : std::string(kDoctorHint) + ". ") +
                  "To test the CPU on purpose, add -d cpu."};
    if (selection.cpus == Selection::Cpus::if_no_gpu && selection.selectors.empty() &&
        std::ranges::none_of(report_.devices, &Device::is_gpu) && any_test_ran())
      return Note{"There is no GPU, so this ran on the CPU."};
    return std::nullopt;
  }

  void add_hardware() {
    for (const Finding& finding : hardware_findings(snapshot_, scope_)) {
      if (policy_.purpose != Purpose::measure || finding.id == FindingId::gpu_lost) add(finding);
    }
    if (!whole_stack()) return;
    if (!snapshot_.incomplete) add_all(settings_findings(scope_, policy_.expectations.stock));
    if (const auto& baseline = policy_.expectations.baseline)
      add_all(risen_since_baseline(snapshot_, scope_, *baseline));
    const LoggedFaults logged = logged_faults(snapshot_, scope_, policy_.since_seconds);
    add_all(logged.current);
    std::ranges::copy(logged.set_aside, std::back_inserter(report_.findings));
  }

  std::vector<UnreachedGpu> unreached() const {
    // In an incomplete snapshot, a GPU may only seem to be missing.
    return snapshot_.incomplete ? std::vector<UnreachedGpu>{}
                                : unreached_gpus(snapshot_, scope_, policy_);
  }

  void set_severity(Cause& cause, const std::vector<UnreachedGpu>& gpus) const {
    Finding& finding = cause.finding;
    const bool costs = costs_a_gpu(cause, snapshot_, scope_, policy_, gpus);
    if (costs && (finding.severity != Severity::info || cause.harmless_unless_needed))
      return finding.raise_to(Severity::error);
    if (policy_.purpose == Purpose::diagnose) return;
    if (finding.severity == Severity::error && !finding.device)
      finding.severity = Severity::warning;
    // Another job on the GPU is not a fault of the machine. The GPU's tests are skipped with that
    // reason.
    if (finding.id == FindingId::compute_mode && finding.severity == Severity::warning)
      finding.make_info();
  }

  void add_causes() {
    const bool doctor = policy_.purpose == Purpose::diagnose;
    std::vector<UnreachedGpu> gpus = unreached();
    std::vector<bool> explained(gpus.size());
    for (Cause& cause : find_causes(snapshot_, tests_)) {
      const bool noise = !doctor && cause.finding.id == FindingId::platform_no_devices &&
                         cause.finding.severity == Severity::info;
      if (noise || !in_scope(cause.finding.device)) continue;
      set_severity(cause, gpus);
      for (size_t i = 0; i < gpus.size(); ++i) {
        if (explained[i] || cause.finding.severity != Severity::error ||
            !cause.concerns(gpus[i].needs))
          continue;
        explained[i] = true;
        Finding& symptom = gpus[i].finding;
        symptom.action = cause.finding.action;
        symptom.fix = "Fix its cause, which is reported as " + cause.finding.name() + ".";
        if (doctor) cause.symptoms.push_back(symptom);
        if (doctor && !symptom.device &&
            !cause.concerns({gpu_part(symptom.pci_address.value_or(""))}))
          std::ranges::copy(symptom.evidence, std::back_inserter(cause.finding.evidence));
      }
      const Severity severity = add(cause.finding);
      for (const Finding& symptom : cause.symptoms)
        faults_.emplace_back(symptom).severity = std::min(severity, symptom.severity);
    }
    // `check` keeps the symptom too, so that ignoring its cause cannot pass an unusable GPU.
    for (size_t i = 0; i < gpus.size(); ++i) {
      if (!doctor || !explained[i]) add(gpus[i].finding);
    }
  }

  void add_driver_failures() {
    const bool cuda_needed =
        policy_.purpose == Purpose::stress && lacks_soc_gpu(snapshot_, scope_, policy_);
    for (Finding finding : driver_failures(snapshot_)) {
      if (cuda_needed && finding.evidence == Strings{snapshot_.cuda().failure->describe()})
        finding.raise_to(Severity::error);
      add(finding);
    }
    if (snapshot_.incomplete || scope_.judged.empty()) return;
    for (const Cause& cause : rules::jit_disabled(snapshot_, tests_)) add(cause.finding);
    if (policy_.purpose != Purpose::stress) return;
    const std::vector<UnreachedGpu> gpus = unreached();
    for (Cause& cause : rules::visible_devices(snapshot_)) {
      set_severity(cause, gpus);
      if (cause.finding.severity != Severity::info) add(cause.finding);
    }
    for (UnreachedGpu gpu : gpus) {
      gpu.finding.fix = kRunDoctor;
      add(gpu.finding);
    }
  }

  void add_tests() {
    std::ranges::copy_if(
        tests_.results, std::back_inserter(results_),
        [this](const Result& result) { return in_scope(result.device) && in_scope(result.peer); });
    report_.results = results_;
    std::ranges::copy_if(tests_.notes, std::back_inserter(report_.notes),
                         [this](const Note& note) { return in_scope(note.device); });
    std::vector<Finding> findings = tests_.findings;
    sort_by(findings, &Finding::device);
    for (const Finding& finding : findings) {
      if (in_scope(finding.device) && !(whole_stack() && is_context_failure(finding))) add(finding);
    }
    add_pairs();
    add_speeds();
    report_.untested_reason = snapshot_.incomplete ? snapshot_.incomplete
                              : tests_.incomplete  ? tests_.incomplete
                                                   : scope_.problem;
    if (report_.untested_reason) return;
    const Gaps gaps = find_gaps(snapshot_, scope_, results_, policy_);
    add_all(gaps.findings);
    report_.untested_reason = gaps.nothing_ran;
  }

  /// Uses all pairs to attribute a fault to a GPU, including the pairs outside the scope.
  void add_pairs() {
    for (const auto& findings : {broken_pairs(snapshot_, tests_.results, policy_.since_seconds),
                                 slow_pairs(snapshot_, tests_.results)}) {
      for (const Finding& finding : findings) {
        if (in_scope(finding.device) || (finding.peer && in_scope(finding.peer))) add(finding);
      }
    }
    const auto risk = peer_path_risk(snapshot_, scope_.judged, results_, policy_.since_seconds);
    if (risk && (whole_stack() || tests_.has_pairs())) add(*risk);
  }

  void add_speeds() {
    if (policy_.purpose == Purpose::check && policy_.level < Level::sweep) return;
    for (const PhysicalDevice* known : scope_.selected) {
      const SpeedVerdict& speed = speeds_[known->device.index] =
          judge_speed(*known, results_, snapshot_);
      if (speed.slow) add(*speed.slow);
      if (speed.note) report_.notes.push_back({*speed.note, known->index()});
    }
    if (policy_.purpose == Purpose::check && policy_.level == Level::sweep && any_test_ran())
      report_.notes.push_back(
          {"A sweep is too short to find faults that appear with heat or over time. Use --level "
           "standard for those."});
  }

  /// A GPU that is here, and that -d or a variable leaves out of this run, is not gone.
  void leave_out_unselected(Report& baseline) const {
    const std::vector<Device> all = baseline.devices;
    for (const PhysicalDevice* known : snapshot_.all_devices()) {
      if (report_.find_device(known->index()) || known->visibility == Visibility::missing ||
          known->visibility == Visibility::partitioned)
        continue;
      const Device& now = known->device;
      std::erase_if(baseline.devices, [&](const Device& then) {
        return now.pci_address && now.pci_address == then.pci_address &&
               now.parent.has_value() == then.parent.has_value() &&
               (!now.parent || now.uuid == then.uuid);
      });
    }
    // With nothing in common, the baseline must not match.
    if (baseline.devices.empty()) baseline.devices = all;
  }

  void add_expectations() {
    Expectations expectations = policy_.expectations;
    if (snapshot_.incomplete) return;
    if (expectations.baseline) leave_out_unselected(*expectations.baseline);
    if (tests_.incomplete) {
      expectations.thresholds.clear();
      expectations.baseline.reset();
    }
    std::set<int> hidden_by_mig;
    for (const PhysicalDevice& known : snapshot_.devices) {
      if (known.hidden_by == HiddenBy::mig) hidden_by_mig.insert(known.device.index);
    }
    for (const Finding& finding : unmet_expectations(expectations, report_, hidden_by_mig)) {
      unchecked_expectations_ |=
          finding.id == FindingId::test_skipped && finding.severity == Severity::info;
      add(finding);
    }
    add_all(leftovers(expectations, scope_));
    if (expectations.idle) add_all(unlisted_leftovers(snapshot_, policy_.selection));
  }

  void add_no_gpu_on_request() {
    if (!policy_.failing_ids.contains(FindingId::no_gpu) || snapshot_.incomplete ||
        !policy_.selection.wants_gpus() || report_.verdict() == Verdict::fail)
      return;
    const auto offers_a_gpu = [](const PhysicalDevice& known) { return known.device.is_gpu(); };
    if (std::ranges::none_of(snapshot_.devices, offers_a_gpu))
      add({.id = FindingId::no_gpu,
           .severity = Severity::error,
           .summary = "No GPU was found",
           .fix = kRunDoctor});
  }

  void add_checks() {
    const Evidence evidence{snapshot_, scope_, results_, speeds_, faults_, tests_.incomplete};
    const ProgramVerdict programs =
        policy_.purpose == Purpose::diagnose ? judge_programs(snapshot_, scope_) : ProgramVerdict{};
    add_all(programs.findings);
    std::vector<Result> rows;
    const std::vector<Check> checks = make_checks(evidence, policy_);
    if (policy_.purpose == Purpose::diagnose) {
      if (!snapshot_.incomplete) {
        rows = doctor_results(snapshot_, checks);
        std::ranges::copy(toolchain_rows(snapshot_), std::back_inserter(rows));
        std::ranges::copy(programs.results, std::back_inserter(rows));
      }
    } else {
      for (const PhysicalDevice* known : scope_.selected)
        rows.push_back(passive_result(snapshot_, *known, checks, report_.findings));
    }
    report_.results.insert(report_.results.begin(), rows.begin(), rows.end());
    // Thresholds also apply to these rows, so the expectations come after them.
    add_expectations();
    add_no_gpu_on_request();
    report_.checks = make_checks(evidence, policy_);
    for (Check& check : report_.checks) {
      if (unchecked_expectations_ && check.name == name_of(CheckName::expectations) &&
          check.state == CheckState::pass)
        check = {check.name, std::nullopt, CheckState::unknown,
                 "some could not be checked because of MIG, and the others are met"};
    }
    if (programs.check &&
        std::ranges::count(report_.checks, programs.check->name, &Check::name) == 0)
      report_.checks.push_back(*programs.check);
    report_.coverage = describe_pass(evidence, report_.checks, policy_) + programs.coverage;
    report_.caveat = why_no_gpu_was_tested(evidence, policy_);
    // With `-d all`, tests that passed on the CPU must not stand in for untested GPUs.
    if (policy_.purpose == Purpose::check && policy_.selection.wants_gpus() &&
        !report_.untested_reason)
      report_.untested_reason = report_.caveat;
    if (policy_.purpose == Purpose::diagnose && !snapshot_.incomplete)
      std::ranges::copy(doctor_notes(snapshot_), std::back_inserter(report_.notes));
  }

  const Snapshot& snapshot_;
  const TestResults& tests_;
  const Policy& policy_;
  const Scope scope_;
  Report report_;
  std::vector<Result> results_;         ///< Of the tests in the scope.
  std::map<int, SpeedVerdict> speeds_;  ///< See Evidence.
  std::vector<Finding> faults_;         ///< See Evidence.
  bool unchecked_expectations_ = false;
};

}  // namespace

Report judge(const Snapshot& snapshot, const TestResults& tests, const Policy& policy) {
  return Judgement(snapshot, tests, policy).run();
}

}  // namespace gpuinfo
