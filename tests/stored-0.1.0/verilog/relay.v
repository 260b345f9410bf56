// The design "relay".
module relay (
  input wire ap_clk,
  input wire ap_rst,
  input wire ap_start,
`ifdef ALLO_SIM_STALLS
  input wire [3:0] stalls,
`endif
  output wire ap_ready,
  output wire ap_done,
  output wire ap_idle,
  output wire [1:0] src_address0,
  output wire src_ce0,
  input wire [31:0] src_q0,
  output wire [1:0] dst_address0,
  output wire dst_ce0,
  output wire dst_we0,
  output wire [31:0] dst_d0,
  output wire [1:0] dst_address1,
  output wire dst_ce1,
  output wire dst_we1,
  output wire [31:0] dst_d1
);

  // The nets between units, FIFOs and memories.
`ifndef ALLO_SIM_STALLS
  wire [3:0] stalls = 4'd0;
`endif
  wire relay_start;
  wire sender_idle;
  wire receiver_idle;
  wire relay_idle;
  wire sender_start;
  wire receiver_start;
  wire link_clear;
  wire go_clear;
  wire link_full_n;
  wire go_full_n;
  wire link_write;
  wire [31:0] link_din;
  wire go_write;
  wire [31:0] go_din;
  wire go_empty_n;
  wire [31:0] go_dout;
  wire link_empty_n;
  wire [31:0] link_dout;
  wire link_read;
  wire go_read;

  // The handshake, ap_ctrl_hs.
  reg ap_running;
  assign relay_start = ap_start & ~ap_running;
  assign ap_done = ap_running & relay_idle;
  assign ap_ready = ap_running & relay_idle;
  assign ap_idle = ~(ap_running | ap_start);
  initial begin
    ap_running = 1'b0;
  end
  always @(posedge ap_clk) begin
    if (ap_rst) begin
      ap_running <= 1'b0;
    end else begin
      ap_running <= relay_start | (ap_running & ~(ap_running & relay_idle));
    end
  end

  // The stream "link".
  relay_fifo #(.WIDTH(32), .DEPTH(4)) link_fifo (
    .ap_clk(ap_clk),
    .clear(ap_rst | link_clear),
    .write(link_write),
    .din(link_din),
    .read(link_read),
    .full_n(link_full_n),
    .empty_n(link_empty_n),
    .dout(link_dout)
  );

  // The stream "go".
  relay_fifo #(.WIDTH(32), .DEPTH(1)) go_fifo (
    .ap_clk(ap_clk),
    .clear(ap_rst | go_clear),
    .write(go_write),
    .din(go_din),
    .read(go_read),
    .full_n(go_full_n),
    .empty_n(go_empty_n),
    .dout(go_dout)
  );

  // The unit "relay".
  relay_body body (
    .ap_clk(ap_clk),
    .ap_rst(ap_rst),
    .ap_start(relay_start),
    .sender_idle(sender_idle),
    .receiver_idle(receiver_idle),
    .ap_idle(relay_idle),
    .sender_start(sender_start),
    .receiver_start(receiver_start),
    .link_clear(link_clear),
    .go_clear(go_clear)
  );

  // The unit "sender".
  relay_sender sender (
    .ap_clk(ap_clk),
    .ap_rst(ap_rst),
    .src_q0(src_q0),
    .link_full_n(link_full_n),
    .link_pause(stalls[0]),
    .go_full_n(go_full_n),
    .go_pause(stalls[1]),
    .ap_start(sender_start),
    .ap_idle(sender_idle),
    .link_write(link_write),
    .link_din(link_din),
    .go_write(go_write),
    .go_din(go_din),
    .src_address0(src_address0),
    .src_ce0(src_ce0)
  );

  // The unit "receiver".
  relay_receiver receiver (
    .ap_clk(ap_clk),
    .ap_rst(ap_rst),
    .go_empty_n(go_empty_n),
    .go_pause(stalls[2]),
    .go_dout(go_dout),
    .link_empty_n(link_empty_n),
    .link_pause(stalls[3]),
    .link_dout(link_dout),
    .ap_start(receiver_start),
    .ap_idle(receiver_idle),
    .link_read(link_read),
    .go_read(go_read),
    .dst_address0(dst_address0),
    .dst_ce0(dst_ce0),
    .dst_we0(dst_we0),
    .dst_d0(dst_d0),
    .dst_address1(dst_address1),
    .dst_ce1(dst_ce1),
    .dst_we1(dst_we1),
    .dst_d1(dst_d1)
  );
endmodule
