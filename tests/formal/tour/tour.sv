// The harness with a fixed host at its inputs, under all the same assumptions. No solver gets this deep unguided.
module tour import core_package::*; (input aclk);
    wire [31:0] s_axis_tdata, m_axis_tdata, s_axi_wdata, s_axi_rdata;
    wire [11:0] s_axi_awaddr, s_axi_araddr;
    wire [3:0] s_axi_wstrb;
    wire [1:0] s_axi_bresp, s_axi_rresp;
    wire aresetn, s_axis_tlast, s_axis_tvalid, s_axis_tready, m_axis_tlast, m_axis_tvalid, m_axis_tready;
    wire s_axi_awvalid, s_axi_awready, s_axi_wvalid, s_axi_wready, s_axi_bvalid, s_axi_bready;
    wire s_axi_arvalid, s_axi_arready, s_axi_rvalid, s_axi_rready, irq, over;
    wire clk = aclk, follow_this_beat = 1;

    host host (.*);
    core_harness harness (.*);
    covers covers (.*);
endmodule
