# A pulsed radar's corner turn. Each lane carries four channels, and is the same:
#
#   adc -> chirp -> range (FFT, cint16 to cint32) -> cube -> doppler (FFT) -> map
#
# The kernels' cycles are assumptions: put in your own.
description: Range and Doppler FFTs for 16 radar channels, with bursts, bit growth and a corner turn
params:
  lanes: 4
  channels: 4             # in one lane
  samples: 256            # of one chirp, and so the range bins
  chirps: 32              # of one frame, and so the Doppler bins
  period: 4 us            # from one chirp to the next
repeat:
  - for: {i: $lanes}
    sources:
      adc$i:
        dtype: cint16
        width: 64
        clock: 250 MHz
        instances: $channels
        sample_rate: 100 MSa/s
        bursts: {samples: $samples, period: $period}
    buffers:
      chirp$i: {dtype: cint16, shape: [$channels, $samples], num_buffers: 2}
      cube$i: {dtype: cint32, shape: [$samples, $channels, $chirps], num_buffers: 2}
    kernels:
      range$i:
        function: fft
        cycles: 700
        inputs: [{dtype: cint16, size: $samples}]
        outputs: [{dtype: cint32, size: $samples, origins: keep}]   # bin n stands where sample n stood
      doppler$i:          # 16 range bins in one call
        function: fft
        points: $chirps
        cycles: 1500
        inputs: [{dtype: cint32, size: $(16 * chirps)}]
        outputs: [{dtype: cint32, size: $(16 * chirps)}]
    sinks:
      map$i: {dtype: cint32, width: 128, clock: 250 MHz}
    connections:
      - {from: adc$i, to: chirp$i}
      - name: sort$i
        from: chirp$i
        to: range$i
        read: {rearrange: "sample channel -> channel sample"}
      - {from: range$i, to: cube$i}
      - name: turn$i
        from: cube$i
        to: doppler$i
        read: {rearrange: "chirp channel bin -> channel bin chirp"}
      - {from: doppler$i, to: map$i}
    expect:
      - {at: range$i, contiguous: $samples}
      - at: doppler$i
        same_as: adc$i
        rearrange: "(chirp bin channel) -> (channel bin chirp)"
        axes: {chirp: $chirps, bin: $samples, channel: $channels}
      - {at: map$i, same_as: "doppler$i.in[0]", max_latency: 150 us}
