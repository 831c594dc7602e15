# The read channel of a tape drive: the samples of four heads share each link, and every track has its own equaliser
# and detector, kept short for the timing loop. The kernels' cycles are estimates.
description: Equalises and detects eight tape tracks at 240 MSa/s each
params: {links: 2, tracks: 4, block: 128}
repeat:
  - for: {l: $links}
    sources:
      heads$l:
        {dtype: int16, width: 64, clock: 300 MHz, instances: $tracks, group: 2, sample_rate: 240 MSa/s, fifo_depth: 16}
    buffers:
      sort$l: {dtype: int16, shape: [2, $tracks, $(block / 2)], num_buffers: 2}
      weave$l: {dtype: int16, shape: [8, $tracks, $(block / 8)], num_buffers: 2}
    sinks:
      soft$l: {dtype: int16, width: 128, clock: 200 MHz}
    connections:
      - {from: heads$l, to: sort$l}
      - {from: weave$l, to: soft$l}
    expect:
      - at: soft$l
        same_as: heads$l
        rearrange: "n pair track s -> n track pair s"
        axes: {n: $(block / 8), pair: 4, track: $tracks, s: 2}
        max_latency: 3 us
    repeat:
      - for: {t: $tracks}
        kernels:
          equalise$(l)_$t:
            cycles: 190
            inputs: [{dtype: int16, size: $block, margin: 16}]
            outputs: [{dtype: int16, size: $block}]
          detect$(l)_$t:
            cycles: 430
            inputs: [{dtype: int16, size: $block}]
            outputs: [{dtype: int16, size: $block}]
        connections:
          - from: sort$l.out[$t]
            to: equalise$(l)_$t
            read: {tiling_dimension: [2, 1, $(block / 2)], offset: [0, $t, 0]}
          - {from: equalise$(l)_$t, to: detect$(l)_$t}
          - from: detect$(l)_$t
            to: weave$l.in[$t]
            write: {tiling_dimension: [8, 1, $(block / 8)], offset: [0, $t, 0]}
        expect:
          - {at: equalise$(l)_$t, contiguous: $block}
