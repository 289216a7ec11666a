// From end to end: as many result frames leave as good PREDICT and VOTES frames were taken.
module result_checker import core_package::*; (input clk, resetn);
    function automatic logic has_result(logic [2:0] operation);
        return operation == PREDICT || operation == VOTES;
    endfunction

    wire asked = intake.good && has_result(intake.operation);
    wire answered = queue.leaves && dut.core.results.frames__tlast;
    reg [2:0] owed = 0;
    reg was_answered = 0;
    always @(posedge clk) begin
        owed <= resetn ? owed + asked - answered : 0;
        was_answered <= resetn && answered;
    end

    // What STATUS shows a cycle later as BUSY and RESULT.
    wire claims_work = !dut.core.control.samples_idle || dut.core.results.pending;

    always @* begin
        none_is_repeated: assert (!queue.offered || owed != 0);
        none_is_lost: assert (claims_work || owed == 0);
        few_are_owed: assert (owed <= SLOTS + FRAMES);
    end

    // The rest makes the above inductive: where each frame that is owed must be.
    wire [2:0] waiting = has_result(intake.oldest) + has_result(intake.newest);
    wire [2:0] claimed = dut.core.results.claimed;
    wire walking = control.walking && has_result(dut.core.front_end.pacing__operation);
    wire [5:0] walked = $countones({pipeline.votes_ago, pipeline.predictions_under_way, queue.lasts_held});

    always @* begin
        owed_frames_are_somewhere: assert (
            owed + was_answered + walking == waiting + claimed + dut.core.results.reserve
        );
        claimed_frames_are_somewhere: assert (claimed + dut.core.results.reserve == walking + walked + was_answered);
        claims_have_room: assert (claimed + dut.core.results.reserve <= FRAMES);
    end
endmodule
