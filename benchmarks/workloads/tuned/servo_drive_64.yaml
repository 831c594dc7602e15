# Field-oriented control of 32 servo axes. Each frame of eight readings an axis is turned so that a vector holds one
# reading of eight axes, and the regulators keep their state in a memory tile. The kernels' cycles are estimates.
description: A 200 kHz current loop for 32 servo axes, eight to a lane
device: xcve2302
params:
  lanes: 4
  axes: 8                 # in one lane
  fields: 8               # currents, bus voltage, angle, speed and set points
  frame: {dtype: float, size: 64}
sources:
  sensors:
    dtype: float
    width: 64
    clock: 250 MHz
    sample_rate: 500 MSa/s
    bursts: {samples: $(lanes * axes * fields), period: 5 us}
    fifo_depth: 8
buffers:
  readings: {dtype: float, shape: [$fields, $(lanes * axes)], num_buffers: 2}
  commands: {dtype: int32, shape: [$fields, $(lanes * axes)], num_buffers: 2}
sinks:
  pwm: {dtype: int32, width: 64, clock: 200 MHz}
connections:
  - {from: sensors, to: readings}
  - {from: commands, to: pwm}
expect:
  - at: "regulate*.in[0]"
    same_as: sensors
    rearrange: "(lane axis field) -> (field axis)"
    axes: {lane: $lanes, axis: $axes, field: $fields}
    select: {lane: "*"}
  - at: pwm
    same_as: "modulate*.out[0]"
    rearrange: "(field axis) -> (lane axis field)"
    axes: {lane: $lanes, axis: $axes, field: $fields}
    select: {lane: "*"}
  - {at: pwm, max_latency: 3 us}
repeat:
  - for: {l: $lanes}
    buffers:
      state$l: {dtype: float, shape: [64], num_buffers: 2, initial_value: 0, initial_fills: 1}
    kernels:
      park$l: {cycles: 320, inputs: [$frame], outputs: [$frame]}
      regulate$l: {cycles: 450, inputs: [$frame, $frame], outputs: [$frame, {dtype: float, size: 64, origins: new}]}
      modulate$l: {cycles: 380, inputs: [$frame], outputs: [{dtype: int32, size: 64, origins: new}]}
    connections:
      - from: readings.out[$l]
        to: park$l
        read: &turn
          tiling_dimension: [1, $axes]
          offset: [0, $(l * axes)]
          tile_traversal: [{dimension: 0, stride: 1, wrap: $fields}]
      - {from: park$l, to: "regulate$l.in[0]"}
      - {from: state$l, to: "regulate$l.in[1]"}
      - {from: "regulate$l.out[1]", to: state$l}
      - {from: "regulate$l.out[0]", to: modulate$l}
      - {from: modulate$l, to: "commands.in[$l]", write: *turn}
