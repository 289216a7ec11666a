// What the assumptions must leave possible. ABC has no cover mode, so the trace that shows them all is asked for
// as a counterexample to `tour_never_ends`. A cover that the tour misses fails its own assertion a cycle earlier.
module covers import core_package::*; (input clk, over);
    wire written = harness.s_axi_bvalid && harness.s_axi_bready, read = harness.s_axi_rvalid && harness.s_axi_rready;
    wire result_ends = harness.m_axis_tvalid && harness.m_axis_tready && harness.m_axis_tlast;

    covered finished_write (clk, over, written && harness.s_axi_bresp == 0);
    covered finished_read (clk, over, read && harness.s_axi_rresp == 0);
    covered refused_access (clk, over, written && harness.s_axi_bresp != 0);
    covered stalled_response (clk, over, harness.s_axi_rvalid && !harness.s_axi_rready);
    covered state_access (clk, over, harness.dut.core.state_port.busy);
    covered accepted_frame (clk, over, harness.intake.good && harness.s_axis_tready);
    covered dropped_frame (clk, over, harness.intake.bad);
    covered stalled_sample (clk, over, harness.intake.newest != 0 && harness.s_axis_tvalid && !harness.s_axis_tready);
    covered stalled_result (clk, over, harness.m_axis_tvalid && !harness.m_axis_tready);
    covered full_queue (clk, over, harness.queue.held >= FRAMES && harness.results.owed == FRAMES + SLOTS);
    covered whole_votes_frame (clk, over, result_ends && harness.dut.core.reporting);
    covered whole_predict_frame (clk, over, result_ends && harness.dut.core.predicting);
    covered followed_beat_leaves (clk, over, harness.queue.following && harness.queue.ahead == 0
        && harness.queue.leaves);
    covered frame_by_mailbox (clk, over, harness.intake.good && harness.ports.serves_registers);
    covered opened_within_a_frame (clk, over, harness.ports.open && harness.s_axis_tvalid && harness.s_axis_tready);
    covered result_by_mailbox (clk, over, harness.ports.receives);

    reg was_over = 0;
    always @(posedge clk) was_over <= over;
    always @* tour_never_ends: assert (!was_over);
endmodule

module covered (input clk, over, happens);
    reg happened = 0;
    always @(posedge clk) happened <= happened || happens;
    always @* is_reached: assert (!over || happened);
endmodule
