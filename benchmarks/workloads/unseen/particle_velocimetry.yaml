# Particle image velocimetry: windows from two exposures of a seeded flow are cross-correlated in the frequency domain,
# with a two-dimensional transform each way. The kernels' cycles are estimates.
description: Cross-correlates 32 x 32 windows of image pairs from two cameras, and finds each peak
params: {cameras: 2, width: 1280, side: 32, area: $(side * side), windows: $(width / side)}
repeat:
  - for: {c: $cameras}
    buffers:
      turn$c: {dtype: cint32, shape: [$side, $side], num_buffers: 2}
    kernels:
      cross$c:            # the product of the two spectra, and the inverse transform of its rows
        cycles: 3300
        inputs: [{dtype: cint16, size: $area}, {dtype: cint16, size: $area}]
        outputs: [{dtype: cint32, size: $area, origins: new}]
      peak$c:             # the inverse transform of the columns, and a sub-pixel fit
        cycles: 3900
        inputs: [{dtype: cint32, size: $area}]
        outputs: [{dtype: float, size: 4, kind: stream, origins: new}]
    sinks:
      vectors$c: {dtype: float, clock: 250 MHz}
    connections:
      - {from: cross$c, to: turn$c}
      - {from: turn$c, to: peak$c, read: {rearrange: "y x -> x y"}}
      - {from: peak$c, to: vectors$c}
    expect:
      - {at: peak$c, same_as: "cross$c.out[0]", transposed: [$side, $side]}
    repeat:
      - for: {e: 2}       # the frame grabber sends both exposures together
        sources:
          shot$(c)_$e: {dtype: int16, width: 32, clock: 150 MHz, sample_rate: 200 MSa/s, fifo_depth: 32, start: 0 ns}
        buffers:
          band$(c)_$e: {dtype: int16, shape: [$width, $side], num_buffers: 2}
        kernels:
          forward$(c)_$e:
            cycles: 3100
            inputs: [{dtype: int16, size: $area}]
            outputs: [{dtype: cint16, size: $area, origins: keep}]
        connections:
          - {from: shot$(c)_$e, to: band$(c)_$e}
          - {from: band$(c)_$e, to: forward$(c)_$e, read: {rearrange: "y (w x) -> w y x", axes: {x: $side}}}
          - {from: forward$(c)_$e, to: "cross$c.in[$e]"}
        expect:
          - at: cross$c.in[$e]
            same_as: shot$(c)_$e
            rearrange: "y w x -> w y x"
            axes: {y: $side, w: $windows, x: $side}
