#include "profile/events.h"

#include <algorithm>

#include "core/number_text.h"
#include "profile/activity.h"
#include "profile/event_fields.h"

namespace xlatool {
namespace {

// A TPU names an event after the instruction, or gives its whole text.
std::string_view InstructionNamedBy(const Plane::EventKind& kind) {
  std::string_view name = kind.display_name.empty() ? kind.name : kind.display_name;
  ConsumePrefix(name, "%");
  return name.substr(0, name.find(' '));
}

// The other lines show counters, or the same time again by step, by program or by scope.
bool IsLineOfWork(std::string_view name, DeviceKind kind) {
  if (kind == DeviceKind::kTpu) return name == "XLA Ops" || name == "Sparse Core Ops";
  return kind == DeviceKind::kCpu ||
         !(name.starts_with("XLA ") || name.starts_with("TensorFlow ") ||
           name.starts_with("Framework ") || name == "Steps" || name == "Source code" ||
           name == "Launch Stats" || name == "_counters_");
}

// The stat `flops` can be scaled to the speed of the element type, and `model_flops` is not. A
// negative figure is unknown.
StatedCost CostFromStats(double model_flops, double flops, double bytes) {
  return {std::max(0.0, model_flops > 0 ? model_flops : flops), std::max(0.0, bytes)};
}

class EventReader {
 public:
  EventReader(Window& window, const Plane& plane, DeviceKind kind)
      : window_(window), plane_(plane), kind_(kind), decoder_(plane) {
    for (const auto& [id, event_kind] : plane.kinds) {
      const std::string& name = event_kind.name;
      if (name == "ThreadpoolListener::StartRegion") task_start_ = id;
      if (name == "ThreadpoolListener::StopRegion") task_end_ = id;
      if (name == "Trace Buffers Dropped") out_.has_dropped_events = true;
      if (const auto program = ParseProgramName(name)) modules_[program->id] = program->name;
    }
    for (const Plane::Line& line : plane.lines)
      origin_ns_ = std::max(origin_ns_, line.timestamp_ns);
  }

  PlaneEvents Run() {
    if (kind_ != DeviceKind::kCpu) {
      const NamedStats stats(window_, plane_, plane_.stats);
      out_.chip = ChipOf(kind_, stats);
      out_.has_dropped_events |= stats.Number("dropped_traces") > 0;
    }
    if (kind_ == DeviceKind::kTpu) ReadTpuProgramIds();
    for (const Plane::Line& line : plane_.lines) {
      if (IsLineOfWork(line.name, kind_)) ReadLine(line);
    }
    for (size_t i = 0; i < out_.subjects.size(); ++i) Describe(out_.subjects[i], tallies_[i]);
    out_.origin_ns = origin_ns_;
    return std::move(out_);
  }

 private:
  struct Tally {
    uint64_t kind;    // The kind of the subject's first event.
    StatedCost cost;  // The sum of what the events state themselves.
  };

  void ReadTpuProgramIds() {
    for (const auto& [id, kind] : plane_.kinds) {
      Event shared;
      for (const Range stat : kind.stats) {
        if (!decoder_.ReadStat(ReadPayload(window_, stat), shared))
          ThrowAsDamaged(window_, stat.begin, "a stat");
      }
      if (shared.Has(Event::kProgramId)) tpu_programs_[id] = shared[Event::kProgramId].number;
    }
  }

  // A TPU describes an op once, in the kind of its events. A custom call's events can add to that.
  void Describe(EventSubject& subject, const Tally& tally) {
    const auto events = static_cast<double>(std::max<int64_t>(subject.events, 1));
    subject.cost = {tally.cost.flops / events, tally.cost.bytes / events};
    if (kind_ != DeviceKind::kTpu) return;
    const Plane::EventKind& kind = KindOf(tally.kind);
    const NamedStats stats(window_, plane_, kind.stats);
    subject.stated = StatedOpOf(kind.name, stats);
    const StatedCost shared = CostFromStats(stats.Number("model_flops"), stats.Number("flops"),
                                            stats.Number("bytes_accessed"));
    subject.cost.flops += shared.flops;
    subject.cost.bytes += shared.bytes;
  }

