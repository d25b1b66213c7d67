// The functions of chlo.
!f = tensor<4xf32>
!d = tensor<4xf64>
!i = tensor<4xi32>
!p = tensor<4xi1>
!c = tensor<4xcomplex<f32>>

func.func @main() -> (!f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !p, !p, !p, !d,
    !d, !d, !d, !d, !c, !c, !c, !c, !c, !c, !c, !c, !c, !c, !f, !f, !i, !i, tensor<2xf32>,
    tensor<2xi32>) {
  %x = chlo.constant dense<[-0.9, -0.001, 0.3, 0.999]> : !f
  %y = stablehlo.constant dense<[1.25, 2.0, 9.5, 30.0]> : !f
  %w = stablehlo.constant dense<[-2.5, 0.3, 1.7, 11.0]> : !d
  %u = stablehlo.constant dense<[-0.99999999, -0.5, 0.2, 0.9999]> : !d
  %odd = stablehlo.constant dense<[0x7F800000, 0xFF800000, 0x7FC00000, 1.0]> : !f
  %z = stablehlo.complex %x, %y : !c
  %acos = chlo.acos %x : !f -> !f
  %asin = chlo.asin %x : !f -> !f
  %atanh = chlo.atanh %x : !f -> !f
  %erf = chlo.erf %x : !f -> !f
  %erf_inv = chlo.erf_inv %x : !f -> !f
  %tan = chlo.tan %x : !f -> !f
  %square = chlo.square %x : !f -> !f
  %acosh = chlo.acosh %y : !f -> !f
  %asinh = chlo.asinh %y : !f -> !f
  %bessel_i1e = chlo.bessel_i1e %y : !f -> !f
  %cosh = chlo.cosh %y : !f -> !f
  %digamma = chlo.digamma %y : !f -> !f
  %erfc = chlo.erfc %y : !f -> !f
  %lgamma = chlo.lgamma %y : !f -> !f
  %sinh = chlo.sinh %y : !f -> !f
  %is_inf = chlo.is_inf %odd : !f -> !p
  %is_neg_inf = chlo.is_neg_inf %odd : !f -> !p
  %is_pos_inf = chlo.is_pos_inf %odd : !f -> !p
  %wide_bessel_i1e = chlo.bessel_i1e %w : !d -> !d
  %wide_digamma = chlo.digamma %w : !d -> !d
  %wide_erfc = chlo.erfc %w : !d -> !d
  %wide_lgamma = chlo.lgamma %w : !d -> !d
  %wide_erf_inv = chlo.erf_inv %u : !d -> !d
  %complex_acos = chlo.acos %z : !c -> !c
  %complex_acosh = chlo.acosh %z : !c -> !c
  %complex_asin = chlo.asin %z : !c -> !c
  %complex_asinh = chlo.asinh %z : !c -> !c
  %complex_atan = chlo.atan %z : !c -> !c
  %complex_atanh = chlo.atanh %z : !c -> !c
  %complex_conj = chlo.conj %z : !c -> !c
  %complex_cosh = chlo.cosh %z : !c -> !c
  %complex_sinh = chlo.sinh %z : !c -> !c
  %complex_square = chlo.square %z : !c -> !c
  %two = "chlo.constant_like"(%y) <{value = 2.0 : f32}> : (!f) -> !f
  %zeta = chlo.zeta %y, %two : !f, !f -> !f
  %polygamma = chlo.polygamma %two, %y : !f, !f -> !f
  %next = chlo.next_after %x, %odd : !f, !f -> !f
  %next_bits = stablehlo.bitcast_convert %next : (!f) -> !i
  %is_number = stablehlo.compare EQ, %next, %next : (!f, !f) -> !p
  %m = stablehlo.constant dense<[-7, 65536, 12, 2147483647]> : !i
  %kept = stablehlo.select %is_number, %next_bits, %m : !p, !i
  %mulhi = chlo.mulhi %m, %m : !i, !i -> !i
  %top, %where = chlo.top_k(%x, k = 2) : !f -> (tensor<2xf32>, tensor<2xi32>)
  return %acos, %asin, %atanh, %erf, %erf_inv, %tan, %square, %acosh, %asinh, %bessel_i1e, %cosh,
    %digamma, %erfc, %lgamma, %sinh, %is_inf, %is_neg_inf, %is_pos_inf, %wide_bessel_i1e,
    %wide_digamma, %wide_erfc, %wide_lgamma, %wide_erf_inv, %complex_acos, %complex_acosh,
    %complex_asin, %complex_asinh, %complex_atan, %complex_atanh, %complex_conj, %complex_cosh,
    %complex_sinh, %complex_square, %zeta, %polygamma, %kept, %mulhi, %top, %where : !f, !f, !f, !f,
    !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !p, !p, !p, !d, !d, !d, !d, !d, !c, !c, !c, !c, !c,
    !c, !c, !c, !c, !c, !f, !f, !i, !i, tensor<2xf32>, tensor<2xi32>
}
