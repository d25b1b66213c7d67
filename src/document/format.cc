#include "document/format.h"

#include "core/log.h"
#include "document/to_message.h"

namespace xlatool {

absl::StatusOr<std::vector<Part>> ArraysToWrite(const Document& document, std::string_view format,
                                                const WriteOptions& options) {
  ASSIGN_OR_RETURN(std::vector<Part> arrays, Arrays(document));
  if (arrays.empty()) return LacksArrays(document);
  if (!document.unread.empty())
    RETURN_IF_ERROR(
        CheckLoss(document, options, Cat("the output would lack ", UnreadNames(document))));
  ASSIGN_OR_RETURN(const std::vector<Module>* modules, document.modules.Get());
  const bool graph = HoldsGraph(document);
  if (graph || !modules->empty())
    Warn(document.path, ": ", format, " holds only the arrays, not the ",
         graph ? "graph" : "module");
  return arrays;
}

}  // namespace xlatool