  void ReadLine(const Plane::Line& line) {
    const double shift = kPsPerNanosecond *
                         static_cast<double>(origin_ns_ - std::max<int64_t>(line.timestamp_ns, 0));
    line_start_ = -static_cast<int64_t>(std::min<double>(shift, kLatestPs));
    is_line_of_copies_ = Contains(line.name, "Memcpy") && !Contains(line.name, "Compute") &&
                         !Contains(line.name, "Kernel") && !Contains(line.name, "Memset");
    is_line_of_overhead_ = line.name == "CUPTI overhead";
    is_line_of_pool_ = Contains(line.name, "XLAEigen");
    task_started_.reset();
    out_.lines.emplace_back();
    decoder_.ForEachEventOrThrow(window_, line, [&](const Event& event) { return Add(event); });
  }

  const Plane::EventKind& KindOf(uint64_t id) const {
    static const Plane::EventKind kNameless;
    const auto found = plane_.kinds.find(id);
    return found == plane_.kinds.end() ? kNameless : found->second;
  }

  int32_t SubjectNamed(std::string_view module, uint64_t program_id, std::string_view name,
                       const Event& event) {
    const bool is_gpu = kind_ == DeviceKind::kGpu;
    key_.assign(name).push_back('\0');
    AppendRaw(key_.append(module), program_id);
    if (is_gpu) AppendRaw(key_, event.kind);
    const auto [found, is_new] =
        subjects_.try_emplace(key_, static_cast<int32_t>(out_.subjects.size()));
    if (!is_new) return found->second;
    out_.subjects.push_back({{std::string(module), program_id}, std::string(name)});
    tallies_.push_back({event.kind});
    if (is_gpu) {
      out_.subjects.back().kernel = KindOf(event.kind).name;
      out_.subjects.back().stated.op_name = decoder_.TextOf(event[Event::kOpName]);
    }
    return found->second;
  }

  // Returns nothing if the event is not work of the device.
  std::optional<int32_t> SubjectOf(const Event& event) {
    const uint64_t own_id = decoder_.NumberOf(event[Event::kProgramId]);
    if (kind_ == DeviceKind::kTpu) {
      const auto shared = tpu_programs_.find(event.kind);
      if (shared == tpu_programs_.end() && !event.Has(Event::kProgramId)) return Span::kOtherWork;
      const uint64_t id = event.Has(Event::kProgramId) ? own_id : shared->second;
      return SubjectNamed(modules_[id], id, InstructionNamedBy(KindOf(event.kind)), event);
    }
    std::string_view name = decoder_.TextOf(event[Event::kInstruction]);
    // A GPU's nested annotations are joined, and the innermost comes last.
    if (const size_t last = name.rfind("::"); kind_ == DeviceKind::kGpu && last != name.npos)
      name.remove_prefix(last + 2);
    if (!name.empty())
      return SubjectNamed(decoder_.TextOf(event[Event::kModule]), own_id, name, event);
    return kind_ == DeviceKind::kCpu ? std::nullopt : OtherGpuWork(event);
  }

  std::optional<int32_t> OtherGpuWork(const Event& event) const {
    const std::string& kernel = KindOf(event.kind).name;
    const std::optional<Activity> activity = ActivityOfKernel(kernel);
    if (activity == Activity::kCollective) return Span::kOtherCollective;
    if (activity == Activity::kCopy || is_line_of_copies_) return Span::kOtherCopy;
    // A real stream gets that line's name too, if it has one event of overhead.
    if (is_line_of_overhead_ && !event.Has(Event::kKernelDetails) && !IsMemset(kernel))
      return std::nullopt;
    return Span::kOtherWork;
  }

