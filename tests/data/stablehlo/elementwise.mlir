// Elementwise ops.
!f = tensor<4xf32>
!i = tensor<4xi32>
!p = tensor<4xi1>
!c = tensor<4xcomplex<f32>>

func.func @main() -> (!f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f,
    !f, !f, !f, !f, !f, !f, !f, !f, !f, !i, !i, !i, !i, !i, !i, !i, !i, !i, !c, !f, !f, !p, !p, !p,
    !f, !f, !f, !i, !p, !i, !f) {
  %x = stablehlo.constant dense<[-2.5, -0.5, 0.75, 1.5]> : !f
  %y = stablehlo.constant dense<[0.25, 1.0, 2.0, 7.5]> : !f
  %m = stablehlo.constant dense<[-7, 0, 12, 2147483647]> : !i
  %n = stablehlo.constant dense<[1, 33, 2, 30]> : !i
  %low = stablehlo.constant dense<-1.0> : tensor<f32>
  %yes = stablehlo.constant dense<true> : tensor<i1>
  %abs = stablehlo.abs %x : !f
  %cbrt = stablehlo.cbrt %x : !f
  %ceil = stablehlo.ceil %x : !f
  %cosine = stablehlo.cosine %x : !f
  %exponential = stablehlo.exponential %x : !f
  %exponential_minus_one = stablehlo.exponential_minus_one %x : !f
  %floor = stablehlo.floor %x : !f
  %logistic = stablehlo.logistic %x : !f
  %negate = stablehlo.negate %x : !f
  %round_nearest_afz = stablehlo.round_nearest_afz %x : !f
  %round_nearest_even = stablehlo.round_nearest_even %x : !f
  %sign = stablehlo.sign %x : !f
  %sine = stablehlo.sine %x : !f
  %tan = stablehlo.tan %x : !f
  %tanh = stablehlo.tanh %x : !f
  %log = stablehlo.log %y : !f
  %log_plus_one = stablehlo.log_plus_one %y : !f
  %rsqrt = stablehlo.rsqrt %y : !f
  %sqrt = stablehlo.sqrt %y : !f
  %add = stablehlo.add %x, %y : !f
  %atan2 = stablehlo.atan2 %x, %y : !f
  %divide = stablehlo.divide %x, %y : !f
  %maximum = stablehlo.maximum %x, %y : !f
  %minimum = stablehlo.minimum %x, %y : !f
  %multiply = stablehlo.multiply %x, %y : !f
  %remainder = stablehlo.remainder %x, %y : !f
  %subtract = stablehlo.subtract %x, %y : !f
  %power = stablehlo.power %y, %x : !f
  %count_leading_zeros = stablehlo.count_leading_zeros %m : !i
  %not = stablehlo.not %m : !i
  %popcnt = stablehlo.popcnt %m : !i
  %and = stablehlo.and %m, %n : !i
  %or = stablehlo.or %m, %n : !i
  %xor = stablehlo.xor %m, %n : !i
  %shift_left = stablehlo.shift_left %m, %n : !i
  %shift_right_arithmetic = stablehlo.shift_right_arithmetic %m, %n : !i
  %shift_right_logical = stablehlo.shift_right_logical %m, %n : !i
  %z = stablehlo.complex %x, %y : !c
  %real = stablehlo.real %z : (!c) -> !f
  %imag = stablehlo.imag %z : (!c) -> !f
  %odd = stablehlo.constant dense<[0x7FC00000, 0xFF800000, -0.0, 1.0e30]> : !f
  %finite = stablehlo.is_finite %odd : (!f) -> !p
  %held = stablehlo.optimization_barrier %odd : !f
  %less = stablehlo.compare LT, %x, %held, TOTALORDER : (!f, !f) -> !p
  %more = stablehlo.compare GE, %m, %n : (!i, !i) -> !p
  %chosen = stablehlo.select %more, %x, %y : !p, !f
  %first = stablehlo.select %yes, %x, %y : tensor<i1>, !f
  %clamped = stablehlo.clamp %low, %x, %y : (tensor<f32>, !f, !f) -> !f
  %whole = stablehlo.convert %x : (!f) -> !i
  %truth = stablehlo.convert %m : (!i) -> !p
  %bits = stablehlo.bitcast_convert %x : (!f) -> !i
  %coarse = stablehlo.reduce_precision %sine, format = e5m2 : !f
  return %abs, %cbrt, %ceil, %cosine, %exponential, %exponential_minus_one, %floor, %logistic,
    %negate, %round_nearest_afz, %round_nearest_even, %sign, %sine, %tan, %tanh, %log,
    %log_plus_one, %rsqrt, %sqrt, %add, %atan2, %divide, %maximum, %minimum, %multiply, %remainder,
    %subtract, %power, %count_leading_zeros, %not, %popcnt, %and, %or, %xor, %shift_left,
    %shift_right_arithmetic, %shift_right_logical, %z, %real, %imag, %finite, %less, %more, %chosen,
    %first, %clamped, %whole, %truth, %bits, %coarse : !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f,
    !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !i, !i, !i, !i, !i, !i, !i,
    !i, !i, !c, !f, !f, !p, !p, !p, !f, !f, !f, !i, !p, !i, !f
}
