// What any op, argument or result can be annotated with: a sharding of GSPMD or Shardy, and
// frontend attributes. As in XLA, Shardy's travel through HLO as frontend attributes.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hlo/analysis/shardy.h"
#include "proto/xla/hlo.pb.h"
#include "stablehlo/convert/fields.h"

namespace xlatool::stablehlo {

class Meshes {
 public:
  void Add(std::string_view name, std::string_view text);
  void AddTo(xla::HloModuleProto& header) const;

  // HLO's sharding for one of Shardy's, or a tuple for several. Nothing where HLO cannot say it.
  std::optional<xla::OpSharding> Translate(std::string_view text) const;

  // Above 0 inside a manual region, where a sharding tells only a part of where a value is.
  int manual_depth = 0;

 private:
  std::map<std::string_view, std::string_view> texts_;
  std::vector<NamedMesh> meshes_;
};

// From the text or the proto in `mhlo.sharding`.
xla::OpSharding ParseSharding(std::string_view text);

// `#sdy.sharding<...>` as the only one of a `#sdy.sharding_per_value`.
std::string PerValue(std::string_view sharding);

void SetFrontendAttribute(xla::FrontendAttributes& attributes, std::string_view name,
                          const Attribute& value);
void SetFrontendAttribute(xla::HloInstructionProto& proto, std::string_view name,
                          std::string_view value);

bool IsAnnotation(const Entry& entry);
bool HasAnnotations(const Fields& fields);
void Annotate(const Fields& fields, const Shape& shape, const Meshes& meshes,
              xla::HloInstructionProto& proto);

}  // namespace xlatool::stablehlo
