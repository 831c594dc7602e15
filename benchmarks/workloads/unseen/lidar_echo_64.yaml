# A full-waveform lidar: the echo of each shot reaches four photodiodes, and is matched with the pulse and then
# searched for returns, one channel at a time. The kernels' cycles are estimates.
description: Matched filters and return detection for twelve lidar channels, at 250,000 shots a second
params: {receivers: 3, channels: 4, gate: 1024, block: 256}
repeat:
  - for: {r: $receivers}
    sources:
      adc$r:
        dtype: int8
        width: 64
        clock: 400 MHz
        instances: $channels
        group: 8
        sample_rate: 800 MSa/s
        bursts: {samples: $gate, period: 4 us}
        fifo_depth: 16
    buffers:
      shot$r: {dtype: int8, shape: [8, $channels, $(gate / 8)], num_buffers: 2}
    kernels:
      match$r:
        cycles: 140
        inputs: [{dtype: int8, size: $block}]
        outputs: [{dtype: int8, size: $block}]
      returns$r:          # the range and height of the strongest return in a block
        cycles: 170
        inputs: [{dtype: int8, size: $block}]
        outputs: [{dtype: int32, size: 2, kind: stream, origins: new}]
    sinks:
      points$r: {dtype: int32, clock: 100 MHz}
    connections:
      - {from: adc$r, to: shot$r}
      - {from: shot$r, to: match$r, read: {rearrange: "beat channel s -> channel beat s"}}
      - {from: match$r, to: returns$r}
      - {from: returns$r, to: points$r}
    expect:
      - {at: returns$r, contiguous: $gate}
      - {at: points$r, max_latency: 3 us}
