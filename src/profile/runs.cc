#include "profile/runs.h"

#include <algorithm>
#include <map>

namespace xlatool {
namespace {

using Interval = DeviceRuns::Interval;

int64_t ShiftOf(const PlaneEvents& plane, int64_t origin_ns) {
  const double shift = kPsPerNanosecond * static_cast<double>(plane.origin_ns - origin_ns);
  return static_cast<int64_t>(std::clamp<double>(shift, -kLatestPs, kLatestPs));
}

template <class Use>
void ForEachSpan(const PlaneEvents& plane, Use use) {
  for (const std::vector<Span>& line : plane.lines) std::ranges::for_each(line, use);
  std::ranges::for_each(plane.handed_off, use);
}

// A GPU that only copies to or from the host still waits for it.
std::vector<Interval> BusyIntervals(const std::vector<PlaneEvents>& planes, int64_t origin_ns) {
  std::vector<Interval> all, merged;
  for (const PlaneEvents& plane : planes) {
    const int64_t shift = ShiftOf(plane, origin_ns);
    ForEachSpan(plane, [&](const Span& span) {
      if (span.subject != Span::kOtherCopy) all.push_back({span.start + shift, span.end + shift});
    });
  }
  std::ranges::sort(all, {}, &Interval::start);
  for (const Interval& interval : all) {
    if (merged.empty() || merged.back().end < interval.start) merged.push_back(interval);
    merged.back().end = std::max(merged.back().end, interval.end);
  }
  return merged;
}

std::string LongestProgram(const PlaneEvents& plane) {
  std::vector<double> by_subject(plane.subjects.size());
  ForEachSpan(plane, [&](const Span& span) {
    if (span.subject >= 0) by_subject[span.subject] += static_cast<double>(span.end - span.start);
  });
  std::map<std::string, double> times;
  for (size_t i = 0; i < by_subject.size(); ++i)
    times[plane.subjects[i].program.name] += by_subject[i];
  return std::ranges::max_element(times, {}, [](const auto& one) { return one.second; })->first;
}

// Returns an instruction that runs once in each run. Those in a loop run more often, and those in a
// branch less, so this is the rarest of the first and the last few.
int32_t MarkerOfRuns(const std::vector<Span>& spans) {
  constexpr size_t kFew = 8;
  std::map<int32_t, int64_t> counts;
  std::vector<int32_t> in_order;
  for (const Span& span : spans) {
    if (counts[span.subject]++ == 0 && in_order.size() < kFew) in_order.push_back(span.subject);
  }
  for (const Span& span : std::span(spans).last(std::min(kFew, spans.size())))
    in_order.push_back(span.subject);
  return std::ranges::min(in_order, {}, [&](int32_t subject) { return counts[subject]; });
}

// Between two of the marker's events, a run ends where the device pauses longest.
void AddEndsOfRuns(const std::vector<Span>& spans, std::vector<int64_t>& ends) {
  const int32_t marker = MarkerOfRuns(spans);
  bool has_begun = false;
  int64_t latest = spans[0].end, longest_pause = INT64_MIN, end = 0;
  for (const Span& span : spans) {
    if (has_begun && span.start - latest >= longest_pause)
      std::tie(longest_pause, end) = std::pair(span.start - latest, latest);
    if (span.subject == marker) {
      if (has_begun) ends.push_back(end);
      has_begun = true;
      longest_pause = INT64_MIN;
    }
    latest = std::max(latest, span.end);
  }
  ends.push_back(latest);
}

}  // namespace

DeviceRuns RunsOf(const std::vector<PlaneEvents>& planes) {
  const PlaneEvents& first = planes[0];
  DeviceRuns runs{first.origin_ns, LongestProgram(first), BusyIntervals(planes, first.origin_ns)};
  // Each compilation of the function has an id, and instructions, of its own.
  std::map<uint64_t, std::vector<Span>> by_id;
  std::map<uint64_t, int32_t> devices;
  for (const std::vector<Span>& line : first.lines) {
    for (const Span& span : line) {
      if (span.subject < 0) continue;
      const ProgramName& program = first.subjects[span.subject].program;
      if (program.name == runs.program &&
          devices.try_emplace(program.id, span.device).first->second == span.device)
        by_id[program.id].push_back(span);
    }
  }
  for (auto& [id, spans] : by_id) {
    std::ranges::stable_sort(spans, {}, &Span::start);
    AddEndsOfRuns(spans, runs.ends);
  }
  std::ranges::sort(runs.ends);
  return runs;
}

}  // namespace xlatool
