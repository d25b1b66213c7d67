#include "graph/input_lists.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <fstream>

namespace xlatool {
namespace {

using Row = nlohmann::json;
using Strings = std::vector<std::string>;

Row ToRow(const PartialDims& shape) {
  return shape ? Row(std::vector<int64_t>(shape->begin(), shape->end())) : Row();
}

Row ToRow(const std::string& text) { return text; }

Row ToRow(const TypedShape& value) {
  return {{"dtype", DataTypeName(value.dtype)}, {"shape", ToRow(value.shape)}};
}

Row ToRow(const InputArray& input) {
  Row row = ToRow(static_cast<const TypedShape&>(input));
  row["name"] = input.name;
  row["subtypes"] = Row::array();
  for (const TypedShape& subtype : input.subtypes) row["subtypes"].push_back(ToRow(subtype));
  return row;
}

template <class T>
absl::StatusOr<Row> ToRows(const absl::StatusOr<std::vector<T>>& items) {
  if (!items.ok()) return items.status();
  Row rows = Row::array();
  for (const T& item : *items) rows.push_back(ToRow(item));
  return rows;
}

absl::StatusOr<Row> Call(const std::string& parser, const Row& args) {
  const auto text = [&](int i) { return args[i].get<std::string>(); };
  if (parser == "ParseNodeNames") return ParseNodeNames(text(0));
  if (parser == "ParseOutputArrayInfo") return ParseOutputArrayInfo(text(0));
  if (parser == "ParseOutputArrayInfo/list") return ParseOutputArrayInfo(args[0].get<Strings>());
  if (parser == "ParseNodeDataTypes") return ToRows(ParseNodeDataTypes(text(0)));
  if (parser == "ParseNodeShapes") return ToRows(ParseNodeShapes(text(0)));
  if (parser == "ParseInputArrayInfo")
    return ToRows(ParseInputArrayInfo(text(0), text(1), text(2)));
  EXPECT_EQ(parser, "ParseInputArrayInfo/list");
  std::vector<PartialDims> shapes;
  for (const Row& shape : args[2]) {
    shapes.push_back(shape.is_null() ? PartialDims() : Index(shape.begin(), shape.end()));
  }
  return ToRows(ParseInputArrayInfo(args[0].get<Strings>(), args[1].get<Strings>(), shapes));
}

TEST(InputLists, AgreeWithTensorFlowOnEveryRow) {
  std::ifstream file("data/import-flags.jsonl");
  int rows = 0;
  for (std::string line; std::getline(file, line); ++rows) {
    SCOPED_TRACE(line);
    const Row row = Row::parse(line);
    const absl::StatusOr<Row> actual = Call(row["parser"], row["args"]);
    EXPECT_EQ(actual.ok(), row.contains("result"));
    if (actual.ok()) {
      EXPECT_EQ(*actual, row.value("result", Row()));
    }
  }
  EXPECT_GT(rows, 100);
}

}  // namespace
}  // namespace xlatool
