#include "check/figures.h"

#include <algorithm>
#include <cmath>

#include "answers/sent.h"
#include "attribution/changes.h"
#include "hlo/ir/launch.h"
#include "io/file.h"
#include "io/text.h"
#include "report/units.h"

namespace xlatool {
namespace {

constexpr std::string_view kBaselineMark = "xlatool_baseline";
constexpr int64_t kBaselineVersion = 1;

template <class Samples, class Measure>
Figure FigureOfSamples(double total, const Samples& samples, Measure measure) {
  constexpr double kLeastShare = 0.001;
  Grouper<Amount> grouper({Grouping::kSource});
  for (const auto& sample : samples) {
    const auto value = static_cast<double>(measure(sample.figures));
    if (value > 0) grouper.Add(sample.attribution, {value});
  }
  Figure figure{total};
  for (auto& [name, largest, amount] : std::move(grouper).Finish()) {
    if (amount.value < kLeastShare * total) break;
    if (name.argument_tree) largest = {.label = *name.argument_tree};
    figure.parts.push_back({std::move(largest), name.title, amount.value});
  }
  return figure;
}

Json JsonOfFigure(const Figure& figure) {
  Json::Array parts;
  for (const auto& [at, title, value] : figure.parts)
    parts.emplace_back(Json::Array{title, at.function, at.line, WholeNumber(value)});
  return Json::Object{{"total", WholeNumber(*figure.total)}, {"parts", std::move(parts)}};
}

std::optional<Figure> FigureOfJson(const Json& json) {
  Figure figure{json["total"].Number()};
  if (!json.is_null() && !figure.total) return std::nullopt;
  for (const Json& part : json["parts"].items()) {
    const Json::Array& cells = part.items();
    if (cells.size() != 4) return std::nullopt;
    const auto *title = cells[0].As<std::string>(), *function = cells[1].As<std::string>();
    const auto* line = cells[2].As<int64_t>();
    if (!title || !function || !line || *line < 0 || !cells[3].Number()) return std::nullopt;
    figure.parts.push_back({{.function = *function, .line = *line}, *title, *cells[3].Number()});
  }
  return figure;
}

std::optional<ProgramFigures> ProgramOfJson(const Json& json) {
  const auto* module = json["module"].As<std::string>();
  const bool* is_compiled = json["compiled"].As<bool>();
  if (!module || !is_compiled) return std::nullopt;
  ProgramFigures program{*module, *is_compiled};
  for (size_t key = 0; key < kBudgetKeys.size(); ++key) {
    std::optional<Figure> figure = FigureOfJson(json[kBudgetKeys[key].name]);
    if (!figure) return std::nullopt;
    program.figures[key] = *std::move(figure);
  }
  return program;
}

}  // namespace

std::string BudgetKey::Text(double value) const {
  return is_bytes ? HumanByteCount(value) : HumanCount(value);
}

absl::StatusOr<ProgramFigures> FiguresOf(const Subject& subject) {
  ASSIGN_OR_RETURN(const CostAnswer* cost, subject.cost.Get());
  const SpaceAnswer& space = subject.memory.spaces[0];
  const auto of_cost = [&](double Cost::* member) {
    Figure figure = FigureOfSamples(cost->total.cost.*member, cost->samples,
                                    [&](const CostFigures& one) { return one.cost.*member; });
    figure.is_partial = cost->total.cost.is_partial || cost->total.is_in_unknown_loop;
    return figure;
  };
  Figure memory = FigureOfSamples(static_cast<double>(space.profile.totals.allocated_bytes),
                                  space.buffers, std::mem_fn(&BufferFigures::bytes));
  const Sources sources(subject.memory.input(), subject.written->choice());
  ASSIGN_OR_RETURN(const std::optional<SentBytes> traffic, SentBytesOf(sources));
  Figure sent;
  if (traffic) {
    sent =
        FigureOfSamples(std::round(traffic->total), traffic->samples, std::mem_fn(&Amount::value));
    sent.is_partial = traffic->is_in_unknown_loop;
  }
  return ProgramFigures{
      subject.memory.input().name,
      IsOptimized(subject.memory.input()),
      {std::move(memory), of_cost(&Cost::flops), of_cost(&Cost::bytes), std::move(sent)}};
}

void AddFigures(ProgramFigures program, std::vector<ProgramFigures>& list) {
  const auto same = std::ranges::find_if(list, [&](const ProgramFigures& other) {
    return other.module == program.module && other.is_compiled == program.is_compiled;
  });
  if (same == list.end()) return list.push_back(std::move(program));
  for (size_t key = 0; key < kBudgetKeys.size(); ++key) {
    if (program.figures[key].total > same->figures[key].total)
      same->figures[key] = std::move(program.figures[key]);
  }
}

absl::Status Budget::AddLimit(std::string_view text) {
  const std::string_view name = text.substr(0, text.find('='));
  const auto* key = std::ranges::find(kBudgetKeys, name, &BudgetKey::name);
  if (key == kBudgetKeys.end()) {
    std::vector<std::string> names;
    for (const BudgetKey& known : kBudgetKeys) names.emplace_back(known.name);
    return Error("--max: unknown key ", Quote(name), DidYouMean(name, names),
                 "\nknown keys: ", Join(names, ", "));
  }
  const std::optional<double> limit = (key->is_bytes ? ParseByteCount : ParseCount)(
      text.substr(std::min(name.size() + 1, text.size())));
  if (!limit || !(*limit >= 0))
    return Error("--max: ", Quote(text), " is not a limit such as memory=18GiB or flops=1.5T");
  most[key - kBudgetKeys.begin()] = limit;
  return absl::OkStatus();
}

bool Budget::is_set() const {
  return baseline || std::ranges::any_of(most, &std::optional<double>::has_value);
}

std::string BaselineText(const std::vector<ProgramFigures>& programs) {
  constexpr int kLevelsAboveAPart = 5;
  Json::Array list;
  for (const ProgramFigures& program : programs) {
    if (program.is_eager_op) continue;
    Json& json = list.emplace_back();
    json.Add("module", program.module).Add("compiled", program.is_compiled);
    for (size_t key = 0; key < kBudgetKeys.size(); ++key) {
      const Figure& figure = program.figures[key];
      if (figure.total) json.Add(kBudgetKeys[key].name, JsonOfFigure(figure));
    }
  }
  Json file;
  file.Add(kBaselineMark, kBaselineVersion).Add("programs", std::move(list));
  return file.ToIndentedString(kLevelsAboveAPart) + "\n";
}

absl::StatusOr<std::vector<ProgramFigures>> ParseBaseline(const Bytes& text) {
  ASSIGN_OR_RETURN(const Json file, ParseJson(text));
  if (!file[kBaselineMark].Number())
    return Error(text.name(), ": ", Quote(kBaselineMark),
                 " must be a number, the version of the format");
  if (file[kBaselineMark].Number() != kBaselineVersion)
    return Error(text.name(), ": this baseline is from a newer xlatool");
  std::vector<ProgramFigures> programs;
  for (const Json& json : file["programs"].items()) {
    std::optional<ProgramFigures> program = ProgramOfJson(json);
    if (!program)
      return Error(text.name(), ": program ", programs.size(),
                   " of the baseline is damaged\n--save-baseline writes it anew");
    programs.push_back(*std::move(program));
  }
  return programs;
}

absl::StatusOr<std::optional<std::vector<ProgramFigures>>> ReadBaseline(const std::string& path) {
  // A formatter may sort the keys, which puts the mark last.
  constexpr uint64_t kMostBytesOfBaseline = 16 << 20;
  if (!Exists(path) || IsDirectory(path)) return std::nullopt;
  const absl::StatusOr<Bytes> bytes = OpenTextFile(path);
  if (!bytes.ok()) return std::nullopt;
  ASSIGN_OR_RETURN(const std::string head, bytes->Slice(0, kMostBytesOfBaseline).ReadAll());
  if (!Contains(head, Cat("\"", kBaselineMark, "\""))) return std::nullopt;
  return ParseBaseline(*bytes);
}

}  // namespace xlatool
