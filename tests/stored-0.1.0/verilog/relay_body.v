// The unit "relay", from line 26.
module relay_body (
  input wire ap_clk,
  input wire ap_rst,
  input wire ap_start,
  input wire sender_idle,
  input wire receiver_idle,
  output wire ap_idle,
  output wire sender_start,
  output wire receiver_start,
  output wire link_clear,
  output wire go_clear
);

  // Registers.
  reg step0_valid0;
  reg running;
  reg busy;

  // Logic, from the last stage to the first.
  wire joined = running & sender_idle & receiver_idle;

  // Outputs.
  assign ap_idle = ~busy;
  assign sender_start = step0_valid0;
  assign receiver_start = step0_valid0;
  assign link_clear = step0_valid0;
  assign go_clear = step0_valid0;

  // Only control is reset.
  initial begin
    step0_valid0 = 1'b0;
    running = 1'b0;
    busy = 1'b0;
  end
  always @(posedge ap_clk) begin
    if (ap_rst) begin
      step0_valid0 <= 1'b0;
      running <= 1'b0;
      busy <= 1'b0;
    end else begin
      step0_valid0 <= ap_start;
      running <= step0_valid0 | (running & ~joined);
      busy <= (busy | ap_start) & ~joined;
    end
  end
endmodule
