module {
  func.func @top(%arg0: memref<48xi16>, %arg1: memref<8x8xi16>, %arg2: memref<4x4x4xi16>, %arg3: memref<48xi16>, %arg4: memref<8x8xi16>, %arg5: memref<4x4x4xi16>) attributes {inames = ["v", "g", "c", "flat", "up", "cube"], itypes = "ssssss", otypes = ""} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 2 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 3 : index
    %k4 = arith.constant 4 : index
    %k5 = arith.constant 6 : i6
    %k6 = arith.constant 2 : i4
    %k7 = arith.constant 12 : i5
    %k8 = arith.constant 4 : i5
    %k9 = arith.constant 8 : i6
    %k10 = arith.constant 5 : i5
    %k11 = arith.constant 2 : i4
    %k12 = arith.constant 1 : i4
    %k13 = arith.constant 3 : i5
    %k14 = arith.constant 24 : i7
    %k15 = arith.constant 6 : index
    %k16 = arith.constant 7 : i7
    %k17 = arith.constant 2 : i5
    %k18 = arith.constant 36 : i7
    %k19 = arith.constant 3 : i5
    %k20 = arith.constant 2 : i6
    %k21 = arith.constant -4 : i3
    %k22 = arith.constant 48 : i7
    %k23 = arith.constant 5 : i4
    %k24 = arith.constant 3 : i3
    %k25 = arith.constant 37 : i7
    %k26 = arith.constant 0 : i3
    %k27 = arith.constant 7 : i4
    %k28 = arith.constant 6 : i4
    %k29 = arith.constant 2 : i4
    %k30 = arith.constant 1 : i4
    %k31 = arith.constant 4 : i5
    %k32 = arith.constant 8 : i6
    %k33 = arith.constant 8 : i5
    %k34 = arith.constant 5 : index
    %k35 = arith.constant 1 : i3
    %k36 = arith.constant 1 : i2
    scf.for %0 = %k0 to %k1 step %k2 {
      scf.for %1 = %k0 to %k3 step %k2 {
        scf.for %2 = %k0 to %k4 step %k2 {
          %3 = arith.index_cast %2 {generated} : index to i6
          %4 = arith.muli %3, %k5 {generated} : i6
          %5 = arith.index_cast %1 {generated} : index to i4
          %6 = arith.muli %5, %k6 {generated} : i4
          %7 = arith.extsi %6 {generated} : i4 to i6
          %8 = arith.addi %4, %7 {generated} : i6
          %9 = arith.index_cast %0 {generated} : index to i6
          %10 = arith.addi %8, %9 {generated} : i6
          %11 = arith.extsi %10 {generated} : i6 to i64
          %12 = arith.index_cast %11 : i64 to index
          %13 = memref.load %arg0[%12] {affine, from = "v"} : memref<48xi16>
          %14 = arith.index_cast %0 {generated} : index to i3
          %15 = arith.index_cast %1 {generated} : index to i3
          %16 = arith.addi %14, %15 {generated} : i3
          %17 = arith.extsi %16 {generated} : i3 to i4
          %18 = arith.index_cast %2 {generated} : index to i4
          %19 = arith.addi %17, %18 {generated} : i4
          %20 = arith.extsi %19 {generated} : i4 to i64
          %21 = arith.index_cast %20 : i64 to index
          %22 = memref.load %arg0[%21] {affine, from = "v"} : memref<48xi16>
          %23 = arith.addi %13, %22 : i16
          %24 = arith.index_cast %0 {generated} : index to i5
          %25 = arith.muli %24, %k7 {generated} : i5
          %26 = arith.index_cast %1 {generated} : index to i5
          %27 = arith.muli %26, %k8 {generated} : i5
          %28 = arith.extsi %25 {generated} : i5 to i6
          %29 = arith.extsi %27 {generated} : i5 to i6
          %30 = arith.addi %28, %29 {generated} : i6
          %31 = arith.addi %30, %3 {generated} : i6
          %32 = arith.extsi %31 {generated} : i6 to i64
          %33 = arith.index_cast %32 : i64 to index
          memref.store %23, %arg3[%33] {affine, to = "flat"} : memref<48xi16>
          scf.yield
        } {affine, loop_name = "k"}
        scf.yield
      } {affine, loop_name = "j"}
      scf.yield
    } {affine, loop_name = "i", op_name = "S_i_j_k_0"}
    scf.for %34 = %k0 to %k4 step %k2 {
      scf.for %35 = %k0 to %k3 step %k2 {
        %36 = arith.index_cast %34 {generated} : index to i6
        %37 = arith.muli %36, %k9 {generated} : i6
        %38 = arith.index_cast %35 {generated} : index to i6
        %39 = arith.addi %38, %37 {generated} : i6
        %40 = arith.extsi %39 {generated} : i6 to i64
        %41 = arith.index_cast %40 : i64 to index
        %42 = memref.load %arg0[%41] {affine, from = "v"} : memref<48xi16>
        %43 = arith.index_cast %34 {generated} : index to i5
        %44 = arith.muli %43, %k10 {generated} : i5
        %45 = arith.extsi %44 {generated} : i5 to i6
        %46 = arith.addi %45, %38 {generated} : i6
        %47 = arith.extsi %46 {generated} : i6 to i64
        %48 = arith.index_cast %47 : i64 to index
        %49 = memref.load %arg0[%48] {affine, from = "v"} : memref<48xi16>
        %50 = arith.subi %42, %49 : i16
        %51 = arith.index_cast %34 {generated} : index to i4
        %52 = arith.muli %51, %k11 {generated} : i4
        %53 = arith.extsi %52 {generated} : i4 to i64
        %54 = arith.addi %52, %k12 {generated} : i4
        %55 = arith.extsi %54 {generated} : i4 to i64
        %56 = arith.index_cast %55 : i64 to index
        %57 = memref.load %arg1[%56, %35] {affine, from = "g"} : memref<8x8xi16>
        %58 = arith.addi %50, %57 : i16
        %59 = arith.index_cast %53 : i64 to index
        %60 = memref.load %arg1[%59, %35] {affine, from = "g"} : memref<8x8xi16>
        %61 = arith.addi %58, %60 : i16
        %62 = arith.muli %43, %k13 {generated} : i5
        %63 = arith.index_cast %35 {generated} : index to i5
        %64 = arith.addi %62, %63 {generated} : i5
        %65 = arith.extsi %64 {generated} : i5 to i7
        %66 = arith.addi %65, %k14 {generated} : i7
        %67 = arith.extsi %66 {generated} : i7 to i64
        %68 = arith.index_cast %67 : i64 to index
        memref.store %61, %arg3[%68] {affine, to = "flat"} : memref<48xi16>
        scf.yield
      } {affine, loop_name = "j"}
      scf.yield
    } {affine, loop_name = "i", op_name = "S_i_j_1"}
    scf.for %69 = %k0 to %k15 step %k2 {
      %70 = arith.index_cast %69 {generated} : index to i7
      %71 = arith.muli %70, %k16 {generated} : i7
      %72 = arith.extsi %71 {generated} : i7 to i64
      %73 = arith.index_cast %72 : i64 to index
      %74 = memref.load %arg0[%73] {affine, from = "v"} : memref<48xi16>
      %75 = arith.index_cast %69 {generated} : index to i5
      %76 = arith.muli %75, %k17 {generated} : i5
      %77 = arith.extsi %76 {generated} : i5 to i7
      %78 = arith.addi %77, %k18 {generated} : i7
      %79 = arith.extsi %78 {generated} : i7 to i64
      %80 = arith.index_cast %79 : i64 to index
      memref.store %74, %arg3[%80] {affine, to = "flat"} : memref<48xi16>
      %81 = arith.muli %75, %k19 {generated} : i5
      %82 = arith.extsi %81 {generated} : i5 to i6
      %83 = arith.addi %82, %k20 {generated} : i6
      %84 = arith.extsi %83 {generated} : i6 to i64
      %85 = arith.index_cast %84 : i64 to index
      %86 = memref.load %arg0[%85] {affine, from = "v"} : memref<48xi16>
      %87 = arith.index_cast %69 {generated} : index to i3
      %88 = arith.subi %87, %k21 {generated} : i3
      %89 = arith.extsi %88 {generated} : i3 to i7
      %90 = arith.floordivsi %89, %k22 {generated} : i7
      %91 = arith.muli %90, %k22 {generated} : i7
      %92 = arith.subi %89, %91 {generated} : i7
      %93 = arith.extsi %92 {generated} : i7 to i64
      %94 = arith.index_cast %93 : i64 to index
      %95 = memref.load %arg0[%94] {affine, from = "v"} : memref<48xi16>
      %96 = arith.addi %86, %95 : i16
      %97 = arith.index_cast %69 {generated} : index to i4
      %98 = arith.subi %97, %k23 {generated} : i4
      %99 = arith.extsi %98 {generated} : i4 to i5
      %100 = arith.floordivsi %99, %k17 {generated} : i5
      %101 = arith.trunci %100 {generated} : i5 to i3
      %102 = arith.addi %101, %k24 {generated} : i3
      %103 = arith.extsi %102 {generated} : i3 to i64
      %104 = arith.index_cast %103 : i64 to index
      %105 = memref.load %arg0[%104] {affine, from = "v"} : memref<48xi16>
      %106 = arith.addi %96, %105 : i16
      %107 = arith.addi %77, %k25 {generated} : i7
      %108 = arith.extsi %107 {generated} : i7 to i64
      %109 = arith.index_cast %108 : i64 to index
      memref.store %106, %arg3[%109] {affine, to = "flat"} : memref<48xi16>
      scf.yield
    } {affine, loop_name = "i", op_name = "S_i_2"}
    scf.for %110 = %k0 to %k4 step %k2 {
      scf.for %111 = %k0 to %k4 step %k2 {
        %112 = arith.index_cast %110 {generated} : index to i3
        %113 = arith.subi %k26, %112 {generated} : i3
        %114 = arith.extsi %113 {generated} : i3 to i4
        %115 = arith.addi %114, %k27 {generated} : i4
        %116 = arith.extsi %115 {generated} : i4 to i64
        %117 = arith.index_cast %111 {generated} : index to i3
        %118 = arith.subi %k26, %117 {generated} : i3
        %119 = arith.extsi %118 {generated} : i3 to i4
        %120 = arith.addi %119, %k28 {generated} : i4
        %121 = arith.extsi %120 {generated} : i4 to i64
        %122 = arith.index_cast %116 : i64 to index
        %123 = arith.index_cast %121 : i64 to index
        %124 = memref.load %arg1[%122, %123] {affine, from = "g"} : memref<8x8xi16>
        %125 = arith.index_cast %110 {generated} : index to i4
        %126 = arith.muli %125, %k29 {generated} : i4
        %127 = arith.extsi %126 {generated} : i4 to i64
        %128 = arith.index_cast %111 {generated} : index to i4
        %129 = arith.muli %128, %k29 {generated} : i4
        %130 = arith.extsi %129 {generated} : i4 to i64
        %131 = arith.index_cast %127 : i64 to index
        %132 = arith.index_cast %130 : i64 to index
        memref.store %124, %arg4[%131, %132] {affine, to = "up"} : memref<8x8xi16>
        %133 = arith.addi %125, %k30 {generated} : i4
        %134 = arith.extsi %133 {generated} : i4 to i64
        %135 = arith.addi %128, %k29 {generated} : i4
        %136 = arith.extsi %135 {generated} : i4 to i64
        %137 = arith.index_cast %134 : i64 to index
        %138 = arith.index_cast %136 : i64 to index
        %139 = memref.load %arg1[%137, %138] {affine, from = "g"} : memref<8x8xi16>
        %140 = arith.addi %129, %k30 {generated} : i4
        %141 = arith.extsi %140 {generated} : i4 to i64
        %142 = arith.index_cast %127 : i64 to index
        %143 = arith.index_cast %141 : i64 to index
        memref.store %139, %arg4[%142, %143] {affine, to = "up"} : memref<8x8xi16>
        %144 = arith.index_cast %110 {generated} : index to i5
        %145 = arith.muli %144, %k31 {generated} : i5
        %146 = arith.index_cast %111 {generated} : index to i5
        %147 = arith.addi %145, %146 {generated} : i5
        %148 = arith.extsi %147 {generated} : i5 to i6
        %149 = arith.floordivsi %148, %k32 {generated} : i6
        %150 = arith.extsi %149 {generated} : i6 to i64
        %151 = arith.floordivsi %147, %k33 {generated} : i5
        %152 = arith.muli %151, %k33 {generated} : i5
        %153 = arith.subi %147, %152 {generated} : i5
        %154 = arith.extsi %153 {generated} : i5 to i64
        %155 = arith.index_cast %150 : i64 to index
        %156 = arith.index_cast %154 : i64 to index
        %157 = memref.load %arg1[%155, %156] {affine, from = "g"} : memref<8x8xi16>
        %158 = arith.addi %126, %k30 {generated} : i4
        %159 = arith.extsi %158 {generated} : i4 to i64
        %160 = arith.index_cast %159 : i64 to index
        %161 = arith.index_cast %130 : i64 to index
        memref.store %157, %arg4[%160, %161] {affine, to = "up"} : memref<8x8xi16>
        %162 = memref.load %arg1[%110, %k34] {affine, from = "g"} : memref<8x8xi16>
        %163 = memref.load %arg1[%k3, %111] {affine, from = "g"} : memref<8x8xi16>
        %164 = arith.addi %162, %163 : i16
        %165 = arith.index_cast %159 : i64 to index
        %166 = arith.index_cast %141 : i64 to index
        memref.store %164, %arg4[%165, %166] {affine, to = "up"} : memref<8x8xi16>
        scf.yield
      } {affine, loop_name = "j"}
      scf.yield
    } {affine, loop_name = "i", op_name = "S_i_j_3"}
    scf.for %167 = %k2 to %k3 step %k2 {
      scf.for %168 = %k2 to %k3 step %k2 {
        %169 = arith.index_cast %167 {generated} : index to i3
        %170 = arith.addi %169, %k35 {generated} : i3
        %171 = arith.extsi %170 {generated} : i3 to i64
        %172 = arith.index_cast %168 {generated} : index to i3
        %173 = arith.addi %172, %k35 {generated} : i3
        %174 = arith.extsi %173 {generated} : i3 to i64
        %175 = arith.index_cast %171 : i64 to index
        %176 = arith.index_cast %174 : i64 to index
        %177 = memref.load %arg2[%175, %176, %167] {affine, from = "c"} : memref<4x4x4xi16>
        %178 = arith.index_cast %171 : i64 to index
        %179 = arith.index_cast %174 : i64 to index
        %180 = arith.index_cast %174 : i64 to index
        %181 = memref.load %arg2[%178, %179, %180] {affine, from = "c"} : memref<4x4x4xi16>
        %182 = arith.addi %177, %181 : i16
        %183 = arith.index_cast %167 {generated} : index to i2
        %184 = arith.subi %183, %k36 {generated} : i2
        %185 = arith.extsi %184 {generated} : i2 to i64
        %186 = arith.index_cast %185 : i64 to index
        %187 = arith.index_cast %174 : i64 to index
        %188 = memref.load %arg1[%186, %187] {affine, from = "g"} : memref<8x8xi16>
        %189 = arith.addi %182, %188 : i16
        %190 = arith.index_cast %171 : i64 to index
        %191 = arith.index_cast %174 : i64 to index
        %192 = arith.index_cast %171 : i64 to index
        memref.store %189, %arg5[%190, %191, %192] {affine, to = "cube"} : memref<4x4x4xi16>
        %193 = arith.index_cast %171 : i64 to index
        %194 = arith.index_cast %174 : i64 to index
        %195 = memref.load %arg2[%k2, %193, %194] {affine, from = "c"} : memref<4x4x4xi16>
        %196 = arith.index_cast %168 {generated} : index to i2
        %197 = arith.subi %196, %k36 {generated} : i2
        %198 = arith.extsi %197 {generated} : i2 to i64
        %199 = arith.index_cast %171 : i64 to index
        %200 = arith.index_cast %198 : i64 to index
        %201 = memref.load %arg1[%199, %200] {affine, from = "g"} : memref<8x8xi16>
        %202 = arith.addi %195, %201 : i16
        %203 = arith.index_cast %185 : i64 to index
        %204 = arith.index_cast %198 : i64 to index
        %205 = memref.load %arg1[%203, %204] {affine, from = "g"} : memref<8x8xi16>
        %206 = arith.addi %202, %205 : i16
        %207 = arith.index_cast %185 : i64 to index
        %208 = memref.load %arg1[%207, %168] {affine, from = "g"} : memref<8x8xi16>
        %209 = arith.addi %206, %208 : i16
        %210 = arith.index_cast %171 : i64 to index
        %211 = arith.index_cast %174 : i64 to index
        memref.store %209, %arg5[%k0, %210, %211] {affine, to = "cube"} : memref<4x4x4xi16>
        %212 = arith.index_cast %174 : i64 to index
        %213 = memref.load %arg2[%167, %k1, %212] {affine, from = "c"} : memref<4x4x4xi16>
        %214 = memref.load %arg2[%167, %k3, %168] {affine, from = "c"} : memref<4x4x4xi16>
        %215 = arith.subi %213, %214 : i16
        %216 = arith.index_cast %174 : i64 to index
        memref.store %215, %arg5[%167, %k0, %216] {affine, to = "cube"} : memref<4x4x4xi16>
        %217 = arith.index_cast %171 : i64 to index
        %218 = memref.load %arg1[%217, %168] {affine, from = "g"} : memref<8x8xi16>
        memref.store %218, %arg5[%167, %k2, %168] {affine, to = "cube"} : memref<4x4x4xi16>
        scf.yield
      } {affine, loop_name = "j", op_name = "S_j_4"}
      scf.yield
    } {affine, loop_name = "i", op_name = "S_i_4"}
    return
  }
}
