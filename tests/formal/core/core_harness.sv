// The exported core with every checker around it. Each input is free but for the assumptions of the bus rules.
module core_harness (
    input aclk, aresetn,
    input [31:0] s_axis_tdata, s_axi_wdata,
    input [11:0] s_axi_awaddr, s_axi_araddr,
    input [3:0] s_axi_wstrb,
    input s_axis_tlast, s_axis_tvalid, m_axis_tready,
    input s_axi_awvalid, s_axi_wvalid, s_axi_bready, s_axi_arvalid, s_axi_rready,
    output [31:0] m_axis_tdata, s_axi_rdata,
    output [1:0] s_axi_bresp, s_axi_rresp,
    output s_axis_tready, m_axis_tlast, m_axis_tvalid,
    output s_axi_awready, s_axi_wready, s_axi_bvalid, s_axi_arready, s_axi_rvalid, irq,
    input follow_this_beat
);
    gibbs_core dut (.*);
    wire clk = aclk, resetn = aresetn;

    axi_stream_rules #(.ASSUMED(1)) s_axis (
        .clk, .resetn, .tvalid(s_axis_tvalid), .tready(s_axis_tready), .tlast(s_axis_tlast), .tdata(s_axis_tdata)
    );
    axi_stream_rules #(.ASSUMED(0)) m_axis (
        .clk, .resetn, .tvalid(m_axis_tvalid), .tready(m_axis_tready), .tlast(m_axis_tlast), .tdata(m_axis_tdata)
    );
    axi_lite_rules #(.MAX_OPEN(1), .MAX_WAIT(2 * core_package::ACCESS_CYCLES)) s_axi (
        .clk, .resetn,
        .awvalid(s_axi_awvalid), .awready(s_axi_awready), .awaddr(s_axi_awaddr),
        .wvalid(s_axi_wvalid), .wready(s_axi_wready), .wdata(s_axi_wdata), .wstrb(s_axi_wstrb),
        .bvalid(s_axi_bvalid), .bready(s_axi_bready), .bresp(s_axi_bresp),
        .arvalid(s_axi_arvalid), .arready(s_axi_arready), .araddr(s_axi_araddr),
        .rvalid(s_axi_rvalid), .rready(s_axi_rready), .rdata(s_axi_rdata), .rresp(s_axi_rresp)
    );

    // A frame's way through the core. Each checker starts where the one before it ends.
    mailbox_checker ports (.*);
    intake_checker intake (.clk, .resetn);
    pipeline_checker pipeline (.clk, .resetn);
    queue_checker queue (.clk, .resetn, .follow_this_beat);
    result_checker results (.clk, .resetn);

    control_invariants control ();
    margin_invariants margin (.clk, .resetn);
    access_invariants access (.clk, .resetn);
endmodule
