// What the devices send, by collective and by source line.
#include "cli/shardings.h"
#include "cli/step_time.h"
#include "descriptions.h"
#include "report/units.h"

namespace xlatool {
namespace {

constexpr size_t kMostTrafficRows = 8;

std::string OverlapText(const Traffic& traffic) {
  if (traffic.overlapped_bytes == 0) return traffic.blocking_bytes > 0 ? "no" : "";
  return traffic.blocking_bytes > 0 ? "partly" : "yes";
}

void AddTrafficTimes(const Traffic& traffic, const ShardingAnswer& answer, Record& row) {
  if (answer.chip) AddNetworkTime(traffic.least, "AT LEAST", row);
  if (!answer.has_profile) return;
  const MeasuredTime time = traffic.measured.value_or(MeasuredTime());
  row.Add({"measured_seconds", "TOOK", Unit::kSeconds, Fold::kSum},
          traffic.measured ? Json(time.seconds) : Json())
      .Add({"exposed_seconds", "EXPOSED", Unit::kSeconds, Fold::kSum}, time.exposed_seconds)
      .Add({"bytes_per_second", "BYTES/S", Unit::kRate},
           Quotient(traffic.measured_bytes, time.seconds));
}

Json CollectiveJson(const ExplainedCollective& collective, const ShardingAnswer& answer) {
  Record row;
  row.AddName({"instruction"}, collective.instruction)
      .Add({"kind"}, collective.kind)
      .Add({"axes"}, collective.axes)
      .Add({"group_size"}, collective.group_size)
      .Add({"runs"}, WholeNumber(collective.traffic.runs))
      .Add({"in_unknown_loop"}, collective.traffic.is_in_unknown_loop)
      .Add({"sent_bytes"}, WholeNumber(collective.traffic.sent_bytes))
      .Add({"source"}, collective.parts[0].source)
      .Add({"source_is_inferred"}, collective.parts[0].is_source_inferred)
      .Add({"cause"}, CauseName(collective.cause))
      .Add({"because"}, collective.because)
      .Add({"overlapped"}, collective.is_overlapped);
  AddTrafficTimes(collective.traffic, answer, row);
  return row.ToJson();
}

Record LineRecord(const TrafficLine& line, const ShardingAnswer& answer) {
  const Traffic& traffic = line.traffic;
  std::string among = line.group_size ? Cat(*line.group_size, " devices") : "";
  if (line.axes) among = Join(*line.axes, ",");
  Record row;
  row.Add({"sent_bytes", "SENT", Unit::kBytes, Fold::kSum}, traffic.sent_bytes)
      .Add({"runs", "RUNS", Unit::kInteger}, traffic.runs);
  if (traffic.is_in_unknown_loop) row.cells.back().text = Cat(row.cells.back().ToText(), "*");
  row.Add({"kind", "KIND", Unit::kText, Fold::kRowCount}, line.kind)
      .Add({"axes", "AXES"}, line.axes, among)
      .Add({"group_size"}, line.group_size);
  AddTrafficTimes(traffic, answer, row);
  // What a profile measured says more than the schedule does.
  if (!answer.has_profile) row.Add({.title = "OVERLAP", .drop_order = 1}, OverlapText(traffic));
  return row.Add({"source", "SOURCE"}, line.source, line.short_source)
      .Add({"cause"}, CauseName(line.cause))
      .Add({"because"}, line.because)
      .Add({.title = "CAUSE", .cut = Cut::kEnd}, CauseInWords(line.cause, line.shortly_because));
}

}  // namespace

void DescribeTraffic(const ShardingAnswer& answer, Description& out) {
  Json::Array collectives;
  for (const ExplainedCollective& collective : answer.collectives)
    collectives.push_back(CollectiveJson(collective, answer));
  out.Add("collectives", std::move(collectives));

  Table table{.most_rows = kMostTrafficRows};
  for (const TrafficLine& line : answer.lines) table.rows.push_back(LineRecord(line, answer));
  if (!table.rows.empty())
    out.Say(answer.is_partitioned
                ? "What one device sends, by source line:"
                : "What one device sends in the collectives that the program has itself:");
  out.AddTable("lines", std::move(table));
  if (answer.total.is_in_unknown_loop)
    out.Caveat("* A loop whose trip count is not known counts as one iteration.");
}

}  // namespace xlatool
