# Quasi-Monte Carlo pricing of Asian options: normal draws from external memory pass a Brownian bridge, and then go to
# four pricers, each with its own volatility. The kernels' cycles are estimates.
description: Brownian bridges over 64 dates on three lanes, each priced under four volatility scenarios
params: {lanes: 3, scenarios: 4, dates: 64, batch: 512, batches: 16, vector: 32}
external_memory: {bandwidth: 20 GB/s}
repeat:
  - for: {i: $lanes}
    buffers:
      draws$i: {dtype: float, shape: [$dates, $(batch * batches)], external: true}
      stage$i: {dtype: float, shape: [$dates, $batch], num_buffers: 2}
      walks$i: {dtype: bfloat16, shape: [$batch, $dates], num_buffers: 2}
      book$i: {dtype: float, shape: [$scenarios, $batch], num_buffers: 2}
      payoffs$i: {dtype: float, shape: [$scenarios, $(batch * batches)], external: true}
    kernels:
      bridge$i:               # all dates of one vector of paths
        cycles: 2800
        inputs: [{dtype: float, size: $(dates * vector)}]
        outputs: [{dtype: bfloat16, size: $(dates * vector), origins: keep}]
    connections:
      - {from: draws$i, to: stage$i}
      - {from: stage$i, to: bridge$i, read: {rearrange: "(g path) date -> g date path", axes: {path: $vector}}}
      - {from: bridge$i, to: walks$i, write: {rearrange: "g date path -> date (g path)", axes: {path: $vector}}}
      - {from: book$i, to: payoffs$i}
    expect:
      - {at: payoffs$i, min_mb_per_s: 120}
    repeat:
      - for: {s: $scenarios}
        kernels:
          price$(i)_$s:       # eight dates of every path in a call, and payoffs after the last date
            cycles: 5200
            inputs: [{dtype: bfloat16, size: $(8 * batch)}]
            outputs: [{dtype: float, size: $batch, every: $(dates / 8), at_call: $(dates / 8 - 1), origins: new}]
        connections:
          - {from: walks$i, to: price$(i)_$s}
          - {from: price$(i)_$s, to: "book$i.in[$s]", write: {tiling_dimension: [1, $batch], offset: [$s, 0]}}
        expect:
          - {at: price$(i)_$s, same_as: draws$i, transposed: [$batch, $dates]}
          - at: payoffs$i
            same_as: price$(i)_$s.out[0]
            rearrange: "path -> path scenario"
            axes: {path: $batch, scenario: $scenarios}
            select: {scenario: $s}
