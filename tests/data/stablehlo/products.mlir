// Products, convolutions, transforms and solvers.
!a = tensor<2x3xf32>
!b = tensor<3x2xf32>
!m = tensor<2x2xf32>
!v = tensor<2xf32>
!w = tensor<3xf32>
!image = tensor<1x2x3xf32>
!kernel = tensor<2x2x1xf32>
!out = tensor<1x1x3xf32>
!spectrum = tensor<2x2xcomplex<f32>>

func.func @main() -> (!m, !m, !v, !m, !m, !a, !spectrum, !out, !a, !w, !a, !a, !w) {
  %a = stablehlo.constant dense<[[3.0, -1.0, 2.0], [0.5, 5.0, 4.0]]> : !a
  %b = stablehlo.reshape %a : (!a) -> !b
  %dot = stablehlo.dot %a, %b, precision = [HIGHEST, HIGH] : (!a, !b) -> !m
  %gram = stablehlo.dot_general %a, %a, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT],
      algorithm = <lhs_precision_type = f32, rhs_precision_type = f32, accumulation_type = f32,
      lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1,
      allow_imprecise_accumulation = false> : (!a, !a) -> !m
  %rows = stablehlo.dot_general %a, %b, batching_dims = [0] x [1], contracting_dims = [1] x [0] : (!a, !b) -> !v
  %lower = stablehlo.cholesky %gram, lower = true : !m
  %upper = stablehlo.cholesky %gram : !m
  %solved = "stablehlo.triangular_solve"(%lower, %a) <{left_side = true, lower = true,
      transpose_a = #stablehlo<transpose TRANSPOSE>, unit_diagonal = false}> : (!m, !a) -> !a
  %spectrum = stablehlo.fft %a, type = RFFT, length = [3] : (!a) -> !spectrum
  %image = stablehlo.reshape %a : (!a) -> !image
  %kernel = stablehlo.reshape %dot : (!m) -> !kernel
  %conv = stablehlo.convolution(%image, %kernel) dim_numbers = [b, f, 0]x[0, i, o]->[b, f, 0],
      window = {stride = [2], pad = [[1, 1]], lhs_dilate = [2], rhs_dilate = [2], reverse = [false]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!image, !kernel) -> !out
  %scale = stablehlo.constant dense<[1.0, 2.0, 3.0]> : !w
  %train:3 = "stablehlo.batch_norm_training"(%a, %scale, %scale) <{epsilon = 0.125 : f32,
      feature_index = 1 : i64}> : (!a, !w, !w) -> (!a, !w, !w)
  %infer = "stablehlo.batch_norm_inference"(%a, %scale, %scale, %scale, %train#2) <{epsilon = 0.125 : f32,
      feature_index = 1 : i64}> : (!a, !w, !w, !w, !w) -> !a
  %grad:3 = "stablehlo.batch_norm_grad"(%a, %scale, %train#1, %train#2, %infer) <{epsilon = 0.125 : f32,
      feature_index = 1 : i64}> : (!a, !w, !w, !w, !a) -> (!a, !w, !w)
  return %dot, %gram, %rows, %lower, %upper, %solved, %spectrum, %conv, %train#0, %train#2, %infer,
    %grad#0, %grad#1 : !m, !m, !v, !m, !m, !a, !spectrum, !out, !a, !w, !a, !a, !w
}
