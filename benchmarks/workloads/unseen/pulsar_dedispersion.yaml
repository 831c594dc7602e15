# A search for pulsars and radio bursts: detected spectra are turned into time series, cleaned of interference, and
# broadcast to six cores that each sum them along their own dispersion trials. The kernels' cycles are estimates.
description: Sub-band dedispersion of a 256-channel filterbank, with 96 trials and a boxcar search
params: {channels: 256, block: 128, sub: 16, cores: 6, trials: 16, series: $(trials * block)}
sources:
  spectra: {dtype: float, width: 64, clock: 200 MHz, instances: $channels, sample_rate: 1 MSa/s, fifo_depth: 16}
buffers:
  filterbank: {dtype: float, shape: [$channels, $block], num_buffers: 2}
  plane: {dtype: int32, shape: [$block, $trials, $cores], num_buffers: 2}
kernels:
  clean:                  # flattens the bandpass of one sub-band, and blanks interference
    cycles: 5200
    inputs: [{dtype: float, size: $(sub * block)}]
    outputs: [{dtype: int16, size: $(sub * block), origins: keep}]
sinks:
  snr: {dtype: int32, width: 64, clock: 200 MHz}
connections:
  - {from: spectra, to: filterbank}
  - {from: filterbank, to: clean, read: {rearrange: "time channel -> channel time"}}
  - {from: plane, to: snr, read: {rearrange: "core trial time -> time core trial"}}
expect:
  - {at: clean, contiguous: $block}
  - {at: "sum*.in[0]", same_as: spectra, transposed: [$block, $channels]}
  - at: snr
    same_as: "boxcar*.in[0]"
    rearrange: "trial time -> time core trial"
    axes: {core: $cores, trial: $trials, time: $block}
    select: {core: "*"}
repeat:
  - for: {c: $cores}
    kernels:
      sum$c:              # adds a sub-band in each call, and hands over the trials after the last
        cycles: 4400
        inputs: [{dtype: int16, size: $(sub * block)}]
        outputs:
          - {dtype: int32, size: $series, origins: new, every: $(channels / sub), hold: $(channels / sub)}
      boxcar$c:
        cycles: 9000
        inputs: [{dtype: int32, size: $series}]
        outputs: [{dtype: int32, size: $series}]
    connections:
      - {from: clean, to: sum$c}
      - {from: sum$c, to: boxcar$c}
      - {from: boxcar$c, to: "plane.in[$c]", write: {tiling_dimension: [$block, $trials, 1], offset: [0, 0, $c]}}
