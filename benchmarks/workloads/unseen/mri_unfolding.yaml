# Parallel MRI: each core unfolds aliased image rows from eight coils with stored SENSE weights, which doubles the rows.
# The kernels' cycles are estimates.
description: SENSE unfolding of eight-coil MRI slices on four cores, from and to external memory
params: {cores: 4, coils: 8, width: 256, rows: 128, vec: 4, band: $(rows / cores)}
external_memory: {bandwidth: 20 GB/s}
repeat:
  - for: {i: $cores}
    buffers:
      aliased$i: {dtype: cint16, shape: [$width, $band, $coils], external: true}
      weights$i: {dtype: cint16, shape: [$(2 * coils * width), $band], external: true}
      coil_rows$i: {dtype: cint16, shape: [$width, $band, $coils], num_buffers: 2}
      unfolded$i: {dtype: cfloat, shape: [$width, $band, 2], num_buffers: 2}
      image$i: {dtype: cfloat, shape: [$width, $band, 2], external: true}
    kernels:
      unfold$i:           # one aliased row in, and the two rows that overlap in it out
        cycles: 1100
        inputs: [{dtype: cint16, size: $(coils * width)}, {dtype: cint16, size: $(2 * coils * width)}]
        outputs: [{dtype: cint32, size: $(2 * width), origins: new}]
      shade$i:            # to floating point, with the intensity correction
        cycles: 1800
        inputs: [{dtype: cint32, size: $(2 * width)}]
        outputs: [{dtype: cfloat, size: $(2 * width)}]
    connections:
      - {from: aliased$i, to: coil_rows$i}
      - from: coil_rows$i
        to: unfold$i.in[0]
        read: {rearrange: "coil y (x v) -> y x coil v", axes: {v: $vec}}
      - {from: weights$i, to: "unfold$i.in[1]"}
      - {from: unfold$i, to: shade$i}
      - {from: shade$i, to: unfolded$i, write: {rearrange: "y half x -> half y x"}}
      - {from: unfolded$i, to: image$i}
    expect:
      - at: unfold$i.in[0]
        same_as: aliased$i
        rearrange: "coil y x v -> y x coil v"
        axes: {coil: $coils, y: $band, x: $(width / vec), v: $vec}
      - {at: "unfold$i.in[1]", same_as: weights$i}
      - at: image$i
        same_as: unfold$i.out[0]
        rearrange: "y half x -> half y x"
        axes: {y: $band, half: 2, x: $width}
        min_mb_per_s: 600
