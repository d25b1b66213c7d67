#include "profile/host.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/number_text.h"
#include "profile/event_fields.h"

namespace xlatool {
namespace {

using CauseKind = IdleCause::Kind;

// What the name of a host's event says about it.
struct HostWork {
  IdleCause cause;
  bool is_wrapper = false;  // It only passes on to what it calls, as `next` or a decorator does.
  bool is_profiler = false;
};

struct HostEvent {
  int64_t start, end;
  const HostWork* work;
  // What runs within it, itself included.
  bool has_step = false, has_compiling = false;
  int64_t small_ops = 0;
};

template <size_t Size>
bool IsOneOf(std::string_view name, const std::string_view (&names)[Size]) {
  return std::ranges::count(names, name) > 0;
}

// JAX makes a module's name from the function's, with `_` for what a name cannot hold.
bool IsFunctionOfProgram(std::string_view function, std::string_view program) {
  const auto letters = [](std::string_view text) {
    std::string kept(text);
    std::erase_if(kept, [](char c) { return !absl::ascii_isalnum(c); });
    return kept;
  };
  return letters(program) == "jit" + letters(function) || letters(program) == letters(function);
}

// Python's tracer writes "$file.py:12 function", or "$module function" for a built-in one.
HostWork WorkOfPython(std::string_view name) {
  constexpr std::string_view kCompiling[] = {"backend_compile", "backend_compile_and_load",
                                             "compile_or_get_cached", "lower_sharding_computation"};
  constexpr std::string_view kTransfers[] = {"device_put", "device_get", "shard_args", "_value",
                                             "make_array_from_process_local_data"};
  constexpr std::string_view kWrappers[] = {"contextlib.py", "profiler.py", "traceback_util.py",
                                            "functools.py",  "std.py",      "threading.py"};
  const size_t space = name.find(' ');
  const std::string_view place = name.substr(0, space), function = name.substr(space + 1);
  if (IsOneOf(function, kCompiling)) return {{CauseKind::kCompiling}};
  if (IsOneOf(function, kTransfers)) return {{CauseKind::kTransfer}};
  if (function.ends_with("block_until_ready")) return {{CauseKind::kWaiting}};
  const size_t colon = place.rfind(':');
  if (colon == std::string_view::npos) return {{CauseKind::kFunction, std::string(function)}, true};
  const std::string_view file = place.substr(0, colon);
  return {{CauseKind::kFunction, std::string(function), std::string(file),
           ParseInteger<int64_t>(place.substr(colon + 1)).value_or(0)},
          IsOneOf(file, kWrappers),
          file == "profiler.py" && function.ends_with("trace")};
}

HostWork WorkOfName(std::string_view name, std::string_view program) {
  if (ConsumePrefix(name, "$")) return WorkOfPython(name);
  if ((ConsumePrefix(name, "PjitFunction(") || ConsumePrefix(name, "PmapFunction(")) &&
      ConsumeSuffix(name, ")")) {
    const bool is_step = IsFunctionOfProgram(name, program);
    return {{is_step ? CauseKind::kDispatch : CauseKind::kSmallOps, std::string(name)}};
  }
  if (name.starts_with("backend_compile") || name == "lower_sharding_computation" ||
      name.ends_with("::Compile"))
    return {{CauseKind::kCompiling}};
  if (Contains(name, "DevicePut") || Contains(name, "BufferFromHost") ||
      name.starts_with("np.asarray") || name == "shard_args")
    return {{CauseKind::kTransfer}};
  if (name.ends_with("::Await") || Contains(name, "BlockHostUntil")) return {{CauseKind::kWaiting}};
  return {{CauseKind::kFunction, std::string(name)}};
}

class HostReader {
 public:
  HostReader(Window& window, const Plane& plane, int64_t origin_ns, std::string_view program)
      : window_(window), decoder_(plane), origin_ns_(origin_ns) {
    for (const auto& [id, kind] : plane.kinds) works_[id] = WorkOfName(kind.name, program);
  }

