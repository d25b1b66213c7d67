#scalars = {
  flag = true, small = -3 : i8, count = 7 : i64, unsigned = 18446744073709551615 : ui64,
  half = 0.5 : f32, third = 0.333333343 : f32, precise = 0.33333333333333331 : f64,
  tiny = 9.99999974E-6 : f32, huge = -1.23456789E+22 : f64, whole = 0x4B3C614E : f32,
  endless = 0x7F800000 : f32, "two words" = "a\22b\\c\0A", kind = tensor<2xbf16>
}
#arrays = {
  mixed = [1, 2.5, 3 : i32, "four", [false]],
  same = dense<1.5> : tensor<4xf32>,
  matrix = dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>,
  pairs = dense<[(1.0, 2.0), (3.0, -4.0)]> : tensor<2xcomplex<f32>>
}
module @attributes {
  func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
    %a = stablehlo.custom_call @scalars(%x) {api_version = 4 : i32, backend_config = #scalars} : (tensor<2xf32>) -> tensor<2xf32> loc("f/a"("a.py":3:4 to :9))
    %b = stablehlo.custom_call @arrays(%a) {api_version = 4 : i32, backend_config = #arrays} : (tensor<2xf32>) -> tensor<2xf32> loc(fused["one"("b.py":5:0), "two"])
    %c = stablehlo.custom_call @lists(%b) {mhlo.backend_config = {none = [], sizes = [1, 2]}} : (tensor<2xf32>) -> tensor<2xf32> loc(callsite("inner"("c.py":1:2) at "outer"("d.py":7:1)))
    return %c : tensor<2xf32>
  }
}
