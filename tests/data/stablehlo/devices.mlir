// Ops that communicate, between devices or with the host.
!a = tensor<2x4xf32>
!s = tensor<f32>
!t = !stablehlo.token

module @devices attributes {mhlo.num_replicas = 2 : i32} {
  func.func @main(%a: !a) -> (tensor<4x4xf32>, !a, tensor<4x2xf32>, tensor<2x2xf32>, !a, !a, tensor<ui32>, tensor<ui32>, !t) {
    %gathered = "stablehlo.all_gather"(%a) <{all_gather_dim = 0 : i64,
        replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (!a) -> tensor<4x4xf32>
    %summed = "stablehlo.all_reduce"(%a) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>,
        channel_handle = #stablehlo.channel_handle<handle = 3, type = 1>, use_global_device_ids}> ({
    ^bb0(%x: !s, %y: !s):
      %z = stablehlo.add %x, %y : !s
      stablehlo.return %z : !s
    }) : (!a) -> !a
    %exchanged = "stablehlo.all_to_all"(%a) <{concat_dimension = 0 : i64, split_count = 2 : i64,
        split_dimension = 1 : i64, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (!a) -> tensor<4x2xf32>
    %part = "stablehlo.reduce_scatter"(%a) <{scatter_dimension = 1 : i64,
        replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> ({
    ^bb0(%x: !s, %y: !s):
      %z = stablehlo.maximum %x, %y : !s
      stablehlo.return %z : !s
    }) : (!a) -> tensor<2x2xf32>
    %shared = "stablehlo.collective_broadcast"(%a) <{replica_groups = dense<[[1, 0]]> : tensor<1x2xi64>}> : (!a) -> !a
    %started = "stablehlo.async_start"(%a) ({
    ^bb0(%x: !a):
      %z = "stablehlo.collective_permute"(%x) <{source_target_pairs = dense<[[0, 1], [1, 0]]> : tensor<2x2xi64>}> : (!a) -> !a
      stablehlo.return %z : !a
    }) : (!a) -> !stablehlo.future<!a>
    %swapped = "stablehlo.async_done"(%started) : (!stablehlo.future<!a>) -> !a
    %replica = stablehlo.replica_id : tensor<ui32>
    %partition = stablehlo.partition_id : tensor<ui32>

    %t0 = stablehlo.create_token : !t
    %fed:2 = "stablehlo.infeed"(%t0) <{infeed_config = "in"}> : (!t) -> (!a, !t)
    %t1 = "stablehlo.outfeed"(%fed#0, %fed#1) <{outfeed_config = "out"}> : (!a, !t) -> !t
    %got:2 = "stablehlo.recv"(%t0) <{channel_handle = #stablehlo.channel_handle<handle = 4, type = 3>,
        is_host_transfer = true}> : (!t) -> (!a, !t)
    %called = stablehlo.custom_call @my_kernel(%got#0) {api_version = 4 : i32, backend_config = {steps = 3 : i64},
        operand_layouts = [dense<[0, 1]> : tensor<2xindex>], result_layouts = [dense<[0, 1]> : tensor<2xindex>],
        output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [],
        operand_index = 0, operand_tuple_indices = []>]} : (!a) -> !a
    %t2 = "stablehlo.send"(%called, %got#1) <{channel_handle = #stablehlo.channel_handle<handle = 5, type = 2>,
        is_host_transfer = true}> : (!a, !t) -> !t
    %t3 = stablehlo.after_all %t1, %t2 : !t
    return %gathered, %summed, %exchanged, %part, %shared, %swapped, %replica, %partition, %t3
        : tensor<4x4xf32>, !a, tensor<4x2xf32>, tensor<2x2xf32>, !a, !a, tensor<ui32>, tensor<ui32>, !t
  }
}
