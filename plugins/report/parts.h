// The parts of the data in a page. web/data.ts states their members.

#pragma once

#include <string>

#include "answers/memory.h"
#include "ledger.h"
#include "report/json.h"
#include "survey/survey.h"

namespace xlatool {

// The figures beside the lines, each with the buffer or the instruction that it is of.
Json PageEntries(const Survey& survey, Ledger& ledger);
Json BufferEntry(const PeakBuffer& buffer, Ledger& ledger);

// The first screen. Call those that take the ledger after PageEntries, since they refer to its
// rows.
Json PageSummary(const Survey& survey);
Json PageFindings(const Survey& survey, Ledger& ledger);
Json PageNan(const Survey& survey, Ledger& ledger);

// Each of these is null if the inputs have nothing to draw.
Json MemoryPicture(const Survey& survey, Ledger& ledger);
Json RooflinePicture(const Survey& survey, const Ledger& ledger);
Json MeshPicture(const Survey& survey);
Json StepsPicture(const Survey& survey);
Json ChangePicture(const Survey& survey);

// Returns the last name of a path, so that a shared page does not reveal the folders above it.
std::string InputName(std::string_view path);

}  // namespace xlatool
