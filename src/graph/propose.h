// Guesses an import configuration from a graph.

#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace xlatool {

struct Proposal {
  GraphConfig config;
  std::vector<std::string> notes;
};

// Sets the inputs and outputs of `config`, and the switches that the graph needs.
Proposal Propose(const Graph& graph, GraphConfig config);
Proposal Propose(const Graph& graph, const Signature& signature, GraphConfig config);

}  // namespace xlatool
