// `xlatool diverge`.
#include <algorithm>

#include "answers/divergence.h"
#include "cli/facts.h"
#include "cli/programs.h"
#include "core/number_text.h"
#include "replay.h"
#include "report/units.h"
#include "shape/text.h"

namespace xlatool {
namespace {

using diverge::Agreement;
using diverge::Both;
using diverge::Difference;
using diverge::kSides;
using ArgumentKind = diverge::ArgumentFinding::Kind;

constexpr Both<std::string_view> kSideKeys = {"a", "b"}, kSideLetters = {"A", "B"};

Json PlaceJson(const std::optional<ValuePlace>& place) {
  if (!place) return {};
  Json json;
  if (!place->name.empty()) json.Add("name", place->name);
  if (!place->name.empty() && !place->shape.empty()) return json.Add("shape", place->shape);
  Json::Array stack;
  for (const SourceFrame& frame : place->stack) stack.emplace_back(frame.text);
  return json.Add("instruction", NullIfEmpty(place->instruction))
      .Add("source", NullIfEmpty(place->source))
      .Add("iterations", place->iterations)
      .Add("layers", place->layers)
      .Add("opcode", NullIfEmpty(place->opcode))
      .Add("shape", NullIfEmpty(place->shape))
      .Add("computation", NullIfEmpty(place->computation))
      .Add("label", NullIfEmpty(place->label))
      .Add("op_name", NullIfEmpty(place->op_name))
      .Add("source_is_inferred", place->is_inferred)
      .Add("backward", place->is_backward)
      .Add("device", place->device)
      .Add("repeat", place->repeats > 1 ? Json(place->repeat) : Json())
      .Add("argument", NullIfEmpty(place->argument))
      .Add("stack", std::move(stack));
}

Json PlacesJson(const PlacePair& places) {
  return Json().Add("a", PlaceJson(places[0])).Add("b", PlaceJson(places[1]));
}

// Returns a text such as "model.py:12", or the name of what has no line.
std::string ShortPlaceText(const ValuePlace& place) {
  if (!place.name.empty()) return Part{place.name, place.label}.Title();
  if (place.source.empty()) return place.instruction;
  return LineLabel(place.short_source, place.is_inferred);
}

std::string ValueText(const ValuePlace& place) {
  std::string text = ShortPlaceText(place);
  if (place.name.empty()) Append(text, " (", place.opcode, ", ", place.shape, ")");
  if (!place.iterations.empty()) Append(text, " in iteration ", Join(place.iterations, ","));
  return text;
}

std::string DifferenceText(const Difference& difference) {
  constexpr int kDigits = 5;
  const std::string size = Cat("they are ", ErrorText(difference.error), " apart");
  switch (difference.kind) {
    case Difference::Kind::kFactor:
      return Cat(size, ": B is A times ", DigitsText(difference.amount, kDigits), ", or A over ",
                 DigitsText(1 / difference.amount, kDigits));
    case Difference::Kind::kOffset:
      return Cat(size, ": B is A plus ", DigitsText(difference.amount, kDigits));
    case Difference::Kind::kShift:
      return Cat("B is A shifted by one position towards the ",
                 difference.amount > 0 ? "end" : "start", " of dimension ", difference.dimension);
    case Difference::Kind::kPermutation: return "B has the elements of A in another order";
    case Difference::Kind::kPositions:
      return Cat(size, ", in only ", Grouped(difference.differing), " of ",
                 Count(difference.count, "element"), ", from ", IndexText(difference.first), " to ",
                 IndexText(difference.last), " in B");
    default: return size;
  }
}

Json DifferenceJson(const std::optional<PlacedDifference>& placed) {
  constexpr std::array kKinds = {"other", "factor", "offset", "shift", "permutation", "positions"};
  if (!placed) return {};
  const Difference& difference = placed->difference;
  Json json = PlacesJson(placed->places);
  json.Add("kind", kKinds.at(static_cast<size_t>(difference.kind))).Add("error", difference.error);
  if (difference.amount != 0) json.Add("amount", difference.amount);
  if (difference.kind == Difference::Kind::kShift) json.Add("dimension", difference.dimension);
  if (difference.kind == Difference::Kind::kPositions)
    json.Add("count", difference.differing)
        .Add("first", difference.first)
        .Add("last", difference.last);
  return json;
}

std::string ArgumentText(const ArgumentRemark& remark) {
  const auto& [a, b] = remark.names;
  switch (remark.kind) {
    case ArgumentKind::kDiffers:
      return Cat("A's ", a, " and B's ", b, " are ", ErrorText(remark.error), " apart");
    case ArgumentKind::kReshaped:
      return Cat("B's ", b, " is A's ", a, " reshaped, where its sizes suggest a transposition");
    case ArgumentKind::kShuffled:
      return Cat("B's ", b, " has the numbers of A's ", a, " in another order");
    default:
      return a.empty() ? Cat("A has nothing like B's ", b) : Cat("B has nothing like A's ", a);
  }
}

// Arguments that differ come before all else. The other remarks matter only if the results differ.
void AddArguments(const Divergence& answer, const Report& report, Description& description) {
  constexpr std::array kKinds = {"differs", "reshaped", "shuffled", "unpaired"};
  constexpr size_t kMostRemarks = 6;
  Json::Array rows;
  std::vector<std::string> texts;
  for (const ArgumentRemark& remark : answer.arguments) {
    rows.push_back(
        Json()
            .Add("kind", kKinds.at(static_cast<size_t>(remark.kind)))
            .Add("a", NullIfEmpty(remark.names[0]))
            .Add("b", NullIfEmpty(remark.names[1]))
            .Add("error", remark.kind == ArgumentKind::kDiffers ? Json(remark.error) : Json()));
    if (remark.kind == ArgumentKind::kDiffers || answer.verdict == Agreement::kDiffers)
      texts.push_back(ArgumentText(remark));
  }
  description.Add("arguments", std::move(rows));
  if (texts.empty()) return;
  const bool differ = answer.arguments[0].kind == ArgumentKind::kDiffers;
  description.Say(differ ? "The arguments themselves differ." : "The arguments may differ.",
                  Tone::kCaution);
  const size_t shown = report.RowsToShow(texts.size(), kMostRemarks);
  for (const std::string& text : std::span(texts).first(shown)) description.Say(Cat("  ", text));
  if (shown < texts.size()) description.Show(Cat("  ", MoreText(texts.size() - shown)));
  description.Show("");
}

std::string VerdictHeading(const Divergence& answer) {
  const std::string error = ErrorText(answer.error.value_or(0));
  if (answer.is_against_saved) {
    if (answer.verdict == Agreement::kDiffers)
      return Cat("A does not compute ", answer.first[1]->name, ".");
    return Cat("A computes ",
               Count(std::ranges::count(answer.saved, true, &SavedArrayRow::is_computed), "array"),
               " of B",
               answer.verdict == Agreement::kSame ? " exactly." : Cat(", to within ", error, "."));
  }
  if (answer.overflows)
    return "The two agree in f64, but in their own types only one gives a NaN or an infinity. "
           "`xlatool run --trace nan` finds its line.";
  if (answer.verdict == Agreement::kSame) return "The results are equal in every element.";
  if (answer.verdict == Agreement::kRounding) {
    const double wide = std::ranges::max(answer.results, {}, &NamedPair::error).error;
    return Cat("The results are ", error, " apart, and ", ErrorText(wide), " in f64.");
  }
  if (!answer.error) return "No result of A resembles one of B.";
  if (std::isinf(*answer.error))
    return "The results differ: even in f64, only one has a NaN or an infinity.";
  return Cat("The results differ: they are ", error, " apart even in f64.");
}

void ShowPlace(std::string_view lead, const ValuePlace& place, const Report& report,
               Description& description) {
  const auto show = [&](std::string_view name, std::string_view value) {
    ShowFact(name, value, description);
  };
  description.Show("").Say(Cat(lead, " ", place.source.empty() ? "" : "at ", ShortPlaceText(place),
                               place.function.empty() ? "" : ", in ", place.function,
                               place.is_backward ? " (backward pass)" : "", "."),
                           Tone::kHeading);
  if (!place.name.empty()) return;
  show("instruction", Cat(place.instruction, " = ", place.shape, " ", place.opcode));
  show("scope", place.scope);
  show("iteration", IterationsText(place.iterations, place.layers));
  if (place.repeats > 1)
    show("repeat", Cat(place.repeat, " of ", place.repeats, ", counted from 0"));
  show("device", place.device ? Cat(*place.device) : "");
  show("last input", place.argument);
  if (place.stack.size() > 1) ShowStack(place.stack, report, description);
}

void ShowPair(std::string_view heading, const PlacePair& places, Description& description) {
  description.Show("").Say(std::string(heading));
  for (const size_t side : kSides) {
    if (places[side])
      description.Show(Cat("  ", kSideLetters[side], "  ", ValueText(*places[side])));
  }
}

void ShowParting(const Divergence& answer, const Report& report, Description& description) {
  if (answer.agreed[0]) ShowPair("The last value that both compute:", answer.agreed, description);
  for (const size_t side : kSides) {
    const std::optional<ValuePlace>& first = answer.first[side];
    if (answer.is_against_saved) {
      const std::string_view lead =
          answer.has_resemblance ? "A's nearest value is"
                                 : "Nothing in A resembles it. The next value of its size is";
      if (side == 0 && first) ShowPlace(lead, *first, report, description);
    } else if (first) {
      ShowPlace(Cat(kSideLetters[side], " parts"), *first, report, description);
    } else if (answer.first[1 - side]) {
      description.Show("").Say(Cat(kSideLetters[1 - side], " also computes each value that ",
                                   kSideLetters[side], "'s results come from."));
    }
    if (!answer.rivals[side].empty())
      ShowFact("or else", Join(answer.rivals[side], ", ", ShortPlaceText), description);
  }
  if (const std::optional<PlacedDifference>& found = answer.difference) {
    const auto is_first = [&](size_t side) {
      return found->places[side]->instruction == answer.first[side]->instruction;
    };
    const std::string text = DifferenceText(found->difference);
    if (std::ranges::all_of(kSides, is_first)) {
      description.Show("").Say(Cat("There, ", text, "."));
    } else {
      ShowPair(Cat("At the next values that correspond, ", text, ":"), found->places, description);
    }
  }
  if (const std::optional<PlacedDifference>& operand = answer.operand)
    ShowPair(Cat("Already in an operand, ", DifferenceText(operand->difference), ":"),
             operand->places, description);
}

Table ResultsTable(const Divergence& answer) {
  constexpr std::array kRelations = {"", "moved", "part", "set"};
  constexpr size_t kMostResults = 5;
  Table table{.most_rows = kMostResults};
  for (const NamedPair& pair : answer.results) {
    table.rows.emplace_back()
        .Add({"a", "A"}, pair.names[0])
        .Add({"b", "B"}, pair.names[1])
        .Add({"paired", "PAIRED"}, kRelations.at(static_cast<size_t>(pair.relation)))
        .Add({"typed_error", "AS TYPED", Unit::kError}, pair.typed_error)
        .Add({"error", "IN F64", Unit::kError}, pair.error)
        .Add({"allowed", "ALLOWED", Unit::kError}, pair.allowed)
        .Add({"factor", "B OVER A", Unit::kNumber}, pair.factor)
        .Add({"differs"}, pair.differs);
  }
  return table;
}

// People see the arrays around the first that is missing.
void AddSavedArrays(const Divergence& answer, const Report& report, Description& description) {
  constexpr size_t kBefore = 2, kMostArrays = 6;
  Table all, near{.most_rows = kMostArrays};
  size_t first_shown = 0;
  for (const SavedArrayRow& row : answer.saved) {
    if (answer.first[1] && row.name == answer.first[1]->name && !report.style().full)
      first_shown = std::max(all.rows.size(), kBefore) - kBefore;
    std::string outcome;
    if (row.is_computed) outcome = *row.is_computed ? "yes" : "no";
    all.rows.emplace_back()
        .AddName({"name", "ARRAY"}, row.name)
        .Add({"computed", "IN A"}, row.is_computed, outcome)
        .Add({"error", "OFF BY", Unit::kError}, row.nearest ? Json(row.error) : Json())
        .Add({"allowed", "ALLOWED", Unit::kError}, row.nearest ? Json(row.allowed) : Json())
        .Add({"nearest", "NEAREST"}, PlaceJson(row.nearest),
             row.nearest ? ValueText(*row.nearest) : "");
  }
  near.rows.assign(all.rows.begin() + static_cast<int64_t>(first_shown), all.rows.end());
  description.Add("arrays", all.ToJson()).Show("").AddTable("", std::move(near), 0);
}

void ReportDivergence(const Divergence& answer, Report& report) {
  constexpr std::array kVerdicts = {"same", "rounding", "differs"};
  for (const Gap& gap : answer.gaps) report.Add(gap);
  Description description;
  description.Add("verdict", kVerdicts.at(static_cast<size_t>(answer.verdict)));
  for (const size_t side : kSides)
    description.Add(std::string(kSideKeys[side]), PlaceJson(answer.first[side]));
  description.Add("agreed", PlacesJson(answer.agreed))
      .Add("error", answer.error)
      .Add("difference", DifferenceJson(answer.difference))
      .Add("operand", DifferenceJson(answer.operand));
  AddArguments(answer, report, description);
  description.Say(VerdictHeading(answer), Tone::kHeading);
  ShowParting(answer, report, description);
  const auto is_plain = [](const NamedPair& pair) {
    return pair.relation == NamedPair::Relation::kInPlace;
  };
  if (answer.is_against_saved) {
    AddSavedArrays(answer, report, description);
  } else if (answer.results.size() > 1 || (answer.error && answer.results[0].factor) ||
             !std::ranges::all_of(answer.results, is_plain)) {
    description.Show("").AddTable("results", ResultsTable(answer), 0);
  } else {
    description.Add("results", ResultsTable(answer).ToJson());
  }
  report.Write(description.Notes(answer.notes).AddGaps(report.gaps()));

  const bool is_same = answer.verdict == Agreement::kSame;
  report.Conclude({.has_finding = answer.verdict == Agreement::kDiffers,
                   .all_clear = is_same ? "The two agree." : "The two differ only by rounding.",
                   .partly_clear = is_same ? "What was compared agrees."
                                           : "What was compared differs only by rounding."});
}

absl::Status RunDiverge(const Arguments& args, Report& report) {
  const std::vector<std::string>& inputs = args.All("INPUT");
  RETURN_IF_ERROR(In("diverge", HasOwnInputs(args).status()));
  ASSIGN_OR_RETURN(const ReplayOptions replay, ReplayOptionsFrom(args));
  std::vector<Program> sides;
  for (const std::string& path : {args.Get("A"), inputs[0]}) {
    const Contents contents = ListContents(path);
    ASSIGN_OR_RETURN(const std::vector<Program> programs, contents.Matching(args.Get("module")));
    RETURN_IF_ERROR(RequireOneProgram(path, programs));
    sides.push_back(programs[0]);
  }
  ASSIGN_OR_RETURN(const Divergence answer,
                   FindDivergence(sides[0], sides[1], {replay, FrameChoiceFrom(args)}));
  ReportDivergence(answer, report);
  return absl::OkStatus();
}

const Registration<Command> kDiverge({
    .name = "diverge",
    .question = Question::kNumbers,
    .summary = "Find the line where two programs that should agree first part",
    .examples = {"xlatool diverge old.pb new.pb", "xlatool diverge old.mlir new.mlir args.npz",
                 "xlatool diverge old.hlo new.hlo --random 1",
                 "xlatool diverge port.pb activations.safetensors"},
    .parameters = {Positional("A", "A snapshot, a module or a dump folder"),
                   Positionals("INPUT",
                               "B, which is another of those or a file of saved activations, and "
                               "then any files of arguments"),
                   RandomOption(), RoundingChipOption(), ChipFileOption(), MaxIterationsOption(),
                   MaxMemoryOption(), MaxSecondsOption(), ModuleOption(), FrameOption(),
                   LibraryOption()},
    .is_question = true,
    .details = "A snapshot brings its own arguments. A module takes those that are given, or else "
               "those of the other side. Both run in f64, and their values are paired by content, "
               "so names, layouts and structure may differ. The exit status is 1 if they differ by "
               "more than rounding.",
    .run = RunDiverge,
});

}  // namespace
}  // namespace xlatool
