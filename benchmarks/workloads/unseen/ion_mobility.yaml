# A multiplexed ion-mobility mass spectrometer: 127 flight-time spectra are gathered in external memory, and a Hadamard
# transform along the drift time undoes the ion gate's code. The kernels' cycles are estimates.
description: Baseline removal and Hadamard decoding of 127 x 16384 ion-mobility frames, for two detectors
params: {detectors: 2, gates: 127, flight: 16384, strip: 256, bins: 16, strips: $(flight / strip)}
external_memory: {bandwidth: 20 GB/s}
repeat:
  - for: {d: $detectors}
    sources:
      digitiser$d:
        dtype: int16
        width: 64
        clock: 250 MHz
        sample_rate: 500 MSa/s
        bursts: {samples: $flight, period: 100 us}
        fifo_depth: 512
    buffers:
      frame$d: {dtype: int16, shape: [$flight, $gates], external: true, num_buffers: 2}
      strip$d: {dtype: int16, shape: [$strip, $gates], num_buffers: 2}
      decoded$d: {dtype: int32, shape: [$strip, 128], num_buffers: 2}
    kernels:
      baseline$d:
        cycles: 2200
        inputs: [{dtype: int16, size: 4096}]
        outputs: [{dtype: int16, size: 4096, origins: keep}]
      hadamard$d:             # the code has 127 gates, so a row of zeros goes in front
        cycles: 3600
        inputs: [{dtype: int16, size: $(128 * bins)}]
        outputs: [{dtype: int32, size: $(128 * bins), origins: new}]
    sinks:
      mobilograms$d: {dtype: int32, width: 128, clock: 200 MHz}
    connections:
      - {from: digitiser$d, to: baseline$d}
      - {from: baseline$d, to: frame$d}
      - {from: frame$d, to: strip$d, read: {rearrange: "gate (s t) -> s gate t", axes: {t: $strip}}}
      - from: strip$d
        to: hadamard$d
        read:
          tiling_dimension: [$bins, 128]
          offset: [0, -1]
          tile_traversal: [{dimension: 0, stride: $bins, wrap: $(strip / bins)}]
      - {from: hadamard$d, to: decoded$d, write: {rearrange: "g drift t -> drift (g t)", axes: {t: $bins}}}
      - {from: decoded$d, to: mobilograms$d, read: {rearrange: "drift t -> t drift"}}
    expect:
      - {at: baseline$d, contiguous: 4096}
      - at: hadamard$d
        same_as: digitiser$d
        rearrange: "gate (g t) -> g gate t"
        axes: {gate: $gates, g: $(flight / bins), t: $bins}
        halo: {gate: [1, 0]}
      - {at: mobilograms$d, same_as: "hadamard$d.out[0]", transposed: [128, $bins], min_mb_per_s: 650}
