// Ops that jaxlib cannot run, with the values that follow from their definitions.
!v = tensor<3xf32>
!s = tensor<f32>

func.func @definitions() {
  %x = stablehlo.constant dense<[1.0, 2.0, 4.0]> : !v
  %zero = stablehlo.constant dense<0.0> : !s

  %token = stablehlo.create_token : !stablehlo.token
  %copy = mhlo.copy %x : !v
  %later = mhlo.add_dependency %copy, %token : (!v, !stablehlo.token) -> !v
  %same = "builtin.unrealized_conversion_cast"(%later) : (!v) -> !v
  check.expect_eq %same, %x : !v
  %image = mhlo.bitcast %x : (!v) -> tensor<1x1x3xf32>
  %noise = stablehlo.constant dense<5> : tensor<3xui32>
  %whole = "mhlo.stochastic_convert"(%x, %noise) : (!v, tensor<3xui32>) -> tensor<3xi8>
  check.expect_eq_const %whole, dense<[1, 2, 4]> : tensor<3xi8>

  %kernel = stablehlo.constant dense<[[[10.0, 1.0]]]> : tensor<1x1x2xf32>
  %padding = stablehlo.constant dense<[[1, 0]]> : tensor<1x2xi64>
  %conv = "stablehlo.dynamic_conv"(%image, %kernel, %padding) {batch_group_count = 1 : i64,
      dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 1 : i64}
      : (tensor<1x1x3xf32>, tensor<1x1x2xf32>, tensor<1x2xi64>) -> tensor<1x1x3xf32>
  check.expect_almost_eq_const %conv, dense<[[[1.0, 12.0, 24.00005]]]> : tensor<1x1x3xf32>

  %two = stablehlo.constant dense<2> : tensor<i32>
  %short = stablehlo.set_dimension_size %x, %two, dim = 0
      : (!v, tensor<i32>) -> tensor<?xf32, #stablehlo.bounds<3>>
  %sum = stablehlo.reduce(%short init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<?xf32, #stablehlo.bounds<3>>, !s) -> !s
  %three = stablehlo.constant dense<3.05> : !s
  check.expect_almost_eq %sum, %three, tolerance = 0.1 : !s

  %scan:2 = chlo.scan(%x) inits (%zero) dimension=0 {
  ^bb0(%item: !s, %carry: !s):
    %next = stablehlo.add %item, %carry : !s
    stablehlo.return %next, %next : !s, !s
  } : (!v, !s) -> (!v, !s)
  %sums = stablehlo.constant dense<[1.0, 3.0, 7.0000005]> : !v
  check.expect_close %scan#0, %sums, max_ulp_difference = 1 : !v, !v

  %rows = stablehlo.reshape %x : (!v) -> tensor<3x1xf32>
  %experts = stablehlo.reshape %kernel : (tensor<1x1x2xf32>) -> tensor<2x1x1xf32>
  %groups = stablehlo.constant dense<[2, 1]> : tensor<2xi32>
  %ragged = "chlo.ragged_dot"(%rows, %experts, %groups) {ragged_dot_dimension_numbers = #chlo.ragged_dot<
      lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0],
      rhs_group_dimensions = [0]>} : (tensor<3x1xf32>, tensor<2x1x1xf32>, tensor<2xi32>) -> tensor<3x1xf32>
  check.expect_eq_const %ragged, dense<[[10.0], [20.0], [4.0]]> : tensor<3x1xf32>
  func.return
}
