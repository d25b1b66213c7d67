// The figures that the page draws.
#include <algorithm>

#include "answers/live_memory.h"
#include "cli/fit.h"
#include "cli/shardings.h"
#include "core/failure.h"
#include "core/lists.h"
#include "eval/devices/tiling.h"
#include "hlo/ir/launch.h"
#include "parts.h"

namespace xlatool {
namespace {

// A laptop's screen then has about four pixels for each.
constexpr size_t kMostMoments = 280, kMostBands = 7;
constexpr size_t kMostDots = 300, kMostSteps = 500, kMostChangedRows = 200;
constexpr int64_t kMostDrawnDevices = 512;

Json DotOf(Json row, const Cost& cost, double flop_rate, double seconds) {
  return Json()
      .Add("row", std::move(row))
      .Add("intensity", cost.flops / (cost.bytes - cost.unread_bytes))
      .Add("rate", flop_rate)
      .Add("seconds", seconds);
}

bool HasIntensity(const Cost& cost) {
  return cost.flops > 0 && cost.bytes > cost.unread_bytes && !cost.is_partial;
}

Json::Array MeasuredDots(const Measurement& measurement, const Ledger& ledger) {
  Json::Array dots;
  for (const auto& [name, largest, time] : GroupBy(measurement.samples, {})) {
    const std::optional<double> rate = time.Rate(&Cost::flops);
    if (!rate || !HasIntensity(time.cost) || dots.size() == kMostDots) continue;
    dots.push_back(DotOf(ledger.FindRow(name), time.cost, *rate, time.self_ps / kPsPerSecond)
                       .Add("shareOfPeak", time.ShareOfPeak()));
  }
  return dots;
}

Json::Array DotsAtLeastTime(const CostAnswer& answer, const Ledger& ledger) {
  Json::Array dots;
  for (const auto& [name, largest, figures] : GroupBy(answer.samples, {})) {
    const double seconds = figures.least.seconds();
    if (seconds == 0 || !HasIntensity(figures.cost) || dots.size() == kMostDots) continue;
    dots.push_back(
        DotOf(ledger.FindRow(name), figures.cost, figures.cost.flops / seconds, seconds));
  }
  return dots;
}

Json RoofOf(const Chip& chip) {
  Json::Array peaks;
  for (const ChipFigure& figure : kChipFigures) {
    if (figure.key.ends_with("_flops") && chip.*figure.value > 0)
      peaks.emplace_back().Add("name", Lower(figure.title)).Add("rate", chip.*figure.value);
  }
  return Json()
      .Add("chip", chip.name)
      .Add("byteRate", chip.bytes_per_second)
      .Add("peaks", std::move(peaks));
}

int64_t DeviceAtPlace(const DeviceLayout& layout, int64_t place) {
  return layout.mesh ? layout.mesh->DeviceAt(place) : place;
}

// Returns the tile that each device holds, in the order of the mesh, or null if that is not known.
Json TilesOnMesh(const PlacedArray& array, const DeviceLayout& layout) {
  if (!array.sharding || !array.whole || layout.partitions > kMostDrawnDevices) return {};
  Sharding sharding = *array.sharding;
  if (!sharding.mesh) sharding.mesh = layout.mesh;
  std::vector<int64_t> tiles;
  const absl::Status status = Catch([&] {
    const eval::Tiling tiling(sharding, array.whole->rank(), layout.partitions);
    for (int64_t place = 0; place < layout.partitions; ++place)
      tiles.push_back(tiling.TileOf(DeviceAtPlace(layout, place)));
  });
  return status.ok() ? Json(tiles) : Json();
}

Json AlikeArraysJson(const AlikeArrays& alike, const DeviceLayout& layout) {
  const PlacedArray& first = *alike.arrays[0];
  std::vector<std::string> names;
  for (const PlacedArray* array : alike.arrays) names.push_back(array->title());
  Json::Array dims;
  for (int dim = 0; first.whole && first.sharding && dim < first.whole->rank(); ++dim)
    dims.emplace_back()
        .Add("size", first.whole->dims[dim])
        .Add("pieces", PieceCount(first.sharding->AxesOf(dim)));
  return Json()
      .Add("names", names)
      .Add("shape", WholeShapeText(first))
      .Add("spec", PlacementText(first, layout))
      .Add("isPredicted", first.is_predicted)
      .Add("bytes", first.bytes_per_device)
      .Add("copies", first.copies)
      .Add("dims", std::move(dims))
      .Add("tiles", TilesOnMesh(first, layout));
}

Json::Array IdleJson(const std::vector<IdleTime>& times) {
  Json::Array causes;
  for (const IdleTime& time : times)
    causes.emplace_back()
        .Add("cause", time.cause.Text())
        .Add("kind", time.cause.KindName())
        .Add("time", time.ps)
        .Add("steps", time.steps);
  return causes;
}

Json ChangeTableJson(std::string_view measure, double delta, const GroupChanges& changes) {
  Json::Array rows;
  for (const auto& [name, former_line, a, b] : AtMost(changes.groups, kMostChangedRows))
    rows.emplace_back()
        .Add("title", name.title)
        .Add("formerLine", former_line)
        .Add("from", a)
        .Add("to", b);
  return Json()
      .Add("measure", measure)
      .Add("delta", delta)
      .Add("count", uint64_t{changes.groups.size()})
      .Add("rows", std::move(rows));
}

void AddFigureTables(const FigureDeltas& figures, bool has_devices, Json::Array& tables) {
  if (const auto& memory = figures.memory)
    tables.push_back(
        ChangeTableJson("memory", static_cast<double>(memory->peak_bytes), memory->at_peak)
            .Add("isEstimate", memory->is_estimate));
  if (const auto& cost = figures.cost)
    tables.push_back(ChangeTableJson("flops", cost->flops, cost->flop_rows));
  if (const auto& traffic = figures.traffic; traffic && (has_devices || traffic->sent_bytes != 0))
    tables.push_back(ChangeTableJson("sent", traffic->sent_bytes, traffic->rows));
}

}  // namespace

Json MemoryPicture(const Survey& survey, Ledger& ledger) {
  if (!survey.subject) return {};
  const MemoryAnswer& answer = survey.subject->memory;
  const LiveMemory live = LiveMemoryOf(answer, kMostMoments, kMostBands);
  Json::Array bands, moments;
  for (const Attribution& band : live.bands) bands.emplace_back(ledger.RowOf(band));
  for (const LiveMoment& moment : live.moments) {
    Json::Array buffers;
    for (const PeakBuffer& buffer : moment.largest) buffers.push_back(BufferEntry(buffer, ledger));
    moments.emplace_back()
        .Add("step", moment.step)
        .Add("bytes", moment.bytes)
        .Add("instruction", moment.running.instruction)
        .Add("place", NamesOf(moment.running).SourceLabel())
        .Add("bands", moment.band_bytes)
        .Add("bufferCount", moment.buffer_count)
        .Add("buffers", std::move(buffers));
  }
  const SpaceProfile& main = answer.spaces[0].profile;
  Json::Array other_spaces;
  for (const SpaceAnswer& space : std::span(answer.spaces).subspan(1))
    other_spaces.emplace_back().Add("name", space.name).Add("peak", space.profile.peak_bytes);
  Json picture;
  picture.Add("steps", uint64_t{main.live_bytes.size()})
      .Add("peakStep", main.peak_step)
      .Add("totals", TotalsText(main.totals))
      .Add("otherSpaces", std::move(other_spaces))
      .Add("bands", std::move(bands))
      .Add("moments", std::move(moments));
  return picture;
}

// Before fusion, most of the bytes that a line moves will never be moved.
Json RooflinePicture(const Survey& survey, const Ledger& ledger) {
  Json::Array dots;
  if (survey.measurement) dots = MeasuredDots(*survey.measurement, ledger);
  const bool is_measured = !dots.empty();
  if (!is_measured && survey.cost && IsOptimized(*survey.cost->input))
    dots = DotsAtLeastTime(*survey.cost, ledger);
  if (dots.empty()) return {};
  const Chip* const chip = survey.chip();
  return Json()
      .Add("isMeasured", is_measured)
      .Add("roof", chip && chip->has_peaks() ? RoofOf(*chip) : Json())
      .Add("dots", std::move(dots));
}

Json MeshPicture(const Survey& survey) {
  if (!survey.sharding) return {};
  const DeviceLayout& layout = survey.sharding->layout;
  Json::Array axes, devices, arrays;
  for (size_t i = 0; layout.mesh && i < layout.mesh->axes.size(); ++i)
    axes.emplace_back().Add("name", layout.mesh->axes[i]).Add("size", layout.mesh->sizes[i]);
  for (int64_t place = 0; place < std::min(layout.partitions, kMostDrawnDevices); ++place)
    devices.emplace_back(DeviceAtPlace(layout, place));
  for (const AlikeArrays& alike : GroupAlike(*survey.sharding))
    arrays.push_back(AlikeArraysJson(alike, layout));
  return Json()
      .Add("axes", std::move(axes))
      .Add("devices", std::move(devices))
      .Add("partitions", layout.partitions)
      .Add("arrays", std::move(arrays));
}

Json StepsPicture(const Survey& survey) {
  if (!survey.measurement || survey.measurement->steps.steps.empty()) return {};
  const StepsAnswer& answer = survey.measurement->steps;
  Json::Array steps;
  for (const StepOfHost& step : AtMost(answer.steps, kMostSteps))
    steps.emplace_back()
        .Add("host", step.host)
        .Add("number", step.number)
        .Add("total", step.total_ps)
        .Add("idle", step.idle_ps)
        .Add("causes", IdleJson(step.idle));
  return Json()
      .Add("program", answer.program)
      .Add("areMarked", answer.are_marked)
      .Add("count", uint64_t{answer.steps.size()})
      .Add("total", answer.total_ps())
      .Add("causes", IdleJson(answer.Causes()))
      .Add("steps", std::move(steps));
}

Json ChangePicture(const Survey& survey) {
  if (!survey.change) return {};
  const Comparison& comparison = survey.change->comparison;
  Json::Array tables;
  if (const std::optional<TimeChange>& time = comparison.time)
    tables.push_back(
        ChangeTableJson("time", time->b_ps - time->a_ps, time->rows).Add("from", time->a_ps));
  for (const Difference& difference : comparison.differences) {
    if (const auto* program = std::get_if<ProgramDifference>(&difference))
      AddFigureTables(program->figures, survey.sharding.has_value(), tables);
  }
  return Json()
      .Add("earlier", InputName(survey.change->earlier_path))
      .Add("notes", comparison.caveats.notes)
      .Add("tables", std::move(tables));
}

}  // namespace xlatool
