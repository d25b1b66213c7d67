#include "profile/times.h"

#include <algorithm>
#include <map>

#include "core/failure.h"
#include "hlo/proto/proto.h"
#include "io/file.h"
#include "message/view.h"
#include "profile/call_costs.h"
#include "profile/command_buffers.h"
#include "profile/gpu_calls.h"
#include "report/units.h"

namespace xlatool {
namespace {

absl::StatusOr<Module> ModuleIn(const Bytes& hlo_proto) {
  Window window(hlo_proto);
  return ReadModuleProto(MessageView(window, BuiltinType("xla.HloProto")).Payload("hlo_module"));
}

// Returns "GPU:0" for the plane "/device:GPU:0", and "CPU:0" for the host's first device.
std::string DeviceName(const PlaneRange& plane, DeviceKind kind, int32_t device) {
  return kind == DeviceKind::kCpu ? Cat("CPU:", device, plane.process())
                                  : plane.name.substr(plane.name.find(':') + 1);
}

bool TellsOfLoss(std::string_view warning) {
  const std::string text = Lower(warning);
  return Contains(text, "drop") || Contains(text, "lost");
}

class ProfileMerger {
 public:
  explicit ProfileMerger(FrameChoice frame) : frame_(std::move(frame)) {}

  // `host` goes before the names of its devices. Throws if the file is damaged.
  void AddFile(const Bytes& file, const std::string& host) {
    host_ = host;
    Window window(file);
    const std::vector<HeldProgram> held = ValueOrThrow(HeldPrograms(file));
    AddMessages(ReadProfilerMessages(window));
    std::map<std::string, std::vector<PlaneRange>> planes_by_process;
    for (const PlaneRange& plane : ListPlanes(window))
      planes_by_process[plane.process()].push_back(plane);
    for (const auto& [process, planes] : planes_by_process) {
      held_.clear();
      programs_of_process_.clear();
      for (const HeldProgram& program : held) {
        if (program.process == process) held_[program.name.id] = program.proto;
      }
      AddProcess(window, planes);
    }
  }

  ProfileTimes Finish() {
    AddCosts(records_, out_);
    AddStatedSources();
    return std::move(out_);
  }

 private:
  void AddGap(std::string what) {
    Gap gap{Gap::Kind::kSkipped, std::move(what)};
    if (std::ranges::count(out_.gaps, gap.what, &Gap::what) == 0)
      out_.gaps.push_back(std::move(gap));
  }

  void AddLoss(std::string warning) {
    out_.warnings.push_back(std::move(warning));
    AddGap("the events that the profiler lost, whose time counts as idle");
  }

  void AddMessages(const ProfilerMessages& messages) {
    has_lost_events_ = std::ranges::any_of(messages.warnings, TellsOfLoss);
    for (const std::string& error : messages.errors) {
      out_.warnings.push_back(Cat("the profiler had an error: ", error));
      AddGap("what the profiler's errors kept it from recording");
    }
    for (const std::string& warning : messages.warnings) {
      std::string text = Cat("the profiler warns: ", warning);
      if (TellsOfLoss(warning)) {
        AddLoss(std::move(text));
      } else {
        out_.warnings.push_back(std::move(text));
      }
    }
  }

  void AddProcess(Window& window, const std::vector<PlaneRange>& planes) {
    // The host's launches of kernels carry the names of instructions too.
    for (const bool are_devices : {true, false}) {
      bool has_instructions = false;
      for (const PlaneRange& plane : planes) {
        const std::optional<DeviceKind> kind = KindOfPlane(plane.name);
        if (!kind || are_devices == (kind == DeviceKind::kCpu)) continue;
        has_instructions |= AddPlane(plane, ReadEvents(window, ReadPlane(window, plane), *kind));
      }
      if (has_instructions) return;
    }
  }

  ProfiledProgram& ProgramNamed(const ProgramName& name) {
    ProfiledProgram*& program = programs_of_process_[{name.name, name.id}];
    if (program) return *program;
    std::optional<Module> module;
    if (const auto held = held_.find(name.id); held != held_.end()) {
      absl::StatusOr<Module> read = ModuleIn(held->second);
      if (!read.ok()) out_.warnings.emplace_back(MessageOf(read.status()));
      // Some events have no id, which must not pass for the id 0.
      if (read.ok() && (name.id != 0 || name.name.empty() || name.name == read->name))
        module = *std::move(read);
    }
    auto fresh = std::make_unique<ProfiledProgram>(name, std::move(module), frame_);
    const auto [known, is_new] = identities_.try_emplace(fresh->Identity(), fresh.get());
    if (is_new) out_.programs.push_back(std::move(fresh));
    program = known->second;
    return *program;
  }

