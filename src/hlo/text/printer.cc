#include "hlo/text/printer.h"

#include <algorithm>
#include <tuple>

#include "core/parallel.h"
#include "core/recent.h"
#include "hlo/ir/async.h"
#include "hlo/ir/order.h"
#include "hlo/ir/stack_frames.h"
#include "hlo/text/frame_tables.h"
#include "hlo/text/header.h"
#include "hlo/text/metadata_text.h"
#include "hlo/text/spellings.h"
#include "hlo/text/syntax.h"
#include "literal/printer.h"
#include "literal/proto.h"
#include "message/fields.h"
#include "shape/text.h"

namespace xlatool {
namespace {

using Proto = xla::HloInstructionProto;

// Adds the fields of `message` that are set, except those in `printed`.
void AddUnprinted(const google::protobuf::Message& message,
                  std::initializer_list<std::string_view> printed, std::set<std::string>& names) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  for (const auto* field : fields) {
    if (std::count(printed.begin(), printed.end(), std::string(field->name())) == 0)
      names.emplace(field->name());
  }
  const auto& unknown = message.GetReflection()->GetUnknownFields(message);
  for (int i = 0; i < unknown.field_count(); ++i)
    names.insert(Cat("field ", unknown.field(i).number(), " of ",
                     std::string(message.GetDescriptor()->name())));
}

class Printer {
 public:
  Printer(const Module& module, const PrintOptions& options, Sink& out)
      : module_(module),
        options_(options),
        sink_(out),
        out_(out.buffer()),
        wrappers_(std::make_shared<AsyncWrappers>(module)),
        canonical_(options.style == HloStyle::kCanonical),
        verbose_(options.style == HloStyle::kDefault) {
    options_.metadata &= verbose_;
    options_.large_constants &= !canonical_;
  }

  absl::StatusOr<std::set<std::string>> Print() {
    ASSIGN_OR_RETURN(const std::vector<int32_t> computations, Prepare());
    Indent(options_.indent);
    Append(out_, "HloModule ", module_.name);
    RETURN_IF_ERROR(AppendHeaderAttributes(out_, module_, options_.indent));
    if (frames_ && !frames_->tables().stack_frames().empty())
      AppendFrameTables(out_, frames_->tables());
    out_ += "\n\n";
    PrintComputations(computations);
    RETURN_IF_ERROR(sink_.status());
    AddUnprinted(
        *module_.header,
        {"name", "id", "pjrt_id", "entry_computation_name", "entry_computation_id",
         "host_program_shape", "input_output_alias", "buffer_donor", "frontend_attributes",
         "stack_frame_index", "original_value_recovery_table", "debug_attributes", "payloads"},
        unprinted_);
    if (frames_ && frames_->has_broken_ids())
      unprinted_.insert("stack_frame_ids that no table has");
    return std::move(unprinted_);
  }

  void PrintOne(Place place) {
    PrintInstruction({place.computation, module_.computations[place.computation], 0, {}},
                     place.instruction, loaded_);
  }

 private:
  static constexpr size_t kPieces = 16, kBatch = 8192;  // kBatch counts instructions.
  static constexpr int64_t kSmallConstant = 10;         // In elements.

  // A computation that is being printed.
  struct Scope {
    int32_t position;
    const Computation& computation;
    int indent;
    std::vector<int32_t> numbers;  // For canonical names.
  };

  // The attributes that were parsed last, which the next instruction can reuse if it has the same.
  struct ParsedAttributes {
    Attributes attributes;
    Proto proto;
  };

  // The shape is that of a comparison's operand, and otherwise the instruction's own.
  using AttributeKey = std::tuple<Attributes, const Opcode*, const SharedShape*>;

  // A printer for another thread. It keeps its buffers and caches from one batch to the next.
  struct Worker {
    explicit Worker(const Printer& parent) : printer(new Printer(parent, text)) {}

    StringSink text;
    std::unique_ptr<Printer> printer;
  };

