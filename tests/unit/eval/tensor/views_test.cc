#include "tests/unit/eval/tensors.h"

namespace xlatool::eval {
namespace {

Tensors ViewsOf(const Tensor& array) {
  return {array,
          Transposed(array, {2, 0, 1}),
          Transposed(array, {1, 0, 2}),
          Reversed(array, {0, 2}),
          Narrowed(array, 1, 1, 12, 3),
          Broadcast(At(array, 1, 2), {2, 3, 70, 1}, {1, 2})};
}

TEST(Views, AreCopiedAndWalkedInRowMajorOrder) {
  for (const char* type : {"u8", "bf16", "f32", "f64", "c128"}) {
    for (const Tensor& view : ViewsOf(Random(type, {3, 40, 70}))) {
      ExpectNear(Copied(view), view, 0);
      const Tensor part = Uninitialized(*view.type, {301});
      Walker(view).Read(37, part.count(), part.data.get());
      ExpectNear(part, Narrowed(Flat(Copied(view)), 0, 37, part.count()), 0);
    }
  }
}

TEST(Views, AreReshapedInPlaceWhereStridesAllow) {
  const Tensor array = Random("f32", {3, 40, 70});
  for (const Tensor& view : ViewsOf(array)) {
    for (const int64_t rows : {1, 2, 3, 6, 70, 210})
      EXPECT_EQ(ElementsOf(Reshaped(view, {rows, 1, view.count() / rows})), ElementsOf(view));
  }
  EXPECT_EQ(Reshaped(Transposed(array, {2, 0, 1}), {7, 10, 120}).data, array.data);
}

TEST(Views, CannotReachOutOfBounds) {
  const Tensor array = Random("f32", {3, 4});
  EXPECT_FALSE(Catch([&] { Narrowed(array, 1, 1, 3, 2); }).ok());
  EXPECT_FALSE(Catch([&] { Narrowed(array, 0, INT64_MAX, 2); }).ok());
  EXPECT_FALSE(Catch([&] { Transposed(array, {1, 1}); }).ok());
  EXPECT_FALSE(Catch([&] { Broadcast(array, {3, 5}, {0, 1}); }).ok());
  EXPECT_FALSE(Catch([&] { Retyped(array, Types().f64); }).ok());
  EXPECT_FALSE(Catch([&] { Uninitialized(Types().f64, {INT64_MAX, 2}); }).ok());
}

}  // namespace
}  // namespace xlatool::eval
