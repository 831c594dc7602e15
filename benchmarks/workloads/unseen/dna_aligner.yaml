# Banded Smith-Waterman alignment of DNA reads against candidate windows of a genome, 32 pairs side by side in the
# vector lanes. The kernels' cycles and the memory's bandwidth are estimates.
description: Aligns batches of short DNA reads from external memory on six pairs of cores
params: {lanes: 6, read: 152, window: 184, pairs: 32, batches: 8, record: $(read + window)}
external_memory: {bandwidth: 20 GB/s}
repeat:
  - for: {i: $lanes}
    sources:
      jobs$i: {dtype: uint8, interface: gmio}      # each record is a read, and then its window
    buffers:
      batch$i: {dtype: uint8, shape: [$record, $(pairs * batches)], num_buffers: 2}
    kernels:
      score$i:            # leaves two bits of direction for each cell of a band of 8
        cycles: 9500
        inputs: [{dtype: uint8, size: $(read * pairs)}, {dtype: uint8, size: $(window * pairs)}]
        outputs: [{dtype: uint16, size: $(read * pairs), origins: new}]
      trace$i:
        cycles: 8200
        inputs: [{dtype: uint16, size: $(read * pairs)}]
        outputs: [{dtype: uint32, size: $(16 * pairs), origins: new}]
    sinks:
      cigars$i: {dtype: uint32, interface: gmio}
    connections:
      - {from: jobs$i, to: batch$i}
      - from: batch$i.out[0]
        to: score$i.in[0]
        read:
          tiling_dimension: [4, $pairs]
          tile_traversal: [{dimension: 0, stride: 4, wrap: $(read / 4)}, {dimension: 1, stride: $pairs, wrap: $batches}]
      - from: batch$i.out[1]
        to: score$i.in[1]
        read:
          tiling_dimension: [4, $pairs]
          offset: [$read, 0]
          tile_traversal:
            - {dimension: 0, stride: 4, wrap: $(window / 4)}
            - {dimension: 1, stride: $pairs, wrap: $batches}
      - {from: score$i, to: trace$i}
      - {from: trace$i, to: cigars$i}
expect:
  - at: "score*.in[0]"
    same_as: "jobs*"
    rearrange: "(pair word base) -> (word pair base)"
    axes: {pair: $pairs, word: $(record / 4), base: 4}
    crop: {word: [0, $(window / 4)]}
  - at: "score*.in[1]"
    same_as: "jobs*"
    rearrange: "(pair word base) -> (word pair base)"
    axes: {pair: $pairs, word: $(record / 4), base: 4}
    crop: {word: [$(read / 4), 0]}
  - {at: "cigars*", same_as: "trace*.out[0]", min_mb_per_s: 200}
