#include "hlo/ir/attributes.h"

#include "hlo/proto/proto.h"
#include "tests/unit/hlo/modules.h"

namespace xlatool {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

// The parameter says whether modules are read from a proto.
class TypedAttributes : public testing::TestWithParam<bool> {
 protected:
  void Load(const std::string& name) {
    module_ = CaseModule(name);
    if (GetParam()) module_ = ReadModuleProto(WriteModuleProto(module_).value()).value();
  }
  Attributes Of(std::string_view name) const { return Named(module_, name).attributes; }

  Module module_;
};

INSTANTIATE_TEST_SUITE_P(FromTextAndProto, TypedAttributes, testing::Bool());

TEST_P(TypedAttributes, OfProducts) {
  Load("products");
  EXPECT_THAT(Of("batched").dot(),
              FieldsAre(Index{0}, Index{2}, Index{0}, Index{1}, Index{}, Index{}));
  EXPECT_THAT(Of("grouped").dot(),
              FieldsAre(Index{}, Index{1}, Index{}, Index{1}, Index{0}, Index{0}));
  EXPECT_THAT(Of("filtered").window(),
              ElementsAre(FieldsAre(3, 2, 1, 1, 1, 2, false), FieldsAre(3, 1, 0, 2, 2, 1, true)));
  const ConvolutionDims dims = Of("filtered").convolution();
  EXPECT_THAT(dims.input, FieldsAre(0, 3, Index{1, 2}));
  EXPECT_THAT(dims.kernel, FieldsAre(2, 3, Index{0, 1}));
  EXPECT_THAT(dims.output, FieldsAre(0, 1, Index{2, 3}));
  EXPECT_EQ(dims.feature_groups, 2);
  EXPECT_EQ(dims.batch_groups, 1);
  EXPECT_THAT(Of("spectrum").fft(), FieldsAre(FftOptions::Type::kFromReal, Index{6, 4}));
  EXPECT_THAT(Of("solved").solve(),
              FieldsAre(false, true, true, SolveOptions::Transpose::kTranspose));
}

TEST_P(TypedAttributes, OfMovement) {
  Load("movement");
  EXPECT_THAT(Of("padded").padding(), ElementsAre(FieldsAre(1, 2, 1), FieldsAre(0, -1, 0)));
  EXPECT_THAT(Of("part").slice(), ElementsAre(FieldsAre(1, 3, 1), FieldsAre(0, 3, 1)));
  EXPECT_THAT(Of("each").gather(), FieldsAre(Index{}, Index{1}, Index{1}, Index{0}, Index{0}, 1));
  EXPECT_THAT(Of("put").scatter(), FieldsAre(Index{1}, Index{0}, Index{0}, Index{}, Index{}, 1));
  EXPECT_EQ(Of("taken").slice_sizes(), (Index{1, 6}));
  EXPECT_EQ(Of("bounded"), Of("length"));
}

TEST_P(TypedAttributes, SpellOutEachNotationOfGroups) {
  Load("collectives");
  EXPECT_TRUE(Of("sum").replica_groups()->empty());
  EXPECT_THAT(*Of("sums").replica_groups(), ElementsAre(Index{0, 1}, Index{2, 3}));
  EXPECT_THAT(*Of("whole").replica_groups(), ElementsAre(Index{0, 2}, Index{1, 3}));
  EXPECT_THAT(*Of("by_axis").replica_groups(), ElementsAre(Index{0, 2}, Index{1, 3}));
  EXPECT_THAT(*Of("by_part").replica_groups(), ElementsAre(Index{3, 1}, Index{2, 0}));
  EXPECT_EQ(Of("sum").channel(), std::nullopt);
  EXPECT_EQ(Of("sums").channel(), 1);
}

TEST_P(TypedAttributes, StateAComparisonsType) {
  Load("elementwise");
  EXPECT_EQ(Of("less").comparison_type(), "TOTALORDER");
  EXPECT_EQ(Of("same").comparison_type(), "UNSIGNED");
}

}  // namespace
}  // namespace xlatool
