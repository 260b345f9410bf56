// The unit "sender", from line 29.
module relay_sender (
  input wire ap_clk,
  input wire ap_rst,
  input wire [31:0] src_q0,
  input wire link_full_n,
  input wire link_pause,
  input wire go_full_n,
  input wire go_pause,
  input wire ap_start,
  output wire ap_idle,
  output wire link_write,
  output wire [31:0] link_din,
  output wire go_write,
  output wire [31:0] go_din,
  output wire [1:0] src_address0,
  output wire src_ce0
);

  // Registers.
  reg [1:0] i;
  reg step0_valid0;
  reg loop_i_valid0;
  reg loop_i_valid1;
  reg more_s1;
  reg step2_valid0;
  reg busy;

  // Logic, from the last stage to the first.
  wire n13 = link_full_n & ~link_pause;
  wire link_put = loop_i_valid1 & n13;
  wire link_put_waits = loop_i_valid1 & ~n13;
  wire loop_i_fire1 = loop_i_valid1 & ~link_put_waits;
  wire loop_i_stall1 = loop_i_valid1 & ~loop_i_fire1;
  wire loop_i_fire0 = loop_i_valid0 & ~loop_i_stall1;
  wire more = i != 2'd3;
  wire loop_i_quit = loop_i_fire0 & ~more;
  wire loop_i_done = loop_i_fire1 & ~more_s1;
  wire n41 = go_full_n & ~go_pause;
  wire go_put = step2_valid0 & n41;
  wire go_put_waits = step2_valid0 & ~n41;
  wire step2_fire0 = step2_valid0 & ~go_put_waits;
  wire step2_stall0 = step2_valid0 & ~step2_fire0;

  // Outputs.
  assign ap_idle = ~busy;
  assign link_write = link_put;
  assign link_din = src_q0;
  assign go_write = go_put;
  assign go_din = 32'd1;
  assign src_address0 = i;
  assign src_ce0 = loop_i_fire0;

  // Only control is reset.
  initial begin
    step0_valid0 = 1'b0;
    loop_i_valid0 = 1'b0;
    loop_i_valid1 = 1'b0;
    step2_valid0 = 1'b0;
    busy = 1'b0;
  end
  always @(posedge ap_clk) begin
    if (ap_rst) begin
      step0_valid0 <= 1'b0;
      loop_i_valid0 <= 1'b0;
      loop_i_valid1 <= 1'b0;
      step2_valid0 <= 1'b0;
      busy <= 1'b0;
    end else begin
      step0_valid0 <= ap_start;
      loop_i_valid0 <= step0_valid0 | ((loop_i_fire0 | (loop_i_valid0 & ~loop_i_fire0)) & ~loop_i_quit);
      loop_i_valid1 <= loop_i_fire0 | loop_i_stall1;
      step2_valid0 <= loop_i_done | step2_stall0;
      busy <= (busy | ap_start) & ~step2_fire0;
    end
    if (step0_valid0 | loop_i_fire0) i <= loop_i_fire0 ? (i + 2'd1) : 2'd0;
    if (loop_i_fire0) more_s1 <= more;
  end
endmodule
