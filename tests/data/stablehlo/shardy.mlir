// Shardy's ops, with shardings, donations and names at the boundary.
!a = tensor<4x8xf32>
!shard = tensor<2x8xf32>

builtin.module @shardy attributes {mhlo.num_partitions = 4 : i32} {
  sdy.mesh @mesh = <["data"=2, "model"=2]>
  func.func @main(%x: !a {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {"model"}]>, tf.aliasing_output = 0 : i32} loc("x"),
                  %w: !a {jax.buffer_donor = true} loc("params['w']"))
      -> (!a {jax.result_info = "result['y']", sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}]>}) {
    %two = sdy.constant dense<2.0> : !a
    %0 = stablehlo.multiply %x, %two : !a
    %1 = sdy.sharding_constraint %0 <@mesh, [{"data", ?}p1, {?}], replicated={"model"}> : !a
    sdy.sharding_group %1 group_id=7 : !a
    %2 = sdy.propagation_barrier %1 allowed_direction=BACKWARD : !a
    %3 = sdy.reshard %2 <@mesh, [{"model", "data"}, {}]> : !a
    %4 = sdy.named_computation<"layer">(%3, %w) (%p: !a, %q: !a) {
      %r = stablehlo.add %p, %q : !a
      sdy.return %r : !a
    } : (!a, !a) -> !a
    %5 = sdy.manual_computation(%4) in_shardings=[<@mesh, [{"data"}, {}]>]
        out_shardings=[<@mesh, [{"data"}, {}]>] manual_axes={"data", "model"} (%p: !shard) {
      %r = stablehlo.reverse %p, dims = [0] : !shard
      sdy.return %r : !shard
    } : (!a) -> !a
    return %5 : !a
  }
}
