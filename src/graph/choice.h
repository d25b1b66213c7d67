// Which of a SavedModel's graphs and signatures is meant.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace xlatool {

// Drops the graphs with other tags. Those of a file without tags all stay.
absl::Status KeepTagged(const std::vector<std::string>& tags, std::vector<Graph>& graphs);

struct GraphChoice {
  const Graph* graph = nullptr;
  const Signature* signature = nullptr;
};

// The graph with the signature of that name, preferring the one that is tagged for serving.
absl::StatusOr<GraphChoice> ChooseGraph(const std::vector<Graph>& graphs,
                                        const std::optional<std::string>& name,
                                        bool needs_signature);

}  // namespace xlatool
