#include "document/message_detection.h"

#include <algorithm>
#include <array>

#include "core/log.h"
#include "message/census.h"
#include "message/view.h"
#include "shape/element_type.h"

namespace xlatool {
namespace {

bool IsName(const MessageView& view, std::string_view field) {
  const Bytes bytes = view.Payload(field);
  const std::string text = bytes.Head(4 * kKiB);
  return !text.empty() && bytes.size() <= 4 * kKiB && IsUtf8(text) && Printable(text) == text;
}

bool IsModule(const MessageView& module) {
  if (!module.fits()) return false;
  if (!module.Has("computations")) return IsName(module, "name") && module.unknown().empty();
  const MessageView computation = module.Child("computations");
  return IsName(computation.Child("instructions"), "opcode") ||
         (IsName(module, "name") && IsName(computation, "name"));
}

// A newer XLA may have more element types, but not thousands.
bool IsShape(const MessageView& shape) {
  const int64_t type = shape.Integer("element_type");
  return shape.fits() && type > 0 && type < 100;
}

bool IsLiteral(const MessageView& literal) {
  return literal.fits() && IsShape(literal.Child("shape"));
}

bool IsRun(const MessageView& run) {
  return IsLiteral(run.Child("arguments")) || IsLiteral(run.Child("result"));
}

bool IsGraph(const MessageView& graph) {
  if (!graph.Has("node"))
    return graph.unknown().empty() && (graph.Has("library") || graph.Has("versions"));
  const MessageView node = graph.Child("node");
  return IsName(node, "name") && IsName(node, "op");
}

struct Candidate {
  std::string_view name;
  bool (*is_plausible)(const MessageView&);
};

constexpr auto kCandidates = std::to_array<Candidate>({
    {"xla.HloProto", [](const MessageView& v) { return IsModule(v.Child("hlo_module")); }},
    {"xla.HloUnoptimizedSnapshot",
     [](const MessageView& v) {
       return v.Has("partitions") &&
              (v.Has("hlo_module") ? IsModule(v.Child("hlo_module"))
                                   : IsLiteral(v.Child("partitions").Child("arguments")));
     }},
    {"xla.HloSnapshot",
     [](const MessageView& v) {
       return IsModule(v.Child("hlo").Child("hlo_module")) ||
              (v.Payload("hlo").empty() && IsRun(v));
     }},
    {"xla.HloModuleProto", IsModule},
    {"xla.LiteralProto", IsLiteral},
    {"xla.ShapeProto", IsShape},
    {"xla.RunHloModuleLiterals", [](const MessageView& v) { return IsRun(v.Child("iterations")); }},
    {"xla.MemoryUsageReportProto",
     [](const MessageView& v) {
       const MessageView space = v.Child("memory_space_allocation_entries");
       return space.unknown().empty() &&
              (space.Has("total_bytes") || space.Has("allocation_entries"));
     }},
    {"tensorflow.GraphDef", IsGraph},
    {"tensorflow.MetaGraphDef",
     [](const MessageView& v) {
       return v.Has("graph_def") && v.unknown().empty() && IsGraph(v.Child("graph_def")) &&
              v.Child("meta_info_def").fits();
     }},
    {"tensorflow.SavedModel",
     [](const MessageView& v) {
       const MessageView meta = v.Child("meta_graphs");
       return meta.Has("meta_info_def") ||
              (meta.Has("graph_def") && IsGraph(meta.Child("graph_def")));
     }},
    {"tensorflow.TensorProto",
     [](const MessageView& v) {
       return v.Integer("dtype") > 0 && v.Integer("dtype") < 200 && v.fields().size() > 1;
     }},
});

int64_t Faults(const Census& census) {
  return census.unknown.count + census.malformed.count + census.bad_strings.count;
}

// How often each of the first field numbers occurs in the outermost message.
using RecordCounts = std::array<int64_t, 16>;

// Protobuf merges a field that comes twice, but no writer sends one a thousand times.
bool RepeatsASingleField(const MessageType& type, const RecordCounts& counts) {
  constexpr int64_t kMostMerged = 1000;
  return std::ranges::any_of(type.fields, [&](const Field& field) {
    return !field.repeated && field.number < counts.size() && counts[field.number] > kMostMerged;
  });
}

const Candidate* FindCandidate(const MessageType& type) {
  for (const Candidate& candidate : kCandidates) {
    if (candidate.name == type.name) return &candidate;
  }
  return nullptr;
}

constexpr const char* kMaybeCut = "; the file may be cut short";

std::string MissingFromSnapshot(const MessageView& snapshot) {
  if (snapshot.Has("result")) return "";
  const size_t given = snapshot.Payloads("arguments").size();
  if (given == 0) return "no arguments and no result recorded";
  const size_t wanted = snapshot.Child("hlo")
                            .Child("hlo_module")
                            .Child("host_program_shape")
                            .Payloads("parameters")
                            .size();
  return given >= wanted
             ? "no result recorded"
             : Cat("only ", given, " of ", wanted, " arguments and no result recorded", kMaybeCut);
}

std::string MissingFields(const MessageView& view, bool binary) {
  const std::string& type = view.type().name;
  if (type == "xla.HloSnapshot") return MissingFromSnapshot(view);
  if (type == "xla.HloModuleProto" && !view.Has("host_program_shape"))
    return view.Has("computations")
               ? "the module has no host_program_shape, which XLA always writes"
               : Cat("the module has no computations", kMaybeCut);
  // Text graphs are often written by hand, without either.
  if (type == "tensorflow.GraphDef" && binary && !view.Has("library") && !view.Has("versions"))
    return "the graph records neither a library nor versions";
  if (type == "tensorflow.TensorProto" && view.fields().size() <= 2 && view.Has("tensor_shape") &&
      std::ranges::none_of(view.Child("tensor_shape").Payloads("dim"), &Bytes::empty))
    return "no values recorded, which TensorFlow reads as zeros";
  return "";
}

}  // namespace

std::vector<const MessageType*> CandidateTypes() {
  std::vector<const MessageType*> types;
  types.reserve(kCandidates.size());
  for (const Candidate& candidate : kCandidates)
    types.push_back(FindType(candidate.name).value_or(nullptr));
  return types;
}

bool IsPlausible(const Message& message) {
  const Candidate* candidate = FindCandidate(*message.type);
  Window window(message.bytes);
  return candidate && candidate->is_plausible(MessageView(window, BuiltinType(candidate->name)));
}

absl::StatusOr<const MessageType*> DetectType(const Bytes& bytes) {
  constexpr int64_t kSample = 300, kLeastDamagedScore = 2;
  std::vector<const MessageType*> best;
  int64_t best_score = INT64_MIN, best_damaged_score = 0;
  absl::Status damage;
  Window window(bytes);
  RecordCounts counts{};
  const bool whole = ForEachRecord(window, {0, bytes.size()}, [&](const WireRecord& record) {
                       if (record.number < counts.size()) ++counts[record.number];
                     }) == Damage::kNone;
  RETURN_IF_ERROR(window.status());
  for (const MessageType* type : CandidateTypes()) {
    if (RepeatsASingleField(*type, counts)) continue;
    const bool plausible = IsPlausible({type, bytes});
    if (whole && !plausible) continue;
    ASSIGN_OR_RETURN(const Census census, TakeCensus({type, bytes}, kSample));
    const int64_t score = census.known - 3 * Faults(census);
    if (!census.damage.ok()) {
      // Any file can start like a field or two by chance.
      if (score + plausible <= best_damaged_score || (!plausible && score < kLeastDamagedScore))
        continue;
      best_damaged_score = score + plausible;
      damage = WithSuffix(census.damage, " (read as ", type->name, ")");
    } else if (score >= best_score) {
      if (score > best_score) best.clear();
      best_score = score;
      best.push_back(type);
    }
  }
  if (best.empty()) return damage.ok() ? absl::StatusOr<const MessageType*>(nullptr) : damage;
  // The sample may have ended inside the module, before the fields that tell its wrappers apart.
  if (best.size() == 1 || best[0]->name == "xla.HloProto") {
    return best.size() > 1 && best[1]->name == "xla.HloUnoptimizedSnapshot" ? best[1] : best[0];
  }
  return Error(bytes.name(), ": could be ",
               Join(best, " or ", [](const MessageType* type) { return type->name; }),
               "\nsay which with --type");
}

void NoteMissingFields(const Message& message, bool binary) {
  if (!FindCandidate(*message.type)) return;
  Window window(message.bytes);
  const std::string missing =
      MissingFields(MessageView(window, BuiltinType(message.type->name)), binary);
  if (!missing.empty()) Note(message.bytes.name(), ": ", missing);
}

}  // namespace xlatool
