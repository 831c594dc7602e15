# Lens correction in a headset, just ahead of the display's scan: each eye's pixels are cut into 8 x 8 blocks, which two
# cores take in turn for colour fringes and panel uniformity. The kernels' cycles are estimates.
description: Corrects colour fringes and uniformity for two headset displays, eight lines ahead of the scan
params: {eyes: 2, width: 1920, cores: 2, blocks: $(width / 8 / cores), block: {dtype: uint32, size: 64}}
device: xcve2302
repeat:
  - for: {e: $eyes}
    sources:
      render$e: {dtype: uint32, width: 64, clock: 200 MHz, sample_rate: 332 MSa/s, fifo_depth: 16}
    buffers:
      lines$e: {dtype: uint32, shape: [$width, 8], num_buffers: 2}
      scan$e: {dtype: uint32, shape: [$width, 8], num_buffers: 2}
    sinks:
      panel$e: {dtype: uint32, width: 128, clock: 150 MHz}
    connections:
      - {from: render$e, to: lines$e}
      - {from: scan$e, to: panel$e}
    expect:
      - {at: panel$e, same_as: render$e, max_latency: 100 us}
    repeat:
      - for: {c: $cores}
        kernels:
          fringe$(e)_$c: {cycles: 250, inputs: [$block], outputs: [$block]}
          demura$(e)_$c: {cycles: 160, inputs: [$block], outputs: [$block]}
        connections:
          - from: lines$e.out[$c]
            to: fringe$(e)_$c
            read: &own_blocks
              tiling_dimension: [8, 8]
              offset: [$(8 * c), 0]
              tile_traversal: [{dimension: 0, stride: $(8 * cores), wrap: $blocks}]
          - {from: fringe$(e)_$c, to: demura$(e)_$c}
          - {from: demura$(e)_$c, to: "scan$e.in[$c]", write: *own_blocks}
        expect:
          - at: fringe$(e)_$c
            same_as: render$e
            rearrange: "y block core x -> block y x"
            axes: {y: 8, block: $blocks, core: $cores, x: 8}
            select: {core: $c}
