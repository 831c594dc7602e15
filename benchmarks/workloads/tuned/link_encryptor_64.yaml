# An inline encryptor for a link that carries four channels in time slots. Each channel's 256-byte cells go by packet
# to its own cipher core, and are authenticated and put back into their slots.
description: Encryption and authentication of four 400 Mb/s channels over packet-switched streams
params: {channels: 4, cell: {dtype: uint8, size: 256}}
sources:
  plain: {dtype: uint8, clock: 156.25 MHz, instances: $channels, group: 16, sample_rate: 50 MSa/s, fifo_depth: 16}
buffers:
  ingress: {dtype: uint8, shape: [16, $channels, 16], num_buffers: 2}
  egress: {dtype: uint8, shape: [16, $channels, 16], num_buffers: 2}
sinks:
  cipher: {dtype: uint8, width: 64, clock: 156.25 MHz}
connections:
  - {from: plain, to: ingress}
  - {from: egress, to: cipher}
expect:
  - {at: cipher, same_as: plain, max_latency: 16 us}
repeat:
  - for: {c: $channels}
    kernels:
      chacha$c: {cycles: 2400, inputs: [$cell], outputs: [$cell]}
      poly$c: {cycles: 1500, inputs: [$cell], outputs: [$cell, {dtype: uint32, kind: stream, size: 4}]}
    sinks:
      tag$c: {dtype: uint32, clock: 156.25 MHz}
    connections:
      - {from: ingress, to: chacha$c, packet_id: $c, read: {tiling_dimension: [16, 1, 16], offset: [0, $c, 0]}}
      - {from: chacha$c, to: poly$c}
      - from: poly$c.out[0]
        to: egress
        packet_id: $c
        merge_order: $c
        write: {tiling_dimension: [16, 1, 16], offset: [0, $c, 0]}
      - {from: "poly$c.out[1]", to: tag$c}
    expect:
      - {at: chacha$c, contiguous: 256}
