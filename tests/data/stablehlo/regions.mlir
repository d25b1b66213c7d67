// Ops with regions, calls and tuples.
!a = tensor<2x3xi32>
!s = tensor<i32>
!v = tensor<2xi32>
!p = tensor<i1>
!square = tensor<2x2xi32>

func.func @main() -> (!v, !v, !v, !a, !square, !a, !a, !a, !a, !a, !a, !a) {
  %a = stablehlo.constant dense<[[3, 9, 2], [8, 5, 6]]> : !a
  %zero = stablehlo.constant dense<0> : !s
  %one = stablehlo.constant dense<1> : !s
  %iota = stablehlo.iota dim = 1 : !a
  %sum = stablehlo.reduce(%a init: %zero) applies stablehlo.add across dimensions = [1] : (!a, !s) -> !v
  %best:2 = stablehlo.reduce(%a init: %zero), (%iota init: %zero) across dimensions = [1]
      : (!a, !a, !s, !s) -> (!v, !v)
    reducer(%x: !s, %y: !s) (%i: !s, %j: !s) {
    %wins = stablehlo.compare GT, %x, %y, SIGNED : (!s, !s) -> !p
    %value = stablehlo.select %wins, %x, %y : !p, !s
    %place = stablehlo.select %wins, %i, %j : !p, !s
    stablehlo.return %value, %place : !s, !s
  }
  %mapped = "stablehlo.map"(%a, %iota) <{dimensions = array<i64: 0, 1>}> ({
  ^bb0(%x: !s, %y: !s):
    %z = stablehlo.multiply %x, %y : !s
    stablehlo.return %z : !s
  }) : (!a, !a) -> !a
  %pooled = "stablehlo.reduce_window"(%a, %zero) <{window_dimensions = array<i64: 1, 2>,
      window_strides = array<i64: 1, 2>, padding = dense<[[0, 0], [0, 1]]> : tensor<2x2xi64>}> ({
  ^bb0(%x: !s, %y: !s):
    %z = stablehlo.maximum %x, %y : !s
    stablehlo.return %z : !s
  }) : (!a, !s) -> !square
  %spread = "stablehlo.select_and_scatter"(%a, %pooled, %zero) <{window_dimensions = array<i64: 1, 2>}> ({
  ^bb0(%x: !s, %y: !s):
    %z = stablehlo.compare GE, %x, %y : (!s, !s) -> !p
    stablehlo.return %z : !p
  }, {
  ^bb0(%x: !s, %y: !s):
    %z = stablehlo.add %x, %y : !s
    stablehlo.return %z : !s
  }) : (!a, !square, !s) -> !a
  %rows = stablehlo.constant dense<1> : tensor<2x1xi32>
  %scattered = "stablehlo.scatter"(%a, %rows, %iota) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0],
      index_vector_dim = 1>}> ({
  ^bb0(%x: !s, %y: !s):
    %z = stablehlo.add %x, %y : !s
    stablehlo.return %z : !s
  }) : (!a, tensor<2x1xi32>, !a) -> !a
  %sorted:2 = "stablehlo.sort"(%a, %iota) <{dimension = -1 : i64, is_stable = true}> ({
  ^bb0(%x: !s, %y: !s, %i: !s, %j: !s):
    %z = stablehlo.compare LT, %x, %y : (!s, !s) -> !p
    stablehlo.return %z : !p
  }) : (!a, !a) -> (!a, !a)

  // The inner regions read %iota and %limit from two levels above.
  %limit = stablehlo.get_dimension_size %a, dim = 1 : (!a) -> !s
  %loop:2 = stablehlo.while(%count = %zero, %state = %a) : !s, !a
  cond {
    %goes_on = stablehlo.compare LT, %count, %limit : (!s, !s) -> !p
    stablehlo.return %goes_on : !p
  } do {
    %next = stablehlo.add %count, %one : !s
    %new = "stablehlo.case"(%count) ({
      %z = stablehlo.add %state, %iota : !a
      stablehlo.return %z : !a
    }, {
      %z = func.call @double(%state) : (!a) -> !a
      stablehlo.return %z : !a
    }) : (!s) -> !a
    stablehlo.return %next, %new : !s, !a
  }
  %no = stablehlo.compare EQ, %limit, %one : (!s, !s) -> !p
  %branch = "stablehlo.if"(%no) ({
    stablehlo.return %a : !a
  }, {
    stablehlo.return %mapped : !a
  }) : (!p) -> !a
  %doubled = stablehlo.composite "my.double" %a {composite_attributes = {factor = 2 : i64},
      decomposition = @double, version = 1 : i32} : (!a) -> !a
  %held:2 = stablehlo.optimization_barrier %doubled, %one : !a, !s
  %pair = stablehlo.tuple %held#1, %held#0 : tuple<!s, !a>
  %second = stablehlo.get_tuple_element %pair[1] : (tuple<!s, !a>) -> !a
  return %sum, %best#0, %best#1, %mapped, %pooled, %spread, %scattered, %sorted#0, %sorted#1,
    %loop#1, %branch, %second : !v, !v, !v, !a, !square, !a, !a, !a, !a, !a, !a, !a
}

func.func private @double(%x: !a) -> !a {
  %y = stablehlo.add %x, %x : !a
  func.return %y : !a
}
