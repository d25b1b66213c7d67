#include "profile/xspace.h"

#include <algorithm>
#include <bit>

#include "core/failure.h"
#include "core/number_text.h"
#include "profile/fields.h"

namespace xlatool {
namespace {

constexpr std::string_view kPlaneOfPrograms = "/host:metadata";

// Calls `use` with each record until it returns false. `part` names the range in an error.
template <class Use>
void VisitRecords(Window& window, Range range, std::string_view part, Use use) {
  for (WireRecord record; range.begin < range.end; range.begin = record.end) {
    if (ReadRecord(window, range, record) != Damage::kNone)
      ThrowAsDamaged(window, range.begin, part);
    if (!use(record)) return;
  }
}

std::optional<WireRecord> FirstRecord(Window& window, Range range, uint32_t number,
                                      std::string_view part) {
  std::optional<WireRecord> found;
  VisitRecords(window, range, part, [&](const WireRecord& record) {
    if (record.number == number) found = record;
    return !found;
  });
  return found;
}

std::string TextField(Window& window, Range range, uint32_t number, std::string_view part) {
  const std::optional<WireRecord> record = FirstRecord(window, range, number, part);
  return std::string(record ? ReadPayload(window, record->payload) : "");
}

// Writers put the name and the timestamp before the events, so this stops at the first event.
Plane::Line ReadLineHead(Window& window, Range range) {
  Plane::Line line{.range = range};
  VisitRecords(window, range, "a line", [&](const WireRecord& record) {
    if (record.number == xspace::line::kName) line.name = ReadPayload(window, record.payload);
    if (record.number == xspace::line::kTimestampNs)
      line.timestamp_ns = static_cast<int64_t>(record.value);
    return record.number != xspace::line::kEvents || line.name.empty();
  });
  return line;
}

Plane::EventKind ReadEventKind(Window& window, Range range) {
  Plane::EventKind kind;
  VisitRecords(window, range, "an event's metadata", [&](const WireRecord& record) {
    if (record.number == xspace::kind::kName) kind.name = ReadPayload(window, record.payload);
    if (record.number == xspace::kind::kDisplayName)
      kind.display_name = ReadPayload(window, record.payload);
    if (record.number == xspace::kind::kStats) kind.stats.push_back(record.payload);
    return true;
  });
  return kind;
}

std::pair<uint64_t, Range> ReadMapEntry(Window& window, Range range) {
  const auto field = [&](uint32_t number) {
    return FirstRecord(window, range, number, "a plane's metadata").value_or(WireRecord());
  };
  return {field(xspace::entry::kKey).value, field(xspace::entry::kValue).payload};
}

void AddHeldPrograms(Window& window, const PlaneRange& listed, std::vector<HeldProgram>& programs) {
  const Plane plane = ReadPlane(window, listed);
  for (const auto& [id, kind] : plane.kinds) {
    for (const Range stat : kind.stats) {
      const auto proto = FirstRecord(window, stat, xspace::stat::kBytes, "a stat");
      if (!proto) continue;
      programs.push_back({ParseProgramName(kind.name).value_or(ProgramName{kind.name, id}),
                          window.bytes().Slice(proto->payload.begin, proto->payload.size()),
                          listed.process()});
      break;
    }
  }
}

}  // namespace

void ThrowAsDamaged(const Window& window, uint64_t offset, std::string_view part) {
  ThrowIfError(window.status());
  Throw(window.bytes().ErrorAtByte(offset, Cat("the profile is damaged or cut short in ", part)));
}

std::vector<PlaneRange> ListPlanes(Window& window) {
  std::vector<PlaneRange> planes;
  VisitRecords(window, {0, window.bytes().size()}, "a plane", [&](const WireRecord& record) {
    if (record.number == xspace::kPlanes && record.type == WireType::kBytes)
      planes.push_back(
          {TextField(window, record.payload, xspace::plane::kName, "a plane"), record.payload});
    return true;
  });
  return planes;
}

std::string PlaneRange::process() const {
  const size_t start = name.rfind(" [");
  return start != std::string::npos && name.ends_with(']') ? name.substr(start) : "";
}

ProfilerMessages ReadProfilerMessages(Window& window) {
  ProfilerMessages messages;
  VisitRecords(window, {0, window.bytes().size()}, "a plane", [&](const WireRecord& record) {
    if (record.type != WireType::kBytes) return true;
    if (record.number == xspace::kErrors)
      messages.errors.emplace_back(ReadPayload(window, record.payload));
    if (record.number == xspace::kWarnings)
      messages.warnings.emplace_back(ReadPayload(window, record.payload));
    return true;
  });
  return messages;
}

NamedStats::NamedStats(Window& window, const Plane& plane, std::span<const Range> stats) {
  const auto text_with_id = [&](uint64_t id) {
    const auto found = plane.stat_names.find(id);
    return found == plane.stat_names.end() ? "" : found->second;
  };
  for (const Range stat : stats) {
    const std::string name = text_with_id(
        FirstRecord(window, stat, xspace::stat::kName, "a stat").value_or(WireRecord()).value);
    VisitRecords(window, stat, "a stat", [&](const WireRecord& record) {
      switch (record.number) {
        case xspace::stat::kDouble: numbers_[name] = std::bit_cast<double>(record.value); break;
        case xspace::stat::kUnsigned:
        case xspace::stat::kSigned:
          numbers_[name] = static_cast<double>(static_cast<int64_t>(record.value));
          break;
        case xspace::stat::kText: texts_[name] = ReadPayload(window, record.payload); break;
        case xspace::stat::kTextId: texts_[name] = text_with_id(record.value); break;
        default: break;
      }
      return true;
    });
  }
}

double NamedStats::Number(std::string_view name) const {
  const auto found = numbers_.find(name);
  return found == numbers_.end() ? ParseDouble(Text(name)).value_or(0) : found->second;
}

std::string NamedStats::Text(std::string_view name) const {
  const auto found = texts_.find(name);
  return found == texts_.end() ? "" : found->second;
}

Plane ReadPlane(Window& window, const PlaneRange& listed) {
  Plane plane;
  VisitRecords(window, listed.range, "a plane", [&](const WireRecord& record) {
    if (record.type != WireType::kBytes) return true;
    if (record.number == xspace::plane::kLines) {
      plane.lines.push_back(ReadLineHead(window, record.payload));
    } else if (record.number == xspace::plane::kEventKinds) {
      const auto [id, kind] = ReadMapEntry(window, record.payload);
      plane.kinds[id] = ReadEventKind(window, kind);
    } else if (record.number == xspace::plane::kStatNames) {
      const auto [id, stat] = ReadMapEntry(window, record.payload);
      plane.stat_names[id] = TextField(window, stat, xspace::kind::kName, "a stat's metadata");
    } else if (record.number == xspace::plane::kStats) {
      plane.stats.push_back(record.payload);
    }
    return true;
  });
  ThrowIfError(window.status());
  return plane;
}

bool StartsAsProfile(std::string_view head) {
  Window window(MemoryBytes(std::string(head)));
  const auto next = [&](Range rest) {
    WireRecord record;
    const Damage damage = ReadRecord(window, rest, record);
    return damage == Damage::kNone || damage == Damage::kOverlong ? record : WireRecord();
  };
  const WireRecord plane = next({0, head.size()});
  if (plane.number != xspace::kPlanes || plane.type != WireType::kBytes) return false;
  WireRecord field = next(plane.payload);
  if (field.number == xspace::plane::kId && field.type == WireType::kVarint)
    field = next({field.end, plane.end});
  const std::string_view name = ReadPayload(window, field.payload);
  return field.number == xspace::plane::kName &&
         (name.starts_with("/host:") || name.starts_with("/device:") ||
          name.starts_with(kPlaneOfChipPart) || name.starts_with("Task Environment"));
}

std::optional<ProgramName> ParseProgramName(std::string_view text) {
  const size_t open = text.rfind('(');
  if (open == std::string_view::npos || !ConsumeSuffix(text, ")")) return std::nullopt;
  const std::string_view digits = text.substr(open + 1);
  const std::optional<uint64_t> id = digits.starts_with('-')
                                         ? std::optional<uint64_t>(ParseInteger(digits))
                                         : ParseInteger<uint64_t>(digits);
  if (!id) return std::nullopt;
  return ProgramName{std::string(text.substr(0, open)), *id};
}

absl::StatusOr<std::vector<HeldProgram>> HeldPrograms(const Bytes& profile) {
  std::vector<HeldProgram> programs;
  RETURN_IF_ERROR(Catch([&] {
    Window window(profile);
    for (const PlaneRange& plane : ListPlanes(window)) {
      if (plane.name == Cat(kPlaneOfPrograms, plane.process()))
        AddHeldPrograms(window, plane, programs);
    }
  }));
  std::ranges::sort(programs, {}, [](const HeldProgram& program) {
    return std::pair(program.name.id, program.proto.origin());
  });
  return programs;
}

}  // namespace xlatool
