# A substation's phasor measurement unit: the three voltages and three currents of each feeder are filtered to phasors,
# and combined into symmetrical components. The kernels' cycles are estimates.
description: Synchrophasors for four feeders of six channels, at 1024 samples in each 50 Hz cycle
params: {feeders: 4, channels: 6, cycle: 1024, phasors: 256}
repeat:
  - for: {f: $feeders}
    sources:
      adc$f: {dtype: int32, clock: 100 MHz, instances: $channels, sample_rate: 51.2 kSa/s, fifo_depth: 16}
    buffers:
      wave$f: {dtype: int32, shape: [$channels, $cycle], num_buffers: 2}
      phases$f: {dtype: cfloat, shape: [$phasors, $channels], num_buffers: 2}
    kernels:
      sequence$f:
        cycles: 24000
        inputs: [{dtype: cfloat, size: $(phasors * channels)}]
        outputs: [{dtype: cfloat, size: $(phasors * channels), origins: new}]
    sinks:
      report$f: {dtype: cfloat, width: 64, clock: 100 MHz}
    connections:
      - {from: adc$f, to: wave$f}
      - from: phases$f
        to: sequence$f
        read: {rearrange: "channel (block t) -> block channel t", axes: {t: 8}}
      - {from: sequence$f, to: report$f}
    expect:
      - {at: report$f, same_as: "sequence$f.out[0]", max_latency: 25 ms}
    repeat:
      - for: {c: $channels}
        kernels:
          estimate$(f)_$c:    # mixes down, and filters over two cycles
            cycles: 140000
            inputs: [{dtype: int32, size: $cycle, margin: $cycle}]
            outputs: [{dtype: cfloat, size: $phasors, origins: new}]
        connections:
          - {from: "wave$f.out[$c]", to: estimate$(f)_$c, read: {tiling_dimension: [1, $cycle], offset: [$c, 0]}}
          - from: estimate$(f)_$c
            to: phases$f.in[$c]
            write: {tiling_dimension: [$phasors, 1], offset: [0, $c]}
        expect:
          - {at: estimate$(f)_$c, contiguous: $cycle}
          - at: sequence$f
            same_as: estimate$(f)_$c.out[0]
            rearrange: "(block t) -> block channel t"
            axes: {block: $(phasors / 8), channel: $channels, t: 8}
            select: {channel: $c}
