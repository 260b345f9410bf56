// The unit "receiver", from line 30.
module relay_receiver (
  input wire ap_clk,
  input wire ap_rst,
  input wire go_empty_n,
  input wire go_pause,
  input wire [31:0] go_dout,
  input wire link_empty_n,
  input wire link_pause,
  input wire [31:0] link_dout,
  input wire ap_start,
  output wire ap_idle,
  output wire link_read,
  output wire go_read,
  output wire [1:0] dst_address0,
  output wire dst_ce0,
  output wire dst_we0,
  output wire [31:0] dst_d0,
  output wire [1:0] dst_address1,
  output wire dst_ce1,
  output wire dst_we1,
  output wire [31:0] dst_d1
);

  // Registers.
  reg [1:0] j;
  reg [31:0] kept;
  reg step0_valid0;
  reg loop_j_valid0;
  reg loop_j_valid1;
  reg loop_j_valid2;
  reg [31:0] v3_s1;
  reg v8_s2;
  reg [1:0] j_s2;
  reg [1:0] j_s1;
  reg more_s2;
  reg more_s1;
  reg busy;

  // Logic, from the last stage to the first.
  wire n9 = go_empty_n & ~go_pause;
  wire go_get = step0_valid0 & n9;
  wire go_get_waits = step0_valid0 & ~n9;
  wire step0_fire0 = step0_valid0 & ~go_get_waits;
  wire step0_stall0 = step0_valid0 & ~step0_fire0;
  wire n29 = link_empty_n & ~link_pause;
  wire link_get = loop_j_valid0 & n29;
  wire link_get_waits = loop_j_valid0 & ~n29;
  wire loop_j_fire0 = loop_j_valid0 & ~link_get_waits;
  wire more = j != 2'd3;
  wire loop_j_stall0 = loop_j_valid0 & ~loop_j_fire0;
  wire n42 = loop_j_valid2 & v8_s2;
  wire loop_j_quit = loop_j_fire0 & ~more;
  wire loop_j_done = loop_j_valid2 & ~more_s2;

  // Outputs.
  assign ap_idle = ~busy;
  assign link_read = link_get;
  assign go_read = go_get;
  assign dst_address0 = j_s1;
  assign dst_ce0 = loop_j_valid1;
  assign dst_we0 = loop_j_valid1;
  assign dst_d0 = v3_s1;
  assign dst_address1 = j_s2;
  assign dst_ce1 = n42;
  assign dst_we1 = n42;
  assign dst_d1 = 32'd100;

  // Only control is reset.
  initial begin
    step0_valid0 = 1'b0;
    loop_j_valid0 = 1'b0;
    loop_j_valid1 = 1'b0;
    loop_j_valid2 = 1'b0;
    busy = 1'b0;
  end
  always @(posedge ap_clk) begin
    if (ap_rst) begin
      step0_valid0 <= 1'b0;
      loop_j_valid0 <= 1'b0;
      loop_j_valid1 <= 1'b0;
      loop_j_valid2 <= 1'b0;
      busy <= 1'b0;
    end else begin
      step0_valid0 <= ap_start | step0_stall0;
      loop_j_valid0 <= step0_fire0 | ((loop_j_fire0 | loop_j_stall0) & ~loop_j_quit);
      loop_j_valid1 <= loop_j_fire0;
      loop_j_valid2 <= loop_j_valid1;
      busy <= (busy | ap_start) & ~loop_j_done;
    end
    if (step0_fire0 | loop_j_fire0) j <= loop_j_fire0 ? (j + 2'd1) : 2'd0;
    if (step0_fire0) kept <= go_dout;
    if (loop_j_fire0) begin
      v3_s1 <= link_dout * kept;
      j_s1 <= j;
      more_s1 <= more;
    end
    if (loop_j_valid1) begin
      v8_s2 <= $signed(v3_s1) > $signed(32'd100);
      j_s2 <= j_s1;
      more_s2 <= more_s1;
    end
  end
endmodule
