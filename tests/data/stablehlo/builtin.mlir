module @builtin attributes {user.map = affine_map<(i) -> (i)>, user.type = memref<2xf32>, user.unranked = tensor<*xf32>} {
  func.func @main() -> tensor<2xi16> {
    %w = stablehlo.constant dense_resource<weights> : tensor<2xi16>
    %y = stablehlo.custom_call @lists(%w) {api_version = 4 : i32, backend_config = {given, names = @main, none = array<i32>, scales = array<f32: 0.5, 2.0>, sizes = array<i64: 4, 4>}} : (tensor<2xi16>) -> tensor<2xi16>
    return %y : tensor<2xi16>
  }
}
{-# dialect_resources: { builtin: { weights: "0x0400000001000200" } } #-}
