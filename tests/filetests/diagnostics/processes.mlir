// test diagnostics
func.func @top(%a: memref<2xi32>) {
  %banked = memref.alloc() {name = "banked"} : memref<2xi32, "hbm"> // warning ignored-attribute: the memory space `hbm` of `banked` => remove the space
  %numbered = memref.alloc() {name = "numbered"} : memref<2xi32, 99> // warning ignored-attribute: the memory space `99` of `numbered`
  %uram = memref.alloc() {name = "uram"} : memref<2xi32, 34 : i32>
  affine.for %i = 0 to 2 { // warning ignored-attribute: the attribute `flatten` => other cycles
  } {flatten, loop_name = "i"}
  affine.for %i = 0 to 2 { // warning ignored-attribute: the attribute `rewind` => pipeline the loop
  } {rewind}
  affine.for %i = 0 to 2 {
  } {pipeline_ii = 1 : ui32, rewind}
  return
}
// -----
func.func @top(%a: memref<2xi32>) attributes {pipeline_ii = 1 : ui32} { // warning ignored-attribute: `pipeline_ii` of `top` => put it on a loop
  return
}
// -----
func.func @top() attributes {dataflow} {
  %link = memref.alloc() {name = "link"} : memref<2xi32, "stream:deep"> // invalid bad-attribute: `link` cannot have the memory space `stream:deep` => `stream:DEPTH`
  return
}
// -----
func.func @top() attributes {dataflow} {
  %link = memref.alloc() {name = "link"} : memref<2x2xi32, "stream:2;S"> // invalid bad-attribute: `stream:2;S` => for each dimension
  return
}
// -----
func.func @stage() attributes {inline, systolic} { // warning ignored-attribute: `systolic` of `stage` => other cycles
  return
}
func.func @top() {
  affine.for %i = 0 to 2 { // warning ignored-attribute: `pipeline_ii` of this loop => put it on a loop inside
    func.call @stage() : () -> () // warning ignored-attribute: `inline` of `stage` => write its loops in the caller
  } {dataflow, pipeline_ii = 1 : ui32}
  return
}
