// The benchmark's peer: TensorFlow's own XLA at the jobs that XLA's small tools do.
// peers.sh builds it. The product never links this.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "google/protobuf/text_format.h"
#include "tsl/platform/env.h"
#include "xla/hlo/evaluator/hlo_evaluator.h"
#include "xla/hlo/parser/hlo_parser.h"
#include "xla/literal.h"
#include "xla/service/hlo.pb.h"

namespace {

void Print(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stdout); }

absl::Status SnapshotToText(const std::string& path) {
  xla::HloSnapshot snapshot;
  TF_RETURN_IF_ERROR(tsl::ReadBinaryProto(tsl::Env::Default(), path, &snapshot));
  std::string text;
  if (!google::protobuf::TextFormat::PrintToString(snapshot, &text))
    return absl::InternalError("cannot print");
  Print(text);
  return absl::OkStatus();
}

absl::Status SnapshotToBinary(const std::string& path) {
  xla::HloSnapshot snapshot;
  TF_RETURN_IF_ERROR(tsl::ReadTextProto(tsl::Env::Default(), path, &snapshot));
  Print(snapshot.SerializeAsString());
  return absl::OkStatus();
}

absl::Status RewriteAsBinary(const std::string& path) {
  xla::HloSnapshot snapshot;
  TF_RETURN_IF_ERROR(tsl::ReadTextProto(tsl::Env::Default(), path, &snapshot));
  return tsl::WriteBinaryProto(tsl::Env::Default(), path, snapshot);
}

absl::Status ShowFloats(const std::string& path) {
  xla::LiteralProto proto;
  TF_RETURN_IF_ERROR(tsl::ReadBinaryProto(tsl::Env::Default(), path, &proto));
  TF_ASSIGN_OR_RETURN(const xla::Literal literal, xla::Literal::CreateFromProto(proto));
  Print(literal.ToString());
  const auto [least, most] =
      std::minmax_element(literal.data<float>().begin(), literal.data<float>().end());
  std::printf("\nmin: %a=%f\nmax: %a=%f\n", *least, *least, *most, *most);
  return absl::OkStatus();
}

absl::Status ShowShape(const std::string& text) {
  TF_ASSIGN_OR_RETURN(const xla::Shape shape, xla::ParseShape(text));
  Print(shape.ToString(true) + "\n");
  return absl::OkStatus();
}

absl::Status RunSnapshot(const std::string& path) {
  xla::HloSnapshot snapshot;
  TF_RETURN_IF_ERROR(tsl::ReadBinaryProto(tsl::Env::Default(), path, &snapshot));
  const xla::HloModuleProto& proto = snapshot.hlo().hlo_module();
  TF_ASSIGN_OR_RETURN(const auto config, xla::HloModule::CreateModuleConfigFromProto(proto, {}));
  TF_ASSIGN_OR_RETURN(const auto module, xla::HloModule::CreateFromProto(proto, config));
  std::vector<xla::Literal> arguments;
  for (const xla::LiteralProto& argument : snapshot.arguments()) {
    TF_ASSIGN_OR_RETURN(arguments.emplace_back(), xla::Literal::CreateFromProto(argument));
  }
  xla::HloEvaluator evaluator;
  evaluator.set_use_fast_path(true);
  TF_ASSIGN_OR_RETURN(const xla::Literal result, evaluator.Evaluate(*module, arguments));
  Print(result.ToProto().SerializeAsString());
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const std::string job = argc == 3 ? argv[1] : "";
  const absl::Status status =
      job == "text"       ? SnapshotToText(argv[2])
      : job == "binary"   ? SnapshotToBinary(argv[2])
      : job == "in-place" ? RewriteAsBinary(argv[2])
      : job == "show"     ? ShowFloats(argv[2])
      : job == "run"      ? RunSnapshot(argv[2])
      : job == "shape"    ? ShowShape(argv[2])
                          : absl::InvalidArgumentError(
                             "usage: xla_peer text|binary|in-place|show|run FILE, or shape SHAPE");
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}