  // The thread that launches the step most often is the one that the device depends on.
  void AddLine(const Plane::Line& line) {
    std::vector<HostEvent> events = EventsOf(line);
    std::pair<int64_t, int64_t> launches;
    for (const HostEvent& event : events) {
      launches.first += event.work->cause.kind == CauseKind::kDispatch;
      launches.second += event.work->cause.kind == CauseKind::kSmallOps;
    }
    if (launches <= most_launches_) return;
    most_launches_ = launches;
    events_ = std::move(events);
  }

  HostTimeline Finish() && {
    std::ranges::stable_sort(
        events_, {}, [](const HostEvent& event) { return std::pair(event.start, -event.end); });
    SumUpCallees();
    AddStretches();
    std::ranges::sort(out_.marks, {}, &HostTimeline::Mark::start);
    return std::move(out_);
  }

 private:
  // An event that has begun and not yet ended.
  struct OpenEvent {
    int64_t end;
    std::optional<size_t> cause;  // The profiler's own work has none.
    bool is_open_to_callees;      // They have causes of their own, instead of this one.
  };

  std::vector<HostEvent> EventsOf(const Plane::Line& line) {
    constexpr auto kLatest = static_cast<double>(kLatestPs);
    const double line_start =
        kPsPerNanosecond *
        static_cast<double>(std::max<int64_t>(line.timestamp_ns, 0) - origin_ns_);
    std::vector<HostEvent> events;
    decoder_.ForEachEventOrThrow(window_, line, [&](const Event& event) {
      const double start = line_start + static_cast<double>(static_cast<int64_t>(event.offset_ps));
      const double end = start + static_cast<double>(event.duration_ps);
      const auto work = works_.find(event.kind);
      if (work == works_.end() || event.occurrences > 0 || start < -kLatest || end > kLatest)
        return true;
      const HostEvent read{static_cast<int64_t>(start), static_cast<int64_t>(end), &work->second};
      if (event.Has(Event::kStepNumber)) {
        const auto number = static_cast<int64_t>(decoder_.NumberOf(event[Event::kStepNumber]));
        out_.marks.push_back({number, read.start, read.end});
      } else if (!event.Has(Event::kInstruction)) {
        events.push_back(read);
      }
      return true;
    });
    return events;
  }

  void SumUpCallees() {
    std::vector<HostEvent*> stack;
    const auto pop = [&] {
      const HostEvent& callee = *stack.back();
      stack.pop_back();
      if (stack.empty()) return;
      HostEvent& caller = *stack.back();
      caller.has_step |= callee.has_step;
      caller.has_compiling |= callee.has_compiling;
      if (!IsLaunch(caller)) caller.small_ops += callee.small_ops;
    };
    for (HostEvent& event : events_) {
      while (!stack.empty() && stack.back()->end <= event.start) pop();
      // Two tracers time the events, so a callee can seem to outlast its caller.
      if (!stack.empty()) event.end = std::min(event.end, stack.back()->end);
      event.has_step = event.work->cause.kind == CauseKind::kDispatch;
      event.has_compiling = event.work->cause.kind == CauseKind::kCompiling;
      event.small_ops = event.work->cause.kind == CauseKind::kSmallOps;
      stack.push_back(&event);
    }
    while (!stack.empty()) pop();
  }

  static bool IsLaunch(const HostEvent& event) {
    const CauseKind kind = event.work->cause.kind;
    return kind == CauseKind::kDispatch || kind == CauseKind::kSmallOps;
  }

  size_t NumberOf(const IdleCause& cause) {
    const auto [found, is_new] = numbers_.try_emplace(cause, out_.causes.size());
    if (is_new) out_.causes.push_back(cause);
    return found->second;
  }

