// Ops that make and move elements, also with their sizes as operands.
!a = tensor<2x3xi32>
!b = tensor<3x2xi32>
!s = tensor<i32>
!v = tensor<2xi32>
!wide = tensor<2x2x3xi32>
!square = tensor<2x2xi32>
!padded = tensor<3x5xi32>
!two = tensor<2xi64>

func.func @main() -> (!wide, !b, !square, !square, !a, !a, !s, !a, !padded, !b, !a, !square, !b,
    tensor<2xui64>, tensor<4xui32>, !b, !b, !b, !b, tensor<3x4xi32>, !square, !a) {
  %a = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : !a
  %one = stablehlo.constant dense<1> : !s
  %nine = stablehlo.constant dense<9> : !s
  %column = stablehlo.constant dense<[[7], [8]]> : tensor<2x1xi32>
  %rows = stablehlo.constant dense<[[1], [0]]> : tensor<2x1xi32>
  %twice = stablehlo.broadcast %a, sizes = [2] : (!a) -> !wide
  %turned = stablehlo.broadcast_in_dim %column, dims = [1, 0] : (tensor<2x1xi32>) -> !b
  %joined = stablehlo.concatenate %column, %rows, dim = 1 : (tensor<2x1xi32>, tensor<2x1xi32>) -> !square
  %window = stablehlo.dynamic_slice %a, %nine, %one, sizes = [2, 2] : (!a, !s, !s) -> !square
  %patched = stablehlo.dynamic_update_slice %a, %column, %one, %one : (!a, tensor<2x1xi32>, !s, !s) -> !a
  %gathered = "stablehlo.gather"(%a, %rows) <{slice_sizes = array<i64: 1, 3>, dimension_numbers =
      #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0],
      index_vector_dim = 1>}> : (!a, tensor<2x1xi32>) -> !a
  %size = stablehlo.get_dimension_size %a, dim = 1 : (!a) -> !s
  %iota = stablehlo.iota dim = 1 : !a
  %padded = stablehlo.pad %a, %nine, low = [1, -1], high = [0, 1], interior = [0, 1] : (!a, !s) -> !padded
  %reshaped = stablehlo.reshape %a : (!a) -> !b
  %reversed = stablehlo.reverse %a, dims = [1] : !a
  %sliced = stablehlo.slice %a [0:2, 0:3:2] : (!a) -> !square
  %transposed = stablehlo.transpose %a, dims = [1, 0] : (!a) -> !b
  %seed = stablehlo.constant dense<[1, 2]> : tensor<2xui64>
  %state, %bits = stablehlo.rng_bit_generator %seed, algorithm = THREE_FRY
      : (tensor<2xui64>) -> (tensor<2xui64>, tensor<4xui32>)
  %sizes = stablehlo.constant dense<[3, 2]> : !two
  %two = stablehlo.constant dense<2> : !s
  %drawn = stablehlo.rng %one, %two, %sizes, distribution = UNIFORM : (!s, !s, !two) -> !b

  %zeros = stablehlo.constant dense<0> : !two
  %ones = stablehlo.constant dense<1> : !two
  %twos = stablehlo.constant dense<2> : !two
  %row = stablehlo.constant dense<[1, 3]> : !two
  %d0 = stablehlo.dynamic_broadcast_in_dim %nine, %sizes, dims = [] : (!s, !two) -> !b
  %d1 = stablehlo.dynamic_iota %sizes, dim = 0 : (!two) -> !b
  %d2 = stablehlo.dynamic_reshape %a, %sizes : (!a, !two) -> !b
  %d3 = stablehlo.dynamic_pad %a, %nine, %ones, %zeros, %zeros : (!a, !s, !two, !two, !two) -> tensor<3x4xi32>
  %d4 = stablehlo.real_dynamic_slice %a, %zeros, %twos, %ones : (!a, !two, !two, !two) -> !square
  %d5 = "stablehlo.dynamic_gather"(%a, %rows, %row) <{dimension_numbers = #stablehlo.gather<
      offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}>
      : (!a, tensor<2x1xi32>, !two) -> !a
  return %twice, %turned, %joined, %window, %patched, %gathered, %size, %iota, %padded, %reshaped,
    %reversed, %sliced, %transposed, %state, %bits, %drawn, %d0, %d1, %d2, %d3, %d4, %d5 : !wide,
    !b, !square, !square, !a, !a, !s, !a, !padded, !b, !a, !square, !b, tensor<2xui64>,
    tensor<4xui32>, !b, !b, !b, !b, tensor<3x4xi32>, !square, !a
}