  // Returns the position of the subject's instruction in `out_` and in `records_`.
  int32_t PositionOf(const ProfiledProgram& program, const EventSubject& subject,
                     DeviceKind device) {
    const bool is_kernel = device == DeviceKind::kGpu && IsCommandBuffer(subject.instruction);
    const std::string& name = is_kernel ? subject.kernel : subject.instruction;
    const auto [found, is_new] =
        positions_.try_emplace({&program, name, is_kernel}, static_cast<int32_t>(records_.size()));
    if (!is_new) return found->second;
    out_.instructions.push_back(
        {&program, name, is_kernel ? std::nullopt : program.Find(name), is_kernel});
    records_.push_back(
        {.device = device,
         .activity = program.ActivityOf(subject),
         .stated = subject.stated,
         .is_async_part = device == DeviceKind::kTpu && program.IsAsyncPart(subject)});
    return found->second;
  }

  std::vector<SubjectRole> RolesOf(const PlaneEvents& events) {
    std::vector<SubjectRole> roles(events.subjects.size());
    std::map<std::pair<const ProfiledProgram*, std::string_view>, int32_t> subjects;
    for (int32_t i = 0; i < std::ssize(roles); ++i) {
      const EventSubject& subject = events.subjects[i];
      if (subject.events == 0) continue;
      const ProfiledProgram& program = ProgramNamed(subject.program);
      roles[i] = {program.ActivityOf(subject), PositionOf(program, subject, events.chip.kind)};
      subjects[{&program, subject.instruction}] = i;
    }
    for (const auto& [key, i] : subjects) {
      const auto start = subjects.find({key.first, key.first->StartEndedBy(events.subjects[i])});
      if (start != subjects.end()) roles[i].start = start->second;
    }
    return roles;
  }

  // Returns whether the plane has events of instructions.
  bool AddPlane(const PlaneRange& plane, PlaneEvents events) {
    const DeviceKind kind = events.chip.kind;
    if (events.has_dropped_events)
      AddLoss(Cat(host_, DeviceName(plane, kind, 0),
                  " dropped events, because the trace was full\nprofile fewer steps"));
    if (events.subjects.empty() && !plane.name.starts_with("/device:GPU")) return false;
    events.has_dropped_events |= has_lost_events_;
    OpenCommandBuffers(events, [&](const ProgramName& name) -> const ProfiledProgram& {
      return ProgramNamed(name);
    });
    const std::vector<SubjectRole> roles = RolesOf(events);
    const PlaneSums sums = SumPlane(events, roles);
    std::map<int32_t, std::vector<KernelTime>> kernels;
    for (size_t i = 0; i < roles.size(); ++i) {
      if (events.subjects[i].events == 0) continue;
      AddSubject(events.subjects[i], roles[i], sums.subjects[i]);
      kernels[roles[i].instruction].push_back({events.subjects[i].events, sums.subjects[i].self});
      if (roles[i].start >= 0)
        records_[roles[i].instruction].start = roles[roles[i].start].instruction;
    }
    for (const auto& [position, own] : kernels) AddCalls(position, own, events, sums);
    out_.unassigned_ps += sums.unassigned;
    for (const auto& [device, occupation] : sums.devices)
      out_.devices.push_back({Cat(host_, DeviceName(plane, kind, device)), occupation, events.chip,
                              events.is_aggregated});
    return !events.subjects.empty();
  }

  void AddSubject(const EventSubject& subject, const SubjectRole& role, const SubjectSums& sums) {
    InstructionTime& time = out_.instructions[role.instruction];
    time.self_ps += sums.self;
    time.handed_off_ps += sums.handed_off;
    time.exposed_ps += sums.exposed;
    time.in_flight_ps += sums.in_flight;
    CallRecord& record = records_[role.instruction];
    record.flights += sums.flights;
    // Each kernel of a call states the figures of the whole call, or none.
    if (subject.cost.flops + subject.cost.bytes > 0) record.stated_cost = subject.cost;
  }