  // The profile has no paths, and so cannot tell the user's functions from a library's. The one
  // that counts is the outermost that does not launch the step, because the loop itself calls it.
  OpenEvent Open(const HostEvent& event, const OpenEvent* caller) {
    constexpr int64_t kManySmallOps = 8;
    IdleCause cause = event.work->cause;
    if (event.work->is_profiler || (caller && !caller->cause)) return {event.end, {}, false};
    if (IsLaunch(event) && event.has_compiling) cause.kind = CauseKind::kCompiling;
    if (caller && !caller->is_open_to_callees) {
      const CauseKind outer = out_.causes[*caller->cause].kind;
      const bool stands_out = (cause.kind == CauseKind::kCompiling && outer != cause.kind) ||
                              (cause.kind == CauseKind::kTransfer &&
                               (outer == CauseKind::kFunction || outer == CauseKind::kDispatch));
      return {event.end, stands_out ? NumberOf(cause) : caller->cause, false};
    }
    const bool is_open =
        cause.kind == CauseKind::kFunction && (event.has_step || event.work->is_wrapper);
    if (cause.kind == CauseKind::kSmallOps) cause.function.clear();
    if (cause.kind == CauseKind::kFunction && !is_open) {
      const bool is_arrays_own = cause.file == "array.py" || cause.file == "array_methods.py";
      if (is_arrays_own)
        cause = {event.small_ops > 0 ? CauseKind::kSmallOps : CauseKind::kTransfer};
      if (event.small_ops >= kManySmallOps) cause.kind = CauseKind::kSmallOps;
    }
    return {event.end, NumberOf(cause), is_open};
  }

  void AddStretches() {
    std::vector<OpenEvent> stack;
    int64_t now = 0;
    const auto run_until = [&](int64_t time) {
      if (time > now && !stack.empty() && stack.back().cause) {
        std::vector<HostTimeline::Stretch>& all = out_.stretches;
        if (all.empty() || all.back().end != now || all.back().cause != stack.back().cause)
          all.push_back({now, time, *stack.back().cause});
        all.back().end = time;
      }
      now = time;
    };
    const auto close_until = [&](int64_t time) {
      for (; !stack.empty() && stack.back().end <= time; stack.pop_back())
        run_until(stack.back().end);
    };
    for (const HostEvent& event : events_) {
      close_until(event.start);
      run_until(event.start);
      stack.push_back(Open(event, stack.empty() ? nullptr : &stack.back()));
    }
    close_until(INT64_MAX);
  }

  Window& window_;
  const EventDecoder decoder_;
  const int64_t origin_ns_;
  std::map<uint64_t, HostWork> works_;  // By the kind of event.
  std::pair<int64_t, int64_t> most_launches_;
  std::vector<HostEvent> events_;
  std::map<IdleCause, size_t> numbers_;
  HostTimeline out_;
};

}  // namespace

std::string_view IdleCause::KindName() const {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"unknown", "compiling", "function", "transfer", "small-ops", "dispatch", "waiting"});
  return kNames[static_cast<size_t>(kind)];
}

std::string IdleCause::Text() const {
  const std::string name = file.empty() ? function : Cat(function, " (", file, ":", line, ")");
  switch (kind) {
    case Kind::kCompiling: return Cat("compiling", name.empty() ? "" : " ", name);
    case Kind::kFunction: return Cat("in ", name);
    case Kind::kTransfer: return "transferring arrays";
    case Kind::kSmallOps: return Cat("dispatching small ops", name.empty() ? "" : " in ", name);
    case Kind::kDispatch: return Cat("dispatching ", name);
    case Kind::kWaiting: return "waiting for the device";
    case Kind::kUnknown: break;
  }
  return "in nothing that was recorded";
}

HostTimeline ReadHost(Window& window, const Plane& plane, int64_t origin_ns,
                      std::string_view program) {
  HostReader reader(window, plane, origin_ns, program);
  for (const Plane::Line& line : plane.lines) reader.AddLine(line);
  return std::move(reader).Finish();
}

}  // namespace xlatool
