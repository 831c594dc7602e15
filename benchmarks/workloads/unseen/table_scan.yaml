# A database query on rows that stream in from storage: memory tiles turn pages of rows into columns, one core tests
# the key columns and another sums the value columns under its mask. The kernels' cycles are estimates.
description: Filters and aggregates a row-store table from four drives, column by column
params: {drives: 4, fields: 8, keys: 3, values: $(fields - keys), rows: 512, pages: 8}
repeat:
  - for: {i: $drives}
    sources:
      drive$i: {dtype: int32, width: 128, clock: 250 MHz}
    buffers:
      extent$i: {dtype: int32, shape: [$fields, $rows, $pages], num_buffers: 2}
    kernels:
      where$i:            # a group number for each row, or -1
        cycles: 1400
        inputs: [{dtype: int32, size: $(rows * keys)}]
        outputs: [{dtype: int32, size: $rows, origins: new}]
      total$i:            # gives up its table of sums after each extent
        cycles: 3900
        inputs: [{dtype: int32, size: $(rows * values)}, {dtype: int32, size: $rows}]
        outputs: [{dtype: int64, size: $(64 * values), every: $pages, hold: $pages, origins: new}]
    sinks:
      sums$i: {dtype: int64, interface: gmio}
    connections:
      - {from: drive$i, to: extent$i}
      - from: extent$i.out[0]
        to: where$i
        read:
          tiling_dimension: [1, $rows, 1]
          tile_traversal: [{dimension: 0, stride: 1, wrap: $keys}, {dimension: 2, stride: 1, wrap: $pages}]
      - from: extent$i.out[1]
        to: total$i.in[0]
        read:
          tiling_dimension: [1, $rows, 1]
          offset: [$keys, 0, 0]
          tile_traversal: [{dimension: 0, stride: 1, wrap: $values}, {dimension: 2, stride: 1, wrap: $pages}]
      - {from: where$i, to: "total$i.in[1]"}
      - {from: total$i, to: sums$i}
expect:
  - at: "where*.in[0]"
    same_as: "drive*"
    rearrange: "(row field) -> (field row)"
    axes: {row: $rows, field: $fields}
    crop: {field: [0, $values]}
  - at: "total*.in[0]"
    same_as: "drive*"
    rearrange: "(row field) -> (field row)"
    axes: {row: $rows, field: $fields}
    crop: {field: [$keys, 0]}
  - {at: "drive*", min_mb_per_s: 3500}
  - {at: "sums*", same_as: "total*.out[0]"}
