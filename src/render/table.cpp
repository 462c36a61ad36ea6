#include "render/formats.hpp"
#include "render/sections.hpp"

namespace gpuinfo {
namespace {

/// A command that runs no tests shows a verdict only if it failed or could not do its job.
void draw_verdict(const Report& report, Page& page) {
  const Verdict verdict = report.verdict();
  const bool tests = !report.results.empty() || verdict == Verdict::fail;
  if (!tests && verdict != Verdict::untested) return;
  page.entry(report.summary() + ".", verdict_cell(verdict));
}

void draw_remarks(const Report& report, Page& page) {
  const auto draw_notes = [&] {
    for (const Note& note : report.notes) {
      if (note.device) continue;
      if (!report.results.empty() || !report.untested_reason) page.gap();
      page.paragraph(note.text);
    }
  };
  draw_findings(report, page);
  // Notes on a run that never started tell what to do next, so they come last.
  const bool never_started = report.results.empty() && report.untested_reason;
  if (never_started) draw_verdict(report, page);
  if (!never_started) page.gap();
  draw_notes();
  if (!never_started) draw_verdict(report, page);
}

}  // namespace

std::string render_table(const Report& report, const CommandView& command, const View& view) {
  Page page(view);
  // Scripts read the tables that have no header, or the fields that they chose.
  if (view.identity && view.header && view.fields.empty() && !command.remarks_apart)
    draw_identity(report, page);
  command.draw(report, page);
  if (view.header && !command.remarks_apart) draw_remarks(report, page);
  return page.text();
}

std::string render_remarks(const Report& report, const View& view) {
  Page page(view);
  draw_remarks(report, page);
  return page.text();
}

}  // namespace gpuinfo
