#include "hlo/flow/source.h"

#include <algorithm>
#include <array>

#include "hlo/ir/order.h"
#include "proto/xla/hlo.pb.h"

namespace xlatool {
namespace {

constexpr std::array<std::string_view, 2> kPackageFolders = {"site-packages", "dist-packages"};
constexpr std::string_view kSeparators = "/\\";

// Further away, a neighbour's line says little about an instruction.
constexpr int kFarthestNeighbour = 3;

template <class Rows>
const typename Rows::value_type* Row(const Rows& rows, int64_t id) {
  return id >= 1 && id <= rows.size() ? &rows[static_cast<int>(id - 1)] : nullptr;
}

// Returns the path below the last folder of installed packages, if there is one.
std::optional<std::string_view> WithinPackages(std::string_view file) {
  for (const std::string_view folder : kPackageFolders) {
    const size_t start = file.rfind(folder);
    if (start == std::string_view::npos) continue;
    const std::string_view rest = file.substr(start + folder.size());
    if (rest.find_first_of(kSeparators) == 0) return rest.substr(1);
  }
  return std::nullopt;
}

// Returns the file's name with that many folders before it.
std::string_view PathTail(std::string_view file, int folders) {
  size_t start = file.size();
  for (int i = 0; i <= folders; ++i) {
    start = start == 0 ? std::string_view::npos : file.find_last_of(kSeparators, start - 1);
    if (start == std::string_view::npos) return file;
  }
  return file.substr(start + 1);
}

// These run one computation as their own work, so its frames are theirs.
bool HasContents(const Instruction& instruction) {
  return instruction.op() == Op::kFusion || instruction.op() == Op::kCall ||
         instruction.op() == Op::kAsyncStart;
}

// These exist for the sake of their users. Frameworks give them an outer frame or none.
bool ServesItsUsers(const Instruction& instruction) {
  return instruction.op() == Op::kConstant || instruction.op() == Op::kBroadcast ||
         instruction.op() == Op::kTuple;
}

// Returns `name` with the scopes of the calls around it, or nullopt if they add none.
std::optional<std::string> WithCallersScopes(const Module& module, std::string_view name,
                                             const Where* call) {
  const auto first_scope = [](std::string_view text) { return text.substr(0, text.find('/')); };
  std::optional<std::string> full;
  for (int depth = 0; call && !name.empty() && depth < kMaxNesting; call = call->caller, ++depth) {
    if (module.At(call->place).op() != Op::kCall) continue;
    const std::string_view outer = OpNameOf(module.At(call->place));
    if (outer.empty() || first_scope(name) == first_scope(outer)) continue;
    full = Cat(outer, "/", name);
    name = *full;
  }
  return full;
}

}  // namespace

bool IsInstalled(std::string_view file) {
  return WithinPackages(file) || Contains(file, "/lib/python3.") || file.starts_with("<frozen ");
}

std::string_view FrameChoice::NameOf(std::string_view file) const {
  const auto found = file_names.find(file);
  return found == file_names.end() ? file : found->second;
}

bool FrameChoice::IsLibrary(std::string_view file) const {
  const auto matches = [&](std::string_view pattern) {
    ConsumePrefix(pattern, "./");
    ConsumeSuffix(pattern, "/");
    ConsumeSuffix(pattern, "/*");
    const std::string_view above = pattern.starts_with('/') ? "/" : "*/";
    return !pattern.empty() && MatchesGlob(Cat(above, pattern, "/*"), Cat("/", file, "/"));
  };
  return IsInstalled(file) || std::ranges::any_of(libraries, matches);
}

std::string_view OpNameOf(const Instruction& instruction) {
  return DecodeMetadata(instruction.metadata).op_name;
}

Sources::Sources(const Module& module, FrameChoice choice)
    : module_(&module),
      choice_(std::move(choice)),
      calls_(std::make_shared<CallTree>(module)),
      neighbors_(module.computations.size()) {
  FindChosenFrames();
}

SourceLine Sources::LineOf(int64_t frame_id) const {
  const xla::StackFrameIndexProto& tables = module_->header->stack_frame_index();
  const auto* frame = Row(tables.stack_frames(), frame_id);
  const auto* location = frame ? Row(tables.file_locations(), frame->file_location_id()) : nullptr;
  const std::string* file = location ? Row(tables.file_names(), location->file_name_id()) : nullptr;
  if (!file) return {};
  const std::string* function = Row(tables.function_names(), location->function_name_id());
  return {choice_.NameOf(*file), function ? std::string_view(*function) : "", location->line()};
}

// Returns 0 for the outermost frame, and for one whose parent does not exist.
int64_t Sources::ParentOf(int64_t frame_id) const {
  const auto& frames = module_->header->stack_frame_index().stack_frames();
  const int64_t parent = Row(frames, frame_id)->parent_frame_id();
  return Row(frames, parent) ? parent : 0;
}

// JAX traces the reduction of an argmax once, with the frames of its first call. Where XLA inlines
// another call, it puts those in front of that call's own. They end where the stack starts over in
// the same function.
int64_t Sources::InnermostFrame(const Metadata& metadata) const {
  const int64_t leaf = metadata.stack_frame_id;
  if (!metadata.op_name.ends_with("/reduce") || LineOf(leaf).file.empty()) return leaf;
  std::vector<int64_t> stack;
  for (int64_t id = leaf; id != 0 && stack.size() < kMaxNesting; id = ParentOf(id))
    stack.push_back(id);
  for (size_t i = 0; i + 2 < stack.size(); ++i) {
    const SourceLine line = LineOf(stack[i]), next = LineOf(stack[i + 1]);
    const bool is_of_same_function =
        i == 0 && line.file == next.file && line.function == next.function;
    if (is_of_same_function || line == LineOf(stack.back())) return stack[i + 1];
  }
  return leaf;
}

void Sources::FindChosenFrames() {
  constexpr int64_t kUnknown = -1;
  chosen_frames_.assign(module_->header->stack_frame_index().stack_frames_size() + 1, kUnknown);
  chosen_frames_[0] = 0;
  std::vector<int64_t> passed;
  for (int64_t start = 1; start < std::ssize(chosen_frames_); ++start) {
    int64_t id = start;
    for (; chosen_frames_[id] == kUnknown; id = ParentOf(id)) {
      const std::string_view file = LineOf(id).file;
      if (!file.empty() && (choice_.is_innermost || !choice_.IsLibrary(file))) {
        chosen_frames_[id] = id;
        break;
      }
      chosen_frames_[id] = 0;  // This is overwritten below. Until then it ends a cycle.
      passed.push_back(id);
    }
    for (const int64_t frame : passed) chosen_frames_[frame] = chosen_frames_[id];
    passed.clear();
  }
}

SourceLine Sources::LineInText(const Instruction& instruction) const {
  if (!module_->text_is_source || instruction.text_offset == Instruction::kNotInText) return {};
  const Bytes& text = module_->text;
  if (line_starts_.empty()) {
    const std::string whole = text.Whole().ReadAll(kMaxHloTextBytes).value_or("");
    for (size_t at = 0; at <= whole.size(); at = LineEnd(whole, at) + 1) line_starts_.push_back(at);
  }
  const auto next = std::ranges::upper_bound(line_starts_, text.origin() + instruction.text_offset);
  return {text.name(), "", next - line_starts_.begin()};
}

Blame Sources::OwnBlame(const Instruction& instruction) const {
  if (const SourceLine line = LineInText(instruction); !line.file.empty())
    return {.line = line, .is_chosen = true, .op_name = OpNameOf(instruction)};
  if (instruction.metadata.empty()) return {};
  const Metadata metadata = DecodeMetadata(instruction.metadata);
  const int64_t frame = InnermostFrame(metadata);
  Blame blame{.line = LineOf(frame), .op_name = metadata.op_name};
  if (blame.line.file.empty()) {
    blame.line = {choice_.NameOf(metadata.source_file), "", metadata.source_line};
    blame.is_chosen =
        !blame.line.file.empty() && (choice_.is_innermost || !choice_.IsLibrary(blame.line.file));
  } else if (const int64_t chosen = chosen_frames_[frame]; chosen != 0) {
    blame.line = LineOf(chosen);
    blame.is_chosen = true;
  }
  return blame;
}

std::vector<SourceLine> Sources::OwnStack(const Instruction& instruction) const {
  if (const SourceLine line = LineInText(instruction); !line.file.empty()) return {line};
  const Metadata metadata = DecodeMetadata(instruction.metadata);
  std::vector<SourceLine> stack;
  // No stack is longer than the table, unless it is a cycle.
  for (int64_t id = InnermostFrame(metadata); stack.size() < chosen_frames_.size();
       id = ParentOf(id)) {
    const SourceLine line = LineOf(id);
    if (line.file.empty()) break;
    stack.push_back(line);
  }
  if (stack.empty() && !metadata.source_file.empty())
    stack.push_back({choice_.NameOf(metadata.source_file), "", metadata.source_line});
  return stack;
}

// Returns the instruction itself if it has a chosen frame, else the best of it and its contents.
std::optional<Place> Sources::OwnOrContents(Place place) const {
  std::optional<Place> best;
  int best_merit = 0;
  const auto consider = [&](Place candidate) {
    const Instruction& instruction = module_->At(candidate);
    const Blame blame = OwnBlame(instruction);
    if (blame.line.file.empty()) return false;
    const int merit = 1 + 2 * blame.is_chosen + !ServesItsUsers(instruction);
    if (merit > best_merit) std::tie(best, best_merit) = std::pair(candidate, merit);
    return blame.is_chosen && !ServesItsUsers(instruction);
  };
  if (consider(place) || !HasContents(module_->At(place))) return best;
  const int32_t callee = module_->At(place).callees[0];
  const Computation& contents = module_->computations[callee];
  if (consider({callee, contents.root})) return best;
  for (auto i = static_cast<int32_t>(contents.instructions.size()); i-- > 0;) {
    if (consider({callee, i})) break;
  }
  return best;
}

// An instruction without frames borrows from an operand, else from a user. Parameters never do.
std::vector<Sources::Neighbor> Sources::FindNeighbors(int32_t position) const {
  const Computation& computation = module_->computations[position];
  const std::vector<int32_t> order = PostOrder(computation);
  std::vector<Neighbor> neighbors(order.size());
  const auto lend = [&](int32_t from, int32_t to) {
    if (neighbors[to].place || !neighbors[from].place ||
        neighbors[from].distance >= kFarthestNeighbour ||
        computation.instructions[to].op() == Op::kParameter)
      return;
    neighbors[to] = {neighbors[from].place, neighbors[from].distance + 1};
  };
  for (const int32_t i : order) {
    neighbors[i].place = OwnOrContents({position, i});
    if (ServesItsUsers(computation.instructions[i])) continue;
    for (const int32_t operand : computation.instructions[i].operands) {
      if (!ServesItsUsers(computation.instructions[operand])) lend(operand, i);
    }
  }
  for (auto user = order.rbegin(); user != order.rend(); ++user) {
    for (const int32_t operand : computation.instructions[*user].operands) lend(*user, operand);
  }
  return neighbors;
}

const Sources::Neighbor& Sources::NeighborOf(Place place) const {
  std::vector<Neighbor>& neighbors = neighbors_[place.computation];
  if (neighbors.empty()) neighbors = FindNeighbors(place.computation);
  return neighbors[place.instruction];
}

// Before 0.10, JAX gave a library's function the frames of the call that first traced it.
bool Sources::HasCallersFrames(const Where& where) const {
  if (!where.caller || module_->At(where.caller->place).op() != Op::kCall) return false;
  const auto [known, is_new] = calling_lines_.try_emplace(where.place.computation);
  if (is_new) {
    for (const Place call : calls_->CallersOf(where.place.computation)) {
      if (const Blame blame = OwnBlame(module_->At(call)); blame.is_chosen)
        known->second.insert({blame.line.file, blame.line.line});
    }
  }
  const Blame own = OwnBlame(module_->At(where.place));
  return own.is_chosen && known->second.contains({own.line.file, own.line.line}) &&
         OwnBlame(module_->At(where.caller->place)).is_chosen;
}

Blame Sources::LineAndOwnName(Where where) const {
  const Instruction& instruction = module_->At(where.place);
  Blame best = OwnBlame(instruction);
  if (HasCallersFrames(where)) {
    // Past this depth of calls, a walk for each instruction would take quadratic time.
    for (int depth = 0; depth < kMaxNesting && HasCallersFrames(where); ++depth)
      where = *where.caller;
    Blame outer = OwnBlame(module_->At(where.place));
    outer.op_name = best.op_name;
    return outer;
  }
  if (best.is_chosen || (instruction.op() == Op::kParameter && !where.caller)) return best;
  bool is_inferred = false;
  for (int depth = 0; depth < kMaxNesting; ++depth) {
    const Neighbor& neighbor = NeighborOf(where.place);
    if (neighbor.place) {
      Blame found = OwnBlame(module_->At(*neighbor.place));
      found.is_inferred = is_inferred || neighbor.distance > 0;
      if (!best.op_name.empty() || found.is_inferred) found.op_name = best.op_name;
      if (found.is_chosen) return found;
      if (best.line.file.empty()) best = found;
    }
    // A library's function has no frames at all, and the line that calls it is the true one.
    const bool is_called = where.caller && module_->At(where.caller->place).op() == Op::kCall;
    is_inferred |= neighbor.place ? neighbor.distance > 0 : !is_called;
    if (where.caller) {
      where = *where.caller;
      continue;
    }
    const std::vector<Place>& callers = calls_->CallersOf(where.place.computation);
    if (callers.empty()) break;
    where = {callers[0]};
    is_inferred |= callers.size() > 1;
  }
  return best;
}

Blame Sources::Of(const Where& where) const {
  Blame blame = LineAndOwnName(where);
  if (std::optional<std::string> full = WithCallersScopes(*module_, blame.op_name, where.caller))
    blame.op_name = *full_op_names_.insert(*std::move(full)).first;
  return blame;
}

std::vector<SourceLine> Sources::Stack(const Where& start) const {
  Where where = start;
  while (HasCallersFrames(where)) where = *where.caller;
  if (module_->At(where.place).op() == Op::kParameter) return OwnStack(module_->At(where.place));
  std::vector<SourceLine> stack;
  const auto is_users = [&](const SourceLine& line) { return !choice_.IsLibrary(line.file); };
  for (int depth = 0; depth < kMaxNesting; ++depth) {
    std::vector<SourceLine> own;
    if (const std::optional<Place> neighbor = NeighborOf(where.place).place)
      own = OwnStack(module_->At(*neighbor));
    // A stack either goes back to the program's start, as its caller's does, or stops at the call.
    const bool is_whole = !stack.empty() && !own.empty() && stack.back() == own.back();
    const bool is_fused = depth > 0 && module_->At(where.place).op() == Op::kFusion;
    if (std::ranges::any_of(stack, is_users) && (is_whole || is_fused)) break;
    for (const SourceLine& line : own) {
      if (std::ranges::find(stack, line) == stack.end()) stack.push_back(line);
    }
    const std::vector<Place>& callers = calls_->CallersOf(where.place.computation);
    if (callers.empty()) break;
    where = where.caller ? *where.caller : Where{callers[0]};
  }
  return stack;
}

void Sources::ShortenPaths() const {
  const auto add = [&](std::string_view file) {
    short_paths_[choice_.NameOf(file)] = choice_.NameOf(file);
  };
  if (module_->text_is_source) short_paths_[module_->text.name()] = module_->text.name();
  for (const std::string& file : module_->header->stack_frame_index().file_names()) add(file);
  ForEachPlace(*module_, [&](Place, const Instruction& instruction) {
    add(DecodeMetadata(instruction.metadata).source_file);
  });
  std::vector<std::string_view> waiting;
  for (auto& [file, short_path] : short_paths_) {
    if (const auto within = WithinPackages(file)) {
      short_path = *within;
    } else {
      waiting.push_back(file);
    }
  }
  for (int folders = 0; !waiting.empty() && folders < kMaxNesting; ++folders) {
    std::map<std::string_view, int> counts;
    for (const std::string_view file : waiting) ++counts[PathTail(file, folders)];
    std::erase_if(waiting, [&](std::string_view file) {
      short_paths_[file] = PathTail(file, folders);
      return counts[PathTail(file, folders)] == 1;
    });
  }
}

std::string_view Sources::ShortPath(std::string_view file) const {
  if (short_paths_.empty()) ShortenPaths();
  return short_paths_[file];
}

std::string Sources::ShortText(const SourceLine& line) const {
  return line.file.empty() ? "" : Cat(ShortPath(line.file), ":", line.line);
}

std::string Sources::Label(const Blame& blame) const {
  if (!blame.shows_line()) return std::string(blame.op_name);
  return LineLabel(ShortText(blame.line), blame.is_inferred);
}

int32_t AddFrame(const SourceLine& line, int32_t parent, FrameTableBuilder& tables) {
  xla::StackFrameIndexProto::FileLocation place;
  place.set_line(static_cast<int32_t>(line.line));
  return tables.Add(line.file, line.function, std::move(place), parent);
}

std::string FullOpName(const Module& module, const Where& where) {
  const std::string_view own = OpNameOf(module.At(where.place));
  return WithCallersScopes(module, own, where.caller).value_or(std::string(own));
}

}  // namespace xlatool
