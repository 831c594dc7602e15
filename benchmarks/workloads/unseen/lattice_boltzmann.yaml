# One time step of a D2Q9 lattice-Boltzmann flow solver, for several small cavities at once. Each tile is read with a
# border of one cell in all nine planes; the kernels' cycles and the memory's bandwidth are estimates.
description: Streams and collides four 64 x 48 lattice-Boltzmann grids in floating point
params: {cases: 4, W: 64, H: 48, Q: 9, w: 32, h: 8}
external_memory: {bandwidth: 30 GB/s, write_bandwidth: 24 GB/s}
repeat:
  - for: {i: $cases}
    buffers:
      Old$i: {dtype: float, shape: [$W, $H, $Q], external: true}
      grid$i: {dtype: float, shape: [$W, $H, $Q], num_buffers: 2}
      band$i: {dtype: float, shape: [$W, $h, $Q], num_buffers: 2}
      New$i: {dtype: float, shape: [$W, $H, $Q], external: true}
    kernels:
      collide$i:
        cycles: 7400
        inputs: [{dtype: float, size: $((w + 2) * (h + 2) * Q)}]
        outputs: [{dtype: float, size: $(w * h * Q), origins: new}]
    connections:
      - {from: Old$i, to: grid$i}
      - from: grid$i
        to: collide$i
        read:
          tiling_dimension: [$(w + 2), $(h + 2), $Q]
          offset: [-1, -1, 0]
          tile_traversal: [{dimension: 0, stride: $w, wrap: $(W / w)}, {dimension: 1, stride: $h, wrap: $(H / h)}]
      - from: collide$i
        to: band$i
        write: {tiling_dimension: [$w, $h, $Q], tile_traversal: [{dimension: 0, stride: $w, wrap: $(W / w)}]}
      - from: band$i
        to: New$i
        write: {tiling_dimension: [$W, $h, $Q], tile_traversal: [{dimension: 1, stride: $h, wrap: $(H / h)}]}
expect:
  - at: "collide*.in[0]"
    same_as: "Old*"
    rearrange: "q (j y) (i x) -> j i q y x"
    axes: &grid {q: $Q, j: $(H / h), y: $h, i: $(W / w), x: $w}
    halo: {y: 1, x: 1}
  - {at: "New*", same_as: "collide*.out[0]", rearrange: "j i q y x -> q (j y) (i x)", axes: *grid, min_mb_per_s: 1200}
