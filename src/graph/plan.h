// What a configuration does to a graph.

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph.h"

namespace xlatool {

struct Plan {
  struct Feed {
    int node;
    int64_t index;
    // A node whose only output is fed gives way to a placeholder of its name. Otherwise it may
    // stay, and the placeholder gets a new name.
    bool replaces_node;
    std::string placeholder;
  };

  std::vector<Feed> feeds;  // One for each input.
  std::map<std::pair<int, int64_t>, size_t> feed_of;
  std::vector<bool> needed;  // By the outputs.
  std::vector<bool> kept;    // Without the nodes that feeds replace.
};

// The errors that TensorFlow's importer would give, with better words.
absl::StatusOr<Plan> MakePlan(const Graph& graph, const GraphConfig& config);

// Fills in the types that were left out, and returns warnings.
std::vector<std::string> Review(const Graph& graph, const Plan& plan, GraphConfig& config);

// The GraphDef with the plan and the export options applied.
absl::StatusOr<std::string> Apply(const Graph& graph, const Plan& plan, const GraphConfig& config);

}  // namespace xlatool
