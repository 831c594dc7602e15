# A domain of execution, as in AMD's Brook+: only a box is processed, and the rest of the output keeps its contents.
# The input is in[y][x] = y + 0.1 x, so 1.1 to 4.4 appear in rows and columns 1 to 4, with zeros elsewhere.
# Another box: --set 'params.offset=[6, 5, 0, 0]'. What overhangs the buffer is clipped.
description: Copies a 4 x 4 box of an 8 x 8 input into a zeroed output
params:
  offset: [1, 1, 0, 0]
  size: [4, 4, 1, 1]
sources:
  din: {dtype: float, width: 64, file: data/domain_input.txt}
buffers:
  input: {dtype: float, shape: [8, 8]}
  output: {dtype: float, shape: [8, 8], initial_value: 0}
sinks:
  dout: {dtype: float, width: 64}
connections:
  - {from: din, to: input}
  - name: box
    from: input
    to: output
    read: {domain_offset: $offset, domain_size: $size}
    write: {domain_offset: $offset, domain_size: $size}
  - {from: output, to: dout}
