#include "commands/compare/report_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace gpuinfo {
namespace {

/// Takes the parser's events. Json::parse copies all that an ordered object holds each time that
/// it grows, so this makes each object once, when it ends.
class ReportTree {
 public:
  explicit ReportTree(ReportParts parts) : parts_(parts) {}

  const Json& root() const { return values_.front(); }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(int64_t value) { return add(value); }
  bool number_unsigned(uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(const std::string& value) { return add(value); }
  bool binary(const Json::binary_t& /*value*/) { return false; }
  bool parse_error(size_t /*at*/, const std::string& /*token*/, const std::exception& /*error*/) {
    return false;
  }

  bool key(const std::string& name) {
    if (skipped_depth_ > 0) return true;
    keys_.push_back(name);
    using namespace std::string_view_literals;
    skip_next_ = parts_ == ReportParts::for_fleet &&
                 (name == "checks"sv || name == "platforms"sv || name == "properties"sv);
    return true;
  }

  bool start_array(size_t /*size*/) { return start(); }
  bool start_object(size_t /*size*/) { return start(); }

  bool end_array() {
    return end(Json::array(), [](Json& array, std::span<Json> elements) {
      array.get_ref<Json::array_t&>().assign(std::move_iterator(elements.begin()),
                                             std::move_iterator(elements.end()));
    });
  }

  bool end_object() {
    return end(Json::object(), [this](Json& object, std::span<Json> members) {
      object.get_ref<Json::object_t&>().reserve(members.size());
      const size_t first = keys_.size() - members.size();
      for (size_t i = 0; i < members.size(); ++i) object[keys_[first + i]] = std::move(members[i]);
      keys_.resize(first);
    });
  }

 private:
  template <typename T>
  bool add(T&& value) {
    if (skipped_depth_ == 0) values_.emplace_back(std::forward<T>(value));
    skip_next_ = false;
    return true;
  }

  bool start() {
    if (std::exchange(skip_next_, false) || skipped_depth_ > 0) {
      ++skipped_depth_;
    } else {
      starts_.push_back(values_.size());
    }
    return true;
  }

  /// What was skipped is left empty.
  template <typename Fill>
  bool end(Json container, const Fill& fill) {
    if (skipped_depth_ > 0) {
      --skipped_depth_;
    } else {
      fill(container, std::span(values_).subspan(starts_.back()));
      values_.resize(starts_.back());
      starts_.pop_back();
    }
    return add(std::move(container));
  }

  ReportParts parts_;
  std::vector<Json> values_;    ///< Of the arrays and objects that are still open.
  std::vector<size_t> starts_;  ///< Where each of those starts in `values_`.
  Strings keys_;
  int skipped_depth_ = 0;
  bool skip_next_ = false;
};

}  // namespace

std::string parse_report(const std::string& text, ReportParts parts, SavedReport& saved) {
  ReportTree tree(parts);
  if (!Json::sax_parse(text, &tree)) return "it is not valid JSON";
  const Json& json = tree.root();
  const auto version = json.find("schema_version");
  if (version == json.end() || !version->is_number() || *version < 1)
    return "it is not a gpuinfo report";
  if (*version > kSchemaVersion)
    return fmt::format(
        "its schema version {} is newer than this gpuinfo reads ({}); update gpuinfo",
        dump(*version), kSchemaVersion);
  for (const char* field : {"command", "status", "host", "devices", "results", "findings"}) {
    if (!json.contains(field))
      return fmt::format("it is not a gpuinfo report: it has no \"{}\"", field);
  }
  try {
    Report report = json;
    // The saved verdict stands, even if an edit has removed its cause.
    const Verdict verdict = json["status"];
    if (verdict == Verdict::fail && report.verdict() != verdict)
      report.findings.push_back({.id = FindingId::node_failed, .summary = "its report says so"});
    if (verdict == Verdict::warn && report.verdict() == Verdict::pass)
      report.findings.push_back({.id = FindingId::node_warning, .summary = "its report says so"});
    if (verdict == Verdict::untested && !report.untested_reason)
      report.untested_reason = "nothing was tested";
    saved.node = report.host.node_name();
    saved.report = std::move(report);
    return "";
  } catch (const std::exception& error) {
    return std::string("a field has the wrong type: ") + error.what();
  }
}

std::optional<std::string> node_in_fragment(std::string_view text) {
  text = text.substr(std::min(text.find("\"host\""), text.size()), 1024);
  for (const std::string_view key : {"\"slurm_node\"", "\"name\""}) {
    const Strings parts = split(text.substr(std::min(text.find(key), text.size())), "\"");
    if (parts.size() > 3 && trim(parts[1]) == ":") return parts[2];
  }
  return std::nullopt;
}

}  // namespace gpuinfo
