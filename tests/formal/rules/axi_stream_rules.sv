// An AXI4-Stream port: ASSUMED of an input, asserted of an output.
module axi_stream_rules #(parameter DATA_BITS = 32, ASSUMED = 0) (
    input clk, resetn, tvalid, tready, tlast,
    input [DATA_BITS-1:0] tdata
);
    handshake_rules #(DATA_BITS + 1, ASSUMED) t (clk, resetn, tvalid, tready, {tlast, tdata});
endmodule
