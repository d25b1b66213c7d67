// `xlatool snapshot pack`.
#include <algorithm>

#include "cli/files.h"
#include "core/log.h"
#include "core/number_text.h"
#include "document/messages.h"
#include "document/open.h"
#include "document/to_message.h"
#include "io/file.h"
#include "literal/cast.h"
#include "literal/proto.h"
#include "literal/reorder.h"
#include "literal/stats.h"
#include "manifest.h"
#include "message/wire_writer.h"
#include "shape/text.h"
#include "skeleton.h"

namespace xlatool {
namespace {

// Checks that `array` can stand where `wanted` is, and gives it that shape's layout and bounds.
absl::StatusOr<Literal> Fit(Literal array, const Shape& wanted, const std::string& path,
                            const std::string& role) {
  if (wanted.type->numpy_name.empty() && array.type().bits == 8 &&
      array.type().category == wanted.type->category) {
    // NumPy has no s1 or u1, so they are stored wider.
    ASSIGN_OR_RETURN(const Stats stats, ComputeStats(array));
    const int lowest = wanted.type->category == Category::kSigned ? -1 : 0;
    if (stats.finite && (stats.finite->min < lowest || stats.finite->max > lowest + 1))
      return Error(path, ": has values that ", wanted.type->name, " cannot hold");
    array = Cast(array, *wanted.type);
  }
  bool same_sizes = array.sizes.size() == wanted.dims.size();
  for (int i = 0; same_sizes && i < wanted.rank(); ++i) {
    same_sizes =
        wanted.dynamic[i] ? array.sizes[i] <= wanted.dims[i] : array.sizes[i] == wanted.dims[i];
  }
  if (same_sizes && array.shape.type == wanted.type) return Embed(array, wanted);
  return Error(
      path, ": is ", ShapeText(array.shape), ", but ", role, " is ", ShapeText(wanted),
      same_sizes ? Cat("\nconvert it with `xlatool convert --cast ", wanted.type->name, "`") : "");
}

// The type of the place that an array fills also names what numpy.save left unnamed.
absl::StatusOr<Literal> LoadArray(const std::string& path, const Shape& wanted, ReadOptions options,
                                  const std::string& role) {
  options.dtype = wanted.type;
  ASSIGN_OR_RETURN(const Document document, OpenDocument(path, options));
  ASSIGN_OR_RETURN(Literal array, OnlyArray(document));
  return Fit(std::move(array), wanted, path, role);
}

// Builds a value from load(name, shape) for each of its arrays.
absl::StatusOr<Literal> LoadValue(
    const std::string& name, const Shape& shape,
    absl::FunctionRef<absl::StatusOr<Literal>(const std::string&, const Shape&)> load) {
  std::vector<std::string> names;
  ForEachLeaf(shape, [&](const Shape& leaf, const Index& path) {
    if (leaf.is_array()) names.push_back(ElementName(name, path));
  });
  size_t next = 0;
  return BuildLiteral(shape, [&](const Shape& leaf) { return load(names[next++], leaf); });
}

struct Program {
  Bytes proto;
  std::vector<Shape> parameters;
};

absl::StatusOr<Program> LoadProgram(const std::string& path, const ReadOptions& options) {
  ASSIGN_OR_RETURN(Document document, OpenDocument(path, options));
  ASSIGN_OR_RETURN(const Module* module, OnlyModule(document));
  Program program;
  const Computation& entry = module->entry_computation();
  for (const int32_t parameter : entry.parameters)
    program.parameters.push_back(entry.instructions[parameter].shape->shape);
  ASSIGN_OR_RETURN(const Document alone, Select(document, "module"));
  ASSIGN_OR_RETURN(const Message message, ToMessage(alone, {.allow_loss = options.allow_loss}));
  program.proto = message.bytes;
  return program;
}

// A new HloSnapshot. `files` fill the parameters' arrays in order; without any, the folder does.
absl::StatusOr<Document> PackNew(const std::string& module_path,
                                 const std::vector<std::string>& files, const std::string& folder,
                                 const ReadOptions& options) {
  ASSIGN_OR_RETURN(const Program program, LoadProgram(module_path, options));
  std::vector<std::string> sources;
  for (const std::string& file : files) {
    // An .npy is opened only once its type is known.
    if (file.ends_with(".npy")) {
      sources.push_back(file);
      continue;
    }
    ASSIGN_OR_RETURN(const Document document, OpenDocument(file, options));
    ASSIGN_OR_RETURN(const std::vector<Part> arrays, Arrays(document));
    for (const Part& array : arrays)
      sources.push_back(arrays.size() == 1 ? file : Cat(SplitPart(file).file, ":", array.name));
  }
  size_t used = 0;
  const auto load = [&](const std::string& name, const Shape& shape) -> absl::StatusOr<Literal> {
    if (folder.empty() && used == sources.size())
      return Error(module_path, ": no array is left for ", name, ", which is ", ShapeText(shape));
    return LoadArray(folder.empty() ? sources[used++] : JoinPath(folder, name + ".npy"), shape,
                     options, "the module's " + name);
  };
  ASSIGN_OR_RETURN(const MessageType* type, FindType("xla.HloSnapshot"));
  WireWriter out(module_path);
  out.Begin(type->Number("hlo"));
  out.Embed(BuiltinType("xla.HloProto").Number("hlo_module"), program.proto);
  out.End();
  for (size_t i = 0; i < program.parameters.size(); ++i) {
    ASSIGN_OR_RETURN(const Literal argument,
                     LoadValue(ArgumentName(0, 1, i), program.parameters[i], load));
    ASSIGN_OR_RETURN(const Bytes proto, EncodeLiteralProto(argument));
    out.Embed(type->Number("arguments"), proto);
  }
  if (used < sources.size())
    return Error(sources[used], ": is one too many; the module takes ",
                 Count(static_cast<int64_t>(used), "array"));
  ASSIGN_OR_RETURN(const Bytes bytes, out.Finish());
  return DocumentOf(Message{type, bytes});
}

// Puts an unpacked folder together again.
class Repacker {
 public:
  Repacker(std::string folder, const Manifest& manifest, const ReadOptions& options)
      : folder_(std::move(folder)), manifest_(manifest), options_(options) {
    for (const Manifest::Array& array : manifest.arrays) arrays_[array.name] = &array;
  }

