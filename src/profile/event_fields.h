// Decodes one event of a profile, with those of its stats that the reader of events uses.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/failure.h"
#include "profile/fields.h"
#include "profile/xspace.h"

namespace xlatool {

struct StatValue {
  uint32_t field = 0;
  uint64_t number = 0;
  std::string_view text;
};

// One object is reused for all events of a line. Its texts point into the event's bytes.
class Event {
 public:
  enum Stat : uint8_t {
    kInstruction,
    kModule,
    kProgramId,
    kOpName,
    kDevice,
    kStartMark,
    kEndMark,
    kDeviceOffset,
    kDeviceDuration,
    kLaunch,
    kKernelDetails,
    kFlops,
    kModelFlops,
    kBytes,
    kStepNumber,
    kStatCount
  };

  void Clear() { kind = offset_ps = duration_ps = occurrences = present_ = 0; }
  void Set(Stat stat, const StatValue& value) {
    stats_[stat] = value;
    present_ |= 1U << stat;
  }
  bool Has(Stat stat) const { return (present_ >> stat & 1) != 0; }
  StatValue operator[](Stat stat) const { return Has(stat) ? stats_[stat] : StatValue(); }

  uint64_t kind = 0, offset_ps = 0, duration_ps = 0;
  // It is set if the event sums up that many. Such an event has no offset.
  uint64_t occurrences = 0;

 private:
  std::array<StatValue, kStatCount> stats_;
  uint32_t present_ = 0;
};

class EventDecoder {
 public:
  explicit EventDecoder(const Plane& plane);

  // Calls `use(event)` for each event of the line. `use` returns false to reject one as damaged.
  template <class Use>
  void ForEachEventOrThrow(Window& window, const Plane::Line& line, Use use) const {
    WireRecord record;
    Event event;
    for (Range rest = line.range; rest.begin < rest.end; rest.begin = record.end) {
      if (ReadRecord(window, rest, record) != Damage::kNone)
        ThrowAsDamaged(window, rest.begin, "a line");
      if (record.number != xspace::line::kEvents) continue;
      event.Clear();
      if (!ReadEvent(ReadPayload(window, record.payload), event) || !use(event))
        ThrowAsDamaged(window, rest.begin, "an event");
    }
    ThrowIfError(window.status());
  }

  // These add to `event`, and return whether the message is intact.
  bool ReadEvent(std::string_view wire, Event& event) const;
  bool ReadStat(std::string_view wire, Event& event) const;

  std::string_view TextOf(const StatValue& value) const;
  uint64_t NumberOf(const StatValue& value) const;

 private:
  const Plane& plane_;
  // Each stat comes with the plane's id for its name.
  std::vector<std::pair<uint64_t, Event::Stat>> wanted_stats_;
};

}  // namespace xlatool