  // Records an event. Returns false if it is work of the device with impossible figures.
  bool Add(const Event& event) {
    const bool has_own_times = kind_ == DeviceKind::kTpu && event.Has(Event::kDeviceOffset) &&
                               event.Has(Event::kDeviceDuration);
    const auto offset =
        static_cast<int64_t>(has_own_times ? event[Event::kDeviceOffset].number : event.offset_ps);
    const uint64_t duration =
        has_own_times ? event[Event::kDeviceDuration].number : event.duration_ps;
    const bool is_plausible = offset < kLatestPs && offset > -kLatestPs && duration < kLatestPs &&
                              end_of_sums_ < kLatestPs && event.occurrences <= UINT32_MAX;
    const std::optional<int32_t> subject = SubjectOf(event);
    if (!is_plausible) return !subject;
    const int64_t start = event.occurrences > 0 ? end_of_sums_ : line_start_ + offset;
    const bool is_cpu = kind_ == DeviceKind::kCpu;
    if (!subject) {
      if (is_cpu) AddHostMark(event, start);
      return true;
    }
    const Span span{start, start + static_cast<int64_t>(duration), *subject,
                    is_cpu ? static_cast<int32_t>(event[Event::kDevice].number) : 0};
    if (event.occurrences > 0) {
      out_.is_aggregated = true;
      end_of_sums_ = span.end;
    }
    if (*subject >= 0) Count(event, *subject);
    out_.lines.back().push_back(span);
    if (is_cpu && event.Has(Event::kStartMark)) MatchEndMark(event[Event::kStartMark].number, span);
    return true;
  }

  // Must come before the event's span is added.
  void Count(const Event& event, int32_t subject) {
    const auto occurrences = static_cast<uint32_t>(std::max<uint64_t>(event.occurrences, 1));
    out_.subjects[subject].events += occurrences;
    if (kind_ == DeviceKind::kCpu) return;
    const auto figure = [&](Event::Stat stat) {
      return static_cast<double>(static_cast<int64_t>(decoder_.NumberOf(event[stat])));
    };
    const StatedCost own =
        CostFromStats(figure(Event::kModelFlops), figure(Event::kFlops), figure(Event::kBytes));
    tallies_[subject].cost.flops += own.flops * occurrences;
    tallies_[subject].cost.bytes += own.bytes * occurrences;
    if (kind_ != DeviceKind::kGpu) return;
    out_.launched.push_back({static_cast<uint32_t>(decoder_.NumberOf(event[Event::kLaunch])),
                             static_cast<uint32_t>(out_.lines.size() - 1),
                             static_cast<uint32_t>(out_.lines.back().size()), occurrences});
  }

  void AddHostMark(const Event& event, int64_t time) {
    if (event.kind == task_start_ && is_line_of_pool_) {
      task_started_ = time;
    } else if (event.kind == task_end_ && task_started_) {
      if (time > *task_started_)
        out_.lines.back().push_back({*task_started_, time, Span::kOtherWork, 0});
      task_started_.reset();
    } else if (event.Has(Event::kEndMark)) {
      MatchEndMark(event[Event::kEndMark].number, {time, time, Span::kOtherWork, 0});
    }
  }

  // An instruction's event and the mark of its end share a number, and come in either order.
  void MatchEndMark(uint64_t number, const Span& span) {
    const auto [other, is_first] = unmatched_.try_emplace(number, span);
    if (is_first) return;
    const Span &ran = span.subject >= 0 ? span : other->second,
               &mark = span.subject >= 0 ? other->second : span;
    if (ran.subject >= 0 && mark.subject < 0 && mark.end > ran.end)
      out_.handed_off.push_back({ran.end, mark.end, ran.subject, ran.device});
    unmatched_.erase(other);
  }

  Window& window_;
  const Plane& plane_;
  const DeviceKind kind_;
  const EventDecoder decoder_;
  PlaneEvents out_;
  std::vector<Tally> tallies_;  // There is one for each subject.
  int64_t origin_ns_ = 0;
  int64_t end_of_sums_ = 0;  // The next aggregated event is put here.
  absl::flat_hash_map<std::string, int32_t> subjects_;
  std::string key_;
  absl::flat_hash_map<uint64_t, uint64_t> tpu_programs_;  // Keyed by the kind of event.
  absl::flat_hash_map<uint64_t, std::string> modules_;    // Keyed by the program's id.
  // The kinds of event that mark a task of the CPU's pool of threads.
  std::optional<uint64_t> task_start_, task_end_;
  absl::flat_hash_map<uint64_t, Span> unmatched_;

  // The remaining fields describe the current line.
  int64_t line_start_ = 0;
  bool is_line_of_copies_ = false, is_line_of_overhead_ = false;
  bool is_line_of_pool_ = false;  // Whether it is a compute thread, and not one of the compiler's.
  std::optional<int64_t> task_started_;
};

}  // namespace

PlaneEvents ReadEvents(Window& window, const Plane& plane, DeviceKind kind) {
  return EventReader(window, plane, kind).Run();
}

}  // namespace xlatool