  // For printing a part of the parent's module on another thread.
  Printer(const Printer& parent, Sink& out)
      : module_(parent.module_),
        options_(parent.options_),
        sink_(out),
        out_(out.buffer()),
        wrappers_(parent.wrappers_),
        canonical_(parent.canonical_),
        verbose_(parent.verbose_),
        is_worker_(true),
        frames_(parent.frames_) {}

  // Computes the entry's order and, in parallel for a large module, the used frames and the order
  // of the computations, which it returns.
  absl::StatusOr<std::vector<int32_t>> Prepare() {
    std::vector<int32_t> order;
    // The work has two halves. A small module does both in one call, with a `count` of 2.
    const auto prepare = [&](size_t half, size_t count) {
      if (half == 0) entry_order_ = ExecutionOrder(module_.entry_computation());
      if (half + count < 2) return absl::OkStatus();
      if (options_.metadata) frames_ = std::make_shared<UsedFrames>(module_);
      order = PostOrder(module_);
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(ParallelForRanges(
        2, std::cmp_greater(module_.instruction_count(), kBatch) ? 1 : 2, prepare));
    std::erase_if(order, [&](int32_t position) { return wrappers_->IsHidden(position); });
    return order;
  }

  // Small computations are printed in batches.
  void PrintComputations(std::span<const int32_t> rest) {
    const auto print = [](Printer& printer, int32_t position) {
      printer.PrintComputation(position, printer.options_.indent, false);
      printer.out_ += "\n\n";
    };
    while (!rest.empty() && sink_.status().ok()) {
      size_t count = 0, instructions = 0;
      uint64_t literal_bytes = 0;
      for (; count < rest.size(); ++count) {
        const std::vector<Instruction>& own = module_.computations[rest[count]].instructions;
        if (rest[count] == module_.entry || instructions + own.size() > kBatch) break;
        instructions += own.size();
        for (const Instruction& instruction : own) literal_bytes += instruction.literal.size();
      }
      const std::span<const int32_t> batch = rest.first(std::max<size_t>(count, 1));
      PrintEach(batch, count > 1 && ShouldUseThreads(instructions, literal_bytes), print);
      rest = rest.subspan(batch.size());
    }
  }

  void Indent(int levels) { out_.append(2 * static_cast<size_t>(levels), ' '); }

  void PrintName(std::string_view name) { out_.append(verbose_ ? 1 : 0, '%').append(name); }

  void PrintName(const Scope& scope, int32_t position) {
    if (canonical_) return Append(out_, "tmp_", scope.numbers[position]);
    PrintName(scope.computation.instructions[position].name);
  }

  void PrintSignature(const Computation& computation) {
    AppendJoined(out_ += '(', computation.parameters, ", ", [&](int32_t position) {
      const Instruction& parameter = computation.instructions[position];
      AppendShape(out_.append(parameter.name) += ": ", parameter.shape->shape, Layouts::kOmit);
    });
    AppendShape(out_ += ") -> ", computation.result_shape(), Layouts::kOmit);
    out_ += ' ';
  }

  void PrintComputation(int32_t position, int indent, bool nested) {
    const Computation& computation = module_.computations[position];
    if (indent > kMaxNesting)
      return sink_.Fail(PastLimit("calls are nested more than ", kMaxNesting,
                                  " levels deep, too deep to print in place"));
    Indent(indent);
    if (!nested) {
      if (position == module_.entry) out_ += "ENTRY ";
      PrintName(computation.name);
      out_ += ' ';
    }
    if (verbose_) PrintSignature(computation);
    out_ += "{\n";
    const std::vector<int32_t> order = OrderOf(position, nested);
    Scope scope{position, computation, indent + 1,
                std::vector<int32_t>(canonical_ ? order.size() : 0)};
    for (size_t i = 0; i < scope.numbers.size(); ++i)
      scope.numbers[order[i]] = static_cast<int32_t>(i);
    // Printing a callee in place must not disturb the caller's attributes.
    std::optional<ParsedAttributes> own;
    ParsedAttributes& loaded = nested ? own.emplace() : loaded_;
    for (std::span<const int32_t> rest = order; !rest.empty() && sink_.status().ok();) {
      const std::span<const int32_t> batch = rest.first(std::min(rest.size(), kBatch));
      rest = rest.subspan(batch.size());
      uint64_t literal_bytes = 0;
      for (const int32_t next : batch)
        literal_bytes += computation.instructions[next].literal.size();
      PrintEach(batch, ShouldUseThreads(batch.size(), literal_bytes),
                [&](Printer& printer, int32_t next) {
                  printer.PrintInstruction(scope, next,
                                           &printer == this ? loaded : printer.loaded_);
                });
    }
    Indent(indent);
    out_ += '}';
    if (!computation.execution_thread.empty())
      AppendQuoted(out_ += ", execution_thread=", computation.execution_thread);
  }

  std::vector<int32_t> OrderOf(int32_t position, bool nested) {
    const Computation& computation = module_.computations[position];
    if (nested) return PostOrder(computation);
    return position == module_.entry ? std::move(entry_order_) : ExecutionOrder(computation);
  }

  // Workers buffer their text, but large constants and callees printed in place must stream.
  bool ShouldUseThreads(size_t instructions, uint64_t literal_bytes) const {
    return !is_worker_ && !canonical_ && instructions > kBatch / kPieces && literal_bytes < kMiB;
  }

  void PrintEach(std::span<const int32_t> positions, bool on_threads,
                 absl::FunctionRef<void(Printer&, int32_t)> print) {
    if (!on_threads) {
      for (size_t i = 0; i < positions.size() && sink_.status().ok(); ++i)
        print(*this, positions[i]);
      return;
    }
    while (workers_.size() < kPieces) workers_.push_back(std::make_unique<Worker>(*this));
    const size_t piece = (positions.size() + kPieces - 1) / kPieces;
    sink_.Fail(ParallelForRanges(positions.size(), piece, [&](size_t first, size_t count) {
      Worker& worker = *workers_[first / piece];
      worker.printer->PrintEach(positions.subspan(first, count), false, print);
      return worker.text.status();
    }));
    for (const std::unique_ptr<Worker>& worker : workers_) {
      worker->text.MoveTo(sink_);
      unprinted_.merge(worker->printer->unprinted_);
    }
  }

  void PrintInstruction(const Scope& scope, int32_t position, ParsedAttributes& loaded) {
    const Instruction& instruction = scope.computation.instructions[position];
    const Site site{module_, scope.computation, instruction};
    const Computation* wrapper = wrappers_->Of(scope.position, position);
    Indent(scope.indent);
    if (position == scope.computation.root) out_ += "ROOT ";
    PrintName(scope, position);
    out_.append(" = ").append(instruction.shape->text) += ' ';
    out_.append(wrapper ? AsyncShortOpcode(instruction, *wrapper) : instruction.opcode->name) +=
        '(';
    PrintOperands(scope, instruction);
    out_ += ')';
    if (const std::optional<AttributeKey> key = AttributeKeyOf(site)) {
      PrintCachedAttributes(scope, site, *key, loaded);
    } else {
      PrintAttributes(scope, site, Load(instruction, loaded), wrapper, nullptr);
    }
    PrintMetadata(instruction);
    if (const std::string_view config = instruction.attributes.backend_config();
        !canonical_ && !config.empty())
      AppendJsonOrQuoted(out_ += ", backend_config=", config);
    out_ += '\n';
    sink_.Spill();
  }

  // Returns nullopt if the text of the attributes depends on more than the key holds.
  static std::optional<AttributeKey> AttributeKeyOf(const Site& site) {
    const Instruction& instruction = site.instruction;
    const Op op = instruction.op();
    if (instruction.attributes.empty() || !instruction.callees.empty() ||
        !instruction.control_predecessors.empty() || !instruction.unknown_attributes.empty() ||
        op == Op::kCustomCall || IsAsyncStep(op) || instruction.opcode->Is(Opcode::kCollective))
      return std::nullopt;
    return AttributeKey(instruction.attributes, instruction.opcode,
                        op == Op::kCompare ? site.operand(0).shape : instruction.shape);
  }

  void PrintCachedAttributes(const Scope& scope, const Site& site, const AttributeKey& key,
                             ParsedAttributes& loaded) {
    if (const std::string* known = recent_attributes_.Find(key)) return Append(out_, *known);
    const size_t start = out_.size();
    PrintAttributes(scope, site, Load(site.instruction, loaded), nullptr, nullptr);
    recent_attributes_.Keep(key, out_.substr(start));
  }

  const Proto& Load(const Instruction& instruction, ParsedAttributes& loaded) {
    if (instruction.attributes.empty()) return Proto::default_instance();
    if (std::exchange(loaded.attributes, instruction.attributes) != instruction.attributes)
      sink_.Fail(LoadAttributes(instruction, loaded.proto));
    return loaded.proto;
  }

  void PrintOperands(const Scope& scope, const Instruction& instruction) {
    if (instruction.op() == Op::kParameter) return Append(out_, instruction.parameter_number);
    if (instruction.op() == Op::kConstant) {
      const Shape& shape = instruction.shape->shape;
      const bool shown = options_.large_constants || (shape.is_array() && !shape.is_unbounded() &&
                                                      Product(shape.dims) <= kSmallConstant);
      if (!shown || instruction.literal.empty()) return Append(out_, "{...}");
      return PrintValue(instruction, {.shapes = false, .one_line = true});
    }
    for (size_t i = 0; i < instruction.operands.size(); ++i) {
      AppendListSeparator(out_, verbose_ ? i : std::min<size_t>(i, 1));
      if (canonical_)
        out_.append(scope.computation.instructions[instruction.operands[i]].shape->text) += ' ';
      PrintName(scope, instruction.operands[i]);
    }
  }

  void PrintValue(const Instruction& instruction, const LiteralStyle& style) {
    const absl::StatusOr<Literal> value = ReadLiteralProto(instruction.literal);
    if (value.ok() && !style.shapes &&
        (value->shape.type != instruction.shape->shape.type ||
         value->shape.dims != instruction.shape->shape.dims)) {
      return sink_.Fail(Error("the constant ", Quote(instruction.name), " is ",
                              instruction.shape->text, ", but its value is ",
                              ShapeText(value->shape)));
    }
    sink_.Fail(value.ok() ? PrintLiteral(*value, style, sink_) : value.status());
  }

  // `wrapper` is set for an async instruction in its short form, and `starter` for the one inside.
  void PrintAttributes(const Scope& scope, const Site& site, const Proto& proto,
                       const Computation* wrapper, const Proto* starter) {
    const Instruction& instruction = site.instruction;
    for (const AttributeSyntax* attribute : OwnAttributes(instruction.op())) {
      if (wrapper && attribute->id == Attr::kOutputToOperandAliasing)
        PrintWrapped(scope, *wrapper, proto);
      if (attribute->id == Attr::kLiteral) {
        PrintCallLiteral(instruction);
      } else if (attribute->spelling == Spelling::kCallee ||
                 attribute->spelling == Spelling::kCallees) {
        if (!wrapper || canonical_) PrintCallees(*attribute, site, scope.indent);
      } else {
        AppendAttribute(out_, *attribute, site, proto, options_.metadata);
      }
    }
    out_ += instruction.unknown_attributes;
    if (instruction.attributes.empty() && instruction.control_predecessors.empty()) return;
    for (const AttributeSyntax* attribute : CommonAttributes()) {
      if (starter && PrintsForBoth(*starter, attribute->id)) continue;
      if (attribute->id == Attr::kControlPredecessors) {
        PrintControlPredecessors(scope, instruction);
      } else {
        AppendAttribute(out_, *attribute, site, proto, options_.metadata);
      }
    }
    for (std::string& name : UnprintedFields(instruction)) unprinted_.insert(std::move(name));
  }

  // Whether the async-start's attribute is printed in place of the wrapped instruction's.
  static bool PrintsForBoth(const Proto& starter, Attr attribute) {
    if (attribute == Attr::kFrontendAttributes) return !starter.frontend_attributes().map().empty();
    return attribute == Attr::kOrigin || attribute == Attr::kControlPredecessors;
  }

  void PrintWrapped(const Scope& scope, const Computation& wrapper, const Proto& starter) {
    const Site site{module_, wrapper, wrapper.instructions[wrapper.root]};
    ParsedAttributes loaded;
    PrintAttributes(scope, site, Load(site.instruction, loaded), nullptr, &starter);
  }

  void PrintCallLiteral(const Instruction& instruction) {
    if (instruction.literal.empty()) return;
    out_ += ", literal=";
    PrintValue(instruction, {.layouts = true, .one_line = true});
  }

  void PrintControlPredecessors(const Scope& scope, const Instruction& instruction) {
    if (!verbose_ || instruction.control_predecessors.empty()) return;
    AppendJoined(out_ += ", control-predecessors={", instruction.control_predecessors, ", ",
                 [&](int32_t other) { PrintName(scope, other); });
    out_ += '}';
  }

  void PrintCallees(const AttributeSyntax& attribute, const Site& site, int indent) {
    const Instruction& instruction = site.instruction;
    const bool list = attribute.spelling == Spelling::kCallees;
    if (instruction.op() == Op::kConditional) {
      const bool on_pred = site.operand_shape(0).type->category == Category::kPred &&
                           instruction.callees.size() == 2;
      if (list == on_pred) return;
    }
    if (instruction.callees.empty()) return;
    // In the canonical style, XLA prints the callees of these two opcodes as `calls`.
    const bool generic =
        canonical_ && (instruction.op() == Op::kReduceScatter || instruction.op() == Op::kScan);
    Append(out_, ", ", generic ? "calls" : attribute.name, list ? "={" : "=",
           canonical_ ? "\n" : "");
    const std::span<const int32_t> all(instruction.callees.data(), instruction.callees.size());
    AppendJoined(out_, list ? all : all.subspan(attribute.callee, 1), canonical_ ? ",\n" : ", ",
                 [&](int32_t callee) {
                   if (canonical_) return PrintComputation(callee, indent, true);
                   PrintName(module_.computations[callee].name);
                 });
    if (list) out_ += canonical_ ? "\n}" : "}";
  }

  void PrintMetadata(const Instruction& instruction) {
    if (!frames_ || instruction.metadata.empty()) return;
    Metadata metadata = DecodeMetadata(instruction.metadata);
    metadata.stack_frame_id = frames_->NewId(metadata.stack_frame_id);
    ResolvePayload(module_, metadata);
    if (metadata.is_printed()) AppendMetadata(out_ += ", metadata=", metadata);
    ForEachField(metadata.other_fields, [&](const WireField& field) {
      const auto* known =
          xla::OpMetadata::descriptor()->FindFieldByNumber(static_cast<int>(field.number));
      if (field.value != 0)
        unprinted_.insert(
            Cat(known ? std::string(known->name()) : Cat("field ", field.number), " of metadata"));
    });
  }

  const Module& module_;
  PrintOptions options_;
  Sink& sink_;
  std::string& out_;
  std::shared_ptr<const AsyncWrappers> wrappers_;
  bool canonical_, verbose_, is_worker_ = false;
  std::shared_ptr<const UsedFrames> frames_;
  std::vector<int32_t> entry_order_;
  std::vector<std::unique_ptr<Worker>> workers_;
  Recent<AttributeKey, std::string> recent_attributes_;
  ParsedAttributes loaded_;
  std::set<std::string> unprinted_;
};

}  // namespace

absl::StatusOr<std::set<std::string>> PrintModule(const Module& module, const PrintOptions& options,
                                                  Sink& out) {
  return Printer(module, options, out).Print();
}

std::string InstructionLine(const Module& module, Place place) {
  StringSink out;
  Printer(module, {.style = HloStyle::kShort, .large_constants = false}, out).PrintOne(place);
  return std::string(Trim(out.Take()));
}

}  // namespace xlatool