  absl::StatusOr<Document> Pack() {
    Message skeleton;
    ASSIGN_OR_RETURN(skeleton.type, FindType(manifest_.message));
    ASSIGN_OR_RETURN(skeleton.bytes, OpenFile(JoinPath(folder_, kSkeletonFile)));
    RETURN_IF_ERROR(LoadModule());
    RETURN_IF_ERROR(ForEachLiteralProto(
        skeleton, [&](const std::string& name, const Bytes& proto) -> absl::Status {
          ASSIGN_OR_RETURN(const Shape shape, DeclaredShape(proto));
          return name == "result" ? LoadResult(shape) : LoadArgument(name, shape);
        }));
    if (new_program_ && arguments_ != new_program_->parameters.size()) {
      return Error(folder_, ": the snapshot has ",
                   Count(static_cast<int64_t>(arguments_), "argument"),
                   ", but the edited module takes ", new_program_->parameters.size());
    }
    ASSIGN_OR_RETURN(const Bytes bytes, FillSkeleton(skeleton, filling_));
    return DocumentOf(Message{skeleton.type, bytes});
  }

 private:
  absl::Status LoadModule() {
    const std::string binary = JoinPath(folder_, kModuleFile),
                      text = JoinPath(folder_, kModuleTextFile);
    const auto edited = [](const std::string& path, const std::string& hash) {
      return Exists(path) && HashOfFile(path).value_or("") != hash;
    };
    const bool binary_edited = edited(binary, manifest_.module_hash),
               text_edited = edited(text, manifest_.module_text_hash);
    if (binary_edited && text_edited)
      return Error(folder_, ": both ", kModuleFile, " and ", kModuleTextFile,
                   " were changed\ndelete the one not to use");
    const bool from_text = text_edited || (!Exists(binary) && Exists(text));
    if (!from_text && !binary_edited) {
      if (manifest_.module_hash.empty()) return absl::OkStatus();
      ASSIGN_OR_RETURN(filling_.module, OpenFile(binary));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(new_program_, LoadProgram(from_text ? text : binary, options_));
    if (from_text) Note("took the module from ", text);
    if (binary_edited || text_edited) edited_.emplace_back("the module");
    filling_.module = new_program_->proto;
    filling_.keep_buffer_assignment = false;
    return absl::OkStatus();
  }

  absl::StatusOr<Literal> Load(const std::string& name, const Shape& shape) {
    const Manifest::Array* entry = arrays_.contains(name) ? arrays_[name] : nullptr;
    const std::string path = JoinPath(folder_, entry ? entry->file : name + ".npy");
    ASSIGN_OR_RETURN(Literal array, LoadArray(path, shape, options_, "the module's " + name));
    ASSIGN_OR_RETURN(const std::string hash, HashOf(array));
    if (entry && hash == entry->hash) {
      filling_.untouched.insert(name);
    } else {
      edited_.push_back(name);
    }
    return array;
  }

  absl::Status LoadWhole(const std::string& name, const Shape& shape) {
    ASSIGN_OR_RETURN(filling_.values[name],
                     LoadValue(name, shape, [&](const std::string& leaf, const Shape& wanted) {
                       return Load(leaf, wanted);
                     }));
    return absl::OkStatus();
  }

  // Under the recorded module the recorded shape holds: it is the parameter's, or a shard of it.
  absl::Status LoadArgument(const std::string& name, const Shape& recorded) {
    const size_t number = ParseInteger<size_t>(name.substr(name.rfind('.') + 1)).value_or(0);
    arguments_ = number + 1;
    const bool follows_module =
        new_program_ && number < new_program_->parameters.size() && !name.starts_with("partition.");
    return LoadWhole(name, follows_module ? new_program_->parameters[number] : recorded);
  }

  absl::Status LoadResult(const Shape& shape) {
    const bool deleted = std::any_of(
        manifest_.arrays.begin(), manifest_.arrays.end(), [&](const Manifest::Array& array) {
          return array.name.starts_with("result") && !Exists(JoinPath(folder_, array.file));
        });
    const std::vector<std::string> inputs = edited_;
    if (!deleted) RETURN_IF_ERROR(LoadWhole("result", shape));
    // A result that was edited too is the one that the user wants recorded.
    if (deleted || (!inputs.empty() && edited_.size() == inputs.size())) {
      filling_.values.erase("result");
      Note("dropped the result: ", deleted
                                       ? "a file of it is missing"
                                       : Cat("it is stale, as ", Join(inputs, ", "), " changed"));
    }
    return absl::OkStatus();
  }

  std::string folder_;
  const Manifest& manifest_;
  const ReadOptions& options_;
  std::map<std::string, const Manifest::Array*> arrays_;
  std::optional<Program> new_program_;
  Filling filling_;
  std::vector<std::string> edited_;
  size_t arguments_ = 0;
};

absl::Status RunPack(const Arguments& args, Report& report) {
  const std::vector<std::string>& inputs = args.All("INPUT");
  const std::string& first = inputs[0];
  ASSIGN_OR_RETURN(const ReadOptions options, ReadOptionsFrom(args));
  ASSIGN_OR_RETURN(const Format* format, OutputFormat(args, "pb"));
  Document snapshot;
  if (!IsDirectory(first)) {
    ASSIGN_OR_RETURN(snapshot, PackNew(first, {inputs.begin() + 1, inputs.end()}, "", options));
  } else if (inputs.size() > 1) {
    return Error("snapshot pack: takes one folder, or a module and its arrays");
  } else if (!Exists(JoinPath(first, kManifestFile))) {
    const std::string text = JoinPath(first, kModuleTextFile),
                      binary = JoinPath(first, kModuleFile);
    ASSIGN_OR_RETURN(snapshot,
                     PackNew(Exists(text) && !Exists(binary) ? text : binary, {}, first, options));
  } else {
    ASSIGN_OR_RETURN(const Manifest manifest, ReadManifest(JoinPath(first, kManifestFile)));
    ASSIGN_OR_RETURN(snapshot, Repacker(first, manifest, options).Pack());
    // XLA names both forms .pb.
    if (manifest.format == "framed" && format->name == "pb" && !args.Has("to")) {
      ASSIGN_OR_RETURN(format, Registry<Format>::Get("framed", "format"));
    }
  }
  snapshot.path = first;
  return WriteDocument(snapshot, *format, {.allow_loss = options.allow_loss}, args.Get("output"),
                       report);
}

const Registration<Command> kPack({
    .name = "snapshot pack",
    .summary = "Make a snapshot from an unpacked folder, or from a module and arrays",
    .examples = {"xlatool snapshot pack parts -o edited.pb",
                 "xlatool snapshot pack module.hlo x.npy weights.npz -o new.pb"},
    .parameters = {Positionals("INPUT",
                               "A folder, or a module and then its arguments' arrays in order"),
                   Option("output", "SNAPSHOT", "The file to write", 'o'),
                   Option("to", "FORMAT", "Its format, such as framed")},
    .reads_files = true,
    .details = "Shapes and types must be those of the module's parameters. A recorded result is "
               "dropped if an argument or the module was edited "
               "and the result was not. A folder without manifest.json needs module.pb or "
               "module.hlo, and arg.N.npy.",
    .run = RunPack,
});

}  // namespace
}  // namespace xlatool
