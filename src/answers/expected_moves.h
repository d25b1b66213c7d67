// The moves that propagation expects of a program before it is partitioned, in the user's terms,
// and which of them a collective of the compiled program carries out.

#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "answers/placed_arrays.h"
#include "hlo/flow/source.h"
#include "hlo/sharding/remedy.h"

namespace xlatool {

// A change to try, so that an array need not move.
struct ShardingAdvice {
  ShardingOrigin::Kind kind;
  std::string place;  // A label, or the `file:line` of a constraint.
  std::string short_place;
  std::string was, spec;
  bool replicates_more = false;
};

// Two shardings that do not agree, or a split that an operation crosses.
struct Clash {
  struct Side {
    std::string spec;
    std::vector<std::string> set_by, shortly_set_by;
  };

  std::string source, short_source, operation;
  std::string shape;
  bool is_crossing = false;
  std::optional<std::vector<std::string>> axes;
  Side from, to;
  double runs = 0;
  std::optional<double> sent_bytes;  // It is unset before compiling.
  // Whether a remedy was looked for to the end. That is done only for the dearest clashes.
  bool is_searched = false;
  std::optional<ShardingAdvice> advice;
};

// What a collective of the compiled program, or one operand of it, looks like.
struct MoveClue {
  Op kind;
  Blame blame;
  std::optional<Axes> axes;
  int64_t elements;

  bool adds_up() const { return kind == Op::kAllReduce || kind == Op::kReduceScatter; }
};

class ExpectedMoves {
 public:
  // The module must outlive the result.
  static absl::StatusOr<std::unique_ptr<ExpectedMoves>> Of(const Module& input,
                                                           const FrameChoice& frame,
                                                           const DeviceLayout& layout,
                                                           std::vector<std::string> result_names);

  PropagatedModule propagated() const { return {sources_.module(), propagation_}; }
  const std::vector<Move>& moves() const { return moves_; }

  // Whether the program itself has such a collective at that line.
  bool IsWritten(const MoveClue& clue) const;
  // Returns the number of the move that fits best. Of several that fit equally well, such as those
  // of unrolled layers, each is returned in turn.
  std::optional<size_t> Match(const MoveClue& clue);

  // Returns the line at which the move is needed, as "file:line" and as people see it.
  std::pair<std::string, std::string> SourceOf(const Move& move) const;
  // Whether the move only puts an argument together.
  bool GathersArgument(const Move& move) const;
  // Returns what set the shardings of a move: labels, and the lines of constraints.
  std::vector<std::string> Reasons(const Move& move) const;
  // Returns what split any array of that line along those axes.
  std::vector<std::string> ReasonsAt(const MoveClue& clue);
  // Returns a reason with a short path.
  std::string Shortened(const std::string& reason) const;

  Clash Describe(const Move& move) const;
  void AddAdvice(const Move& move, Clash& clash);

 private:
  // What a move's collective would be labelled with.
  struct MoveLabel {
    std::string user_line, producer_line;
    std::string_view primitive, pass;
    int64_t elements;
    int matches = 0;
  };

  ExpectedMoves(Sources sources, Propagation propagation, DeviceLayout layout,
                std::vector<std::string> result_names);
  absl::Status IndexMoves();
  std::optional<int> Likeness(const MoveClue& clue, const MoveLabel& own, size_t number) const;
  std::string TitleOf(const ShardingOrigin& origin) const;
  std::vector<std::string> TitlesOf(const std::vector<int32_t>& origins) const;
  Blame BlameOf(const Move& move) const;

  Sources sources_;
  Propagation propagation_;
  DeviceLayout layout_;
  std::vector<std::string> result_names_;
  std::vector<Move> moves_;
  std::vector<MoveLabel> labels_;  // By move.
  std::map<std::string, std::vector<size_t>> moves_by_line_;
  std::map<int64_t, std::vector<size_t>> moves_by_size_;
  std::set<std::tuple<std::string, Op, std::string_view>> written_;  // Line, kind and primitive.
  std::optional<std::map<std::string, Axes>> axes_by_line_;
  mutable std::map<std::string, std::string> short_titles_;
  std::optional<RemedySearch> search_;
};

}  // namespace xlatool
