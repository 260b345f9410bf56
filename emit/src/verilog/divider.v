// Unsigned long division, for operands that are too wide for a simulator's own `/` and `%`.
module divider #(
  parameter WIDTH = 2,
  parameter REMAINDER = 0
) (
  input wire [WIDTH-1:0] a,
  input wire [WIDTH-1:0] b,
  output wire [WIDTH-1:0] y
);
  reg [WIDTH-1:0] quotient;
  reg [WIDTH:0] rest;
  integer place;

  always @* begin
    quotient = a;
    rest = 0;
    for (place = 0; place < WIDTH; place = place + 1) begin
      rest = {rest[WIDTH-1:0], quotient[WIDTH-1]};
      quotient = {quotient[WIDTH-2:0], rest >= {1'b0, b}};
      if (quotient[0]) rest = rest - {1'b0, b};
    end
  end

  assign y = REMAINDER != 0 ? rest[WIDTH-1:0] : quotient;
endmodule
