# Card payments are scored for fraud four at a time: a memory tile turns their records into feature vectors, and packets
# deal these to four tree ensembles and merge the results in order. The kernels' cycles are estimates.
description: Scores payment records on two links, with four packet-switched cores each
params: {links: 2, cores: 4, records: 4, features: 16}
repeat:
  - for: {l: $links}
    sources:
      link$l: {dtype: int32, width: 64, clock: 156.25 MHz, sample_rate: 160 MSa/s, fifo_depth: 32}
    buffers:
      queue$l: {dtype: int32, shape: [$features, $records, $cores], num_buffers: 2}
    sinks:
      scores$l: {dtype: int32, width: 64, clock: 156.25 MHz}
    connections:
      - {from: link$l, to: queue$l}
    expect:
      - at: scores$l
        same_as: link$l
        rearrange: "(record feature) -> (feature record)"
        axes: {record: $records, feature: $features}
        max_latency: 5 us
    repeat:
      - for: {k: $cores}
        kernels:
          forest$(l)_$k:  # each feature's share of the score
            cycles: 1500
            inputs: [{dtype: int32, size: 64}]
            outputs: [{dtype: int32, size: 64}]
        connections:
          - from: queue$l
            to: forest$(l)_$k
            packet_id: $k
            read:
              tiling_dimension: [1, $records, 1]
              offset: [0, 0, $k]
              tile_traversal: [{dimension: 0, stride: 1, wrap: $features}]
          - {from: forest$(l)_$k, to: scores$l, packet_id: $k, merge_order: $k}
