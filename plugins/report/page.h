// Makes the page: one HTML file with its data, its script and its style.

#pragma once

#include <string>
#include <vector>

#include "survey/source_files.h"
#include "survey/survey.h"

namespace xlatool {

struct Page {
  struct Source {
    std::string name;  // As the program calls it, shortened.
    SourceFile file;
    bool is_library;  // If such a file's text is missing, that is not reported.
  };

  std::string html;
  std::vector<Source> sources;  // Each file that has a row, whether or not its text is there.
};

// With `is_full`, the long lists of a trace or a change are not cut.
absl::StatusOr<Page> PageOf(const Survey& survey, SourceFolders folders, const FrameChoice& frame,
                            bool is_full);

}  // namespace xlatool
