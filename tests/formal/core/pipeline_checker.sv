// A fixed time after its walk, each PREDICT or VOTES sample writes its frame to the queue. Nothing else is written.
module pipeline_checker import core_package::*; (input clk, resetn);
    localparam TO_VOTES_BEAT = TO_VOTES + 2, TO_SCORE_BEAT = TO_SCORES + 1, SPAN = TO_SCORE_BEAT + MAX_CLASSES;

    wire in_use_t in_use = dut.core.control.in_use;
    wire beat_t beat = dut.core.results.beat;

    // Bit i: a sample of that kind ended its walk i cycles ago.
    reg [TO_VOTES_BEAT:1] votes_ago = 0;
    reg [SPAN:1] predict_ago = 0;
    always @(posedge clk) begin
        votes_ago <= resetn ? {votes_ago, intake.freed && intake.sample.operation == VOTES} : 0;
        predict_ago <= resetn ? {predict_ago, intake.freed && intake.sample.operation == PREDICT} : 0;
    end

    // VOTES has a second beat past 32 perceptrons. The first is then the first group's, one group's walk earlier.
    wire two_beats_of_votes = in_use.last_perceptron >= 32;
    wire [3:0] group_cycles = (in_use.last_plane + 1) * (in_use.last_feature / WORD_BITS + 1);
    wire [TO_VOTES_BEAT:1] first_votes_ago = two_beats_of_votes ? votes_ago >> (TO_VOTES_BEAT - 1 - group_cycles) : 0;

    logic score_is_due, winner_is_due, in_frame;
    logic [SPAN:1] predictions_under_way;
    always_comb begin
        {score_is_due, winner_is_due} = 0;
        in_frame = (first_votes_ago >> 1) != 0;
        predictions_under_way = predict_ago;
        for (int label = 0; label < MAX_CLASSES; label++) begin
            if (label <= in_use.last_class) score_is_due |= predict_ago[TO_SCORE_BEAT + label];
            if (label <= in_use.last_class) in_frame |= predict_ago[TO_SCORE_BEAT + label + 1];
            if (label == in_use.last_class) winner_is_due = predict_ago[TO_SCORE_BEAT + label + 1];
            if (label > in_use.last_class) predictions_under_way[TO_SCORE_BEAT + label + 1] = 0;
        end
    end
    wire last_is_due = winner_is_due || votes_ago[TO_VOTES_BEAT];

    in_use_t was_in_use = 0;
    always @(posedge clk) was_in_use <= in_use;
    wire under_way = votes_ago != 0 || predict_ago != 0;

    logic too_close;
    always_comb begin
        too_close = 0;
        for (int gap = 1; gap <= MAX_CLASSES; gap++) too_close |= (predict_ago & predict_ago >> gap) != 0;
        for (int gap = 1; gap < TO_VOTES_BEAT; gap++)
            if (two_beats_of_votes && gap <= group_cycles) too_close |= (votes_ago & votes_ago >> gap) != 0;
    end

    always @* begin
        beat_is_written_when_due: assert (beat.valid == (score_is_due || first_votes_ago[1] || last_is_due));
        only_the_last_beat_has_tlast: assert (!beat.valid || beat.last == last_is_due);
        kinds_never_overtake: assert (votes_ago == 0 || predict_ago == 0);
        frames_never_overlap: assert (!too_close);
        sizes_hold_meanwhile: assert (!under_way || in_use == was_in_use);
        idle_means_nothing_is_under_way: assert (!`SEQUENCER.drain_over || !under_way);
    end

    // The rest makes the above inductive: the same schedule at the joints between blocks.
    wire vote_row_t votes = dut.core.front_end.voter.votes;
    wire class_sum_t sums = dut.core.weighted_sum.sums, scored = dut.core.decision.sums;
    wire [2:0] operation = dut.core.front_end.pacing__operation;

    logic sum_is_due, label_is_right, drain_outlasts;
    always_comb begin
        {sum_is_due, label_is_right, drain_outlasts} = 3'b011;
        for (int label = 0; label < MAX_CLASSES; label++)
            if (predict_ago[TO_SUMS + label]) {sum_is_due, label_is_right} = {1'b1, sums.label == label};
        for (int ago = 1; ago <= SPAN; ago++)
            if (predict_ago[ago] || ago <= TO_VOTES_BEAT && votes_ago[ago])
                drain_outlasts &= `SEQUENCER.drain_left > SPAN - ago;
    end

    // The state port and the rules borrow the weighted sum, and wait until its sums are out.
    localparam SUM_LATENCY = TO_SUMS - TO_VOTES;
    wire vote_row_t borrowed = dut.core.state_port.votes | `REFRESH.votes | margin.scored;
    reg [SUM_LATENCY + MAX_CLASSES - 1:1] lent_ago = 0;
    always @(posedge clk) lent_ago <= resetn ? {lent_ago, borrowed.valid && borrowed.last} : 0;
    wire sums_are_lent = (lent_ago >> (SUM_LATENCY - 1)) != 0, lent_sums_come = lent_ago != 0 && !sums_are_lent;
    wire borrower_waits = dut.core.state_port.fsm_state == STATE_PORT_READ_WEIGHT || margin.scoring
        || `REFRESH.fsm_state == REFRESH_TAKE_Z
        || `REFRESH.fsm_state inside {REFRESH_INVERT_Z, REFRESH_SETTLE} && !lent_sums_come;

    always @* begin
        drain_outlasts_the_samples: assert (drain_outlasts);
        operation_holds: assert ((votes_ago == 0 || operation == VOTES) && (predict_ago == 0 || operation == PREDICT));
        votes_come_before_the_drain_ends: assert (
            !votes.valid || !`SEQUENCER.drain_over && `SEQUENCER.drain_left > SPAN - TO_VOTES
        );
        last_votes_are_due: assert (
            !(operation inside {PREDICT, VOTES})
            || (votes.valid && votes.last) == (votes_ago[TO_VOTES] || predict_ago[TO_VOTES])
        );
        sums_are_due_or_lent: assert (sums.valid == (sum_is_due || sums_are_lent) && label_is_right);
        lent_sums_are_awaited: assert ($countones(lent_ago) <= borrower_waits);
        only_due_sums_are_scored: assert (scored.valid == sum_is_due);
    end
endmodule
