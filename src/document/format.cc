#include "document/format.h"

#include "core/log.h"

namespace xlatool {

absl::StatusOr<std::vector<Part>> ArraysToWrite(const Document& document, std::string_view format) {
  ASSIGN_OR_RETURN(std::vector<Part> arrays, Arrays(document));
  if (arrays.empty()) return Lacks(document, "arrays");
  ASSIGN_OR_RETURN(const std::vector<Module>* modules, document.modules.Get());
  const bool graph = HoldsGraph(document);
  if (graph || !modules->empty())
    Warn(document.path, ": ", format, " holds only the arrays, not the ",
         graph ? "graph" : "module");
  return arrays;
}

}  // namespace xlatool
