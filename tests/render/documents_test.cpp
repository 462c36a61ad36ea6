// HTML and Markdown.
#include <set>

#include "render/sample_reports.hpp"
#include "support/machine.hpp"
#include "support/random_text.hpp"

namespace gpuinfo::test {
namespace {

void check_in_order(const std::string& text, const Strings& parts) {
  size_t at = 0;
  for (const std::string& part : parts) {
    INFO(part);
    at = text.find(part, at);
    REQUIRE(at != std::string::npos);
  }
}

/// The names of the elements and attributes that are not among `allowed`.
std::string foreign_markup(std::string_view html, const std::string& allowed) {
  const Strings names = split(allowed, " ");
  std::set<std::string> foreign;
  for (size_t at = 0; (at = html.find('<', at)) != std::string_view::npos; ++at) {
    std::string outside_quotes;
    for (bool quoted = false; const char letter : html.substr(at, html.find('>', at) - at)) {
      quoted ^= letter == '"';
      if (!quoted) outside_quotes += letter;
    }
    for (const std::string& name : split(outside_quotes, "</\"= ")) {
      if (std::ranges::count(names, name) == 0) foreign.insert(name);
    }
  }
  return join({foreign.begin(), foreign.end()}, " ");
}

std::string foreign_html(const std::string& page) {
  return foreign_markup(
      page.substr(page.find("<body>")),
      "html body header h1 h2 h3 p div span b i pre dl dt dd table thead tbody tr th td details "
      "summary figure figcaption svg text rect line path polygon polyline circle title class style "
      "data-title role aria-label width height x y dx dy x1 x2 y1 y2 cx cy r d points transform "
      "viewBox preserveAspectRatio");
}

std::string hostile_name(std::mt19937& random) {
  const Strings pieces = split(
      "<script>alert(1)</script>;</pre>;</title>;\"><img src=x onerror=y>;' onload=';&lt;<!--;```;"
      "\n```\n<b>;`;\\;|;\\|;[a](http://x.example);![a](b);<http://x.example>;www.x.example;"
      "a@x.example;@all;#12;*em*;_em_;~~gone~~;$x$;\n# ;\n---\n;1. ;- ;> ;    "
      ";\033[31m;\xff;\u202e",
      ";");
  std::string name;
  for (auto count = 1 + random() % 4; count > 0; --count)
    name += random() % 4 == 0 ? random_text(random, "<>&\"'`|\\*_[]()#!@: a\n", 8)
                              : pieces[random() % pieces.size()];
  return name;
}

void make_names_hostile(Json& json, std::mt19937& random, const std::string& key = "") {
  const Strings fixed = split("status severity action state api type test command", " ");
  if (json.is_string() && std::ranges::count(fixed, key) == 0 && random() % 4 != 0)
    json = hostile_name(random);
  if (!json.is_structured()) return;
  for (const auto& item : json.items()) make_names_hostile(item.value(), random, item.key());
}

Report hostile_report(std::mt19937& random) {
  const bool fleet = random() % 3 == 0;
  Json json = fleet ? sample_fleet_report(4) : sample_node_report();
  if (!fleet)
    json["command"] = std::array{"check", "list", "pick", "doctor", "<i>"}.at(random() % 5);
  make_names_hostile(json, random);
  return json;
}

}  // namespace

TEST_CASE("a page gives the verdict, what to do, the identity, the checks, results and findings") {
  const Format format = GENERATE(Format::html, Format::markdown);
  check_in_order(shown_as(format, sample_node_report()), {"gpuinfo check on node17",
                                                          "2026-01-31 12:00:00 UTC",
                                                          "FAIL",
                                                          "The GPU is gone",
                                                          "Device 1 (gpu-lost)",
                                                          "sudo reboot",
                                                          "2 × NVIDIA H100",
                                                          "80 GiB",
                                                          "580.1",
                                                          "700 W",
                                                          "PCIe 5.0 x16",
                                                          "96.00.A0",
                                                          "1650000",
                                                          "GPU-abc0",
                                                          "96.00.A1",
                                                          "Checks",
                                                          "ecc",
                                                          "under load",
                                                          "Temperature",
                                                          "89 °C",
                                                          "Power",
                                                          "Clock",
                                                          "memory",
                                                          "60.0 TFLOP/s",
                                                          "80.0 TFLOP/s",
                                                          "75%",
                                                          "Direct copy",
                                                          "371",
                                                          "Findings",
                                                          "it gave no answer",
                                                          "A remark."});
}

TEST_CASE("a page that tested nothing does not say that it passed") {
  Report report = sample_node_report();
  report.command = "list";
  report.results.clear();
  report.findings.clear();
  const std::string page = shown_as(Format::html, report);
  CHECK(contains(page, "2 devices found. Nothing was tested."));
  CHECK_FALSE(contains(page, "PASS"));
}

TEST_CASE("hostile names stay text in HTML, which fetches nothing") {
  std::mt19937 random(20);
  for (int round = 0; round < 60; ++round) {
    Report report = hostile_report(random);
    report.host = {"<a href='x'>&"};
    const std::string page = shown_as(Format::html, report);
    INFO(page.substr(page.find("<body>")));
    REQUIRE(foreign_html(page).empty());
    REQUIRE(contains(page, " on &lt;a href='x'&gt;&amp;</h1>"));
    REQUIRE(valid_utf8(page) == page);
    REQUIRE((!contains(page, "url(") && !contains(page, "@import") && !contains(page, "\033")));
  }
}

TEST_CASE("hostile names stay text in Markdown, as GitHub's parser reads it") {
  SKIP_UNLESS(installed("cmark-gfm"), "cmark-gfm is not installed");
  const Machine machine;
  const auto parsed = [&machine](const std::string& markdown) {
    machine.write("page.md", markdown);
    return machine.shell("cmark-gfm --unsafe -e table -e autolink -e strikethrough page.md").out;
  };
  std::mt19937 random(21);
  std::string pages;
  for (int round = 0; round < 60; ++round)
    pages += shown_as(Format::markdown, hostile_report(random)) + "\n";
  CHECK(foreign_markup(parsed(pages),
                       "h1 h2 h3 p strong code pre class ul li table thead tbody tr th td align")
            .empty());

  // In a paragraph, a cell and a fenced line alike, a name comes out as it went in.
  Report report = sample_node_report();
  Strings names;
  for (int round = 0; round < 200; ++round) {
    const std::string name =
        std::string(trim(hostile_name(random))) + "=" + std::to_string(round) + "x";
    names.push_back(printable(name));
    report.notes.push_back({name});
    report.checks.push_back({"pci", std::nullopt, CheckState::pass, name});
    report.findings.push_back(
        {.id = FindingId::no_gpu, .severity = Severity::info, .fix = "Run:\n" + names.back()});
  }
  std::string text = parsed(shown_as(Format::markdown, report));
  for (const auto& [from, to] : {std::pair("<code>", ""),
                                 {"</code>", ""},
                                 {"&lt;", "<"},
                                 {"&gt;", ">"},
                                 {"&quot;", "\""},
                                 {"&amp;", "&"}})
    text = replace_all(text, from, to);
  for (const std::string& name : names) {
    INFO(name);
    REQUIRE((contains(text, "<p>" + name + "</p>") && contains(text, "<td>" + name + "</td>") &&
             contains(text, "\">" + name + "\n</pre>")));
  }
}

TEST_CASE("a fleet's page charts the spread, and names the outliers and the nodes of a finding") {
  const Format format = GENERATE(Format::html, Format::markdown);
  check_in_order(shown_as(format, sample_fleet_report(6)),
                 {"Spread", "stress.fp32, across 100 NVIDIA H100", "typical", "66.0 TFLOP/s",
                  "node1 0000:3b:00.0", "33.0 TFLOP/s (-50%)", "2 more", "Findings", "node[0,2,4]",
                  "node2: seen on node2", "Fix on node2:", "ssh node2", "node1 failed 1 times"});
}

TEST_CASE("the page of 10,000 failed nodes is small, and says what it leaves out") {
  const Report fleet = sample_fleet_report(10'000, ".a-name-that-makes-no-range.example");
  const std::string page = shown_as(Format::html, fleet);
  CHECK(page.size() < 500'000);
  CHECK(contains(page, "Each of 5000 nodes failed"));
  CHECK(contains(page, "4901 more findings on 4901 nodes"));
}

TEST_CASE("a section that is too long is cut, and the findings after it stay") {
  const CommandView endless{[](const Report&, Page& page) {
    for (int line = 0; line < 3000; ++line) page.paragraph(std::string(1000, 'x'));
  }};
  const std::string page = render(sample_node_report(), Format::html, endless, {});
  CHECK(page.size() < 700'000);
  check_in_order(page, {"is left out", "it gave no answer"});
  CHECK(render(sample_node_report(), Format::html, endless, {.verbose = true}).size() > 3'000'000);
}

TEST_CASE("every command writes both documents") {
  Machine machine;
  machine.add_running_cuda(2);
  machine.add_pocl();
  machine.write("a.cl", "kernel void k(global int* a) { a[0] = 1; }");
  const std::string command =
      GENERATE("list", "show", "top --once", "pick", "topology", "doctor",
               "doctor --explain xid:79", "kernel a.cl -d cpu", "maps --pid $$", "bench peer",
               "check --level passive", "bench overlap -d cpu --size 64x64x32 --window 3");
  INFO(command);
  const Run run = machine.gpuinfo(command + " --format markdown -o r.html -o r.json");
  CHECK(run.code != 2);
  CHECK(run.out.starts_with("# gpuinfo " + split(command, " ").front() + " on "));
  const std::string page = machine.read("r.html");
  CHECK(foreign_html(page).empty());
  CHECK(contains(page, "<svg") == command.starts_with("bench overlap"));
  // A saved report lacks the labels of the properties.
  if (command != "show") CHECK(machine.gpuinfo("report r.json --format html").out == page);
  SKIP_UNLESS(installed("xmllint"), "xmllint is not installed");
  CHECK(words_of(machine.shell("xmllint --noout r.html")).empty());
}

}  // namespace gpuinfo::test
