# A radio test set emulates a fading channel from two transmit to four receive antennas. Each path is a filter, and a
# cascade adds the two paths into one antenna; the kernels' cycles are estimates.
description: A 2 x 4 MIMO fading emulator at 122.88 MSa/s, with a real-time output
params:
  rx: 4
  block: {dtype: cint16, size: 64}
  history: {dtype: cint16, size: 64, margin: 16}
  partial: {dtype: cint32, size: 64, kind: cascade}
sources:
  adc: {dtype: cint16, width: 64, clock: 245.76 MHz, instances: 2, sample_rate: 122.88 MSa/s, fifo_depth: 16}
buffers:
  sent: {dtype: cint16, shape: [2, 64], num_buffers: 2}
  heard: {dtype: cint16, shape: [$rx, 64], num_buffers: 3}
sinks:
  dac: {dtype: cint16, width: 128, clock: 245.76 MHz, sample_rate: 491.52 MSa/s, fifo_depth: 64}
connections:
  - {from: adc, to: sent}
  - {from: heard, to: dac}
expect:
  - at: dac
    same_as: "second*.out[0]"
    rearrange: "n -> (n antenna)"
    axes: {n: 64, antenna: $rx}
    select: {antenna: "*"}
  - {at: dac, max_latency: 3 us}
repeat:
  - for: {r: $rx}
    kernels:
      first$r: {cycles: 420, inputs: [$history], outputs: [$partial]}
      second$r: {cycles: 450, inputs: [$history, $partial], outputs: [$block]}
    connections:
      - {from: "sent.out[0]", to: first$r, read: {tiling_dimension: [1, 64], offset: [0, 0]}}
      - {from: "sent.out[1]", to: "second$r.in[0]", read: {tiling_dimension: [1, 64], offset: [1, 0]}}
      - {from: first$r, to: "second$r.in[1]"}
      - {from: second$r, to: "heard.in[$r]", write: {tiling_dimension: [1, 64], offset: [$r, 0]}}
    expect:
      - {at: first$r, contiguous: 64}
      - {at: "second$r.in[0]", contiguous: 64}
