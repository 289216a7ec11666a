// What the margin rule's blocks add to the other invariants, and what those need to know of them.
module margin_invariants import core_package::*; (input clk, resetn);
    wire in_use, scoring, job_done;
    wire vote_row_t scored;

`ifdef SNAPSHOTS
    assign in_use = control.in_use.margin_rule;
    assign scoring = dut.core.corrector.fsm_state == CORRECTOR_SCORE;
    assign scored = dut.core.corrector.scored;
    assign job_done = dut.core.sinh.done || `SNAPSHOTS.inverted;

    // The two jobs end once, and while control waits for them.
    wire filling = dut.core.sinh.filling;
    wire [7:0] term = dut.core.sinh.term, arrived = dut.core.sinh.arrived;
    wire [2:0] fills = {dut.core.control.fill_table, filling || arrived != 0, dut.core.sinh.done};
    wire [2:0] inverts = {dut.core.control.invert, `SNAPSHOTS.bits_left != 0, `SNAPSHOTS.inverted};
    always @* begin
        table_is_awaited: assert ($countones(fills) <= (control.state == CONTROL_TABLE));
        terms_arrive_in_step: assert (
            filling ? arrived == (term > TERM_LAG ? term - TERM_LAG : 0)
                    : term == 0 && (arrived == 0 || arrived >= 256 - TERM_LAG)
        );
        division_is_awaited: assert ($countones(inverts) <= (control.state == CONTROL_INVERT));
    end

    // The corrector works only on samples that have claimed a place, and those keep the pipeline from draining.
    wire corrects = in_use && dut.core.sequencer.operation inside {LEARN, RELEARN};
    reg [TO_VOTES:1] learned_ago = 0;
    always @(posedge clk) learned_ago <= resetn ? {learned_ago, intake.freed && corrects} : 0;
    wire [1:0] state = dut.core.corrector.fsm_state;
    wire [7:0] claimed = dut.core.corrector.queue.claimed + dut.core.sequencer.reserve_place;
    wire [7:0] queued = dut.core.corrector.queue.labels.inner_level + dut.core.corrector.queue.has_sample;
    wire playing = dut.core.corrector.queue.playing;
    wire [7:0] last_row = control.in_use.last_perceptron / LANES;
    always @* begin
        claimed_samples_are_somewhere: assert (
            claimed == (control.walking && corrects) + $countones(learned_ago) + queued
        );
        claims_have_room: assert (claimed <= CORRECTOR_SAMPLES);
        claims_hold_the_drain: assert (
            dut.core.corrector.queue.claimed == 0
            || corrects && !dut.core.sequencer.drain_over && dut.core.sequencer.drain_left > pipeline.SPAN
        );
        works_on_a_sample: assert (
            state == CORRECTOR_IDLE ? !playing : dut.core.corrector.queue.has_sample && (scoring || playing)
        );
        plays_rows_in_use: assert (dut.core.corrector.queue.row <= (playing ? last_row : 0));
    end
`else
    assign {in_use, scoring, job_done, scored} = 0;
`endif
endmodule