  void AddCalls(int32_t position, std::span<const KernelTime> kernels, const PlaneEvents& events,
                const PlaneSums& sums) {
    InstructionTime& time = out_.instructions[position];
    CallCount count;
    if (events.chip.kind == DeviceKind::kGpu && !time.is_kernel) {
      const bool runs_alone =
          events.is_aggregated ||
          (time.place && IsOnlyWork(SiteOf(*time.program->module(), *time.place)));
      count = CountGpuCalls(kernels, sums.turns.at(position), runs_alone);
    } else {
      for (const KernelTime& kernel : kernels) count.calls += kernel.events;
      count.whole_calls = static_cast<double>(count.calls);
    }
    time.calls += count.calls;
    records_[position].whole_calls += count.whole_calls;
  }

  void AddStatedSources() {
    std::map<const ProfiledProgram*, std::vector<size_t>> positions;
    for (size_t i = 0; i < records_.size(); ++i) {
      const InstructionTime& time = out_.instructions[i];
      if (!time.program->module() && !time.is_kernel) positions[time.program].push_back(i);
    }
    for (const auto& program : out_.programs) {
      const std::vector<size_t>& own = positions[program.get()];
      std::vector<StandInModule::Entry> entries;
      for (const size_t i : own)
        entries.push_back({out_.instructions[i].name, &records_[i].stated});
      if (entries.empty() || !program->UseStatedOps(entries)) continue;
      for (int32_t i = 0; i < std::ssize(own); ++i) out_.instructions[own[i]].place = Place{0, i};
    }
  }

  const FrameChoice frame_;
  ProfileTimes out_;
  std::vector<CallRecord> records_;  // There is one for each instruction of `out_`.
  std::map<Hash128, ProfiledProgram*> identities_;
  // The key is the program, the name, and whether that is a kernel's.
  std::map<std::tuple<const ProfiledProgram*, std::string, bool>, int32_t> positions_;

  // These belong to the current file, and to the current process in it.
  std::string host_;
  bool has_lost_events_ = false;
  std::map<uint64_t, Bytes> held_;
  std::map<std::pair<std::string, uint64_t>, ProfiledProgram*> programs_of_process_;
};

}  // namespace

double ProfileTimes::total_ps() const {
  double total = unassigned_ps;
  for (const InstructionTime& time : instructions) total += time.self_ps;
  return total;
}

std::optional<ProfiledChip> ProfileTimes::chip() const {
  std::optional<ProfiledChip> common;
  for (const DeviceTime& device : devices) {
    if (device.chip.name.empty() && device.chip.vendor.empty()) continue;
    if (common.value_or(device.chip) != device.chip) return std::nullopt;
    common = device.chip;
  }
  return common;
}

absl::Status KeepPrograms(const std::string& pattern, ProfileTimes& times) {
  std::vector<std::string> names;
  for (const auto& program : times.programs) names.push_back(program->name().name);
  const auto is_unwanted = [&](const ProfiledProgram& program) {
    return !MatchesGlob(pattern, program.name().name) && pattern != Cat(program.name().id);
  };
  std::erase_if(times.instructions, [&](const auto& time) { return is_unwanted(*time.program); });
  std::erase_if(times.programs, [&](const auto& program) { return is_unwanted(*program); });
  times.unassigned_ps = 0;
  if (!times.programs.empty()) return absl::OkStatus();
  return Error("no program named ", Quote(pattern), " ran", DidYouMean(pattern, names),
               "\nthese did: ", FirstFew(names));
}

std::string TimeText(double ps) { return HumanSeconds(ps / kPsPerSecond); }

Json Nanoseconds(double ps) { return WholeNumber(ps / kPsPerNanosecond); }

absl::StatusOr<ProfileTimes> MeasureProfiles(std::span<const Bytes> files, FrameChoice frame) {
  ProfileMerger merger(frame);
  for (const Bytes& file : files) {
    const std::string_view name = BaseName(file.name());
    const std::string host = files.size() > 1 ? Cat(name.substr(0, name.find(".xplane")), " ") : "";
    RETURN_IF_ERROR(Catch([&] { merger.AddFile(file, host); }));
  }
  return merger.Finish();
}

}  // namespace xlatool
