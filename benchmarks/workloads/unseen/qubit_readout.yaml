# Readout of superconducting qubits: each feedline's pulse goes to one demodulator for each qubit, and batches of shots
# are sorted by qubit for a state classifier. The kernels' cycles are estimates.
description: Frequency-multiplexed readout of 16 qubits on four feedlines, with a shot every 4 us
params: {lines: 4, qubits: 4, pulse: 1024, bins: 16, shots: 64}
repeat:
  - for: {f: $lines}
    sources:
      adc$f:
        dtype: cint16
        width: 64
        clock: 312.5 MHz
        sample_rate: 500 MSa/s
        bursts: {samples: $pulse, period: 4 us}
        fifo_depth: 32
    buffers:
      traces$f: {dtype: cint32, shape: [$bins, $qubits, $shots], num_buffers: 2}
    kernels:
      classify$f:             # all shots of one qubit in a call, with eight scores for each
        cycles: 14000
        inputs: [{dtype: cint32, size: $(bins * shots)}]
        outputs: [{dtype: float, size: $(8 * shots), origins: new}]
    sinks:
      states$f: {dtype: float, interface: gmio}
    connections:
      - {from: traces$f, to: classify$f, read: {rearrange: "shot qubit bin -> qubit shot bin"}}
      - {from: classify$f, to: states$f}
    expect:
      - {at: states$f, same_as: "classify$f.out[0]", max_latency: 400 us}
    repeat:
      - for: {q: $qubits}
        kernels:
          demod$(f)_$q:
            cycles: 1100
            inputs: [{dtype: cint16, size: $pulse}]
            outputs: [{dtype: cint32, size: $bins, kind: stream, origins: new}]
        connections:
          - {from: adc$f, to: demod$(f)_$q}
          - from: demod$(f)_$q
            to: traces$f.in[$q]
            write: {tiling_dimension: [$bins, 1, $shots], offset: [0, $q, 0]}
        expect:
          - {at: demod$(f)_$q, contiguous: $pulse}
          - at: classify$f
            same_as: demod$(f)_$q.out[0]
            rearrange: "shot bin -> qubit shot bin"
            axes: {qubit: $qubits, shot: $shots, bin: $bins}
            select: {qubit: $q}
