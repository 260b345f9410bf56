// test run
// A FIFO ignores subscripts, so a read by columns gets the rows.
// call 1 2 3 4 5 6 => 1 3 5 2 4 6
func.func @by_columns(%a: memref<2x3xi32>) -> memref<2x3xi32> attributes {dataflow} {
  %b = memref.alloc() : memref<2x3xi32>
  %link = memref.alloc() {name = "link"} : memref<2x3xi32, "stream:1">
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 3 {
      %v = affine.load %a[%i, %j] : memref<2x3xi32>
      affine.store %v, %link[%i, %j] : memref<2x3xi32, "stream:1">
    }
  }
  affine.for %j = 0 to 3 {
    affine.for %i = 0 to 2 {
      %v = affine.load %link[%i, %j] : memref<2x3xi32, "stream:1">
      affine.store %v, %b[%i, %j] : memref<2x3xi32>
    }
  }
  return %b : memref<2x3xi32>
}
// -----
// A read takes a token even if its value is not used, and two reads of one element take two.
// call 1 2 4 8 => 6
func.func @every_read_counts(%a: memref<4xi32>) -> memref<i32> attributes {dataflow} {
  %b = memref.alloc() : memref<i32>
  %link = memref.alloc() {name = "link"} : memref<4xi32, "stream:1">
  affine.for %i = 0 to 4 {
    %v = affine.load %a[%i] : memref<4xi32>
    affine.store %v, %link[%i] : memref<4xi32, "stream:1">
  }
  %first = affine.load %link[0] : memref<4xi32, "stream:1">
  %second = affine.load %link[1] : memref<4xi32, "stream:1">
  %third = affine.load %link[1] : memref<4xi32, "stream:1">
  %last = affine.load %link[3] : memref<4xi32, "stream:1">
  %sum = arith.addi %second, %third : i32
  affine.store %sum, %b[] : memref<i32>
  return %b : memref<i32>
}
// -----
// The data chooses each FIFO. The reader empties one and then the other.
// call 1 0 0 1 => 1 2 0 3
// call 1 0 2 1 => fault
!lanes = memref<2x2xi32, "stream:2;ST">
func.func @chosen_at_run_time(%lane: memref<4xi32>) -> memref<2x2xi32> attributes {dataflow} {
  %b = memref.alloc() : memref<2x2xi32>
  %lanes = memref.alloc() {name = "lanes"} : !lanes
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to 4 {
    %v = affine.load %lane[%i] : memref<4xi32>
    %chosen = arith.index_cast %v : i32 to index
    %place = arith.index_cast %i : index to i32
    memref.store %place, %lanes[%chosen, %c0] : !lanes
  }
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      %v = affine.load %lanes[%i, %j] : !lanes
      affine.store %v, %b[%i, %j] : memref<2x2xi32>
    }
  }
  return %b : memref<2x2xi32>
}
// -----
// The caller fills a FIFO that is an argument, and empties one that is a result.
// call 1 2 3 => 2 4 6
!fifo = memref<3xi32, "stream:1">
func.func @at_the_top(%a: !fifo) -> !fifo attributes {dataflow} {
  %b = memref.alloc() {name = "doubled"} : !fifo
  affine.for %i = 0 to 3 {
    %v = affine.load %a[2 - %i] : !fifo
    %w = arith.addi %v, %v : i32
    affine.store %w, %b[%i] : !fifo
  }
  return %b : !fifo
}
// -----
// The reader of a plain array waits for its writer, in each of five iterations that overlap.
// call 1 2 3 4 5 6 7 8 9 10 => 2 1 4 3 6 5 8 7 10 9
func.func @ping_pong(%a: memref<5x2xi32>) -> memref<5x2xi32> {
  %b = memref.alloc() : memref<5x2xi32>
  %row = memref.alloc() {name = "row"} : memref<2xi32>
  affine.for %n = 0 to 5 {
    affine.for %i = 0 to 2 {
      %v = affine.load %a[%n, %i] : memref<5x2xi32>
      affine.store %v, %row[%i] : memref<2xi32>
    }
    affine.for %i = 0 to 2 {
      %v = affine.load %row[1 - %i] : memref<2xi32>
      affine.store %v, %b[%n, %i] : memref<5x2xi32>
    }
  } {dataflow}
  return %b : memref<5x2xi32>
}
// -----
// A `dataflow` loop in another loop, whose first process returns a scalar to the second.
// call 1 2 3 4 5 6 => 2 4 6 8 10 12
func.func @twice(%a: memref<2x3xi32>, %u: index, %t: index) -> i32 {
  %v = memref.load %a[%u, %t] : memref<2x3xi32>
  %w = arith.addi %v, %v : i32
  return %w : i32
}
func.func @nested(%a: memref<2x3xi32>) -> memref<2x3xi32> {
  %b = memref.alloc() : memref<2x3xi32>
  affine.for %u = 0 to 2 {
    affine.for %t = 0 to 3 {
      %w = func.call @twice(%a, %u, %t) : (memref<2x3xi32>, index, index) -> i32
      affine.store %w, %b[%u, %t] : memref<2x3xi32>
    } {dataflow}
  }
  return %b : memref<2x3xi32>
}
// -----
// An update in place, behind a shallow FIFO. Both loops use the temporary `t`, and neither waits.
// call 1 2 3 4 5 => 2 4 6 8 10
func.func @in_place(%a: memref<5xi32>) -> memref<5xi32> attributes {dataflow} {
  %link = memref.alloc() {name = "link"} : memref<5xi32, "stream:1">
  %t = memref.alloc() {name = "t"} : memref<i32>
  affine.for %i = 0 to 5 {
    %v = affine.load %a[%i] : memref<5xi32>
    affine.store %v, %t[] : memref<i32>
    %w = affine.load %t[] : memref<i32>
    affine.store %w, %link[%i] : memref<5xi32, "stream:1">
  }
  affine.for %i = 0 to 5 {
    %v = affine.load %link[%i] : memref<5xi32, "stream:1">
    affine.store %v, %t[] : memref<i32>
    %w = affine.load %t[] : memref<i32>
    %sum = arith.addi %w, %w : i32
    affine.store %sum, %a[%i] : memref<5xi32>
  }
  return %a : memref<5xi32>
}
// -----
// The same, but the writer starts at the end, which the reader has yet to reach.
// call 1 2 3 4 5 => fault
func.func @overtaking(%a: memref<5xi32>) -> memref<5xi32> attributes {dataflow} {
  %link = memref.alloc() {name = "link"} : memref<5xi32, "stream:1">
  affine.for %i = 0 to 5 {
    %v = affine.load %a[%i] : memref<5xi32>
    affine.store %v, %link[%i] : memref<5xi32, "stream:1">
  }
  affine.for %i = 0 to 5 {
    %v = affine.load %link[%i] : memref<5xi32, "stream:1">
    affine.store %v, %a[4 - %i] : memref<5xi32>
  }
  return %a : memref<5xi32>
}
