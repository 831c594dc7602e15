# The interaction stage of a recommendation model: embeddings from three groups of tables are gathered by query, and
# four cores take their pairwise dot products and the first dense layer. The kernels' cycles are estimates.
description: Feature interaction for a recommendation model in bfloat16, with a gather, a split and a join
params: {groups: 3, tables: 8, dim: 64, batch: 32, cores: 4, call: 4, share: $(batch / cores), hidden: 256}
external_memory: {bandwidth: 25 GB/s}
buffers:
  gathered: {dtype: bfloat16, shape: [$dim, $(groups * tables), $batch], num_buffers: 2}
  activations: {dtype: bfloat16, shape: [$hidden, $batch], num_buffers: 2}
sinks:
  result: {dtype: bfloat16, interface: gmio}
connections:
  - {from: activations, to: result}
expect:
  - at: result
    same_as: "dense*.out[0]"
    rearrange: "n t q h -> core n q t h"
    axes: {core: $cores, n: $(share / call), t: $(hidden / 4), q: $call, h: 4}
    select: {core: "*"}
    min_mb_per_s: 2000
repeat:
  - for: {g: $groups}
    sources:
      lookup$g: {dtype: bfloat16, interface: gmio}
    connections:
      - from: lookup$g    # table after table, each for the whole batch
        to: gathered.in[$g]
        write:
          tiling_dimension: [$dim, 1, $batch]
          offset: [0, $(g * tables), 0]
          tile_traversal: [{dimension: 1, stride: 1, wrap: $tables}]
  - for: {c: $cores}
    kernels:
      dot$c:              # 276 products and the dense features, filled up to 320
        cycles: 1900
        inputs: [{dtype: bfloat16, size: $(call * groups * tables * dim)}]
        outputs: [{dtype: bfloat16, size: $(call * 320), origins: new}]
      dense$c:
        cycles: 3300
        inputs: [{dtype: bfloat16, size: $(call * 320)}]
        outputs: [{dtype: bfloat16, size: $(call * hidden), origins: new}]
    connections:
      - from: gathered.out[$c]
        to: dot$c
        read: {tiling_dimension: [$dim, $(groups * tables), $share], offset: [0, 0, $(c * share)]}
      - {from: dot$c, to: dense$c}
      - from: dense$c
        to: activations.in[$c]
        write:
          tiling_dimension: [4, $call]
          offset: [0, $(c * share)]
          tile_traversal:
            [{dimension: 0, stride: 4, wrap: $(hidden / 4)}, {dimension: 1, stride: $call, wrap: $(share / call)}]
  - for: {c: $cores, g: $groups}
    expect:
      - {at: dot$c, same_as: lookup$g, rearrange: "t core q d -> q group t d", select: {core: $c, group: $g},
         axes: {t: $tables, core: $cores, q: $share, d: $dim, group: $groups}}
