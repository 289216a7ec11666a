// No output of the core follows an input within a cycle. Here the clock is an input like any other.
module outputs_harness (
    input aclk, aresetn,
    input [31:0] s_axis_tdata, s_axi_wdata,
    input [11:0] s_axi_awaddr, s_axi_araddr,
    input [3:0] s_axi_wstrb,
    input s_axis_tlast, s_axis_tvalid, m_axis_tready,
    input s_axi_awvalid, s_axi_wvalid, s_axi_bready, s_axi_arvalid, s_axi_rready
);
    wire [31:0] m_axis_tdata, s_axi_rdata;
    wire [1:0] s_axi_bresp, s_axi_rresp;
    wire s_axis_tready, m_axis_tlast, m_axis_tvalid, irq;
    wire s_axi_awready, s_axi_wready, s_axi_bvalid, s_axi_arready, s_axi_rvalid;
    gibbs_core dut (.*);

    wire [76:0] outputs = {
        s_axis_tready, m_axis_tdata, m_axis_tlast, m_axis_tvalid, irq,
        s_axi_awready, s_axi_wready, s_axi_bvalid, s_axi_bresp, s_axi_arready, s_axi_rvalid, s_axi_rresp, s_axi_rdata
    };
    reg [76:0] were;
    reg was_high = 0, started = 0;
    always @($global_clock) {were, was_high, started} <= {outputs, aclk, 1'b1};

    always @* if (started && !(aclk && !was_high)) outputs_wait_for_the_clock: assert (outputs == were);
endmodule
