// One valid/ready channel of any AXI bus. With ASSUMED the rules bind the surroundings, and otherwise the design.
module handshake_rules #(parameter WIDTH = 1, ASSUMED = 0) (
    input clk, resetn, valid, ready,
    input [WIDTH-1:0] payload
);
    reg was_reset = 0, was_stalled = 0;
    reg [WIDTH-1:0] offered = 0;
    always @(posedge clk) begin
        was_reset <= !resetn;
        was_stalled <= resetn && valid && !ready;
        offered <= payload;
    end

    wire must_hold = was_stalled && resetn;
    wire low_after_reset = !(was_reset && valid);
    wire valid_holds = !must_hold || valid;
    wire payload_holds = !must_hold || payload == offered;

    always @* begin
        if (ASSUMED) begin
            assume (low_after_reset && valid_holds && payload_holds);
        end else begin
            valid_is_low_after_reset: assert (low_after_reset);
            valid_holds_until_ready: assert (valid_holds);
            payload_holds_until_ready: assert (payload_holds);
        end
    end
endmodule
