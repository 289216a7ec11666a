// What makes the AXI4-Lite rules inductive: the checker's counts follow from the port's state.
module access_invariants import core_package::*; (input clk, resetn);
    wire [1:0] state = dut.core.axi_lite.fsm_state;
    wire writes = dut.core.axi_lite.access__writes;
    wire waits = state == AXI_LITE_WAIT, responds = state == AXI_LITE_RESPOND, open = waits || responds;

    wire is_late;
    deadline #(ACCESS_CYCLES - 3) answer (.clk, .waiting(resetn && waits), .excused(1'b0), .late(is_late));

    always @* begin
        is_counted: assert (
            s_axi.addresses == (open && writes) && s_axi.words == s_axi.addresses && s_axi.reads == (open && !writes)
        );
        has_its_response: assert (s_axi.bvalid == (responds && writes) && s_axi.rvalid == (responds && !writes));
        ends_in_time: assert (!is_late);
        holds_up_one_other: assert (
            !responds || (writes ? s_axi.read_wait.waited : s_axi.write_wait.waited) <= ACCESS_CYCLES
        );
        is_the_one_requested: assert (
            !waits || dut.core.axi_lite.access__address[11:2] == ports.register
            && (!writes || dut.core.axi_lite.access__value == ports.value)
        );
    end
endmodule
