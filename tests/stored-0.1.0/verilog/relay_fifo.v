// A FIFO of exactly DEPTH tokens. Its flags are registers, so a token or a freed slot shows in the
// next cycle. `write` may be high only with `full_n`, and `read` only with `empty_n`.
module relay_fifo #(
  parameter WIDTH = 1,
  parameter DEPTH = 2
) (
  input wire ap_clk,
  input wire clear,
  input wire write,
  input wire [WIDTH-1:0] din,
  input wire read,
  output reg full_n,
  output reg empty_n,
  output wire [WIDTH-1:0] dout
);
  localparam INDEX = DEPTH > 1 ? $clog2(DEPTH) : 1;
  localparam COUNT = $clog2(DEPTH + 1);
  localparam [31:0] LAST = DEPTH - 1;

  reg [WIDTH-1:0] slots [0:DEPTH-1];
  reg [INDEX-1:0] head;
  reg [INDEX-1:0] tail;
  reg [COUNT-1:0] count;

  assign dout = slots[head];

  always @(posedge ap_clk) begin
    if (write) slots[tail] <= din;
    if (clear) begin
      head <= 0;
      tail <= 0;
      count <= 0;
      full_n <= 1'b1;
      empty_n <= 1'b0;
    end else begin
      if (write) tail <= tail == LAST[INDEX-1:0] ? 0 : tail + 1;
      if (read) head <= head == LAST[INDEX-1:0] ? 0 : head + 1;
      if (write & ~read) begin
        count <= count + 1;
        full_n <= count != LAST[COUNT-1:0];
        empty_n <= 1'b1;
      end
      if (read & ~write) begin
        count <= count - 1;
        full_n <= 1'b1;
        empty_n <= count != 1;
      end
    end
  end
endmodule
