// An AXI4-Lite subordinate. The manager's half of the rules is assumed, and the subordinate's asserted.
module axi_lite_rules #(
    parameter ADDRESS_BITS = 12, DATA_BITS = 32,
    parameter MAX_OPEN = 1,  // requests of each kind that are taken and not yet answered
    parameter MAX_WAIT = 1   // cycles from a whole request's offer to its response's
) (
    input clk, resetn,
    input awvalid, awready, wvalid, wready, bvalid, bready, arvalid, arready, rvalid, rready,
    input [ADDRESS_BITS-1:0] awaddr, araddr,
    input [DATA_BITS-1:0] wdata, rdata,
    input [DATA_BITS/8-1:0] wstrb,
    input [1:0] bresp, rresp
);
    localparam OKAY = 2'b00, SLVERR = 2'b10;

    handshake_rules #(ADDRESS_BITS, 1) aw (clk, resetn, awvalid, awready, awaddr);
    handshake_rules #(DATA_BITS + DATA_BITS / 8, 1) w (clk, resetn, wvalid, wready, {wstrb, wdata});
    handshake_rules #(ADDRESS_BITS, 1) ar (clk, resetn, arvalid, arready, araddr);
    handshake_rules #(2, 0) b (clk, resetn, bvalid, bready, bresp);
    handshake_rules #(DATA_BITS + 2, 0) r (clk, resetn, rvalid, rready, {rresp, rdata});

    reg [$clog2(MAX_OPEN + 2)-1:0] addresses = 0, words = 0, reads = 0;
    always @(posedge clk) begin
        addresses <= addresses + (awvalid && awready) - (bvalid && bready);
        words <= words + (wvalid && wready) - (bvalid && bready);
        reads <= reads + (arvalid && arready) - (rvalid && rready);
        if (!resetn) {addresses, words, reads} <= 0;
    end

    // Time runs from the offer, so a request that is never taken counts too. It stops while the manager stalls.
    wire write_waits = (awvalid || addresses != 0) && (wvalid || words != 0) && !bvalid;
    wire read_waits = (arvalid || reads != 0) && !rvalid;
    wire manager_stalls = bvalid && !bready || rvalid && !rready;
    wire write_is_late, read_is_late;
    deadline #(MAX_WAIT) write_wait (clk, resetn && write_waits, manager_stalls, write_is_late);
    deadline #(MAX_WAIT) read_wait (clk, resetn && read_waits, manager_stalls, read_is_late);

    always @* if (resetn) begin
        no_write_response_without_request: assert (!bvalid || addresses != 0 && words != 0);
        no_read_response_without_request: assert (!rvalid || reads != 0);
        few_requests_are_open: assert (addresses <= MAX_OPEN && words <= MAX_OPEN && reads <= MAX_OPEN);
        write_is_answered_in_time: assert (!write_is_late);
        read_is_answered_in_time: assert (!read_is_late);
        // AXI4-Lite has no EXOKAY, and DECERR is for an interconnect.
        write_response_is_legal: assert (!bvalid || bresp == OKAY || bresp == SLVERR);
        read_response_is_legal: assert (!rvalid || rresp == OKAY || rresp == SLVERR);
    end
endmodule
