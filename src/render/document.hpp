// What HTML and Markdown have in common: which parts a page has, and in which order.
#pragma once

#include <functional>

#include "render/formats.hpp"

namespace gpuinfo {

struct Document {
  std::string title;   ///< "gpuinfo check on node01".
  std::string origin;  ///< When it ran, for how long, and which release.
  Page page;           ///< It opens with an entry: the verdict, and what to do.
};

Document make_document(const Report& report, const CommandView& command, View view);

/// Turns the blocks into text, except gaps, empty sections, and empty tables and columns. Unless
/// the view is verbose, a section ends with a note where it would grow past `section_bytes`.
/// `write` is given a run of verbatim lines as one block, with a row for each.
std::string write_blocks(const Page& page, size_t section_bytes,
                         const std::function<std::string(const Block&)>& write);

}  // namespace gpuinfo
